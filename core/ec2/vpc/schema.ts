import { cidrField } from '../../cidr.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { asSet } from '../../values.ts';
import { blockState } from '../fields.ts';

export const vpcSpec = s.object({
  cidrBlocks: s.required(
    s.list(cidrField('IPv4'), { description: 'The first is the primary block, which is fixed. Empty with IPAM.' }),
  ),
  instanceTenancy: s.oneOf(['default', 'dedicated', 'host'], { description: 'Can change only to default.' }),
  enableDNSSupport: s.boolean({ description: 'Default true.' }),
  enableDNSHostnames: s.boolean({ description: 'Default false.' }),
  enableNetworkAddressUsageMetrics: s.boolean(),
  disallowSecurityGroupDefaultRules: s.boolean({
    description: "Revokes the default group's built-in rules. False does not restore them.",
  }),
  amazonProvidedIPv6CIDRBlock: s.boolean({ description: "Associates a /56 from Amazon's pool." }),
  ipv4IPAMPoolID: s.string({ description: 'Allocates the primary block from this pool. Fixed.' }),
  ipv4NetmaskLength: s.integer({ min: 16, max: 28, description: 'The size of that allocation. Fixed.' }),
  ipv6CIDRBlock: cidrField('IPv6', { description: 'A block from ipv6Pool or ipv6IPAMPoolID. Fixed.' }),
  ipv6CIDRBlockNetworkBorderGroup: s.string({ description: 'Where the Amazon-provided block is advertised. Fixed.' }),
  ipv6IPAMPoolID: s.string({ description: 'Allocates an IPv6 block from this pool. Fixed.' }),
  ipv6NetmaskLength: s.integer({ min: 44, max: 60, description: 'The size of that allocation. Fixed.' }),
  ipv6Pool: s.string({ description: 'An address pool of your own. Fixed.' }),
  tags: tagsField,
});

export type VpcSpec = s.Infer<typeof vpcSpec>;

export const vpcStatus = s.object({
  vpcID: s.string(),
  state: s.string(),
  ownerID: s.string(),
  isDefault: s.boolean(),
  dhcpOptionsID: s.string(),
  securityGroupDefaultRulesExist: s.boolean(),
  cidrBlockAssociationSet: s.set(
    s.object({ associationID: s.string(), cidrBlock: s.string(), cidrBlockState: blockState }),
  ),
  ipv6CIDRBlockAssociationSet: s.set(
    s.object({
      associationID: s.string(),
      ipv6CIDRBlock: s.string(),
      ipv6CIDRBlockState: blockState,
      ipv6Pool: s.string(),
      networkBorderGroup: s.string(),
    }),
  ),
});

export function canonicalVpc(spec: VpcSpec, report: Reporter): VpcSpec {
  for (const [index, block] of spec.cidrBlocks.entries()) {
    if (!/\/(1[6-9]|2[0-8])$/.test(block)) report.error(['spec', 'cidrBlocks', index], 'must be between /16 and /28');
  }
  const [primary, ...others] = spec.cidrBlocks;
  if (primary === undefined) {
    if (!spec.ipv4IPAMPoolID) report.error(['spec', 'cidrBlocks'], 'must not be empty unless ipv4IPAMPoolID is set');
    return spec;
  }
  return { ...spec, cidrBlocks: [primary, ...asSet(others.filter((block) => block !== primary))] };
}
