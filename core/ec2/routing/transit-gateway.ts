import type { CreateTransitGatewayResult, TransitGateway } from '@aws-sdk/client-ec2';
import { cidrField } from '../../cidr.ts';
import type { Live } from '../../kind.ts';
import type { Step } from '../../plan/plan.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind, phaseIn } from '../declare.ts';
import { difference } from '../difference.ts';
import { edit, modification } from '../edits.ts';
import { statusColumn, TRANSIT_GATEWAY } from '../fields.ts';
import { switches, unlessEmpty } from './switches.ts';

const SWITCHES = switches({
  autoAcceptSharedAttachments: ['AutoAcceptSharedAttachments', 'disable'],
  defaultRouteTableAssociation: ['DefaultRouteTableAssociation', 'enable'],
  defaultRouteTablePropagation: ['DefaultRouteTablePropagation', 'enable'],
  dnsSupport: ['DnsSupport', 'enable'],
  vpnECMPSupport: ['VpnEcmpSupport', 'enable'],
  multicastSupport: ['MulticastSupport', 'disable'],
});

const gatewaySpec = s.object({
  description: s.string({ maxLength: 255 }),
  options: s.object(
    {
      amazonSideASN: s.integer({ min: 64512, max: 4294967294, description: 'Default 64512.' }),
      ...SWITCHES.fields,
      transitGatewayCIDRBlocks: s.set(cidrField()),
    },
    { description: 'All but multicastSupport can be changed.' },
  ),
  tags: tagsField,
});

export type TransitGatewaySpec = s.Infer<typeof gatewaySpec>;

export const transitGateway = ec2Kind<TransitGatewaySpec, TransitGateway>({
  target: TRANSIT_GATEWAY,
  description: 'A router between VPCs and other networks.',
  spec: gatewaySpec,
  status: s.object({
    transitGatewayID: s.string(),
    state: s.string(),
    ownerID: s.string(),
    creationTime: s.string({ format: 'date-time' }),
  }),
  columns: [statusColumn('ID', 'transitGatewayID'), statusColumn('state', 'state')],

  resets: {
    description: '',
    'options.amazonSideASN': 64512,
    'options.transitGatewayCIDRBlocks': [],
    ...SWITCHES.resets,
  },
  fixed: ['options.multicastSupport'],
  progressDeadlineMs: 20 * 60_000,

  see: (raw) => ({
    id: raw.TransitGatewayId,
    arn: raw.TransitGatewayArn,
    phase: phaseIn({ ready: ['available'], deleting: ['deleting'], gone: ['deleted'] }, raw.State),
    spec: { description: raw.Description || undefined },
  }),
  create: (spec, { tags }) => ({
    step: ec2Step(
      'CreateTransitGateway',
      {
        Description: spec.description,
        Options: unlessEmpty({
          AmazonSideAsn: spec.options?.amazonSideASN,
          TransitGatewayCidrBlocks: spec.options?.transitGatewayCIDRBlocks,
          ...SWITCHES.toSet(spec.options).members,
        }),
        TagSpecifications: tagSpecifications('transit-gateway', tags),
      },
      { description: 'create transit gateway' },
    ),
    repeatable: false,
    identify: ({ TransitGateway: made }: CreateTransitGatewayResult) => ({
      id: made?.TransitGatewayId,
      arn: made?.TransitGatewayArn,
    }),
    initial: spec,
  }),
  update,
  remove: ({ id }) => [
    ec2Step(
      'DeleteTransitGateway',
      { TransitGatewayId: id },
      { description: `delete transit gateway ${id}`, settles: true },
    ),
  ],
});

function update({ description, options = {} }: TransitGatewaySpec, { id, spec }: Live<TransitGatewaySpec>): Step[] {
  const present = spec.options?.transitGatewayCIDRBlocks;
  const blocks = difference('options.transitGatewayCIDRBlocks', options.transitGatewayCIDRBlocks ?? present, present);
  const text = edit('description', description, spec.description ?? '');
  const asn = edit('options.amazonSideASN', options.amazonSideASN, spec.options?.amazonSideASN);
  const switched = SWITCHES.toSet(options, spec.options);
  const Options = unlessEmpty({
    AmazonSideAsn: asn.value,
    AddTransitGatewayCidrBlocks: blocks.added,
    RemoveTransitGatewayCidrBlocks: blocks.removed,
    ...switched.members,
  });
  const input = { TransitGatewayId: id, Description: text.value, Options };
  return modification('ModifyTransitGateway', input, [text, asn, switched, blocks], { settles: true });
}
