import { expect, inject, onTestFinished, test as plainTest } from 'vitest';
import { World } from '../contract/world.ts';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import { cidrs, ec2Object, ref, securityGroup, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { awsClients, newAccount } from '../sandbox/moto.ts';
import { operations, rulesOf, tagsOf, vpcIds, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { callsOf, messageOf, parseReport } from '../sandbox/previewing.ts';
import { configMap } from '../sandbox/rendering.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { ipSet } from '../sandbox/waf.ts';
import { until } from '../sandbox/wait.ts';

const ACK = 'services.k8s.aws';
const from = (name) => ({ 'ackord/moved-from': name });
const address = (name, annotations?) => ec2Object('ElasticIPAddress', name, {}, annotations);
const addresses = async ({ ec2 }: Sandbox) =>
  (await ec2.describeAddresses({})).Addresses.map(({ AllocationId }) => AllocationId);
const scheduled = async ({ kube }: Sandbox) => (await kube.get('ConfigMap/ackord-releases')).data ?? {};
const remove = ({ kube }: Sandbox, ...objects) => kube.delete(...objects).then(() => kube.gone(...objects));

async function previewLive(sandbox: Sandbox, base, head, ...flags) {
  const { scratch, namespace } = sandbox;
  scratch.write('base/app.yaml', toYaml(...base, configMap('unrelated')));
  scratch.write('head/app.yaml', toYaml(...head, configMap('unrelated')));
  const args = ['preview', 'head', '--base=base', '--live', '--format=json', `--namespace=${namespace}`, ...flags];
  return parseReport((await sandbox.run(args, { cwd: scratch.path })).stdout);
}

test('an address outlives its object, is kept for one that comes back, and is released when due', async ({
  sandbox,
}) => {
  const { kube, proxy } = sandbox;
  const first = await sandbox.startController({ 'release-delay': '5m' });
  const ids = (await kube.converge(address('moves'), address('old'), address('goes'))).map(
    ({ status }) => status.allocationID,
  );
  await kube.converge(address('new', from('old')));
  await remove(sandbox, address('old'));
  await remove(sandbox, address('moves'), address('new'), address('goes'));
  expect(Object.keys(await scheduled(sandbox)).sort()).toEqual(ids.toSorted());
  await first.stop();

  await sandbox.startController({ 'release-delay': '5m' });
  const back = await kube.converge(address('moves'), address('old'));
  expect(back.map(({ status }) => status.allocationID)).toEqual(ids.slice(0, 2));
  const waiting = await scheduled(sandbox);
  expect(Object.keys(waiting)).toEqual([ids[2]]);
  expect(operations(proxy.writes())).not.toContain('ReleaseAddress');
  await sandbox.controllers.at(-1)!.stop();

  const due = JSON.stringify({ ...JSON.parse(waiting[ids[2]]), dueAt: new Date().toISOString() });
  await kube.patch('ConfigMap/ackord-releases', { data: { [ids[2]]: due } });
  await sandbox.startController({ 'release-delay': '5m' });
  await until('the release', async () => Object.keys(await scheduled(sandbox)).length === 0);
  expect((await addresses(sandbox)).sort()).toEqual(ids.slice(0, 2).sort());
});

test('a reverted rename is healthy before the prune, and a reused name never rewrites the resource', async ({
  sandbox,
}) => {
  const { kube, ec2, namespace } = sandbox;
  await sandbox.startController();
  const web = securityGroup('web', { ingressRules: [tcp(443, cidrs('10.0.0.0/8'))] });
  const site = { ...web, metadata: { name: 'site', annotations: from('web') } };
  const [, { status }] = await kube.converge(vpc(), web);
  await kube.converge(site);
  await remove(sandbox, web);

  const writes = await writesDuring(sandbox, async () => {
    const [shared] = await kube.converge(web);
    expect([shared.status.id, condition(shared, 'ACK.Advisory').reason]).toEqual([status.id, 'SharedWithSuccessor']);
    await kube.apply(securityGroup('web', { ingressRules: [tcp(22, cidrs('0.0.0.0/0'))] }));
    expect((await kube.unready(web, 'AwaitingTakeover')).message).toContain(`SecurityGroup ${namespace}/site`);
    await kube.converge(web);
  });
  expect(writes).toEqual([]);
  await remove(sandbox, site);
  await until('the old owner tag', async () => (await tagsOf(ec2, status.id))['ackord/owner'].endsWith('/web'));
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 443 10.0.0.0/8']);
});

test('the remedies of a shared name and of a name conflict work as written', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [network, original] = await kube.converge(vpc(), address('a'));
  await kube.converge(address('b', from('a')));
  await remove(sandbox, address('a'));
  await kube.converge(address('a'));
  await kube.annotate(address('b'), { 'ackord/moved-from': null });
  await kube.waitFor(address('a'), ({ status }) => status.allocationID !== original.status.allocationID);
  expect((await kube.synced(address('b'))).status.allocationID).toBe(original.status.allocationID);

  const [{ status }] = await kube.converge(securityGroup('web'));
  const twin = securityGroup('twin', { name: 'web', description: 'web' });
  await kube.apply(twin);
  const [, former] = /ackord\/moved-from: ([\w-]+)/.exec((await kube.unready(twin, 'NameConflict')).message)!;
  await kube.annotate(twin, from(former));
  await remove(sandbox, securityGroup('web'));
  expect((await kube.synced(twin)).status.id).toBe(status.id);

  const { GroupId } = await ec2.createSecurityGroup({
    VpcId: network.status.vpcID,
    GroupName: 'db',
    Description: 'db',
  });
  await kube.apply(securityGroup('db', { description: 'another' }));
  expect((await kube.unready('SecurityGroup/db', 'NameConflict')).message).not.toContain('adopt');
  await kube.apply(securityGroup('db'));
  const advised = await kube.waitFor('SecurityGroup/db', (object) =>
    condition(object, 'Ready').message.includes('adopt'),
  );
  const advice = condition(advised, 'Ready').message.matchAll(/(services\.k8s\.aws\/[\w-]+): (?:'(.+?)'|(\w+))/g);
  await kube.annotate(
    'SecurityGroup/db',
    Object.fromEntries(Array.from(advice, ([, key, json, word]) => [key, json ?? word])),
  );
  await kube.waitFor('SecurityGroup/db', (object) => object.status.id === GroupId);
  await remove(sandbox, securityGroup('db'));
  expect(operations(sandbox.proxy.writes())).not.toContain('DeleteSecurityGroup');
});

test("a namespace that loses its role gets the controller's credentials only when an operator says so", async ({
  sandbox,
}) => {
  const { kube, ec2, proxy, namespace } = sandbox;
  const red = newAccount();
  await kube.apply(configMap('ack-role-account-map', { [red.id]: `arn:aws:iam::${red.id}:role/ackord` }));
  await kube.annotate(`Namespace/${namespace}`, { [`${ACK}/owner-account-id`]: red.id });
  const first = await sandbox.startController();
  const [{ status }] = await kube.converge(vpc());
  await first.stop();
  const edited = await previewLive(
    sandbox,
    [vpc()],
    [vpc({ enableDNSHostnames: true })],
    `--system-namespace=${namespace}`,
  );
  expect(edited.changes).toMatchObject([{ id: status.vpcID, calls: [{ operation: 'ModifyVpcAttribute' }] }]);

  await kube.annotate(`Namespace/${namespace}`, { [`${ACK}/owner-account-id`]: null });
  const second = ec2Object('VPC', 'second', vpc().spec);
  await kube.apply(second);
  const restarted = await sandbox.startController();
  expect((await kube.unready(second, 'RoleNotAvailable')).message).toContain('--own-credentials-namespaces');
  await kube.unready(vpc(), 'RoleNotAvailable');
  expect(await vpcIds(ec2)).toEqual([]);
  await restarted.stop();

  await sandbox.startController({ 'own-credentials-namespaces': namespace });
  expect([(await kube.synced(second)).status.vpcID]).toEqual(await vpcIds(ec2));
  await kube.unready(vpc(), 'LocationChanged');
  expect(await vpcIds(awsClients(proxy.directUrl, red.credentials).ec2)).toEqual([status.vpcID]);
});

test("while ACK's controller holds its Lease or writes statuses, nothing is written for its kinds", async ({
  sandbox,
}) => {
  const { kube, ec2, proxy } = sandbox;
  const spec = {
    holderIdentity: 'ack',
    leaseDurationSeconds: 3600,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  };
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: `ack-ec2.${ACK}` }, spec };
  await kube.apply(lease, vpc());
  await sandbox.startController({ 'aws-rate-share': 1 });
  expect((await kube.unready(vpc(), 'AnotherControllerRunning')).message).toContain(lease.metadata.name);
  await kube.converge(ipSet('office'));
  expect(operations(proxy.writes())).toEqual(['CreateIPSet']);
  await kube.delete(lease);
  await kube.synced(vpc());

  const conditions = [{ type: 'ACK.ResourceSynced', status: 'True', message: 'Resource synced successfully' }];
  await kube.patch(vpc(), { status: { conditions } }, 'status');
  await kube.unready(vpc(), 'AnotherControllerRunning');
  const second = ec2Object('VPC', 'second', vpc().spec);
  await kube.apply(second);
  await kube.unready(second, 'AnotherControllerRunning');
  expect(await vpcIds(ec2)).toHaveLength(1);
  await kube.synced(second);
});

test("the live preview keeps another controller's rules, and names outside users of an IP set", async ({ sandbox }) => {
  const { kube, ec2, wafv2 } = sandbox;
  const controller = await sandbox.startController({ 'aws-rate-share': 1, 'kept-rule-markers': 'mesh/' });
  const base = [vpc(), securityGroup('web'), ipSet('office')];
  const [, group, set] = await kube.converge(base);
  const IpRanges = [{ CidrIp: '10.0.0.0/8', Description: 'mesh/sidecar' }];
  await ec2.authorizeSecurityGroupIngress({
    GroupId: group.status.id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 1, ToPort: 1, IpRanges }],
  });
  expect(await writesOverSweeps(sandbox)).toEqual([]);
  await controller.stop();
  const VisibilityConfig = { SampledRequestsEnabled: false, CloudWatchMetricsEnabled: false, MetricName: 'theirs' };
  const Statement = { IPSetReferenceStatement: { ARN: set.status.ackResourceMetadata.arn } };
  const Rules = [{ Name: 'offices', Priority: 1, Statement, Action: { Allow: {} }, VisibilityConfig }];
  await wafv2.createWebACL({
    Name: 'theirs',
    Scope: 'REGIONAL',
    DefaultAction: { Block: {} },
    VisibilityConfig,
    Rules,
  });

  const head = [vpc(), securityGroup('web', { ingressRules: [tcp(443, cidrs('10.0.0.0/8'))] })];
  const report = await previewLive(sandbox, base, head, '--kept-rule-markers=mesh/');
  expect(callsOf(report)).toEqual(['update web AuthorizeSecurityGroupIngress', 'delete office DeleteIPSet']);
  expect(messageOf(report, 'wave-stalls')).toContain('rule offices of WebACL theirs');
});

plainTest('130 routes converge although the read after the hundredth fails and the controller restarts', async () => {
  const needs = [vpc(), ec2Object('InternetGateway', 'out', { vpcRef: ref('main') })];
  const world = await World.open(
    { kind: 'RouteTable', needs, read: async () => undefined, stories: [] },
    { motoUrl: inject('servers').motoUrl },
  );
  onTestFinished(() => world.close());
  const routesSent = () => world.writes.filter(({ operation }) => operation === 'CreateRoute').length;
  const { transport } = world.route;
  const away = () =>
    Promise.reject(Object.assign(new Error('away'), { name: 'Unavailable', $metadata: { httpStatusCode: 503 } }));
  world.route.transport = (call) =>
    call.operation === 'DescribeRouteTables' && routesSent() >= 100 ? away() : transport(call);
  await world.restart();
  const routes = Array.from({ length: 130 }, (_, n) => ({
    destinationCIDRBlock: `172.16.${n}.0/24`,
    gatewayRef: ref('out'),
  }));
  const table = world.manifest({ vpcRef: ref('main'), routes });
  await world.apply(table);
  await world.until(table, 'cut off', (object) => condition(object, 'Ready')?.reason === 'AwsUnavailable');
  expect(routesSent()).toBe(100);

  world.route.transport = transport;
  await world.restart();
  await world.synced(table);
  expect(routesSent()).toBe(130);
});
