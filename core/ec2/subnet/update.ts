import { KNOWN_LATER, type Block, type PlanItem, type Step } from '../../plan/plan.ts';
import { ec2Step, setting } from '../calls.ts';
import { routeTableSteps } from '../table-association.ts';
import { ipv6BlockOf, type LiveSubnet } from './observe.ts';
import type { SubnetSpec } from './schema.ts';

const SWITCHES = {
  mapPublicIPOnLaunch: 'MapPublicIpOnLaunch',
  assignIPv6AddressOnCreation: 'AssignIpv6AddressOnCreation',
  enableDNS64: 'EnableDns64',
  enableResourceNameDNSARecord: 'EnableResourceNameDnsARecordOnLaunch',
  enableResourceNameDNSAAAARecord: 'EnableResourceNameDnsAAAARecordOnLaunch',
} as const;

export function updateSubnet(spec: SubnetSpec, live: LiveSubnet): PlanItem[] {
  // Several switches need an IPv6 block, so they go off before it leaves and on after it comes.
  return [
    ...routeTableSteps(spec.routeTables?.[0], live, 'SubnetId').map((step) => ({ ...step, lane: 'route-table' })),
    ...switchSteps(spec, live, false),
    ...ipv6Steps(spec, live),
    ...switchSteps(spec, live, true),
    ...hostnameSteps(spec, live),
    ...poolSteps(spec, live),
  ];
}

function switchSteps(spec: SubnetSpec, live: LiveSubnet, Value: boolean): Step[] {
  return (Object.keys(SWITCHES) as (keyof typeof SWITCHES)[])
    .filter((field) => spec[field] === Value && live.spec[field] !== Value)
    .map((field) =>
      ec2Step(
        'ModifySubnetAttribute',
        { SubnetId: live.id, [SWITCHES[field]]: { Value } },
        setting(field, Value, !Value),
      ),
    );
}

function hostnameSteps(
  { hostnameType: wanted }: SubnetSpec,
  { id, spec: { hostnameType: actual } }: LiveSubnet,
): Step[] {
  if (wanted === actual) return [];
  const input = { SubnetId: id, PrivateDnsHostnameTypeOnLaunch: wanted };
  return [ec2Step('ModifySubnetAttribute', input, setting('hostnameType', wanted, actual))];
}

function poolSteps({ customerOwnedIPv4Pool: wanted }: SubnetSpec, live: LiveSubnet): Step[] {
  const actual = live.spec.customerOwnedIPv4Pool;
  if (wanted === undefined || wanted === (actual ?? '')) return [];
  const input = {
    SubnetId: live.id,
    MapCustomerOwnedIpOnLaunch: { Value: wanted !== '' },
    CustomerOwnedIpv4Pool: wanted || undefined,
  };
  return [ec2Step('ModifySubnetAttribute', input, setting('customerOwnedIPv4Pool', wanted || undefined, actual))];
}

/** AWS releases only a block from which no address is assigned, so a swap drops no traffic. */
function ipv6Steps(spec: SubnetSpec, live: LiveSubnet): PlanItem[] {
  const wanted = spec.ipv6CIDRBlock;
  const actual = live.spec.ipv6CIDRBlock;
  if (wanted === undefined || wanted === (actual ?? '')) return [];
  if (actual && spec.assignIPv6AddressOnCreation && live.spec.assignIPv6AddressOnCreation) return [keptBlock(spec)];
  const release = ec2Step(
    'DisassociateSubnetCidrBlock',
    { AssociationId: ipv6BlockOf(live.raw)?.AssociationId ?? KNOWN_LATER },
    { description: `remove block ${actual}`, changes: [{ field: 'ipv6CIDRBlock', actual }], settles: true },
  );
  const associate = ec2Step(
    'AssociateSubnetCidrBlock',
    { SubnetId: live.id, Ipv6CidrBlock: wanted },
    { description: `add block ${wanted}`, changes: [{ field: 'ipv6CIDRBlock', wanted }], settles: true },
  );
  return [...(actual ? [release] : []), ...(wanted ? [associate] : [])];
}

/** Turning the switch off unasked would leave it off for as long as AWS refused to release the block. */
function keptBlock({ ipv6Native }: SubnetSpec): Block {
  const [cause, remedy] = ipv6Native
    ? ['on an ipv6Native subnet', 'Revert the edit, or add a new subnet.']
    : [
        'while spec.assignIPv6AddressOnCreation is true',
        'Set that to false in the same edit, and to true in a later one.',
      ];
  return { reason: 'FixedFieldChanged', message: `spec.ipv6CIDRBlock cannot be changed ${cause}. ${remedy}` };
}
