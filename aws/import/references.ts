import { groupOf } from '../../core/kind.ts';
import { fromAws } from '../../core/schema/from-aws.ts';
import { referenceIn, type ObjectSchema, type Schema, type Target } from '../../core/schema/schema.ts';
import { groupedBy, isFields, valueAt, type Fields } from '../../core/values.ts';
import type { Found } from './select.ts';

/** The name of the object for which a reference to this target gives this value. */
export type FindName = (target: Target, value: unknown) => string | undefined;

export function nameFinder(resources: readonly Found[], names: ReadonlyMap<string, string>): FindName {
  const byKind = groupedBy(resources, ({ kind }) => `${groupOf(kind)}/${kind.name}`);
  const indexes = new Map<Target, Map<unknown, string | undefined>>();
  const indexOf = ({ group, kind, field }: Target): Map<unknown, string | undefined> =>
    new Map(byKind.get(`${group}/${kind}`)?.map((one) => [valueAt(asObject(one), field), names.get(one.live.id)]));
  return (target, value) => {
    if (!indexes.has(target)) indexes.set(target, indexOf(target));
    return indexes.get(target)?.get(value);
  };
}

/** As much of the object that will adopt a resource as a reference can read. */
function asObject({ kind, live }: Found): Fields {
  const described = fromAws(kind.status, live.raw) as Fields;
  return { spec: live.spec, status: { ...described, [kind.idField]: live.id, ackResourceMetadata: { arn: live.arn } } };
}

/** The value with a reference in place of each id whose resource has a name. */
export function withReferences(schema: Schema, value: unknown, findName: FindName): unknown {
  if (schema.type === 'custom') {
    return schema.convertInner?.(value, (inner, tree) => withReferences(inner, tree, findName)) ?? value;
  }
  if (schema.type === 'list') return (value as unknown[]).map((item) => withReferences(schema.item, item, findName));
  if (schema.type !== 'object' || !isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(
      ([name, inner]) =>
        referenceFor(schema, name, inner, findName) ?? [
          name,
          withReferences(schema.fields[name] as Schema, inner, findName),
        ],
    ),
  );
}

/** A list cannot mix ids and references, so it keeps its ids unless all have a name. */
function referenceFor(
  { fields }: ObjectSchema,
  filled: string,
  value: unknown,
  findName: FindName,
): [string, unknown] | undefined {
  for (const [name, field] of Object.entries(fields)) {
    const reference = referenceIn(field);
    if (reference?.fills !== filled) continue;
    const names = [value].flat().map((id) => findName(reference.target, id));
    if (names.length === 0 || names.includes(undefined)) continue;
    const references = names.map((target) => ({ from: { name: target } }));
    return [name, field.type === 'list' ? references : references[0]];
  }
  return undefined;
}
