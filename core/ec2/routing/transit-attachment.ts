import type { CreateTransitGatewayVpcAttachmentResult, TransitGatewayVpcAttachment } from '@aws-sdk/client-ec2';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind, phaseIn } from '../declare.ts';
import { difference } from '../difference.ts';
import { disown } from '../disown.ts';
import { modification } from '../edits.ts';
import { ec2Target, idField, inVpc, statusColumn, SUBNET, TRANSIT_GATEWAY } from '../fields.ts';
import { switches, unlessEmpty } from './switches.ts';

const SWITCHES = switches({
  applianceModeSupport: ['ApplianceModeSupport', 'disable'],
  dnsSupport: ['DnsSupport', 'enable'],
  ipv6Support: ['Ipv6Support', 'disable'],
  securityGroupReferencingSupport: ['SecurityGroupReferencingSupport', 'enable'],
});

const attachmentSpec = s.object({
  transitGatewayID: idField('tgw', { description: 'Fixed.' }),
  transitGatewayRef: s.reference(TRANSIT_GATEWAY, 'transitGatewayID', { oneRequired: true }),
  ...inVpc,
  subnetIDs: s.set(idField('subnet'), { description: 'At most one in each availability zone.' }),
  // A subnet waits for its route table, whose route to the transit gateway waits for this attachment.
  subnetRefs: s.set(s.reference(SUBNET, 'subnetIDs', { oneRequired: true, needs: 'id' })),
  options: s.object(SWITCHES.fields),
  tags: tagsField,
});

export type TransitAttachmentSpec = s.Infer<typeof attachmentSpec>;

const STATES = { ready: ['available'], failed: ['failed', 'rejected'], deleting: ['deleting'], gone: ['deleted'] };

const NOTICES: Record<string, string> = {
  pendingAcceptance: 'the account that owns the transit gateway has to accept it',
  rejected: 'the account that owns the transit gateway rejected it',
};

export const transitAttachment = ec2Kind<TransitAttachmentSpec, TransitGatewayVpcAttachment>({
  target: ec2Target('TransitGatewayVPCAttachment', 'transitgatewayvpcattachments', 'id'),
  description: "A VPC's link to a transit gateway.",
  spec: attachmentSpec,
  status: s.object({
    id: s.string(),
    state: s.string(),
    vpcOwnerID: s.string(),
    creationTime: s.string({ format: 'date-time' }),
  }),
  columns: [statusColumn('ID', 'id')],

  resets: SWITCHES.resets,
  fixed: ['transitGatewayID', 'vpcID'],
  progressDeadlineMs: 20 * 60_000,

  see: ({ TransitGatewayAttachmentId, State }) => ({
    id: TransitGatewayAttachmentId,
    phase: phaseIn(STATES, State),
    notice: State && NOTICES[State],
  }),
  create: (spec, { tags }) => ({
    step: ec2Step(
      'CreateTransitGatewayVpcAttachment',
      {
        TransitGatewayId: spec.transitGatewayID,
        VpcId: spec.vpcID,
        SubnetIds: spec.subnetIDs,
        Options: unlessEmpty(SWITCHES.toSet(spec.options).members),
        TagSpecifications: tagSpecifications('transit-gateway-attachment', tags),
      },
      { description: `attach ${spec.vpcID} to ${spec.transitGatewayID}` },
    ),
    repeatable: true,
    identify: (output: CreateTransitGatewayVpcAttachmentResult) => ({
      id: output.TransitGatewayVpcAttachment?.TransitGatewayAttachmentId,
    }),
    initial: spec,
  }),
  update(spec, { id, spec: actual }) {
    const subnets = difference('subnetIDs', spec.subnetIDs, actual.subnetIDs);
    const switched = SWITCHES.toSet(spec.options, actual.options);
    // One call, because a zone cannot have two subnets and must not be left with none.
    const input = {
      TransitGatewayAttachmentId: id,
      AddSubnetIds: subnets.added,
      RemoveSubnetIds: subnets.removed,
      Options: unlessEmpty(switched.members),
    };
    return modification('ModifyTransitGatewayVpcAttachment', input, [subnets, switched], { settles: true });
  },
  remove(live) {
    if (live.phase === 'failed') return disown(live);
    const purpose = { description: `delete attachment ${live.id}`, settles: true };
    return [ec2Step('DeleteTransitGatewayVpcAttachment', { TransitGatewayAttachmentId: live.id }, purpose)];
  },
  occupies: ({ vpcID, transitGatewayID }) => ({ key: [vpcID, transitGatewayID] }),
});
