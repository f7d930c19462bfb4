import type { Direction } from '../../core/ec2/security-group/entries.ts';
import { compact, groupedBy, listed } from '../../core/values.ts';
import { finding, type Topic } from '../findings.ts';
import type { Finding, Named, Traffic } from '../report.ts';
import { ALL_IPV4, cidrsOf, isInternet, isOpaque } from './addresses.ts';
import { describePart, intersect, subtract, union, type Range, type Ranges } from './ranges.ts';
import { portsOf } from './services.ts';

/** Every packet with one of these services and one of these addresses. */
export interface Region {
  services: Ranges;
  addresses: Ranges;
}

/** The traffic that one rule allows. */
export interface Flow extends Region {
  /** What to call a peer that is not a CIDR. */
  label?: string;
  /** The whole of a rule that earlier rules cut this flow out of. */
  whole?: Region;
  note?: string;
}

/** The part of a region that none of the others has. Allowing `everywhere` takes in any opaque peer too. */
export function remainder(region: Region, others: readonly Region[], everywhere = ALL_IPV4): Region[] {
  const near = others.filter(({ services }) => intersect(services, region.services).length > 0);
  if (near.length === 0) return region.addresses.length > 0 ? [region] : [];
  const slabs = slice(region.services, near).map((slab) => {
    const covering = near.filter(({ services }) =>
      services.some(([first, last]) => first <= slab[0] && slab[1] <= last),
    );
    const covered = union(covering.flatMap(({ addresses }) => addresses));
    const isTakenIn = isOpaque(region.addresses) && subtract(everywhere, covered).length === 0;
    return { slab, addresses: isTakenIn ? [] : subtract(region.addresses, covered) };
  });
  const left = slabs.filter(({ addresses }) => addresses.length > 0);
  return Array.from(groupedBy(left, ({ addresses }) => addresses.join()).values(), (same) => ({
    services: union(same.map(({ slab }) => slab)),
    addresses: same[0]?.addresses ?? [],
  }));
}

/** Cuts services wherever one of the regions starts or ends. */
function slice(services: Ranges, regions: readonly Region[]): Range[] {
  const edges = regions.flatMap((region) => region.services.flatMap(([first, last]) => [first, last + 1n]));
  const cuts = [...new Set(edges)].sort((a, b) => Number(a - b));
  return services.flatMap(([first, last]) => {
    const starts = [first, ...cuts.filter((cut) => first < cut && cut <= last)];
    return starts.map((start, index): Range => [start, (starts[index + 1] ?? last + 1n) - 1n]);
  });
}

export interface FlowChange {
  direction: Direction;
  before: readonly Flow[];
  after: readonly Flow[];
  everywhere?: Ranges;
}

/** The traffic that is really opened or closed, however the rules are cut. */
export function trafficOf(named: Named, { direction, before, after, everywhere }: FlowChange): Traffic[] {
  const keyOf = ({ services, addresses }: Flow): string => `${services.join()} ${addresses.join()}`;
  const only = (flows: readonly Flow[], others: readonly Flow[]): Flow[] => {
    const shared = new Set(others.map(keyOf));
    return flows.filter((flow) => !shared.has(keyOf(flow)));
  };
  const row = (effect: Traffic['effect'], flow: Flow, part: Region): Traffic =>
    compact({
      ...named,
      effect,
      direction,
      ports: describePart(part.services, (flow.whole ?? flow).services, portsOf),
      peer: describePeer(flow, part.addresses),
      internet: isInternet(part.addresses),
      note: flow.note,
    });
  const [added, removed] = [only(after, before), only(before, after)];
  const rows = [
    ...added.flatMap((flow) => remainder(flow, before, everywhere).map((part) => row('opens', flow, part))),
    ...removed.flatMap((flow) => remainder(flow, after, everywhere).map((part) => row('closes', flow, part))),
  ];
  if (rows.length > 0) return rows;
  const [flows, note] = added.length > 0 ? [added, 'already allowed'] : [removed, 'still allowed by another rule'];
  return flows.filter(({ addresses }) => addresses.length > 0).map((flow) => ({ ...row('none', flow, flow), note }));
}

function describePeer({ label, addresses, whole }: Flow, part: Ranges): string {
  if (label && isOpaque(addresses)) return label;
  const cidrs = describePart(part, whole?.addresses ?? addresses, cidrsOf);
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
