import type { History } from '../../core/status.ts';
import type { AwsError } from '../../aws/errors.ts';

export interface Refusal {
  error: AwsError;
  count: number;
  retryAt: number;
}

/** What passes over one object hand on in memory. Losing it, as in a restart, costs time but never safety. */
export interface TransientState {
  uid?: string;
  /** The generation and `ackord/reconcile-at` value that the fields below belong to. */
  epoch: string;
  epochStartedAt: number;
  /** Passes in a row that ended waiting. */
  waits: number;
  /** By the digest of the call. */
  refusals: Map<string, Refusal>;
  /** When AWS last accepted each step, by its signature. */
  acceptedAt: Map<string, number>;
  /** When each kind of drift was last repaired, by the signature of its step. */
  repairedAt: Map<string, number>;
  /** The fewest steps in a plan since the last one that had none. */
  shortestPlan?: number;
  contested?: { message: string; until: number };
  /** Until then a read may not show our last write. Zero once one has. */
  unconfirmedUntil: number;
  /** The same, for writes made for an earlier generation. */
  earlierWritesUntil: number;
  /** The watches have shown every edit that came before this epoch, whichever shard acts on it. */
  hasSeenOtherShards?: boolean;
  deletion?: 'admitted' | 'accepted';
  /** A status write got no answer. It may have been stored, so our copy cannot show that another is needless. */
  isStatusInDoubt?: boolean;
  /** Kept until the Event is sent, since a status that was stored unbeknown is no news to the next pass. */
  owesEvent?: boolean;
  /** Kept until a pass has stored it, since one that an edit overtakes writes no status. */
  unsavedHistory?: History;
}

export function transientFor(
  earlier: TransientState | undefined,
  uid: string | undefined,
  epoch: string,
  now: number,
): TransientState {
  const kept = earlier?.uid === uid ? earlier : undefined;
  if (kept?.epoch === epoch) return kept;
  return {
    uid,
    epoch,
    epochStartedAt: now,
    waits: 0,
    refusals: new Map(),
    acceptedAt: new Map(),
    repairedAt: new Map(),
    unconfirmedUntil: 0,
    earlierWritesUntil: Math.max(kept?.unconfirmedUntil ?? 0, kept?.earlierWritesUntil ?? 0),
    deletion: kept?.deletion,
    isStatusInDoubt: kept?.isStatusInDoubt,
    unsavedHistory: kept?.unsavedHistory,
  };
}
