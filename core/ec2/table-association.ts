import type { RouteTableAssociation } from '@aws-sdk/client-ec2';
import type { Live, TaggedSpec } from '../kind.ts';
import { KNOWN_LATER, type Step } from '../plan/plan.ts';
import { ec2Step } from './calls.ts';

type Routed = Live<TaggedSpec & { routeTables?: string[] }, { routeTableAssociation?: RouteTableAssociation }>;

/** Gives a subnet or a gateway its route table. One table is swapped for another in a single call. */
export function routeTableSteps(RouteTableId: string | undefined, live: Routed, as: 'SubnetId' | 'GatewayId'): Step[] {
  const actual = live.spec.routeTables?.[0];
  if (RouteTableId === actual) return [];
  const AssociationId = live.raw?.routeTableAssociation?.RouteTableAssociationId ?? KNOWN_LATER;
  const none = as === 'SubnetId' ? "the VPC's main route table" : 'no route table';
  const purpose = {
    description: `use ${RouteTableId ? `route table ${RouteTableId}` : none}`,
    changes: [{ field: 'routeTables', wanted: RouteTableId, actual }],
  };
  if (!RouteTableId) return [ec2Step('DisassociateRouteTable', { AssociationId }, purpose)];
  if (!actual) return [ec2Step('AssociateRouteTable', { [as]: live.id, RouteTableId }, purpose)];
  return [ec2Step('ReplaceRouteTableAssociation', { AssociationId, RouteTableId }, purpose)];
}
