import type { Context } from '../model.ts';
import { pairTwins } from './twins.ts';
import { ipv6Blocks, vpcOf } from './vpcs.ts';

/** Groups are replaced and never mutated, so that a stale read can keep an earlier one. */
export const groupStore = () => ({
  byId: new Map<string, any>(),
  names: new Set<string>(),
  groupOfRule: new Map<string, string>(),
  defaultsAdopted: undefined as Promise<void> | undefined,
});

export const nameKey = ({ VpcId, GroupName }) => `${VpcId}/${GroupName.toLowerCase()}`;
export const allTraffic = { IpProtocol: '-1', FromPort: -1, ToPort: -1 };

export function newRule(context: Context, GroupId: string, rule: any) {
  const { account, region } = context;
  const SecurityGroupRuleId = `sgr-0${context.hex(16)}`;
  context.state(groupStore).groupOfRule.set(SecurityGroupRuleId, GroupId);
  const SecurityGroupRuleArn = `arn:aws:ec2:${region}:${account}:security-group-rule/${SecurityGroupRuleId}`;
  return { ...rule, SecurityGroupRuleId, SecurityGroupRuleArn, GroupId, GroupOwnerId: account };
}

export function saveRules(context: Context, group: any, rules: any[]) {
  context.state(groupStore).byId.set(group.GroupId, { ...group, rules });
}

export async function addGroup(context: Context, { GroupId, GroupName, Description, VpcId }: any) {
  const { account: OwnerId, region } = context;
  const rules: any[] = [{ IsEgress: true, CidrIpv4: '0.0.0.0/0' }];
  if (ipv6Blocks(await vpcOf(context, VpcId)).length > 0) rules.push({ IsEgress: true, CidrIpv6: '::/0' });
  if (GroupName === 'default') rules.push({ IsEgress: false, ReferencedGroupInfo: { GroupId, UserId: OwnerId } });
  const SecurityGroupArn = `arn:aws:ec2:${region}:${OwnerId}:security-group/${GroupId}`;
  const group = { GroupId, GroupName, Description, VpcId, OwnerId, SecurityGroupArn };
  context.state(groupStore).names.add(nameKey(group));
  saveRules(
    context,
    group,
    rules.map((rule) => newRule(context, GroupId, { ...allTraffic, ...rule })),
  );
  return group;
}

export function removeGroup(context: Context, group: any) {
  context.state(groupStore).byId.delete(group.GroupId);
  context.state(groupStore).names.delete(nameKey(group));
}

/** Default groups keep moto's ids, since moto attaches them to whatever is launched without a group. */
export async function adoptDefaultGroups(context: Context, vpcId?: string) {
  const Filters = [
    { Name: 'group-name', Values: ['default'] },
    ...(vpcId ? [{ Name: 'vpc-id', Values: [vpcId] }] : []),
  ];
  const { SecurityGroups = [] } = await context.moto('DescribeSecurityGroups', { Filters });
  for (const group of SecurityGroups) {
    if (!group.VpcId || context.state(groupStore).byId.has(group.GroupId)) continue;
    pairTwins(context, group.GroupId, group.GroupId);
    await addGroup(context, { ...group, Description: 'default VPC security group' });
  }
}

/** Every group of the region, by id. */
export async function allGroups(context: Context) {
  const store = context.state(groupStore);
  await (store.defaultsAdopted ??= adoptDefaultGroups(context));
  return store.byId;
}

export function isHidden({ direct, settings: { hiddenDefaultGroups: hidden } }: Context, group: any) {
  return !direct && group.GroupName === 'default' && (hidden === true || hidden.includes(group.VpcId));
}

export const refersTo = (group: any, id: string) =>
  group.rules.some((rule) => rule.PrefixListId === id || rule.ReferencedGroupInfo?.GroupId === id);
