import { covers, toNumber } from '../traffic.ts';
import { namesOf, rulesOf, sortOf, type Layout, type Slots } from './layout.ts';

// What becomes of a handful of packets and requests, by trying each. The product reasons about sets of them instead.

/** By probe, whose first word says what is tried. The verdict is `DROPPED`, or else where the traffic goes. */
export type Verdicts = Map<string, string>;

const DROPPED = 'dropped';
const PASSED = 'passed';
export const S3_RANGE = '198.18.1.0/30';
/** A member of a group has this address, so a rule for the VPC's range can stand in for a rule that names the group. */
const MEMBER = '10.0.1.9';
/** One inside each region into which the histories' CIDRs cut the address space. */
const ADDRESSES = ['172.16.1.1', '172.16.9.1', '172.17.0.1', '172.20.0.1', '192.0.2.1', '8.8.8.8'];
/** Each is in one list or table, and overlaps no CIDR but a default route. */
const LONERS = ['203.0.113.0', '203.0.113.1', '203.0.113.2', '203.0.113.3'];
/** The ports that rules name, and one that only a rule for all ports covers. */
const PORTS = [22, 443, 8080];
const COUNTRIES = ['DE', 'FR', 'US'];

const holds = (cidr: string, address: string) => covers(cidr, toNumber(address));
const isOnPort = (ports: string, port: number) => ports === 'all' || ports === String(port);

/** The CIDRs that a rule's peer or a route's destination stands for. */
const cidrsOf = (layout: Layout, peer: string) =>
  peer.includes('/') ? [peer] : Object.keys(layout[peer] ?? {}).filter(() => sortOf(peer) !== 'group');

/** The packets that a group lets through. */
function admitted(layout: Layout, group: string, peers: string[]): Set<string> {
  const packets = Object.keys(layout[group] ?? {}).flatMap((rule) => {
    const [direction, ports, peer] = rule.split(' ') as [string, string, string];
    const cidrs = cidrsOf(layout, peer);
    return peers
      .filter(
        (other) =>
          other === peer ||
          (other === 'service' && layout.service![peer]) ||
          cidrs.some((cidr) => holds(cidr, layout[other] ? MEMBER : other)),
      )
      .flatMap((other) => PORTS.filter((port) => isOnPort(ports, port)).map((port) => `${direction} ${port} ${other}`));
  });
  return new Set(packets);
}

/** Any one or two groups may have a member. A gap for a member of more is also a gap for a member of two of those. */
function tryGroups(layout: Layout, verdicts: Verdicts): void {
  const groups = namesOf(layout, 'group').sort();
  const peers = [...ADDRESSES, ...groups, ...namesOf(layout, 'service')];
  const packetsOf = new Map(groups.map((group) => [group, admitted(layout, group, peers)]));
  const tryMember = (label: string, directions: string[], own: string[]) => {
    for (const packet of directions.flatMap((way) =>
      PORTS.flatMap((port) => peers.map((peer) => `${way} ${port} ${peer}`)),
    ))
      verdicts.set(`${label}: ${packet}`, own.some((group) => packetsOf.get(group)?.has(packet)) ? PASSED : DROPPED);
  };
  for (const [index, one] of groups.entries()) {
    for (const other of groups.slice(index)) tryMember(`member of ${one} and ${other}`, ['in', 'out'], [one, other]);
  }
  if (layout.service) tryMember('member service', ['in'], Object.keys(layout.service));
}

/** The longest prefix wins, and on a tie a CIDR beats a list. */
function nextHop(layout: Layout, subnet: string, address: string): string | undefined {
  const table = layout[subnet]?.table ?? 'main';
  if (layout.s3?.[table] && !layout.s3.pending && holds(S3_RANGE, address)) return 's3';
  const matches = Object.entries(layout[table] ?? {}).flatMap(([destination, target]) =>
    cidrsOf(layout, destination)
      .filter((cidr) => holds(cidr, address))
      .map((cidr) => ({ target, rank: 2 * Number(cidr.split('/')[1]) + Number(cidr === destination) })),
  );
  return matches.sort((a, b) => b.rank - a.rank)[0]?.target;
}

/** A NAT gateway passes traffic on through its own subnet's table. */
function wayOut(layout: Layout, subnet: string, address: string): string {
  const target = nextHop(layout, subnet, address) ?? DROPPED;
  if (target !== 'vpn' && (!layout[target] || layout[target].pending)) return DROPPED;
  return sortOf(target) === 'nat' && wayOut(layout, 'subnet-public', address) === DROPPED ? DROPPED : target;
}

/** The lowest entry that matches decides. Keys that are numbers come in rising order. */
function passesAcl(entries: Slots, port: number, address: string): boolean {
  const decider = Object.values(entries)
    .map((entry) => entry.split(' ') as [string, string, string])
    .find(([, ports, cidr]) => isOnPort(ports, port) && holds(cidr, address));
  return decider?.[0] === 'allow';
}

function trySubnet(layout: Layout, subnet: string, verdicts: Verdicts): void {
  const { acl } = layout[subnet]!;
  verdicts.set(`guard of ${subnet}`, acl ? 'its own' : 'the default');
  const addresses = [...ADDRESSES, S3_RANGE.replace('0/30', '1')];
  for (const address of [...addresses, ...LONERS])
    verdicts.set(`route from ${subnet} to ${address}`, wayOut(layout, subnet, address));
  for (const address of addresses) {
    for (const port of PORTS) {
      const passes = !acl || passesAcl(layout[acl]!, port, address);
      verdicts.set(`acl of ${subnet}: ${port} ${address}`, passes ? PASSED : DROPPED);
    }
  }
}

function actionOf(layout: Layout, holder: string, address: string, country: string): string | undefined {
  for (const rule of rulesOf(layout[holder])) {
    const [action, subject] = rule.split(' ') as [string, string];
    const matches =
      subject === 'all' ||
      subject === country ||
      (sortOf(subject) === 'ipset' && cidrsOf(layout, subject).some((cidr) => holds(cidr, address)));
    const decided = action === 'use' ? actionOf(layout, subject, address, country) : matches && action;
    if (decided) return decided;
  }
  return undefined;
}

function tryBalancer(layout: Layout, balancer: string, verdicts: Verdicts): void {
  const { webacl } = layout[balancer]!;
  verdicts.set(`guard of ${balancer}`, webacl ? 'its own' : 'none');
  for (const address of ADDRESSES) {
    for (const country of COUNTRIES) {
      const isBlocked = webacl && actionOf(layout, webacl, address, country) === 'block';
      verdicts.set(`request to ${balancer}: ${address} ${country}`, isBlocked ? DROPPED : PASSED);
    }
  }
}

export function verdictsOf(layout: Layout): Verdicts {
  const verdicts: Verdicts = new Map();
  tryGroups(layout, verdicts);
  for (const subnet of namesOf(layout, 'subnet')) trySubnet(layout, subnet, verdicts);
  for (const balancer of namesOf(layout, 'balancer')) tryBalancer(layout, balancer, verdicts);
  if (layout.vpc) verdicts.set('guard of vpc', layout.vpc.dhcp ? 'its own' : 'none');
  return verdicts;
}

export interface Change {
  before: Verdicts;
  after: Verdicts;
}

/**
 * Whether a verdict on the way breaks promise 2. Groups and routes only ever allow, so old and new together may pass
 * what neither does alone. A network ACL and a web ACL also deny, and what they deny at both ends must stay denied.
 */
export function isBreach({ before, after }: Change, probe: string, now: string): boolean {
  const [was, becomes] = [before.get(probe), after.get(probe)];
  if (was === undefined || becomes === undefined || now === was || now === becomes) return false;
  return (was !== DROPPED && becomes !== DROPPED) || /^(acl|request) /.test(probe);
}
