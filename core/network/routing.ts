import { titleOf, type Resource } from '../analysis/inventory.ts';
import { peeringConnection, type PeeringSpec } from '../ec2/connectivity/peering.ts';
import { PUBLIC } from '../traffic/addresses.ts';
import { contains, overlap } from '../traffic/ranges.ts';
import { leaveByGateway, leaveByNat, routesOf, toGatewayEndpoint } from './gateways.ts';
import { knowsBlocks, tableIdOf, unlessIgnoring, type Network, type Subnet, type Vpc } from './network.ts';
import type { Answer } from './path.ts';
import type { Table, TableRoute } from './tables.ts';
import {
  DIRECT,
  INDIRECT,
  TRANSLATED,
  UNSEEN,
  type Party,
  type Placed,
  type Target,
  type Trace,
  type Way,
} from './trace.ts';
import { crossTransitGateway } from './transit.ts';

/**
 * Follows the sender's route. Where the route drops the packet, the way is still given as direct, so that the checks
 * after it show what else would stop the packet, and nothing that only follows from the missing route.
 */
export function route(trace: Trace, from: Placed, to: Party): Way {
  if (to.endpoint) return toGatewayEndpoint(trace, from, to.endpoint);
  const table = trace.network.tableOf(from.subnet);
  if (!table || (to.subnet && !to.subnet.spec)) return withoutTable(trace, from, to);
  const routing = trace.lookUp(table, to.address);
  const { resource } = table;
  if (!routing || routing.rival || mayBeLocal(trace, from, to)) {
    const list = routing?.rival && trace.network.label(routing.rival.destination);
    const doubt = list ? `whether its route for ${list} applies` : 'an address that Git does not give';
    trace.decide('route', 'unknown', () => `the route in ${titleOf(resource)} depends on ${doubt}`, resource);
    return UNSEEN;
  }
  if (routing.route) return follow(trace, { table, route: routing.route }, from, to);
  const target = trace.leg === 'reply' ? 'client' : 'destination';
  trace.decide('no-route', 'no', () => `${titleOf(resource)} has no route to the ${target}`, resource);
  return DIRECT;
}

/** A private address outside every block that Git knows may still be in a VPC whose blocks it does not know. */
function mayBeLocal(trace: Trace, { subnet }: Placed, to: Party): boolean {
  const { family } = trace.path;
  return (
    to.outside === 'cidr' && !knowsBlocks(subnet.vpc, family) && !overlap(PUBLIC[family], trace.valueOf(to.address))
  );
}

function withoutTable(trace: Trace, { subnet }: Placed, to: Party): Way {
  if (subnet.vpc.id && to.subnet?.vpc === subnet.vpc) {
    trace.decide('route', 'yes', () => `the local route of ${trace.network.label(subnet.vpc.id)}`);
    return DIRECT;
  }
  if (to.subnet?.spec && contains(subnet.vpc.addresses, trace.valueOf(to.address))) {
    trace.decide('route', 'no', () => `the local route of ${trace.network.label(subnet.vpc.id)} takes that range`);
    return DIRECT;
  }
  const text = (): string =>
    trace.network.tableOf(subnet) ? `${to.subnet?.title} is not in Git` : describeMissingTable(trace, subnet);
  trace.decide('route', 'unknown', text, subnet.resource);
  return to.subnet ? UNSEEN : INDIRECT;
}

function describeMissingTable({ network }: Trace, subnet: Subnet): string {
  const { title, resource } = subnet;
  if (!unlessIgnoring(resource, 'routeTables')) return `the route table of ${title} is not in Git`;
  const id = tableIdOf(subnet);
  if (!id) return `${title} uses its VPC's main route table, which is not in Git`;
  return `${title} uses ${network.label(id)}, whose routes are not in Git`;
}

function follow(
  trace: Trace,
  { table, route: taken }: { table: Table; route: TableRoute },
  from: Placed,
  to: Party,
): Way {
  const { network } = trace;
  const decide = (answer: Answer, remark = ''): void => {
    const target = (): string =>
      taken.type === 'local' ? 'stays in the VPC' : `goes to ${network.label(taken.target)}`;
    const text = (): string => `${titleOf(table.resource)}: ${network.label(taken.destination)} ${target()}${remark}`;
    trace.decide('route', answer, text, table.resource);
  };
  switch (taken.type) {
    case 'local':
      if (to.subnet?.vpc === from.subnet.vpc) decide('yes');
      else decide('no', ', where the other end is not');
      return DIRECT;
    case 'appliance':
      decide('unknown', ', and what an appliance or another network does with a packet is not known');
      return TRANSLATED;
    case 'vpn':
      if (to.outside === 'cidr') decide('yes');
      else decide('unknown', ', and the network behind it is not in Git');
      return INDIRECT;
    case 'peering':
      return crossPeering(trace, { id: taken.target, decide }, from, to);
    case 'transit':
      decide('yes');
      return crossTransitGateway(trace, taken.target, from, to);
    case 'nat':
      return leaveByNat(trace, { id: taken.target, decide }, from, to);
    case 'internet':
    case 'egress-only':
      return leaveByGateway(trace, { id: taken.target, type: taken.type, decide }, from, to);
  }
}

function crossPeering(trace: Trace, { id, decide }: Target, from: Placed, to: Party): Way {
  const { network } = trace;
  const peering = network.inventory.find(peeringConnection, id);
  const spec = peering?.spec;
  if (to.outside === 'internet') {
    decide('no', ', which lends no way to the internet');
    return INDIRECT;
  }
  if (!spec) {
    decide('unknown', ', which is not in Git');
    return UNSEEN;
  }
  const { vpc } = from.subnet;
  const sides = sidesOf(network, peering, [from, to]);
  const peer = sides.includes(vpc) ? sides.find((side) => side !== vpc) : undefined;
  if (peer && !to.subnet && !knowsBlocks(peer, trace.path.family)) {
    decide('unknown', `, and ${network.label(peer.id)} is not in Git`);
  } else if (!peer || to.subnet?.vpc !== peer) {
    decide('no', ', and the other end is not in the VPC on its far side');
  } else if (overlap(vpc.addresses, peer.addresses)) {
    decide('no', ', which AWS refuses, as the blocks of its VPCs overlap');
  } else {
    decide(spec.acceptRequest ? 'yes' : 'unknown', spec.acceptRequest ? '' : ', which nothing in Git accepts');
  }
  return spec.peerRegion ? acrossRegions(from.subnet, to.subnet) : DIRECT;
}

/** AWS takes a route only to a VPC's own peering, so a route tells which of the ends' VPCs a bare id means. */
function sidesOf(network: Network, { id, spec }: Resource<PeeringSpec>, ends: Party[]): Vpc[] {
  const named = [network.vpc(spec?.vpcID), network.vpc(spec?.peerVPCID)];
  const unnamed = [...new Set(ends.map(({ subnet }) => subnet?.vpc))].filter(
    (one) => one && !named.includes(one) && routesOf(network, one).some(({ target }) => target === id),
  );
  return named.map((side) =>
    network.inventory.has(side.id) || side.subnets.length > 0 ? side : (unnamed.shift() ?? side),
  );
}

/** A rule can name a group of the peer only within one region. */
function acrossRegions(...subnets: (Subnet | undefined)[]): Way {
  const [here, there] = subnets.map(
    (subnet) => /^[a-z-]+-\d+/.exec(subnet?.spec?.availabilityZone ?? '')?.[0] ?? subnet?.resource?.region,
  );
  if (!here || !there) return UNSEEN;
  return here === there ? DIRECT : INDIRECT;
}
