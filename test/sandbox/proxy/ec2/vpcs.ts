import { overlap, parseCidr } from '../cidr.ts';
import { fail } from '../errors.ts';
import { holdersOf, type Context, type Module } from '../model.ts';
import { amend, existing, notFound, select, type Kind } from './kinds.ts';

const live = (associations: any[] = [], state: string) =>
  associations.filter((association) => association[state]?.State === 'associated');
export const ipv4Blocks = (vpc) => live(vpc.CidrBlockAssociationSet, 'CidrBlockState').map((each) => each.CidrBlock);
export const ipv6Blocks = (item) =>
  live(item.Ipv6CidrBlockAssociationSet, 'Ipv6CidrBlockState').map((each) => each.Ipv6CidrBlock);

export const vpcKind: Kind = {
  resourceType: 'vpc',
  idPrefix: 'vpc',
  id: 'VpcId',
  notFound: 'InvalidVpcID.NotFound',
  describe: { operation: 'DescribeVpcs', ids: 'VpcIds', list: 'Vpcs' },
  create: { operation: 'CreateVpc', result: 'Vpc' },
  idFilter: 'vpc-id',
  filters: {
    cidr: (vpc) => vpc.CidrBlock,
    'cidr-block': (vpc) => vpc.CidrBlock,
    'cidr-block-association.cidr-block': ipv4Blocks,
    'ipv6-cidr-block-association.ipv6-cidr-block': ipv6Blocks,
    'dhcp-options-id': (vpc) => vpc.DhcpOptionsId,
    'is-default': (vpc) => vpc.IsDefault,
    'owner-id': (vpc) => vpc.OwnerId,
    state: (vpc) => vpc.State,
  },
  pending: { State: 'pending' },
  changedBy: /^DisassociateVpcCidrBlock$/,
};

const knownVpcs = () => new Map<string, any>();

/** A VPC's blocks and default flag, remembered so that creating many groups does not wait for moto. */
export async function vpcOf(context: Context, id: string) {
  const known = context.state(knownVpcs);
  if (!known.has(id)) known.set(id, await existing(context, vpcKind, id));
  return known.get(id);
}

/** The block masked to its network address, if it has a size that VPCs and subnets allow. */
export function sizedBlock(text: string, rangeError: string) {
  const cidr = parseCidr(text);
  if (cidr?.family !== 4) {
    fail(
      'InvalidParameterValue',
      `Value (${text}) for parameter cidrBlock is invalid. This is not a valid CIDR block.`,
    );
  }
  if (cidr.length < 16 || cidr.length > 28) fail(rangeError, `The CIDR '${text}' is invalid.`);
  return cidr.network;
}

export function onlyAttribute(attributes: object) {
  const entries = Object.entries(attributes);
  if (entries.length !== 1) fail('InvalidParameterCombination', 'Exactly one attribute can be modified per call');
  return entries[0];
}

export async function refuseIfHeld(context: Context, noun: string, id: string) {
  if ((await holdersOf(id, context)).length > 0) {
    fail('DependencyViolation', `The ${noun} '${id}' has dependencies and cannot be deleted.`);
  }
}

const pools = () => ({ allocated: 0 });

/** moto has no IPAM, so every pool hands out blocks of 100.64.0.0/10. */
function blockOf(context: Context, { CidrBlock, Ipv4IpamPoolId, Ipv4NetmaskLength = 16 }: any) {
  if (!CidrBlock && !Ipv4IpamPoolId) fail('MissingParameter', 'Either cidrBlock or ipv4IpamPoolId is required');
  const block = CidrBlock ?? `100.${64 + (context.state(pools).allocated++ % 64)}.0.0/${Ipv4NetmaskLength}`;
  return sizedBlock(block, 'InvalidVpc.Range');
}

const wantsIpv6 = (input) => Boolean(input.AmazonProvidedIpv6CidrBlock || input.Ipv6Pool || input.Ipv6IpamPoolId);

export const vpcs: Module = {
  service: 'ec2',
  kinds: [vpcKind],
  async around(input, context, next) {
    const output = await next(input);
    if (/^(DeleteVpc|(Associate|Disassociate)VpcCidrBlock)$/.test(context.operation)) context.state(knownVpcs).clear();
    return output;
  },
  operations: {
    async CreateVpc(input, context, next) {
      const { vpcsPerRegion } = context.settings;
      if (vpcsPerRegion < Infinity && (await select(context.at(), vpcKind)).size >= vpcsPerRegion) {
        fail('VpcLimitExceeded', 'The maximum number of VPCs has been reached.');
      }
      const CidrBlock = blockOf(context, input);
      const output = await next({ ...input, CidrBlock, AmazonProvidedIpv6CidrBlock: wantsIpv6(input) || undefined });
      context.state(knownVpcs).set(output.Vpc.VpcId, output.Vpc);
      return output;
    },

    async AssociateVpcCidrBlock(input, context, next) {
      const vpc = await vpcOf(context, input.VpcId);
      if (wantsIpv6(input)) return next({ VpcId: input.VpcId, AmazonProvidedIpv6CidrBlock: true });
      const CidrBlock = blockOf(context, input);
      if (ipv4Blocks(vpc).some((block) => overlap(block, CidrBlock))) {
        fail('CidrConflict', `The CIDR '${CidrBlock}' conflicts with another CIDR of the VPC`);
      }
      return next({ VpcId: input.VpcId, CidrBlock });
    },

    async ModifyVpcAttribute(input, context, next) {
      const { VpcId, DryRun: _dryRun, ...attributes } = input;
      const [name, { Value }] = onlyAttribute(attributes);
      await next(input);
      amend(context, VpcId, { [name]: Value });
    },

    async DescribeVpcAttribute({ VpcId, Attribute }, context) {
      const vpc = (await select(context, vpcKind, { ids: [VpcId] })).get(VpcId) ?? notFound(vpcKind, VpcId);
      const name = Attribute[0].toUpperCase() + Attribute.slice(1);
      const defaults = {
        EnableDnsSupport: true,
        EnableDnsHostnames: vpc.IsDefault,
        EnableNetworkAddressUsageMetrics: false,
      };
      if (!(name in defaults))
        fail('InvalidParameterValue', `Value (${Attribute}) for parameter attribute is invalid.`);
      return { VpcId, [name]: { Value: vpc[name] ?? defaults[name] } };
    },

    async DeleteVpc(input, context, next) {
      await vpcOf(context, input.VpcId);
      await refuseIfHeld(context, 'vpc', input.VpcId);
      return next(input);
    },
  },
};
