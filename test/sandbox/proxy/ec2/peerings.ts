import { overlap } from '../cidr.ts';
import { fail } from '../errors.ts';
import type { Module } from '../model.ts';
import { amend, beginTransition, existing, select, type Kind } from './kinds.ts';

const codeOf = (peering) => peering.Status.Code;
const vpcsOf = (peering) => [peering.RequesterVpcInfo.VpcId, peering.AccepterVpcInfo.VpcId];
const isLive = (peering) => ['active', 'pending-acceptance'].includes(codeOf(peering));

export const peeringKind: Kind = {
  resourceType: 'vpc-peering-connection',
  idPrefix: 'pcx',
  id: 'VpcPeeringConnectionId',
  notFound: 'InvalidVpcPeeringConnectionID.NotFound',
  describe: {
    operation: 'DescribeVpcPeeringConnections',
    ids: 'VpcPeeringConnectionIds',
    list: 'VpcPeeringConnections',
  },
  create: { operation: 'CreateVpcPeeringConnection', result: (output) => output.made ?? [] },
  idFilter: 'vpc-peering-connection-id',
  filters: {
    'accepter-vpc-info.vpc-id': (peering) => peering.AccepterVpcInfo.VpcId,
    'requester-vpc-info.vpc-id': (peering) => peering.RequesterVpcInfo.VpcId,
    'status-code': codeOf,
  },
  pending: { Status: { Code: 'initiating-request', Message: 'Initiating Request' } },
};

const allowedIn = (states: string[]) => async (input, context, next) => {
  const peering = await existing(context, peeringKind, input.VpcPeeringConnectionId);
  if (!states.includes(codeOf(peering))) {
    fail('InvalidStateTransition', `Invalid state transition for ${input.VpcPeeringConnectionId}: ${codeOf(peering)}`);
  }
  return next(input);
};

export const peerings: Module = {
  service: 'ec2',
  kinds: [peeringKind],
  operations: {
    async CreateVpcPeeringConnection(input, context, next) {
      const matches = (each) => isLive(each) && [input.VpcId, input.PeerVpcId].every((id) => vpcsOf(each).includes(id));
      const [earlier] = (await select(context.at(), peeringKind, { matches })).values();
      if (earlier) return { VpcPeeringConnection: earlier };
      const output = await next(input);
      const { VpcPeeringConnectionId: id, RequesterVpcInfo, AccepterVpcInfo } = output.VpcPeeringConnection;
      if (overlap(RequesterVpcInfo.CidrBlock, AccepterVpcInfo.CidrBlock)) {
        const Message = 'Failed due to incorrect VPC-ID, Account ID, or overlapping CIDR range';
        amend(context, id, { Status: { Code: 'failed', Message } });
      }
      return { ...output, made: [id] };
    },

    async AcceptVpcPeeringConnection(input, context, next) {
      const output = await allowedIn(['pending-acceptance'])(input, context, next);
      const Status = { Code: 'provisioning', Message: 'Provisioning' };
      beginTransition(context, peeringKind, input.VpcPeeringConnectionId, { Status });
      return output;
    },

    ModifyVpcPeeringConnectionOptions: allowedIn(['active']),
    DeleteVpcPeeringConnection: allowedIn(['active', 'pending-acceptance']),
  },
};
