import { attachments } from './ec2/attachments.ts';
import { capacityReservations } from './ec2/capacity-reservations.ts';
import { describes, kindTreatment } from './ec2/describe.ts';
import { endpoints } from './ec2/endpoints.ts';
import { flowLogs } from './ec2/flow-logs.ts';
import { groups } from './ec2/groups.ts';
import { instances, instanceTagChecks } from './ec2/instances.ts';
import { launchTemplates } from './ec2/launch-templates.ts';
import { peerings } from './ec2/peerings.ts';
import { prefixLists } from './ec2/prefix-lists.ts';
import { requestChecks } from './ec2/requests.ts';
import { networkAcls } from './ec2/routing/acls.ts';
import { gateways } from './ec2/routing/gateways.ts';
import { natGateways } from './ec2/routing/nat.ts';
import { routeTables } from './ec2/routing/tables.ts';
import { transitGateways } from './ec2/routing/transit.ts';
import { rules } from './ec2/rules.ts';
import { spotRequests } from './ec2/spot.ts';
import { subnets } from './ec2/subnets.ts';
import { tags } from './ec2/tags.ts';
import { vpcs } from './ec2/vpcs.ts';
import type { Module } from './model.ts';
import { quotas } from './quotas.ts';
import { wafAttachments } from './wafv2/attachments.ts';
import { wafObjects } from './wafv2/objects.ts';
import { wafRequestChecks } from './wafv2/requests.ts';

/** A call passes through these from first to last, and reaches moto unless one of them answers it. */
export const modules: Module[] = [
  quotas,
  wafRequestChecks,
  wafObjects,
  wafAttachments,
  requestChecks,
  kindTreatment,
  instanceTagChecks,
  tags,
  // Before the modules whose calls leave routes and associations behind.
  routeTables,
  natGateways,
  gateways,
  networkAcls,
  transitGateways,
  vpcs,
  subnets,
  groups,
  rules,
  prefixLists,
  endpoints,
  peerings,
  flowLogs,
  launchTemplates,
  spotRequests,
  instances,
  capacityReservations,
  attachments,
  // Last, so that any module above can correct a Describe call.
  describes,
];
