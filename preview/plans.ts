import { ANNOTATION } from '../core/directives.ts';
import { HOLDER_TAG, identityTags } from '../core/identity.ts';
import type { Live, TaggedSpec } from '../core/kind.ts';
import { planContext, type PlanContext } from '../core/plan/context.ts';
import { ledgerOf } from '../core/plan/ledger.ts';
import { isEmpty, KNOWN_LATER, type Block, type Plan } from '../core/plan/plan.ts';
import { assumeLive, planFromNothing, planUpdate } from '../core/plan/planner.ts';
import { sameValue, valueAt, withValueAt } from '../core/values.ts';
import { isStandIn } from './knowledge.ts';
import { onlyObserves, type Declared } from './pairs.ts';
import type { ChangeSet, Subject } from './change-set.ts';

export interface Planned {
  subject: Subject;
  /** What the controller will do once the change is merged. */
  plan: Plan;
  /** What it would do without the change. Always empty offline. */
  drift: Plan;
}

const NOTHING: Plan = { steps: [], blocks: [], held: [] };

/** Runs the controller's planner for each subject, against AWS as it was seen or as the base describes it. */
export function planAll(changeSet: ChangeSet): Planned[] {
  const deleted = changeSet.subjects.filter(({ action }) => action === 'delete');
  const beingDeleted = new Set(deleted.map(({ id }) => id));
  return changeSet.subjects.map((subject) => {
    const drift = unlessPaused(planDrift(subject, changeSet), subject.base);
    if (!isTouched(subject, changeSet)) return { subject, plan: drift, drift };
    const plan =
      subject.action === 'delete' ? planDeletion(subject, changeSet, beingDeleted) : planHead(subject, changeSet);
    return { subject, plan: unlessPaused(plan, subject.latest), drift };
  });
}

function isTouched({ base, head, before, after, wanted }: Subject, { resolver }: ChangeSet): boolean {
  if (!base || !head || base.key !== head.key || before !== after) return true;
  if (JSON.stringify(base.directives) !== JSON.stringify(head.directives)) return true;
  if (head.directives.paused && !sameValue(before, wanted)) return true;
  return head.references.some((reference) => resolver.dangles(reference));
}

function planHead(subject: Subject, changeSet: ChangeSet): Plan {
  const { kind, head, wanted, action, id, observed } = subject;
  if (!head || !wanted || action === 'observe') return NOTHING;
  const context = contextFor(subject, head, changeSet);
  if (action === 'create') return planFromNothing(kind, wanted, id, context);
  const live = observed ? observed.live : assumed(subject, changeSet);
  if (live) return planUpdate(kind, wanted, live, context);
  return { ...NOTHING, blocks: [{ reason: 'ResourceNotFound', message: `AWS has no ${id} to adopt.` }] };
}

function planDeletion(subject: Subject, changeSet: ChangeSet, beingDeleted: ReadonlySet<string>): Plan {
  const live = subject.observed ? subject.observed.live : assumed(subject, changeSet);
  return live ? { ...NOTHING, steps: subject.kind.remove(live, { beingDeleted }) } : NOTHING;
}

function planDrift(subject: Subject, changeSet: ChangeSet): Plan {
  const { kind, base, before, id, observed } = subject;
  if (!observed || !base || !before || onlyObserves(base)) return NOTHING;
  const context = contextFor(subject, base, changeSet);
  const { baseline } = observed;
  return baseline ? planUpdate(kind, before, baseline, context) : planFromNothing(kind, before, id, context);
}

function unlessPaused(plan: Plan, declared: Declared | undefined): Plan {
  if (!declared?.directives.paused || isEmpty(plan)) return plan;
  const paused: Block = { reason: 'Paused', message: `Nothing is sent until ${ANNOTATION.paused} is removed.` };
  return { steps: [], blocks: [paused, ...plan.blocks], held: [...plan.steps, ...plan.held] };
}

/** The resource as the base describes it. One that is only now adopted does not bear our tags yet. */
function assumed(subject: Subject, changeSet: ChangeSet): Live {
  const { base, before = {}, wanted, id, action } = subject;
  const context = base && action !== 'adopt' ? contextFor(subject, base, changeSet) : planContext();
  const spec = unknowableFields(subject, changeSet).reduce(
    (held, field) => withValueAt(held, field, valueAt(wanted, field)),
    before,
  );
  return assumeLive(spec, id, context);
}

/** Fixed fields whose edit may be none: AWS may have chosen that value, or an id and a reference may name one thing. */
export function unknowableFields({ kind, before, wanted, observed }: Subject, changeSet: ChangeSet): string[] {
  if (observed || !before || !wanted) return [];
  const held: TaggedSpec = { ...kind.defaults?.(before), ...before };
  const isReference = (value: unknown): boolean => typeof value === 'string' && isStandIn(value);
  return kind.fixed.filter((field) => {
    const [old, next] = [valueAt(held, field), valueAt(wanted, field)];
    if (next === undefined || changeSet.subjects.some(({ action, id }) => action === 'create' && id === next))
      return false;
    return old === undefined || isReference(old) !== isReference(next);
  });
}

function contextFor(subject: Subject, declared: Declared, changeSet: ChangeSet): PlanContext {
  const { kind, observed, base, before, wanted } = subject;
  const isHead = declared === subject.head;
  const cluster = {
    id: changeSet.knowledge.clusterId ?? KNOWN_LATER,
    holder: observed?.live?.tags[HOLDER_TAG] ?? KNOWN_LATER,
  };
  const dangling = isHead ? declared.references.filter((reference) => changeSet.resolver.dangles(reference)) : [];
  const known = changeSet.facts[isHead ? 'after' : 'before'];
  const vpcHasIpv6 = changeSet.hasIpv6(valueAt(wanted, 'vpcID') as string | undefined);
  return planContext({
    identityTags: identityTags(cluster, declared.object),
    ledger: base && before && !onlyObserves(base) ? ledgerOf(kind, before) : {},
    unresolved: new Map(
      dangling.map((reference) => [
        changeSet.resolver.valueOf(reference),
        { reason: 'ReferenceNotFound', message: `${reference.target.kind} ${reference.name} will not exist.` },
      ]),
    ),
    facts: isHead ? { ...known, ...observed?.facts, prefixLists: known.prefixLists, vpcHasIpv6 } : {},
    ignoredFields: declared.directives.ignoredFields,
    allowedDisruption: declared.directives.allowedDisruption,
  });
}
