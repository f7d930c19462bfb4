import { ANNOTATION, observesOnly, readDirectives } from '../../core/directives.ts';
import { displayName } from '../../core/identity.ts';
import type { Kind, Live, TaggedSpec } from '../../core/kind.ts';
import { gravest, isBlock, type Block } from '../../core/plan/plan.ts';
import { phaseBlocks } from '../../core/plan/planner.ts';
import { readSpec } from '../../core/spec.ts';
import { listed } from '../../core/values.ts';
import type { Dependent } from '../../aws/adapter.ts';
import type { KubeObject } from '../../kube/api.ts';
import { isCrdBeingDeleted } from '../kube/crd-state.ts';
import { MOST_ROUNDS, STILL_CHANGING } from './converge.ts';
import { UNKNOWN_OUTCOME } from './create.ts';
import { intentOf, isOutcomeUnknown } from './intent.ts';
import { locate } from './locate.ts';
import { hasFinalizer, removeFinalizer } from './object-writes.ts';
import { idOf, isDeleting, nameOf } from './objects.ts';
import { heldElsewhere, refusedClaim } from './ownership.ts';
import { blocked, type Outcome, type Pass, type PlacedPass, type Runtime } from './pass.ts';
import { performSteps } from './perform.ts';
import { invalidBlock, misplacedBlock, pausedBlock, place } from './prepare.ts';

/** Why deleting this object leaves its resource in AWS, if it does. */
export function retentionOf(
  { tenancy, settings, catalog }: Runtime,
  kind: Kind,
  object: KubeObject,
): string | undefined {
  const { directives } = readDirectives(kind, object.metadata.annotations);
  if (directives.deletionProtection) return `${ANNOTATION.deletionProtection} is set`;
  if (directives.readOnly || observesOnly(directives, object.spec)) return 'the object only read it';
  const successor = catalog.successorOf(nameOf(object));
  if (successor) return `it has moved to ${displayName(nameOf(successor))}`;
  const policy = directives.deletionPolicy ?? tenancy.deletionPolicy(kind, object) ?? settings.deletionPolicy;
  return policy === 'retain' ? 'the deletion policy is retain' : undefined;
}

/** Deletes the resource, and lets the object go once its absence is confirmed. It resolves no references. */
export async function remove(pass: Pass): Promise<Outcome> {
  const { runtime, kind, object } = pass;
  if (!hasFinalizer(pass)) return { type: 'released' };
  const paused = pausedBlock(pass);
  if (paused) return blocked(paused);
  const retention = retentionOf(runtime, kind, object);
  if (retention) return release(pass, retention);
  // The annotation in error may be one that was meant to protect it.
  if (pass.annotationErrors.length > 0) return blocked(invalidBlock(pass.annotationErrors));

  const spec: TaggedSpec | undefined = readSpec(kind, object.spec, { stored: true }).spec;
  const placed = place(pass, spec);
  if (!isBlock(placed)) return removePlaced(placed);
  const mayHaveResource = idOf(kind, object) !== undefined || intentOf(pass)?.sentAt !== undefined;
  return mayHaveResource ? blocked(placed) : release(pass);
}

async function removePlaced(pass: PlacedPass): Promise<Outcome> {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const location = await locate(pass);
    if (location.type === 'blocked') return blocked(location.block);
    if (location.type === 'absent')
      return isOutcomeUnknown(pass) && pass.transient.deletion !== 'accepted'
        ? blocked(UNKNOWN_OUTCOME)
        : release(pass);
    const outcome = await removeLive(pass, location.live);
    if (outcome) return outcome;
  }
  return blocked(STILL_CHANGING);
}

/** Undefined when AWS must be read again. */
async function removeLive(pass: PlacedPass, live: Live): Promise<Outcome | undefined> {
  if (heldElsewhere(pass, live)) return release(pass, 'another cluster holds it');
  if (await refusedClaim(pass, live, false)) return release(pass, 'it belongs to another object');
  pass.live = live;
  const waiting = misplacedBlock(pass) ?? (live.phase === 'deleting' ? phaseBlocks(live)[0] : undefined);
  return waiting ? blocked(waiting) : sendDeletion(pass, live);
}

async function sendDeletion(pass: PlacedPass, live: Live): Promise<Outcome | undefined> {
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

async function release(pass: Pass, retention?: string): Promise<Outcome> {
  await removeFinalizer(pass);
  const id = idOf(pass.kind, pass.found);
  if (retention && id) {
    pass.runtime.events.record(pass.object, {
      type: 'Normal',
      reason: 'Retained',
      message: `${id} stays in AWS, because ${retention}.`,
    });
  }
  pass.log.info({ id, retention }, 'released');
  return { type: 'released' };
}
