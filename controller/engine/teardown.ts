import { ANNOTATION, readDirectives } from '../../core/directives.ts';
import { displayName } from '../../core/identity.ts';
import type { Kind, Live } from '../../core/kind.ts';
import { gravest, type Block } from '../../core/plan/plan.ts';
import { listed } from '../../core/values.ts';
import type { Dependent } from '../../aws/adapter.ts';
import { isCrdBeingDeleted } from '../kube/crd-state.ts';
import { STILL_CHANGING } from './converge.ts';
import { idOf, isDeleting, nameOf } from './objects.ts';
import { blocked, type Outcome, type Pass, type PlacedPass, type Runtime } from './pass.ts';
import { performSteps } from './perform.ts';
import { release, retentionOf } from './release.ts';

/** Sends the calls that delete a resource, once nothing needs it. Undefined when AWS must be read again. */
export async function sendDeletion(pass: PlacedPass, live: Live): Promise<Outcome | undefined> {
  const { runtime, adapter, aws, store } = pass;
  const beingDeleted = idsBeingDeleted(runtime);
  const steps = pass.kind.remove(live, { beingDeleted }).map((step) => ({ ...step, lane: undefined }));
  if (steps.length === 0) return release(pass);
  if (await isCrdBeingDeleted(runtime.kube, store.resource)) return release(pass, 'its CRD is being deleted');
  // A failure here ends the pass. AWS accepts preparations, and some deletes, whatever they break.
  const users = (await adapter.dependents?.(aws, live)) ?? [];
  const dependents = users.filter(({ id, yields }) => !(yields && beingDeleted.has(id)));
  const inUse = inUseBlock(pass, live, dependents);
  // While something that stays still uses it, not even the preparations are made: they would break that user.
  const hold = dependents.some((dependent) => !beingDeleted.has(dependent.id)) ? inUse : admit(pass);
  if (hold) return blocked(hold);

  const progress = await performSteps(pass, inUse ? steps.slice(0, -1) : steps);
  if (progress.accepted.some((step) => step === steps.at(-1))) pass.transient.deletion = 'accepted';
  return progress.needsRead ? undefined : blocked(gravest(progress.blocks) ?? inUse ?? STILL_CHANGING);
}

export function idsBeingDeleted(runtime: Runtime): Set<string> {
  const ids = runtime.catalog.beingDeleted().flatMap((object) => {
    const kind = runtime.catalog.kinds.get(object.kind)?.adapter.kind as Kind;
    const isPaused = readDirectives(kind, object.metadata.annotations).directives.paused;
    return isPaused || retentionOf(runtime, kind, object) ? [] : (idOf(kind, object) ?? []);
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
  const { maxDeletionsPerSweep: cap } = runtime.settings;
  if (transient.deletion) return undefined;
  if (runtime.deletionsThisSweep >= cap) {
    const remedy = `It goes in a later sweep. If it was deleted by mistake, set ${ANNOTATION.deletionPolicy}: retain on it now.`;
    return { reason: 'DeletionCapReached', message: `The cap of ${cap} deletions per sweep is reached. ${remedy}` };
  }
  runtime.deletionsThisSweep += 1;
  transient.deletion = 'admitted';
  return undefined;
}
