import type { EC2 } from '@aws-sdk/client-ec2';
import type { KubeObject } from './kube.ts';
import { ec2Object, ref } from './manifests.ts';

export const internetGateway = (spec: KubeObject = {}) =>
  ec2Object('InternetGateway', 'main', { vpcRef: ref('main'), ...spec });

export const routeTable = (name: string, ...routes: KubeObject[]) =>
  ec2Object('RouteTable', name, { vpcRef: ref('main'), routes });

export const route = (destinationCIDRBlock: string, target: KubeObject) => ({ destinationCIDRBlock, ...target });

/** A public NAT gateway in the subnet `public`, with an address of the same name. */
export const natGateway = (name: string) => [
  ec2Object('ElasticIPAddress', name, {}),
  ec2Object('NATGateway', name, { subnetRef: ref('public'), allocationRef: ref(name) }),
];

export const networkAcl = (name: string, subnets: string[], ...entries: KubeObject[]) =>
  ec2Object('NetworkACL', name, {
    vpcRef: ref('main'),
    associations: subnets.map((subnet) => ({ subnetRef: ref(subnet) })),
    entries,
  });

export const dhcpOptions = (name: string, ...vpcs: string[]) =>
  ec2Object('DHCPOptions', name, {
    dhcpConfigurations: [{ key: 'domain-name-servers', values: ['10.0.0.9', '10.0.0.2'] }],
    vpcRefs: vpcs.map((each) => ref(each)),
  });

/** The S3 gateway endpoint of these tables. */
export const s3Endpoint = (name: string, ...tables: string[]) =>
  ec2Object('VPCEndpoint', name, {
    vpcRef: ref('main'),
    serviceName: 'com.amazonaws.us-east-1.s3',
    routeTableRefs: tables.map((table) => ref(table)),
  });

export const aclEntry = (ruleNumber: number, ruleAction: string, port: number, cidrBlock = '0.0.0.0/0') => ({
  ruleNumber,
  ruleAction,
  protocol: 'tcp',
  portRange: { from: port, to: port },
  cidrBlock,
});

/** A table's routes in AWS, as targets by destination. */
export async function routesOf(ec2: EC2, id: string): Promise<Record<string, string>> {
  const { RouteTables } = await ec2.describeRouteTables({ RouteTableIds: [id] });
  return Object.fromEntries(
    RouteTables[0].Routes.map((each) => [
      each.DestinationCidrBlock ?? each.DestinationIpv6CidrBlock ?? each.DestinationPrefixListId,
      each.GatewayId ??
        each.NatGatewayId ??
        each.EgressOnlyInternetGatewayId ??
        each.TransitGatewayId ??
        each.VpcPeeringConnectionId,
    ]),
  );
}

/** An ACL's inbound entries in AWS, in order, as text such as `100 allow 443`. */
export async function inboundEntriesOf(ec2: EC2, id: string): Promise<string[]> {
  const { NetworkAcls } = await ec2.describeNetworkAcls({ NetworkAclIds: [id] });
  return NetworkAcls[0].Entries.filter(({ Egress }) => !Egress)
    .sort((a, b) => a.RuleNumber - b.RuleNumber)
    .map(({ RuleNumber, RuleAction, PortRange }) => `${RuleNumber} ${RuleAction} ${PortRange?.From ?? 'all'}`);
}

const LISTINGS = {
  describeVpcs: 'VpcId',
  describeSubnets: 'SubnetId',
  describeSecurityGroups: 'GroupId',
  describeRouteTables: 'RouteTableId',
  describeInternetGateways: 'InternetGatewayId',
  describeEgressOnlyInternetGateways: 'EgressOnlyInternetGatewayId',
  describeNatGateways: 'NatGatewayId',
  describeAddresses: 'AllocationId',
  describeNetworkAcls: 'NetworkAclId',
  describeDhcpOptions: 'DhcpOptionsId',
  describeTransitGateways: 'TransitGatewayId',
  describeTransitGatewayVpcAttachments: 'TransitGatewayAttachmentId',
  describeVpcEndpoints: 'VpcEndpointId',
  describeVpcPeeringConnections: 'VpcPeeringConnectionId',
  describeFlowLogs: 'FlowLogId',
};

/** The ids of all the account's networking resources, apart from deleted ones that are still listed. */
export async function networkInventory(ec2: EC2): Promise<string[]> {
  const ids = [];
  for (const [call, id] of Object.entries(LISTINGS)) {
    const items = Object.values(await ec2[call]({})).find(Array.isArray) ?? [];
    ids.push(...items.filter((item) => !/^deleted$/i.test(item.State ?? item.Status?.Code)).map((item) => item[id]));
  }
  return ids.sort();
}
