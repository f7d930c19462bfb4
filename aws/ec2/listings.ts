import type { NetworkInterface } from '@aws-sdk/client-ec2';
import type { Dependent } from '../../core/order/dependents.ts';
import { listing, lookup } from './describe.ts';

export const vpcs = listing('DescribeVpcs', (page) => page.Vpcs, 1000);
export const subnets = listing('DescribeSubnets', (page) => page.Subnets, 1000);
/** Small pages, because nothing else runs while one is parsed, and a thousand groups would take seconds. */
export const groups = listing('DescribeSecurityGroups', (page) => page.SecurityGroups, 125);
export const routeTables = listing('DescribeRouteTables', (page) => page.RouteTables, 100);
export const prefixLists = listing('DescribeManagedPrefixLists', (page) => page.PrefixLists, 100);
export const natGateways = listing('DescribeNatGateways', (page) => page.NatGateways, 1000);
export const interfaces = listing('DescribeNetworkInterfaces', (page) => page.NetworkInterfaces, 1000);

export const subnetsById = lookup(subnets, 'subnet-id', (subnet) => subnet.SubnetId);

export function interfaceDependent({
  NetworkInterfaceId: id = '',
  Description,
  Attachment,
}: NetworkInterface): Dependent {
  const user = Attachment?.InstanceId || Description;
  return { id, description: `network interface ${id}${user ? ` (${user})` : ''}` };
}
