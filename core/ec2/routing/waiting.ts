import type { PlanContext } from '../../plan/context.ts';
import type { Block } from '../../plan/plan.ts';

/** Holds back the steps that follow while any id is a stand-in, which may turn out to be the one that they let go of. */
export function untilResolved(ids: readonly string[], { unresolved }: PlanContext): Block[] {
  return ids.flatMap((id) => unresolved.get(id) ?? []);
}
