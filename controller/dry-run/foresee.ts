import { HOLDER_TAG, OWNER_TAG, type ObjectName } from '../../core/identity.ts';
import { blockedBy, type Decision } from '../../core/lifecycle/decide.ts';
import { behind, planOf } from '../../core/lifecycle/plan-of.ts';
import type { Block, Change, Plan, Step } from '../../core/plan/plan.ts';
import { AwsError } from '../../aws/errors.ts';
import { assess, assessUnread } from '../engine/assess.ts';
import { planFor } from '../engine/converge.ts';
import { blockFor } from '../engine/failures.ts';
import { hasFinalizer } from '../engine/object-writes.ts';
import { idOf, isDeleting } from '../engine/objects.ts';
import { remember, type Pass } from '../engine/pass.ts';
import { holdOn, idsBeingDeleted } from '../engine/teardown.ts';

/** `claim`: nothing but ackord's own two tags. `release`: the object goes, and AWS is left alone. */
export type Action = 'none' | 'claim' | 'update' | 'create' | 'delete' | 'release' | 'blocked';

/** A step without its input, which can hold user data. */
export interface ForeseenCall extends Pick<Step, 'operation' | 'description' | 'disruption'> {
  changes: Change[];
  /** It is sent only once a block is gone. */
  held: boolean;
}

export interface Forecast extends ObjectName {
  action: Action;
  id?: string;
  calls: ForeseenCall[];
  blocks: Block[];
  notes: string[];
}

/** What the next pass over the object would do: the engine's own decision and plan, short of writing. */
export async function foresee(pass: Pass): Promise<Forecast> {
  const [decision, plan] = await decideAndPlan(pass).catch((error: unknown) =>
    unplanned(
      pass,
      blockedBy(error instanceof AwsError ? blockFor(error) : { reason: 'InternalError', message: String(error) }),
    ),
  );
  const calls = [...plan.steps, ...plan.held].map((step): ForeseenCall => {
    const { operation, description, disruption, changes } = step;
    return { operation, description, disruption, changes, held: plan.held.includes(step) };
  });
  const id = 'live' in decision ? decision.live.id : idOf(pass.kind, pass.object);
  const blocks = plan.blocks.map(({ reason, message }) => ({ reason, message }));
  return {
    ...pass.name,
    action: actionOf(decision, plan),
    id,
    calls,
    blocks,
    notes: [...notesOn(decision), ...keptBy(pass)],
  };
}

function keptBy({ persisted: { keptDrift } }: Pass): string[] {
  return keptDrift?.changes
    ? [`It keeps changes made by hand until ${keptDrift.until}: ${keptDrift.changes.join(', ')}.`]
    : [];
}

function unplanned(pass: Pass, decision: Decision): [Decision, Plan] {
  return [decision, planOf(decision, pass)];
}

async function decideAndPlan(unplaced: Pass): Promise<[Decision, Plan]> {
  if (isDeleting(unplaced.object) && !hasFinalizer(unplaced)) return unplanned(unplaced, { action: 'retain' });
  const pass = await assessUnread(unplaced);
  if ('action' in pass) return unplanned(unplaced, pass);
  const decision = await assess(pass, { isOnlyRead: true, expectsRival: true });
  if (decision.action === 'delete') {
    const { all, last } = await holdOn(pass, decision.live);
    return [decision, behind(all ?? last, planOf(decision, { ...pass, beingDeleted: idsBeingDeleted(pass.runtime) }))];
  }
  if ('persisted' in decision) remember(pass, decision.persisted);
  return [decision, await planFor(pass, decision)];
}

function actionOf({ action }: Decision, { steps, blocks }: Plan): Action {
  if (action === 'create' || action === 'delete') return action;
  if (action === 'retain') return 'release';
  const isClaim = ({ changes }: Step): boolean =>
    changes.length > 0 && changes.every(({ field }) => [OWNER_TAG, HOLDER_TAG].some((tag) => field === `tags.${tag}`));
  if (!steps.every(isClaim)) return 'update';
  if (blocks.length > 0) return 'blocked';
  return steps.length > 0 ? 'claim' : 'none';
}

function notesOn(decision: Decision): string[] {
  switch (decision.action) {
    case 'create':
      return decision.lostId ? [`${decision.lostId} no longer exists, and would be made again.`] : [];
    case 'retain':
      return decision.because ? [`The resource stays, because ${decision.because}.`] : [];
    case 'adopt':
      return [`It adopts ${decision.live.id}.`];
    case 'observe':
      return ['It only reads.'];
    default:
      return [];
  }
}
