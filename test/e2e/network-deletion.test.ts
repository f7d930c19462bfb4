// "Being deleted" is not "gone": what serves a workload stays in force for as long as that workload does.
import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { ec2Object, ref, subnet, vpc } from '../sandbox/manifests.ts';
import { operations, writesOverSweeps } from '../sandbox/observe.ts';
import {
  aclEntry,
  dhcpOptions,
  internetGateway,
  natGateway,
  networkAcl,
  networkInventory,
  route,
  routeTable,
  s3Endpoint,
} from '../sandbox/routing.ts';

const NETWORK = [
  s3Endpoint('s3', 'private'),
  ec2Object('FlowLog', 'flows', {
    resourceType: 'VPC',
    trafficType: 'ALL',
    logDestinationType: 's3',
    logDestination: 'arn:aws:s3:::flows',
  }),
  dhcpOptions('dns', 'main'),
  networkAcl('acl', ['private', 'public'], aclEntry(100, 'allow', 443)),
  internetGateway({ routeTableRefs: [ref('edge')] }),
  routeTable('edge'),
  routeTable('public', route('0.0.0.0/0', { gatewayRef: ref('main') })),
  routeTable('private', route('0.0.0.0/0', { natGatewayRef: ref('nat') })),
  ...natGateway('nat'),
  subnet('public', { routeTableRefs: [ref('public')] }),
  subnet('private', { cidrBlock: '10.0.2.0/24', routeTableRefs: [ref('private')] }),
];

test("a network that is deleted around someone's instance serves it until it leaves", async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const before = await networkInventory(ec2);
  await sandbox.startController({ 'retry-base': '500ms', 'release-delay': '0s' });
  const [main] = await kube.converge(vpc());
  const network = NETWORK.map((object) =>
    object.kind === 'FlowLog' ? { ...object, spec: { ...object.spec, resourceID: main.status.vpcID } } : object,
  );
  const objects = await kube.converge(network);
  const SubnetId = objects.at(-1).status.subnetID;
  const { NetworkInterfaceId } = (await ec2.createNetworkInterface({ SubnetId })).NetworkInterface;

  const start = proxy.calls.length;
  await Promise.all([...objects, main].map((object) => kube.delete(object)));
  for (const object of objects) await kube.unready(object, 'InUse');
  for (const target of ['VPCEndpoint/s3', 'InternetGateway/main', 'FlowLog/flows'])
    expect((await kube.unready(target, 'InUse')).message).toContain(NetworkInterfaceId);
  await writesOverSweeps(sandbox);
  expect(operations(proxy.writes(start))).toEqual([]);

  await ec2.deleteNetworkInterface({ NetworkInterfaceId });
  await kube.gone(...objects, main);
  expect(await networkInventory(ec2)).toEqual(before);
});

test('an endpoint that is removed on its own goes, though its subnets are in use', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const [user] = await kube.converge(
    subnet('private', { routeTableRefs: [ref('private')] }),
    routeTable('private'),
    s3Endpoint('s3', 'private'),
    vpc(),
  );
  await ec2.createNetworkInterface({ SubnetId: user.status.subnetID });
  const start = proxy.calls.length;
  await kube.delete('VPCEndpoint/s3');
  await kube.gone('VPCEndpoint/s3');
  expect(operations(proxy.writes(start))).toEqual(['DeleteVpcEndpoints']);
});
