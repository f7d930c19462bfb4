import type { Direction } from '../../core/ec2/security-group/entries.ts';
import { remembered } from '../../core/remembered.ts';
import { ALL_IPV4, cidrsOf, isInternet, isOpaque } from '../../core/traffic/addresses.ts';
import { hasPublic, servicesOpenToInternet } from '../../core/traffic/internet.ts';
import {
  packetsOf,
  regionsOf,
  servicesIn,
  subtractPackets,
  unitePackets,
  type Region,
} from '../../core/traffic/packets.ts';
import {
  describePart,
  intersect,
  overlap,
  sameRanges,
  subtract,
  union,
  type Ranges,
} from '../../core/traffic/ranges.ts';
import { ALL_SERVICES, portsOf } from '../../core/traffic/services.ts';
import { compact, groupedBy, listed } from '../../core/values.ts';
import { finding, type Topic } from '../findings.ts';
import type { Finding, Named, Traffic } from '../report.ts';

/** The traffic that one rule allows. */
export interface Flow extends Region {
  /** What to call a peer that is not a CIDR. */
  label?: string;
  /** The whole of a rule that earlier rules cut this flow out of. */
  whole?: Region;
  note?: string;
}

export interface FlowChange {
  direction: Direction;
  before: readonly Flow[];
  after: readonly Flow[];
  /** Allowing all of these addresses takes in any opaque peer too. */
  everywhere?: Ranges;
  /** False where the whole network is known to keep the internet from these services. */
  isExposed?: (services: Ranges) => boolean;
}

/** A part of a flow that only one side allows. */
interface Part extends Region {
  flow: Flow;
}

/** The traffic that is really opened or closed, however the rules are cut. */
export function trafficOf(named: Named, change: FlowChange): Traffic[] {
  const { direction, before, after, everywhere = ALL_IPV4, isExposed = () => true } = change;
  const [added, removed] = [rewritten(after, before), rewritten(before, after)];
  const [opened, closed] = [notAllowedBy(before, added, everywhere), notAllowedBy(after, removed, everywhere)];
  const rowsOf = (effect: Traffic['effect'], parts: readonly Part[], services: Ranges): Traffic[] => {
    const internet = partsThatAreInternet(parts, services);
    return parts.map((part) =>
      compact({
        ...named,
        effect,
        direction,
        ports: describePart(part.services, (part.flow.whole ?? part.flow).services, portsOf),
        peer: describePeer(part.flow, part.addresses),
        internet: internet.has(part) && (effect !== 'opens' || isExposed(part.services)),
        note: part.flow.note,
      }),
    );
  };
  if (opened.length + closed.length > 0) {
    return [
      ...rowsOf('opens', opened, internetServices(opened, after, before)),
      ...rowsOf('closes', closed, internetServices(closed, before, after)),
    ];
  }
  const [parts, note] = added.length > 0 ? [added, 'already allowed'] : [removed, 'still allowed by another rule'];
  return rowsOf('none', parts, servicesOpenToInternet(parts)).map((row) => ({ ...row, note }));
}

/** Those that are the internet alone, and on the other services those that add up to it. */
function partsThatAreInternet(parts: readonly Part[], services: Ranges): Set<Part> {
  const contributing = parts.filter((part) => overlap(part.services, services) && hasPublic(part.addresses));
  const alone = contributing.filter(({ addresses }) => isInternet(addresses));
  const rest = subtract(services, union(alone.flatMap((part) => part.services)));
  return new Set([...alone, ...contributing.filter((part) => overlap(part.services, rest))]);
}

/** The services for which a change is as large as the internet, or is the step that takes the total there. */
function internetServices(change: readonly Region[], wider: readonly Region[], narrower: readonly Region[]): Ranges {
  if (change.length === 0) return [];
  const crossing = subtract(servicesOpenToInternet(wider), servicesOpenToInternet(narrower));
  return union([...servicesOpenToInternet(change), ...crossing]);
}

/** Each flow without what the same rule allows on the other side, which for a long prefix list leaves little. */
function rewritten(flows: readonly Flow[], others: readonly Flow[]): Part[] {
  const keyOf = ({ services, addresses, label }: Flow): string => `${services.join()} ${label ?? addresses.join()}`;
  const twins = new Map(others.map((flow) => [keyOf(flow), flow.addresses]));
  return flows.flatMap((flow) => {
    const twin = twins.get(keyOf(flow));
    const addresses = twin ? listChange(flow.addresses, twin) : flow.addresses;
    return addresses.length > 0 ? { flow, services: flow.services, addresses } : [];
  });
}

// Many groups may use one long list, so what depends on the list alone is worked out once.
const listChanges = new WeakMap<Ranges, WeakMap<Ranges, Ranges>>();
const listTexts = new WeakMap<Ranges, string>();

function listChange(own: Ranges, twin: Ranges): Ranges {
  if (own.length === 1) return subtract(own, twin);
  const byTwin = remembered(listChanges, own, () => new WeakMap<Ranges, Ranges>());
  return remembered(byTwin, twin, () => subtract(own, twin));
}

function notAllowedBy(flows: readonly Flow[], parts: readonly Part[], everywhere: Ranges): Part[] {
  if (parts.length === 0 || flows.length === 0) return [...parts];
  const hasOpaque = parts.some(({ addresses }) => isOpaque(addresses));
  const scope = union([...parts.flatMap(({ addresses }) => addresses), ...(hasOpaque ? everywhere : [])]);
  const allowed = unitePackets(
    flows.map(({ services, addresses }) => packetsOf({ services, addresses: intersect(addresses, scope) })),
  );
  const notEverywhere = hasOpaque
    ? servicesIn(subtractPackets(packetsOf({ services: ALL_SERVICES, addresses: everywhere }), allowed))
    : [];
  return parts.flatMap(({ flow, addresses, services: own }) => {
    const services = isOpaque(addresses) ? intersect(own, notEverywhere) : own;
    return regionsOf(subtractPackets(packetsOf({ services, addresses }), allowed)).map((part) => ({ ...part, flow }));
  });
}

function describePeer({ label, addresses, whole }: Flow, part: Ranges): string {
  if (label && isOpaque(addresses)) return label;
  const all = whole?.addresses ?? addresses;
  const cidrs = sameRanges(part, all)
    ? remembered(listTexts, all, () => cidrsOf(all).join(', '))
    : describePart(part, all, cidrsOf);
  return label ? `${cidrs} in ${label}` : cidrs;
}

export function describeTraffic(rows: readonly Traffic[]): string {
  const phrases = rows.map(({ ports, direction, peer }) => {
    const peers = peer.length > 120 ? `${peer.slice(0, peer.lastIndexOf(', ', 100))} and more` : peer;
    return `${ports} ${direction === 'ingress' ? 'from' : 'to'} ${peers}`;
  });
  return listed(phrases, 3);
}

export function openingFindings(topic: Topic, rows: readonly Traffic[]): Finding[] {
  const toInternet = rows.filter(({ effect, internet }) => effect === 'opens' && internet);
  return Array.from(
    groupedBy(toInternet, ({ direction }) => direction),
    ([direction, opened]) =>
      direction === 'ingress'
        ? finding('opened-to-internet', topic, `is opened to the internet: ${describeTraffic(opened)}.`)
        : finding('egress-to-internet', topic, `may now reach the internet: ${describeTraffic(opened)}.`),
  );
}

export function lossFindings(topic: Topic, rows: readonly Traffic[]): Finding[] {
  const closed = rows.filter(({ effect }) => effect === 'closes');
  return closed.length > 0 ? [finding('traffic-lost', topic, `no longer allows ${describeTraffic(closed)}.`)] : [];
}
