import type { Decision } from '../../core/lifecycle/decide.ts';
import { catchUpOnMoves } from '../shards/other-shards.ts';
import { assess, assessUnread } from './assess.ts';
import { MOST_ROUNDS, STILL_CHANGING } from './converge.ts';
import { UNKNOWN_OUTCOME } from './create.ts';
import { isOutcomeUnknown } from './intent.ts';
import { hasFinalizer } from './object-writes.ts';
import { blocked, type Outcome, type Pass } from './pass.ts';
import { release } from './release.ts';
import { sendDeletion } from './teardown.ts';

/** Deletes the resource, and lets the object go once its absence is confirmed. It resolves no references. */
export async function remove(unplaced: Pass): Promise<Outcome> {
  if (!hasFinalizer(unplaced)) return { type: 'released' };
  // A deletion cannot be called off. Argo CD makes the object again once it is gone, and that finds the resource.
  if (await unplaced.runtime.commits.wantsBack(unplaced.object)) return release(unplaced, 'Git has the object again');
  await catchUpOnMoves(unplaced);
  const pass = await assessUnread(unplaced);
  if ('action' in pass) return leaveAlone(unplaced, pass);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const decision = await assess(pass);
    if (decision.action !== 'delete') return leaveAlone(pass, decision);
    pass.live = decision.live;
    const outcome = await sendDeletion(pass, decision.live);
    if (outcome) return outcome;
  }
  return blocked(STILL_CHANGING);
}

async function leaveAlone(pass: Pass, decision: Decision): Promise<Outcome> {
  if (decision.action === 'blocked') return blocked(decision.block);
  const because = decision.action === 'retain' ? decision.because : undefined;
  const mayYetAppear = !because && isOutcomeUnknown(pass) && pass.transient.deletion !== 'accepted';
  if (mayYetAppear) return blocked(UNKNOWN_OUTCOME);
  if (because) await pass.runtime.releases?.cancel(undefined, pass.name);
  return release(pass, because);
}
