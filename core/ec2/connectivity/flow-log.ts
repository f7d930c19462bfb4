import type { CreateFlowLogsResult, FlowLog } from '@aws-sdk/client-ec2';
import { withoutWildcard } from '../../log-groups.ts';
import type { Block } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { toAws } from '../../schema/to-aws.ts';
import { tagsField } from '../../tags.ts';
import { compact } from '../../values.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind } from '../declare.ts';
import { ec2Target, NAT_GATEWAY, SUBNET, TRANSIT_GATEWAY, VPC } from '../fields.ts';

const ROLE: s.Target = {
  group: 'iam.services.k8s.aws',
  kind: 'Role',
  plural: 'roles',
  field: 'status.ackResourceMetadata.arn',
};
const LOG_GROUP: s.Target = {
  group: 'cloudwatchlogs.services.k8s.aws',
  kind: 'LogGroup',
  plural: 'loggroups',
  field: 'spec.name',
};
const ATTACHMENT = ec2Target('TransitGatewayVPCAttachment', 'transitgatewayvpcattachments', 'id');

/** AWS does not report a flow log's resource type, but the resource's id tells. */
const TYPE_BY_PREFIX = {
  vpc: 'VPC',
  subnet: 'Subnet',
  eni: 'NetworkInterface',
  nat: 'RegionalNatGateway',
  tgw: 'TransitGateway',
  'tgw-attach': 'TransitGatewayAttachment',
} as const;
type ResourceType = (typeof TYPE_BY_PREFIX)[keyof typeof TYPE_BY_PREFIX];

const TYPE_BY_REFERENCE = {
  vpcRef: 'VPC',
  subnetRef: 'Subnet',
  natGatewayRef: 'RegionalNatGateway',
  transitGatewayRef: 'TransitGateway',
  transitGatewayAttachmentRef: 'TransitGatewayAttachment',
} as const;

const DEFAULT_FORMAT =
  '${version} ${account-id} ${interface-id} ${srcaddr} ${dstaddr} ${srcport} ${dstport} ${protocol} ${packets} ${bytes} ${start} ${end} ${action} ${log-status}';

const monitored = (target: s.Target): s.ReferenceSchema & s.Of<s.Reference> =>
  s.reference(target, 'resourceID', { addition: true, description: 'What to monitor, in place of resourceID.' });

const destinationOptions = s.object({
  fileFormat: s.oneOf(['plain-text', 'parquet']),
  hiveCompatiblePartitions: s.boolean(),
  perHourPartition: s.boolean(),
});

const flowLogSpec = s.object({
  resourceType: s.required(s.oneOf(Object.values(TYPE_BY_PREFIX))),
  resourceID: s.string({ minLength: 1 }),
  vpcRef: monitored(VPC),
  subnetRef: monitored(SUBNET),
  natGatewayRef: monitored(NAT_GATEWAY),
  transitGatewayRef: monitored(TRANSIT_GATEWAY),
  transitGatewayAttachmentRef: monitored(ATTACHMENT),
  trafficType: s.oneOf(['ACCEPT', 'REJECT', 'ALL']),
  logDestinationType: s.oneOf(['cloud-watch-logs', 's3', 'kinesis-data-firehose'], {
    description: 'Default cloud-watch-logs.',
  }),
  logDestination: s.string({ normalize: withoutWildcard }),
  logGroupName: s.string(),
  logGroupRef: s.reference(LOG_GROUP, 'logGroupName'),
  deliverLogsPermissionARN: s.string(),
  deliverLogsPermissionRef: s.reference(ROLE, 'deliverLogsPermissionARN'),
  // A block scalar in YAML brings line breaks, where AWS wants single spaces.
  logFormat: s.string({ normalize: (text) => text.trim().replace(/\s+/g, ' ') }),
  maxAggregationInterval: s.integer({ description: '60 or 600 seconds. Default 600, or 60 for a transit gateway.' }),
  destinationOptions,
  tags: tagsField,
});

export type FlowLogSpec = s.Infer<typeof flowLogSpec>;

function typeOfId(id = ''): ResourceType | undefined {
  return TYPE_BY_PREFIX[id.slice(0, id.lastIndexOf('-')) as keyof typeof TYPE_BY_PREFIX];
}

function isTransit(spec: Partial<FlowLogSpec>): boolean {
  return spec.resourceType === 'TransitGateway' || spec.resourceType === 'TransitGatewayAttachment';
}

function checkResource(spec: FlowLogSpec, report: Reporter): void {
  const references = (Object.keys(TYPE_BY_REFERENCE) as (keyof typeof TYPE_BY_REFERENCE)[]).filter((ref) => spec[ref]);
  for (const field of references.filter((ref) => TYPE_BY_REFERENCE[ref] !== spec.resourceType)) {
    report.error(['spec', field], `needs resourceType ${TYPE_BY_REFERENCE[field]}`);
  }
  if (references.length > 0) return;
  const path = ['spec', 'resourceID'];
  if (!spec.resourceID) report.error(path, 'is required unless a reference such as vpcRef is set');
  else if (typeOfId(spec.resourceID) !== spec.resourceType)
    report.error(path, `is not the id of a ${spec.resourceType}`);
}

function checkFlowLog(spec: FlowLogSpec, report: Reporter): FlowLogSpec {
  if (spec.resourceType) checkResource(spec, report);
  if (spec.resourceType && !spec.trafficType && !isTransit(spec)) report.error(['spec', 'trafficType'], 'is required');
  if (!spec.logDestination && !spec.logGroupName && !spec.logGroupRef) {
    report.error(['spec', 'logDestination'], 'is required unless logGroupName or logGroupRef is set');
  }
  if (![undefined, 60, 600].includes(spec.maxAggregationInterval)) {
    report.error(['spec', 'maxAggregationInterval'], 'must be 60 or 600');
  }
  if (!isTransit(spec) || !spec.trafficType) return spec;
  report.warn(['spec', 'trafficType'], "is not sent: a transit gateway's flow log records all traffic", 'remove it');
  return compact({ ...spec, trafficType: undefined });
}

/** Delivery recovers by itself once the role or the destination is mended, so the flow log itself has not failed. */
function deliveryFailure({ FlowLogId, DeliverLogsStatus, DeliverLogsErrorMessage }: FlowLog = {}): Block[] {
  if (DeliverLogsStatus !== 'FAILED') return [];
  const cause = DeliverLogsErrorMessage ?? 'no reason given';
  const message = `AWS cannot deliver the records of ${FlowLogId}: ${cause}. Check the role and the destination.`;
  return [{ reason: 'ResourceFailed', message }];
}

export const flowLog = ec2Kind<FlowLogSpec, FlowLog>({
  target: ec2Target('FlowLog', 'flowlogs', 'flowLogID'),
  description: 'A record of the traffic of a VPC, subnet, interface or gateway. Only its tags can change.',
  spec: flowLogSpec,
  status: s.object({
    flowLogID: s.string(),
    clientToken: s.string(),
    unsuccessful: s.list(
      s.object({ resourceID: s.string(), error: s.object({ code: s.string(), message: s.string() }) }),
    ),
  }),
  columns: [],

  canonicalize: checkFlowLog,
  defaults: (spec) => ({ logDestinationType: 'cloud-watch-logs', maxAggregationInterval: isTransit(spec) ? 60 : 600 }),
  resets: {
    logFormat: DEFAULT_FORMAT,
    destinationOptions: { fileFormat: 'plain-text', hiveCompatiblePartitions: false, perHourPartition: false },
    'destinationOptions.fileFormat': 'plain-text',
    'destinationOptions.hiveCompatiblePartitions': false,
    'destinationOptions.perHourPartition': false,
  },
  fixed: [
    'resourceID',
    'trafficType',
    'logDestinationType',
    'logDestination',
    'logGroupName',
    'deliverLogsPermissionARN',
    'logFormat',
    'maxAggregationInterval',
    'destinationOptions',
  ],

  see: (raw) => ({
    id: raw.FlowLogId,
    spec: {
      resourceType: typeOfId(raw.ResourceId),
      trafficType: isTransit({ resourceType: typeOfId(raw.ResourceId) }) ? undefined : raw.TrafficType,
      logDestination: raw.LogDestination ? withoutWildcard(raw.LogDestination) : undefined,
    },
  }),
  create: (spec, { tags, clientToken }) => ({
    step: ec2Step(
      'CreateFlowLogs',
      {
        ResourceType: spec.resourceType,
        ResourceIds: [spec.resourceID ?? ''],
        TrafficType: spec.trafficType,
        LogDestinationType: spec.logDestinationType,
        LogDestination: spec.logDestination,
        // AWS takes one or the other, but reports both. If they disagree, the name is refused as a fixed field.
        LogGroupName: spec.logDestination ? undefined : spec.logGroupName,
        DeliverLogsPermissionArn: spec.deliverLogsPermissionARN,
        LogFormat: spec.logFormat,
        MaxAggregationInterval: spec.maxAggregationInterval ?? (isTransit(spec) ? 60 : undefined),
        DestinationOptions: toAws(destinationOptions, spec.destinationOptions),
        ClientToken: clientToken,
        TagSpecifications: tagSpecifications('vpc-flow-log', tags),
      },
      { description: `log the traffic of ${spec.resourceID} to ${spec.logDestination ?? spec.logGroupName}` },
    ),
    repeatable: true,
    identify: (output: CreateFlowLogsResult) => ({ id: output.FlowLogIds?.[0] }),
    initial: spec,
  }),
  update: (_spec, live) => deliveryFailure(live.raw),
  remove: ({ id }) => [ec2Step('DeleteFlowLogs', { FlowLogIds: [id] }, { description: `delete flow log ${id}` })],
  occupies: ({ resourceID, trafficType, logDestination, logGroupName }) => ({
    // A log group may be given by its ARN or by its name.
    key: [resourceID, trafficType, logDestination?.replace(/^.*:log-group:/, '') ?? logGroupName],
  }),
});
