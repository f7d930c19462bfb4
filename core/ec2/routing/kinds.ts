import type { Kind } from '../../kind.ts';
import { dhcpOptions } from './dhcp-options.ts';
import { egressOnlyGateway } from './egress-only-gateway.ts';
import { elasticIp } from './elastic-ip.ts';
import { internetGateway } from './internet-gateway.ts';
import { natGateway } from './nat-gateway.ts';
import { networkAcl } from './network-acl/kind.ts';
import { routeTable } from './route-table/kind.ts';
import { transitAttachment } from './transit-attachment.ts';
import { transitGateway } from './transit-gateway.ts';

export const routingKinds: Kind[] = [
  routeTable,
  internetGateway,
  egressOnlyGateway,
  natGateway,
  elasticIp,
  networkAcl,
  dhcpOptions,
  transitGateway,
  transitAttachment,
];
