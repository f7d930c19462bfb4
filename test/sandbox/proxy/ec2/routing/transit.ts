import { fail } from '../../errors.ts';
import type { Context, Module } from '../../model.ts';
import { beginTransition, existing, newId, pick, select, type Kind } from '../kinds.ts';
import { subnetKind } from '../subnets.ts';

const gatewayStore = () => new Map<string, any>();
const attachmentStore = () => new Map<string, any>();
const tableStore = () => new Map<string, any>();

const gatewayKind: Kind = {
  resourceType: 'transit-gateway',
  idPrefix: 'tgw',
  id: 'TransitGatewayId',
  notFound: 'InvalidTransitGatewayID.NotFound',
  describe: { operation: 'DescribeTransitGateways', ids: 'TransitGatewayIds', list: 'TransitGateways' },
  create: { operation: 'CreateTransitGateway', result: 'TransitGateway' },
  idFilter: 'transit-gateway-id',
  filters: { state: (gateway) => gateway.State, 'owner-id': (gateway) => gateway.OwnerId },
  noTagFilters: true,
  load: (context, ids) => pick(context.state(gatewayStore), ids),
  pending: { State: 'pending' },
  twin: async (_gateway, context) => (await context.moto('CreateTransitGateway')).TransitGateway.TransitGatewayId,
};

export const attachmentKind: Kind = {
  resourceType: 'transit-gateway-attachment',
  idPrefix: 'tgw-attach',
  id: 'TransitGatewayAttachmentId',
  notFound: 'InvalidTransitGatewayAttachmentID.NotFound',
  describe: {
    operation: 'DescribeTransitGatewayVpcAttachments',
    ids: 'TransitGatewayAttachmentIds',
    list: 'TransitGatewayVpcAttachments',
  },
  create: { operation: 'CreateTransitGatewayVpcAttachment', result: 'TransitGatewayVpcAttachment' },
  idFilter: 'transit-gateway-attachment-id',
  filters: {
    state: (each) => each.State,
    'transit-gateway-id': (each) => each.TransitGatewayId,
    'vpc-id': (each) => each.VpcId,
  },
  noTagFilters: true,
  load: (context, ids) => pick(context.state(attachmentStore), ids),
  pending: { State: 'pending' },
  async twin({ TransitGatewayId, VpcId, SubnetIds }, context) {
    const made = await context.moto('CreateTransitGatewayVpcAttachment', { TransitGatewayId, VpcId, SubnetIds });
    return made.TransitGatewayVpcAttachment.TransitGatewayAttachmentId;
  },
};

const tableKind: Kind = {
  resourceType: 'transit-gateway-route-table',
  idPrefix: 'tgw-rtb',
  id: 'TransitGatewayRouteTableId',
  notFound: 'InvalidRouteTableID.NotFound',
  describe: {
    operation: 'DescribeTransitGatewayRouteTables',
    ids: 'TransitGatewayRouteTableIds',
    list: 'TransitGatewayRouteTables',
  },
  filters: { 'transit-gateway-id': (table) => table.TransitGatewayId },
  load: (context, ids) => pick(context.state(tableStore), ids),
};

const DEFAULT_TABLES = {
  DefaultRouteTableAssociation: 'AssociationDefaultRouteTableId',
  DefaultRouteTablePropagation: 'PropagationDefaultRouteTableId',
};

function addTable(context: Context, TransitGatewayId: string) {
  const table = { TransitGatewayRouteTableId: newId(context, tableKind), TransitGatewayId, State: 'available' };
  context.state(tableStore).set(table.TransitGatewayRouteTableId, table);
  return table;
}

/** A new gateway gets one table for both defaults, unless both are off. */
function withFirstTable(context: Context, gatewayId: string, options: any) {
  const members = Object.entries(DEFAULT_TABLES).filter(([name]) => options[name] === 'enable');
  const tableId = members.length > 0 && addTable(context, gatewayId).TransitGatewayRouteTableId;
  return { ...options, ...Object.fromEntries(members.map(([, member]) => [member, tableId])) };
}

const gatewayDefaults = {
  AmazonSideAsn: 64512,
  AutoAcceptSharedAttachments: 'disable',
  DefaultRouteTableAssociation: 'enable',
  DefaultRouteTablePropagation: 'enable',
  DnsSupport: 'enable',
  MulticastSupport: 'disable',
  SecurityGroupReferencingSupport: 'disable',
  VpnEcmpSupport: 'enable',
};

const attachmentDefaults = {
  ApplianceModeSupport: 'disable',
  DnsSupport: 'enable',
  Ipv6Support: 'disable',
  SecurityGroupReferencingSupport: 'enable',
};

const edited = (items: string[] = [], added: string[] = [], removed: string[] = []) =>
  [...items, ...added].filter((item) => !removed.includes(item));

async function available(context: Context, kind: Kind, id: string) {
  const item = await existing(context, kind, id);
  return item.State === 'available' ? item : fail('IncorrectState', `${id} is in invalid state`);
}

/** Stores the changed item, and shows it in a passing state first. */
function save(context: Context, kind: Kind, item: any, State: string) {
  context.state(kind === gatewayKind ? gatewayStore : attachmentStore).set(item[kind.id], item);
  beginTransition(context, kind, item[kind.id], { State });
  return { [kind.create.result as string]: { ...item, State } };
}

async function attachmentsWhere(context: Context, matches: (attachment: any) => boolean) {
  const isLiving = (each) => !/^(deleted|failed|rejected)$/.test(each.State);
  return [
    ...(await select(context.at(), attachmentKind, { matches: (each) => isLiving(each) && matches(each) })).keys(),
  ];
}

async function checkSubnets(context: Context, ids: string[], vpcId: string) {
  const subnets = await Promise.all(ids.map((id) => existing(context, subnetKind, id)));
  if (ids.length === 0) fail('InsufficientSubnetsException', 'An attachment needs at least one subnet');
  if (subnets.some(({ VpcId }) => VpcId !== vpcId)) fail('InvalidParameterValue', `A subnet is not in ${vpcId}`);
  if (new Set(subnets.map(({ AvailabilityZone }) => AvailabilityZone)).size < ids.length) {
    fail('DuplicateSubnetsInSameZone', 'Duplicate Subnets for same AZ');
  }
}

/** Plays the account that owns a shared transit gateway, or AWS itself. */
export function setAttachmentState(context: Context, id: string, State: string) {
  context.state(attachmentStore).set(id, { ...context.state(attachmentStore).get(id), State });
}

export const transitGateways: Module = {
  service: 'ec2',
  kinds: [gatewayKind, attachmentKind, tableKind],
  operations: {
    CreateTransitGateway({ Description = '', Options }, context) {
      const TransitGatewayId = newId(context, gatewayKind);
      const gateway = {
        TransitGatewayId,
        TransitGatewayArn: `arn:aws:ec2:${context.region}:${context.account}:transit-gateway/${TransitGatewayId}`,
        OwnerId: context.account,
        CreationTime: new Date(context.now()),
        State: 'available',
        Description,
        Options: withFirstTable(context, TransitGatewayId, { ...gatewayDefaults, ...Options }),
      };
      return save(context, gatewayKind, gateway, 'pending');
    },

    async ModifyTransitGateway({ TransitGatewayId, Description, Options: given = {} }, context) {
      const gateway = await available(context, gatewayKind, TransitGatewayId);
      const { AddTransitGatewayCidrBlocks: added, RemoveTransitGatewayCidrBlocks: removed, ...switched } = given as any;
      const TransitGatewayCidrBlocks = edited(gateway.Options.TransitGatewayCidrBlocks, added, removed);
      const Options = { ...gateway.Options, ...switched, TransitGatewayCidrBlocks };
      for (const [name, member] of Object.entries(DEFAULT_TABLES).filter(([each]) => switched[each])) {
        if ((switched[name] === 'enable') !== Boolean(switched[member])) {
          fail(
            'InvalidParameterCombination',
            `${switched[name]} ${name} conflicts with ${member} ${switched[member] ?? null}`,
          );
        }
        Options[member] = switched[member];
      }
      return save(
        context,
        gatewayKind,
        { ...gateway, Description: Description ?? gateway.Description, Options },
        'modifying',
      );
    },

    CreateTransitGatewayRouteTable: ({ TransitGatewayId }, context) => ({
      TransitGatewayRouteTable: addTable(context, TransitGatewayId),
    }),

    async DeleteTransitGateway({ TransitGatewayId }, context) {
      const gateway = await available(context, gatewayKind, TransitGatewayId);
      const held = await attachmentsWhere(context, (each) => each.TransitGatewayId === TransitGatewayId);
      if (held.length > 0)
        fail('IncorrectState', `${TransitGatewayId} has non-deleted VPC Attachments: ${held.join()}.`);
      return save(context, gatewayKind, { ...gateway, State: 'deleted' }, 'deleting');
    },

    async CreateTransitGatewayVpcAttachment({ TransitGatewayId, VpcId, SubnetIds, Options }, context) {
      await available(context, gatewayKind, TransitGatewayId);
      await checkSubnets(context, SubnetIds, VpcId);
      const rivals = await attachmentsWhere(
        context,
        (each) => each.TransitGatewayId === TransitGatewayId && each.VpcId === VpcId,
      );
      if (rivals.length > 0) {
        fail('DuplicateTransitGatewayAttachment', `${TransitGatewayId} has non-deleted attachments with same VPC ID.`);
      }
      const attachment = {
        TransitGatewayAttachmentId: newId(context, attachmentKind),
        TransitGatewayId,
        VpcId,
        VpcOwnerId: context.account,
        CreationTime: new Date(context.now()),
        State: 'available',
        SubnetIds,
        Options: { ...attachmentDefaults, ...Options },
      };
      return save(context, attachmentKind, attachment, 'pending');
    },

    async ModifyTransitGatewayVpcAttachment(input, context) {
      const attachment = await available(context, attachmentKind, input.TransitGatewayAttachmentId);
      const SubnetIds = edited(attachment.SubnetIds, input.AddSubnetIds, input.RemoveSubnetIds);
      await checkSubnets(context, SubnetIds, attachment.VpcId);
      const Options = { ...attachment.Options, ...input.Options };
      return save(context, attachmentKind, { ...attachment, SubnetIds, Options }, 'modifying');
    },

    async DeleteTransitGatewayVpcAttachment({ TransitGatewayAttachmentId: id }, context) {
      const attachment = await existing(context, attachmentKind, id);
      if (!/^(available|pendingAcceptance)$/.test(attachment.State))
        fail('IncorrectState', `${id} is in invalid state`);
      return save(context, attachmentKind, { ...attachment, State: 'deleted' }, 'deleting');
    },
  },
};
