import { expect, test } from 'vitest';
import { imported } from '../contract/importing.ts';
import { operationsDuring, unready, worldFor } from '../kinds/world.ts';
import { condition } from '../sandbox/kube.ts';
import { ec2Object, ref, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { byteMatch, rule, webAcl } from '../sandbox/waf.ts';

const S3 = 'com.amazonaws.us-east-1.s3';

test("a declared rule with another controller's marker is revoked when it leaves the spec, and theirs is not", async () => {
  const world = await worldFor('SecurityGroup', [vpc(), securityGroup('peer')]);
  const description = 'elbv2.k8s.aws/targetGroupBinding=shared';
  const declared = tcp(22, {
    ipRanges: [{ cidrIP: '0.0.0.0/0', description }],
    userIDGroupPairs: [{ groupName: 'peer', description }, { description }],
  });
  const { id } = await world.converge(securityGroup('web', { ingressRules: [declared], egressRules: [declared] }));
  const theirs = {
    IpProtocol: 'tcp',
    FromPort: 80,
    ToPort: 80,
    IpRanges: [{ CidrIp: '10.0.0.0/8', Description: description }],
  };
  await world.aws.ec2.authorizeSecurityGroupIngress({ GroupId: id, IpPermissions: [theirs] });

  await world.restart();
  const { status } = await world.converge(securityGroup('web'));
  const [group] = (await world.aws.ec2.describeSecurityGroups({ GroupIds: [id] })).SecurityGroups;
  expect([...group.IpPermissions, ...(group.IpPermissionsEgress ?? [])]).toMatchObject([theirs]);
  expect(status.keptRules).toHaveLength(1);

  await world.aws.ec2.authorizeSecurityGroupIngress({
    GroupId: id,
    IpPermissions: [
      { ...theirs, FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0', Description: description }] },
    ],
  });
  expect(await operationsDuring(world, () => world.sweep())).toEqual([]);
});

test('an S3 interface endpoint with private DNS waits for the gateway endpoint that it needs', async () => {
  const world = await worldFor('VPCEndpoint', [vpc()]);
  const spec = { vpcRef: ref('main'), serviceName: S3, vpcEndpointType: 'Interface', privateDNSEnabled: true };
  await world.apply(world.manifest(spec));
  expect(await unready(world, world.manifest(spec), 'DependencyNotFound')).toContain(
    'privateDNSOnlyForInboundResolverEndpoint to false',
  );
  await world.converge(ec2Object('VPCEndpoint', 'gateway', { vpcRef: ref('main'), serviceName: S3 }));
  const resource = await world.synced(world.manifest(spec));
  const inboundOnly = (isOn: boolean) => ({ DnsOptions: { PrivateDnsOnlyForInboundResolverEndpoint: isOn } });
  await world.expectInAws(resource, inboundOnly(true));

  for (const isOn of [false, true]) {
    await world.converge(world.manifest({ ...spec, dnsOptions: { privateDNSOnlyForInboundResolverEndpoint: isOn } }));
    await world.expectInAws(resource, inboundOnly(isOn));
  }
  await world.converge(world.manifest({ ...spec, privateDNSEnabled: false }));
  await world.expectInAws(resource, { PrivateDnsEnabled: false, ...inboundOnly(false) });
});

test('two subnets of one zone are a refusal, not a race', async () => {
  const zone = { availabilityZone: 'us-east-1a' };
  const world = await worldFor('VPCEndpoint', [
    vpc(),
    subnet('a', zone),
    subnet('b', { ...zone, cidrBlock: '10.0.2.0/24' }),
  ]);
  const manifest = world.manifest({
    vpcRef: ref('main'),
    serviceName: S3,
    vpcEndpointType: 'Interface',
    subnetIDs: ['{{a}}', '{{b}}'],
  });
  await world.apply(manifest);
  expect(await unready(world, manifest, 'AwsRejected')).toContain('one subnet for each zone');
});

test("a service's load balancer stays while an endpoint is connected, and holds back no other setting", async () => {
  const world = await worldFor('VPCEndpointServiceConfiguration', [vpc()]);
  const behind = (name: string) => ({
    networkLoadBalancerARNs: [`arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/net/${name}/1`],
  });
  const service = await world.converge(world.manifest({ ...behind('blue'), acceptanceRequired: false }));
  const { VpcEndpoint } = await world.aws.ec2.createVpcEndpoint({
    VpcId: world.aws.id('main'),
    VpcEndpointType: 'Interface',
    ServiceName: service.status.serviceName,
  });
  const edited = world.manifest({ ...behind('green'), acceptanceRequired: true });
  await world.apply(edited);
  expect(await unready(world, edited, 'AwsRejected')).toContain('while endpoints are connected');
  await world.expectInAws(service, { AcceptanceRequired: true, NetworkLoadBalancerArns: [/blue/] });
  await world.aws.ec2.deleteVpcEndpoints({ VpcEndpointIds: [VpcEndpoint.VpcEndpointId] });
  await world.synced(edited);
  await world.expectInAws(service, { NetworkLoadBalancerArns: [/green/] });
});

test("a transit gateway's default table is never guessed, and the advice works", async () => {
  const world = await worldFor('TransitGateway');
  const off = { defaultRouteTableAssociation: 'disable', defaultRouteTablePropagation: 'disable' };
  const { id: TransitGatewayId } = await world.converge(world.manifest({ options: off }));
  const on = world.manifest({ options: { ...off, defaultRouteTableAssociation: 'enable' } });
  await world.apply(on);
  expect(await unready(world, on, 'AwsRejected')).toContain('has none');

  await world.aws.ec2.createTransitGatewayRouteTable({ TransitGatewayId });
  const second = await world.aws.ec2.createTransitGatewayRouteTable({ TransitGatewayId });
  await world.sweep();
  const message = await unready(world, on, 'AwsRejected');
  expect(message).toContain('has several');
  const advice = /--options (\S+)/
    .exec(message)![1]
    .replace('TABLE', second.TransitGatewayRouteTable.TransitGatewayRouteTableId);
  await world.aws.ec2.modifyTransitGateway({
    TransitGatewayId,
    Options: Object.fromEntries(advice.split(',').map((pair) => pair.split('='))),
  });
  await world.synced(on);
  expect(world.writes.map(({ operation }) => operation)).toEqual(['CreateTransitGateway']);
});

test("a subnet's IPv6 block is kept while addresses are assigned on creation, and the advice works", async () => {
  const world = await worldFor('Subnet', [vpc({ amazonProvidedIPv6CIDRBlock: true })]);
  const { Vpcs } = await world.aws.ec2.describeVpcs({ VpcIds: [world.aws.id('main')] });
  const block = (index: number) =>
    Vpcs[0].Ipv6CidrBlockAssociationSet[0].Ipv6CidrBlock.replace(/\w?\w?::\/56/, `0${index}::/64`);
  const using = (index: number, assignIPv6AddressOnCreation: boolean) =>
    subnet('a', { ipv6CIDRBlock: block(index), assignIPv6AddressOnCreation });
  const resource = await world.converge(using(1, true));
  const refused = await operationsDuring(world, async () => {
    await world.apply(using(2, true));
    expect(await unready(world, using(2, true), 'FixedFieldChanged')).toContain('Set that to false in the same edit');
  });
  expect(refused).toEqual([]);
  await world.converge(using(2, false));
  await world.converge(using(2, true));
  await world.expectInAws(resource, { ipv6: /2::\/64$/, AssignIpv6AddressOnCreation: true });
});

test('a future-dated reservation is never cancelled at a charge, and its object goes once a person has done that', async () => {
  const world = await worldFor('CapacityReservation');
  const manifest = world.manifest({
    instanceType: 'm5.large',
    instancePlatform: 'Linux/UNIX',
    instanceCount: 2,
    availabilityZoneID: 'use1-az1',
    startDate: '2099-01-01T00:00:00Z',
    commitmentDuration: 1_209_600,
    deliveryPreference: 'incremental',
    instanceMatchCriteria: 'targeted',
  });
  const resource = await world.converge(manifest);
  expect(
    await imported(world, { ids: [resource.id], kinds: ['CapacityReservation'], includeOwned: true }),
  ).toHaveLength(1);
  await world.cluster.delete(manifest);
  expect((await world.stalled(manifest)).message).toContain('cancellation quote, or set');
  await world.expectInAws(resource, { State: 'scheduled', CommitmentInfo: { CommittedInstanceCount: 2 } });
  await world.aws.ec2.cancelCapacityReservation({ CapacityReservationId: resource.id, QuoteId: 'crcq-1' });
  await world.until(manifest, 'gone', (object) => !object);
});

test("a transit gateway's flow log is sent no traffic type, and waits for a new role", async () => {
  const world = await worldFor('FlowLog', [ec2Object('TransitGateway', 'hub', {})]);
  const manifest = world.manifest({
    resourceType: 'TransitGateway',
    transitGatewayRef: ref('hub'),
    trafficType: 'ALL',
    logGroupName: 'flows',
    deliverLogsPermissionARN: 'arn:aws:iam::111122223333:role/writer',
  });
  world.aws.proxy.settings.unseenIamNames = ['writer'];
  await world.apply(manifest);
  expect(await unready(world, manifest, 'DependencyNotFound')).toContain('takes IAM a moment');
  world.aws.proxy.settings.unseenIamNames = [];
  await world.expectInAws(await world.synced(manifest), { ResourceId: '{{hub}}', TrafficType: undefined });
});

test('an address that a NAT gateway has just let go is released a moment later, with no alarm', async () => {
  const world = await worldFor('ElasticIPAddress');
  const manifest = world.manifest({});
  const { id } = await world.converge(manifest);
  world.aws.proxy.settings.lingeringAddresses = [id];
  await world.cluster.delete(manifest);
  expect(await unready(world, manifest, 'InUse')).toContain('AuthFailure');
  expect(condition(world.seen(manifest), 'Stalled')).toBeUndefined();
  world.aws.proxy.settings.lingeringAddresses = [];
  await world.until(manifest, 'gone', (object) => !object);
});

test('a search for bytes that are not text is imported in a form that renders', async () => {
  const world = await worldFor('WebACL');
  await world.converge(webAcl('shop', { rules: [rule('bytes', 1, byteMatch({ searchString: '/v8=' }))] }));
  const [manifest] = await imported(world, { kinds: ['WebACL'], includeOwned: true });
  expect(manifest.spec.rules[0].statement.byteMatchStatement.searchString).toBe('/v8=');
});
