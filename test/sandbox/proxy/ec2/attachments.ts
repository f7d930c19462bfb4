import type { Context, Module } from '../model.ts';
import { prefixOf } from './kinds.ts';
import { hasTwin } from './twins.ts';

const isGone = (state = '') => /^(deleted|terminated|failed|rejected)$/i.test(state);
const groupIds = (groups: any[] = []) => groups.map(({ GroupId }) => GroupId);
const list = async (context: Context, operation: string, member: string) =>
  (await context.call(operation))[member] ?? [];

/** Everything that sits in a subnet, as its id followed by the subnets and groups that it uses. */
async function occupants(context: Context): Promise<string[][]> {
  const [reservations, interfaces, endpoints, gateways, attached] = await Promise.all([
    list(context, 'DescribeInstances', 'Reservations'),
    list(context, 'DescribeNetworkInterfaces', 'NetworkInterfaces'),
    list(context, 'DescribeVpcEndpoints', 'VpcEndpoints'),
    list(context, 'DescribeNatGateways', 'NatGateways'),
    list(context, 'DescribeTransitGatewayVpcAttachments', 'TransitGatewayVpcAttachments'),
  ]);
  const instances = reservations.flatMap(({ Instances }) => Instances);
  // moto leaves behind the interfaces of what is gone, so those count only through their owner.
  const owned = new Set([
    ...instances.flatMap(({ NetworkInterfaces = [] }) => NetworkInterfaces.map((each) => each.NetworkInterfaceId)),
    ...endpoints.flatMap(({ NetworkInterfaceIds = [] }) => NetworkInterfaceIds),
    ...gateways.flatMap(({ NatGatewayAddresses = [] }) => NatGatewayAddresses.map((each) => each.NetworkInterfaceId)),
  ]);
  const living = (items) => items.filter(({ State }) => !isGone(State?.Name ?? State));
  return [
    ...interfaces
      .filter((each) => !owned.has(each.NetworkInterfaceId))
      .map((each) => [each.NetworkInterfaceId, each.SubnetId, ...groupIds(each.Groups)]),
    ...living(instances).map((each) => [
      each.InstanceId,
      each.SubnetId,
      ...groupIds(each.SecurityGroups),
      ...(each.NetworkInterfaces ?? []).flatMap(({ SubnetId, Groups }) => [SubnetId, ...groupIds(Groups)]),
    ]),
    ...living(endpoints).map((each) => [each.VpcEndpointId, ...(each.SubnetIds ?? []), ...groupIds(each.Groups)]),
    ...living(gateways).map((each) => [each.NatGatewayId, each.SubnetId]),
    ...living(attached).map((each) => [each.TransitGatewayAttachmentId, ...(each.SubnetIds ?? [])]),
  ];
}

/** What moto's resources hold on to, where moto itself would allow the delete. */
export const attachments: Module = {
  service: 'ec2',
  async holders(id, context) {
    const prefix = prefixOf(id);
    if (prefix === 'subnet' || (prefix === 'sg' && hasTwin(context, id))) {
      return (await occupants(context)).filter((ids) => ids.includes(id)).map(([holder]) => holder);
    }
    if (prefix !== 'pl' || !hasTwin(context, id)) return [];
    return (await list(context, 'DescribeRouteTables', 'RouteTables'))
      .filter(({ Routes = [] }) => Routes.some((route) => route.DestinationPrefixListId === id))
      .map(({ RouteTableId }) => RouteTableId);
  },
};
