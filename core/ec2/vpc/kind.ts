import type { CreateVpcResult } from '@aws-sdk/client-ec2';
import type { Kind } from '../../kind.ts';
import { ec2Step, retagEc2, tagSpecifications } from '../calls.ts';
import { statusColumn } from '../fields.ts';
import { observeVpc, type RawVpc } from './observe.ts';
import { canonicalVpc, vpcSpec, vpcStatus, type VpcSpec } from './schema.ts';
import { updateVpc } from './update.ts';

export const vpc: Kind<VpcSpec, RawVpc> = {
  name: 'VPC',
  service: 'ec2',
  plural: 'vpcs',
  description: 'A virtual private cloud.',
  spec: vpcSpec,
  status: vpcStatus,
  idField: 'vpcID',
  columns: [statusColumn('ID', 'vpcID'), statusColumn('state', 'state')],

  canonicalize: canonicalVpc,
  defaults: () => ({ enableDNSSupport: true, enableDNSHostnames: false }),
  resets: { instanceTenancy: 'default', enableNetworkAddressUsageMetrics: false, amazonProvidedIPv6CIDRBlock: false },
  fixed: [],
  createOnly: [
    'ipv4IPAMPoolID',
    'ipv4NetmaskLength',
    'ipv6CIDRBlock',
    'ipv6CIDRBlockNetworkBorderGroup',
    'ipv6IPAMPoolID',
    'ipv6NetmaskLength',
    'ipv6Pool',
  ],

  observe: observeVpc,
  statusOf: ({ spec: { disallowSecurityGroupDefaultRules: gone } }) => ({
    securityGroupDefaultRulesExist: gone === undefined ? undefined : !gone,
  }),

  create: (spec, { tags }) => ({
    step: ec2Step(
      'CreateVpc',
      {
        CidrBlock: spec.cidrBlocks[0],
        InstanceTenancy: spec.instanceTenancy,
        AmazonProvidedIpv6CidrBlock: spec.amazonProvidedIPv6CIDRBlock,
        Ipv4IpamPoolId: spec.ipv4IPAMPoolID,
        // AWS takes a block or a size; ACK wrote the allocated block into specs that gave a size.
        Ipv4NetmaskLength: spec.cidrBlocks.length > 0 ? undefined : spec.ipv4NetmaskLength,
        Ipv6CidrBlock: spec.ipv6CIDRBlock,
        Ipv6CidrBlockNetworkBorderGroup: spec.ipv6CIDRBlockNetworkBorderGroup,
        Ipv6IpamPoolId: spec.ipv6IPAMPoolID,
        Ipv6NetmaskLength: spec.ipv6NetmaskLength,
        Ipv6Pool: spec.ipv6Pool,
        TagSpecifications: tagSpecifications('vpc', tags),
      },
      { description: `create VPC ${spec.cidrBlocks[0] ?? `from ${spec.ipv4IPAMPoolID}`}` },
    ),
    repeatable: false,
    identify: (output: CreateVpcResult) => ({ id: output.Vpc?.VpcId }),
    initial: {
      cidrBlocks: spec.cidrBlocks.slice(0, 1),
      instanceTenancy: spec.instanceTenancy,
      amazonProvidedIPv6CIDRBlock: spec.amazonProvidedIPv6CIDRBlock,
    },
  }),
  update: updateVpc,
  retag: retagEc2,
  remove: ({ id }) => [ec2Step('DeleteVpc', { VpcId: id }, { description: `delete VPC ${id}` })],
};
