import { fail } from '../../errors.ts';
import type { Context, Module } from '../../model.ts';
import { amend, existing, prefixOf, select, type Kind } from '../kinds.ts';
import { vpcKind, vpcOf } from '../vpcs.ts';

const attachedVpcs = ({ Attachments = [] }) => Attachments.map(({ VpcId }) => VpcId);

export const internetGatewayKind: Kind = {
  resourceType: 'internet-gateway',
  idPrefix: 'igw',
  id: 'InternetGatewayId',
  notFound: 'InvalidInternetGatewayID.NotFound',
  describe: { operation: 'DescribeInternetGateways', ids: 'InternetGatewayIds', list: 'InternetGateways' },
  create: { operation: 'CreateInternetGateway', result: 'InternetGateway' },
  idFilter: 'internet-gateway-id',
  filters: { 'attachment.vpc-id': attachedVpcs },
  correct: (gateway) => ({ Attachments: [], ...gateway }),
};

const egressOnlyKind: Kind = {
  resourceType: 'egress-only-internet-gateway',
  idPrefix: 'eigw',
  id: 'EgressOnlyInternetGatewayId',
  notFound: 'InvalidGatewayID.NotFound',
  describe: {
    operation: 'DescribeEgressOnlyInternetGateways',
    ids: 'EgressOnlyInternetGatewayIds',
    list: 'EgressOnlyInternetGateways',
    omitsUnknown: true,
    pageSizes: [5, 255],
  },
  create: { operation: 'CreateEgressOnlyInternetGateway', result: 'EgressOnlyInternetGateway' },
};

export const addressKind: Kind = {
  resourceType: 'elastic-ip',
  idPrefix: 'eipalloc',
  id: 'AllocationId',
  notFound: 'InvalidAllocationID.NotFound',
  describe: { operation: 'DescribeAddresses', ids: 'AllocationIds', list: 'Addresses' },
  create: { operation: 'AllocateAddress', result: ({ AllocationId }) => [AllocationId] },
  idFilter: 'allocation-id',
  filters: { 'public-ip': (address) => address.PublicIp, 'instance-id': (address) => address.InstanceId },
  // moto gives empty text where AWS leaves a member out.
  correct: (address) => Object.fromEntries(Object.entries(address).filter(([, value]) => value !== '')),
};

const dhcpOptionsKind: Kind = {
  resourceType: 'dhcp-options',
  idPrefix: 'dopt',
  id: 'DhcpOptionsId',
  notFound: 'InvalidDhcpOptionID.NotFound',
  describe: { operation: 'DescribeDhcpOptions', ids: 'DhcpOptionsIds', list: 'DhcpOptions' },
  create: { operation: 'CreateDhcpOptions', result: 'DhcpOptions' },
  idFilter: 'dhcp-options-id',
};

export async function gatewaysOf(context: Context, vpcId: string, kind = internetGatewayKind) {
  return [...(await select(context.at(), kind, { matches: (each) => attachedVpcs(each).includes(vpcId) })).keys()];
}

/** Internet gateways, addresses and DHCP options, which moto keeps. */
export const gateways: Module = {
  service: 'ec2',
  kinds: [internetGatewayKind, egressOnlyKind, addressKind, dhcpOptionsKind],
  holders: async (id, context) =>
    prefixOf(id) === 'vpc'
      ? [...(await gatewaysOf(context, id)), ...(await gatewaysOf(context, id, egressOnlyKind))]
      : [],
  operations: {
    async AttachInternetGateway(input, context, next) {
      if ((await gatewaysOf(context, input.VpcId)).some((id) => id !== input.InternetGatewayId)) {
        fail('InvalidParameterValue', `Network ${input.VpcId} already has an internet gateway attached`);
      }
      return next(input);
    },

    async CreateEgressOnlyInternetGateway(input, context, next) {
      await vpcOf(context, input.VpcId);
      if ((await gatewaysOf(context, input.VpcId, egressOnlyKind)).length > 0) {
        fail('ResourceLimitExceeded', 'The maximum number of egress-only internet gateways has been reached.');
      }
      return next(input);
    },

    async AllocateAddress(input, context, next) {
      const output = await next(input);
      const { PublicIpv4Pool = 'amazon', NetworkBorderGroup = context.region, CustomerOwnedIpv4Pool } = input;
      amend(context, output.AllocationId, { PublicIpv4Pool, NetworkBorderGroup, CustomerOwnedIpv4Pool });
      return { ...output, PublicIpv4Pool, NetworkBorderGroup, CustomerOwnedIpv4Pool };
    },

    async ReleaseAddress({ AllocationId, NetworkBorderGroup }, context, next) {
      const address = await existing(context, addressKind, AllocationId);
      if ((NetworkBorderGroup ?? context.region) !== address.NetworkBorderGroup) {
        fail('InvalidAddress.NotFound', `Address '${address.PublicIp}' not found.`);
      }
      if (context.settings.lingeringAddresses.includes(AllocationId)) {
        fail('AuthFailure', 'You do not have permission to access the specified resource.');
      }
      if (address.AssociationId) fail('InvalidIPAddress.InUse', `Address ${address.PublicIp} is in use.`);
      return next({ AllocationId });
    },

    async CreateDhcpOptions(input, context, next) {
      // moto knows only some of the options.
      const output = await next({ DhcpConfigurations: [{ Key: 'domain-name', Values: ['unused'] }] });
      const DhcpConfigurations = input.DhcpConfigurations.map(({ Key, Values }) => ({
        Key,
        Values: Values.map((Value) => ({ Value })),
      }));
      amend(context, output.DhcpOptions.DhcpOptionsId, { DhcpConfigurations });
      return output;
    },

    async AssociateDhcpOptions({ DhcpOptionsId, VpcId }, context) {
      await vpcOf(context, VpcId);
      if (DhcpOptionsId !== 'default') await existing(context, dhcpOptionsKind, DhcpOptionsId);
      amend(context, VpcId, { DhcpOptionsId });
    },

    async DeleteDhcpOptions(input, context, next) {
      const matches = (vpc) => vpc.DhcpOptionsId === input.DhcpOptionsId;
      if ((await select(context.at(), vpcKind, { matches })).size > 0) {
        fail('DependencyViolation', `The dhcpOptions '${input.DhcpOptionsId}' has dependencies and cannot be deleted.`);
      }
      return next(input);
    },
  },
};
