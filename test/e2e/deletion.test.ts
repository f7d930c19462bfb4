import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import { cidrs, ec2Object, groups, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { groupIds, operations, rulesOf, vpcIds, writesOverSweeps } from '../sandbox/observe.ts';
import { until } from '../sandbox/wait.ts';

const policy = (value: string) => ({ 'services.k8s.aws/deletion-policy': value });

test('the deletion policy comes from the object, then the namespace, then the flag', async ({ sandbox }) => {
  const { kube, ec2, namespace } = sandbox;
  await sandbox.startController({ 'deletion-policy': 'retain' });
  const survives = async (name: string, annotations?) => {
    const [object] = await kube.converge(ec2Object('VPC', name, { cidrBlocks: ['10.0.0.0/16'] }, annotations));
    expect(object.metadata.finalizers).toEqual(['finalizers.ec2.services.k8s.aws/VPC']);
    await kube.delete(object);
    await kube.gone(object);
    return (await vpcIds(ec2)).includes(object.status.vpcID);
  };
  expect(await survives('by-flag')).toBe(true);
  expect(await survives('by-object', policy('delete'))).toBe(false);

  await kube.annotate(`Namespace/${namespace}`, { 'ec2.services.k8s.aws/deletion-policy': 'delete' });
  expect(await survives('over-namespace', policy('retain'))).toBe(true);
  expect(await survives('misspelt', policy('Delete'))).toBe(true);
  expect(await survives('by-namespace')).toBe(false);
});

test('a group in use keeps its rules, and the condition names what holds it', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [network, range, db, app] = await kube.converge(
    vpc(),
    subnet('a'),
    securityGroup('db', { ingressRules: [tcp(5432, cidrs('10.0.0.0/16'))] }),
    securityGroup('app', { egressRules: [tcp(5432, groups('db'))] }),
  );
  const attachment = { SubnetId: range.status.subnetID, Groups: [db.status.id] };
  const { NetworkInterfaceId } = (await ec2.createNetworkInterface(attachment)).NetworkInterface;

  await kube.delete(db);
  const held = await kube.waitFor(db, (object) => condition(object, 'Ready').reason === 'InUse');
  expect(condition(held, 'Ready').message).toContain(NetworkInterfaceId);
  expect(condition(held, 'Ready').message).toContain(app.status.id);
  expect(await rulesOf(ec2, db.status.id)).toEqual(['in tcp 5432 10.0.0.0/16']);
  expect(await rulesOf(ec2, app.status.id)).toEqual([`out tcp 5432 ${db.status.id}`]);

  await ec2.deleteNetworkInterface({ NetworkInterfaceId });
  await kube.apply(securityGroup('app'));
  await kube.gone(db);
  expect(await groupIds(ec2, network.status.vpcID)).toEqual([app.status.id]);
});

test('the finalizer stays while a delete that AWS accepted has had no effect', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc());
  const ignored = proxy.fault({ on: 'DeleteVpc', ignore: true });
  await kube.delete('VPC/main');
  await until('a second delete', () => ignored.hits.length > 1);
  expect(await kube.find('VPC/main')).toBeDefined();

  ignored.remove();
  await kube.gone('VPC/main');
  expect(await vpcIds(ec2)).toEqual([]);
});

test('an object is deleted although its spec is invalid and its reference is gone', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [network, group] = await kube.converge(vpc({}, policy('retain')), securityGroup('web'));
  await kube.delete(network);
  await kube.gone(network);
  await kube.apply(securityGroup('web', { ingressRules: [tcp(70_000, cidrs('10.0.0.0/8'))] }));

  await kube.delete(group);
  await kube.gone(group);
  expect(await groupIds(ec2, network.status.vpcID)).toEqual([]);
});

test('deleting a CRD deletes nothing in AWS, and the other kinds go on', async ({ openSandbox }) => {
  const sandbox = await openSandbox({ ownCluster: true });
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const [network, group] = await kube.converge(vpc(), securityGroup('web'));

  const crd = 'CustomResourceDefinition/securitygroups.ec2.services.k8s.aws';
  await kube.delete(crd);
  await kube.gone(crd);
  await kube.converge(subnet('a'));
  await writesOverSweeps(sandbox);
  expect(operations(proxy.writes()).filter((name) => name.startsWith('Delete'))).toEqual([]);
  expect(await groupIds(ec2, network.status.vpcID)).toEqual([group.status.id]);
});
