import { fail } from '../errors.ts';
import type { Module } from '../model.ts';
import { unsuccessful } from './endpoints.ts';
import { existing, kindOfId, newId, pick, type Kind } from './kinds.ts';

const store = () => new Map<string, any>();

const DEFAULT_FORMAT =
  'version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status'.replace(
    /\S+/g,
    '${$&}',
  );

export const flowLogKind: Kind = {
  resourceType: 'vpc-flow-log',
  idPrefix: 'fl',
  id: 'FlowLogId',
  notFound: 'InvalidFlowLogId.NotFound',
  describe: { operation: 'DescribeFlowLogs', ids: 'FlowLogIds', list: 'FlowLogs', omitsUnknown: true },
  create: { operation: 'CreateFlowLogs', result: (output) => output.FlowLogIds },
  idFilter: 'flow-log-id',
  filters: { 'resource-id': (log) => log.ResourceId, 'traffic-type': (log) => log.TrafficType },
  load: (context, ids) => pick(context.state(store), ids),
};

function settingsOf(input: any) {
  const { LogDestinationType = 'cloud-watch-logs', LogGroupName, DeliverLogsPermissionArn, TrafficType } = input;
  if (Boolean(LogGroupName) === Boolean(input.LogDestination)) {
    fail('InvalidParameter', 'Please only provide LogGroupName or only provide LogDestination.');
  }
  if (LogDestinationType === 'cloud-watch-logs' && !DeliverLogsPermissionArn) {
    fail('InvalidParameter', "DeliverLogsPermissionArn can't be empty if LogDestinationType is cloud-watch-logs.");
  }
  if (TrafficType && input.ResourceType.startsWith('TransitGateway')) {
    fail('InvalidParameter', 'TrafficType is not supported for this resource type.');
  }
  const LogDestination = input.LogDestination?.replace(/:\*$/, '');
  const s3Options = { FileFormat: 'plain-text', HiveCompatiblePartitions: false, PerHourPartition: false };
  return {
    TrafficType,
    LogDestinationType,
    LogDestination,
    DeliverLogsPermissionArn,
    LogGroupName: LogGroupName ?? LogDestination.split(':log-group:')[1],
    LogFormat: input.LogFormat ?? DEFAULT_FORMAT,
    MaxAggregationInterval: input.MaxAggregationInterval ?? 600,
    DestinationOptions: LogDestinationType === 's3' ? { ...s3Options, ...input.DestinationOptions } : undefined,
    FlowLogStatus: 'ACTIVE',
    DeliverLogsStatus: 'SUCCESS',
  };
}

const keyOf = (log) => [log.ResourceId, log.TrafficType, log.LogGroupName ?? log.LogDestination].join();

export const flowLogs: Module = {
  service: 'ec2',
  kinds: [flowLogKind],
  operations: {
    async CreateFlowLogs(input, context) {
      if (context.settings.unseenIamNames.includes(input.DeliverLogsPermissionArn?.split('/').at(-1))) {
        fail('InvalidParameter', 'Unable to assume given IAM role.');
      }
      const output = { FlowLogIds: [], Unsuccessful: [], ClientToken: input.ClientToken };
      for (const ResourceId of input.ResourceIds) {
        const kind = kindOfId(context, ResourceId);
        if (kind) await existing(context, kind, ResourceId);
        const log = { ...settingsOf(input), ResourceId, FlowLogId: newId(context, flowLogKind) };
        if (pick(context.state(store)).some((other) => keyOf(other) === keyOf(log))) {
          fail('FlowLogAlreadyExists', 'There is an existing Flow Log with the same configuration and destination.');
        }
        if (context.settings.missingLogDestinations.includes(log.LogDestination)) {
          output.Unsuccessful.push(
            unsuccessful(ResourceId, '400', `LogDestination: ${log.LogDestination} does not exist`),
          );
          continue;
        }
        context.state(store).set(log.FlowLogId, log);
        output.FlowLogIds.push(log.FlowLogId);
      }
      return output;
    },

    async DeleteFlowLogs({ FlowLogIds }, context) {
      for (const id of FlowLogIds) await existing(context, flowLogKind, id);
      for (const id of FlowLogIds) context.state(store).delete(id);
      return { Unsuccessful: [] };
    },
  },
};
