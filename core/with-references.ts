import { referenceIn, type ObjectSchema, type Reference, type Schema, type Target } from './schema/schema.ts';
import { isFields } from './values.ts';

/** The reference to this target that gives this value. */
export type FindReference = (target: Target, value: unknown) => Reference | undefined;

/** The value with a reference in place of each id that one can stand for. */
export function withReferences(schema: Schema, value: unknown, find: FindReference): unknown {
  if (schema.type === 'custom') {
    return schema.convertInner?.(value, (inner, tree) => withReferences(inner, tree, find)) ?? value;
  }
  if (schema.type === 'list') return (value as unknown[]).map((item) => withReferences(schema.item, item, find));
  if (schema.type !== 'object' || !isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(
      ([name, inner]) =>
        referenceFor(schema, name, inner, find) ?? [name, withReferences(schema.fields[name] as Schema, inner, find)],
    ),
  );
}

/** A list cannot mix ids and references, so it keeps its ids unless all have one. */
function referenceFor(
  { fields }: ObjectSchema,
  filled: string,
  value: unknown,
  find: FindReference,
): [string, unknown] | undefined {
  for (const [name, field] of Object.entries(fields)) {
    const reference = referenceIn(field);
    if (reference?.fills !== filled) continue;
    const references = [value].flat().map((id) => find(reference.target, id));
    if (references.length === 0 || references.includes(undefined)) continue;
    return [name, field.type === 'list' ? references : references[0]];
  }
  return undefined;
}
