import { perObject } from '../values.ts';
import type { Schema } from './schema.ts';

/** Whether a schema or any part of it passes the test. A walk over a value skips the parts for which it is false. */
export function containing(test: (schema: Schema) => boolean): (schema: Schema) => boolean {
  const contains = perObject((schema: Schema): boolean => test(schema) || partsOf(schema).some(contains));
  return contains;
}

function partsOf(schema: Schema): Schema[] {
  if (schema.type === 'object') return Object.values(schema.fields);
  if (schema.type === 'map') return [schema.value];
  return schema.type === 'list' ? [schema.item] : [];
}
