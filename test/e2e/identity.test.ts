import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import type { KubeCall } from '../sandbox/kube-tap.ts';
import { cidrs, ec2Object, prefixList, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { awsClients, awsEnvironment } from '../sandbox/moto.ts';
import { eventAbout, operations, tagsOf, vpcIds, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

const RETAIN = { 'services.k8s.aws/deletion-policy': 'retain' };
// Longer than any wait of a test, so that a second create cannot be put down to a slow machine.
const PATIENT = { 'aws-consistency-window': '5m' };

const creates = ({ proxy }: Sandbox) => operations(proxy.writes()).filter((name) => /^Create(?!Tags)/.test(name));
const storesVpcId = ({ method, body }: KubeCall) => method !== 'GET' && body.includes('"vpcID":"vpc-');

async function expectOneVpc(sandbox: Sandbox) {
  const { status } = await sandbox.kube.synced('VPC/main');
  expect(await vpcIds(sandbox.ec2)).toEqual([status.vpcID]);
  expect(creates(sandbox)).toEqual(['CreateVpc']);
}

test('a process that dies between CreateVpc and the status write leaves one VPC', async ({ sandbox }) => {
  const first = await sandbox.startController(PATIENT);
  sandbox.proxy.fault({ on: 'CreateVpc', stale: { reads: 2 } });
  sandbox.proxy.after(({ operation }) => operation === 'CreateVpc' && first.kill());
  await sandbox.kube.apply(vpc());
  await first.exited;
  expect((await sandbox.kube.get('VPC/main')).status?.vpcID).toBeUndefined();

  await sandbox.startController(PATIENT);
  await expectOneVpc(sandbox);
});

test.for([409, 500, 'lose-reply'] as const)(
  'a write of the id that meets %s leaves one VPC',
  async (effect, { sandbox }) => {
    await sandbox.startController(PATIENT);
    sandbox.proxy.fault({ on: 'CreateVpc', stale: { reads: 2 } });
    const fault = sandbox.kubeTap.inject({ when: storesVpcId, effect, times: 2 });
    await sandbox.kube.apply(vpc());
    await expectOneVpc(sandbox);
    expect(fault.hits()).toBe(2);
  },
);

test('two replicas that run at once make one VPC for each object', async ({ sandbox }) => {
  await Promise.all([sandbox.startController(PATIENT), sandbox.startController(PATIENT)]);
  sandbox.proxy.fault({ on: 'CreateVpc', delay: 300 });
  const objects = await sandbox.kube.converge(
    ['a', 'b', 'c', 'd'].map((name) => ec2Object('VPC', name, { cidrBlocks: ['10.0.0.0/16'] })),
  );
  await writesOverSweeps(sandbox);
  expect((await vpcIds(sandbox.ec2)).sort()).toEqual(objects.map(({ status }) => status.vpcID).sort());
});

test('a lost reply and stale reads after every create leave one resource of each kind', async ({ sandbox }) => {
  await sandbox.startController(PATIENT);
  const lost = ['CreateVpc', 'CreateSubnet', 'CreateSecurityGroup', 'CreateManagedPrefixList'].map((on) =>
    sandbox.proxy.fault({ on, nth: 1, loseReply: true, stale: { reads: 2 } }),
  );
  const [network, range, group, list] = await sandbox.kube.converge(
    vpc(),
    subnet('a'),
    securityGroup('web'),
    prefixList('offices'),
  );
  expect(lost.map(({ hits }) => hits[0].output)).toMatchObject([
    { Vpc: { VpcId: network.status.vpcID } },
    { Subnet: { SubnetId: range.status.subnetID } },
    { GroupId: group.status.id },
    { PrefixList: { PrefixListId: list.status.id } },
  ]);
  expect(await vpcIds(sandbox.ec2)).toHaveLength(1);
  const Filters = [{ Name: 'prefix-list-name', Values: ['offices'] }];
  expect((await sandbox.ec2.describeManagedPrefixLists({ Filters })).PrefixLists).toHaveLength(1);
});

test('a create that never reached AWS is sent again once the consistency window has passed', async ({ sandbox }) => {
  await sandbox.startController({ 'aws-consistency-window': '2s' });
  sandbox.proxy.fault({ on: 'CreateVpc', nth: 1, drop: true });
  const started = Date.now();
  const [{ status }] = await sandbox.kube.converge(vpc());
  expect(sandbox.proxy.writes()[1].time - started).toBeGreaterThanOrEqual(2000);
  expect(await vpcIds(sandbox.ec2)).toEqual([status.vpcID]);
});

test('a failed follow-up call does not lose the resource', async ({ sandbox }) => {
  await sandbox.startController();
  const denial = sandbox.proxy.fault({ on: 'ModifyVpcAttribute', error: 'denied' });
  await sandbox.kube.apply(vpc({ enableDNSHostnames: true }));
  expect(await sandbox.kube.stalled('VPC/main')).toMatchObject({
    reason: 'AccessDenied',
    message: expect.stringContaining('ModifyVpcAttribute'),
  });
  expect([(await sandbox.kube.get('VPC/main')).status.vpcID]).toEqual(await vpcIds(sandbox.ec2));

  denial.remove();
  await expectOneVpc(sandbox);
});

test('a new resource that AWS does not list yet is neither made again nor abandoned on delete', async ({ sandbox }) => {
  const { kube, proxy, ec2 } = sandbox;
  await sandbox.startController(PATIENT);
  const invisible = proxy.fault({ on: 'DescribeVpcs', ignore: () => ({ Vpcs: [] }) });
  const undeletable = proxy.fault({ on: 'DeleteVpc', error: 'InvalidVpcID.NotFound' });
  await kube.apply(vpc());
  await kube.unready('VPC/main', 'AwaitingConsistency');
  await writesOverSweeps(sandbox);

  await kube.delete('VPC/main');
  await writesOverSweeps(sandbox);
  expect(await kube.find('VPC/main')).toBeDefined();

  invisible.remove();
  undeletable.remove();
  await kube.gone('VPC/main');
  expect(creates(sandbox)).toEqual(['CreateVpc']);
  expect(await vpcIds(ec2)).toEqual([]);
});

test('a resource deleted from outside is made again, with a Warning', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [, { status }] = await kube.converge(vpc(), securityGroup('web'));
  await ec2.deleteSecurityGroup({ GroupId: status.id });

  await kube.waitFor('SecurityGroup/web', (now) => now.status.id && now.status.id !== status.id);
  await kube.synced('SecurityGroup/web');
  await eventAbout(
    sandbox,
    'SecurityGroup/web',
    ({ type, message }) => type === 'Warning' && message.includes(status.id),
  );
  expect(creates(sandbox)).toEqual(['CreateVpc', 'CreateSecurityGroup', 'CreateSecurityGroup']);
});

test("a stranger's group with the same name is reported, not taken over", async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(vpc());
  const { GroupId } = await ec2.createSecurityGroup({ VpcId: status.vpcID, GroupName: 'WEB', Description: 'web' });

  await kube.apply(securityGroup('web', { ingressRules: [tcp(22, cidrs('0.0.0.0/0'))] }));
  expect(await kube.stalled('SecurityGroup/web')).toMatchObject({
    reason: 'NameConflict',
    message: expect.stringContaining(GroupId),
  });
  expect(proxy.writes().filter(({ input }) => JSON.stringify(input).includes(GroupId))).toEqual([]);
});

test('a retained resource is found again when its object comes back', async ({ sandbox }) => {
  const { kube, ec2, namespace } = sandbox;
  await sandbox.startController();
  const manifests = [
    vpc({}, RETAIN),
    subnet('a', {}, RETAIN),
    securityGroup('web', {}, RETAIN),
    prefixList('l', {}, RETAIN),
  ];
  const ids = (objects) => objects.map(({ status }) => status.id ?? status.subnetID ?? status.vpcID);
  const before = ids(await kube.converge(manifests));
  expect(await tagsOf(ec2, before[0])).toMatchObject({
    'ackord/owner': `sandbox/${namespace}/VPC/main`,
    'ackord/holder': (await kube.get('Namespace/kube-system')).metadata.uid,
  });

  const writes = await writesDuring(sandbox, async () => {
    await kube.delete(...manifests);
    await kube.gone(...manifests);
    expect(ids(await kube.converge(manifests))).toEqual(before);
  });
  expect(writes).toEqual([]);
});

test('a rebuilt cluster finds its resources, but writes only after a handover', async ({ openSandbox }) => {
  const blue = await openSandbox();
  const green = await openSandbox({ ownCluster: true, namespace: blue.namespace });
  const sameAccount = { env: awsEnvironment(blue.proxy.url, blue.credentials) };
  await blue.startController();
  const [{ status }] = await blue.kube.converge(vpc());
  const edited = vpc({ tags: [{ key: 'cluster', value: 'green' }] });

  const writesBeforeHandover = await writesDuring(blue, async () => {
    const standby = await green.startController({}, sameAccount);
    await green.kube.apply(edited);
    expect((await green.kube.stalled('VPC/main')).reason).toBe('HeldByAnotherCluster');
    await standby.stop();
  });
  expect(writesBeforeHandover).toEqual([]);

  const blueUid = (await blue.kube.get('Namespace/kube-system')).metadata.uid;
  await green.startController({ 'take-over-from': blueUid }, sameAccount);
  expect((await green.kube.synced('VPC/main')).status.vpcID).toBe(status.vpcID);
  await blue.kube.waitFor('VPC/main', (object) => condition(object, 'ACK.Advisory')?.reason === 'HeldByAnotherCluster');

  await blue.kube.delete('VPC/main');
  await blue.kube.gone('VPC/main');
  expect(await vpcIds(blue.ec2)).toEqual([status.vpcID]);
  expect(await tagsOf(blue.ec2, status.vpcID)).toMatchObject({ cluster: 'green' });
});

test('a region that changes after creation is refused, and nothing is made in the other', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(vpc({}, { 'services.k8s.aws/region': 'eu-west-1' }));
  expect(await vpcIds(awsClients(proxy.directUrl, sandbox.credentials, 'eu-west-1').ec2)).toEqual([status.vpcID]);

  await kube.annotate('VPC/main', { 'services.k8s.aws/region': 'us-east-1' });
  expect(await kube.stalled('VPC/main')).toMatchObject({
    reason: 'LocationChanged',
    message: expect.stringContaining('eu-west-1'),
  });
  await kube.annotate('VPC/main', { 'services.k8s.aws/region': 'eu-west-1' });
  await kube.synced('VPC/main');
  expect(creates(sandbox)).toEqual(['CreateVpc']);
});
