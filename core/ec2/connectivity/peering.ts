import type { CreateVpcPeeringConnectionResult, VpcPeeringConnection } from '@aws-sdk/client-ec2';
import type { Live } from '../../kind.ts';
import type { PlanItem, Step } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { asSet, unless } from '../../values.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind, phaseIn } from '../declare.ts';
import { disown } from '../disown.ts';
import { edit, modification } from '../edits.ts';
import { idField, inVpc, PEERING_CONNECTION, VPC } from '../fields.ts';

const SIDES = {
  requesterPeeringConnectionOptions: 'RequesterPeeringConnectionOptions',
  accepterPeeringConnectionOptions: 'AccepterPeeringConnectionOptions',
} as const;
const SIDE_FIELDS = Object.keys(SIDES) as (keyof typeof SIDES)[];

const RETIRED = ['allowEgressFromLocalClassicLinkToRemoteVPC', 'allowEgressFromLocalVPCToRemoteClassicLink'] as const;

const options = s.object({
  allowDNSResolutionFromRemoteVPC: s.boolean(),
  allowEgressFromLocalClassicLinkToRemoteVPC: s.boolean(),
  allowEgressFromLocalVPCToRemoteClassicLink: s.boolean(),
});

const peeringSpec = s.object({
  ...inVpc,
  peerVPCID: idField('vpc', { description: 'Fixed.' }),
  peerVPCRef: s.reference(VPC, 'peerVPCID', { oneRequired: true, description: 'Fixed.' }),
  peerOwnerID: s.string({ pattern: { regex: /^\d{12}$/, means: 'an account id of 12 digits' }, description: 'Fixed.' }),
  peerRegion: s.string({ description: 'Fixed.' }),
  acceptRequest: s.boolean({ description: "Accept the request, with this object's own account and region." }),
  requesterPeeringConnectionOptions: options,
  accepterPeeringConnectionOptions: options,
  tags: tagsField,
});

export type PeeringSpec = s.Infer<typeof peeringSpec>;
type LivePeering = Live<PeeringSpec, VpcPeeringConnection>;

const vpcInfo = s.object({
  vpcID: s.string(),
  ownerID: s.string(),
  region: s.string(),
  cidrBlock: s.string(),
  cidrBlockSet: s.set(s.object({ cidrBlock: s.string() })),
  ipv6CIDRBlockSet: s.set(s.object({ ipv6CIDRBlock: s.string() })),
  peeringOptions: options,
});

const STATES = {
  // A request that waits for acceptance is ready for the call that accepts it.
  ready: ['active', 'pending-acceptance'],
  failed: ['failed', 'rejected', 'expired'],
  deleting: ['deleting'],
  gone: ['deleted'],
};

function checkPeering(spec: PeeringSpec, report: Reporter): PeeringSpec {
  for (const side of SIDE_FIELDS) {
    for (const option of RETIRED.filter((name) => spec[side]?.[name])) {
      report.error(['spec', side, option], 'cannot be true, because AWS has retired ClassicLink', 'remove it');
    }
  }
  return spec;
}

function acceptance(spec: PeeringSpec, { id, spec: actual, raw }: LivePeering): PlanItem[] {
  if (actual.acceptRequest) return [];
  if (spec.acceptRequest) {
    const purpose = {
      description: 'accept the peering request',
      changes: [{ field: 'acceptRequest', wanted: true, actual: false }],
      settles: true,
      refusalNote: "Only the peer's account can accept, in the peer's region: adopt the connection there.",
    };
    return [ec2Step('AcceptVpcPeeringConnection', { VpcPeeringConnectionId: id }, purpose)];
  }
  // Were it synced, routes would be pointed at a connection that carries nothing.
  const peer = `account ${actual.peerOwnerID} in ${actual.peerRegion}`;
  const message = `${id} waits for ${peer} to accept it. If that is this account and region, set spec.acceptRequest.`;
  return raw ? [{ reason: 'Provisioning', message }] : [];
}

/** A call for each side, because across accounts or regions each may set only its own. */
function optionSteps(spec: PeeringSpec, { id, spec: actual }: LivePeering): Step[] {
  return SIDE_FIELDS.flatMap((side) => {
    const resolves = (from: PeeringSpec): boolean => from[side]?.allowDNSResolutionFromRemoteVPC ?? false;
    const dns = edit(`${side}.allowDNSResolutionFromRemoteVPC`, spec[side] && resolves(spec), resolves(actual));
    const input = { VpcPeeringConnectionId: id, [SIDES[side]]: { AllowDnsResolutionFromRemoteVpc: dns.value } };
    return modification('ModifyVpcPeeringConnectionOptions', input, [dns]);
  });
}

function optionsOf(side: VpcPeeringConnection['AccepterVpcInfo']): s.Infer<typeof options> | undefined {
  return side?.PeeringOptions?.AllowDnsResolutionFromRemoteVpc ? { allowDNSResolutionFromRemoteVPC: true } : undefined;
}

export const peeringConnection = ec2Kind<PeeringSpec, VpcPeeringConnection>({
  target: PEERING_CONNECTION,
  description: 'A connection between two VPCs.',
  spec: peeringSpec,
  status: s.object({
    vpcPeeringConnectionID: s.string(),
    status: s.object({ code: s.string(), message: s.string() }),
    expirationTime: s.string({ format: 'date-time' }),
    requesterVPCInfo: vpcInfo,
    accepterVPCInfo: vpcInfo,
  }),
  columns: [],
  progressDeadlineMs: 30 * 60_000,

  canonicalize: checkPeering,
  resets: { requesterPeeringConnectionOptions: {}, accepterPeeringConnectionOptions: {} },
  fixed: ['vpcID', 'peerVPCID', 'peerOwnerID', 'peerRegion'],

  see: ({ VpcPeeringConnectionId: id, Status, RequesterVpcInfo: requester, AccepterVpcInfo: accepter }) => ({
    id,
    phase: phaseIn(STATES, Status?.Code),
    notice: Status?.Code === 'active' ? undefined : Status?.Message,
    spec: {
      vpcID: requester?.VpcId,
      peerVPCID: accepter?.VpcId,
      peerOwnerID: accepter?.OwnerId,
      peerRegion: accepter?.Region,
      acceptRequest: Status?.Code === 'active' || undefined,
      requesterPeeringConnectionOptions: optionsOf(requester),
      accepterPeeringConnectionOptions: optionsOf(accepter),
    },
  }),
  create: ({ vpcID, peerVPCID, peerOwnerID, peerRegion }, { tags }) => ({
    step: ec2Step(
      'CreateVpcPeeringConnection',
      {
        VpcId: vpcID,
        PeerVpcId: peerVPCID,
        PeerOwnerId: peerOwnerID,
        PeerRegion: peerRegion,
        TagSpecifications: tagSpecifications('vpc-peering-connection', tags),
      },
      { description: `request peering of ${vpcID} with ${peerVPCID}` },
    ),
    repeatable: false,
    identify: (output: CreateVpcPeeringConnectionResult) => ({
      id: output.VpcPeeringConnection?.VpcPeeringConnectionId,
    }),
    initial: { vpcID, peerVPCID, peerOwnerID, peerRegion },
  }),
  update: (spec, live) => [...acceptance(spec, live), ...optionSteps(spec, live)],
  remove(live) {
    if (live.phase === 'failed') return disown(live);
    const input = { VpcPeeringConnectionId: live.id };
    return [ec2Step('DeleteVpcPeeringConnection', input, { description: `delete peering ${live.id}` })];
  },
  imported: ({ spec }, { account, region }) => ({
    spec: { peerOwnerID: unless(spec.peerOwnerID, account), peerRegion: unless(spec.peerRegion, region) },
  }),
  occupies: ({ vpcID, peerVPCID }) => ({ key: asSet([vpcID, peerVPCID]) }),
});
