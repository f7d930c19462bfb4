import type { Live, TaggedSpec } from '../../core/kind.ts';
import type { Decision, Keeping } from '../../core/lifecycle/decide.ts';
import { heldElsewhere } from '../../core/lifecycle/ownership.ts';
import { behind, planOf } from '../../core/lifecycle/plan-of.ts';
import { ledgerBetween, ledgerOf, type Ledger } from '../../core/plan/ledger.ts';
import { gravest, isEmpty, type Block, type Plan } from '../../core/plan/plan.ts';
import { followUpContext } from '../../core/plan/planner.ts';
import { planInOrder } from '../order/restrained.ts';
import { noteApplied, noteApplying, noteStopped, pinApplied } from './applied.ts';
import { forgetConverged, mayReadLag, noteProgress } from './breaker.ts';
import { noteBaseline, notePending } from './history.ts';
import { isCreateRecent } from './intent.ts';
import { closeWindow } from './keep-window.ts';
import { goalOf } from './kept-drift.ts';
import { readById } from './locate.ts';
import { saveLedger } from './object-writes.ts';
import { idOf } from './objects.ts';
import { blocked, isDrift, type Outcome, type Pass, type PlacedPass } from './pass.ts';
import { driftBlock, performSteps } from './perform.ts';
import { awaitLookup } from './slow-lookup.ts';

/** A pass that has planned this often yields, and goes on after a wait. */
export const MOST_ROUNDS = 4;

export const STILL_CHANGING: Block = {
  reason: 'AwaitingConsistency',
  message: 'Waiting for AWS to show the last change.',
};

type Planned = Exclude<Decision, { action: 'delete' }>;

/** The decision's plan, as far as the rest of the commit and the fleet's mode allow it now. */
export async function planFor(pass: PlacedPass, decision: Planned): Promise<Plan> {
  const planTo = (spec: TaggedSpec | undefined): Promise<Plan> => planWithFacts(pass, decision, spec);
  const isWriter = 'live' in decision && decision.action !== 'observe' && !decision.hold;
  const { spec, block } = 'live' in decision ? goalOf(pass, decision.live) : { spec: pass.desired };
  const plan = await (isWriter && spec ? planInOrder(pass, spec, decision.live, planTo) : planTo(spec));
  return block ? { ...plan, blocks: [block, ...plan.blocks] } : plan;
}

async function planWithFacts(pass: PlacedPass, decision: Planned, desired: TaggedSpec | undefined): Promise<Plan> {
  const { kind, adapter, aws } = pass;
  const context = { ...pass.context, abandoned: pass.persisted.abandoned };
  const live = 'live' in decision ? decision.live : undefined;
  let plan = planOf(decision, { kind, desired, context });
  const isWritable = live ? live.phase === 'ready' : decision.action === 'create' && context.unresolved.size === 0;
  if (isWritable && !isEmpty(plan) && adapter.facts && desired) {
    const facts = (await awaitLookup(pass, adapter.facts(aws, desired, live))) ?? {};
    plan = planOf(decision, { kind, desired, context: { ...context, facts } });
  }
  return behind(driftBlock(pass, plan.steps), plan);
}

/** The ledger for a spec that AWS has reached, or is on its way to. */
export function ledgerFor(
  { kind, persisted, context, live }: Pass,
  desired: TaggedSpec,
  hasConverged: boolean,
): Ledger {
  const wanted = ledgerOf(kind, desired, context, live);
  // A stand-in must not be remembered as the value that a field was created with.
  const known = context.unresolved.size > 0 ? { ...wanted, createdWith: persisted.ledger?.createdWith } : wanted;
  return hasConverged ? known : ledgerBetween(kind, persisted.ledger ?? {}, known);
}

/** Plans and performs until a fresh read leaves nothing to send. */
export async function converge(pass: PlacedPass, desired: TaggedSpec, decision: Keeping): Promise<Outcome> {
  if (mayReadLag(pass)) return blocked(STILL_CHANGING);
  if (isBeingMade(pass, decision.live)) pass.context = followUpContext(pass.kind, desired, pass.context);
  pass.persisted.ledger = ledgerFor(pass, desired, false);
  pinApplied(pass, decision.live);

  let live: Live | undefined = decision.live;
  for (let round = 0; live; round++) {
    pass.live = live;
    const hold = decision.hold ?? heldElsewhere(pass.runtime.settings, live);
    const plan = await planFor(pass, { ...decision, live, hold });
    if (live.phase === 'ready') noteProgress(pass, plan);
    if (isEmpty(plan)) return converged(pass, desired, plan, hold);
    if (round === MOST_ROUNDS && plan.steps.length > 0) break;

    if (plan.steps.length > 0) {
      await saveLedger(pass);
      await noteApplying(pass, desired, live);
    }
    const progress = await performSteps(pass, plan.steps);
    notePending(pass, [...plan.steps.filter((step) => !progress.accepted.includes(step)), ...plan.held]);
    if (!progress.needsRead) {
      if (live.phase === 'ready') {
        forgetConverged(pass, plan);
        noteStopped(pass, desired, live);
        closeWindow(pass.persisted, pass.directives, pass.runtime);
      }
      return stopped(pass, live, [...progress.blocks, ...plan.blocks]);
    }
    live = await readById(pass, live.id);
  }
  return blocked(STILL_CHANGING);
}

/** Only just after the create, because a lost status must not make a resource that others have edited seem new. */
function isBeingMade(pass: Pass, live: Live): boolean {
  const { kind, persisted, found } = pass;
  const isNew = persisted.syncedGeneration === undefined || live.id !== idOf(kind, found);
  return isNew && !persisted.adopted && isCreateRecent(pass);
}

function converged(pass: PlacedPass, desired: TaggedSpec, plan: Plan, held: Block | undefined): Outcome {
  const { persisted, transient, runtime, kind } = pass;
  if (!isDrift(pass)) runtime.observer?.onConverged?.(kind, runtime.clock.now() - transient.epochStartedAt);
  else if (persisted.attempts) runtime.observer?.onDriftRepaired?.(kind);
  if (pass.live) noteBaseline(pass, pass.live);
  forgetConverged(pass, plan);
  transient.refusals.clear();
  persisted.ledger = ledgerFor(pass, desired, true);
  persisted.failure = undefined;
  if (pass.live) noteApplied(pass, desired, pass.live);
  closeWindow(persisted, pass.directives, runtime);
  if (held) pass.advisories.push(persisted.shared ? { ...held, reason: 'SharedWithSuccessor' } : held);
  return { type: 'synced' };
}

function stopped({ persisted }: Pass, live: Live, blocks: Block[]): Outcome {
  const block = gravest(blocks) ?? STILL_CHANGING;
  // AWS soon stops listing a failed resource. Without this, it would be made and fail again for ever.
  persisted.failure = live.phase === 'failed' ? block.message : undefined;
  return blocked(block);
}
