import type { Kind } from '../../kind.ts';
import { endpointService } from './endpoint-service.ts';
import { vpcEndpoint } from './endpoint.ts';
import { flowLog } from './flow-log.ts';
import { peeringConnection } from './peering.ts';

export const connectivityKinds: Kind[] = [vpcEndpoint, endpointService, peeringConnection, flowLog];
