import { keyOf } from '../../core/identity.ts';
import type { Live, TaggedSpec } from '../../core/kind.ts';
import { outcomeOf } from '../../core/order/restrain.ts';
import { isBlock } from '../../core/plan/plan.ts';
import { AwsError } from '../../aws/errors.ts';
import type { KubeObject } from '../../kube/api.ts';
import { mayReadLag } from '../engine/breaker.ts';
import type { WatchedKind } from '../engine/catalog.ts';
import { mergeFor } from '../engine/kept-drift.ts';
import { readById } from '../engine/locate.ts';
import { idOf } from '../engine/objects.ts';
import { beginPass, type Pass, type Runtime } from '../engine/pass.ts';
import { place } from '../engine/prepare.ts';
import { serves } from '../shards/assignment.ts';
import { mayLagElsewhere } from '../shards/other-shards.ts';
import { resolvedSpec, type Reading } from './cluster-peers.ts';

const reads = new WeakMap<KubeObject, { until: number; live: Promise<Live | undefined> }>();

/** What AWS holds of an object that is not synced. Passes that ask at about the same time share one read. */
export async function readPeer(runtime: Runtime, object: KubeObject): Promise<Reading> {
  const unplaced = beginPass(runtime, runtime.catalog.kinds.get(object.kind) as WatchedKind, object);
  // A pass for an earlier version may still be writing, or its writes may not show yet.
  const latest = runtime.transient.get(keyOf(unplaced.name));
  if ((latest && latest !== unplaced.transient) || mayReadLag(unplaced)) return 'unsettled';
  if (!serves(runtime.settings.shards, object) && mayLagElsewhere(object)) return 'unsettled';
  const { kind } = unplaced;
  let read = reads.get(object);
  if (!read || runtime.clock.now() >= read.until) {
    const desired = resolvedSpec(runtime, kind, object);
    const pass = place(Object.assign(unplaced, { desired }), desired);
    read = {
      until: Infinity,
      live: isBlock(pass) ? Promise.resolve(undefined) : readById(pass, idOf(kind, object) as string),
    };
    reads.set(object, read);
  }
  const shared = read;
  // WAF's reads may wait long for their turn, so a read is shared until it has been answered.
  const live = await shared.live.catch(unreadable).finally(() => {
    shared.until = Math.min(shared.until, runtime.clock.now() + runtime.settings.retryBaseMs / 2);
  });
  if (live === 'unsettled') return live;
  if (!live || !isInForce(live, object)) return { live: undefined };
  // AWS swaps a list's entries in the background.
  if (live.phase === 'pending' && kind.name === 'ManagedPrefixList') return 'unsettled';
  return { live: live.spec, wanted: wantedOf(unplaced, live) };
}

function wantedOf(pass: Pass, live: Live): TaggedSpec | undefined {
  const { runtime, kind, object, context } = pass;
  // What it refers to may have got its id since the read began.
  const desired = resolvedSpec(runtime, kind, object);
  return desired && outcomeOf(kind, mergeFor(pass, desired, live)?.spec ?? desired, live, context);
}

/** The failure is the peer's to report. On the object that asked, it would blame the wrong role. */
function unreadable(error: unknown): 'unsettled' {
  if (error instanceof AwsError) return 'unsettled';
  throw error;
}

/** One that AWS is modifying still carries traffic, unlike one that it is still making. */
function isInForce({ phase }: Live, { status }: KubeObject): boolean {
  return phase === 'ready' || (phase === 'pending' && status?.ackord?.syncedGeneration !== undefined);
}
