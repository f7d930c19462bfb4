import type { CreateRouteTableResult } from '@aws-sdk/client-ec2';
import { namedItems } from '../../../plan/effects.ts';
import { ec2Step, tagSpecifications } from '../../calls.ts';
import { ec2Kind } from '../../declare.ts';
import { setOrAbsent } from '../../difference.ts';
import { ROUTE_TABLE, statusColumn } from '../../fields.ts';
import { staticRoutesOf, type RawRouteTable } from './observe.ts';
import { destinationOf, targetOf } from './routes.ts';
import { canonicalRouteTable, routeTableSpec, routeTableStatus, type RouteTableSpec } from './schema.ts';
import { updateRoutes } from './update.ts';

export const routeTable = ec2Kind<RouteTableSpec, RawRouteTable>({
  target: ROUTE_TABLE,
  description: 'Where the traffic of subnets and gateways goes.',
  spec: routeTableSpec,
  status: routeTableStatus,
  columns: [statusColumn('ID', 'routeTableID')],

  canonicalize: canonicalRouteTable,
  fixed: ['vpcID'],
  plansAroundUnresolved: true,

  see: (raw) => ({ id: raw.RouteTableId, spec: { routes: setOrAbsent(staticRoutesOf(raw)) } }),
  create: ({ vpcID }, { tags, clientToken }) => ({
    step: ec2Step(
      'CreateRouteTable',
      { VpcId: vpcID, ClientToken: clientToken, TagSpecifications: tagSpecifications('route-table', tags) },
      { description: `create route table in ${vpcID}` },
    ),
    repeatable: true,
    identify: (output: CreateRouteTableResult) => ({ id: output.RouteTable?.RouteTableId }),
    initial: { vpcID },
  }),
  update: updateRoutes,
  itemsOf: ({ spec }) => ({
    routes: namedItems(spec.routes?.map((route) => `${destinationOf(route)} via ${targetOf(route)}`)),
  }),
  imported: ({ raw }) => (raw?.Associations?.some(({ Main }) => Main) ? { builtIn: "a VPC's main table" } : {}),
  remove: ({ id, raw }) => [
    // A subnet that still exists keeps its routes for as long as it does, even while it is being deleted.
    ...(raw?.Associations ?? [])
      .filter(({ SubnetId = '' }) => raw?.vanishedSubnets?.includes(SubnetId))
      .map(({ RouteTableAssociationId: AssociationId, SubnetId }) =>
        ec2Step('DisassociateRouteTable', { AssociationId }, { description: `forget deleted subnet ${SubnetId}` }),
      ),
    ec2Step('DeleteRouteTable', { RouteTableId: id }, { description: `delete route table ${id}` }),
  ],
});
