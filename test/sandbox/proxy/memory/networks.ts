import { contains, overlap } from '../cidr.ts';
import { ipv4Blocks } from '../ec2/vpcs.ts';
import { fail } from '../errors.ts';
import type { Place, Upstream } from '../model.ts';
import { randomHex } from '../random.ts';
import { addressesAndInterfaces, gatewaysAndOptions, tablesAndAcls } from './routing.ts';

/** One region's VPCs and subnets, with only the checks that the proxy leaves to moto. */
function networks({ account: OwnerId, region }: Place, random: () => number) {
  const newId = (prefix: string) => `${prefix}-0${randomHex(random, 16)}`;
  const vpcs = new Map<string, any>();
  const subnets = new Map<string, any>();
  const vpc = (id) => vpcs.get(id) ?? fail('InvalidVpcID.NotFound', `The vpc ID '${id}' does not exist`);
  const update = (items: Map<string, any>, id: string, members: object) =>
    items.set(id, { ...items.get(id), ...members });

  const ipv4 = (CidrBlock) => ({
    AssociationId: newId('vpc-cidr-assoc'),
    CidrBlock,
    CidrBlockState: { State: 'associated' },
  });
  const ipv6 = (owner: string, Ipv6CidrBlock = `2001:db8:1${randomHex(random, 3)}:100::/56`) => ({
    AssociationId: newId(`${owner}-cidr-assoc`),
    Ipv6CidrBlock,
    Ipv6CidrBlockState: { State: 'associated' },
  });

  function associate(items: Map<string, any>, id: string, association: any) {
    const member = association.CidrBlock ? 'CidrBlockAssociation' : 'Ipv6CidrBlockAssociation';
    update(items, id, { [`${member}Set`]: [...items.get(id)[`${member}Set`], association] });
    return { [member]: association };
  }

  function disassociate(items: Map<string, any>, AssociationId: string, notFound: string) {
    for (const [id, item] of items) {
      for (const member of ['CidrBlockAssociation', 'Ipv6CidrBlockAssociation']) {
        const found = item[`${member}Set`]?.find((each) => each.AssociationId === AssociationId);
        if (!found) continue;
        if (found === item.CidrBlockAssociationSet?.[0])
          fail('OperationNotPermitted', 'The primary CIDR block must stay');
        update(items, id, { [`${member}Set`]: item[`${member}Set`].filter((each) => each !== found) });
        return { [member]: found };
      }
    }
    return fail(notFound, `The CIDR block association '${AssociationId}' does not exist`);
  }

  const shared = { OwnerId, vpcs, subnets, newId };
  return {
    ...tablesAndAcls(shared),
    ...gatewaysAndOptions(shared),
    ...addressesAndInterfaces(shared),

    CreateVpc({ CidrBlock, InstanceTenancy = 'default', AmazonProvidedIpv6CidrBlock }) {
      const VpcId = newId('vpc');
      update(vpcs, VpcId, {
        VpcId,
        OwnerId,
        CidrBlock,
        InstanceTenancy,
        State: 'available',
        IsDefault: false,
        DhcpOptionsId: 'default',
        CidrBlockAssociationSet: [ipv4(CidrBlock)],
        Ipv6CidrBlockAssociationSet: AmazonProvidedIpv6CidrBlock ? [ipv6('vpc')] : [],
        defaultGroup: { VpcId, GroupId: newId('sg'), GroupName: 'default' },
      });
      return { Vpc: vpcs.get(VpcId) };
    },
    DescribeVpcs: () => ({ Vpcs: [...vpcs.values()] }),
    DescribeSecurityGroups: () => ({ SecurityGroups: [...vpcs.values()].map(({ defaultGroup }) => defaultGroup) }),
    // Twins of the proxy's groups and lists, which nothing here can use.
    CreateSecurityGroup: () => ({ GroupId: newId('sg') }),
    CreateManagedPrefixList: () => ({ PrefixList: { PrefixListId: newId('pl') } }),
    DeleteSecurityGroup: () => ({}),
    DeleteManagedPrefixList: () => ({}),
    ModifyVpcAttribute: ({ VpcId }) => void vpc(VpcId),
    ModifyVpcTenancy({ VpcId, InstanceTenancy }) {
      update(vpcs, vpc(VpcId).VpcId, { InstanceTenancy });
      return { ReturnValue: true };
    },
    AssociateVpcCidrBlock: ({ VpcId, CidrBlock }) => ({
      VpcId,
      ...associate(vpcs, VpcId, CidrBlock ? ipv4(CidrBlock) : ipv6('vpc')),
    }),
    DisassociateVpcCidrBlock: ({ AssociationId }) =>
      disassociate(vpcs, AssociationId, 'InvalidVpcCidrBlockAssociationID.NotFound'),

    CreateSubnet({
      VpcId,
      CidrBlock,
      Ipv6CidrBlock,
      AvailabilityZone = `${region}a`,
      AvailabilityZoneId = 'zone-az1',
    }) {
      if (CidrBlock && !ipv4Blocks(vpc(VpcId)).some((block) => contains(block, CidrBlock))) {
        fail('InvalidSubnet.Range', `The CIDR '${CidrBlock}' is invalid.`);
      }
      const taken = [...subnets.values()].filter((subnet) => subnet.VpcId === VpcId && subnet.CidrBlock);
      if (CidrBlock && taken.some((subnet) => overlap(subnet.CidrBlock, CidrBlock))) {
        fail('InvalidSubnet.Conflict', `The CIDR '${CidrBlock}' conflicts with another subnet`);
      }
      const SubnetId = newId('subnet');
      update(subnets, SubnetId, {
        SubnetId,
        SubnetArn: `arn:aws:ec2:${region}:${OwnerId}:subnet/${SubnetId}`,
        VpcId,
        OwnerId,
        CidrBlock,
        AvailabilityZone,
        AvailabilityZoneId,
        DefaultForAz: false,
        MapPublicIpOnLaunch: false,
        AssignIpv6AddressOnCreation: false,
        Ipv6CidrBlockAssociationSet: Ipv6CidrBlock ? [ipv6('subnet', Ipv6CidrBlock)] : [],
      });
      return { Subnet: subnets.get(SubnetId) };
    },
    DescribeSubnets: () => ({ Subnets: [...subnets.values()] }),
    ModifySubnetAttribute: () => ({}),
    AssociateSubnetCidrBlock: ({ SubnetId, Ipv6CidrBlock }) => ({
      SubnetId,
      ...associate(subnets, SubnetId, ipv6('subnet', Ipv6CidrBlock)),
    }),
    DisassociateSubnetCidrBlock: ({ AssociationId }) =>
      disassociate(subnets, AssociationId, 'InvalidSubnetCidrBlockAssociationID.NotFound'),
    DeleteSubnet: ({ SubnetId }) => void subnets.delete(SubnetId),

    GetCallerIdentity: () => ({ Account: OwnerId, Arn: `arn:aws:iam::${OwnerId}:user/sandbox`, UserId: 'sandbox' }),
  };
}

/** Stands in for moto. Kinds that it does not hold are listed as empty, and any other call is refused. */
export function networksInMemory(random: () => number): Upstream {
  const regions = new Map<string, ReturnType<typeof networks>>();
  return async (request) => {
    const key = `${request.account}/${request.region}`;
    if (!regions.has(key)) regions.set(key, networks(request, random));
    const operation = regions.get(key)[request.operation];
    if (operation) return operation(request.input) ?? {};
    if (request.operation.startsWith('Describe')) return {};
    throw new Error(`${request.operation} is not modelled in memory`);
  };
}
