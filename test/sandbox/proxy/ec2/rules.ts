import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { literalValues } from './filters.ts';
import { groupStore, newRule, saveRules } from './group-store.ts';
import { checkGroupId, groupKind, groupNamed } from './groups.ts';
import { finished, notFound, select, type Kind } from './kinds.ts';
import {
  canonicalRule,
  checkedDescription,
  identityOf,
  peerOf,
  peerTypeOf,
  permissionsOf,
  rulesOf,
} from './permissions.ts';
import { allLists, exceedsQuota } from './prefix-list-store.ts';
import { prefixListKind } from './prefix-lists.ts';
import { tagNewResource } from './tags.ts';
import { vpcOf } from './vpcs.ts';

const ruleKind: Kind = {
  resourceType: 'security-group-rule',
  idPrefix: 'sgr',
  id: 'SecurityGroupRuleId',
  notFound: 'InvalidSecurityGroupRuleId.NotFound',
  describe: { operation: 'DescribeSecurityGroupRules', ids: 'SecurityGroupRuleIds', list: 'SecurityGroupRules' },
  idFilter: 'security-group-rule-id',
  filters: { 'group-id': (rule) => rule.GroupId },
  async load(context, ruleIds, filters) {
    const { groupOfRule } = context.state(groupStore);
    const ids = ruleIds ? [...new Set(ruleIds.map((id) => groupOfRule.get(id)))] : literalValues(filters, 'group-id');
    return [...(await select(context, groupKind, { ids })).values()].flatMap(({ rules }) => rules);
  },
};

/** How two VPCs of this account are joined, as members of a group reference. Undefined if they are not. */
async function linkBetween(context: Context, own: string, VpcId: string) {
  const { VpcPeeringConnections = [] } = await context.call('DescribeVpcPeeringConnections');
  const peering = VpcPeeringConnections.find(({ Status, RequesterVpcInfo, AccepterVpcInfo }) => {
    const ends = [RequesterVpcInfo.VpcId, AccepterVpcInfo.VpcId];
    return Status.Code === 'active' && ends.includes(own) && ends.includes(VpcId);
  });
  if (peering) return { VpcId, VpcPeeringConnectionId: peering.VpcPeeringConnectionId, PeeringStatus: 'active' };
  const { TransitGatewayVpcAttachments: all = [] } = await context.call('DescribeTransitGatewayVpcAttachments');
  const gatewaysOf = (id) => all.filter((each) => each.VpcId === id).map((each) => each.TransitGatewayId);
  return gatewaysOf(own).some((id) => gatewaysOf(VpcId).includes(id)) ? { VpcId } : undefined;
}

async function resolvedReference(context: Context, group: any, pair: any) {
  const { GroupId, UserId = context.account } = pair;
  // Another account's group cannot be checked here, and AWS allows it over peering.
  if (UserId !== context.account && !context.state(groupStore).byId.has(GroupId)) {
    checkGroupId(GroupId);
    return { GroupId, UserId };
  }
  const target = await groupNamed(context.at(), pair);
  const link = target.VpcId === group.VpcId ? {} : await linkBetween(context, group.VpcId, target.VpcId);
  if (!link) fail('InvalidGroup.NotFound', 'You have specified two resources that belong to different networks.');
  return { GroupId: target.GroupId, UserId: context.account, ...link };
}

/** Checks that the rule's peer exists, and fills in what AWS derives. */
async function resolved(context: Context, group: any, rule: any) {
  const { PrefixListId, ReferencedGroupInfo: pair } = rule;
  if (PrefixListId && (allLists(context).get(PrefixListId)?.State ?? 'delete-complete') === 'delete-complete') {
    notFound(prefixListKind, PrefixListId);
  }
  return pair ? { ...rule, ReferencedGroupInfo: await resolvedReference(context, group, pair) } : rule;
}

function requestedRules(input: any, IsEgress: boolean) {
  const { IpProtocol, FromPort, ToPort, CidrIp } = input;
  const flat = CidrIp ? [{ IpProtocol, FromPort, ToPort, IpRanges: [{ CidrIp }] }] : [];
  const requested = rulesOf(input.IpPermissions ?? flat);
  if (requested.length === 0) fail('MissingParameter', 'The request must contain at least one rule with a peer');
  return requested.map((rule) => ({ ...rule, IsEgress }));
}

const repeated = (list: any[]) => {
  const seen = new Set<string>();
  return list.find((rule) => seen.size === seen.add(identityOf(rule)).size);
};

/** Every check comes before the one write, so a refused call changes nothing. */
function commit(context: Context, group: any, list: any[]) {
  const duplicate = repeated(list);
  if (duplicate) {
    const { IpProtocol, FromPort, ToPort } = duplicate;
    const text = `peer: ${peerOf(duplicate)}, ${IpProtocol.toUpperCase()}, from port: ${FromPort}, to port: ${ToPort}, ALLOW`;
    fail('InvalidPermission.Duplicate', `the specified rule "${text}" already exists`);
  }
  if (exceedsQuota(context, group.rules, list)) {
    fail('RulesPerSecurityGroupLimitExceeded', 'The maximum number of rules per security group has been reached.');
  }
  saveRules(context, group, list);
}

const ruleById = (candidates: any[], id: string) =>
  candidates.find((rule) => rule.SecurityGroupRuleId === id) ?? notFound(ruleKind, id);
const ruleLike = (group: any, wanted: any) => group.rules.find((rule) => identityOf(rule) === identityOf(wanted));
const direction = (group: any, IsEgress: boolean) => group.rules.filter((rule) => rule.IsEgress === IsEgress);
const noSuchRule = () =>
  fail('InvalidPermission.NotFound', 'The specified rule does not exist in this security group.');

function replaced(group: any, changed: any[]) {
  const byId = new Map(changed.map((rule) => [rule.SecurityGroupRuleId, rule]));
  if (byId.size < changed.length) fail('InvalidParameterValue', 'The same rule must not appear multiple times');
  return group.rules.map((rule) => byId.get(rule.SecurityGroupRuleId) ?? rule);
}

const authorize = (IsEgress: boolean) => async (input, context: Context) => {
  const group = await groupNamed(context, input);
  const wanted = await Promise.all(requestedRules(input, IsEgress).map((rule) => resolved(context, group, rule)));
  if (repeated(wanted)) fail('InvalidParameterValue', 'The same permission must not appear multiple times');
  if (input.TagSpecifications?.some(({ ResourceType }) => ResourceType !== ruleKind.resourceType)) {
    fail(
      'InvalidParameterValue',
      `Only ${ruleKind.resourceType} is a valid taggable resource type for this operation.`,
    );
  }
  const added = wanted.map((rule) => newRule(context, group.GroupId, rule));
  commit(context, group, [...group.rules, ...added]);
  for (const rule of added) tagNewResource(context, ruleKind, rule.SecurityGroupRuleId, input);
  return { Return: true, SecurityGroupRules: added.map((rule) => finished(context, ruleKind, rule)) };
};

const revoke = (IsEgress: boolean) => async (input, context: Context) => {
  const group = await groupNamed(context, input);
  const ids = input.SecurityGroupRuleIds;
  if (ids && input.IpPermissions) fail('InvalidParameterCombination', 'Give either rule ids or permissions');
  const wanted = ids ? ids.map((id) => ruleById(direction(group, IsEgress), id)) : requestedRules(input, IsEgress);
  const unknown = wanted.filter((rule) => !ruleLike(group, rule));
  if (unknown.length > 0 && !(await vpcOf(context, group.VpcId)).IsDefault) noSuchRule();
  const gone = wanted.flatMap((rule) => ruleLike(group, rule) ?? []);
  saveRules(
    context,
    group,
    group.rules.filter((rule) => !gone.includes(rule)),
  );
  return {
    Return: true,
    UnknownIpPermissions: unknown.length > 0 ? permissionsOf(unknown) : undefined,
    RevokedSecurityGroupRules: gone.map((rule) => ({ ...rule, ReferencedGroupId: rule.ReferencedGroupInfo?.GroupId })),
  };
};

const updateDescriptions = (IsEgress: boolean) => async (input, context: Context) => {
  const group = await groupNamed(context, input);
  const byId = input.SecurityGroupRuleDescriptions?.map(({ SecurityGroupRuleId, Description }) => {
    const rule = ruleById(direction(group, IsEgress), SecurityGroupRuleId);
    return { ...rule, Description: checkedDescription(Description, rule) };
  });
  const withText = (rule) => ({ ...(ruleLike(group, rule) ?? noSuchRule()), Description: rule.Description });
  saveRules(context, group, replaced(group, byId ?? requestedRules(input, IsEgress).map(withText)));
  return { Return: true };
};

async function modifiedRule(context: Context, group: any, { SecurityGroupRuleId, SecurityGroupRule = {} }: any) {
  const current = ruleById(group.rules, SecurityGroupRuleId);
  const { ReferencedGroupId: GroupId, ...given } = SecurityGroupRule;
  const known = current.ReferencedGroupInfo?.GroupId === GroupId ? current.ReferencedGroupInfo : undefined;
  const wanted = canonicalRule({ ...given, ReferencedGroupInfo: GroupId && { GroupId, UserId: known?.UserId } });
  if (peerTypeOf(wanted) !== peerTypeOf(current)) {
    fail('InvalidParameterValue', `Invalid rule type for security group rule '${SecurityGroupRuleId}'.`);
  }
  return { ...current, ...(await resolved(context, group, wanted)) };
}

export const rules: Module = {
  service: 'ec2',
  kinds: [ruleKind],
  operations: {
    AuthorizeSecurityGroupIngress: authorize(false),
    AuthorizeSecurityGroupEgress: authorize(true),
    RevokeSecurityGroupIngress: revoke(false),
    RevokeSecurityGroupEgress: revoke(true),
    UpdateSecurityGroupRuleDescriptionsIngress: updateDescriptions(false),
    UpdateSecurityGroupRuleDescriptionsEgress: updateDescriptions(true),
    async ModifySecurityGroupRules(input, context) {
      const group = await groupNamed(context, input);
      const changed = await Promise.all(input.SecurityGroupRules.map((update) => modifiedRule(context, group, update)));
      commit(context, group, replaced(group, changed));
      return { Return: true };
    },
  },
};
