import { ANNOTATION, readDirectives } from '../../core/directives.ts';
import { displayName } from '../../core/identity.ts';
import type { Kind, Live } from '../../core/kind.ts';
import { blockersOf, type Dependent } from '../../core/order/dependents.ts';
import { gravest, type Block } from '../../core/plan/plan.ts';
import { listed } from '../../core/values.ts';
import { hasStatus, NAMESPACES, type KubeObject } from '../../kube/api.ts';
import { isCrdBeingDeleted } from '../kube/crd-state.ts';
import { awaitQuiet, holdsOnDeletion } from '../order/restrained.ts';
import { isSharded } from '../shards/assignment.ts';
import { ownDeletionCap, sweepNumber } from '../shards/budgets.ts';
import { STILL_CHANGING } from './converge.ts';
import { delayRelease } from './delayed-releases.ts';
import { notePending } from './history.ts';
import { idOf, isDeleting, nameOf } from './objects.ts';
import { blocked, type Outcome, type Pass, type PlacedPass, type Runtime } from './pass.ts';
import { performSteps } from './perform.ts';
import { release, retentionOf } from './release.ts';

/** Sends the calls that delete a resource, once nothing needs it. Undefined when AWS must be read again. */
export async function sendDeletion(pass: PlacedPass, live: Live): Promise<Outcome | undefined> {
  const { runtime, store } = pass;
  const steps = pass.kind
    .remove(live, { beingDeleted: idsBeingDeleted(runtime) })
    .map((step) => ({ ...step, lane: undefined }));
  if (steps.length === 0) return release(pass);
  if (await isCrdBeingDeleted(runtime.kube, store.resource)) return release(pass, 'its CRD is being deleted');
  notePending(pass, steps);
  const hold = await holdOn(pass, live);
  if (hold.all) return blocked(hold.all);
  const { last: inUse } = hold;
  const cap = admit(pass);
  if (cap) return blocked(cap);
  const delayed = inUse ? undefined : await delayRelease(pass, live);
  if (delayed) return delayed;

  const progress = await performSteps(pass, inUse ? steps.slice(0, -1) : steps);
  notePending(
    pass,
    steps.filter((step) => !progress.accepted.includes(step)),
  );
  if (progress.accepted.some((step) => step === steps.at(-1))) pass.transient.deletion = 'accepted';
  return progress.needsRead ? undefined : blocked(gravest(progress.blocks) ?? inUse ?? STILL_CHANGING);
}

/** What holds back all calls of a deletion, or only the last. AWS accepts many whatever they break, so a failed read throws. */
export async function holdOn(pass: PlacedPass, live: Live): Promise<{ all?: Block; last?: Block }> {
  const { runtime, adapter, aws, name } = pass;
  const dependents = (await adapter.dependents?.(aws, live)) ?? [];
  const servesNetwork = dependents.some(({ onlyIfGoing }) => onlyIfGoing);
  // The objects of a network are marked for deletion one by one, and this one may be the first.
  if (servesNetwork) await awaitQuiet(pass);
  const ending = servesNetwork && (await isNamespaceEnding(pass));
  const beingDeleted = idsBeingDeleted(runtime);
  const goesWithNamespace = (id: string): boolean =>
    ending &&
    runtime.catalog
      .withId(id)
      .some((object) => object.metadata.namespace === name.namespace && deletes(runtime, object));
  const { blockers, holdsPreparations } = blockersOf(dependents, (id) => beingDeleted.has(id) || goesWithNamespace(id));
  const inUse = inUseBlock(pass, live, blockers);
  if (holdsPreparations) return { all: inUse };
  return { all: gravest(await holdsOnDeletion(pass, live)), last: inUse };
}

async function isNamespaceEnding({ runtime, name }: Pass): Promise<boolean> {
  const namespace = await runtime.kube.get(NAMESPACES, { name: name.namespace }).catch((error: unknown) => {
    // An install for one namespace may not read it.
    if (!hasStatus(error, 403)) throw error;
  });
  return namespace?.metadata.deletionTimestamp !== undefined;
}

/** Whether the deletion of this object deletes its resource. */
function deletes(runtime: Runtime, object: KubeObject): boolean {
  const kind = runtime.catalog.kinds.get(object.kind)?.adapter.kind as Kind;
  return !readDirectives(kind, object.metadata.annotations).directives.paused && !retentionOf(runtime, kind, object);
}

export function idsBeingDeleted(runtime: Runtime): Set<string> {
  const ids = runtime.catalog.beingDeleted().flatMap((object) => {
    const kind = runtime.catalog.kinds.get(object.kind)?.adapter.kind as Kind;
    return deletes(runtime, object) ? (idOf(kind, object) ?? []) : [];
  });
  return new Set(ids);
}

function inUseBlock({ runtime, name }: Pass, live: Live, dependents: Dependent[]): Block | undefined {
  if (dependents.length === 0) return undefined;
  const referrers = runtime.catalog.referrersOf(name).filter((object) => !isDeleting(object));
  const named =
    referrers.length > 0
      ? ` It is referred to by ${listed(referrers.map((object) => displayName(nameOf(object))).sort())}.`
      : '';
  const remedy = `It stays in force until that is removed. To keep it in AWS instead, set ${ANNOTATION.deletionPolicy}: retain.`;
  return {
    reason: 'InUse',
    message: `${live.id} cannot be deleted while it is used by ${listed(dependents.map((dependent) => dependent.description).sort())}.${named} ${remedy}`,
  };
}

function admit({ transient, runtime }: Pass): Block | undefined {
  const { maxDeletionsPerSweep: cap, shards, sweepIntervalMs } = runtime.settings;
  if (transient.deletion) return undefined;
  if (runtime.deletionsThisSweep >= ownDeletionCap(shards, cap, sweepNumber(runtime.clock.now(), sweepIntervalMs))) {
    const which = isSharded(shards) ? `Shard ${shards.own}'s part of the cap` : 'The cap';
    const remedy = `It goes in a later sweep. If it was deleted by mistake, set ${ANNOTATION.deletionPolicy}: retain on it now.`;
    return { reason: 'DeletionCapReached', message: `${which} of ${cap} deletions per sweep is reached. ${remedy}` };
  }
  runtime.deletionsThisSweep += 1;
  transient.deletion = 'admitted';
  return undefined;
}
