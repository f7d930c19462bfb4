import { asSet, isFields, type Fields } from '../values.ts';
import type { Infer, ObjectSchema, Schema } from './schema.ts';
import { timestamp } from '../timestamp.ts';

/**
 * Takes from an SDK value what the schema describes. ACK's field names are the SDK's in another case, so they match
 * ignoring case. Sets are sorted, since AWS returns lists in any order.
 */
export function fromAws<S extends Schema>(schema: S, value: unknown): Infer<S> {
  return convert(schema, value) as Infer<S>;
}

function convert(schema: Schema, value: unknown): unknown {
  if (value == null) return undefined;
  switch (schema.type) {
    case 'object':
      return isFields(value) ? convertObject(schema, value) : undefined;
    case 'map':
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, convert(schema.value, inner)]));
    case 'list': {
      if (!Array.isArray(value) || (value.length === 0 && !schema.required)) return undefined;
      const items = value.map((item) => convert(schema.item, item));
      return schema.unordered ? asSet(items) : items;
    }
    case 'reference':
    case 'custom':
      return undefined;
    default:
      return convertScalar(value);
  }
}

function convertScalar(value: unknown): unknown {
  if (value instanceof Date) return timestamp(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return typeof value === 'object' ? undefined : value;
}

function convertObject(schema: ObjectSchema, value: Fields): Fields {
  const members = new Map(Object.entries(value).map(([name, member]) => [name.toLowerCase(), member]));
  const result: Fields = {};
  for (const [name, field] of Object.entries(schema.fields)) {
    // ACK appends _ to names that are keywords in Go.
    const converted = convert(field, members.get((field.awsName ?? name.replace(/_$/, '')).toLowerCase()));
    if (converted !== undefined) result[name] = converted;
  }
  return result;
}
