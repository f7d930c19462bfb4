import type { IpPermission, SecurityGroupRule, SecurityGroupRuleRequest } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../cidr.ts';
import { addressesOf, ALL_ADDRESSES } from '../../traffic/addresses.ts';
import { packetsOf, type Packets } from '../../traffic/packets.ts';
import { servicesOf } from '../../traffic/services.ts';
import { compact, groupedBy } from '../../values.ts';
import { canonicalPorts, describePorts, type Ports } from './protocol.ts';
import type { GroupPair, GroupSpec } from './schema.ts';

export type Direction = 'ingress' | 'egress';
export type PeerType = 'ipv4' | 'ipv6' | 'prefixList' | 'group';

export const DIRECTIONS: readonly Direction[] = ['ingress', 'egress'];

/** One rule as AWS counts it: a direction, a protocol with its ports, and one peer. */
export interface Entry {
  /** Its identity, which also reads well in a message. The description is no part of it. */
  key: string;
  direction: Direction;
  ports: Ports;
  peerType: PeerType;
  /** A CIDR or an id. */
  peer: string;
  description?: string;
  account?: string;
}

function entry(direction: Direction, ports: Ports, peerType: PeerType, peer: string): Entry {
  const key = `${describePorts(ports)} ${direction === 'ingress' ? 'from' : 'to'} ${peer}`;
  return { key, direction, ports, peerType, peer };
}

/** The distinct entries of a resolved spec. `idOf` gives the id of a pair that names none. */
export function entriesOf(spec: GroupSpec, direction: Direction, idOf: (pair: GroupPair) => string): Entry[] {
  const entries = new Map<string, Entry>();
  for (const rule of spec[`${direction}Rules`] ?? []) {
    const ports = canonicalPorts(rule.ipProtocol, rule.fromPort, rule.toPort);
    const add = (type: PeerType, peer: string, { description, userID }: GroupPair): void => {
      const made = Object.assign(entry(direction, ports, type, peer), { description, account: userID });
      if (!entries.has(made.key)) entries.set(made.key, made);
    };
    for (const range of rule.ipRanges ?? []) add('ipv4', range.cidrIP, range);
    for (const range of rule.ipv6Ranges ?? []) add('ipv6', range.cidrIPv6, range);
    for (const list of rule.prefixListIDs ?? []) add('prefixList', list.prefixListID ?? '', list);
    for (const pair of rule.userIDGroupPairs ?? []) add('group', pair.groupID ?? idOf(pair), pair);
  }
  return [...entries.values()];
}

export function keyOfRule(rule: SecurityGroupRule): string {
  const ports = canonicalPorts(rule.IpProtocol, rule.FromPort, rule.ToPort);
  const cidr = rule.CidrIpv4 || rule.CidrIpv6;
  const peer = cidr ? canonicalCidr(cidr) : rule.PrefixListId || (rule.ReferencedGroupInfo?.GroupId ?? '');
  return entry(rule.IsEgress ? 'egress' : 'ingress', ports, 'group', peer).key;
}

export function isCidr({ peerType }: Entry): boolean {
  return peerType === 'ipv4' || peerType === 'ipv6';
}

/** Every packet that the entry may match. The members of a group or a list can be anything. */
export function packetsAtMost(one: Entry): Packets {
  const addresses = isCidr(one) ? addressesOf([one.peer]) : ALL_ADDRESSES;
  return packetsOf({ services: servicesOf(one.ports), addresses });
}

function portsToAws({ ipProtocol, fromPort, toPort }: Ports): Pick<IpPermission, 'IpProtocol' | 'FromPort' | 'ToPort'> {
  return compact({ IpProtocol: ipProtocol, FromPort: fromPort, ToPort: toPort });
}

export function toPermissions(entries: readonly Entry[]): IpPermission[] {
  return [...groupedBy(entries, ({ ports }) => describePorts(ports)).values()].map((same) => {
    const peers = <T>(type: PeerType, toAws: (entry: Entry) => T): T[] | undefined => {
      const ofType = same.filter(({ peerType }) => peerType === type);
      return ofType.length > 0
        ? ofType.map((one) => compact({ ...toAws(one), Description: one.description }))
        : undefined;
    };
    return compact({
      ...portsToAws((same[0] as Entry).ports),
      IpRanges: peers('ipv4', ({ peer }) => ({ CidrIp: peer })),
      Ipv6Ranges: peers('ipv6', ({ peer }) => ({ CidrIpv6: peer })),
      PrefixListIds: peers('prefixList', ({ peer }) => ({ PrefixListId: peer })),
      UserIdGroupPairs: peers('group', ({ peer, account }) => ({ GroupId: peer, UserId: account || undefined })),
    });
  });
}

const PEER_MEMBERS = { ipv4: 'CidrIpv4', ipv6: 'CidrIpv6', prefixList: 'PrefixListId', group: 'ReferencedGroupId' };

export function toRuleRequest({ ports, peerType, peer, description }: Entry): SecurityGroupRuleRequest {
  return compact({
    FromPort: -1,
    ToPort: -1,
    ...portsToAws(ports),
    [PEER_MEMBERS[peerType]]: peer,
    Description: description,
  });
}
