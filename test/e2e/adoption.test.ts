import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { cidrs, ec2Object, securityGroup, tcp, vpc, wafObject } from '../sandbox/manifests.ts';
import { groupIds, operations, rulesOf, tagsOf, vpcIds, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';

const ACK = 'services.k8s.aws';
const adopting = (fields, policy = 'adopt') => ({
  [`${ACK}/adoption-policy`]: policy,
  [`${ACK}/adoption-fields`]: JSON.stringify(fields),
});
const RETAIN = { [`${ACK}/deletion-policy`]: 'retain' };
const existingVpc = async ({ ec2 }) => (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc.VpcId;

test('adopt takes a shared VPC whose default group is hidden, and never rewrites the spec', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const vpcID = await existingVpc(sandbox);
  proxy.fault({ on: /^DescribeSecurityGroup/, error: 'denied' });
  await sandbox.startController();
  const [adopted] = await kube.converge(vpc({}, adopting({ vpcID })));
  expect(adopted).toMatchObject({ metadata: { generation: 1 }, status: { vpcID } });
  expect(operations(proxy.writes())).toEqual(['CreateTags']);

  await kube.converge(vpc({ enableDNSHostnames: true }, adopting({ vpcID })));
  expect(
    (await ec2.describeVpcAttribute({ VpcId: vpcID, Attribute: 'enableDnsHostnames' })).EnableDnsHostnames.Value,
  ).toBe(true);

  await ec2.deleteVpc({ VpcId: vpcID });
  await kube.unready('VPC/main', 'ResourceNotFound');
  expect(await vpcIds(ec2)).toEqual([]);
});

test('read-only, and adopt with no spec, observe and never write', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const vpcID = await existingVpc(sandbox);
  const { GroupId: id } = await ec2.createSecurityGroup({ VpcId: vpcID, GroupName: 'web', Description: 'web' });
  const { spec: _spec, ...bare } = vpc({}, adopting({ vpcID }));
  const reading = securityGroup(
    'web',
    { ingressRules: [tcp(22, cidrs('0.0.0.0/0'))] },
    { ...adopting({ id }), [`${ACK}/read-only`]: 'true' },
  );
  await sandbox.startController();
  const [network, group] = await kube.converge(bare, reading);
  expect([network.spec, network.status.vpcID, group.status.id]).toEqual([undefined, vpcID, id]);
  await kube.apply(
    ec2Object('VPC', 'missing', { cidrBlocks: ['10.1.0.0/16'] }, adopting({ vpcID: 'vpc-0123456789abcdef0' })),
  );
  await kube.unready('VPC/missing', 'ResourceNotFound');

  await kube.delete(bare, reading, 'VPC/missing');
  await kube.gone(bare, reading, 'VPC/missing');
  expect(proxy.writes()).toEqual([]);
  expect(await groupIds(ec2, vpcID)).toEqual([id]);
});

test('adopt-or-create brings what exists to the spec, and creates what does not', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(vpc());
  const { GroupId } = await ec2.createSecurityGroup({ VpcId: status.vpcID, GroupName: 'old', Description: 'old' });
  const rules = { ingressRules: [tcp(443, cidrs('10.0.0.0/8'))] };
  const policy = { [`${ACK}/adoption-policy`]: 'adopt-or-create' };
  const [old, fresh] = await kube.converge(securityGroup('old', rules, policy), securityGroup('new', rules, policy));
  expect(old.status.id).toBe(GroupId);
  expect((await groupIds(ec2, status.vpcID)).sort()).toEqual([GroupId, fresh.status.id].sort());
  expect(await rulesOf(ec2, GroupId)).toEqual(['in tcp 443 10.0.0.0/8']);
});

test('an object cannot adopt what a live object owns, until that one lets it go', async ({ sandbox }) => {
  const { kube, ec2, namespace } = sandbox;
  await sandbox.startController();
  const [
    {
      status: { vpcID },
    },
  ] = await kube.converge(vpc({}, RETAIN));
  const rival = (name) => ec2Object('VPC', name, { cidrBlocks: ['10.0.0.0/16'] }, adopting({ vpcID }));
  const writes = await writesDuring(sandbox, async () => {
    await kube.apply(rival('second'), rival('third'));
    expect((await kube.unready('VPC/second', 'OwnedByAnother')).message).toContain(`VPC ${namespace}/main`);
    await kube.unready('VPC/third', 'OwnedByAnother');
    await kube.delete('VPC/third');
    await kube.gone('VPC/third');
  });
  expect(writes).toEqual([]);
  await kube.delete('VPC/main');
  await kube.synced('VPC/second');
  expect(await tagsOf(ec2, vpcID)).toMatchObject({ 'ackord/owner': `sandbox/${namespace}/VPC/second` });
});

test('of two objects that adopt one resource at the same moment, one gets it', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  const vpcID = await existingVpc(sandbox);
  const rivals = ['a', 'b'].map((name) => ec2Object('VPC', name, { cidrBlocks: ['10.0.0.0/16'] }, adopting({ vpcID })));
  // With their finalizers in place, both passes are answered by one batched read.
  for (const { metadata } of rivals) metadata.finalizers = ['finalizers.ec2.services.k8s.aws/VPC'];
  await kube.apply(rivals);
  await sandbox.startController();
  const settled = ({ status }) => ['Synced', 'OwnedByAnother'].includes(status?.conditions[0].reason);
  const ended = await Promise.all(rivals.map((rival) => kube.waitFor(rival, settled)));
  expect(ended.filter(({ status }) => status.vpcID)).toHaveLength(1);
  expect(operations(proxy.writes())).toEqual(['CreateTags']);
});

test('an observer cannot turn into the owner of an untagged resource that another object has', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  const vpcID = await existingVpc(sandbox);
  await kube.apply(vpc({}, { 'ackord/paused': 'true' }));
  await kube.patch('VPC/main', { status: { vpcID } }, 'status');
  await sandbox.startController();
  await kube.converge(ec2Object('VPC', 'observer', undefined, adopting({ vpcID })));
  await kube.apply(ec2Object('VPC', 'observer', vpc().spec, adopting({ vpcID })));
  const { status } = await kube.waitFor('VPC/observer', ({ status }) => status.observedGeneration === 2);
  expect(status.conditions[0].reason).toBe('OwnedByAnother');
  await kube.delete('VPC/observer');
  await kube.gone('VPC/observer');
  expect(proxy.writes()).toEqual([]);
});

test('only the namespaces that operators name may adopt', async ({ sandbox }) => {
  const vpcID = await existingVpc(sandbox);
  await sandbox.startController({ 'adoption-namespaces': 'platform' });
  await sandbox.kube.apply(vpc({}, adopting({ vpcID })));
  await sandbox.kube.unready('VPC/main', 'AdoptionNotAllowed');
  await sandbox.kube.delete('VPC/main');
  await sandbox.kube.gone('VPC/main');
  expect(sandbox.proxy.writes()).toEqual([]);
});

test('a retained resource is found again by a rebuilt cluster, which writes only after a handover', async ({
  sandbox,
}) => {
  const { kube, ec2 } = sandbox;
  const blue = await sandbox.startController({ 'holder-id': 'blue' });
  const [
    {
      status: { vpcID },
    },
  ] = await kube.converge(vpc({}, RETAIN));
  await kube.delete('VPC/main');
  await kube.gone('VPC/main');
  await blue.stop();

  const green = await sandbox.startController({ 'holder-id': 'green' });
  const writes = await writesDuring(sandbox, async () => {
    expect((await kube.converge(vpc()))[0].status.vpcID).toBe(vpcID);
    await kube.apply(vpc({ enableDNSHostnames: true }));
    expect((await kube.unready('VPC/main', 'HeldByAnotherCluster')).message).toContain('--take-over-from=blue');
  });
  expect(writes).toEqual([]);
  await green.stop();
  await sandbox.startController({ 'holder-id': 'green', 'take-over-from': 'blue' });
  await kube.synced('VPC/main');
  expect([await vpcIds(ec2), (await tagsOf(ec2, vpcID))['ackord/holder']]).toEqual([[vpcID], 'green']);
});

test('an ignored field is sent with the create, and then left to others', async ({ sandbox }) => {
  const { kube, wafv2 } = sandbox;
  await sandbox.startController({ 'aws-rate-share': 1 });
  const set = (description) =>
    wafObject(
      'IPSet',
      'bots',
      { name: 'bots', scope: 'REGIONAL', ipAddressVersion: 'IPV4', addresses: ['192.0.2.0/24'], description },
      { [`${ACK}/ignore-field-drift`]: 'spec.addresses' },
    );
  const [{ status }] = await kube.converge(set('first'));
  const key = { Name: 'bots', Scope: 'REGIONAL', Id: status.id };
  const { IPSet, LockToken } = await wafv2.getIPSet(key);
  expect(IPSet.Addresses).toEqual(['192.0.2.0/24']);
  await wafv2.updateIPSet({ ...key, LockToken, Description: 'first', Addresses: ['198.51.100.0/24'] });
  expect(await writesOverSweeps(sandbox)).toEqual([]);
  await kube.converge(set('second'));
  expect((await wafv2.getIPSet(key)).IPSet).toMatchObject({ Description: 'second', Addresses: ['198.51.100.0/24'] });
});
