import type { DeleteContext, Kind, TaggedSpec } from '../kind.ts';
import type { PlanContext } from '../plan/context.ts';
import type { Block, Plan } from '../plan/plan.ts';
import { phaseBlocks, planFromNothing, planUpdate } from '../plan/planner.ts';
import type { Decision } from './decide.ts';

export const NOTHING: Plan = { steps: [], blocks: [], held: [] };

export interface Planning extends Partial<DeleteContext> {
  kind: Kind;
  /** The spec with its references resolved. */
  desired?: TaggedSpec;
  context: PlanContext;
  /** What stands for the id of a resource that is yet to be made. */
  newId?: string;
}

/** The calls that carry out a decision. */
export function planOf(decision: Decision, planning: Planning): Plan {
  const { kind, desired = {}, context, newId = '<new>', beingDeleted = new Set() } = planning;
  switch (decision.action) {
    case 'blocked':
      return { ...NOTHING, blocks: [decision.block] };
    case 'retain':
      return NOTHING;
    case 'observe':
      return { ...NOTHING, blocks: phaseBlocks(decision.live) };
    case 'delete':
      return { ...NOTHING, steps: kind.remove(decision.live, { beingDeleted }) };
    case 'create':
      return planFromNothing(kind, desired, newId, context);
    default: {
      const { live, hold } = decision;
      // The owner and holder tags of a resource that someone else may change are no difference to repair.
      return behind(hold, planUpdate(kind, desired, live, hold ? { ...context, identityTags: {} } : context));
    }
  }
}

/** The plan with all of its steps behind `block`, if there is one. */
export function behind(block: Block | undefined, plan: Plan): Plan {
  if (!block || plan.steps.length === 0) return plan;
  return { steps: [], held: [...plan.steps, ...plan.held], blocks: [block, ...plan.blocks] };
}
