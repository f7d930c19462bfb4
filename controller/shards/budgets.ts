import type { Shards } from './assignment.ts';

/** The weights laid end to end: where this shard's begins, and how long it and the whole are. */
function spanOf({ own, weights }: Shards): { start: number; length: number; total: number } {
  let [start, total] = [0, 0];
  for (const [name, weight] of weights) {
    if (name === own) start = total;
    total += weight;
  }
  return { start, length: weights.get(own) ?? 0, total };
}

/** This shard's part of the fleet's share of AWS's rate limits. */
export function ownRateShare(shards: Shards, fleetShare: number): number {
  const { length, total } = spanOf(shards);
  return (fleetShare * length) / total;
}

/**
 * This shard's part of the fleet's deletions in the sweep with this number. They are dealt out like cards, going on
 * from sweep to sweep, so that the parts add up to the cap and a cap of 1 still reaches every shard.
 */
export function ownDeletionCap(shards: Shards, fleetCap: number, sweep: number): number {
  if (fleetCap === Infinity) return fleetCap;
  const { start, length, total } = spanOf(shards);
  const ownAmongFirst = (count: number): number =>
    Math.floor(count / total) * length + Math.min(Math.max((count % total) - start, 0), length);
  const dealt = (sweep % total) * fleetCap;
  return ownAmongFirst(dealt + fleetCap) - ownAmongFirst(dealt);
}

/** Counted from the epoch, so that all shards agree on it. */
export function sweepNumber(now: number, intervalMs: number): number {
  return Math.floor(now / intervalMs);
}
