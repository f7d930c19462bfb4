import { parseCidr } from '../../cidr.ts';
import { fail } from '../../errors.ts';
import type { Context, Module } from '../../model.ts';
import { existing, prefixOf, select, type Kind } from '../kinds.ts';
import { vpcOf } from '../vpcs.ts';

// moto keeps each ACL. The proxy holds the entries that were changed, and the subnets that have left the default ACL.
const entryStore = () => new Map<string, any[]>();
const placements = () => new Map<string, { NetworkAclId: string; NetworkAclAssociationId: string }>();

const everything = (RuleNumber: number, RuleAction: string) =>
  [false, true].map((Egress) => ({ RuleNumber, RuleAction, Egress, Protocol: '-1', CidrBlock: '0.0.0.0/0' }));

async function load(context: Context) {
  const [{ NetworkAcls = [] }, { Subnets = [] }, { Vpcs = [] }] = await Promise.all([
    context.moto('DescribeNetworkAcls'),
    context.moto('DescribeSubnets'),
    context.moto('DescribeVpcs'),
  ]);
  // AWS deletes a VPC's default ACL with it, and moto does not.
  const remains = ({ IsDefault, VpcId }) => !IsDefault || Vpcs.some((vpc) => vpc.VpcId === VpcId);
  return NetworkAcls.filter(remains).map((acl) => {
    const { NetworkAclId, IsDefault, VpcId } = acl;
    const initial = [...(IsDefault ? everything(100, 'allow') : []), ...everything(32767, 'deny')];
    // moto orders subnets by a zone that it picks at random, and a replay needs the same order each time.
    const Associations = Subnets.filter((subnet) => subnet.VpcId === VpcId)
      .sort((a, b) => String(a.CidrBlock).localeCompare(b.CidrBlock))
      .map(({ SubnetId }) => ({
        SubnetId,
        NetworkAclId: IsDefault ? NetworkAclId : undefined,
        NetworkAclAssociationId: SubnetId.replace('subnet', 'aclassoc'),
        ...context.state(placements).get(SubnetId),
      }))
      .filter((association) => association.NetworkAclId === NetworkAclId);
    return { ...acl, Entries: context.state(entryStore).get(NetworkAclId) ?? initial, Associations };
  });
}

const aclKind: Kind = {
  resourceType: 'network-acl',
  idPrefix: 'acl',
  id: 'NetworkAclId',
  notFound: 'InvalidNetworkAclID.NotFound',
  describe: { operation: 'DescribeNetworkAcls', ids: 'NetworkAclIds', list: 'NetworkAcls' },
  create: { operation: 'CreateNetworkAcl', result: 'NetworkAcl' },
  idFilter: 'network-acl-id',
  filters: {
    'association.subnet-id': (acl) => acl.Associations.map(({ SubnetId }) => SubnetId),
    default: (acl) => acl.IsDefault,
    'vpc-id': (acl) => acl.VpcId,
  },
  load,
  changedBy: /^ReplaceNetworkAclAssociation$/,
};

function entryIn({ RuleNumber, Egress, RuleAction, Protocol, CidrBlock, Ipv6CidrBlock, PortRange, IcmpTypeCode }: any) {
  if (!/^(-1|\d+)$/.test(Protocol)) fail('InvalidParameterValue', `Invalid value '${Protocol}' for IP protocol.`);
  if (!CidrBlock === !Ipv6CidrBlock) fail('InvalidParameterCombination', 'An entry has exactly one CIDR block');
  const block = parseCidr(CidrBlock ?? Ipv6CidrBlock)?.network ?? fail('InvalidParameterValue', 'The CIDR is invalid');
  const hasPorts = Protocol === '6' || Protocol === '17';
  const hasType = Protocol === '1' || (Protocol === '58' && Ipv6CidrBlock);
  return {
    RuleNumber,
    Egress,
    RuleAction,
    Protocol,
    [CidrBlock ? 'CidrBlock' : 'Ipv6CidrBlock']: block,
    ...(hasPorts && { PortRange: PortRange ?? fail('InvalidParameterValue', 'TCP and UDP need a port range') }),
    ...(hasType && { IcmpTypeCode: IcmpTypeCode ?? fail('InvalidParameterValue', 'ICMP needs a type and a code') }),
  };
}

/** The ACL's other entries, once the named one is known to be there or not. */
async function othersThan(context: Context, { NetworkAclId, RuleNumber, Egress }: any, isExpected: boolean) {
  const { Entries } = await existing(context, aclKind, NetworkAclId);
  if (RuleNumber < 1 || RuleNumber > 32766)
    fail('InvalidParameterValue', `Invalid value '${RuleNumber}' for ruleNumber`);
  const others = Entries.filter((entry) => entry.RuleNumber !== RuleNumber || entry.Egress !== Egress);
  const isThere = others.length < Entries.length;
  if (isThere && !isExpected)
    fail('NetworkAclEntryAlreadyExists', `The network acl entry ${RuleNumber} already exists.`);
  if (!isThere && isExpected)
    fail('InvalidNetworkAclEntry.NotFound', `There is no entry ${RuleNumber} in ${NetworkAclId}`);
  return others;
}

const putEntry = (replaces: boolean) => async (input, context: Context) => {
  const others = await othersThan(context, input, replaces);
  const isAlike = (entry) =>
    entry.RuleNumber < 32767 && entry.Egress === input.Egress && !entry.CidrBlock === !input.CidrBlock;
  if (others.filter(isAlike).length >= context.settings.entriesPerAcl) {
    fail('NetworkAclEntryLimitExceeded', 'The maximum number of network acl entries has been reached.');
  }
  context.state(entryStore).set(input.NetworkAclId, [...others, entryIn(input)]);
};

export const networkAcls: Module = {
  service: 'ec2',
  kinds: [aclKind],
  async holders(id, context) {
    const matches = ({ VpcId, IsDefault }) => VpcId === id && !IsDefault;
    return prefixOf(id) === 'vpc' ? [...(await select(context.at(), aclKind, { matches })).keys()] : [];
  },
  operations: {
    async CreateNetworkAcl(input, context, next) {
      await vpcOf(context, input.VpcId);
      return next(input);
    },

    async DeleteNetworkAcl(input, context, next) {
      const { NetworkAclId, IsDefault, Associations } = await existing(context, aclKind, input.NetworkAclId);
      if (IsDefault) fail('InvalidParameterValue', `cannot delete default network ACL ${NetworkAclId}`);
      if (Associations.length > 0) {
        fail('DependencyViolation', `The networkAcl '${NetworkAclId}' has dependencies and cannot be deleted.`);
      }
      return next(input);
    },

    CreateNetworkAclEntry: putEntry(false),
    ReplaceNetworkAclEntry: putEntry(true),
    async DeleteNetworkAclEntry(input, context) {
      context.state(entryStore).set(input.NetworkAclId, await othersThan(context, input, true));
    },

    async ReplaceNetworkAclAssociation({ AssociationId, NetworkAclId }, context) {
      const { VpcId } = await existing(context, aclKind, NetworkAclId);
      const association = (await load(context))
        .filter((acl) => acl.VpcId === VpcId)
        .flatMap((acl) => acl.Associations)
        .find((each) => each.NetworkAclAssociationId === AssociationId);
      if (!association) fail('InvalidAssociationID.NotFound', `The association ID '${AssociationId}' does not exist`);
      const NewAssociationId = `aclassoc-0${context.hex(16)}`;
      context.state(placements).set(association.SubnetId, { NetworkAclId, NetworkAclAssociationId: NewAssociationId });
      return { NewAssociationId };
    },
  },
};
