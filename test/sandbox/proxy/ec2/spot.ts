import type { Module } from '../model.ts';
import { amend, newId, pick, type Kind } from './kinds.ts';

const store = () => new Map<string, any>();

const requestKind: Kind = {
  resourceType: 'spot-instances-request',
  idPrefix: 'sir',
  id: 'SpotInstanceRequestId',
  notFound: 'InvalidSpotInstanceRequestID.NotFound',
  describe: { operation: 'DescribeSpotInstanceRequests', ids: 'SpotInstanceRequestIds', list: 'SpotInstanceRequests' },
  idFilter: 'spot-instance-request-id',
  load: (context, ids) => pick(context.state(store), ids),
};

/** The request behind a Spot instance. A persistent one replaces its instance, without its tags, until it is cancelled. */
export const spotRequests: Module = {
  service: 'ec2',
  kinds: [requestKind],
  operations: {
    async RunInstances(input, context, next) {
      const { InstanceMarketOptions: market, ...launch } = input;
      if (market?.MarketType !== 'spot') return next(input);
      const output = await next(launch);
      const [{ InstanceId, ImageId, SubnetId }] = output.Instances;
      const SpotInstanceRequestId = newId(context, requestKind);
      const Type = market.SpotOptions?.SpotInstanceType ?? 'one-time';
      const request = {
        SpotInstanceRequestId,
        Type,
        State: 'active',
        InstanceId,
        LaunchSpecification: { ImageId, SubnetId },
      };
      context.state(store).set(SpotInstanceRequestId, request);
      amend(context, InstanceId, { SpotInstanceRequestId, InstanceLifecycle: 'spot' });
      return output;
    },

    CancelSpotInstanceRequests({ SpotInstanceRequestIds }, context) {
      const requests = context.state(store);
      for (const id of SpotInstanceRequestIds) requests.set(id, { ...requests.get(id), State: 'cancelled' });
    },

    async TerminateInstances(input, context, next) {
      const output = await next(input);
      for (const [id, request] of context.state(store)) {
        if (request.State !== 'active' || !input.InstanceIds.includes(request.InstanceId)) continue;
        const launch = { ...request.LaunchSpecification, MinCount: 1, MaxCount: 1 };
        const [successor] = request.Type === 'persistent' ? (await context.call('RunInstances', launch)).Instances : [];
        context
          .state(store)
          .set(id, successor ? { ...request, InstanceId: successor.InstanceId } : { ...request, State: 'closed' });
      }
      return output;
    },
  },
};
