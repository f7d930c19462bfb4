import { missingConsent } from './consent.ts';
import type { PlanContext } from './context.ts';
import { isBlock, type Block, type Plan, type PlanItem, type Step } from './plan.ts';

export const TAGS_LANE = 'tags';

/** Cuts each lane at its first block: a stated one, a reference that cannot be used yet, or a lack of consent. */
export function settleLanes(items: readonly PlanItem[], context: PlanContext): Plan {
  const plan: Plan = { steps: [], blocks: [], held: [] };
  const consent = missingConsent(
    items.filter((item): item is Step => !isBlock(item)),
    context,
  );
  const closed = new Set<string | undefined>();
  for (const item of items) {
    if (!closed.has(item.lane)) {
      const block = isBlock(item) ? item : (unusableReference(item, context) ?? (item.disruption && consent));
      if (block) {
        closed.add(item.lane);
        plan.blocks.push(block);
      }
    }
    if (!isBlock(item)) (closed.has(item.lane) ? plan.held : plan.steps).push(item);
  }
  plan.blocks.push(...[...context.unresolved.values()].filter((block) => !plan.blocks.includes(block)));
  return plan;
}

/** Why a step cannot be sent yet, if it uses a reference that is not ready. */
export function unusableReference(step: Step, { unresolved, unready }: PlanContext): Block | undefined {
  if (unresolved.size + unready.size === 0 || step.lane === TAGS_LANE) return undefined;
  // Taking away a use of a target never has to wait for that target, so what counts is the wanted values.
  const input = JSON.stringify(step.input);
  const wanted = JSON.stringify(step.changes.map((change) => change.wanted));
  return (
    [...unresolved].find(([standIn]) => input.includes(standIn))?.[1] ??
    [...unready].find(([value]) => wanted.includes(value))?.[1]
  );
}
