import type { RouteTable, RouteTableAssociation } from '@aws-sdk/client-ec2';
import type { Dependent } from '../../adapter.ts';
import type { Gateway } from '../../gateway.ts';
import { lookup } from '../describe.ts';
import { routeTables, subnets } from '../listings.ts';

const tablesIn = lookup(routeTables, 'vpc-id', (table) => table.VpcId);
const subnetsById = lookup(subnets, 'subnet-id', (subnet) => subnet.SubnetId);

export function associationsOf({ Associations = [] }: RouteTable): RouteTableAssociation[] {
  return Associations.filter(({ AssociationState }) => !/^dis|^failed/.test(AssociationState?.State ?? ''));
}

/** The association that gives a subnet or a gateway its route table. */
export function associationIn(tables: readonly RouteTable[], id: string): RouteTableAssociation | undefined {
  return tables.flatMap(associationsOf).find(({ SubnetId, GatewayId }) => (SubnetId ?? GatewayId) === id);
}

export async function gatewayAssociation(
  aws: Gateway,
  id: string,
  vpcId?: string,
): Promise<RouteTableAssociation | undefined> {
  return vpcId ? associationIn(await tablesIn(aws, vpcId), id) : undefined;
}

/** The tables of a VPC that have a working route to a target. */
export async function tablesRoutingTo(aws: Gateway, target: string, vpcId: string | undefined): Promise<RouteTable[]> {
  const tables = vpcId ? await tablesIn(aws, vpcId) : [];
  return tables.filter(({ Routes = [] }) =>
    Routes.some((route) => route.State !== 'blackhole' && Object.values(route).includes(target)),
  );
}

/** Splits the subnets that a table lists by whether they still exist. */
export async function subnetsOfTable(
  aws: Gateway,
  table: RouteTable,
): Promise<{ present: string[]; vanished: string[] }> {
  const ids = associationsOf(table).flatMap(({ SubnetId }) => SubnetId ?? []);
  const found = await Promise.all(ids.map((id) => subnetsById(aws, id)));
  const present = ids.filter((_, index) => found[index]?.length);
  return { present, vanished: ids.filter((id) => !present.includes(id)) };
}

/** What a table serves. */
export async function usersOfTable(aws: Gateway, table: RouteTable): Promise<Dependent[]> {
  const { RouteTableId, VpcId = '' } = table;
  const { present } = await subnetsOfTable(aws, table);
  const others = associationsOf(table).flatMap(({ Main, GatewayId }) => {
    if (Main) return [{ id: VpcId, description: `VPC ${VpcId} (its main table is ${RouteTableId})` }];
    return GatewayId ? [{ id: GatewayId, description: `gateway ${GatewayId} (it uses ${RouteTableId})` }] : [];
  });
  return [...present.map((id) => ({ id, description: `subnet ${id} (it uses ${RouteTableId})` })), ...others];
}

/**
 * AWS deletes a target under its routes and leaves them to drop the traffic. So its tables hold it, and so does what
 * they serve, since a table that is being deleted stays for as long as that does.
 */
export async function routeDependents(aws: Gateway, target: string, vpcId: string | undefined): Promise<Dependent[]> {
  const tables = await tablesRoutingTo(aws, target, vpcId);
  const users = await Promise.all(tables.map((table) => usersOfTable(aws, table)));
  return [
    ...tables.map(({ RouteTableId: id = '' }) => ({
      id,
      description: `route table ${id} (it has a route to ${target})`,
    })),
    ...users.flat().filter(({ id }) => id !== target),
  ];
}
