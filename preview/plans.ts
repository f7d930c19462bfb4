import { identityTags } from '../core/identity.ts';
import type { TaggedSpec } from '../core/kind.ts';
import type { Decision } from '../core/lifecycle/decide.ts';
import { behind, NOTHING, planOf } from '../core/lifecycle/plan-of.ts';
import { planContext, type PlanContext } from '../core/plan/context.ts';
import type { Plan } from '../core/plan/plan.ts';
import { planFromNothing } from '../core/plan/planner.ts';
import { sameValue, valueAt } from '../core/values.ts';
import type { ChangeSet, Subject } from './change-set.ts';
import { onlyObserves } from './declared.ts';
import { keptDriftOf, type KeptDrift } from './kept-drift.ts';
import { ledgerBefore } from './knowledge.ts';

export interface Planned {
  subject: Subject;
  /** What the controller will do once the change is merged. */
  plan: Plan;
  /** What it would do without the change. Always empty offline. */
  drift: Plan;
  /** The changes made by hand that the plan leaves in place. */
  kept?: KeptDrift;
}

/** The calls that carry out each subject's decision. */
export function planAll(changeSet: ChangeSet): Planned[] {
  const deleted = changeSet.subjects.filter(({ decision, pause }) => decision.action === 'delete' && !pause);
  const beingDeleted = new Set(deleted.map(({ id }) => id));
  return changeSet.subjects.map((subject) => {
    const { kind, id, base, before, wanted, decision, baseDecision, pause } = subject;
    const planFor = (
      decided: Decision,
      spec: TaggedSpec | undefined,
      side: 'base' | 'head',
    ): Omit<Planned, 'subject' | 'drift'> => {
      const context = contextFor(subject, side, changeSet);
      const kept = keptDriftOf(subject, side, changeSet.knowledge, context);
      const plan = planOf(decided, { kind, desired: kept?.spec ?? spec, context, newId: id, beingDeleted });
      return { plan: kept?.block ? { ...plan, blocks: [kept.block, ...plan.blocks] } : plan, kept };
    };
    const repairs = baseDecision ? planFor(baseDecision, before, 'base') : { plan: NOTHING };
    const drift = behind(base?.directives.paused ? pause : undefined, repairs.plan);
    if (!isTouched(subject, changeSet)) return { subject, plan: drift, drift, kept: repairs.kept };
    const { plan, kept } = planFor(decision, wanted, 'head');
    if (!subject.rival || !wanted) return { subject, plan: behind(pause, plan), drift, kept };
    const { steps, held } = planFromNothing(kind, wanted, id, contextFor(subject, 'head', changeSet));
    return { subject, plan: { ...plan, held: [...steps, ...held] }, drift };
  });
}

function isTouched(
  { base, head, before, after, wanted, decision, baseDecision }: Subject,
  { resolver }: ChangeSet,
): boolean {
  if (!base || !head || base.key !== head.key || before !== after) return true;
  // Another object, or its Namespace, may be what changed.
  if (decision.action !== (baseDecision?.action ?? (onlyObserves(base) ? 'observe' : 'update'))) return true;
  if (JSON.stringify(base.directives) !== JSON.stringify(head.directives)) return true;
  if (head.directives.paused && !sameValue(before, wanted)) return true;
  return head.references.some((reference) => resolver.dangles(reference));
}

export function contextFor(subject: Subject, side: 'base' | 'head', changeSet: ChangeSet): PlanContext {
  const { observed, base, before, wanted } = subject;
  const { resolver, knowledge } = changeSet;
  const { name, directives, references } = subject[side] ?? subject.latest;
  const { cluster, keptRuleMarkers } = knowledge.policy;
  const stored = base && knowledge.states.get(base.key)?.persisted;
  const dangling = side === 'head' ? references.filter((reference) => resolver.dangles(reference)) : [];
  const known = changeSet.facts.after;
  const vpcHasIpv6 = changeSet.hasIpv6(valueAt(wanted, 'vpcID') as string | undefined);
  return planContext({
    identityTags: identityTags(cluster, name),
    keptRuleMarkers,
    ledger: ledgerBefore(subject, before, knowledge, observed?.live),
    abandoned: stored?.abandoned,
    unresolved: new Map(
      dangling.map((reference) => [
        resolver.valueOf(reference),
        { reason: 'ReferenceNotFound', message: `${reference.target.kind} ${reference.name} will not exist.` },
      ]),
    ),
    facts: side === 'head' ? { ...known, ...observed?.facts, prefixLists: known.prefixLists, vpcHasIpv6 } : {},
    ignoredFields: directives.ignoredFields,
    allowedDisruption: directives.allowedDisruption,
    objectNameOf: (id) => changeSet.standInFor(id),
  });
}
