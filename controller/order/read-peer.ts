import { keyOf } from '../../core/identity.ts';
import type { Live } from '../../core/kind.ts';
import { outcomeOf } from '../../core/order/restrain.ts';
import { isBlock } from '../../core/plan/plan.ts';
import type { KubeObject } from '../../kube/api.ts';
import { mayReadLag } from '../engine/breaker.ts';
import type { WatchedKind } from '../engine/catalog.ts';
import { readById } from '../engine/locate.ts';
import { idOf } from '../engine/objects.ts';
import { beginPass, type Runtime } from '../engine/pass.ts';
import { place } from '../engine/prepare.ts';
import { resolvedSpec, type Reading } from './cluster-peers.ts';

const reads = new WeakMap<KubeObject, { at: number; reading: Promise<Reading> }>();

/** What AWS holds of an object that is not synced. Passes that ask at about the same time share one read. */
export function readPeer(runtime: Runtime, object: KubeObject): Promise<Reading> {
  const earlier = reads.get(object);
  const now = runtime.clock.now();
  const unplaced = beginPass(runtime, runtime.catalog.kinds.get(object.kind) as WatchedKind, object);
  // A pass for an earlier version may still be writing, or its writes may not show yet.
  const latest = runtime.transient.get(keyOf(unplaced.name));
  if ((latest && latest !== unplaced.transient) || mayReadLag(unplaced)) return Promise.resolve('unsettled');
  if (earlier && now < earlier.at + runtime.settings.retryBaseMs / 2) return earlier.reading;
  const read = async (): Promise<Reading> => {
    const { kind } = unplaced;
    const desired = resolvedSpec(runtime, kind, object);
    const pass = place(Object.assign(unplaced, { desired }), desired);
    const live = isBlock(pass) ? undefined : await readById(pass, idOf(kind, object) as string);
    if (!live || !isInForce(live, object)) return { live: undefined };
    // AWS swaps a list's entries in the background.
    if (live.phase === 'pending' && kind.name === 'ManagedPrefixList') return 'unsettled';
    return { live: live.spec, wanted: desired && outcomeOf(kind, desired, live, unplaced.context) };
  };
  const reading = read();
  reads.set(object, { at: now, reading });
  return reading;
}

/** One that AWS is modifying still carries traffic, unlike one that it is still making. */
function isInForce({ phase }: Live, { status }: KubeObject): boolean {
  return phase === 'ready' || (phase === 'pending' && status?.ackord?.syncedGeneration !== undefined);
}
