import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planContext } from '../../../plan/context.ts';
import { planFromNothing, planUpdate } from '../../../plan/planner.ts';
import { readSpec } from '../../../spec.ts';
import { routeTable } from './kind.ts';

const LOCAL = { DestinationCidrBlock: '10.0.0.0/16', GatewayId: 'local', Origin: 'CreateRouteTable' };
const CIDRS = ['0.0.0.0/0', '172.16.0.0/12', '172.16.0.0/16', '172.16.1.0/24', '172.17.0.0/16', '192.168.0.0/16'];
/** For six addresses, the destinations that match, from the most specific. */
const ADDRESSES = [
  ['0.0.0.0/0'],
  ['172.16.0.0/12', '0.0.0.0/0'],
  ['172.16.0.0/16', '172.16.0.0/12', '0.0.0.0/0'],
  ['172.16.1.0/24', '172.16.0.0/16', '172.16.0.0/12', '0.0.0.0/0'],
  ['172.17.0.0/16', '172.16.0.0/12', '0.0.0.0/0'],
  ['192.168.0.0/16', '0.0.0.0/0'],
];
const GATEWAYS = ['nat-a', 'nat-b', 'nat-c'];

/** A table as targets by destination. */
const tables = fc.dictionary(fc.constantFrom(...CIDRS), fc.constantFrom(...GATEWAYS), { noNullPrototype: true });

const routesOf = (table) =>
  Object.entries(table).map(([destinationCIDRBlock, natGatewayID]) => ({ destinationCIDRBlock, natGatewayID }));
const described = (table) =>
  Object.entries(table).map(([DestinationCidrBlock, NatGatewayId]) => ({ DestinationCidrBlock, NatGatewayId }));
const liveWith = (Routes) => routeTable.observe({ RouteTableId: 'rtb-a', VpcId: 'vpc-a', Routes });

function plan(routes, Routes, context = {}) {
  const { spec } = readSpec(routeTable, { vpcID: 'vpc-a', routes });
  return planUpdate(routeTable, spec, liveWith(Routes), planContext(context));
}
const calls = ({ steps }) => steps.map(({ operation, input: { RouteTableId: _id, ...input } }) => [operation, input]);

function performed(table, { operation, input: { DestinationCidrBlock: destination, NatGatewayId } }) {
  expect(destination in table).toBe(operation !== 'CreateRoute');
  const { [destination]: _replaced, ...rest } = table;
  return operation === 'DeleteRoute' ? rest : { ...rest, [destination]: NatGatewayId };
}

const nextHop = (table, matching) => table[matching.find((destination) => destination in table)];

function expectOldOrNewHop(table, before, after) {
  const isAstray = (address) => ![before, after].some((end) => nextHop(end, address) === nextHop(table, address));
  expect(ADDRESSES.filter(isAstray)).toEqual([]);
}

test('every address has its old target or its new one at every step', () => {
  const property = fc.property(tables, tables, (before, after) => {
    let table = before;
    for (const step of plan(routesOf(after), [LOCAL, ...described(before)]).steps) {
      table = performed(table, step);
      expectOldOrNewHop(table, before, after);
    }
    expect(table).toEqual(after);
    expect(plan(routesOf(after), [LOCAL, ...described(table).reverse()]).steps).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('that holds too when a target is not ready, and the other lanes go on', () => {
  const unready = new Map([['nat-a', { reason: 'ReferenceNotReady', message: 'Waiting.' }]]);
  const property = fc.property(tables, tables, (before, after) => {
    let table = before;
    for (const step of plan(routesOf(after), described(before), { unready }).steps) {
      expect(step.input).not.toMatchObject({ NatGatewayId: 'nat-a' });
      table = performed(table, step);
      expectOldOrNewHop(table, before, after);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 200 });
});

test('a removal does not wait for an unrelated route whose target is not ready', () => {
  const unready = new Map([['nat-a', { reason: 'ReferenceNotReady', message: 'Waiting.' }]]);
  const result = plan(routesOf({ '172.16.0.0/12': 'nat-a' }), described({ '192.168.0.0/16': 'nat-b' }), { unready });
  expect(calls(result)).toEqual([['DeleteRoute', { DestinationCidrBlock: '192.168.0.0/16' }]]);
});

test('a route to a prefix list whose reference is not resolved keeps the one in AWS', () => {
  const unresolved = new Map([['<list>', { reason: 'ReferenceNotFound', message: 'Missing.' }]]);
  const spec = { vpcID: 'vpc-a', routes: [{ destinationPrefixListID: '<list>', natGatewayID: 'nat-a' }] };
  const live = liveWith([{ DestinationPrefixListId: 'pl-a', NatGatewayId: 'nat-a' }]);
  expect(planUpdate(routeTable, spec, live, planContext({ unresolved })).steps).toEqual([]);
});

const NOT_OURS = [
  LOCAL,
  { DestinationCidrBlock: '192.168.0.0/16', GatewayId: 'vgw-a', Origin: 'EnableVgwRoutePropagation' },
  { DestinationCidrBlock: '192.0.2.0/24', NetworkInterfaceId: 'eni-a', Origin: 'Advertisement' },
  { DestinationPrefixListId: 'pl-s3', GatewayId: 'vpce-a', Origin: 'CreateRoute' },
  { DestinationCidrBlock: '169.254.171.0/24', GatewayId: 'VpcLattice', Origin: 'CreateRoute' },
  { DestinationCidrBlock: '198.51.100.0/24', OdbNetworkArn: 'arn:aws:odb:::network', Origin: 'CreateRoute' },
];

test('local, propagated, endpoint and unmodelled routes are left alone, also when ACK wrote them into the spec', () => {
  const writtenBack = [
    { destinationCIDRBlock: '10.0.0.0/16', gatewayID: 'local' },
    { destinationCIDRBlock: '192.168.0.0/16', gatewayID: 'vgw-a' },
    { destinationPrefixListID: 'pl-s3', vpcEndpointID: 'vpce-a' },
  ];
  expect(liveWith(NOT_OURS).spec).toEqual({ vpcID: 'vpc-a' });
  expect(plan([], NOT_OURS).steps).toEqual([]);
  expect(plan(writtenBack, NOT_OURS).steps).toEqual([]);
});

test('a static route is added over a propagated one with another target', () => {
  expect(calls(plan(routesOf({ '192.168.0.0/16': 'nat-a' }), NOT_OURS))).toEqual([
    ['CreateRoute', { DestinationCidrBlock: '192.168.0.0/16', NatGatewayId: 'nat-a' }],
  ]);
});

test("the VPC's own route is redirected and put back, never added or removed", () => {
  const { DestinationCidrBlock } = LOCAL;
  const inspected = [{ destinationCIDRBlock: DestinationCidrBlock, vpcEndpointID: 'vpce-a' }];
  const redirected = [{ ...LOCAL, GatewayId: 'vpce-a' }];
  expect(calls(plan(inspected, [LOCAL]))).toEqual([
    ['ReplaceRoute', { DestinationCidrBlock, VpcEndpointId: 'vpce-a' }],
  ]);
  expect(calls(plan(inspected, redirected))).toEqual([]);
  expect(calls(plan([], redirected))).toEqual([['ReplaceRoute', { DestinationCidrBlock, LocalTarget: true }]]);
});

test.each([{ instanceID: 'i-a' }, { networkInterfaceID: 'eni-a' }, { instanceID: 'i-a', networkInterfaceID: 'eni-a' }])(
  'a route by %o matches the pair that AWS reads back',
  (target) => {
    const inAws = [{ DestinationIpv6CidrBlock: '2001:db8::/32', InstanceId: 'i-a', NetworkInterfaceId: 'eni-a' }];
    expect(plan([{ destinationIPv6CIDRBlock: '2001:0DB8:0::/32', ...target }], inAws).steps).toEqual([]);
  },
);

test('a new table is created, and then given its routes', () => {
  const spec = { vpcID: 'vpc-a', routes: routesOf({ '0.0.0.0/0': 'nat-a' }) };
  const { steps } = planFromNothing(routeTable, spec, 'rtb-a', planContext());
  expect(steps.map(({ operation }) => operation)).toEqual(['CreateRouteTable', 'CreateRoute']);
});

test.each([
  [[{ natGatewayID: 'nat-a' }], 'has no destination'],
  [[{ destinationCIDRBlock: '0.0.0.0/0' }], 'has no target'],
  [[{ destinationCIDRBlock: '0.0.0.0/0', gatewayID: 'igw-a', natGatewayID: 'nat-a' }], 'has more than one target'],
  [[{ destinationCIDRBlock: '0.0.0.0/0', gatewayID: 'nat-a' }], 'must be an id that starts with igw- or vgw-'],
  [[...routesOf({ '0.0.0.0/0': 'nat-a' }), ...routesOf({ '0.0.0.0/0': 'nat-b' })], 'is a second route to "0.0.0.0/0"'],
])('%j is refused: %s', (routes, message) => {
  const { spec, problems } = readSpec(routeTable, { vpcID: 'vpc-a', routes });
  expect(spec).toBeUndefined();
  expect(problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});
