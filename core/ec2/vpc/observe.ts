import type { IpPermission, SecurityGroup, Vpc, VpcIpv6CidrBlockAssociation } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../cidr.ts';
import type { Live } from '../../kind.ts';
import { tagsFromAws } from '../../tags.ts';
import { asSet, compact } from '../../values.ts';
import type { VpcSpec } from './schema.ts';

export const VPC_ATTRIBUTES = {
  enableDNSSupport: 'EnableDnsSupport',
  enableDNSHostnames: 'EnableDnsHostnames',
  enableNetworkAddressUsageMetrics: 'EnableNetworkAddressUsageMetrics',
} as const;

export type VpcAttribute = keyof typeof VPC_ATTRIBUTES;

export interface RawVpc extends Vpc {
  attributes?: Partial<Record<VpcAttribute, boolean>>;
  /** Read only when the spec needs it; a shared VPC's is not visible. */
  defaultGroup?: SecurityGroup;
}

export type LiveVpc = Live<VpcSpec, RawVpc>;

export function isHeld(state: string | undefined): boolean {
  return state === 'associated' || state === 'associating';
}

export function isInTransition(state: string | undefined): boolean {
  return state === 'associating' || state === 'disassociating';
}

export function amazonBlocksOf(raw: RawVpc | undefined): VpcIpv6CidrBlockAssociation[] {
  return (raw?.Ipv6CidrBlockAssociationSet ?? []).filter(
    (block) => isHeld(block.Ipv6CidrBlockState?.State) && (block.Ipv6Pool ?? 'Amazon') === 'Amazon',
  );
}

export interface DefaultRules {
  ingress: boolean;
  ipv4Egress: boolean;
  ipv6Egress: boolean;
}

/** Which of its built-in rules the default group still has. */
export function defaultRulesOf(group: SecurityGroup): DefaultRules {
  const allProtocols = (rules: IpPermission[] = []): IpPermission[] => rules.filter((rule) => rule.IpProtocol === '-1');
  const egress = allProtocols(group.IpPermissionsEgress);
  return {
    ingress: allProtocols(group.IpPermissions).some((rule) =>
      rule.UserIdGroupPairs?.some((pair) => pair.GroupId === group.GroupId),
    ),
    ipv4Egress: egress.some((rule) => rule.IpRanges?.some((range) => range.CidrIp === '0.0.0.0/0')),
    ipv6Egress: egress.some((rule) => rule.Ipv6Ranges?.some((range) => range.CidrIpv6 === '::/0')),
  };
}

export function observeVpc(raw: RawVpc): LiveVpc {
  const primary = canonicalCidr(raw.CidrBlock ?? '');
  const blocks = raw.CidrBlockAssociationSet ?? [];
  const secondaries = blocks
    .filter((block) => isHeld(block.CidrBlockState?.State))
    .map((block) => canonicalCidr(block.CidrBlock ?? ''))
    .filter((block) => block !== primary);
  const states = [
    ...blocks.map((block) => block.CidrBlockState),
    ...(raw.Ipv6CidrBlockAssociationSet ?? []).map((block) => block.Ipv6CidrBlockState),
  ];
  const defaultRules = raw.defaultGroup && defaultRulesOf(raw.defaultGroup);
  return {
    id: raw.VpcId ?? '',
    phase: raw.State === 'pending' || states.some((state) => isInTransition(state?.State)) ? 'pending' : 'ready',
    notice: states.find((state) => state?.State === 'failed')?.StatusMessage,
    tags: tagsFromAws(raw.Tags),
    spec: compact({
      cidrBlocks: [primary, ...asSet(secondaries)],
      instanceTenancy: raw.InstanceTenancy,
      ...raw.attributes,
      disallowSecurityGroupDefaultRules: defaultRules && !Object.values(defaultRules).includes(true),
      amazonProvidedIPv6CIDRBlock: amazonBlocksOf(raw).length > 0,
    }),
    raw,
  };
}
