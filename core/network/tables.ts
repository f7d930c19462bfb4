import type { Resource } from '../analysis/inventory.ts';
import { parseCidr, type Cidr } from '../cidr.ts';
import { destinationOf, targetOf } from '../ec2/routing/route-table/routes.ts';
import type { Route, RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import { remembered } from '../remembered.ts';
import { addressesOf } from '../traffic/addresses.ts';
import { PrefixTable } from '../traffic/prefixes.ts';
import { contains, intersect, partition, union, type Ranges } from '../traffic/ranges.ts';

export type TargetType = 'local' | 'internet' | 'egress-only' | 'nat' | 'peering' | 'transit' | 'vpn' | 'appliance';

/** The targets beyond which lies a network that Git does not describe. */
export const LINKS: readonly TargetType[] = ['vpn', 'transit', 'appliance'];

export interface TableRoute {
  /** A CIDR, or the id of a prefix list. */
  destination: string;
  type: TargetType;
  target: string;
}

/** Where some addresses go. */
export interface Routing {
  addresses: Ranges;
  /** Undefined when there is no route. */
  route: TableRoute | undefined;
  /** A route to a list that may take these addresses elsewhere. */
  rival?: TableRoute;
}

function typeOf(route: Route): TargetType {
  if (route.gatewayID) return route.gatewayID.startsWith('vgw-') ? 'vpn' : 'internet';
  if (route.egressOnlyInternetGatewayID) return 'egress-only';
  if (route.natGatewayID) return 'nat';
  if (route.vpcPeeringConnectionID) return 'peering';
  return route.transitGatewayID ? 'transit' : 'appliance';
}

/** A route table with its VPC's local routes, and with its prefix lists written out. */
export class Table {
  readonly resource: Resource<RouteTableSpec>;
  readonly routes: readonly TableRoute[];
  readonly natGateways: readonly string[];
  readonly #prefixes: PrefixTable<TableRoute>;
  /** The routes to lists that are not in Git. */
  readonly unknownLists: TableRoute[] = [];
  readonly #lists: { route: TableRoute; addresses: Ranges }[] = [];
  readonly #routings = new WeakMap<Ranges, Routing[]>();

  constructor(
    resource: Resource<RouteTableSpec>,
    local: readonly string[],
    listOf: (id: string) => string[] | undefined,
  ) {
    this.resource = resource;
    this.routes = (resource.spec?.routes ?? []).map((route) => ({
      destination: destinationOf(route),
      type: typeOf(route),
      target: targetOf(route),
    }));
    this.natGateways = [...new Set(this.routes.filter(({ type }) => type === 'nat').map(({ target }) => target))];
    const [plain, listed]: [[Cidr, TableRoute][], [Cidr, TableRoute][]] = [[], []];
    const locals = local.map((destination): TableRoute => ({ destination, type: 'local', target: 'local' }));
    for (const route of [...this.routes, ...locals]) {
      const cidr = parseCidr(route.destination);
      const entries = cidr ? undefined : listOf(route.destination);
      if (cidr) plain.push([cidr, route]);
      else if (!entries) this.unknownLists.push(route);
      else this.#lists.push({ route, addresses: addressesOf(entries) });
      for (const entry of entries ?? []) listed.push([parseCidr(entry) as Cidr, route]);
    }
    // On a tie a route that is written out beats the local one, and both beat a list.
    this.#prefixes = new PrefixTable([...plain, ...listed]);
  }

  /** The route that traffic to a CIDR or a list takes as a whole, which may be a wider one. */
  routeFor(destination: string): TableRoute | undefined {
    const cidr = parseCidr(destination);
    return cidr ? this.#prefixes.covering(cidr)[0] : this.routes.find((route) => route.destination === destination);
  }

  lookUp(addresses: Ranges): Routing[] {
    return remembered(this.#routings, addresses, () => {
      const matches = this.#prefixes.match(addresses);
      return [...matches].flatMap(([route, won]) => this.#withRivals(route, matches.size === 1 ? addresses : won));
    });
  }

  /** The addresses, of those given, that surely go to a target of some types. */
  routedTo(addresses: Ranges, wanted: (route: TableRoute) => boolean): Ranges {
    return union(this.lookUp(addresses).flatMap(({ route, addresses: won }) => (route && wanted(route) ? won : [])));
  }

  #withRivals(route: TableRoute | undefined, addresses: Ranges): Routing[] {
    if (route?.type === 'local') return [{ addresses, route }];
    const unknown = this.unknownLists.find(({ target }) => target !== route?.target);
    if (unknown || !this.#lists.some((list) => list.route === route)) return [{ addresses, route, rival: unknown }];
    // Between lists that overlap, AWS picks at random.
    const others = this.#lists.filter((list) => list.route.target !== route?.target);
    return partition(
      addresses,
      others.map((list) => intersect(list.addresses, addresses)),
    ).map((part) => ({
      addresses: part,
      route,
      rival: others.find((list) => contains(list.addresses, part))?.route,
    }));
  }
}
