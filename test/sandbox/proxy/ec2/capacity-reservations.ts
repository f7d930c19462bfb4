import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { existing, newId, pick, type Kind } from './kinds.ts';

const store = () => new Map<string, any>();

export const reservationKind: Kind = {
  resourceType: 'capacity-reservation',
  idPrefix: 'cr',
  id: 'CapacityReservationId',
  notFound: 'InvalidCapacityReservationId.NotFound',
  describe: { operation: 'DescribeCapacityReservations', ids: 'CapacityReservationIds', list: 'CapacityReservations' },
  create: { operation: 'CreateCapacityReservation', result: 'CapacityReservation' },
  filters: { 'instance-type': (reservation) => reservation.InstanceType, state: (reservation) => reservation.State },
  noTagFilters: true,
  load: (context, ids) => pick(context.state(store), ids),
  correct: (reservation, context) =>
    reservation.State === 'active' && reservation.EndDate <= context.now()
      ? { ...reservation, State: 'expired' }
      : reservation,
  pending: { State: 'pending' },
};

function ending({ EndDateType = 'unlimited', EndDate }: any) {
  if ((EndDateType === 'limited') !== Boolean(EndDate)) {
    fail('InvalidParameterCombination', 'An end date is needed exactly when the end date type is limited');
  }
  return { EndDateType, EndDate };
}

const holding = (count: number) => ({ TotalInstanceCount: count, AvailableInstanceCount: count });

function zoneOf({ region }: Context, { AvailabilityZone, AvailabilityZoneId }: any) {
  if (Boolean(AvailabilityZone) === Boolean(AvailabilityZoneId)) {
    fail('InvalidParameterCombination', 'Specify either an availability zone or its id');
  }
  return {
    AvailabilityZone: AvailabilityZone ?? region + ' abcdef'[AvailabilityZoneId.at(-1)],
    AvailabilityZoneId: AvailabilityZoneId ?? `use1-az${' abcdef'.indexOf(AvailabilityZone.at(-1))}`,
  };
}

function timing(context: Context, { StartDate, CommitmentDuration, InstanceCount }: any) {
  if (!StartDate) return { State: 'active', StartDate: new Date(context.now()), ...holding(InstanceCount) };
  if (StartDate <= context.now()) fail('InvalidParameterValue', 'The start date must be in the future');
  const CommitmentInfo = { CommitmentDuration, CommittedInstanceCount: InstanceCount };
  return { State: 'scheduled', StartDate, CommitmentInfo, ...holding(0) };
}

async function change(context: Context, id: string, members: object) {
  const { State } = await existing(context, reservationKind, id);
  if (State !== 'active' && State !== 'scheduled') fail('IncorrectCapacityReservationState', `${id} is ${State}`);
  context.state(store).set(id, { ...context.state(store).get(id), ...members });
  return { Return: true };
}

export const capacityReservations: Module = {
  service: 'ec2',
  kinds: [reservationKind],
  operations: {
    CreateCapacityReservation(input, context) {
      const id = newId(context, reservationKind);
      const CapacityReservation = {
        Tenancy: 'default',
        EbsOptimized: false,
        EphemeralStorage: false,
        InstanceMatchCriteria: 'open',
        ...input,
        ...ending(input),
        ...zoneOf(context, input),
        ...timing(context, input),
        CapacityReservationId: id,
        CapacityReservationArn: `arn:aws:ec2:${context.region}:${context.account}:capacity-reservation/${id}`,
        OwnerId: context.account,
        CreateDate: new Date(context.now()),
      };
      context.state(store).set(id, CapacityReservation);
      return { CapacityReservation };
    },

    ModifyCapacityReservation: ({ CapacityReservationId, InstanceCount, InstanceMatchCriteria, ...end }, context) =>
      change(context, CapacityReservationId, {
        ...(InstanceCount && holding(InstanceCount)),
        ...(InstanceMatchCriteria && { InstanceMatchCriteria }),
        ...((end.EndDateType ?? end.EndDate) && ending(end)),
      }),

    async CancelCapacityReservation({ CapacityReservationId: id, QuoteId }, context) {
      const { StartDate, CommitmentInfo } = await existing(context, reservationKind, id);
      const isCommitted = context.now() < StartDate.getTime() + (CommitmentInfo?.CommitmentDuration ?? 0) * 1000;
      if (isCommitted && !QuoteId) fail('IncorrectCapacityReservationState', `${id} needs a cancellation quote`);
      return change(context, id, { State: isCommitted ? 'cancelling' : 'cancelled' });
    },
  },
};
