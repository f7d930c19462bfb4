import type { IpPermission, SecurityGroup, SecurityGroupRule } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../cidr.ts';
import type { Live } from '../../kind.ts';
import { Reporter } from '../../problems.ts';
import { tagsFromAws } from '../../tags.ts';
import { compact } from '../../values.ts';
import { canonicalRules } from './canonical.ts';
import { entriesOf, type Direction, type Entry } from './entries.ts';
import { canonicalPorts } from './protocol.ts';
import type { GroupPair, GroupSpec, Rule } from './schema.ts';

export interface RawGroup extends SecurityGroup {
  /** The same rules with their ids. A sweep does without them, as they cost a page for every hundred groups. */
  rules?: SecurityGroupRule[];
  /** The groups that the spec's pairs name by `groupName`. */
  namedGroups?: Pick<SecurityGroup, 'GroupId' | 'GroupName' | 'VpcId'>[];
}

export type LiveGroup = Live<GroupSpec, RawGroup>;

export function observeGroup(raw: RawGroup): LiveGroup {
  const rulesOf = (permissions: IpPermission[] = []): Rule[] | undefined =>
    canonicalRules(
      permissions.map((permission) => ruleOf(permission, raw)),
      [],
      new Reporter(),
    );
  return {
    id: raw.GroupId ?? '',
    arn: raw.SecurityGroupArn,
    phase: 'ready',
    tags: tagsFromAws(raw.Tags),
    spec: compact({
      name: raw.GroupName ?? '',
      description: raw.Description ?? '',
      vpcID: raw.VpcId,
      ingressRules: rulesOf(raw.IpPermissions),
      egressRules: rulesOf(raw.IpPermissionsEgress),
    }),
    raw,
  };
}

function ruleOf(permission: IpPermission, group: RawGroup): Rule {
  const peers = <From extends { Description?: string }, To>(
    list: From[] | undefined,
    convert: (peer: From) => To,
  ): To[] | undefined =>
    list?.length
      ? list.map((peer) => compact({ ...convert(peer), description: peer.Description || undefined }))
      : undefined;
  return {
    ...canonicalPorts(permission.IpProtocol, permission.FromPort, permission.ToPort),
    ipRanges: peers(permission.IpRanges, ({ CidrIp = '' }) => ({ cidrIP: canonicalCidr(CidrIp) })),
    ipv6Ranges: peers(permission.Ipv6Ranges, ({ CidrIpv6 = '' }) => ({ cidrIPv6: canonicalCidr(CidrIpv6) })),
    prefixListIDs: peers(permission.PrefixListIds, ({ PrefixListId }) => ({ prefixListID: PrefixListId })),
    userIDGroupPairs: peers(permission.UserIdGroupPairs, ({ GroupId, UserId }) => ({
      groupID: GroupId,
      userID: UserId === group.OwnerId ? undefined : UserId,
    })),
  };
}

const UNFOUND_NAME = 'group named ';

/** Whether a peer stands in for a `groupName` whose id is not known. */
export function isUnfoundName(peer: string): boolean {
  return peer.startsWith(UNFOUND_NAME);
}

/** The entries of a spec, wanted or actual, as they apply to this group. */
export function entriesOn(live: LiveGroup, spec: GroupSpec, direction: Direction): Entry[] {
  return entriesOf(spec, direction, ({ groupName, vpcID = live.spec.vpcID }: GroupPair) => {
    if (!groupName || (groupName === live.spec.name && vpcID === live.spec.vpcID)) return live.id;
    const named = live.raw?.namedGroups?.find((group) => group.GroupName === groupName && group.VpcId === vpcID);
    return named?.GroupId ?? UNFOUND_NAME + groupName;
  });
}
