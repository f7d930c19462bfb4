import { finalizerOf, type Kind } from '../../core/kind.ts';
import { DEFAULT_SHARD, SHARD_LABEL } from '../../core/shards.ts';
import { listed, show } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';

export interface Shards {
  own: string;
  /** Every shard, the default one too, in an order that all of them agree on. */
  weights: ReadonlyMap<string, number>;
}

export function shardsOf(own = DEFAULT_SHARD, weights: readonly [string, number][] = []): Shards {
  const all = new Map([[DEFAULT_SHARD, 1], ...weights]);
  return { own, weights: new Map([...all].sort(([a], [b]) => (a < b ? -1 : 1))) };
}

export function isSharded({ weights }: Shards): boolean {
  return weights.size > 1;
}

/** The default shard keeps the Lease of a controller without shards, so that those two never run at once. */
export function leaseNameOf(electionId: string, shard: string): string {
  return shard === DEFAULT_SHARD ? electionId : `${electionId}-shard-${shard}`;
}

/** The shard that the object's label asks for. */
export function assignedShard({ weights }: Shards, { metadata }: KubeObject): string {
  const label = metadata.labels?.[SHARD_LABEL];
  return label !== undefined && weights.has(label) ? label : DEFAULT_SHARD;
}

/**
 * The only shard that may write for the object, if any has begun to. The default shard leaves no record but the
 * finalizer, which precedes every AWS write and cannot be added to a stale copy.
 */
export function recordedShard(kind: Kind, { metadata, status }: KubeObject): string | undefined {
  return status?.ackord?.shard ?? (metadata.finalizers?.includes(finalizerOf(kind)) ? DEFAULT_SHARD : undefined);
}

/** The label and the record are read from one version of the object, so a watch that lags cannot make two shards agree. */
export function serves(shards: Shards, object: KubeObject): boolean {
  return assignedShard(shards, object) === shards.own && (object.status?.ackord?.shard ?? DEFAULT_SHARD) === shards.own;
}

export function adviceOnLabel(shards: Shards, { metadata }: KubeObject): { reason: string; message: string }[] {
  const label = metadata.labels?.[SHARD_LABEL];
  if (!isSharded(shards) || !label || shards.weights.has(label)) return [];
  const message = `The label ${SHARD_LABEL} is ${show(label)}, which names no shard, so the default shard serves this object. The shards are ${listed([...shards.weights.keys()])}.`;
  return [{ reason: 'UnknownShard', message }];
}
