import type { Route } from './schema.ts';

/** Each field of a route with its references resolved, and the SDK's name for it. */
export const DESTINATIONS = {
  destinationCIDRBlock: 'DestinationCidrBlock',
  destinationIPv6CIDRBlock: 'DestinationIpv6CidrBlock',
  destinationPrefixListID: 'DestinationPrefixListId',
} as const;

export const TARGETS = {
  gatewayID: 'GatewayId',
  natGatewayID: 'NatGatewayId',
  egressOnlyInternetGatewayID: 'EgressOnlyInternetGatewayId',
  transitGatewayID: 'TransitGatewayId',
  vpcPeeringConnectionID: 'VpcPeeringConnectionId',
  vpcEndpointID: 'VpcEndpointId',
  networkInterfaceID: 'NetworkInterfaceId',
  instanceID: 'InstanceId',
  carrierGatewayID: 'CarrierGatewayId',
  localGatewayID: 'LocalGatewayId',
  coreNetworkARN: 'CoreNetworkArn',
} as const;

/** The route's values for these fields, under the SDK's names. */
export function membersOf(route: Route, names: typeof DESTINATIONS | typeof TARGETS): Record<string, string> {
  const members = Object.entries(names).map(([field, member]) => [member, route[field as keyof Route]]);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

/** A CIDR, or the id of a prefix list. */
export function destinationOf(route: Route): string {
  return route.destinationCIDRBlock ?? route.destinationIPv6CIDRBlock ?? route.destinationPrefixListID ?? '';
}

/** Empty for a sort of target that the spec has no field for. */
export function targetOf(route: Route): string {
  return Object.values(membersOf(route, TARGETS))[0] ?? '';
}
