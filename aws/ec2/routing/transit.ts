import type { TransitGatewayVpcAttachment } from '@aws-sdk/client-ec2';
import { transitAttachment, type TransitAttachmentSpec } from '../../../core/ec2/routing/transit-attachment.ts';
import {
  tablesTurnedOn,
  transitGateway,
  type RawTransitGateway,
  type TransitGatewaySpec,
} from '../../../core/ec2/routing/transit-gateway.ts';
import type { Adapter } from '../../adapter.ts';
import { described, listing, lookup } from '../describe.ts';
import { routeDependents } from './dependents.ts';

const attachments = listing('DescribeTransitGatewayVpcAttachments', (page) => page.TransitGatewayVpcAttachments, 1000);
const attachmentsTo = lookup(attachments, 'transit-gateway-id', (raw) => raw.TransitGatewayId);
const tables = listing('DescribeTransitGatewayRouteTables', (page) => page.TransitGatewayRouteTables, 1000);
const tablesOf = lookup(tables, 'transit-gateway-id', (raw) => raw.TransitGatewayId);

export const transitGatewayAdapter: Adapter<TransitGatewaySpec, RawTransitGateway> = {
  kind: transitGateway,
  ...described({
    source: listing('DescribeTransitGateways', (page) => page.TransitGateways, 1000),
    idFilter: 'transit-gateway-id',
    idOf: (raw) => raw.TransitGatewayId,
    filtersOnTags: false,
  }),

  async complete(aws, raw, { spec }) {
    if (!spec || tablesTurnedOn(spec, transitGateway.observe(raw).spec).length === 0) return raw;
    const available = (await tablesOf(aws, raw.TransitGatewayId ?? '')).filter(({ State }) => State === 'available');
    return { ...raw, routeTableIds: available.flatMap((table) => table.TransitGatewayRouteTableId ?? []).sort() };
  },

  dependents: async (aws, { id }) =>
    (await attachmentsTo(aws, id))
      .map((raw) => transitAttachment.observe(raw))
      .filter(({ phase }) => phase !== 'gone' && phase !== 'failed')
      .map((held) => ({ id: held.id, description: `attachment ${held.id} of ${held.spec.vpcID}` })),
};

export const transitAttachmentAdapter: Adapter<TransitAttachmentSpec, TransitGatewayVpcAttachment> = {
  kind: transitAttachment,
  ...described({
    source: attachments,
    idFilter: 'transit-gateway-attachment-id',
    idOf: (raw) => raw.TransitGatewayAttachmentId,
    filtersOnTags: false,
  }),
  rivals: (aws, spec) => attachmentsTo(aws, spec.transitGatewayID ?? ''),
  dependents: (aws, { spec }) => routeDependents(aws, spec.transitGatewayID ?? '', spec.vpcID),
};
