import { isFields, type Fields } from '../values.ts';
import type { Schema } from './schema.ts';

/** A canonical value with each scalar and reference converted, also inside the statements that it holds as text. */
export function mapValues(
  schema: Schema,
  value: unknown,
  convert: (schema: Schema, leaf: unknown) => unknown,
): unknown {
  const descend = (inner: Schema, part: unknown): unknown => mapValues(inner, part, convert);
  switch (schema.type) {
    case 'custom':
      return schema.convertInner ? schema.convertInner(value, descend) : value;
    case 'list':
      return (value as unknown[]).map((item) => descend(schema.item, item));
    case 'map':
    case 'object': {
      if (!isFields(value)) return value;
      const result: Fields = {};
      for (const [name, part] of Object.entries(value)) {
        const field = schema.type === 'map' ? schema.value : schema.fields[name];
        result[name] = field && part !== undefined ? descend(field, part) : part;
      }
      return result;
    }
    default:
      return convert(schema, value);
  }
}
