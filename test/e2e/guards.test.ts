import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import { cidrs, ec2Object, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { eventAbout, groupIds, rulesOf, tagsOf, vpcIds, writesDuring } from '../sandbox/observe.ts';
import { until } from '../sandbox/wait.ts';

const allowing = (...ports) => ({ ingressRules: ports.map((port) => tcp(port, cidrs('10.0.0.0/8'))) });
const fleet = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'ackord-fleet' }, data });

test('moved-from renames an object and keeps its resource', async ({ sandbox }) => {
  const { kube, ec2, namespace } = sandbox;
  await sandbox.startController();
  const [
    {
      status: { vpcID },
    },
  ] = await kube.converge(vpc());
  const writes = await writesDuring(sandbox, async () => {
    const [moved] = await kube.converge(ec2Object('VPC', 'core', vpc().spec, { 'ackord/moved-from': 'main' }));
    expect(moved.status).toMatchObject({ vpcID, ackord: { guards: ['moved-from main'] } });
    await kube.delete('VPC/main');
    await kube.gone('VPC/main');
  });
  expect(writes).toEqual(['CreateTags']);
  expect(await tagsOf(ec2, vpcID)).toMatchObject({ 'ackord/owner': `sandbox/${namespace}/VPC/core` });
  await kube.delete('VPC/core');
  await kube.gone('VPC/core');
  expect(await vpcIds(ec2)).toEqual([]);
});

test('deletion-protection keeps the resource when its object is deleted anyway', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(
    vpc({}, { 'ackord/deletion-protection': 'true', 'services.k8s.aws/deletion-policy': 'delete' }),
  );
  expect(status.ackord.guards).toEqual(['deletion-protection']);
  await kube.delete('VPC/main');
  await kube.gone('VPC/main');
  await eventAbout(sandbox, 'VPC/main', ({ reason }) => reason === 'Retained');
  expect(await vpcIds(ec2)).toEqual([status.vpcID]);
});

test('a paused object takes neither an edit nor a deletion until it is resumed', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(vpc());
  const writes = await writesDuring(sandbox, async () => {
    await kube.apply(vpc({ enableDNSHostnames: true }, { 'ackord/paused': 'true' }));
    await kube.unready('VPC/main', 'Paused');
    await kube.delete('VPC/main');
    await kube.unready('VPC/main', 'Paused');
  });
  expect([writes, await vpcIds(ec2)]).toEqual([[], [status.vpcID]]);
  await kube.annotate('VPC/main', { 'ackord/paused': null });
  await kube.gone('VPC/main');
  expect(await vpcIds(ec2)).toEqual([]);
});

test('report-drift applies changes from Git, and only reports those made in AWS', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController({ mode: 'report-drift' });
  const [, web] = await kube.converge(vpc(), securityGroup('web', allowing(443)));
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '192.0.2.0/24' }] }];
  await ec2.authorizeSecurityGroupIngress({ GroupId: web.status.id, IpPermissions });
  expect((await kube.unready(web, 'DriftDetected')).message).toContain('192.0.2.0/24');
  expect(await rulesOf(ec2, web.status.id)).toHaveLength(2);
  await kube.apply(fleet({ mode: 'enforce' }));
  await kube.synced(web);
  expect(await rulesOf(ec2, web.status.id)).toEqual(['in tcp 443 10.0.0.0/8']);
});

test('the cap holds back a mass deletion, and what it held can still be saved', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController({ 'max-deletions-per-sweep': 1, 'sweep-interval': '1h' });
  const [network, ...groups] = await kube.converge(vpc(), ...['a', 'b', 'c'].map((name) => securityGroup(name)));
  await kube.delete(...groups);
  const [saved, other] = await until('two to be held', async () => {
    const left = await kube.list('SecurityGroup');
    return left.length === 2 && left.every((one) => condition(one, 'Ready').reason === 'DeletionCapReached') && left;
  });
  expect((await groupIds(ec2, network.status.vpcID)).sort()).toEqual([saved.status.id, other.status.id].sort());
  await kube.annotate(saved, { 'services.k8s.aws/deletion-policy': 'retain' });
  await kube.gone(saved);
  await kube.apply(fleet({ 'max-deletions-per-sweep': '10' }));
  await kube.gone(other);
  expect(await groupIds(ec2, network.status.vpcID)).toEqual([saved.status.id]);
});
