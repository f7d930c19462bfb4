import type {
  CapacityReservation,
  CreateCapacityReservationRequest,
  CreateCapacityReservationResult,
} from '@aws-sdk/client-ec2';
import { ANNOTATION } from '../../directives.ts';
import type { Live } from '../../kind.ts';
import type { Step } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { toAws } from '../../schema/to-aws.ts';
import { tagsField } from '../../tags.ts';
import { unless } from '../../values.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind, phaseIn } from '../declare.ts';
import { disown } from '../disown.ts';
import { edit, modification } from '../edits.ts';
import { statusColumn } from '../fields.ts';
import { CAPACITY_RESERVATION, timeField } from './fields.ts';

const description = 'Fixed.';

const reservationSpec = s.object({
  instanceType: s.required(s.string({ description })),
  instancePlatform: s.required(s.string({ description })),
  instanceCount: s.required(s.integer({ min: 1 })),
  instanceMatchCriteria: s.oneOf(['open', 'targeted']),
  availabilityZone: s.string({ description }),
  availabilityZoneID: s.string({ description, awsName: 'AvailabilityZoneId' }),
  tenancy: s.oneOf(['default', 'dedicated'], { description }),
  ebsOptimized: s.boolean({ description, awsName: 'EbsOptimized' }),
  ephemeralStorage: s.boolean({ description }),
  outpostARN: s.string({ description, awsName: 'OutpostArn' }),
  placementGroupARN: s.string({ description, awsName: 'PlacementGroupArn' }),
  startDate: timeField({ description }),
  commitmentDuration: s.integer({ min: 0, description: 'In seconds. Fixed.' }),
  deliveryPreference: s.oneOf(['fixed', 'incremental'], { description }),
  endDate: timeField(),
  endDateType: s.oneOf(['limited', 'unlimited'], { description: 'Default limited if endDate is set.' }),
  additionalInfo: s.string({ description: 'Reserved by AWS. It must not be set.' }),
  tags: tagsField,
});

export type ReservationSpec = s.Infer<typeof reservationSpec>;

const STATES = {
  // One that is scheduled starts weeks from now, and nothing should wait for that.
  ready: ['active', 'scheduled'],
  // One that expired is not gone: making it again would buy what its end date was meant to end.
  failed: ['expired', 'failed', 'payment-failed', 'unsupported', 'unavailable'],
  // One that is cancelling has released its capacity, and stays so for weeks while its commitment is billed.
  gone: ['cancelling', 'cancelled'],
};

/** Deleting an object is no consent to pay for weeks of capacity that is never delivered. */
const COMMITTED =
  'Until its commitment ends, a future-dated reservation can be cancelled only at a charge, which ackord never accepts. ' +
  `Cancel it in AWS with a cancellation quote, or set ${ANNOTATION.deletionPolicy}: retain.`;

function checkReservation(spec: ReservationSpec, report: Reporter): ReservationSpec {
  if (spec.additionalInfo) report.error(['spec', 'additionalInfo'], 'is reserved by AWS for future use', 'remove it');
  if (spec.endDateType && spec.endDateType !== endDateTypeOf(spec)) {
    const fault = spec.endDate ? 'cannot be set' : 'is required';
    report.error(['spec', 'endDate'], `${fault} when endDateType is ${spec.endDateType}`);
  }
  return spec;
}

function endDateTypeOf(spec: ReservationSpec): 'limited' | 'unlimited' {
  return spec.endDate ? 'limited' : 'unlimited';
}

function updateReservation(spec: ReservationSpec, { id, spec: actual }: Live<ReservationSpec>): Step[] {
  const count = edit('instanceCount', spec.instanceCount, actual.instanceCount);
  const criteria = edit('instanceMatchCriteria', spec.instanceMatchCriteria, actual.instanceMatchCriteria ?? 'open');
  const end = edit('endDate', spec.endDate ?? 'never', actual.endDate ?? 'never');
  const input = {
    CapacityReservationId: id,
    InstanceCount: count.value,
    InstanceMatchCriteria: criteria.value,
    ...(end.value && { EndDateType: endDateTypeOf(spec), EndDate: spec.endDate ? new Date(spec.endDate) : undefined }),
  };
  return modification('ModifyCapacityReservation', input, [count, criteria, end]);
}

export const capacityReservation = ec2Kind<ReservationSpec, CapacityReservation>({
  target: CAPACITY_RESERVATION,
  description: 'Capacity held for instances of one type in one availability zone.',
  spec: reservationSpec,
  status: s.object({
    capacityReservationID: s.string(),
    state: s.string(),
    ownerID: s.string(),
    createDate: timeField(),
    reservationType: s.string(),
    totalInstanceCount: s.integer(),
    availableInstanceCount: s.integer(),
    capacityAllocations: s.set(s.object({ allocationType: s.string(), count: s.integer() })),
    capacityReservationFleetID: s.string(),
    commitmentInfo: s.object({ commitmentEndDate: timeField(), committedInstanceCount: s.integer() }),
    unusedReservationBillingOwnerID: s.string(),
  }),
  columns: [
    statusColumn('ID', 'capacityReservationID'),
    { name: 'START_DATE', type: 'date', jsonPath: '.spec.startDate' },
    statusColumn('STATE', 'state'),
  ],
  progressDeadlineMs: 60 * 60_000,

  canonicalize: checkReservation,
  resets: { instanceMatchCriteria: 'open' },
  fixed: [
    'instanceType',
    'instancePlatform',
    'availabilityZone',
    'availabilityZoneID',
    'tenancy',
    'ebsOptimized',
    'ephemeralStorage',
    'outpostARN',
    'placementGroupARN',
    'startDate',
    'commitmentDuration',
    'deliveryPreference',
  ],

  see: (raw) => ({
    id: raw.CapacityReservationId,
    arn: raw.CapacityReservationArn,
    phase: phaseIn(STATES, raw.State),
    notice: raw.State === 'active' ? undefined : `its state is ${raw.State}`,
    spec: {
      // Until a future-dated reservation is delivered, its total is 0.
      instanceCount: raw.TotalInstanceCount || raw.CommitmentInfo?.CommittedInstanceCount,
      commitmentDuration: raw.CommitmentInfo?.CommitmentDuration,
    },
  }),
  create(spec, { tags, clientToken }) {
    // AWS takes one or the other. If both are set and disagree, the name is refused as a fixed field.
    const availabilityZone = spec.availabilityZoneID ? undefined : spec.availabilityZone;
    const sent = { ...spec, availabilityZone, endDateType: endDateTypeOf(spec), tags: undefined };
    const input = {
      ...toAws<CreateCapacityReservationRequest>(reservationSpec, sent),
      ClientToken: clientToken,
      TagSpecifications: tagSpecifications('capacity-reservation', tags),
    };
    return {
      step: ec2Step('CreateCapacityReservation', input, {
        description: `reserve ${spec.instanceCount} of ${spec.instanceType}`,
      }),
      repeatable: true,
      identify: (output: CreateCapacityReservationResult) => ({
        id: output.CapacityReservation?.CapacityReservationId,
      }),
      initial: spec,
    };
  },
  update: updateReservation,
  imported: ({ spec }) => ({
    spec: {
      availabilityZoneID: undefined,
      endDateType: undefined,
      tenancy: unless(spec.tenancy, 'default'),
      ebsOptimized: unless(spec.ebsOptimized, false),
      ephemeralStorage: unless(spec.ephemeralStorage, false),
    },
  }),
  remove(live) {
    if (live.phase === 'failed') return disown(live);
    const input = { CapacityReservationId: live.id };
    const refusalNote = live.raw?.CommitmentInfo ? COMMITTED : undefined;
    return [ec2Step('CancelCapacityReservation', input, { description: `cancel reservation ${live.id}`, refusalNote })];
  },
});
