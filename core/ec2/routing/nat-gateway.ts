import type { CreateNatGatewayResult, NatGateway } from '@aws-sdk/client-ec2';
import type { Live } from '../../kind.ts';
import { fixedFieldChanged } from '../../plan/fixed.ts';
import type { Block } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { compact, groupedBy, sameValue } from '../../values.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind, phaseIn } from '../declare.ts';
import { setOrAbsent } from '../difference.ts';
import { disown } from '../disown.ts';
import { ELASTIC_IP, idField, NAT_GATEWAY, statusColumn, SUBNET, VPC } from '../fields.ts';

const text = s.string();
const time = s.string({ format: 'date-time' });

const zoneField = s.object({
  availabilityZone: text,
  availabilityZoneID: text,
  allocationIDs: s.set(idField('eipalloc')),
  allocationRefs: s.set(s.reference(ELASTIC_IP, 'allocationIDs', { oneRequired: true }), { addition: true }),
});

const natSpec = s.object({
  connectivityType: s.oneOf(['public', 'private'], { description: 'Default public. Fixed.' }),
  availabilityMode: s.oneOf(['zonal', 'regional'], { description: 'Default zonal. Fixed.' }),
  subnetID: idField('subnet', { description: 'Where a zonal gateway sits. Fixed.' }),
  subnetRef: s.reference(SUBNET, 'subnetID'),
  allocationID: idField('eipalloc', { description: 'The address of a public zonal gateway. Fixed.' }),
  allocationRef: s.reference(ELASTIC_IP, 'allocationID'),
  vpcID: idField('vpc', { description: 'Where a regional gateway sits. Fixed.' }),
  vpcRef: s.reference(VPC, 'vpcID'),
  availabilityZoneAddresses: s.set(zoneField, {
    description: 'The zones and addresses of a regional gateway. With none, AWS chooses them. Fixed.',
  }),
  tags: tagsField,
});

export type NatGatewaySpec = s.Infer<typeof natSpec>;
type Zone = s.Infer<typeof zoneField>;

const natStatus = s.object({
  natGatewayID: text,
  state: text,
  vpcID: text,
  createTime: time,
  deleteTime: time,
  failureCode: text,
  failureMessage: text,
  natGatewayAddresses: s.set(
    s.object({
      allocationID: text,
      availabilityZone: text,
      availabilityZoneID: text,
      networkInterfaceID: text,
      privateIP: text,
      publicIP: text,
    }),
  ),
  provisionedBandwidth: s.object({
    provisionTime: time,
    provisioned: text,
    requestTime: time,
    requested: text,
    status: text,
  }),
});

export const natGateway = ec2Kind<NatGatewaySpec, NatGateway>({
  target: NAT_GATEWAY,
  description: 'A way out for private subnets, with no way in.',
  spec: natSpec,
  status: natStatus,
  columns: [statusColumn('ID', 'natGatewayID'), statusColumn('state', 'state')],

  canonicalize: checkNatGateway,
  defaults: () => ({ connectivityType: 'public', availabilityMode: 'zonal' }),
  fixed: ['connectivityType', 'availabilityMode', 'subnetID', 'vpcID'],
  progressDeadlineMs: 20 * 60_000,

  see: (raw) => ({
    id: raw.NatGatewayId,
    phase: phaseIn({ ready: ['available'], failed: ['failed'], deleting: ['deleting'], gone: ['deleted'] }, raw.State),
    notice: raw.FailureMessage && `${raw.FailureMessage} (${raw.FailureCode})`,
    spec:
      raw.AvailabilityMode === 'regional'
        ? { subnetID: undefined, availabilityZoneAddresses: zonesOf(raw) }
        : { allocationID: raw.NatGatewayAddresses?.find(({ IsPrimary }) => IsPrimary !== false)?.AllocationId },
  }),
  create: (spec, { tags, clientToken, facts }) => ({
    step: ec2Step(
      'CreateNatGateway',
      {
        ConnectivityType: spec.connectivityType ?? 'public',
        AvailabilityMode: spec.availabilityMode,
        SubnetId: spec.subnetID,
        AllocationId: spec.allocationID,
        // AWS takes it only for a regional gateway, but ACK wrote it into the specs of zonal ones too.
        VpcId: spec.subnetID ? undefined : spec.vpcID,
        AvailabilityZoneAddresses: spec.availabilityZoneAddresses?.map((zone) => ({
          AvailabilityZone: zone.availabilityZoneID ? undefined : zone.availabilityZone,
          AvailabilityZoneId: zone.availabilityZoneID,
          AllocationIds: zone.allocationIDs,
        })),
        ClientToken: clientToken,
        TagSpecifications: tagSpecifications('natgateway', tags),
      },
      { description: `create NAT gateway in ${spec.subnetID ?? spec.vpcID}` },
    ),
    repeatable: true,
    identify: (output: CreateNatGatewayResult) => ({ id: output.NatGateway?.NatGatewayId }),
    initial: spec,
    block: facts.vpcWithoutGateway ? noWayOut(facts.vpcWithoutGateway) : undefined,
  }),
  update: refuseOtherAddresses,
  imported: ({ spec }) => (spec.subnetID ? { spec: { vpcID: undefined } } : {}),
  remove(live) {
    // AWS clears a failed one away by itself, and it holds nothing meanwhile.
    if (live.phase === 'failed') return disown(live);
    const purpose = { description: `delete NAT gateway ${live.id}`, settles: true };
    return [ec2Step('DeleteNatGateway', { NatGatewayId: live.id }, purpose)];
  },
});

/** AWS would accept the call, and the gateway would then fail for good. */
function noWayOut(vpc: string): Block {
  const message = `A public NAT gateway needs an internet gateway, and ${vpc} has none. Attach one, or set connectivityType: private.`;
  return { reason: 'DependencyNotFound', message };
}

function zonesOf({ AutoProvisionZones, NatGatewayAddresses = [] }: NatGateway): Zone[] | undefined {
  if (AutoProvisionZones === 'enabled') return undefined;
  const byZone = groupedBy(
    NatGatewayAddresses,
    (address) => address.AvailabilityZoneId ?? address.AvailabilityZone ?? '',
  );
  const zones = [...byZone.values()].map((addresses) =>
    compact({
      availabilityZone: addresses[0]?.AvailabilityZone,
      availabilityZoneID: addresses[0]?.AvailabilityZoneId,
      allocationIDs: setOrAbsent(addresses.map((address) => address.AllocationId)),
    }),
  );
  return setOrAbsent(zones);
}

/** These are fixed too, but AWS lists the addresses in full only once the gateway is available. */
function refuseOtherAddresses(spec: NatGatewaySpec, { spec: actual }: Live<NatGatewaySpec>): Block[] {
  if (spec.allocationID !== actual.allocationID) {
    return [fixedFieldChanged('allocationID', spec.allocationID, actual.allocationID)];
  }
  const [wanted = [], zones = []] = [spec.availabilityZoneAddresses, actual.availabilityZoneAddresses];
  const isPresent = (zone: Zone): boolean => zones.some((other) => sameValue({ ...other, ...zone }, other));
  const isSame = wanted.length === zones.length && wanted.every(isPresent);
  return isSame ? [] : [fixedFieldChanged('availabilityZoneAddresses', wanted, zones)];
}

function checkNatGateway(spec: NatGatewaySpec, report: Reporter): NatGatewaySpec {
  const { connectivityType = 'public', availabilityMode = 'zonal' } = spec;
  const sort = `a ${connectivityType} ${availabilityMode} gateway`;
  const demand = (stem: 'subnet' | 'allocation' | 'vpc', isNeeded: boolean): void => {
    const given = ([`${stem}Ref`, `${stem}ID`] as const).find((field) => spec[field]);
    if (given && !isNeeded) report.error(['spec', given], `cannot be set on ${sort}`);
    if (!given && isNeeded) report.error(['spec', `${stem}Ref`], `is required on ${sort}, unless ${stem}ID is set`);
  };
  const isZonal = availabilityMode === 'zonal';
  demand('subnet', isZonal);
  demand('allocation', isZonal && connectivityType === 'public');
  if (!isZonal) demand('vpc', true);
  if (!isZonal && connectivityType === 'private')
    report.error(['spec', 'availabilityMode'], 'must be zonal on a private gateway');
  const path = ['spec', 'availabilityZoneAddresses'];
  if (isZonal && spec.availabilityZoneAddresses) report.error(path, `cannot be set on ${sort}`);
  for (const [index, zone] of (spec.availabilityZoneAddresses ?? []).entries()) {
    if (!zone.availabilityZone && !zone.availabilityZoneID) {
      report.error([...path, index], 'needs availabilityZone or availabilityZoneID');
    }
  }
  return spec;
}
