import { DEFAULT_SHARD } from '../../core/shards.ts';
import { timestamp } from '../../core/timestamp.ts';
import { compact } from '../../core/values.ts';
import { backoff } from '../../aws/clock.ts';
import { hasStatus, type KubeObject } from '../../kube/api.ts';
import { readLagMs } from '../engine/breaker.ts';
import type { WatchedKind } from '../engine/catalog.ts';
import { isDeleting, isSynced, keyOf, nameOf } from '../engine/objects.ts';
import type { Runtime } from '../engine/pass.ts';
import { assignedShard, recordedShard, serves } from './assignment.ts';

/** Whether this shard has to give the object away, or is to get it. */
export function isChangingHands({ settings: { shards } }: Runtime, watched: WatchedKind, object: KubeObject): boolean {
  const involved = [assignedShard(shards, object), recordedShard(watched.adapter.kind, object)];
  return !serves(shards, object) && involved.includes(shards.own);
}

/**
 * Brings the record of an object's shard in line with its label, and returns how soon to look again. It runs in place
 * of a pass, so none of this shard's calls for the object is under way.
 */
export async function handOver(
  runtime: Runtime,
  watched: WatchedKind,
  object: KubeObject,
): Promise<number | undefined> {
  const { clock, log, settings } = runtime;
  if (!isChangingHands(runtime, watched, object)) return undefined;
  const [from, to] = [recordedShard(watched.adapter.kind, object), assignedShard(settings.shards, object)];
  if (from === undefined && isDeleting(object)) return undefined;
  try {
    const waitMs = from === undefined ? 0 : await msUntilFree(runtime, object, from);
    if (waitMs > 0) return waitMs;
    if (runtime.signal.aborted || runtime.mayWrite?.() === false) return settings.retryBaseMs;
    await record(runtime, watched, object, to);
    if (from !== undefined) announce(runtime, object, from, to);
    return undefined;
  } catch (error) {
    if (!hasStatus(error, 404, 409)) log.warn({ ...nameOf(object), error: String(error) }, 'hand-over failed');
    return backoff(clock, 1, settings.retryBaseMs, 2 * settings.retryBaseMs);
  }
}

async function msUntilFree(runtime: Runtime, object: KubeObject, from: string): Promise<number> {
  const { clock, settings, transient, startedAt } = runtime;
  // A shard that starts after this look lists the object with its present label, or with a later one, and the record
  // is then not written.
  if (from !== settings.shards.own) return (await runtime.hasShardStopped?.(from)) ? 0 : settings.retryBaseMs;
  // The next shard does not know which writes AWS may not show yet, so they are waited out here.
  const { unconfirmedUntil = 0, earlierWritesUntil = 0 } = transient.get(keyOf(nameOf(object))) ?? {};
  const earlierProcessUntil = isSynced(object) ? 0 : startedAt + readLagMs(settings);
  return Math.max(unconfirmedUntil, earlierWritesUntil, earlierProcessUntil) - clock.now();
}

/** Fails on a stale copy, so that of two shards only one goes on. */
async function record(
  { clock, kube, settings, transient }: Runtime,
  { store }: WatchedKind,
  object: KubeObject,
  shard: string,
): Promise<void> {
  const { apiVersion, kind, metadata } = object;
  // The pass that the new label cut short has not stored what it sent.
  const left = transient.get(keyOf(nameOf(object)));
  const unsaved = left?.uid === metadata.uid ? left?.unsavedHistory : undefined;
  const ackord = compact({
    ...object.status?.ackord,
    ...unsaved,
    shard: shard === DEFAULT_SHARD ? undefined : shard,
    // A new label is no new generation, so nothing else would show that the other shard is not there to go on.
    handedOverAt: shard === settings.shards.own ? undefined : timestamp(clock.now()),
  });
  const recorded: KubeObject = { apiVersion, kind, metadata, status: { ...object.status, ackord } };
  store.remember(await kube.replace(store.resource, recorded, 'status'));
}

function announce({ events, log, settings }: Runtime, object: KubeObject, from: string, to: string): void {
  const message =
    from === settings.shards.own
      ? `Shard ${from} has handed this object to shard ${to}.`
      : `Shard ${to} has taken this object from shard ${from}, which no longer renews its Lease.`;
  events.record(object, { type: 'Normal', reason: 'ShardChanged', message });
  log.info({ ...nameOf(object), from, to }, 'shard changed');
}
