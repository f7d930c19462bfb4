import { HOLDER_TAG, OWNER_TAG, type ObjectName } from '../../core/identity.ts';
import type { Live } from '../../core/kind.ts';
import { isBlock, type Block, type Change, type Plan, type Step } from '../../core/plan/plan.ts';
import { phaseBlocks, planFromNothing } from '../../core/plan/planner.ts';
import { readSpec } from '../../core/spec.ts';
import { AwsError } from '../../aws/errors.ts';
import { timestamp } from '../../core/timestamp.ts';
import { planFor } from '../engine/converge.ts';
import { refusedCreate } from '../engine/create.ts';
import { blockFor } from '../engine/failures.ts';
import { locate, type Absence } from '../engine/locate.ts';
import { hasFinalizer } from '../engine/object-writes.ts';
import { idOf, isDeleting } from '../engine/objects.ts';
import { heldElsewhere, movedAway, refusedClaim } from '../engine/ownership.ts';
import type { Pass, PlacedPass } from '../engine/pass.ts';
import { driftBlock } from '../engine/perform.ts';
import { invalidBlock, misplacedBlock, pausedBlock, place, prepare } from '../engine/prepare.ts';
import { retentionOf } from '../engine/release.ts';
import { idsBeingDeleted } from '../engine/teardown.ts';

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

type Verdict = Pick<Forecast, 'action' | 'id'> & Partial<Plan> & { note?: string };

/** What the next pass over the object would do, by the engine's own steps short of writing. */
export async function foresee(pass: Pass): Promise<Forecast> {
  // A real pass confirms an absence with a later read. This one has only the present to go by.
  pass.persisted.missingSince = timestamp(0);
  const verdict = await (isDeleting(pass.object) ? foreseeRemoval(pass) : foreseeApply(pass)).catch(
    (error: unknown) => {
      if (error instanceof AwsError) return stopped(blockFor(error));
      return stopped({ reason: 'InternalError', message: String(error) });
    },
  );
  const { action, id = idOf(pass.kind, pass.object), steps = [], held = [], blocks = [], note } = verdict;
  const calls = [...steps, ...held].map((step): ForeseenCall => {
    const { operation, description, disruption, changes } = step;
    return { operation, description, disruption, changes, held: held.includes(step) };
  });
  const reasons = blocks.map(({ reason, message }) => ({ reason, message }));
  return { ...pass.name, action, id, calls, blocks: reasons, notes: note ? [note] : [] };
}

function stopped(block: Block): Verdict {
  return { action: 'blocked', blocks: [block] };
}

/** The plan with all of its steps behind `block`, if there is one. */
function behind(block: Block | undefined, plan: Plan): Plan {
  if (!block || plan.steps.length === 0) return plan;
  return { steps: [], held: [...plan.steps, ...plan.held], blocks: [block, ...plan.blocks] };
}

async function foreseeApply(unplaced: Pass): Promise<Verdict> {
  const pass = pausedBlock(unplaced) ?? movedAway(unplaced) ?? (await prepare(unplaced));
  if (isBlock(pass)) return stopped(pass);
  const location = await locate(pass);
  if (location.type === 'blocked') return stopped(location.block);
  if (location.type === 'absent') return foreseeCreate(pass, location);

  const { live, adopting } = location;
  pass.live = live;
  const refusal = (await refusedClaim(pass, live, adopting)) ?? misplacedBlock(pass);
  if (refusal) return stopped(refusal);
  if (pass.desired && !pass.readOnly) {
    const planned = await planFor(pass, pass.desired, live);
    const plan = behind(heldElsewhere(pass, live) ?? driftBlock(pass, planned.steps), planned);
    return { ...plan, id: live.id, action: actionOf(plan), note: adopting ? `It adopts ${live.id}.` : undefined };
  }
  const blocks = phaseBlocks(live);
  return { id: live.id, action: blocks.length > 0 ? 'blocked' : 'none', blocks, note: 'It only reads.' };
}

function actionOf({ steps, blocks }: Plan): Action {
  const isClaim = ({ changes }: Step): boolean =>
    changes.length > 0 && changes.every(({ field }) => [OWNER_TAG, HOLDER_TAG].some((tag) => field === `tags.${tag}`));
  if (!steps.every(isClaim)) return 'update';
  if (blocks.length > 0) return 'blocked';
  return steps.length > 0 ? 'claim' : 'none';
}

async function foreseeCreate(pass: PlacedPass, absence: Absence): Promise<Verdict> {
  const { adapter, aws, context, kind, desired = {} } = pass;
  const refusal = misplacedBlock(pass) ?? refusedCreate(pass, absence);
  if (refusal) return stopped(refusal);
  const facts = (context.unresolved.size === 0 && (await adapter.facts?.(aws, desired, undefined))) || {};
  const planned = planFromNothing(kind, desired, '<new>', { ...context, facts });
  const note = absence.lostId && `${absence.lostId} no longer exists, and would be made again.`;
  return { ...behind(driftBlock(pass, planned.steps), planned), action: 'create', note };
}

async function foreseeRemoval(unplaced: Pass): Promise<Verdict> {
  const { runtime, kind, object, annotationErrors } = unplaced;
  if (!hasFinalizer(unplaced)) return { action: 'none' };
  const paused = pausedBlock(unplaced);
  if (paused) return stopped(paused);
  const retention = retentionOf(runtime, kind, object);
  if (retention) return { action: 'release', note: `The resource stays, because ${retention}.` };
  if (annotationErrors.length > 0) return stopped(invalidBlock(annotationErrors));
  const pass = place(unplaced, readSpec(kind, object.spec, { stored: true }).spec);
  if (isBlock(pass)) return stopped(pass);
  const location = await locate(pass);
  if (location.type === 'blocked') return stopped(location.block);
  return location.type === 'absent' ? { action: 'release' } : foreseeDelete(pass, location.live);
}

async function foreseeDelete(pass: PlacedPass, live: Live): Promise<Verdict> {
  const foreign = heldElsewhere(pass, live) ?? (await refusedClaim(pass, live, false));
  if (foreign) return { action: 'release', note: foreign.message };
  pass.live = live;
  const steps = pass.kind.remove(live, { beingDeleted: idsBeingDeleted(pass.runtime) });
  return { ...behind(misplacedBlock(pass), { steps, held: [], blocks: [] }), id: live.id, action: 'delete' };
}
