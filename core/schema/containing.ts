import type { Schema } from './schema.ts';

/** Whether a schema or any part of it passes the test. A walk over a value skips the parts for which it is false. */
export function containing(test: (schema: Schema) => boolean): (schema: Schema) => boolean {
  const known = new Map<Schema, boolean>();
  const contains = (schema: Schema): boolean => {
    const answer = known.get(schema);
    if (answer !== undefined) return answer;
    known.set(schema, test(schema) || partsOf(schema).some(contains));
    return contains(schema);
  };
  return contains;
}

function partsOf(schema: Schema): Schema[] {
  if (schema.type === 'object') return Object.values(schema.fields);
  if (schema.type === 'map') return [schema.value];
  return schema.type === 'list' ? [schema.item] : [];
}
