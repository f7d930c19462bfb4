import type { Kind, Live, TaggedSpec } from '../kind.ts';
import { digest, isFields, sameValue, show, stableJson, valueAt } from '../values.ts';
import type { PlanContext } from './context.ts';
import type { Block } from './plan.ts';

const REMEDY = 'Revert the edit, or add a new object and remove this one once nothing uses it.';

export function fixedFieldChanged(field: string, wanted: unknown, actual: unknown): Block {
  const message = `spec.${field} cannot be changed in place: AWS has ${show(actual)}, and the spec wants ${show(wanted)}.`;
  return { reason: 'FixedFieldChanged', message: `${message} ${REMEDY}` };
}

/** Whether AWS's value has all that the wanted one sets. What AWS filled in besides is no difference. */
export function satisfies(actual: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (Array.isArray(wanted) && Array.isArray(actual)) {
    return wanted.length === actual.length && wanted.every((item, index) => satisfies(actual[index], item));
  }
  if (isFields(wanted)) {
    return Object.entries(wanted).every(([key, inner]) => satisfies(isFields(actual) ? actual[key] : undefined, inner));
  }
  return sameValue(actual, wanted);
}

export function refusedEdits<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  spec: Spec,
  live: Live<Spec>,
  context: PlanContext,
): Block[] {
  const standIns = [...context.unresolved.keys()];
  const isKnown = (field: string): boolean =>
    !context.ignoredFields.includes(field) &&
    !standIns.some((standIn) => stableJson(valueAt(spec, field)).includes(standIn));
  const fixed = kind.fixed
    .filter((field) => isKnown(field) && !satisfies(valueAt(live.spec, field), valueAt(spec, field)))
    .map((field) => fixedFieldChanged(field, valueAt(spec, field), valueAt(live.spec, field)));
  const createOnly = Object.entries(context.ledger.createdWith ?? {})
    .filter(
      ([field, first]) => kind.createOnly?.includes(field) && isKnown(field) && first !== digest(valueAt(spec, field)),
    )
    .map(([field]): Block => ({
      reason: 'FixedFieldChanged',
      message: `spec.${field} cannot be changed in place: it applies only when the resource is created. ${REMEDY}`,
    }));
  return [...fixed, ...createOnly];
}
