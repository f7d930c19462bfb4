import type { VpcAttributeName } from '@aws-sdk/client-ec2';
import { vpc } from '../../core/ec2/vpc/kind.ts';
import { VPC_ATTRIBUTES, type RawVpc, type VpcAttribute } from '../../core/ec2/vpc/observe.ts';
import type { VpcSpec } from '../../core/ec2/vpc/schema.ts';
import type { Adapter } from '../adapter.ts';
import { tolerate } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { described, filter, lookup, readEc2 } from './describe.ts';
import { groups, subnets, vpcs } from './listings.ts';

const subnetsIn = lookup(subnets, 'vpc-id', (subnet) => subnet.VpcId);
const groupsIn = lookup(groups, 'vpc-id', (group) => group.VpcId);

async function readAttribute(aws: Gateway, VpcId: string, field: VpcAttribute): Promise<[VpcAttribute, boolean]> {
  const member = VPC_ATTRIBUTES[field];
  const Attribute = member.replace(/^E/, 'e') as VpcAttributeName;
  const output = await readEc2(aws, 'DescribeVpcAttribute', { VpcId, Attribute });
  return [field, output[member]?.Value ?? false];
}

async function readDefaultGroup(aws: Gateway, id: string): Promise<RawVpc['defaultGroup']> {
  const found = await groups.all(aws, { Filters: [filter('vpc-id', [id]), filter('group-name', ['default'])] });
  return found[0];
}

export const vpcAdapter: Adapter<VpcSpec, RawVpc> = {
  kind: vpc,
  ...described({ source: vpcs, idFilter: 'vpc-id', idOf: (raw) => raw.VpcId }),

  async complete(aws, raw, { spec }) {
    const id = raw.VpcId ?? '';
    const needed = (Object.keys(VPC_ATTRIBUTES) as VpcAttribute[]).filter(
      (field) => !spec || spec[field] !== undefined,
    );
    const attributes = await Promise.all(needed.map((field) => readAttribute(aws, id, field))).catch(
      tolerate('not-found'),
    );
    const defaultGroup = spec?.disallowSecurityGroupDefaultRules ? await readDefaultGroup(aws, id) : undefined;
    return attributes && { ...raw, attributes: Object.fromEntries(attributes), defaultGroup };
  },

  async dependents(aws, { id }) {
    const [heldSubnets, heldGroups] = await Promise.all([subnetsIn(aws, id), groupsIn(aws, id)]);
    return [
      ...heldSubnets.map(({ SubnetId = '' }) => ({ id: SubnetId, description: `subnet ${SubnetId}` })),
      ...heldGroups
        .filter((group) => group.GroupName !== 'default')
        .map(({ GroupId = '', GroupName }) => ({
          id: GroupId,
          description: `security group ${GroupId} (${GroupName})`,
        })),
    ];
  },
};
