import type { PrefixListSpec } from '../ec2/prefix-list/schema.ts';
import { DIRECTIONS, isCidr, type Direction, type Entry } from '../ec2/security-group/entries.ts';
import type { GroupSpec } from '../ec2/security-group/schema.ts';
import { ALL_ADDRESSES } from '../traffic/addresses.ts';
import { packetsOverlap, subtractPackets, unitePackets, type Packets } from '../traffic/packets.ts';
import { intersect, subtract, union } from '../traffic/ranges.ts';
import { groupedBy } from '../values.ts';
import {
  addressesInList,
  atMost,
  entriesIn,
  packetsIn,
  withAddresses,
  type Group,
  type List,
} from './group-traffic.ts';
import { ruleOf } from './parts.ts';
import { indexed, othersPending, vpcOf, type Guard, type Peer, type Peers } from './peers.ts';

// A network interface allows what any of its groups allows, and no spec says which groups share an interface. So any
// two groups of a VPC count as one firewall: an addition never waits, and a removal waits for those that it overlaps.

type Member = Peer<{ securityGroupIDs?: string[] }>;

const MEMBER_KINDS = ['Instance', 'VPCEndpoint'];
export const GROUP_KINDS = ['SecurityGroup', 'ManagedPrefixList', ...MEMBER_KINDS];

/** Traffic that a group would stop allowing. */
interface Loss {
  group: Group;
  direction: Direction;
  /** The entries that allow it now. */
  entries: readonly Entry[];
  packets: Packets;
  /** The only groups that can take it over, when it is lost to one known member. */
  among?: readonly string[];
}

export function groupsGuard(self: Peer, peers: Peers): Guard {
  const isAlone = !othersPending(self, GROUP_KINDS, peers);
  const isList = self.name.kind === 'ManagedPrefixList';
  return (next) => {
    if (isAlone && next === self.wanted) return [];
    const takers = lossesOf(self, next, peers)
      .filter(({ packets }) => packets.length > 0)
      .flatMap((loss) => [...addingGroups(loss, peers), ...addingLists(loss, peers), ...joiningMembers(loss, peers)]);
    // A list that has no room for all its additions must keep what those will replace.
    return isList
      ? [...takers, ...makingRoom(self as List, next as PrefixListSpec, peers)]
      : takers.filter((peer) => peer !== self);
  };
}

/** A list counts as its `maxEntries` in each group that uses it, so it grows after those have shed their rules. */
function makingRoom(list: List, next: PrefixListSpec | undefined, peers: Peers): Peer[] {
  if (!next || !list.live || next.maxEntries <= list.live.maxEntries) return [];
  const sheds = (group: Group, direction: Direction): boolean => {
    const present = entriesIn(group, group.live, direction, peers);
    return (
      present.some(({ peer }) => peer === list.id) &&
      without(present, entriesIn(group, group.wanted, direction, peers)).length > 0
    );
  };
  return peers
    .pending<GroupSpec>('SecurityGroup')
    .filter((group) => !peers.waitsFor(group, list) && DIRECTIONS.some((direction) => sheds(group, direction)));
}

/**
 * The group's live rules, less the CIDRs that `next` drops and that none of its additions can take over. The group's
 * planner cannot tell those, as it takes a prefix list or a group to hold any address.
 */
export function withoutUnneeded(group: Group, next: GroupSpec, peers: Peers): GroupSpec {
  const [ingressRules, egressRules] = DIRECTIONS.map((direction) => {
    const [live, wanted] = [entriesIn(group, group.live, direction, peers), entriesIn(group, next, direction, peers)];
    const additions = without(wanted, live);
    // A list that is being deleted may yet come back, with any entries.
    const unknown = additions
      .filter(({ peer }) => peers.find('ManagedPrefixList', peer)?.letsGo)
      .map((entry) => withAddresses(entry, ALL_ADDRESSES));
    const coming = unitePackets([atMost(packetsIn(additions, 'wanted', peers), peers), ...unknown]);
    const isUnneeded = (entry: Entry): boolean =>
      isCidr(entry) && !packetsOverlap(packetsIn([entry], 'live', peers), coming);
    return without(live, without(live, wanted).filter(isUnneeded)).map(ruleOf);
  });
  return { ...next, ingressRules, egressRules };
}

function lossesOf(self: Peer, next: object | undefined, peers: Peers): Loss[] {
  // AWS deletes no group or list that is in use, and a member that is deleted has no traffic to keep.
  if (!next) return [];
  return DIRECTIONS.flatMap((direction) => {
    if (self.name.kind === 'SecurityGroup') return lossOfRules(self as Group, next as GroupSpec, direction, peers);
    if (self.name.kind === 'ManagedPrefixList')
      return lossesOfList(self as List, next as PrefixListSpec, direction, peers);
    return lossesOfMember(self, (next as NonNullable<Member['live']>).securityGroupIDs, direction, peers);
  });
}

function beyond(packets: Packets, kept: Packets, peers: Peers): Packets {
  return subtractPackets(atMost(subtractPackets(packets, kept), peers), kept);
}

/** The group's own planner puts its additions first, so they count as kept. */
function lossOfRules(group: Group, next: GroupSpec, direction: Direction, peers: Peers): Loss[] {
  const kept = entriesIn(group, next, direction, peers);
  const entries = without(entriesIn(group, group.live, direction, peers), kept);
  if (entries.length === 0) return [];
  const packets = beyond(packetsIn(entries, 'live', peers), packetsIn(kept, 'both', peers), peers);
  return [{ group, direction, entries, packets }];
}

function lossesOfList(list: List, next: PrefixListSpec, direction: Direction, peers: Peers): Loss[] {
  const lost = subtract(addressesInList(list.live), addressesInList(next));
  if (lost.length === 0) return [];
  return peers.ofKind<GroupSpec>('SecurityGroup').flatMap((group) => {
    const entries = entriesIn(group, group.live, direction, peers).filter(({ peer }) => peer === list.id);
    if (entries.length === 0) return [];
    const kept = packetsIn(without(lastingEntries(group, direction, peers), entries), 'both', peers);
    const packets = subtractPackets(unitePackets(entries.map((entry) => withAddresses(entry, lost))), kept);
    return [{ group, direction, entries, packets }];
  });
}

/** A member that leaves a group loses that group's rules, and the rules of other groups that name it. */
function lossesOfMember(member: Member, next: string[] = [], direction: Direction, peers: Peers): Loss[] {
  const left = member.live?.securityGroupIDs?.filter((id) => !next.includes(id)) ?? [];
  if (left.length === 0 || next.length === 0) return [];
  const kept = groupsWith(next, peers).flatMap((group) => lastingEntries(group, direction, peers));
  return peers.ofKind<GroupSpec>('SecurityGroup').flatMap((group): Loss[] => {
    const all = entriesIn(group, group.live, direction, peers);
    const naming = all.filter(({ peer }) => left.includes(peer));
    const named = { group, direction, entries: naming, packets: atMost(packetsIn(naming, 'live', peers), peers) };
    if (!left.includes(group.id)) return [named];
    const packets = beyond(packetsIn(all, 'live', peers), packetsIn(kept, 'both', peers), peers);
    return [named, { group, direction, entries: [], packets, among: next }];
  });
}

function addingGroups(loss: Loss, peers: Peers): Peer[] {
  const { direction, packets } = loss;
  const allowedBy = (entries: readonly Entry[]): Packets => atMost(packetsIn(entries, 'wanted', peers), peers);
  const wantedBy = (group: Group): Entry[] => entriesIn(group, group.wanted, direction, peers);
  const vpc = vpcOf(loss.group) ?? '';
  const byVpc = indexed(peers, 'pending groups', () =>
    groupedBy(peers.pending<GroupSpec>('SecurityGroup'), (group) => vpcOf(group) ?? ''),
  );
  const groups = byVpc.get(vpc) ?? [];
  const wantedByAll = (): Packets => unitePackets(groups.map((group) => allowedBy(wantedBy(group))));
  if (peers.indexes && !packetsOverlap(packets, indexed(peers, `${direction} in ${vpc}`, wantedByAll))) return [];
  return groups.filter(
    (group) =>
      mayTakeOver(group, loss) &&
      packetsOverlap(packets, allowedBy(wantedBy(group))) &&
      packetsOverlap(packets, allowedBy(without(wantedBy(group), entriesIn(group, group.live, direction, peers)))),
  );
}

function addingLists(loss: Loss, peers: Peers): Peer[] {
  const { direction, packets } = loss;
  const lost = union(packets.map(([first, last]) => [first, last]));
  return peers.pending<PrefixListSpec>('ManagedPrefixList').filter((list) => {
    const wanted = intersect(addressesInList(list.wanted), lost);
    const takers = wanted.length > 0 ? peers.ofKind<GroupSpec>('SecurityGroup') : [];
    const uses = takers
      .filter((group) => mayTakeOver(group, loss))
      .flatMap((group) => entriesIn(group, group.wanted, direction, peers).filter(({ peer }) => peer === list.id));
    // Only a list that is in use here is read, since the read of another tenant's may fail.
    const added = uses.length > 0 ? subtract(wanted, addressesInList(list.live)) : [];
    return added.length > 0 && uses.some((entry) => packetsOverlap(packets, withAddresses(entry, added)));
  });
}

/** Members that have yet to join a group whose rules, or whose name in a rule, will stand in for what is lost. */
function joiningMembers({ group, direction, entries, packets }: Loss, peers: Peers): Peer[] {
  const overlaps = (some: Entry[]): boolean => packetsOverlap(packets, atMost(packetsIn(some, 'wanted', peers), peers));
  return MEMBER_KINDS.flatMap((kind) => peers.pending<NonNullable<Member['live']>>(kind)).filter((member) => {
    const wanted = member.wanted?.securityGroupIDs ?? [];
    const present = wanted.length > 0 && entries.length > 0 ? (member.live?.securityGroupIDs ?? []) : [];
    const joined = present.length > 0 ? wanted.filter((id) => !present.includes(id)) : [];
    if (joined.length === 0) return false;
    const rulesOf = (some: readonly Group[]): Entry[] =>
      some.flatMap((one) => entriesIn(one, one.wanted, direction, peers));
    if (present.includes(group.id) && overlaps(rulesOf(groupsWith(joined, peers)))) return true;
    const neighbours = peers.ofKind<GroupSpec>('SecurityGroup').filter((one) => vpcOf(one) === vpcOf(group));
    return overlaps(rulesOf(neighbours).filter(({ peer }) => joined.includes(peer)));
  });
}

function mayTakeOver(taker: Group, { group, among }: Loss): boolean {
  return among ? among.includes(taker.id) : vpcOf(taker) === vpcOf(group);
}

/** The entries that are in force and stay so. */
function lastingEntries(group: Group, direction: Direction, peers: Peers): Entry[] {
  const wanted = entriesIn(group, group.wanted, direction, peers);
  return without(wanted, without(wanted, entriesIn(group, group.live, direction, peers)));
}

function groupsWith(ids: readonly string[], peers: Peers): Group[] {
  return ids.flatMap((id) => peers.find<GroupSpec>('SecurityGroup', id) ?? []);
}

function without(entries: readonly Entry[], others: readonly Entry[]): Entry[] {
  const keys = new Set(others.map(({ key }) => key));
  return entries.filter(({ key }) => !keys.has(key));
}
