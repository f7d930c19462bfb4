import type { CreateTransitGatewayResult, TransitGateway } from '@aws-sdk/client-ec2';
import { cidrField } from '../../cidr.ts';
import type { Live } from '../../kind.ts';
import { KNOWN_LATER, type Block, type PlanItem } from '../../plan/plan.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { listed } from '../../values.ts';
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

export interface RawTransitGateway extends TransitGateway {
  /** Read only while a spec turns a default table on. */
  routeTableIds?: string[];
}

type LiveGateway = Live<TransitGatewaySpec, RawTransitGateway>;

/** AWS makes a table for these only along with the gateway. To turn one on later, the call must name a table. */
const TABLE_MEMBERS = {
  defaultRouteTableAssociation: 'AssociationDefaultRouteTableId',
  defaultRouteTablePropagation: 'PropagationDefaultRouteTableId',
} as const;

type TableSwitch = keyof typeof TABLE_MEMBERS;

export function tablesTurnedOn(spec: TransitGatewaySpec, actual: TransitGatewaySpec): TableSwitch[] {
  const names = Object.keys(TABLE_MEMBERS) as TableSwitch[];
  return names.filter((name) => spec.options?.[name] === 'enable' && actual.options?.[name] === 'disable');
}

export const transitGateway = ec2Kind<TransitGatewaySpec, RawTransitGateway>({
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

/** Tables keep networks apart, so a choice among several is never a guess of ours. */
function noTableFor(name: TableSwitch, id: string, tables: string[]): Block {
  const state = tables.length > 0 ? `has several: ${listed(tables)}` : 'has none';
  const options = `${name.replace(/^d/, 'D')}=enable,${TABLE_MEMBERS[name]}=TABLE`;
  const remedy = `Keep it at disable, or name one with: aws ec2 modify-transit-gateway --transit-gateway-id ${id} --options ${options}`;
  const message = `spec.options.${name} can be enabled only with a route table, and ${id} ${state}. ${remedy}`;
  return { reason: 'AwsRejected', message };
}

function update(wanted: TransitGatewaySpec, { id, spec, raw }: LiveGateway): PlanItem[] {
  const turnedOn = tablesTurnedOn(wanted, spec);
  const tables = raw ? (raw.routeTableIds ?? []) : [KNOWN_LATER];
  if (turnedOn.length > 0 && tables.length !== 1)
    return turnedOn.slice(0, 1).map((name) => noTableFor(name, id, tables));
  const { description, options = {} } = wanted;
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
    ...Object.fromEntries(turnedOn.map((name) => [TABLE_MEMBERS[name], tables[0]])),
  });
  const input = { TransitGatewayId: id, Description: text.value, Options };
  return modification('ModifyTransitGateway', input, [text, asn, switched, blocks], { settles: true });
}
