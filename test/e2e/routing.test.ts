import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { ec2Object, ref, subnet, vpc } from '../sandbox/manifests.ts';
import { operations, writesOverSweeps } from '../sandbox/observe.ts';
import { forgetNatGateway } from '../sandbox/proxy/ec2/routing/nat.ts';
import { propagateRoute } from '../sandbox/proxy/ec2/routing/tables.ts';
import {
  aclEntry,
  dhcpOptions,
  inboundEntriesOf,
  internetGateway,
  natGateway,
  networkAcl,
  networkInventory,
  route,
  routesOf,
  routeTable,
} from '../sandbox/routing.ts';

const ANYWHERE = '0.0.0.0/0';
const viaGateway = { gatewayRef: ref('main') };
const viaNat = { natGatewayRef: ref('nat') };

const transit = (options = {}, attachment = {}) => [
  ec2Object('TransitGateway', 'hub', { description: 'hub', options }),
  ec2Object('TransitGatewayVPCAttachment', 'hub', {
    transitGatewayRef: ref('hub'),
    vpcRef: ref('main'),
    subnetRefs: [ref('private')],
    ...attachment,
  }),
];

test('every routing kind is created, changed and deleted on plain moto', async ({ openSandbox }) => {
  const sandbox = await openSandbox({ plain: true });
  const { kube, ec2 } = sandbox;
  const before = await networkInventory(ec2);
  await sandbox.startController();
  const viaEgressOnly = { destinationIPv6CIDRBlock: '::/0', egressOnlyInternetGatewayRef: ref('main') };
  const objects = await kube.converge(
    vpc(),
    internetGateway(),
    ec2Object('EgressOnlyInternetGateway', 'main', { vpcRef: ref('main') }),
    dhcpOptions('main', 'main'),
    subnet('public'),
    natGateway('nat'),
    routeTable('private', route(ANYWHERE, viaNat), viaEgressOnly),
    subnet('private', { cidrBlock: '10.0.2.0/24', routeTableRefs: [ref('private')] }),
    networkAcl('private', ['private'], aclEntry(100, 'allow', 443)),
    transit(),
  );

  const [table, acl] = await kube.converge(
    routeTable('private', route(ANYWHERE, viaGateway), route('172.16.0.0/12', { transitGatewayRef: ref('hub') })),
    networkAcl('private', ['private'], aclEntry(100, 'allow', 8443)),
    transit({ dnsSupport: 'disable' }, { options: { applianceModeSupport: 'enable' } }),
  );
  expect(await routesOf(ec2, table.status.routeTableID)).toEqual({
    '10.0.0.0/16': 'local',
    '172.16.0.0/12': expect.stringMatching(/^tgw-/),
    [ANYWHERE]: expect.stringMatching(/^igw-/),
  });
  expect(await inboundEntriesOf(ec2, acl.status.id)).toEqual(['100 allow 8443']);
  expect((await ec2.describeTransitGateways({})).TransitGateways[0].Options.DnsSupport).toBe('disable');
  expect(await writesOverSweeps(sandbox)).toEqual([]);

  await kube.delete(...objects);
  await kube.gone(...objects);
  // moto keeps the default ACL and group of a deleted VPC.
  const made = objects.flatMap(({ status }) => Object.values(status));
  expect((await networkInventory(ec2)).filter((id) => !before.includes(id) && made.includes(id))).toEqual([]);
});

test("a route's target is replaced in place, and routes that are not the spec's own stay", async ({ sandbox }) => {
  const { kube, ec2, proxy, accountId } = sandbox;
  await sandbox.startController();
  const [table, network] = await kube.converge(
    routeTable('private', route(ANYWHERE, viaGateway)),
    vpc(),
    internetGateway(),
  );
  const [id, VpcId] = [table.status.routeTableID, network.status.vpcID];
  const ServiceName = 'com.amazonaws.us-east-1.s3';
  const { VpcEndpoint } = await ec2.createVpcEndpoint({
    VpcId,
    ServiceName,
    VpcEndpointType: 'Gateway',
    RouteTableIds: [id],
  });
  propagateRoute(proxy.context({ account: accountId }), id, '192.168.0.0/16', 'vgw-0a1b2c3d');
  await ec2.createRoute({
    RouteTableId: id,
    DestinationCidrBlock: '203.0.113.0/24',
    GatewayId: (await routesOf(ec2, id))[ANYWHERE],
  });
  const [, , nat] = await kube.converge(subnet('public'), natGateway('nat'));
  await kube.converge(routeTable('private', route(ANYWHERE, viaNat)));

  expect(Object.values(await routesOf(ec2, id)).sort()).toEqual([
    'local',
    nat.status.natGatewayID,
    'vgw-0a1b2c3d',
    VpcEndpoint.VpcEndpointId,
  ]);
  const ofRoutes = proxy.writes().filter(({ operation }) => operation.endsWith('Route'));
  expect(ofRoutes.map(({ operation, input }) => `${operation} ${input.DestinationCidrBlock}`).sort()).toEqual([
    `CreateRoute ${ANYWHERE}`,
    'DeleteRoute 203.0.113.0/24',
    `ReplaceRoute ${ANYWHERE}`,
  ]);
});

test('a new route table that AWS is slow to list is created once, and not taken for gone on delete', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController({ 'aws-consistency-window': '5m' });
  proxy.fault({ on: 'CreateRouteTable', stale: { reads: 5 } });
  await kube.converge(vpc());
  const before = await networkInventory(ec2);
  await kube.apply(routeTable('private'));
  await kube.unready('RouteTable/private', 'AwaitingConsistency');
  await kube.delete('RouteTable/private');
  await kube.gone('RouteTable/private');

  expect(operations(proxy.writes()).filter((name) => name.endsWith('RouteTable'))).toEqual([
    'CreateRouteTable',
    'DeleteRouteTable',
  ]);
  expect(await networkInventory(ec2)).toEqual(before);
});

test('a NAT gateway that fails says why, gets no route, and is not made again until its object is', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy, accountId } = sandbox;
  await sandbox.startController();
  // The controller cannot see that the VPC has no internet gateway, so AWS gets to fail the NAT gateway.
  const blind = proxy.fault({ on: 'DescribeInternetGateways', error: 'denied' });
  await kube.apply(vpc(), subnet('public'), natGateway('nat'), routeTable('private', route(ANYWHERE, viaNat)));
  const failure = { reason: 'ResourceFailed', message: expect.stringContaining('has no Internet gateway attached') };
  expect(await kube.stalled('NATGateway/nat')).toMatchObject(failure);
  await kube.unready('RouteTable/private', 'ReferenceNotReady');

  forgetNatGateway(proxy.context({ account: accountId }), (await kube.get('NATGateway/nat')).status.natGatewayID);
  await kube.waitFor('NATGateway/nat', ({ status }) => status.ackord.missingSince);
  await writesOverSweeps(sandbox, 4);
  expect(await kube.stalled('NATGateway/nat')).toMatchObject(failure);
  expect(operations(proxy.writes()).filter((name) => /^Create(NatGateway|Route)$/.test(name))).toEqual([
    'CreateNatGateway',
  ]);

  await kube.delete('NATGateway/nat');
  await kube.gone('NATGateway/nat');
  blind.remove();
  await kube.converge(internetGateway());
  const [, nat] = await kube.converge(natGateway('nat'));
  const table = await kube.synced('RouteTable/private');
  expect((await routesOf(ec2, table.status.routeTableID))[ANYWHERE]).toBe(nat.status.natGatewayID);
});

test('gateways and addresses stay for as long as a subnet that stays routes through them', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc(), internetGateway());
  const [table, user] = await kube.converge(
    routeTable('private', route(ANYWHERE, viaNat), route('203.0.113.0/24', viaGateway)),
    subnet('private', { cidrBlock: '10.0.2.0/24', routeTableRefs: [ref('private')] }),
    subnet('public'),
    natGateway('nat'),
  );
  const start = proxy.calls.length;
  await kube.apply(internetGateway({ vpcRef: undefined, vpc: 'vpc-0a1b2c3d' }));
  expect((await kube.unready('InternetGateway/main', 'InUse')).message).toContain(table.status.routeTableID);

  const leaving = ['RouteTable/private', 'NATGateway/nat', 'ElasticIPAddress/nat', 'InternetGateway/main'];
  await kube.delete(...leaving);
  for (const target of leaving) await kube.unready(target, 'InUse');
  expect((await kube.unready('NATGateway/nat', 'InUse')).message).toContain(user.status.subnetID);
  await writesOverSweeps(sandbox);
  expect(operations(proxy.writes(start))).toEqual([]);

  await kube.delete('Subnet/private');
  await kube.gone(...leaving);
});

test('renumbered ACL entries keep their traffic, and a swap waits for consent', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const allowing = (...ports: number[]) =>
    networkAcl('web', ['web'], ...ports.map((port, index) => aclEntry(100 + 10 * index, 'allow', port)));
  const [acl] = await kube.converge(allowing(80, 443), vpc(), subnet('web'));
  const seen: string[] = [];
  proxy.after(async ({ write }) => write && seen.push((await inboundEntriesOf(ec2, acl.status.id)).join()));

  await kube.converge(allowing(22, 80, 443));
  expect(seen).toHaveLength(3);
  for (const entries of seen) expect(entries).toMatch(/allow 80,.*allow 443,/);

  await kube.apply(allowing(22, 443, 80));
  const { reason, message } = await kube.stalled('NetworkACL/web');
  expect([reason, seen.length]).toEqual(['DisruptionNotAllowed', 3]);
  await kube.annotate('NetworkACL/web', { 'ackord/allow-disruption': /allow-disruption: "(.+)"/.exec(message)[1] });
  await kube.synced('NetworkACL/web');
  expect(await inboundEntriesOf(ec2, acl.status.id)).toEqual([
    '100 allow 22',
    '110 allow 443',
    '120 allow 80',
    '32767 deny all',
  ]);
});

test('a subnet moves between ACLs, and a VPC between DHCP options, in one call each', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  const [acl, options] = await kube.converge(
    networkAcl('new', []),
    dhcpOptions('new'),
    networkAcl('old', ['web']),
    dhcpOptions('old', 'main'),
    vpc(),
    subnet('web'),
  );
  const start = proxy.calls.length;
  const takers = [networkAcl('new', ['web']), dhcpOptions('new', 'main')];
  await kube.apply(
    takers.map((taker) => ({ ...taker, metadata: { name: 'new', annotations: { 'ackord/paused': 'true' } } })),
  );
  await kube.apply(networkAcl('old', []));
  await kube.delete('DHCPOptions/old');
  for (const giver of ['NetworkACL/old', 'DHCPOptions/old']) await kube.unready(giver, 'AwaitingTakeover');

  for (const taker of takers) await kube.annotate(taker, { 'ackord/paused': null });
  for (const target of [...takers, 'NetworkACL/old']) await kube.synced(target);
  await kube.gone('DHCPOptions/old');
  const moves = proxy.writes(start).filter(({ operation }) => /Associat/.test(operation));
  expect(moves.map(({ input }) => input.NetworkAclId ?? input.DhcpOptionsId).sort()).toEqual([
    acl.status.id,
    options.status.dhcpOptionsID,
  ]);
});

test('a subnet that routes to the transit gateway it attaches comes up', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  Object.assign(proxy.settings.provisioning, {
    'transit-gateway': { reads: 2 },
    'transit-gateway-attachment': { reads: 2 },
  });
  await sandbox.startController();
  const network = [
    vpc(),
    routeTable('private', route('172.16.0.0/12', { transitGatewayRef: ref('hub') })),
    subnet('private', { routeTableRefs: [ref('private')] }),
  ];
  await kube.converge(network, transit({ autoAcceptSharedAttachments: 'enable' }));
  const table = await kube.get('RouteTable/private');
  expect((await routesOf(ec2, table.status.routeTableID))['172.16.0.0/12']).toMatch(/^tgw-/);

  await kube.patch('TransitGateway/hub', { spec: { options: null } });
  await kube.synced('TransitGateway/hub');
  expect((await ec2.describeTransitGateways({})).TransitGateways[0].Options.AutoAcceptSharedAttachments).toBe(
    'disable',
  );
});
