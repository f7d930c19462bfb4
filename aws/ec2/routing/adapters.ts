import {
  dhcpOptions,
  isRegionDefault,
  type DhcpOptionsSpec,
  type RawDhcpOptions,
} from '../../../core/ec2/routing/dhcp-options.ts';
import { networkAcl } from '../../../core/ec2/routing/network-acl/kind.ts';
import type { NetworkAclSpec } from '../../../core/ec2/routing/network-acl/schema.ts';
import type { RawNetworkAcl } from '../../../core/ec2/routing/network-acl/update.ts';
import { routeTable } from '../../../core/ec2/routing/route-table/kind.ts';
import type { RawRouteTable } from '../../../core/ec2/routing/route-table/observe.ts';
import type { RouteTableSpec } from '../../../core/ec2/routing/route-table/schema.ts';
import { sameValue } from '../../../core/values.ts';
import type { Adapter } from '../../adapter.ts';
import type { Gateway } from '../../gateway.ts';
import { described, listing, lookup } from '../describe.ts';
import { routeTables, vpcs } from '../listings.ts';
import { egressOnlyGatewayAdapter, elasticIpAdapter, internetGatewayAdapter, natGatewayAdapter } from './gateways.ts';
import { subnetsOfTable, usersOfTable } from './dependents.ts';
import { transitAttachmentAdapter, transitGatewayAdapter } from './transit.ts';

const acls = listing('DescribeNetworkAcls', (page) => page.NetworkAcls, 1000);
const aclsIn = lookup(acls, 'vpc-id', (acl) => acl.VpcId);
const aclsOf = lookup(acls, 'association.subnet-id', (acl) => acl.Associations?.map(({ SubnetId }) => SubnetId));
const vpcsById = lookup(vpcs, 'vpc-id', (vpc) => vpc.VpcId);
const vpcsUsing = lookup(vpcs, 'dhcp-options-id', (vpc) => vpc.DhcpOptionsId);

const routeTableAdapter: Adapter<RouteTableSpec, RawRouteTable> = {
  kind: routeTable,
  ...described({ source: routeTables, idFilter: 'route-table-id', idOf: (raw) => raw.RouteTableId }),
  complete: async (aws, raw, { spec }) =>
    spec ? raw : { ...raw, vanishedSubnets: (await subnetsOfTable(aws, raw)).vanished },
  dependents: (aws, { raw = {} }) => usersOfTable(aws, raw),
};

const networkAclAdapter: Adapter<NetworkAclSpec, RawNetworkAcl> = {
  kind: networkAcl,
  ...described({ source: acls, idFilter: undefined, idOf: (raw) => raw.NetworkAclId }),

  async complete(aws, raw, { spec }) {
    const isSettled = spec && sameValue(spec.associations, networkAcl.observe(raw).spec.associations);
    return isSettled ? raw : { ...raw, vpcAcls: await aclsIn(aws, raw.VpcId ?? '') };
  },
  dependents: async (_aws, { raw: { IsDefault, VpcId: id = '' } = {} }) =>
    IsDefault ? [{ id, description: `VPC ${id} (this is its default ACL)` }] : [],
};

const dhcpOptionsAdapter: Adapter<DhcpOptionsSpec, RawDhcpOptions> = {
  kind: dhcpOptions,
  ...described({
    source: listing('DescribeDhcpOptions', (page) => page.DhcpOptions, 1000),
    idFilter: 'dhcp-options-id',
    idOf: (raw) => raw.DhcpOptionsId,
  }),
  complete: async (aws, raw) => ({
    ...raw,
    vpcs: (await vpcsUsing(aws, raw.DhcpOptionsId ?? '')).map(({ VpcId = '' }) => VpcId),
  }),
};

export async function customAclOf(aws: Gateway, subnet: string): Promise<string | undefined> {
  return (await aclsOf(aws, subnet)).find(({ IsDefault }) => !IsDefault)?.NetworkAclId;
}

export async function customOptionsOf(aws: Gateway, vpc: string): Promise<string | undefined> {
  const [{ DhcpOptionsId: id = 'default' } = {}] = await vpcsById(aws, vpc);
  const options = id === 'default' ? undefined : await dhcpOptionsAdapter.get(aws, { id });
  return options && !isRegionDefault(dhcpOptions.observe(options).spec) ? id : undefined;
}

export const routingAdapters: Adapter[] = [
  routeTableAdapter,
  internetGatewayAdapter,
  egressOnlyGatewayAdapter,
  natGatewayAdapter,
  elasticIpAdapter,
  networkAclAdapter,
  dhcpOptionsAdapter,
  transitGatewayAdapter,
  transitAttachmentAdapter,
];
