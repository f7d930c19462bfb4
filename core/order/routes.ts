import { parseCidr, type Cidr } from '../cidr.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { PrefixListSpec } from '../ec2/prefix-list/schema.ts';
import type { NatGatewaySpec } from '../ec2/routing/nat-gateway.ts';
import { destinationOf, targetOf } from '../ec2/routing/route-table/routes.ts';
import type { Route, RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import type { TransitAttachmentSpec } from '../ec2/routing/transit-attachment.ts';
import type { VpcSpec } from '../ec2/vpc/schema.ts';
import { addressesOf, ALL_ADDRESSES } from '../traffic/addresses.ts';
import { PrefixTable } from '../traffic/prefixes.ts';
import { contains, intersect, overlap, subtract, union, type Ranges } from '../traffic/ranges.ts';
import { guardOf, type Concern, type Harm } from './concern.ts';
import { addressesInList } from './group-traffic.ts';
import { perObject } from '../values.ts';
import { othersPending, vpcOf, type Guard, type Peer, type Peers, type View } from './peers.ts';

/** A subnet, or an internet gateway with a table for what comes in. */
type Routed = Peer<{ routeTables?: string[] }>;
export type Table = Peer<RouteTableSpec>;

/** The addresses that each working target gets. A service that has an endpoint is an opaque address. */
type Reach = Map<string, Ranges>;

/** AWS's own services can be reached by the default route too, though policies may tell the two ways apart. */
const PUBLIC_SERVICE = /^(cn\.)?com\.amazonaws\.(?!vpce\.)/;

const ROUTED_KINDS = ['Subnet', 'InternetGateway'];
export const ROUTING_KINDS = [
  ...ROUTED_KINDS,
  'RouteTable',
  'ManagedPrefixList',
  'VPCEndpoint',
  'NATGateway',
  'TransitGatewayVPCAttachment',
  'VPCPeeringConnection',
];

export function routesGuard(self: Peer, peers: Peers): Guard {
  const isTable = self.name.kind === 'RouteTable';
  const isTangled = (next: object | undefined): boolean => isTable && mixesLists(self as Table, next, peers);
  if (!othersPending(self, ROUTING_KINDS, peers) && !isTangled(self.wanted)) return () => [];
  const { tables, routed } = usersOf(self, peers);
  const isMoving = (one: Routed): boolean => one.live !== undefined && tableIn(one.live) !== tableIn(one.wanted);
  const concerns = [
    // A table may serve subnets that no object describes, so each counts as a user of itself.
    ...tables.map((table) => concernOf(vpcOf(table), () => table.id, peers)),
    ...routed.filter(isMoving).map((one) => concernOf(vpcOf(one), (view) => tableIn(view(one)), peers)),
  ];
  const guard = guardOf(self, peers, concerns, (other) => isRouted(self) && !isRouted(other));
  return (next) => (isTangled(next) ? [self, ...guard(next)] : guard(next));
}

/** A gateway endpoint gets its tables as it is made, and so would divert a subnet that is about to leave one of them. */
export function divertsOnCreation({ name, wanted }: Pick<Peer, 'name' | 'wanted'>): boolean {
  return name.kind === 'VPCEndpoint' && Boolean((wanted as EndpointSpec | undefined)?.routeTableIDs?.length);
}

/** The table's planner takes a list that is not ready to hold any address, and so would hold back every other route. */
export function withoutAwaitedLists({ live }: Table, next: RouteTableSpec, peers: Peers): RouteTableSpec {
  const isAwaited = ({ destinationPrefixListID: id }: Route): boolean =>
    peers.find('ManagedPrefixList', id)?.isPending === true &&
    !live?.routes?.some((route) => destinationOf(route) === id);
  return { ...next, routes: next.routes?.filter((route) => !isAwaited(route)) };
}

/**
 * Whether a route to a list changes along with another that overlaps the list's entries. A table's planner does not
 * know those, so it cannot order the two, and they are sent in turns.
 */
function mixesLists({ live }: Table, next: RouteTableSpec | undefined, peers: Peers): boolean {
  const targets = (spec: RouteTableSpec | undefined): Map<string, string> =>
    new Map(spec?.routes?.map((route) => [destinationOf(route), targetOf(route)]));
  const [from, to] = [targets(live), targets(next)];
  const changed = [...new Set([...from.keys(), ...to.keys()])].filter((one) => from.get(one) !== to.get(one));
  const listAt = (destination: string): Peer<PrefixListSpec> | undefined =>
    peers.find('ManagedPrefixList', destination);
  const addressesAt = (destination: string): Ranges => {
    const list = listAt(destination);
    return list ? union([...addressesInList(list.live), ...addressesInList(list.wanted)]) : addressesOf([destination]);
  };
  return changed.filter(listAt).some((list) => {
    const addresses = addressesAt(list);
    return changed.some((other) => other !== list && overlap(addresses, addressesAt(other)));
  });
}

function isRouted({ name }: Peer): boolean {
  return ROUTED_KINDS.includes(name.kind);
}

function tableIn(spec: Routed['live']): string | undefined {
  return spec?.routeTables?.[0];
}

/** The tables, and the subnets and gateways between tables, whose traffic this object may bear on. */
function usersOf(self: Peer, peers: Peers): { tables: readonly Table[]; routed: readonly Routed[] } {
  const { kind } = self.name;
  const isNear = (peer: Peer): boolean => kind === 'ManagedPrefixList' || vpcOf(peer) === vpcOf(self);
  const isWide = kind === 'ManagedPrefixList' || kind === 'VPCEndpoint' || leadsOutOfNat(self, peers);
  if (isRouted(self) && !isWide) return { tables: [], routed: [self] };
  const tables = isWide ? peers.ofKind<RouteTableSpec>('RouteTable').filter(isNear) : [self as Table];
  const routed = ROUTED_KINDS.flatMap((one) => peers.pending<object>(one)).filter(isNear);
  return { tables: self.live ? tables.filter((table) => table.wanted) : [], routed };
}

/** Whether it is the subnet of a NAT gateway or that subnet's table, so that other tables depend on its routes. */
function leadsOutOfNat(self: Peer, peers: Peers): boolean {
  return peers.ofKind<NatGatewaySpec>('NATGateway').some((gateway) => {
    const subnet: Routed | undefined = peers.find('Subnet', (gateway.wanted ?? gateway.live)?.subnetID);
    if (!subnet || vpcOf(subnet) !== vpcOf(self)) return false;
    return subnet === self || [subnet.wanted, subnet.live].some((spec) => tableIn(spec) === self.id);
  });
}

/** Each address that has a target now and in the end must have one of those two at every step. */
function concernOf(vpc: string | undefined, tableOf: (view: View) => string | undefined, peers: Peers): Concern {
  const endpoints = peers.ofKind<EndpointSpec>('VPCEndpoint').filter((endpoint) => vpcOf(endpoint) === vpc);
  const reachIn = (view: View): Reach => reachOf(tableOf(view), { view, vpc, endpoints, peers });
  return (views): Harm => {
    const [now, end, before, after] = [views.now, views.end, views.before, views.after].map(reachIn) as Four<Reach>;
    const routed = (reach: Reach): Ranges => union([...reach.values()].flat());
    const needed = intersect(routed(now), routed(end));
    const served = (reach: Reach): Ranges =>
      union(
        [...reach].flatMap(([target, got]) =>
          intersect(got, union([now, end].flatMap((one) => one.get(target) ?? []))),
        ),
      );
    if (!contains(served(after), intersect(served(before), needed))) return 'gap';
    return contains(union([now, end, before].flatMap(routed)), routed(after)) ? undefined : 'opening';
  };
}

type Four<T> = [T, T, T, T];

interface Surroundings {
  view: View;
  vpc: string | undefined;
  endpoints: readonly Peer<EndpointSpec>[];
  peers: Peers;
}

const cidrOfRoute = perObject((route: Route) => parseCidr(destinationOf(route)));
const cidrOfEntry = perObject(({ cidr }: { cidr: string }) => parseCidr(cidr) as Cidr);

function reachOf(tableId: string | undefined, around: Surroundings): Reach {
  const { view, endpoints, peers } = around;
  const table = peers.find<RouteTableSpec>('RouteTable', tableId);
  // A table that no object describes, such as the main one, may lead anywhere.
  const reach: Reach = table
    ? reachOfRoutes(view(table)?.routes ?? [], around)
    : new Map([[`${tableId}`, ALL_ADDRESSES]]);
  const wayOut = table
    ? view(table)
        ?.routes?.filter(isDefault)
        .map(targetOf)
        .find((target) => reach.get(target)?.length)
    : `${tableId}`;
  const serviceOf = (endpoint: Peer<EndpointSpec>): string => (endpoint.wanted ?? endpoint.live)?.serviceName ?? '';
  const serves = (spec: EndpointSpec | undefined): boolean =>
    spec?.privateDNSEnabled === true || (spec?.routeTableIDs?.includes(tableId ?? '') ?? false);
  const served = endpoints.filter((endpoint) => serves(view(endpoint))).map(serviceOf);
  const others = endpoints
    .map(serviceOf)
    .filter((service) => !served.includes(service) && PUBLIC_SERVICE.test(service));
  if (wayOut) reach.set(wayOut, union([...(reach.get(wayOut) ?? []), ...addressesOf(others)]));
  return reach.set('an endpoint', addressesOf(served));
}

function isDefault(route: Route): boolean {
  return route.destinationCIDRBlock === '0.0.0.0/0';
}

function reachOfRoutes(routes: readonly Route[], around: Surroundings): Reach {
  const listOf = (route: Route): Peer<PrefixListSpec> | undefined =>
    around.peers.find('ManagedPrefixList', route.destinationPrefixListID);
  // Of a CIDR and a list's entry that are alike, AWS takes the CIDR.
  const prefixes = [
    ...routes.flatMap((route) => (cidrOfRoute(route) ? [[cidrOfRoute(route) as Cidr, route] as const] : [])),
    ...routes.flatMap(
      (route) => around.view(listOf(route))?.entries?.map((entry) => [cidrOfEntry(entry), route] as const) ?? [],
    ),
  ];
  const won = new PrefixTable(prefixes).match(ALL_ADDRESSES);
  const reach: Reach = new Map();
  for (const route of routes) {
    const isOpaque = route.destinationPrefixListID && !listOf(route);
    const addresses = isOpaque ? addressesOf([destinationOf(route)]) : (won.get(route) ?? []);
    const working = isWorking(route, around) ? subtract(addresses, unattached(route, around)) : [];
    reach.set(targetOf(route), [...(reach.get(targetOf(route)) ?? []), ...working]);
  }
  return new Map(Array.from(reach, ([target, ranges]) => [target, union(ranges)]));
}

function isWorking({ natGatewayID, gatewayID, vpcPeeringConnectionID }: Route, { view, peers }: Surroundings): boolean {
  const nat = peers.find<NatGatewaySpec>('NATGateway', natGatewayID);
  const target: Peer | undefined =
    nat ?? peers.find('InternetGateway', gatewayID) ?? peers.find('VPCPeeringConnection', vpcPeeringConnectionID);
  if (target && !view(target)) return false;
  if (!nat || view(nat)?.connectivityType === 'private') return true;
  const subnet: Routed | undefined = peers.find('Subnet', view(nat)?.subnetID);
  const table = peers.find<RouteTableSpec>('RouteTable', tableIn(view(subnet)));
  return !table || (view(table)?.routes?.some(isDefault) ?? false);
}

/** The ranges that a transit gateway cannot reach yet, as their VPC is not attached. */
function unattached({ transitGatewayID }: Route, { view, vpc, peers }: Surroundings): Ranges {
  const attachments = transitGatewayID ? peers.pending<TransitAttachmentSpec>('TransitGatewayVPCAttachment') : [];
  const missing = attachments
    .filter((one) => one.wanted?.transitGatewayID === transitGatewayID && !view(one))
    .map(vpcOf);
  if (missing.includes(vpc)) return ALL_ADDRESSES;
  return addressesOf(missing.flatMap((id) => peers.find<VpcSpec>('VPC', id)?.wanted?.cidrBlocks ?? []));
}
