import { appliedOf, isAppliedTo, type Applied } from '../core/drift/applied.ts';
import { mergeDrift, unknownOrigin, type Merge } from '../core/drift/merge.ts';
import { windowOf } from '../core/drift/window.ts';
import type { Decision, Keeping } from '../core/lifecycle/decide.ts';
import type { PlanContext } from '../core/plan/context.ts';
import type { Block } from '../core/plan/plan.ts';
import type { PersistedState } from '../core/status.ts';
import type { Subject } from './change-set.ts';
import type { Knowledge } from './knowledge.ts';

type Side = 'base' | 'head';

export interface KeptDrift extends Merge {
  until: string;
  block?: Block;
}

/** The changes made by hand that the controller keeps on one side of the change. Only a read of AWS can show them. */
export function keptDriftOf(
  subject: Subject,
  side: Side,
  { states, policy, now }: Knowledge,
  context: PlanContext,
): KeptDrift | undefined {
  const { kind, base, before, observed } = subject;
  const [decision, desired] = side === 'base' ? [subject.baseDecision, before] : [subject.decision, subject.wanted];
  if (!observed || !desired || !decision || !isReadyToChange(decision)) return undefined;
  const stored = (base && states.get(base.key)?.persisted) ?? {};
  const asked = askedOn(subject, side, stored);
  const { until } = windowOf(stored.keepWindow, { asked, now, longestMs: policy.maxKeepDriftMs });
  if (!until) return undefined;
  const { live } = decision;
  const merge = mergeDrift(kind, { applied: appliedTo(subject, decision, stored), desired, live }, context);
  return { ...merge, until, block: unknownOrigin(merge, until) };
}

function isReadyToChange(decision: Decision): decision is Keeping {
  return 'live' in decision && !['delete', 'observe'].includes(decision.action) && decision.live.phase === 'ready';
}

/** The action sets the annotation in the cluster alone, and a sync leaves it there unless Git sets or drops it. */
function askedOn(subject: Subject, side: Side, { keptDrift, keepWindow }: PersistedState): string | undefined {
  const { base, [side]: declared } = subject;
  const staysAsItIs = keptDrift && declared?.key === base?.key && base?.directives.keepDriftUntil === undefined;
  return declared?.directives.keepDriftUntil ?? (staysAsItIs ? keepWindow?.asked : undefined);
}

/** Where the cluster does not say, the base is taken to have been applied. */
function appliedTo(
  { kind, before, observed }: Subject,
  { action, live }: Keeping,
  stored: PersistedState,
): Applied | undefined {
  if (isAppliedTo(stored.applied, live)) return stored.applied;
  return before && action !== 'adopt' ? appliedOf(kind, before, observed?.baseline ?? live) : undefined;
}
