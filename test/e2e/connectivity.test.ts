import { expect, inject } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { ec2Object, ref, securityGroup, subnet, vpc } from '../sandbox/manifests.ts';
import { tagsOf, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { amend } from '../sandbox/proxy/ec2/kinds.ts';
import { forward } from '../sandbox/proxy/wire/moto.ts';
import { until } from '../sandbox/wait.ts';

const BALANCER = 'arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/net/api/1';
const STREAM = 'arn:aws:firehose:us-east-1:111122223333:deliverystream/flows';
// The account's whole rate, since AWS allows an endpoint call only once in three seconds.
const FULL_RATE = { 'aws-rate-share': 1 };

const peerVpc = (block = '10.1.0.0/16') => ec2Object('VPC', 'peer', { cidrBlocks: [block] });
const endpoint = (name, spec) => ec2Object('VPCEndpoint', name, { vpcRef: ref('main'), ...spec });
const sqs = (spec) =>
  endpoint('sqs', { serviceName: 'com.amazonaws.us-east-1.sqs', vpcEndpointType: 'Interface', ...spec });
const service = (spec) => ec2Object('VPCEndpointServiceConfiguration', 'api', spec);
const peering = (spec = {}) =>
  ec2Object('VPCPeeringConnection', 'link', { vpcRef: ref('main'), peerVPCRef: ref('peer'), ...spec });
const flowLog = (spec) =>
  ec2Object('FlowLog', 'flows', { resourceType: 'VPC', vpcRef: ref('main'), trafficType: 'ALL', ...spec });

async function balancerInMoto(account: string, subnetId: string) {
  const authorization = 'AWS4-HMAC-SHA256 Credential=sandbox/20260101/us-east-1/elasticloadbalancing/aws4_request';
  const { body } = await forward(inject('servers').motoUrl, account, {
    headers: { authorization, 'content-type': 'application/x-www-form-urlencoded' },
    body: `Action=CreateLoadBalancer&Version=2015-12-01&Name=api&Type=network&Subnets.member.1=${subnetId}`,
  });
  return /<LoadBalancerArn>(.*?)</.exec(body)[1];
}

test('on plain moto all four kinds are made, left alone and deleted', async ({ openSandbox }) => {
  const sandbox = await openSandbox({ plain: true });
  const { kube, ec2 } = sandbox;
  await sandbox.startController(FULL_RATE);
  const table = ec2Object('RouteTable', 'private', { vpcRef: ref('main') });
  const [, , a, group, routes] = await kube.converge(vpc(), peerVpc(), subnet('a'), securityGroup('clients'), table);
  const objects = [
    endpoint('s3', { serviceName: 'com.amazonaws.us-east-1.s3', routeTableRefs: [ref('private')] }),
    sqs({ subnetRefs: [ref('a')], securityGroupRefs: [ref('clients')] }),
    peering({ acceptRequest: true, accepterPeeringConnectionOptions: { allowDNSResolutionFromRemoteVPC: true } }),
    flowLog({ logDestinationType: 'kinesis-data-firehose', logDestination: STREAM }),
    service({
      networkLoadBalancerARNs: [await balancerInMoto(sandbox.accountId, a.status.subnetID)],
      allowedPrincipals: ['arn:aws:iam::111122223333:root'],
    }),
  ];
  const ServiceId = (await kube.converge(objects)).at(-1).status.serviceID;

  expect((await ec2.describeVpcEndpoints({})).VpcEndpoints).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ RouteTableIds: [routes.status.routeTableID] }),
      expect.objectContaining({ Groups: [{ GroupId: group.status.id, GroupName: 'clients' }] }),
    ]),
  );
  expect((await ec2.describeVpcPeeringConnections({})).VpcPeeringConnections).toMatchObject([
    { Status: { Code: 'active' }, AccepterVpcInfo: { PeeringOptions: { AllowDnsResolutionFromRemoteVpc: true } } },
  ]);
  expect((await ec2.describeFlowLogs({})).FlowLogs).toMatchObject([{ LogDestination: STREAM }]);
  expect((await ec2.describeVpcEndpointServicePermissions({ ServiceId })).AllowedPrincipals).toHaveLength(1);
  expect(await writesOverSweeps(sandbox, 1)).toEqual([]);

  await kube.delete(...objects);
  await kube.gone(...objects);
  expect((await ec2.describeVpcEndpoints({})).VpcEndpoints.map(({ State }) => State)).toEqual(['deleted', 'deleted']);
  expect((await ec2.describeVpcPeeringConnections({})).VpcPeeringConnections[0].Status.Code).toBe('deleted');
  expect((await ec2.describeFlowLogs({})).FlowLogs).toEqual([]);
  expect((await ec2.describeVpcEndpointServiceConfigurations({})).ServiceConfigurations ?? []).toEqual([]);
});

test('a slow endpoint swaps its subnet and group in one call, and a respelled policy causes none', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.settings.provisioning['vpc-endpoint'] = { reads: 2 };
  await sandbox.startController(FULL_RATE);
  const zoned = (name, cidrBlock) => subnet(name, { cidrBlock, availabilityZone: 'us-east-1a' });
  const needs = [zoned('old', '10.0.1.0/24'), zoned('new', '10.0.2.0/24'), securityGroup('old'), securityGroup('new')];
  const using = (name, policy) =>
    sqs({ subnetRefs: [ref(name)], securityGroupRefs: [ref(name)], policyDocument: policy });
  const policy = {
    Statement: [{ Effect: 'Allow', Principal: '*', Action: ['sqs:SendMessage'], Resource: ['a', 'b'] }],
  };
  const [, , next, , nextGroup] = await kube.converge(vpc(), needs, using('old', JSON.stringify(policy)));

  policy.Statement[0].Resource.reverse();
  const edited = using('new', JSON.stringify(policy, null, 2));
  expect(await writesDuring(sandbox, () => kube.converge(edited))).toEqual(['ModifyVpcEndpoint']);
  expect(proxy.writes().at(-1).input.PolicyDocument).toBeUndefined();
  expect((await ec2.describeVpcEndpoints({})).VpcEndpoints).toMatchObject([
    { State: 'available', SubnetIds: [next.status.subnetID], Groups: [{ GroupId: nextGroup.status.id }] },
  ]);
});

test('a route and the load balancer endpoint that it names converge in a cycle, and go together', async ({
  sandbox,
}) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController(FULL_RATE);
  const routes = [{ destinationCIDRBlock: '0.0.0.0/0', vpcEndpointRef: ref('firewall') }];
  const objects = [
    vpc(),
    service({ gatewayLoadBalancerARNs: [BALANCER], acceptanceRequired: false }),
    ec2Object('RouteTable', 'inspected', { vpcRef: ref('main'), routes }),
    subnet('a', { routeTableRefs: [ref('inspected')] }),
    endpoint('firewall', { vpcEndpointType: 'GatewayLoadBalancer', serviceRef: ref('api'), subnetRefs: [ref('a')] }),
  ];
  const [, , table, , firewall] = await kube.converge(objects);
  const { RouteTables } = await ec2.describeRouteTables({ RouteTableIds: [table.status.routeTableID] });
  expect(RouteTables[0].Routes.map(({ GatewayId }) => GatewayId)).toContain(firewall.status.vpcEndpointID);

  await kube.delete(...objects);
  await kube.gone(...objects);
  expect((await ec2.describeVpcEndpoints({})).VpcEndpoints).toMatchObject([{ State: 'deleted' }]);
});

test('a service stays while AWS lists its delete as unsuccessful, and a rejected endpoint stalls', async ({
  sandbox,
}) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController(FULL_RATE);
  const [, { status }] = await kube.converge(vpc(), service({ networkLoadBalancerARNs: [BALANCER] }));
  await kube.apply(sqs({ serviceName: status.serviceName }));
  const waiting = await kube.waitFor('VPCEndpoint/sqs', (object) => object.status?.state === 'pendingAcceptance');
  expect((await kube.unready(waiting, 'Provisioning')).message).toContain('has yet to accept');

  await kube.delete('VPCEndpointServiceConfiguration/api');
  expect((await kube.unready('VPCEndpointServiceConfiguration/api', 'InUse')).message).toContain(
    'existing connections',
  );
  expect((await ec2.describeVpcEndpointServiceConfigurations({})).ServiceConfigurations).toHaveLength(1);

  await ec2.rejectVpcEndpointConnections({
    ServiceId: status.serviceID,
    VpcEndpointIds: [waiting.status.vpcEndpointID],
  });
  expect((await kube.unready(waiting, 'ResourceFailed')).message).toContain('rejected');
  await kube.gone('VPCEndpointServiceConfiguration/api');
  expect((await ec2.describeVpcEndpointServiceConfigurations({})).ServiceConfigurations).toEqual([]);
});

test('a failed peering stalls with the reason, is not made again, and does not haunt its successor', async ({
  sandbox,
}) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const overlapping = ec2Object('VPC', 'twin', { cidrBlocks: ['10.0.0.0/16'] });
  await kube.apply(vpc(), peerVpc(), overlapping, peering({ peerVPCRef: ref('twin'), acceptRequest: true }));
  const { reason, message } = await kube.stalled('VPCPeeringConnection/link');
  expect([reason, message]).toEqual(['ResourceFailed', expect.stringContaining('overlapping CIDR range')]);
  await kube.synced('VPC/peer');
  expect(await writesOverSweeps(sandbox, 1)).toEqual([]);

  await kube.delete('VPCPeeringConnection/link');
  await kube.gone('VPCPeeringConnection/link');
  const [link] = await kube.apply(peering());
  await kube.waitFor(link, ({ status }) => JSON.stringify(status ?? {}).includes('set spec.acceptRequest'));
  await kube.converge(peering({ acceptRequest: true }));
  const { VpcPeeringConnections } = await ec2.describeVpcPeeringConnections({});
  expect(VpcPeeringConnections.map(({ Status }) => Status.Code).sort()).toEqual(['active', 'failed']);
});

test("a stranger's peering of the same two VPCs is named and left alone", async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const [main, peer] = await kube.converge(vpc(), peerVpc());
  const made = await ec2.createVpcPeeringConnection({ VpcId: peer.status.vpcID, PeerVpcId: main.status.vpcID });
  const id = made.VpcPeeringConnection.VpcPeeringConnectionId;
  const start = proxy.calls.length;
  const [link] = await kube.apply(peering({ acceptRequest: true }));
  expect((await kube.unready(link, 'NameConflict')).message).toContain(id);
  expect([proxy.writes(start), await tagsOf(ec2, id)]).toEqual([[], {}]);
});

test('a flow log reports a missing bucket and failed delivery, and heals from both', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const logDestination = 'arn:aws:s3:::flows';
  proxy.settings.missingLogDestinations = [logDestination];
  await sandbox.startController();
  const [, log] = await kube.apply(vpc(), flowLog({ logDestinationType: 's3', logDestination }));
  expect((await kube.stalled(log)).message).toContain(`${logDestination} does not exist`);

  proxy.settings.missingLogDestinations = [];
  const id = (await kube.synced(log)).status.flowLogID;
  const context = proxy.context({ account: sandbox.accountId });
  amend(context, id, { DeliverLogsStatus: 'FAILED', DeliverLogsErrorMessage: 'Access error' });
  expect((await kube.stalled(log)).message).toContain('Access error');
  amend(context, id, { DeliverLogsStatus: 'SUCCESS' });
  await kube.synced(log);
  expect((await ec2.describeFlowLogs({})).FlowLogs).toMatchObject([{ FlowLogId: id }]);
});

function foreignCrd(serviceName: string, kind: string) {
  const [group, plural] = [`${serviceName}.services.k8s.aws`, `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1alpha1', served: true, storage: true, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

test("references to other controllers' objects say that the CRD is missing, and resolve once it is not", async ({
  openSandbox,
}) => {
  const sandbox = await openSandbox({ ownCluster: true });
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [, log, api] = await kube.apply(
    vpc(),
    flowLog({ logGroupRef: ref('theirs'), deliverLogsPermissionRef: ref('theirs') }),
    service({ networkLoadBalancerRefs: [ref('theirs')] }),
  );
  const missing = async (object) => (await kube.unready(object, 'ReferenceNotFound')).message;
  expect(await missing(api)).toContain('the CRD loadbalancers.elbv2.services.k8s.aws is not installed');
  await kube.synced('VPC/main');
  expect(await missing(log)).toMatch(/the CRD (roles.iam|loggroups.cloudwatchlogs).services.k8s.aws is not installed/);

  const role = 'arn:aws:iam::111122223333:role/flows';
  for (const [serviceName, kind, arn] of [
    ['iam', 'Role', role],
    ['cloudwatchlogs', 'LogGroup'],
    ['elbv2', 'LoadBalancer', BALANCER],
  ]) {
    await kube.apply(foreignCrd(serviceName, kind));
    const status = { ackResourceMetadata: { arn }, conditions: [{ type: 'ACK.ResourceSynced', status: 'True' }] };
    const apiVersion = `${serviceName}.services.k8s.aws/v1alpha1`;
    const object = { apiVersion, kind, metadata: { name: 'theirs' }, spec: { name: '/vpc/flows' }, status };
    await until(`${kind} to be served`, () => kube.apply(object));
  }
  await Promise.all([kube.synced(log), kube.synced(api)]);
  expect((await ec2.describeFlowLogs({})).FlowLogs).toMatchObject([
    { LogGroupName: '/vpc/flows', DeliverLogsPermissionArn: role },
  ]);
  expect((await ec2.describeVpcEndpointServiceConfigurations({})).ServiceConfigurations).toMatchObject([
    { NetworkLoadBalancerArns: [BALANCER] },
  ]);
});
