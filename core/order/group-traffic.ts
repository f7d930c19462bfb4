import type { PrefixListSpec } from '../ec2/prefix-list/schema.ts';
import { DIRECTIONS, entriesOf, isCidr, type Direction, type Entry } from '../ec2/security-group/entries.ts';
import type { GroupPair, GroupSpec } from '../ec2/security-group/schema.ts';
import type { VpcSpec } from '../ec2/vpc/schema.ts';
import { addressesOf, ALL_ADDRESSES, ALL_IPV6, cidrsOf, isOpaque } from '../traffic/addresses.ts';
import { packetsOf, regionsOf, unitePackets, type Packets } from '../traffic/packets.ts';
import { intersect, union, type Ranges } from '../traffic/ranges.ts';
import { servicesOf } from '../traffic/services.ts';
import { perObject } from '../values.ts';
import { vpcOf, type Peer, type Peers } from './peers.ts';

export type Group = Peer<GroupSpec>;
export type List = Peer<PrefixListSpec>;

/** Which entries of a prefix list count: those in force, those wanted, or those that are both. */
export type Side = 'live' | 'wanted' | 'both';

const entryAddresses = perObject(({ cidr }: { cidr: string }) => addressesOf([cidr]));
const specAddresses = perObject(({ entries = [] }: PrefixListSpec) => union(entries.flatMap(entryAddresses)));
const knownEntries = new WeakMap<GroupSpec, Record<Direction, Entry[]>>();

export function addressesInList(spec: PrefixListSpec | undefined): Ranges {
  return spec ? specAddresses(spec) : [];
}

export function idOfPair(group: Group, { groupName, vpcID = vpcOf(group) }: GroupPair, peers: Peers): string {
  if (!groupName) return group.id;
  const isNamed = (other: Group): boolean => other.wanted?.name === groupName && vpcOf(other) === vpcID;
  return peers.ofKind<GroupSpec>('SecurityGroup').find(isNamed)?.id ?? `group named ${groupName}`;
}

export function entriesIn(group: Group, spec: GroupSpec | undefined, direction: Direction, peers: Peers): Entry[] {
  if (!spec) return [];
  let entries = knownEntries.get(spec);
  if (!entries) {
    const [ingress = [], egress = []] = DIRECTIONS.map((one) =>
      entriesOf(spec, one, (pair) => idOfPair(group, pair, peers)),
    );
    knownEntries.set(spec, (entries = { ingress, egress }));
  }
  return entries[direction];
}

export function withAddresses({ ports }: Entry, addresses: Ranges): Packets {
  return packetsOf({ services: servicesOf(ports), addresses });
}

const ownPackets = perObject((entry: Entry) => withAddresses(entry, addressesOf([entry.peer])));
const cidrPackets = perObject((entries: readonly Entry[]) => unitePackets(entries.filter(isCidr).map(ownPackets)));

/** What the entries allow. A group, or a list that is not among the peers, is a point that equals only itself. */
export function packetsIn(entries: readonly Entry[], side: Side, peers: Peers): Packets {
  const others = entries
    .filter((entry) => !isCidr(entry))
    .map((entry) => {
      const list = entry.peerType === 'prefixList' && peers.find<PrefixListSpec>('ManagedPrefixList', entry.peer);
      return list ? withAddresses(entry, addressesOn(list, side)) : ownPackets(entry);
    });
  return unitePackets([cidrPackets(entries), ...others]);
}

function addressesOn(list: List, side: Side): Ranges {
  if (!list.isPending) return addressesInList(list.wanted);
  return side === 'both'
    ? intersect(addressesInList(list.live), addressesInList(list.wanted))
    : addressesInList(list[side]);
}

/** With each opaque peer in place of all that it may be: a group's members are in its VPC, and a list holds anything. */
export function atMost(packets: Packets, peers: Peers): Packets {
  const last = packets.at(-1);
  if (!last || !isOpaque([[last[0], last[1]]])) return packets;
  const widened = (id: string): Ranges => {
    const group = peers.find<GroupSpec>('SecurityGroup', id);
    const blocks = group && peers.find<VpcSpec>('VPC', vpcOf(group))?.wanted?.cidrBlocks;
    return blocks?.length ? [...addressesOf(blocks), ...ALL_IPV6] : ALL_ADDRESSES;
  };
  return unitePackets(
    regionsOf(packets).map(({ services, addresses }) => {
      const ranges = addresses.flatMap((range) => (isOpaque([range]) ? cidrsOf([range]).flatMap(widened) : [range]));
      return packetsOf({ services, addresses: union(ranges) });
    }),
  );
}
