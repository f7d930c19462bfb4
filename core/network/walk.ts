import type { Family } from '../cidr.ts';
import type { Direction } from '../ec2/security-group/entries.ts';
import { ALL_OF } from '../traffic/addresses.ts';
import type { Placement } from './ends.ts';
import { enter, needGateway, returnThroughGateway } from './gateways.ts';
import { groupHop, type Group } from './groups.ts';
import type { Network } from './network.ts';
import type { Answer, Hop, Path, ReplyStretch } from './path.ts';
import { GATEWAY_PORTS, LINUX_PORTS, type ClientPorts } from './ports.ts';
import { route } from './routing.ts';
import { DIRECT, INDIRECT, Trace, type Address, type Cell, type Party, type Way } from './trace.ts';

export interface Question {
  from: Placement;
  to: Placement;
  family: Family;
  clientPorts?: ClientPorts;
  /** The client connects to the server's public address. */
  publicly?: boolean;
}

/** How a request looks when it arrives. */
interface Arrival {
  source: Address;
  references: Way['references'];
}

/** The paths between two placements, which together have each pair of their addresses once. */
export function pathsBetween(network: Network, question: Question): Path[] {
  const { from, to, family } = question;
  const whole = { source: from.addresses[family], destination: to.addresses[family] };
  const pending: Cell[] = whole.source.length > 0 && whole.destination.length > 0 ? [whole] : [];
  const paths: Path[] = [];
  for (const cell of pending) {
    const trace = new Trace(network, family, cell, pending);
    connect(trace, question);
    paths.push(trace.path);
  }
  return paths;
}

/** Whether a client could also reach the server by its public IPv4 address. IPv6 has one address for both ways. */
export function hasPublicWay({ from, to, family }: Question): boolean {
  return family === 'IPv4' && from.subnet !== undefined && to.published === true;
}

function partyOf(placement: Placement, end: keyof Cell, family: Family): Party {
  const { subnet, outside, endpoint, publicAddress, addresses } = placement;
  const isKnown = subnet ? subnet.spec !== undefined : !endpoint;
  const what = subnet ? `the address in ${subnet.title}` : "the service's address";
  return { subnet, outside, endpoint, publicAddress, address: isKnown ? end : { among: addresses[family], what } };
}

function onTheInternet(address: Address, behind?: Party): Party {
  return { outside: 'internet', publicAddress: 'yes', address, behind };
}

function connect(trace: Trace, { from, to, family, clientPorts, publicly }: Question): void {
  const [client, placed] = [partyOf(from, 'source', family), partyOf(to, 'destination', family)];
  const server = publicly
    ? onTheInternet({ among: trace.network.internet.IPv4, what: 'its public address' }, placed)
    : placed;
  const stretch = { ports: from.clientPorts ?? clientPorts ?? LINUX_PORTS, hops: [] };
  const { source, references } = exchange(trace, client, server, { stretch, gateways: [] });

  const { request } = trace.path;
  const groupsOf = (groups: readonly Group[], direction: Direction, address: Address): Hop => {
    const peer = direction === 'ingress' ? from : to;
    const isMember = (group: string): Answer => matches(peer, group, references[direction]);
    const added = direction === 'ingress' && references.ingress !== 'no' ? from.addsRule : undefined;
    const filters = groups.map((group) => group[direction].byAddress);
    return trace.filter(address, filters, (part) => groupHop(groups, direction, { part, isMember, added }));
  };
  if (from.groups) request.unshift(groupsOf(from.groups, 'egress', server.address));
  if (from.opens) request.unshift(from.opens);
  if (to.groups) request.push(groupsOf(to.groups, 'ingress', source));
  if (to.accepts) request.push(to.accepts);
}

function matches({ groups, isMember }: Placement, group: string, across: Answer): Answer {
  const member = isMember?.(group) ?? (groups?.some(({ id }) => id === group) ? 'yes' : 'no');
  if (member === 'no' || across === 'no') return 'no';
  return member === 'yes' ? across : 'unknown';
}

/** Follows the request from a client, or from a NAT gateway that sends for it, and then the reply back to it. */
function exchange(
  trace: Trace,
  client: Party,
  server: Party,
  sofar: { stretch: ReplyStretch; gateways: unknown[] },
): Arrival {
  const way = carry(trace, client, server);
  let arrival: Arrival = { source: client.address, references: way.references };
  let replier = server;
  if (way.nat && !sofar.gateways.includes(way.nat.subnet)) {
    const gateways = [...sofar.gateways, way.nat.subnet];
    const { source } = exchange(trace, way.nat, server, { stretch: { ports: GATEWAY_PORTS, hops: [] }, gateways });
    arrival = { ...arrival, source };
    replier = { ...way.nat, address: server.address };
  } else if (way.nat) {
    trace.decide('route', 'no', () => 'the routes lead in a circle through a NAT gateway');
    return arrival;
  } else if (server.behind) {
    const seen = { among: trace.network.internet.IPv4, what: "the client's public address" };
    arrival = exchange(trace, onTheInternet(seen), server.behind, sofar);
  } else if (way.exit && server.subnet) {
    // IPv6 goes from one VPC to another over the internet with its own addresses, so the reply may take any way back.
    carry(trace, onTheInternet(client.address), server);
  } else if (way.translated) {
    arrival = { ...arrival, source: { among: ALL_OF[trace.path.family], what: 'the source that it sees' } };
    replier = onTheInternet(server.address);
  }
  trace.replyOn(sofar.stretch);
  if (way.exit === 'internet') returnThroughGateway(trace, client);
  const back = carry(trace, replier, client);
  if (back.exit && !way.exit && client.subnet) needGateway(trace, client.subnet);
  return arrival;
}

/** Takes a packet from one party to the other, or to the NAT gateway or the gateway that it leaves by. */
function carry(trace: Trace, from: Party, to: Party): Way {
  if (!from.subnet) {
    if (trace.leg === 'request') enter(trace, from, to);
    if (to.subnet) trace.acl(to.subnet, 'ingress', from.address, to.isNat);
    return INDIRECT;
  }
  if (isWithinOneSubnet(from, to)) {
    trace.decide('route', 'yes', () => 'within a subnet, no route or ACL applies');
    return DIRECT;
  }
  trace.acl(from.subnet, 'egress', to.address, from.isNat);
  const way = route(trace, { ...from, subnet: from.subnet }, to);
  // A request that goes on by the internet is followed from there. Its reply is not, as the way back is known.
  const arrives = !way.inside && !(trace.leg === 'request' && (way.exit ?? way.translated));
  const next = way.nat ?? (arrives ? to : undefined);
  if (next?.subnet && !isWithinOneSubnet(from, next)) trace.acl(next.subnet, 'ingress', from.address, next.isNat);
  return way;
}

function isWithinOneSubnet(from: Party, to: Party): boolean {
  return from.subnet === to.subnet && from.subnet?.spec !== undefined;
}
