import type { CreateInternetGatewayResult, InternetGateway, RouteTableAssociation } from '@aws-sdk/client-ec2';
import type { Live } from '../../kind.ts';
import type { PlanContext } from '../../plan/context.ts';
import type { PlanItem, Step } from '../../plan/plan.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { listed } from '../../values.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind } from '../declare.ts';
import { setOrAbsent } from '../difference.ts';
import { idField, INTERNET_GATEWAY, ROUTE_TABLE, statusColumn, VPC } from '../fields.ts';
import { routeTableSteps } from '../table-association.ts';
import { untilResolved } from './waiting.ts';

const gatewaySpec = s.object({
  vpc: idField('vpc', { description: 'The VPC to attach it to, by id.' }),
  vpcRef: s.reference(VPC, 'vpc'),
  routeTables: s.set(idField('rtb'), { maxItems: 1, description: 'The table that routes traffic as it comes in.' }),
  // That table leads to a firewall, whose subnet's own table leads back to this gateway.
  routeTableRefs: s.set(s.reference(ROUTE_TABLE, 'routeTables', { needs: 'id' }), { maxItems: 1 }),
  tags: tagsField,
});

export type InternetGatewaySpec = s.Infer<typeof gatewaySpec>;

export interface RawInternetGateway extends InternetGateway {
  routeTableAssociation?: RouteTableAssociation;
  /** The tables with a route to it. Read only when it has to leave its VPC. */
  routedFrom?: string[];
}

type LiveGateway = Live<InternetGatewaySpec, RawInternetGateway>;

export const attachmentsField = s.set(s.object({ vpcID: s.string(), state: s.string() }));

export function attachedVpcOf({ Attachments = [] }: Pick<InternetGateway, 'Attachments'>): string | undefined {
  return Attachments.find(({ State }) => State !== 'detached')?.VpcId;
}

export const internetGateway = ec2Kind<InternetGatewaySpec, RawInternetGateway>({
  target: INTERNET_GATEWAY,
  description: "A VPC's way to and from the internet.",
  spec: gatewaySpec,
  status: s.object({ internetGatewayID: s.string(), ownerID: s.string(), attachments: attachmentsField }),
  columns: [statusColumn('ID', 'internetGatewayID')],

  canonicalize(spec, report) {
    if ((spec.routeTables ?? spec.routeTableRefs) && !(spec.vpc ?? spec.vpcRef)) {
      report.error(['spec', 'vpcRef'], 'is required on a gateway with a route table, unless vpc is set');
    }
    return spec;
  },
  fixed: [],
  plansAroundUnresolved: true,

  see: (raw) => ({
    id: raw.InternetGatewayId,
    phase: raw.Attachments?.some(({ State }) => State === 'attaching' || State === 'detaching') ? 'pending' : 'ready',
    spec: { vpc: attachedVpcOf(raw), routeTables: setOrAbsent([raw.routeTableAssociation?.RouteTableId]) },
  }),
  create: (_spec, { tags }) => ({
    step: ec2Step(
      'CreateInternetGateway',
      { TagSpecifications: tagSpecifications('internet-gateway', tags) },
      { description: 'create internet gateway' },
    ),
    repeatable: false,
    identify: (output: CreateInternetGatewayResult) => ({ id: output.InternetGateway?.InternetGatewayId }),
    initial: {},
  }),
  update,
  remove: (live) => [
    ...detach(live),
    ec2Step(
      'DeleteInternetGateway',
      { InternetGatewayId: live.id },
      { description: `delete internet gateway ${live.id}` },
    ),
  ],
});

function update({ vpc, routeTables }: InternetGatewaySpec, live: LiveGateway, context: PlanContext): PlanItem[] {
  if (vpc === live.spec.vpc) return routeTableSteps(routeTables?.[0], live, 'GatewayId');
  const routedFrom = live.raw?.routedFrom ?? [];
  const message = `${live.id} stays attached to ${live.spec.vpc} while ${listed(routedFrom)} has a route to it. Remove those routes first, or revert the edit.`;
  const purpose = { description: `attach to ${vpc}`, changes: [{ field: 'vpc', wanted: vpc }] };
  return [
    ...untilResolved(vpc ? [vpc] : [], context),
    ...(routedFrom.length > 0 ? [{ reason: 'InUse', message } as const] : []),
    ...detach(live),
    ...(vpc ? [ec2Step('AttachInternetGateway', { InternetGatewayId: live.id, VpcId: vpc }, purpose)] : []),
    ...routeTableSteps(routeTables?.[0], { ...live, spec: {} }, 'GatewayId'),
  ];
}

function detach(live: LiveGateway): Step[] {
  const { vpc } = live.spec;
  const purpose = { description: `detach from ${vpc}`, changes: [{ field: 'vpc', actual: vpc }] };
  return [
    ...routeTableSteps(undefined, live, 'GatewayId'),
    ...(vpc ? [ec2Step('DetachInternetGateway', { InternetGatewayId: live.id, VpcId: vpc }, purpose)] : []),
  ];
}
