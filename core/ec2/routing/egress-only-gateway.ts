import type { CreateEgressOnlyInternetGatewayResult, EgressOnlyInternetGateway } from '@aws-sdk/client-ec2';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind } from '../declare.ts';
import { EGRESS_ONLY_GATEWAY, inVpc, statusColumn } from '../fields.ts';
import { attachedVpcOf, attachmentsField } from './internet-gateway.ts';

const gatewaySpec = s.object({ ...inVpc, tags: tagsField });

export type EgressOnlyGatewaySpec = s.Infer<typeof gatewaySpec>;

export const egressOnlyGateway = ec2Kind<EgressOnlyGatewaySpec, EgressOnlyInternetGateway>({
  target: EGRESS_ONLY_GATEWAY,
  description: "A VPC's way out to the IPv6 internet, with no way in.",
  spec: gatewaySpec,
  status: s.object({ id: s.string(), attachments: attachmentsField }),
  columns: [statusColumn('ID', 'id')],
  fixed: ['vpcID'],

  see: (raw) => ({
    id: raw.EgressOnlyInternetGatewayId,
    // Only deleting it takes it off its VPC.
    phase: attachedVpcOf(raw) ? 'ready' : 'deleting',
    spec: { vpcID: attachedVpcOf(raw) },
  }),
  create: ({ vpcID }, { tags, clientToken }) => ({
    step: ec2Step(
      'CreateEgressOnlyInternetGateway',
      {
        VpcId: vpcID,
        ClientToken: clientToken,
        TagSpecifications: tagSpecifications('egress-only-internet-gateway', tags),
      },
      { description: `create egress-only internet gateway in ${vpcID}` },
    ),
    repeatable: true,
    identify: (output: CreateEgressOnlyInternetGatewayResult) => ({
      id: output.EgressOnlyInternetGateway?.EgressOnlyInternetGatewayId,
    }),
    initial: { vpcID },
  }),
  remove: ({ id }) => [
    ec2Step(
      'DeleteEgressOnlyInternetGateway',
      { EgressOnlyInternetGatewayId: id },
      { description: `delete egress-only internet gateway ${id}` },
    ),
  ],
});
