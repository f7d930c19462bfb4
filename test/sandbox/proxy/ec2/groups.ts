import { fail } from '../errors.ts';
import { holdersOf, type Context, type Module } from '../model.ts';
import { addGroup, adoptDefaultGroups, allGroups, allTraffic, groupStore, isHidden, nameKey } from './group-store.ts';
import { newRule, refersTo, removeGroup, saveRules } from './group-store.ts';
import { newId, pick, prefixOf, select, type Kind } from './kinds.ts';
import { isValidText, permissionsOf } from './permissions.ts';
import { hasTwin } from './twins.ts';
import { ipv6Blocks, vpcKind, vpcOf } from './vpcs.ts';

const ruleValues = (IsEgress: boolean, read: (rule: any) => unknown) => (group) =>
  group.rules.filter((rule) => rule.IsEgress === IsEgress).map(read);

const ruleFilters = Object.entries({
  cidr: (rule) => rule.CidrIpv4,
  'ipv6-cidr': (rule) => rule.CidrIpv6,
  'prefix-list-id': (rule) => rule.PrefixListId,
  'group-id': (rule) => rule.ReferencedGroupInfo?.GroupId,
  'user-id': (rule) => rule.ReferencedGroupInfo?.UserId,
  protocol: (rule) => rule.IpProtocol,
  'from-port': (rule) => rule.FromPort,
  'to-port': (rule) => rule.ToPort,
}).flatMap(([name, read]) => [
  [`ip-permission.${name}`, ruleValues(false, read)],
  [`egress.ip-permission.${name}`, ruleValues(true, read)],
]);

const described = ({ rules, ...group }) => ({
  ...group,
  IpPermissions: permissionsOf(rules.filter(({ IsEgress }) => !IsEgress)),
  IpPermissionsEgress: permissionsOf(rules.filter(({ IsEgress }) => IsEgress)),
});

export const groupKind: Kind = {
  resourceType: 'security-group',
  idPrefix: 'sg',
  id: 'GroupId',
  notFound: 'InvalidGroup.NotFound',
  describe: {
    operation: 'DescribeSecurityGroups',
    ids: 'GroupIds',
    list: (items) => ({ SecurityGroups: items.map(described) }),
  },
  create: { operation: 'CreateSecurityGroup', result: ({ GroupId }) => [GroupId] },
  idFilter: 'group-id',
  filters: {
    description: (group) => group.Description,
    'group-name': (group) => group.GroupName,
    'owner-id': (group) => group.OwnerId,
    'vpc-id': (group) => group.VpcId,
    ...Object.fromEntries(ruleFilters),
  },
  load: async (context, ids) => pick(await allGroups(context), ids).filter((group) => !isHidden(context, group)),
  async twin({ GroupName, Description, VpcId }, context) {
    return (await context.moto('CreateSecurityGroup', { GroupName, Description, VpcId })).GroupId;
  },
};

export function checkGroupId(id: string) {
  if (!/^sg-([0-9a-f]{8}|[0-9a-f]{17})$/.test(id)) fail('InvalidGroupId.Malformed', `Invalid id: "${id}"`);
}

async function defaultVpcId(context: Context) {
  const [id] = (await select(context.at(), vpcKind, { matches: ({ IsDefault }) => IsDefault })).keys();
  return id ?? fail('VPCIdNotSpecified', 'No default VPC for this user');
}

/** The group that a call names: by id, or by name in the default VPC only. */
export async function groupNamed(context: Context, { GroupId, GroupName }: any) {
  const all = await allGroups(context);
  if (GroupId === undefined && GroupName === undefined) {
    fail('MissingParameter', 'The request must contain the parameter groupName or groupId');
  }
  if (GroupId !== undefined) checkGroupId(GroupId);
  const vpcId = GroupId ? undefined : await defaultVpcId(context);
  const group = GroupId
    ? all.get(GroupId)
    : pick(all).find((each) => each.VpcId === vpcId && each.GroupName === GroupName);
  if (group && !isHidden(context, group)) return group;
  return fail('InvalidGroup.NotFound', `The security group '${GroupId ?? GroupName}' does not exist`);
}

function checkNames({ GroupName, Description }: any) {
  if (!GroupName || !isValidText(GroupName) || GroupName.startsWith('sg-')) {
    fail('InvalidParameterValue', `Value (${GroupName}) for parameter GroupName is invalid.`);
  }
  if (!Description || !isValidText(Description)) {
    fail('InvalidParameterValue', `Value (${Description}) for parameter GroupDescription is invalid.`);
  }
  if (GroupName.toLowerCase() === 'default') fail('InvalidGroup.Reserved', "The security group 'default' is reserved");
}

const groupsIn = async (context: Context, vpcId: string) =>
  pick(await allGroups(context)).filter(({ VpcId }) => VpcId === vpcId);

/** A reference from another VPC outlives its target, and loses its owner. */
function orphanReferences(context: Context, GroupId: string) {
  const orphan = (rule) =>
    rule.ReferencedGroupInfo?.GroupId === GroupId ? { ...rule, ReferencedGroupInfo: { GroupId } } : rule;
  for (const group of context.state(groupStore).byId.values()) {
    if (refersTo(group, GroupId)) saveRules(context, group, group.rules.map(orphan));
  }
}

export const groups: Module = {
  service: 'ec2',
  kinds: [groupKind],
  async holders(id, context) {
    const all = await allGroups(context);
    const holds = {
      vpc: (group) => group.VpcId === id && group.GroupName !== 'default',
      sg: (group) => group.GroupId !== id && refersTo(group, id) && group.VpcId === all.get(id).VpcId,
      pl: (group) => refersTo(group, id),
    }[prefixOf(id)];
    return holds
      ? pick(all)
          .filter(holds)
          .map(({ GroupId }) => GroupId)
      : [];
  },
  operations: {
    async CreateSecurityGroup(input, context) {
      checkNames(input);
      const all = await allGroups(context);
      const wanted = { ...input, VpcId: input.VpcId ?? (await defaultVpcId(context)) };
      if (context.state(groupStore).names.has(nameKey(wanted))) {
        fail(
          'InvalidGroup.Duplicate',
          `The security group '${input.GroupName}' already exists for VPC '${wanted.VpcId}'`,
        );
      }
      if (all.size >= context.settings.groupsPerRegion) {
        fail('SecurityGroupLimitExceeded', 'The maximum number of security groups has been reached.');
      }
      const { GroupId, SecurityGroupArn } = await addGroup(context, { ...wanted, GroupId: newId(context, groupKind) });
      return { GroupId, SecurityGroupArn, Tags: input.TagSpecifications?.[0].Tags };
    },

    async DescribeSecurityGroups(input, context, next) {
      input.GroupIds?.forEach(checkGroupId);
      if (!input.GroupNames) return next(input);
      const named = await Promise.all(input.GroupNames.map((GroupName) => groupNamed(context, { GroupName })));
      return next({ ...input, GroupIds: [...(input.GroupIds ?? []), ...named.map(({ GroupId }) => GroupId)] });
    },

    async DeleteSecurityGroup(input, context) {
      const group = await groupNamed(context, input);
      const { GroupId } = group;
      if (group.GroupName === 'default')
        fail('CannotDelete', `the default group "${GroupId}" cannot be deleted by a user`);
      if ((await holdersOf(GroupId, context)).length > 0) {
        fail('DependencyViolation', `resource ${GroupId} has a dependent object`);
      }
      if (hasTwin(context, GroupId)) await context.moto('DeleteSecurityGroup', { GroupId });
      removeGroup(context, group);
      orphanReferences(context, GroupId);
      return { Return: true, GroupId };
    },

    async CreateVpc(input, context, next) {
      await allGroups(context);
      const output = await next(input);
      await adoptDefaultGroups(context, output.Vpc.VpcId);
      return output;
    },

    async DeleteVpc(input, context, next) {
      const output = await next(input);
      for (const group of await groupsIn(context, input.VpcId)) removeGroup(context, group);
      return output;
    },

    async AssociateVpcCidrBlock(input, context, next) {
      const members = await groupsIn(context, input.VpcId);
      const hadIpv6 = ipv6Blocks(await vpcOf(context, input.VpcId)).length > 0;
      const output = await next(input);
      if (hadIpv6 || !input.AmazonProvidedIpv6CidrBlock) return output;
      for (const group of members) {
        const open = group.rules.filter((rule) => rule.IsEgress && rule.IpProtocol === '-1');
        if (!open.some((rule) => rule.CidrIpv4 === '0.0.0.0/0') || open.some((rule) => rule.CidrIpv6 === '::/0'))
          continue;
        const added = newRule(context, group.GroupId, { ...allTraffic, IsEgress: true, CidrIpv6: '::/0' });
        saveRules(context, group, [...group.rules, added]);
      }
      return output;
    },
  },
};
