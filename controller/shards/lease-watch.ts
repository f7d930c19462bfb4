import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { LEASES, type Lease } from '../operations/election.ts';
import { leaseNameOf } from './assignment.ts';
import { freshRead } from './fresh-read.ts';

export interface LeaseWatchOptions {
  kube: KubeApi;
  namespace: string;
  electionId: string;
  /** For a Lease that does not say. */
  durationMs: number;
  /** Waited on top of the duration, so that AWS shows the shard's last write. */
  marginMs: number;
  /** Milliseconds on a clock that is never set. */
  elapsed(): number;
}

/** Returns a function that tells whether a shard's Lease has stood unchanged for so long that the shard cannot be writing. */
export function leaseWatch(options: LeaseWatchOptions): (shard: string) => Promise<boolean> {
  const watches = new Map<string, () => Promise<boolean>>();
  return (shard) => {
    const watch = watches.get(shard) ?? freshRead(watchOne(options, shard));
    watches.set(shard, watch);
    return watch();
  };
}

function watchOne(options: LeaseWatchOptions, shard: string): () => Promise<boolean> {
  const { kube, namespace, electionId, marginMs } = options;
  let seen: { version?: string; since: number; lastAt: number } | undefined;
  return async () => {
    const askedAt = options.elapsed();
    const name = leaseNameOf(electionId, shard);
    const lease = await kube.get<Lease>(LEASES, { namespace, name }).catch((error: unknown) => {
      // The chart withdraws the right to a Lease with its shard. All shards are one account, so none can renew it then.
      if (!hasStatus(error, 403)) throw error;
    });
    const [version, now] = [lease?.metadata.resourceVersion, options.elapsed()];
    const silenceMs = (lease?.spec.leaseDurationSeconds ?? options.durationMs / 1000) * 1000 + marginMs;
    // With no version to go by, two looks that are far apart say nothing of the time between them.
    const isUnbroken = seen && seen.version === version && (lease || now < seen.lastAt + silenceMs);
    seen = { version, since: seen && isUnbroken ? seen.since : now, lastAt: now };
    return askedAt >= seen.since + silenceMs;
  };
}
