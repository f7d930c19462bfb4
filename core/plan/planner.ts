import type { Creation, Kind, Live, TaggedSpec, Tags } from '../kind.ts';
import { declaredTags } from '../tags.ts';
import { compact, sameValue, valueAt, withValueAt } from '../values.ts';
import type { PlanContext } from './context.ts';
import { refusedEdits } from './fixed.ts';
import { settleLanes, TAGS_LANE, unusableReference } from './lanes.ts';
import type { Block, Plan, Step } from './plan.ts';

/** The spec with the meaning of its unset fields filled in. */
export function withDefaults<Spec extends TaggedSpec>(kind: Kind<Spec>, spec: Spec, context: PlanContext): Spec {
  const resets = Object.entries(kind.resets ?? {}).filter(([field]) => context.ledger.fields?.includes(field));
  const unset = resets.filter(([field]) => valueAt(spec, field) === undefined);
  const reset = unset.reduce((filled, [field, value]) => withValueAt(filled, field, value), compact(spec));
  return { ...kind.defaults?.(spec), ...reset };
}

/** The call that creates the resource, and what keeps it from being sent. `spec` has its references resolved. */
export function planCreate<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  spec: Spec,
  context: PlanContext,
  clientToken: string,
): Creation<Spec> {
  const creation = kind.create(spec, { ...context, clientToken, tags: initialTags(spec, context) });
  const { step } = creation;
  const unresolved = kind.plansAroundUnresolved ? undefined : [...context.unresolved.values()][0];
  const usesWholeInput = { ...step, changes: [{ field: 'spec', wanted: step.input }] };
  return { ...creation, block: unresolved ?? unusableReference(usesWholeInput, context) ?? creation.block };
}

/** What takes an existing resource to the spec, which has its references resolved. */
export function planUpdate<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  resolved: Spec,
  live: Live<Spec>,
  context: PlanContext,
): Plan {
  const actual = { ...live, spec: { ...kind.defaults?.(live.spec), ...compact(live.spec) } };
  const spec = context.ignoredFields.reduce(
    (wanted, field) => withValueAt(wanted, field, valueAt(actual.spec, field)),
    withDefaults(kind, resolved, context),
  );
  const canUpdate = live.phase === 'ready' && (kind.plansAroundUnresolved || context.unresolved.size === 0);
  const updates = canUpdate ? (kind.update?.(spec, actual, context) ?? []) : [];
  const plan = settleLanes([...updates, ...planTags(kind, spec, live, context)], context);
  // The rest of such an edit was written for another resource, and could break this one.
  const refusals = [
    ...refusedEdits(kind, spec, actual, context),
    ...plan.blocks.filter((block) => block.reason === 'FixedFieldChanged'),
  ];
  // AWS blanks the fields of a resource that has failed or is going, so a difference there is no edit.
  const isWhole = live.phase === 'ready' || live.phase === 'pending';
  const blocks = refusals.length > 0 && isWhole ? refusals : phaseBlocks(live);
  return blocks.length > 0 ? { steps: [], blocks, held: [...plan.steps, ...plan.held] } : plan;
}

/** The resource that AWS holds if it matches this resolved spec. */
export function assumeLive<Spec extends TaggedSpec>(spec: Spec, id: string, context: PlanContext): Live<Spec> {
  return { id, arn: id, phase: 'ready', tags: initialTags(spec, context), spec };
}

/** For the calls that follow a create. They set the ignored fields that the create itself cannot, such as rules. */
export function followUpContext<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  spec: Spec,
  context: PlanContext,
): PlanContext {
  if (context.ignoredFields.length === 0) return context;
  const { initial } = planCreate(kind, spec, context, '');
  const isSetLater = (field: string): boolean =>
    !sameValue(valueAt(initial, field), valueAt(spec, field)) &&
    ![...kind.fixed, ...(kind.createOnly ?? [])].includes(field);
  return { ...context, ignoredFields: context.ignoredFields.filter((field) => !isSetLater(field)) };
}

/** The create and its follow-up calls, as the controller will send them. */
export function planFromNothing<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  spec: Spec,
  id: string,
  context: PlanContext,
): Plan {
  const { step, initial, block } = planCreate(kind, spec, context, '<client token>');
  const rest = planUpdate(
    kind,
    spec,
    { ...assumeLive(spec, id, context), spec: initial },
    followUpContext(kind, spec, context),
  );
  if (block) return { steps: [], blocks: [block], held: [step, ...rest.steps, ...rest.held] };
  return { ...rest, steps: [step, ...rest.steps] };
}

export function phaseBlocks({ id, phase, notice }: Live): Block[] {
  const detail = notice ? `: ${notice.replace(/\.$/, '')}` : '';
  switch (phase) {
    case 'ready':
      return [];
    case 'pending':
      return [{ reason: 'Provisioning', message: `AWS is still working on ${id}${detail}.` }];
    case 'failed': {
      const remedy = 'Fix the cause, then delete the object and apply it again.';
      return [{ reason: 'ResourceFailed', message: `AWS reports that ${id} failed${detail}. ${remedy}` }];
    }
    default:
      return [{ reason: 'Deleting', message: `AWS is deleting ${id}.` }];
  }
}

function initialTags(spec: TaggedSpec, context: PlanContext): Tags {
  return { ...context.defaultTags, ...declaredTags(spec), ...context.identityTags };
}

function planTags<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  spec: Spec,
  live: Live<Spec>,
  context: PlanContext,
): Step[] {
  const isIgnored = context.ignoredFields.includes('tags');
  const formerKeys = isIgnored ? [] : (context.ledger.tags ?? []);
  const restoredDefaults = Object.entries(context.defaultTags).filter(([key]) => formerKeys.includes(key));
  const wanted = {
    ...Object.fromEntries(restoredDefaults),
    ...(!isIgnored && declaredTags(spec)),
    ...context.identityTags,
  };
  const set = Object.fromEntries(Object.entries(wanted).filter(([key, value]) => live.tags[key] !== value));
  const remove = formerKeys.filter((key) => Object.hasOwn(live.tags, key) && !Object.hasOwn(wanted, key));
  return kind.retag(live, set, remove).map((step) => ({ ...step, lane: TAGS_LANE }));
}
