import {
  appliedOf,
  appliedSoFar,
  appliedToNew,
  appliedTowards,
  isAppliedTo,
  type Applied,
} from '../../core/drift/applied.ts';
import { actualParts } from '../../core/drift/merge.ts';
import { partsOf } from '../../core/drift/parts.ts';
import type { Kind, Live, TaggedSpec } from '../../core/kind.ts';
import type { KubeObject } from '../../kube/api.ts';
import { resolvedSpec } from '../order/cluster-peers.ts';
import { isCreateRecent } from './intent.ts';
import { writeStatus } from './object-writes.ts';
import { idOf, keyOf, nameOf } from './objects.ts';
import { isDrift, type Pass, type Runtime } from './pass.ts';
import { hasNoEdit } from './unapplied.ts';

/** What Git last applied to the resource, if that can be known. */
export function appliedTo(pass: Pass, desired: TaggedSpec | undefined, live: Live): Applied | undefined {
  const { kind, persisted, found, runtime, name } = pass;
  if (isAppliedTo(persisted.applied, live)) return persisted.applied;
  const isAnother = persisted.applied !== undefined || live.id !== idOf(kind, found);
  const hasConverged = !isAnother && persisted.syncedGeneration !== undefined;
  if (!hasConverged) return !persisted.adopted && isCreateRecent(pass) ? appliedToNew(live) : undefined;
  // An idle object's status is not written just to add the digests, so it may lack them.
  const spec = isDrift(pass) ? desired : runtime.replacedSpecs.get(keyOf(name));
  return spec && appliedOf(kind, spec, live);
}

/** Holds on to the converged spec of an object with no digests, which its first edit would otherwise take away. */
export function noteReplacedSpec(
  runtime: Runtime,
  kind: Kind,
  current: KubeObject | undefined,
  previous: KubeObject | undefined,
): void {
  if (!previous || previous.status?.ackord?.applied !== undefined) return;
  const key = keyOf(nameOf(previous));
  if (current?.metadata.uid !== previous.metadata.uid || current?.status?.ackord?.applied !== undefined) {
    runtime.replacedSpecs.delete(key);
  } else if (hasNoEdit(previous) && current?.metadata.generation !== previous.metadata.generation) {
    const spec = resolvedSpec(runtime, kind, previous);
    if (spec) runtime.replacedSpecs.set(key, spec);
  }
}

/** Stores what is only inferred, before time or an edit takes the evidence away. */
export function pinApplied(pass: Pass, live: Live): void {
  store(pass, appliedTo(pass, pass.desired, live));
}

/** Called before calls are sent for a spec. Only an object that keeps changes pays a status write to survive a crash. */
export async function noteApplying(pass: Pass, desired: TaggedSpec, live: Live): Promise<void> {
  const { kind, persisted } = pass;
  if (!isAppliedTo(persisted.applied, live)) return;
  const applied = appliedTowards(persisted.applied, kind, desired, live);
  store(pass, applied);
  const { status } = pass.object;
  if (persisted.keptDrift) await writeStatus(pass, { ...status, ackord: { ...status?.ackord, applied } });
}

/** Called when a fresh read leaves nothing that can be sent, though the resource has not converged. */
export function noteStopped(pass: Pass, desired: TaggedSpec, live: Live): void {
  const { kind, persisted, context } = pass;
  if (!isAppliedTo(persisted.applied, live)) return;
  const [declared, actual] = [partsOf(kind, desired, live), actualParts(kind, desired, live, context)];
  store(pass, appliedSoFar(persisted.applied, declared, actual, live));
}

export function noteApplied(pass: Pass, desired: TaggedSpec, live: Live): void {
  store(pass, appliedOf(pass.kind, desired, live));
}

function store({ persisted, transient }: Pass, applied: Applied | undefined): void {
  if (applied === undefined || applied === persisted.applied) return;
  persisted.applied = applied;
  transient.unsavedHistory = { ...transient.unsavedHistory, applied };
}
