import type { Kind } from '../kind.ts';
import * as s from '../schema/schema.ts';

export function ec2Target(kind: string, plural: string, statusField: string): s.Target {
  return { group: 'ec2.services.k8s.aws', kind, plural, field: `status.${statusField}` };
}

export const VPC = ec2Target('VPC', 'vpcs', 'vpcID');
export const SUBNET = ec2Target('Subnet', 'subnets', 'subnetID');
export const SECURITY_GROUP = ec2Target('SecurityGroup', 'securitygroups', 'id');
export const PREFIX_LIST = ec2Target('ManagedPrefixList', 'managedprefixlists', 'id');
export const ROUTE_TABLE = ec2Target('RouteTable', 'routetables', 'routeTableID');
export const VPC_ENDPOINT = ec2Target('VPCEndpoint', 'vpcendpoints', 'vpcEndpointID');
export const PEERING_CONNECTION = ec2Target('VPCPeeringConnection', 'vpcpeeringconnections', 'vpcPeeringConnectionID');
export const INSTANCE = ec2Target('Instance', 'instances', 'instanceID');
export const INTERNET_GATEWAY = ec2Target('InternetGateway', 'internetgateways', 'internetGatewayID');
export const EGRESS_ONLY_GATEWAY = ec2Target('EgressOnlyInternetGateway', 'egressonlyinternetgateways', 'id');
export const NAT_GATEWAY = ec2Target('NATGateway', 'natgateways', 'natGatewayID');
export const ELASTIC_IP = ec2Target('ElasticIPAddress', 'elasticipaddresses', 'allocationID');
export const TRANSIT_GATEWAY = ec2Target('TransitGateway', 'transitgateways', 'transitGatewayID');

/** An AWS id such as `vpc-0a1b2c3d`. */
export function idField(prefix: string, traits?: s.Traits): s.StringSchema & s.Of<string> {
  const pattern = { regex: new RegExp(`^${prefix}-[\\da-z]+$`), means: `an id that starts with ${prefix}-` };
  return s.string({ ...traits, pattern });
}

/** The fields of a kind that lives in one VPC. */
export const inVpc = {
  vpcID: idField('vpc', { description: 'The VPC, by id. Fixed.' }),
  vpcRef: s.reference(VPC, 'vpcID', { oneRequired: true, description: 'The VPC, by the name of its object. Fixed.' }),
};

export function statusColumn(name: string, statusField: string, type = 'string'): Kind['columns'][number] {
  return { name, type, jsonPath: `.status.${statusField}` };
}

/** The state of a CIDR block's association, as VPCs and subnets report it. */
export const blockState = s.object({ state: s.string(), statusMessage: s.string() });
