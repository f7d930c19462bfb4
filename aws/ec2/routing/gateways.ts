import type { Address, EgressOnlyInternetGateway, NatGateway } from '@aws-sdk/client-ec2';
import { egressOnlyGateway, type EgressOnlyGatewaySpec } from '../../../core/ec2/routing/egress-only-gateway.ts';
import { elasticIp, type ElasticIpSpec } from '../../../core/ec2/routing/elastic-ip.ts';
import {
  attachedVpcOf,
  internetGateway,
  type InternetGatewaySpec,
  type RawInternetGateway,
} from '../../../core/ec2/routing/internet-gateway.ts';
import { natGateway, type NatGatewaySpec } from '../../../core/ec2/routing/nat-gateway.ts';
import type { Adapter } from '../../adapter.ts';
import { tolerate } from '../../errors.ts';
import { described, listing, lookup } from '../describe.ts';
import { natGateways, subnetsById } from '../listings.ts';
import { ownersOf } from '../occupants.ts';
import { gatewayAssociation, routeDependents, tablesRoutingTo } from './dependents.ts';

const internetGateways = listing('DescribeInternetGateways', (page) => page.InternetGateways, 1000);
const gatewaysOf = lookup(internetGateways, 'attachment.vpc-id', attachedVpcOf);

export const internetGatewayAdapter: Adapter<InternetGatewaySpec, RawInternetGateway> = {
  kind: internetGateway,
  ...described({
    source: internetGateways,
    idFilter: 'internet-gateway-id',
    idOf: (raw) => raw.InternetGatewayId,
  }),

  async complete(aws, raw, { spec }) {
    const [id, vpcId] = [raw.InternetGatewayId ?? '', attachedVpcOf(raw)];
    const [routeTableAssociation, tables] = await Promise.all([
      gatewayAssociation(aws, id, vpcId),
      spec && spec.vpc !== vpcId ? tablesRoutingTo(aws, id, vpcId) : undefined,
    ]);
    return { ...raw, routeTableAssociation, routedFrom: tables?.map(({ RouteTableId = '' }) => RouteTableId).sort() };
  },
  dependents: (aws, { id, spec }) => routeDependents(aws, id, spec.vpc),
};

export const egressOnlyGatewayAdapter: Adapter<EgressOnlyGatewaySpec, EgressOnlyInternetGateway> = {
  kind: egressOnlyGateway,
  ...described({
    source: listing('DescribeEgressOnlyInternetGateways', (page) => page.EgressOnlyInternetGateways, 255),
    idFilter: undefined,
    idOf: (raw) => raw.EgressOnlyInternetGatewayId,
  }),
  dependents: (aws, { id, spec }) => routeDependents(aws, id, spec.vpcID),
};

export const natGatewayAdapter: Adapter<NatGatewaySpec, NatGateway> = {
  kind: natGateway,
  ...described({ source: natGateways, idFilter: 'nat-gateway-id', idOf: (raw) => raw.NatGatewayId }),

  async facts(aws, { connectivityType, subnetID, vpcID }, live) {
    if (live || connectivityType === 'private') return {};
    const vpc = subnetID ? (await subnetsById(aws, subnetID))[0]?.VpcId : vpcID;
    const gateways = vpc ? await gatewaysOf(aws, vpc).catch(tolerate('denied')) : undefined;
    return gateways?.length === 0 ? { vpcWithoutGateway: vpc } : {};
  },
  dependents: (aws, { id, spec }) => routeDependents(aws, id, spec.vpcID),
};

export const elasticIpAdapter: Adapter<ElasticIpSpec, Address> = {
  kind: elasticIp,
  ...described({
    source: listing('DescribeAddresses', (page) => page.Addresses, undefined),
    idFilter: 'allocation-id',
    idOf: (raw) => raw.AllocationId,
  }),

  // In a default VPC, AWS releases an address that is in use.
  async dependents(aws, { raw: { InstanceId, NetworkInterfaceId } = {} }) {
    if (InstanceId) return [{ id: InstanceId, description: `instance ${InstanceId}` }];
    return NetworkInterfaceId ? ownersOf(aws, [{ NetworkInterfaceId }]) : [];
  },
};
