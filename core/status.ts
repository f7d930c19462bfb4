import type { Kind } from './kind.ts';
import type { Ledger } from './plan/ledger.ts';
import * as s from './schema/schema.ts';

const time = s.string({ format: 'date-time' });

export const conditionsField = s.list(
  s.object({
    type: s.required(s.string()),
    status: s.required(s.string()),
    reason: s.string(),
    message: s.string(),
    lastTransitionTime: time,
  }),
);

const call = { operation: s.required(s.string()), description: s.required(s.string()) };

const change = s.object({
  at: s.required(time),
  ...call,
  cause: s.required(s.string()),
  requestId: s.string(),
  replaced: s.list(s.string()),
});

const repair = s.object({
  at: s.required(time),
  operation: call.operation,
  requestId: s.string(),
  undone: s.required(s.list(s.string())),
  unconfirmed: s.boolean({ description: 'The call got no answer, so AWS may or may not have made it.' }),
  times: s.integer({ description: 'How often the same was undone, if more than once.' }),
});

const persisted = s.object(
  {
    ledger: s.object({
      tags: s.list(s.string()),
      fields: s.list(s.string()),
      attachments: s.list(s.string()),
      createdWith: s.map(s.string()),
    }),
    adopted: s.boolean({ description: 'The resource existed before the object.' }),
    syncedGeneration: s.integer({ description: 'The last generation that converged.' }),
    failure: s.string({ description: 'Why AWS failed to provision the resource.' }),
    abandoned: s.object(
      { change: s.required(s.string()), message: s.required(s.string()) },
      { description: 'A change that was given up because AWS refused a part of it.' },
    ),
    move: s.object(
      { from: s.list(s.string()), left: s.string(), leftTo: s.string(), created: s.boolean() },
      {
        description:
          'The move that ackord/moved-from asked for, once made: the former names, and the resource given up for it.',
      },
    ),
    shared: s.boolean({ description: 'The resource has moved from this name to another object, which still has it.' }),
    usedRole: s.boolean({ description: 'The resource was reached through a role.' }),
    listedGeneration: s.integer({ description: "The last generation that its Application's list of members named." }),
    pausedSpec: s.string({ description: 'A digest of the spec that had converged when the object was paused.' }),
    waitsFor: s.list(s.string(), { description: 'The objects that this one waits for, as kind/namespace/name.' }),
    waitingSince: s.string({ format: 'date-time', description: 'When the progress deadline began to count.' }),
    waitingUntil: s.string({ format: 'date-time', description: 'When the progress deadline passes.' }),
    missingSince: s.string({ format: 'date-time', description: 'When AWS first stopped listing the resource.' }),
    attempts: s.list(s.string(), { description: 'Digests of the steps that AWS accepted since the last convergence.' }),
    reconciledAt: s.string({ description: 'The last value of ackord/reconcile-at that was acted on.' }),
    shard: s.string({ description: 'The only shard that may write for this object, unless that is the default one.' }),
    handedOverAt: s.string({
      format: 'date-time',
      description: 'Set until the shard that was given the object reports on it.',
    }),
    readsMayLag: s.boolean({ description: 'Tells other shards that AWS may not show an earlier write yet.' }),
    guards: s.list(s.string(), { description: 'The guards in force.' }),
    pending: s.object(
      { count: s.required(s.integer()), calls: s.required(s.list(s.object(call))) },
      { description: 'How many AWS calls the last plan left to send, and the first of them.' },
    ),
    recentChanges: s.list(change, { description: 'The last calls that AWS accepted, newest first.' }),
    repairedDrift: s.list(repair, { description: 'The last changes made outside Git that were undone, newest first.' }),
    applied: s.string({ description: 'Digests of the parts of the spec that was last applied.' }),
    keptDrift: s.object(
      {
        until: s.required(time),
        changes: s.list(s.string(), { description: 'The first of the changes that are kept.' }),
        yaml: s.string({ description: 'The fields to replace in the manifest, so that the changes stay for good.' }),
      },
      { description: 'Set while ackord/keep-drift-until keeps the changes that are made outside Git.' },
    ),
    keepWindow: s.object(
      { asked: s.required(s.string()), since: time },
      { description: 'The time that ackord/keep-drift-until last named, and when keeping began.' },
    ),
    baseline: s.string({ description: 'Digests of the parts of the resource when it last converged.' }),
  },
  { description: 'What the controller remembers between passes.' },
);

const shared = s.object({
  observedGeneration: s.integer({ description: 'The generation that the conditions describe.' }),
  conditions: conditionsField,
  ackResourceMetadata: s.object({
    arn: s.string(),
    ownerAccountID: s.required(s.string()),
    partition: s.string(),
    region: s.required(s.string()),
  }),
  ackord: persisted,
});

export type Condition = s.Infer<typeof conditionsField>[number];
export type PersistedState = Omit<s.Infer<typeof persisted>, 'ledger'> & { ledger?: Ledger };
export type Repair = s.Infer<typeof repair>;
export type History = Pick<PersistedState, 'recentChanges' | 'repairedDrift' | 'baseline' | 'applied'>;
export type Status = s.Infer<typeof shared> & Record<string, unknown>;

export function statusSchemaOf(kind: Kind): s.ObjectSchema {
  return s.object({ ...kind.status.fields, ...shared.fields });
}
