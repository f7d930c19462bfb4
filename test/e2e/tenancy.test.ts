import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import { ref, securityGroup, vpc } from '../sandbox/manifests.ts';
import { awsClients, newAccount } from '../sandbox/moto.ts';
import { tagsOf, vpcIds, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { until } from '../sandbox/wait.ts';

const ACK = 'services.k8s.aws';
const roleIn = ({ id }) => `arn:aws:iam::${id}:role/ackord`;
const ec2Of = ({ proxy }: Sandbox, { credentials }, region?) => awsClients(proxy.directUrl, credentials, region).ec2;
const configMap = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });

async function tenant({ kube, namespace }: Sandbox, suffix, annotations = {}, labels = {}) {
  const name = `${namespace}-${suffix}`;
  await kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations, labels } });
  return kube.in(name);
}

function watching(sandbox: Sandbox, tenants, flags = {}) {
  const watched = tenants.map(({ namespace }) => namespace).join(',');
  return sandbox.startController(
    { 'watch-namespace': watched, ...flags },
    { env: { ACK_SYSTEM_NAMESPACE: sandbox.namespace } },
  );
}

test('two accounts in two regions are reconciled side by side', async ({ sandbox }) => {
  const [red, blue] = [newAccount(), newAccount()];
  await sandbox.kube.apply(
    configMap('ack-role-account-map', { [red.id]: roleIn(red) }),
    configMap('ack-role-team-map', { 'ec2.blue': roleIn(blue), blue: roleIn(red) }),
  );
  const reds = await tenant(sandbox, 'red', {
    [`${ACK}/owner-account-id`]: red.id,
    [`${ACK}/default-region`]: 'eu-west-1',
  });
  const blues = await tenant(sandbox, 'blue', { [`${ACK}/team-id`]: 'blue', [`ec2.${ACK}/deletion-policy`]: 'retain' });
  await watching(sandbox, [reds, blues], { 'feature-gates': 'TeamLevelCARM=true,ServiceLevelCARM=true' });
  const [[inRed], [inBlue]] = await Promise.all([
    reds.converge(vpc()),
    blues.converge(vpc({}, { [`${ACK}/region`]: 'us-west-2' })),
  ]);

  const [redEc2, blueEc2] = [ec2Of(sandbox, red, 'eu-west-1'), ec2Of(sandbox, blue, 'us-west-2')];
  expect([await vpcIds(redEc2), await vpcIds(blueEc2)]).toEqual([[inRed.status.vpcID], [inBlue.status.vpcID]]);
  expect(inRed.status.ackResourceMetadata).toMatchObject({ ownerAccountID: red.id, region: 'eu-west-1' });
  expect(await tagsOf(redEc2, inRed.status.vpcID)).toMatchObject({ [`${ACK}/namespace`]: reds.namespace });

  for (const kube of [reds, blues]) await kube.delete('VPC/main');
  for (const kube of [reds, blues]) await kube.gone('VPC/main');
  expect([await vpcIds(redEc2), await vpcIds(blueEc2)]).toEqual([[], [inBlue.status.vpcID]]);
  const places = new Set(
    sandbox.proxy.calls.filter(({ service }) => service === 'ec2').map(({ account, region }) => `${account} ${region}`),
  );
  expect(places).toEqual(new Set([`${red.id} eu-west-1`, `${blue.id} us-west-2`]));
});

test('a role mapping that breaks gives a condition, and never other credentials', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  const [red, blue] = [newAccount(), newAccount()];
  const map = (data) => kube.apply(configMap('ack-role-account-map', data));
  await map({ [red.id]: roleIn(red), [blue.id]: roleIn(blue) });
  const reds = await tenant(sandbox, 'red', { [`${ACK}/owner-account-id`]: red.id });
  const denied = proxy.fault({ on: 'AssumeRole', error: 'denied' });
  await watching(sandbox, [reds]);
  await reds.apply(vpc());
  await reds.unready('VPC/main', 'AccessDenied');
  denied.remove();
  const { status } = await reds.synced('VPC/main');

  const writes = await writesDuring(sandbox, async () => {
    await map({ [blue.id]: roleIn(blue) });
    expect((await reds.unready('VPC/main', 'RoleNotAvailable')).message).toContain(`has no role for "${red.id}"`);
    await reds.delete('VPC/main');
    await kube.annotate(`Namespace/${reds.namespace}`, { [`${ACK}/owner-account-id`]: blue.id });
    await reds.unready('VPC/main', 'LocationChanged');
  });
  expect(writes).toEqual([]);
  expect(await vpcIds(ec2Of(sandbox, red))).toEqual([status.vpcID]);

  await map({ [red.id]: roleIn(red) });
  await kube.annotate(`Namespace/${reds.namespace}`, { [`${ACK}/owner-account-id`]: red.id });
  await reds.gone('VPC/main');
  expect(await vpcIds(ec2Of(sandbox, red))).toEqual([]);
  expect(proxy.calls.filter(({ service, account }) => service === 'ec2' && account !== red.id)).toEqual([]);
});

test('a region that changes after the create gives a condition, and nothing is made there', async ({ sandbox }) => {
  const { kube, proxy, namespace } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(vpc());
  await kube.annotate('VPC/main', { [`${ACK}/region`]: 'eu-west-1' });
  expect((await kube.unready('VPC/main', 'LocationChanged')).message).toMatch(/us-east-1.*eu-west-1/);
  await kube.annotate('VPC/main', { [`${ACK}/region`]: null });
  await kube.synced('VPC/main');
  await kube.annotate(`Namespace/${namespace}`, { [`${ACK}/default-region`]: 'eu-west-1' });
  await kube.unready('VPC/main', 'LocationChanged');
  await kube.annotate('VPC/main', { [`${ACK}/region`]: 'us-east-1' });
  expect((await kube.synced('VPC/main')).status.vpcID).toBe(status.vpcID);
  expect(proxy.calls.filter(({ region }) => region !== 'us-east-1')).toEqual([]);
});

test('an IAMRoleSelector grants its role to what it matches, and two that match grant none', async ({ sandbox }) => {
  const { kube, namespace } = sandbox;
  const red = newAccount();
  const reds = await tenant(sandbox, 'red', {}, { team: namespace });
  const selector = (name, namespaceSelector) => ({
    apiVersion: `${ACK}/v1alpha1`,
    kind: 'IAMRoleSelector',
    metadata: { name: `${namespace}-${name}` },
    spec: { arn: roleIn(red), namespaceSelector },
  });
  const byName = selector('name', { names: [reds.namespace] });
  await kube.apply(byName, selector('label', { names: [], labelSelector: { matchLabels: { team: namespace } } }));
  await watching(sandbox, [reds, kube], {
    'enable-carm': 'false',
    'feature-gates': 'IAMRoleSelector=true',
    'require-role': true,
  });
  for (const client of [reds, kube]) await client.apply(vpc());
  expect((await reds.unready('VPC/main', 'RoleNotAvailable')).message).toContain('all match');
  expect((await kube.unready('VPC/main', 'RoleNotAvailable')).message).toContain('--require-role');

  await kube.delete(byName);
  const synced = await reds.synced('VPC/main');
  expect(condition(synced, 'ACK.IAMRoleSelected').message).toContain(roleIn(red));
  expect([await vpcIds(ec2Of(sandbox, red)), await vpcIds(sandbox.ec2)]).toEqual([[synced.status.vpcID], []]);
});

test("a namespace's endpoint is used only when operators allow it", async ({ sandbox, openSandbox }) => {
  const [allowed, other] = await Promise.all([openSandbox(), openSandbox()]);
  await sandbox.kube.annotate(`Namespace/${sandbox.namespace}`, { [`${ACK}/endpoint-url`]: other.proxy.url });
  await sandbox.startController({ 'allowed-endpoint-urls': allowed.proxy.url });
  await sandbox.kube.apply(vpc());
  await sandbox.kube.unready('VPC/main', 'EndpointNotAllowed');
  await sandbox.kube.annotate(`Namespace/${sandbox.namespace}`, { [`${ACK}/endpoint-url`]: `${allowed.proxy.url}/` });
  await until('the create', () => allowed.proxy.writes().some(({ operation }) => operation === 'CreateVpc'));
  expect([other.proxy.calls, sandbox.proxy.writes()]).toEqual([[], []]);
});

test('a reference crosses namespaces unless that is turned off', async ({ sandbox }) => {
  const { kube, namespace } = sandbox;
  const apps = await tenant(sandbox, 'apps');
  const strict = await watching(sandbox, [kube, apps], { 'enable-cross-namespace': 'false' });
  const [{ status }] = await kube.converge(vpc());
  await apps.apply(securityGroup('web', { vpcRef: ref('main', namespace) }));
  await apps.unready('SecurityGroup/web', 'ReferenceNotAllowed');
  await strict.stop();
  await watching(sandbox, [kube, apps]);
  const GroupIds = [(await apps.synced('SecurityGroup/web')).status.id];
  expect((await sandbox.ec2.describeSecurityGroups({ GroupIds })).SecurityGroups[0].VpcId).toBe(status.vpcID);
});

test('a resource moves to another namespace once its old object has let it go', async ({ sandbox }) => {
  const [from, to] = [await tenant(sandbox, 'from'), await tenant(sandbox, 'to')];
  await watching(sandbox, [from, to]);
  const [{ status }] = await from.converge(vpc({}, { [`${ACK}/deletion-policy`]: 'retain' }));
  const writes = await writesDuring(sandbox, async () => {
    await to.apply(vpc({}, { 'ackord/moved-from': `${from.namespace}/main` }));
    expect((await to.unready('VPC/main', 'OwnedByAnother')).message).toContain(`${from.namespace}/main`);
    await from.delete('VPC/main');
    expect((await to.synced('VPC/main')).status.vpcID).toBe(status.vpcID);
  });
  expect(writes).toEqual(['CreateTags']);
  expect(await tagsOf(sandbox.ec2, status.vpcID)).toMatchObject({ 'ackord/owner': `sandbox/${to.namespace}/VPC/main` });
});

test('an object outside the label selector is left alone, and one that leaves it keeps its resource', async ({
  sandbox,
}) => {
  const { kube, ec2 } = sandbox;
  const labelled = (name, shard) => ({ ...vpc(), metadata: { name, labels: { shard } } });
  await sandbox.startController({ 'watch-selectors': 'shard=blue' });
  await kube.apply(labelled('theirs', 'green'));
  const [{ status }] = await kube.converge(labelled('ours', 'blue'));
  await kube.apply(labelled('ours', 'green'));
  // Watch events keep their order, so the controller has seen both of the others by now.
  const [{ status: later }] = await kube.converge(labelled('later', 'blue'));
  expect(await writesOverSweeps(sandbox)).toEqual([]);
  expect((await vpcIds(ec2)).sort()).toEqual([status.vpcID, later.vpcID].sort());
  expect((await kube.get('VPC/theirs')).status).toBeUndefined();
});
