import type { FlowLog, VpcEndpoint, VpcPeeringConnection } from '@aws-sdk/client-ec2';
import { endpointService, type RawService, type ServiceSpec } from '../../../core/ec2/connectivity/endpoint-service.ts';
import { vpcEndpoint, type EndpointSpec } from '../../../core/ec2/connectivity/endpoint.ts';
import { flowLog, type FlowLogSpec } from '../../../core/ec2/connectivity/flow-log.ts';
import { peeringConnection, type PeeringSpec } from '../../../core/ec2/connectivity/peering.ts';
import { setOrAbsent } from '../../../core/ec2/difference.ts';
import type { Adapter } from '../../adapter.ts';
import { tolerate } from '../../errors.ts';
import { described, listing, lookup } from '../describe.ts';
import { workloadsIn } from '../occupants.ts';
import { routeDependents, servedByEndpoint } from '../routing/dependents.ts';

const endpoints = listing('DescribeVpcEndpoints', (page) => page.VpcEndpoints, 1000);
const services = listing('DescribeVpcEndpointServiceConfigurations', (page) => page.ServiceConfigurations, 1000);
const permissions = listing('DescribeVpcEndpointServicePermissions', (page) => page.AllowedPrincipals, 1000);
const peerings = listing('DescribeVpcPeeringConnections', (page) => page.VpcPeeringConnections, 1000);
const flowLogs = listing('DescribeFlowLogs', (page) => page.FlowLogs, 1000);

const flowLogsOf = lookup(flowLogs, 'resource-id', (raw) => raw.ResourceId);
const peeringsOf = lookup(peerings, undefined, (raw) => [raw.RequesterVpcInfo?.VpcId, raw.AccepterVpcInfo?.VpcId]);

const endpointAdapter: Adapter<EndpointSpec, VpcEndpoint> = {
  kind: vpcEndpoint,
  // A region's endpoints fit on one page, so a filter would save no call.
  ...described({ source: endpoints, idFilter: undefined, idOf: (raw) => raw.VpcEndpointId }),

  async dependents(aws, { id, spec }) {
    const served = await servedByEndpoint(aws, spec.vpcID, spec.routeTableIDs);
    // A gateway endpoint's routes are its own, and go with it.
    if (spec.vpcEndpointType === 'Gateway') return served;
    // A firewall's endpoint and a NAT gateway often each sit in a subnet that routes to the other.
    const routes = await routeDependents(aws, id, spec.vpcID);
    return [...served, ...routes.map((dependent) => ({ ...dependent, yields: true }))];
  },
};

const serviceAdapter: Adapter<ServiceSpec, RawService> = {
  kind: endpointService,
  ...described({ source: services, idFilter: 'service-id', idOf: (raw) => raw.ServiceId }),

  async complete(aws, raw) {
    const allowed = await permissions.all(aws, { ServiceId: raw.ServiceId }).catch(tolerate('not-found'));
    return allowed && { ...raw, allowedPrincipals: setOrAbsent(allowed.map(({ Principal }) => Principal)) };
  },
};

const peeringReads = described({
  source: peerings,
  idFilter: 'vpc-peering-connection-id',
  idOf: (raw) => raw.VpcPeeringConnectionId,
});

const peeringAdapter: Adapter<PeeringSpec, VpcPeeringConnection> = {
  kind: peeringConnection,
  ...peeringReads,

  // Asked to peer two VPCs that are peered, AWS does not refuse but answers with the connection that exists.
  async search(aws, owner, spec) {
    const found = await Promise.all([peeringReads.search(aws, owner, spec), peeringsOf(aws, spec?.vpcID ?? '')]);
    return [...new Map(found.flat().map((raw) => [raw.VpcPeeringConnectionId, raw])).values()];
  },

  dependents: async (aws, { id, spec }) =>
    (await Promise.all([spec.vpcID, spec.peerVPCID].map((vpcId) => routeDependents(aws, id, vpcId)))).flat(),
};

const flowLogAdapter: Adapter<FlowLogSpec, FlowLog> = {
  kind: flowLog,
  ...described({ source: flowLogs, idFilter: 'flow-log-id', idOf: (raw) => raw.FlowLogId }),
  rivals: (aws, spec) => flowLogsOf(aws, spec.resourceID ?? ''),

  async dependents(aws, { spec: { resourceID = '' } }) {
    const place = (['vpc', 'subnet'] as const).find((one) => resourceID.startsWith(`${one}-`));
    return place ? workloadsIn(aws, place, resourceID) : [];
  },
};

export const connectivityAdapters: Adapter[] = [endpointAdapter, serviceAdapter, peeringAdapter, flowLogAdapter];
