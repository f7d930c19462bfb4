import { contains, overlap, parseCidr } from '../cidr.ts';
import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { amend, existing, prefixOf, select, type Kind } from './kinds.ts';
import { ipv4Blocks, ipv6Blocks, onlyAttribute, refuseIfHeld, sizedBlock, vpcKind, vpcOf } from './vpcs.ts';

// moto prints a Python dictionary for this state.
const withState = (association: any, State: string) => ({ ...association, Ipv6CidrBlockState: { State } });
const inState = (output: any, state: string) => ({
  ...output,
  Ipv6CidrBlockAssociation: withState(output.Ipv6CidrBlockAssociation, state),
});

export const subnetKind: Kind = {
  resourceType: 'subnet',
  idPrefix: 'subnet',
  id: 'SubnetId',
  notFound: 'InvalidSubnetID.NotFound',
  describe: { operation: 'DescribeSubnets', ids: 'SubnetIds', list: 'Subnets' },
  create: { operation: 'CreateSubnet', result: 'Subnet' },
  idFilter: 'subnet-id',
  filters: {
    'availability-zone': (subnet) => subnet.AvailabilityZone,
    'availability-zone-id': (subnet) => subnet.AvailabilityZoneId,
    cidr: (subnet) => subnet.CidrBlock,
    'cidr-block': (subnet) => subnet.CidrBlock,
    cidrBlock: (subnet) => subnet.CidrBlock,
    'default-for-az': (subnet) => subnet.DefaultForAz,
    'ipv6-cidr-block-association.ipv6-cidr-block': ipv6Blocks,
    'owner-id': (subnet) => subnet.OwnerId,
    state: (subnet) => subnet.State,
    'vpc-id': (subnet) => subnet.VpcId,
  },
  correct: (subnet) => ({
    ...subnet,
    State: 'available',
    Ipv6CidrBlockAssociationSet: (subnet.Ipv6CidrBlockAssociationSet ?? []).map((each) =>
      withState(each, 'associated'),
    ),
    EnableDns64: false,
    Ipv6Native: false,
    MapCustomerOwnedIpOnLaunch: false,
    PrivateDnsNameOptionsOnLaunch: {
      HostnameType: 'ip-name',
      EnableResourceNameDnsARecord: false,
      EnableResourceNameDnsAAAARecord: false,
    },
  }),
  pending: { State: 'pending' },
  changedBy: /^DisassociateSubnetCidrBlock$/,
};

const subnetsIn = async (context: Context, vpcId: string) => [
  ...(await select(context.at(), subnetKind, { matches: (subnet) => subnet.VpcId === vpcId })).values(),
];

async function freeIpv6Block(context: Context, vpcId: string, text: string) {
  const cidr = parseCidr(text);
  if (cidr?.family !== 6) fail('InvalidParameterValue', `Value (${text}) for parameter ipv6CidrBlock is invalid.`);
  const inVpc = ipv6Blocks(await vpcOf(context, vpcId)).some((block) => contains(block, text));
  if (!inVpc || cidr.length > 64 || cidr.length % 4 !== 0)
    fail('InvalidSubnet.Range', `The IPv6 CIDR '${text}' is invalid.`);
  if ((await subnetsIn(context, vpcId)).flatMap(ipv6Blocks).some((block) => overlap(block, text))) {
    fail('InvalidSubnet.Conflict', `The IPv6 CIDR '${text}' conflicts with another subnet`);
  }
  return cidr.network;
}

const dnsOptions = {
  PrivateDnsHostnameTypeOnLaunch: 'HostnameType',
  EnableResourceNameDnsARecordOnLaunch: 'EnableResourceNameDnsARecord',
  EnableResourceNameDnsAAAARecordOnLaunch: 'EnableResourceNameDnsAAAARecord',
};
const needIpv6 = new Set(['AssignIpv6AddressOnCreation', 'EnableResourceNameDnsAAAARecordOnLaunch']);

const ipv6Only = {
  CidrBlock: undefined,
  Ipv6Native: true,
  AssignIpv6AddressOnCreation: true,
  AvailableIpAddressCount: 0,
  PrivateDnsNameOptionsOnLaunch: {
    HostnameType: 'resource-name',
    EnableResourceNameDnsARecord: false,
    EnableResourceNameDnsAAAARecord: true,
  },
};

export const subnets: Module = {
  service: 'ec2',
  kinds: [subnetKind],
  holders: async (id, context) =>
    prefixOf(id) === 'vpc' ? (await subnetsIn(context, id)).map(({ SubnetId }) => SubnetId) : [],
  operations: {
    async CreateSubnet(input, context, next) {
      const { VpcId, Ipv6Native, OutpostArn } = input;
      await vpcOf(context, VpcId);
      if (Ipv6Native && input.CidrBlock) fail('InvalidParameterCombination', 'An IPv6-only subnet has no IPv4 CIDR');
      const needed = Ipv6Native ? 'Ipv6CidrBlock' : 'CidrBlock';
      if (!input[needed]) fail('MissingParameter', `The request must contain the parameter ${needed}`);
      const output = await next({
        ...input,
        CidrBlock: input.CidrBlock && sizedBlock(input.CidrBlock, 'InvalidSubnet.Range'),
        Ipv6CidrBlock: input.Ipv6CidrBlock && (await freeIpv6Block(context, VpcId, input.Ipv6CidrBlock)),
      });
      amend(context, output.Subnet.SubnetId, { OutpostArn, ...(Ipv6Native && ipv6Only) });
      return output;
    },

    async AssociateSubnetCidrBlock(input, context, next) {
      const subnet = await existing(context, subnetKind, input.SubnetId);
      if (ipv6Blocks(subnet).length > 0) fail('CidrLimitExceeded', 'A subnet can have only one IPv6 CIDR block');
      const Ipv6CidrBlock = await freeIpv6Block(context, subnet.VpcId, input.Ipv6CidrBlock);
      return inState(await next({ ...input, Ipv6CidrBlock }), 'associating');
    },

    async DisassociateSubnetCidrBlock(input, context, next) {
      const holds = ({ AssociationId }) => AssociationId === input.AssociationId;
      const matches = (subnet) => subnet.AssignIpv6AddressOnCreation && subnet.Ipv6CidrBlockAssociationSet.some(holds);
      if ((await select(context.at(), subnetKind, { matches })).size > 0) {
        fail('InvalidParameterValue', 'The block cannot be removed while addresses are assigned on creation');
      }
      return inState(await next(input), 'disassociating');
    },

    async ModifySubnetAttribute(input, context, next) {
      const { SubnetId, CustomerOwnedIpv4Pool, ...attributes } = input;
      const subnet = await existing(context, subnetKind, SubnetId);
      const [name, given] = onlyAttribute(attributes);
      const value = typeof given === 'object' ? given.Value : given;
      if (value && needIpv6.has(name) && ipv6Blocks(subnet).length === 0) {
        fail('InvalidParameterValue', `${name} cannot be set on a subnet without an IPv6 CIDR block`);
      }
      // moto's instances need this one; it forgets or refuses most of the others.
      if (name === 'MapPublicIpOnLaunch') await next(input);
      const options = { ...subnet.PrivateDnsNameOptionsOnLaunch, [dnsOptions[name]]: value };
      amend(context, SubnetId, name in dnsOptions ? { PrivateDnsNameOptionsOnLaunch: options } : { [name]: value });
      if (name === 'MapCustomerOwnedIpOnLaunch') amend(context, SubnetId, { CustomerOwnedIpv4Pool });
    },

    async DeleteSubnet(input, context, next) {
      await existing(context, subnetKind, input.SubnetId);
      await refuseIfHeld(context, 'subnet', input.SubnetId);
      return next(input);
    },

    async DisassociateVpcCidrBlock(input, context, next) {
      for (const vpc of (await select(context.at(), vpcKind)).values()) {
        const associations = [...(vpc.CidrBlockAssociationSet ?? []), ...(vpc.Ipv6CidrBlockAssociationSet ?? [])];
        const association = associations.find(({ AssociationId }) => AssociationId === input.AssociationId);
        const block = association?.CidrBlock ?? association?.Ipv6CidrBlock;
        if (block === vpc.CidrBlock || ![...ipv4Blocks(vpc), ...ipv6Blocks(vpc)].includes(block)) continue;
        const used = (await subnetsIn(context, vpc.VpcId)).flatMap((subnet) => [
          subnet.CidrBlock,
          ...ipv6Blocks(subnet),
        ]);
        if (used.some((each) => each && contains(block, each))) {
          fail('InvalidCidrBlock.InUse', `The vpc ${vpc.VpcId} currently has a subnet within CIDR block ${block}`);
        }
      }
      return next(input);
    },
  },
};
