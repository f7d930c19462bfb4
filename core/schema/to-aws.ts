import type { Fields } from '../values.ts';
import type { ObjectSchema, Schema } from './schema.ts';

/** The SDK's value for a canonical one whose references are resolved. A field with no `awsName` is capitalized. */
export function toAws<Output = Fields>(schema: Schema, value: unknown): Output {
  return convert(schema, value) as Output;
}

function convert(schema: Schema, value: unknown): unknown {
  if (value === undefined) return undefined;
  switch (schema.type) {
    case 'object':
      return convertObject(schema, value as Fields);
    case 'map':
      return Object.fromEntries(
        Object.entries(value as Fields).map(([key, inner]) => [key, convert(schema.value, inner)]),
      );
    case 'list':
      return schema.item.type === 'reference' ? undefined : (value as []).map((item) => convert(schema.item, item));
    case 'reference':
      return undefined;
    case 'string':
      // The SDK encodes a blob itself, so base64 text would be encoded twice.
      if (schema.format === 'byte') return Buffer.from(value as string, 'base64');
      return schema.format === 'date-time' ? new Date(value as string) : value;
    default:
      return value;
  }
}

function convertObject(schema: ObjectSchema, value: Fields): Fields {
  const result: Fields = {};
  for (const [name, field] of Object.entries(schema.fields)) {
    const converted = convert(field, value[name]);
    if (converted !== undefined) result[field.awsName ?? name.charAt(0).toUpperCase() + name.slice(1)] = converted;
  }
  return result;
}
