import type { RouteTable, RouteTableAssociation } from '@aws-sdk/client-ec2';
import type { Dependent } from '../../../core/order/dependents.ts';
import type { Gateway } from '../../gateway.ts';
import { lookup } from '../describe.ts';
import { routeTables, subnetsById } from '../listings.ts';
import { occupantsOf, workloadsIn } from '../occupants.ts';

const tablesIn = lookup(routeTables, 'vpc-id', (table) => table.VpcId);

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
 * AWS deletes a target under its routes and leaves them to drop the traffic. So its tables hold it, and so does all
 * that they serve, down to the workloads behind a NAT gateway: a table that is being deleted stays for as long as those do.
 */
export async function routeDependents(aws: Gateway, target: string, vpcId: string | undefined): Promise<Dependent[]> {
  const dependents: Dependent[] = [];
  const targets = new Set([target]);
  // This also visits the targets that it adds.
  for (const next of targets) {
    for (const table of await tablesRoutingTo(aws, next, vpcId)) {
      const users = await usersOfTable(aws, table);
      const occupants = (await Promise.all(users.map(({ id }) => occupantsUnder(aws, id)))).flat();
      for (const { id } of occupants.filter((one) => /^(nat|vpce)-/.test(one.id))) targets.add(id);
      const { RouteTableId: id = '' } = table;
      const route = { id, description: `route table ${id} (it has a route to ${target})` };
      dependents.push(
        ...(next === target ? [route, ...users, ...occupants] : occupants.filter(({ isWorkload }) => isWorkload)),
      );
    }
  }
  return dependents.filter(({ id }) => id !== target);
}

async function occupantsUnder(aws: Gateway, user: string): Promise<Dependent[]> {
  if (user.startsWith('subnet-')) return occupantsOf(aws, 'subnet', user);
  // A main table serves whichever subnets have no other.
  return user.startsWith('vpc-') ? (await occupantsOf(aws, 'vpc', user)).filter(({ isWorkload }) => isWorkload) : [];
}

/** The workloads that an endpoint serves: those of its VPC, and of the subnets that use its tables. */
export async function servedByEndpoint(
  aws: Gateway,
  vpcId = '',
  tableIds: readonly string[] = [],
): Promise<Dependent[]> {
  const tables = tableIds.length > 0 ? await tablesIn(aws, vpcId) : [];
  const subnets = tables
    .filter(({ RouteTableId = '' }) => tableIds.includes(RouteTableId))
    .flatMap((table) => associationsOf(table).flatMap(({ SubnetId }) => SubnetId ?? []));
  const served = [workloadsIn(aws, 'vpc', vpcId), ...subnets.map((id) => workloadsIn(aws, 'subnet', id))];
  return (await Promise.all(served)).flat();
}
