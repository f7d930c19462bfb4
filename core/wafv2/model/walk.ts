import type { Schema } from '../../schema/schema.ts';
import { isFields, type Fields, type Path } from '../../values.ts';

/** Keyed by the fields, because those are shared by every copy of a structure's schema. */
const STRUCTURES = new WeakMap<object, string>();

export function nameStructure(fields: Record<string, Schema>, structure: string): void {
  STRUCTURES.set(fields, structure);
}

/** The SDK's name for the structure that a schema describes. */
export function structureOf(schema: Schema): string {
  return (schema.type === 'object' && STRUCTURES.get(schema.fields)) || '';
}

export type Visit = (schema: Schema, value: unknown, path: Path) => unknown;

/** Rebuilds a value from its leaves up, with fields in the schema's order. What the schema lacks is left out. */
export function transform(schema: Schema, value: unknown, path: Path, visit: Visit): unknown {
  if (value === undefined) return undefined;
  if (schema.type === 'list' && Array.isArray(value)) {
    const items = value.map((item, index) => transform(schema.item, item, [...path, index], visit));
    return visit(schema, items, path);
  }
  if ((schema.type !== 'object' && schema.type !== 'map') || !isFields(value)) return visit(schema, value, path);
  const result: Fields = {};
  for (const name of schema.type === 'map' ? Object.keys(value).sort() : Object.keys(schema.fields)) {
    if (value[name] === undefined) continue;
    const field = schema.type === 'map' ? schema.value : (schema.fields[name] as Schema);
    const inner = transform(field, value[name], [...path, name], visit);
    if (inner !== undefined) result[name] = inner;
  }
  return visit(schema, result, path);
}

/** Builds on first use, so that a render without WAF objects pays nothing for their schemas. */
export function lazy<Value>(build: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= build());
}
