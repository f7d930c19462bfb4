import type { IpPermission, SecurityGroup } from '@aws-sdk/client-ec2';
import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import type { RawGroup } from '../../core/ec2/security-group/observe.ts';
import type { GroupSpec, Rule } from '../../core/ec2/security-group/schema.ts';
import type { Adapter } from '../adapter.ts';
import { described, listing, lookup } from './describe.ts';
import { groups, interfaceDependent, interfaces } from './listings.ts';
import { prefixListFacts, ruleQuotaOf } from './rule-quota.ts';

const rules = listing('DescribeSecurityGroupRules', (page) => page.SecurityGroupRules, 1000);

const rulesOf = lookup(rules, 'group-id', (rule) => rule.GroupId);
const groupsIn = lookup(groups, 'vpc-id', (group) => group.VpcId);
const groupsNamed = lookup(groups, 'group-name', (group) => group.GroupName);
const interfacesUsing = lookup(interfaces, 'group-id', (raw) => raw.Groups?.map((group) => group.GroupId));

function rulesIn(spec: GroupSpec | undefined): Rule[] {
  return [...(spec?.ingressRules ?? []), ...(spec?.egressRules ?? [])];
}

function refersTo(group: SecurityGroup, id: string): boolean {
  const names = (permission: IpPermission): boolean =>
    permission.UserIdGroupPairs?.some((pair) => pair.GroupId === id) ?? false;
  return group.GroupId !== id && [...(group.IpPermissions ?? []), ...(group.IpPermissionsEgress ?? [])].some(names);
}

export const securityGroupAdapter: Adapter<GroupSpec, RawGroup> = {
  kind: securityGroup,
  ...described({ source: groups, idFilter: 'group-id', idOf: (raw) => raw.GroupId }),
  // Names are unique ignoring case, and filters are not.
  rivals: (aws, spec) => groupsIn(aws, spec.vpcID ?? ''),

  async complete(aws, raw, { spec, depth }) {
    const pairs = rulesIn(spec).flatMap((rule) => rule.userIDGroupPairs ?? []);
    const names = new Set(pairs.flatMap(({ groupID, groupName }) => (groupName && !groupID ? [groupName] : [])));
    if (names.size === 0 && depth === 'sweep') return raw;
    const [named, ownRules] = await Promise.all([
      Promise.all([...names].map((name) => groupsNamed(aws, name))),
      depth === 'full' ? rulesOf(aws, raw.GroupId ?? '') : undefined,
    ]);
    return { ...raw, rules: ownRules, namedGroups: named.flat() };
  },

  async facts(aws, spec, live) {
    if (!live) return {};
    const lists = [...rulesIn(spec), ...rulesIn(live.spec)].flatMap((rule) => rule.prefixListIDs ?? []);
    const ids = lists.flatMap(({ prefixListID: id }) => (id?.startsWith('pl-') ? [id] : []));
    const [ruleQuota, prefixLists] = await Promise.all([ruleQuotaOf(aws), prefixListFacts(aws, ids)]);
    return { ruleQuota, prefixLists };
  },

  async dependents(aws, { id, spec }) {
    const [users, neighbours] = await Promise.all([interfacesUsing(aws, id), groupsIn(aws, spec.vpcID ?? '')]);
    const referrers = neighbours
      .filter((group) => refersTo(group, id))
      .map(({ GroupId = '', GroupName }) => ({
        id: GroupId,
        description: `a rule of security group ${GroupId} (${GroupName})`,
      }));
    return [...users.map(interfaceDependent), ...referrers];
  },
};
