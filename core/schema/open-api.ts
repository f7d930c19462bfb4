import { compact, type Fields } from '../values.ts';
import { referenceShape, type Schema } from './schema.ts';

/**
 * The structural schema for a CRD. It states types alone and leaves out our own checks, so that the API server accepts
 * every object that ACK's CRDs accept.
 */
export function toOpenApi(schema: Schema): Fields {
  return compact({ description: schema.description, ...structureOf(schema) });
}

function structureOf(schema: Schema): Fields {
  switch (schema.type) {
    case 'string':
      return { type: 'string', format: schema.format };
    case 'integer':
      return { type: 'integer', format: 'int64' };
    case 'number':
    case 'boolean':
      return { type: schema.type };
    case 'list':
      return { type: 'array', items: toOpenApi(schema.item) };
    case 'map':
      return { type: 'object', additionalProperties: toOpenApi(schema.value) };
    case 'reference':
      return structureOf(referenceShape);
    case 'custom':
      return structureOf(schema.stored);
    case 'object': {
      const fields = Object.entries(schema.fields);
      const required = fields.filter(([, field]) => field.required === 'api').map(([name]) => name);
      return {
        type: 'object',
        required: required.length > 0 ? required : undefined,
        properties: Object.fromEntries(fields.map(([name, field]) => [name, toOpenApi(field)])),
      };
    }
  }
}
