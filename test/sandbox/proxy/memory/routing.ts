import { filterMatcher } from '../ec2/filters.ts';
import { ipv4Blocks } from '../ec2/vpcs.ts';
import { fail } from '../errors.ts';

/** What the other kinds need of a region's VPCs and subnets. */
export interface Networks {
  OwnerId: string;
  vpcs: Map<string, any>;
  subnets: Map<string, any>;
  newId: (prefix: string) => string;
}

function resources(noun: string, notFound: string) {
  const items = new Map<string, any>();
  const get = (id: string) => items.get(id) ?? fail(notFound, `The ${noun} ID '${id}' does not exist`);
  return {
    get,
    all: () => [...items.values()],
    put: (id: string, members: object) => items.set(id, { ...items.get(id), ...members }).get(id),
    delete(id: string) {
      get(id);
      items.delete(id);
    },
  };
}

/** Route tables and network ACLs. The proxy holds their routes, entries and associations. */
export function tablesAndAcls({ OwnerId, vpcs, newId }: Networks) {
  const tables = resources('routeTable', 'InvalidRouteTableID.NotFound');
  const acls = resources('networkAcl', 'InvalidNetworkAclID.NotFound');
  const withLocalRoutes = (table: any) => ({
    ...table,
    OwnerId,
    Routes: ipv4Blocks(vpcs.get(table.VpcId)).map((DestinationCidrBlock) => ({
      DestinationCidrBlock,
      GatewayId: 'local',
      Origin: 'CreateRouteTable',
      State: 'active',
    })),
  });
  function mainTableOf(VpcId: string) {
    const RouteTableId = VpcId.replace('vpc', 'rtb');
    const RouteTableAssociationId = VpcId.replace('vpc', 'rtbassoc');
    const association = {
      Main: true,
      RouteTableId,
      RouteTableAssociationId,
      AssociationState: { State: 'associated' },
    };
    return { RouteTableId, VpcId, Associations: [association] };
  }
  const defaultAclOf = (VpcId: string) => ({
    NetworkAclId: VpcId.replace('vpc', 'acl'),
    VpcId,
    OwnerId,
    IsDefault: true,
  });

  return {
    CreateRouteTable({ VpcId }) {
      const RouteTableId = newId('rtb');
      return { RouteTable: withLocalRoutes(tables.put(RouteTableId, { RouteTableId, VpcId })) };
    },
    DescribeRouteTables: () => ({
      RouteTables: [...Array.from(vpcs.keys(), mainTableOf), ...tables.all()].map(withLocalRoutes),
    }),
    DeleteRouteTable: ({ RouteTableId }) => tables.delete(RouteTableId),

    CreateNetworkAcl({ VpcId }) {
      const NetworkAclId = newId('acl');
      return { NetworkAcl: acls.put(NetworkAclId, { NetworkAclId, VpcId, OwnerId, IsDefault: false }) };
    },
    DescribeNetworkAcls: () => ({ NetworkAcls: [...Array.from(vpcs.keys(), defaultAclOf), ...acls.all()] }),
    DeleteNetworkAcl: ({ NetworkAclId }) => acls.delete(NetworkAclId),

    DeleteVpc({ VpcId }) {
      if (tables.all().some((table) => table.VpcId === VpcId)) {
        fail('DependencyViolation', `The vpc '${VpcId}' has dependencies and cannot be deleted.`);
      }
      vpcs.delete(VpcId);
    },
  };
}

/** Internet gateways and DHCP options. */
export function gatewaysAndOptions({ OwnerId, vpcs, newId }: Networks) {
  const gateways = resources('internetGateway', 'InvalidInternetGatewayID.NotFound');
  const options = resources('dhcpOptions', 'InvalidDhcpOptionID.NotFound');
  const vpcOf = (id: string) => gateways.get(id).Attachments[0]?.VpcId;

  return {
    CreateInternetGateway() {
      const InternetGatewayId = newId('igw');
      return { InternetGateway: gateways.put(InternetGatewayId, { InternetGatewayId, OwnerId, Attachments: [] }) };
    },
    DescribeInternetGateways: () => ({ InternetGateways: gateways.all() }),
    AttachInternetGateway({ InternetGatewayId: id, VpcId }) {
      if (!vpcs.has(VpcId)) fail('InvalidVpcID.NotFound', `The vpc ID '${VpcId}' does not exist`);
      if (vpcOf(id)) fail('Resource.AlreadyAssociated', `resource ${id} is already attached to network ${vpcOf(id)}`);
      gateways.put(id, { Attachments: [{ VpcId, State: 'available' }] });
    },
    DetachInternetGateway({ InternetGatewayId: id, VpcId }) {
      if (vpcOf(id) !== VpcId) fail('Gateway.NotAttached', `resource ${id} is not attached to network ${VpcId}`);
      gateways.put(id, { Attachments: [] });
    },
    DeleteInternetGateway({ InternetGatewayId: id }) {
      if (vpcOf(id)) fail('DependencyViolation', `The internetGateway '${id}' has dependencies and cannot be deleted.`);
      gateways.delete(id);
    },

    CreateDhcpOptions() {
      const DhcpOptionsId = newId('dopt');
      return { DhcpOptions: options.put(DhcpOptionsId, { DhcpOptionsId, OwnerId }) };
    },
    DescribeDhcpOptions: () => ({ DhcpOptions: options.all() }),
    DeleteDhcpOptions: ({ DhcpOptionsId }) => options.delete(DhcpOptionsId),
  };
}

const INTERFACE_FILTERS = {
  'group-id': (each) => each.Groups.map(({ GroupId }) => GroupId),
  'network-interface-id': (each) => each.NetworkInterfaceId,
  'subnet-id': (each) => each.SubnetId,
  'vpc-id': (each) => each.VpcId,
};

/** Elastic addresses and network interfaces, of which the proxy makes its NAT gateways. */
export function addressesAndInterfaces({ OwnerId, subnets, newId }: Networks) {
  const addresses = resources('allocation', 'InvalidAllocationID.NotFound');
  const interfaces = resources('networkInterface', 'InvalidNetworkInterfaceID.NotFound');
  let hosts = 0;

  return {
    AllocateAddress() {
      const AllocationId = newId('eipalloc');
      return addresses.put(AllocationId, { AllocationId, Domain: 'vpc', PublicIp: `198.51.100.${++hosts}` });
    },
    DescribeAddresses: () => ({ Addresses: addresses.all() }),
    AssociateAddress: ({ AllocationId, NetworkInterfaceId }) =>
      addresses.put(addresses.get(AllocationId).AllocationId, { AssociationId: newId('eipassoc'), NetworkInterfaceId }),
    DisassociateAddress({ AssociationId }) {
      const address = addresses.all().find((each) => each.AssociationId === AssociationId);
      if (!address) fail('InvalidAssociationID.NotFound', `The association ID '${AssociationId}' does not exist`);
      addresses.put(address.AllocationId, { AssociationId: undefined, NetworkInterfaceId: undefined });
    },
    ReleaseAddress: ({ AllocationId }) => addresses.delete(AllocationId),

    CreateNetworkInterface({ SubnetId, Description, Groups = [] }) {
      const { VpcId, CidrBlock } =
        subnets.get(SubnetId) ?? fail('InvalidSubnetID.NotFound', `The subnet ID '${SubnetId}' does not exist`);
      const NetworkInterfaceId = newId('eni');
      const NetworkInterface = interfaces.put(NetworkInterfaceId, {
        NetworkInterfaceId,
        SubnetId,
        VpcId,
        OwnerId,
        Description,
        InterfaceType: 'interface',
        Status: 'available',
        PrivateIpAddress: CidrBlock?.replace(/(\d+)\/\d+$/, (_, first) => String(Number(first) + 4 + hosts++)),
        Groups: Groups.map((GroupId) => ({ GroupId })),
      });
      return { NetworkInterface };
    },
    DescribeNetworkInterfaces({ Filters = [] }) {
      const matches = filterMatcher(Filters, (name) => INTERFACE_FILTERS[name]);
      return { NetworkInterfaces: interfaces.all().filter(matches) };
    },
    DeleteNetworkInterface: ({ NetworkInterfaceId }) => interfaces.delete(NetworkInterfaceId),
  };
}
