import type { Live, TaggedSpec } from '../../core/kind.ts';
import { isBlock } from '../../core/plan/plan.ts';
import { phaseBlocks } from '../../core/plan/planner.ts';
import { readSpec } from '../../core/spec.ts';
import { MOST_ROUNDS, STILL_CHANGING } from './converge.ts';
import { UNKNOWN_OUTCOME } from './create.ts';
import { intentOf, isOutcomeUnknown } from './intent.ts';
import { locate } from './locate.ts';
import { hasFinalizer } from './object-writes.ts';
import { idOf } from './objects.ts';
import { heldElsewhere, refusedClaim } from './ownership.ts';
import { blocked, type Outcome, type Pass, type PlacedPass } from './pass.ts';
import { invalidBlock, misplacedBlock, pausedBlock, place } from './prepare.ts';
import { release, retentionOf } from './release.ts';
import { sendDeletion } from './teardown.ts';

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
