import { canonicalCidr, overlaps } from '../../cidr.ts';
import { fixedFieldChanged } from '../../plan/fixed.ts';
import { KNOWN_LATER, type PlanItem, type Step } from '../../plan/plan.ts';
import { ec2Step, setting } from '../calls.ts';
import {
  amazonBlocksOf,
  defaultRulesOf,
  isHeld,
  VPC_ATTRIBUTES,
  type DefaultRules,
  type LiveVpc,
  type VpcAttribute,
} from './observe.ts';
import type { VpcSpec } from './schema.ts';

export function updateVpc(spec: VpcSpec, live: LiveVpc): PlanItem[] {
  return [
    ...defaultRuleSteps(spec, live),
    ...tenancySteps(spec, live),
    ...attributeSteps(spec, live),
    ...ipv4Steps(spec, live),
    ...ipv6Steps(spec, live),
  ];
}

function tenancySteps({ instanceTenancy: wanted }: VpcSpec, live: LiveVpc): PlanItem[] {
  const actual = live.spec.instanceTenancy ?? 'default';
  if (wanted === undefined || wanted === actual) return [];
  if (wanted !== 'default') return [{ ...fixedFieldChanged('instanceTenancy', wanted, actual), lane: 'tenancy' }];
  const purpose = { ...setting('instanceTenancy', wanted, actual), lane: 'tenancy' };
  return [ec2Step('ModifyVpcTenancy', { VpcId: live.id, InstanceTenancy: wanted }, purpose)];
}

function attributeSteps(spec: VpcSpec, live: LiveVpc): Step[] {
  const fields = Object.keys(VPC_ATTRIBUTES) as VpcAttribute[];
  // Hostnames need DNS support, so support goes on first and off last.
  return (spec.enableDNSSupport ? fields : fields.toReversed())
    .filter((field) => spec[field] !== undefined && spec[field] !== (live.spec[field] ?? false))
    .map((field) =>
      ec2Step(
        'ModifyVpcAttribute',
        { VpcId: live.id, [VPC_ATTRIBUTES[field]]: { Value: spec[field] } },
        { ...setting(field, spec[field], live.spec[field]), lane: 'attributes' },
      ),
    );
}

function ipv4Steps(spec: VpcSpec, live: LiveVpc): PlanItem[] {
  const [primary, ...wanted] = spec.cidrBlocks;
  const [actualPrimary, ...actual] = live.spec.cidrBlocks;
  if (primary !== undefined && primary !== actualPrimary) {
    return [fixedFieldChanged('cidrBlocks[0]', primary, actualPrimary)];
  }
  const added = wanted.filter((block) => !actual.includes(block));
  const removed = actual.filter((block) => !wanted.includes(block));
  const associate = (CidrBlock: string): Step =>
    ec2Step(
      'AssociateVpcCidrBlock',
      { VpcId: live.id, CidrBlock },
      { description: `add block ${CidrBlock}`, changes: [{ field: 'cidrBlocks', wanted: CidrBlock }] },
    );
  const disassociate = (block: string): Step => {
    const association = live.raw?.CidrBlockAssociationSet?.find(
      (other) => canonicalCidr(other.CidrBlock ?? '') === block && isHeld(other.CidrBlockState?.State),
    );
    return ec2Step(
      'DisassociateVpcCidrBlock',
      { AssociationId: association?.AssociationId ?? KNOWN_LATER },
      { description: `remove block ${block}`, changes: [{ field: 'cidrBlocks', actual: block }], settles: true },
    );
  };
  // AWS refuses overlapping blocks, and releases only one that no subnet uses, so this order drops no traffic.
  const isBlocked = (block: string): boolean => removed.some((other) => overlaps(block, other));
  return [
    ...added.filter((block) => !isBlocked(block)).map(associate),
    ...removed.map(disassociate),
    ...added.filter(isBlocked).map(associate),
  ];
}

function ipv6Steps(spec: VpcSpec, live: LiveVpc): Step[] {
  const wanted = spec.amazonProvidedIPv6CIDRBlock;
  const actual = live.spec.amazonProvidedIPv6CIDRBlock ?? false;
  if (wanted === undefined || wanted === actual) return [];
  const purpose = { ...setting('amazonProvidedIPv6CIDRBlock', wanted, actual), lane: 'ipv6' };
  if (wanted) {
    const Ipv6CidrBlockNetworkBorderGroup = spec.ipv6CIDRBlockNetworkBorderGroup;
    const input = { VpcId: live.id, AmazonProvidedIpv6CidrBlock: true, Ipv6CidrBlockNetworkBorderGroup };
    return [ec2Step('AssociateVpcCidrBlock', input, purpose)];
  }
  const associations = live.raw ? amazonBlocksOf(live.raw).map((block) => block.AssociationId) : [KNOWN_LATER];
  return associations.map((AssociationId) => ec2Step('DisassociateVpcCidrBlock', { AssociationId }, purpose));
}

function assumedRules({ ipv6Pool, ipv6IPAMPoolID }: VpcSpec, live: LiveVpc): DefaultRules {
  const ipv6Egress = Boolean(live.spec.amazonProvidedIPv6CIDRBlock || ipv6Pool || ipv6IPAMPoolID);
  return { ingress: true, ipv4Egress: true, ipv6Egress };
}

function defaultRuleSteps(spec: VpcSpec, live: LiveVpc): PlanItem[] {
  if (!spec.disallowSecurityGroupDefaultRules || live.spec.disallowSecurityGroupDefaultRules) return [];
  const lane = 'default-group';
  const group = live.raw?.defaultGroup;
  if (live.raw && !group) {
    const message = `The default security group of ${live.id} is not visible. If the VPC is shared from another account, remove spec.disallowSecurityGroupDefaultRules.`;
    return [{ reason: 'DependencyNotFound', message, lane }];
  }
  const GroupId = group?.GroupId ?? KNOWN_LATER;
  const present = group ? defaultRulesOf(group) : assumedRules(spec, live);
  const changes = [{ field: 'disallowSecurityGroupDefaultRules', wanted: true, actual: false }];
  const ingress = ec2Step(
    'RevokeSecurityGroupIngress',
    { GroupId, IpPermissions: [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId }] }] },
    { description: "revoke the default group's ingress from itself", changes, lane },
  );
  const ranges = {
    ...(present.ipv4Egress && { IpRanges: [{ CidrIp: '0.0.0.0/0' }] }),
    ...(present.ipv6Egress && { Ipv6Ranges: [{ CidrIpv6: '::/0' }] }),
  };
  const egress = ec2Step(
    'RevokeSecurityGroupEgress',
    { GroupId, IpPermissions: [{ IpProtocol: '-1', ...ranges }] },
    { description: "revoke the default group's egress to everywhere", changes, lane },
  );
  return [...(present.ingress ? [ingress] : []), ...(present.ipv4Egress || present.ipv6Egress ? [egress] : [])];
}
