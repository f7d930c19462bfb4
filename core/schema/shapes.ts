import type { ObjectSchema, Schema } from './schema.ts';

/** The type is a scalar, a structure or an enumeration, followed by `[]` for a list or `{}` for a map. */
export type Member = readonly [awsName: string, type: string, required?: true];

/** Part of an AWS API, as generated from its SDK. */
export interface Shapes {
  /** Members by ACK's name for them. */
  structures: Readonly<Record<string, Readonly<Record<string, Member>>>>;
  enums: Readonly<Record<string, readonly string[]>>;
}

/** Adds what the SDK does not say, such as limits and references. It may change, add and remove fields in place. */
export type Refine = (structure: string, fields: Record<string, Schema>) => void;

const SCALARS: Record<string, Schema> = {
  string: { type: 'string' },
  blob: { type: 'string', format: 'byte' },
  timestamp: { type: 'string', format: 'date-time' },
  // The SDK does not tell whole numbers from fractions, and nearly all are whole.
  number: { type: 'integer' },
  boolean: { type: 'boolean' },
};

/** Gives the schema of a structure by its SDK name. Each is built once, when first asked for, and may be recursive. */
export function schemasOf(shapes: Shapes, refine?: Refine): (structure: string) => ObjectSchema {
  const built = new Map<string, ObjectSchema>();

  function ofType(type: string): Schema {
    if (type.endsWith('[]')) return { type: 'list', item: ofType(type.slice(0, -2)) };
    if (type.endsWith('{}')) return { type: 'map', value: ofType(type.slice(0, -2)) };
    const values = shapes.enums[type];
    return SCALARS[type] ?? (values ? { type: 'string', values } : ofStructure(type));
  }

  function ofStructure(structure: string): ObjectSchema {
    const known = built.get(structure);
    if (known) return known;
    const members = shapes.structures[structure];
    if (!members) throw new TypeError(`${structure} is not among the generated shapes`);
    const schema: ObjectSchema = { type: 'object', fields: {} };
    built.set(structure, schema);
    for (const [name, [awsName, type, required]] of Object.entries(members)) {
      schema.fields[name] = { ...ofType(type), awsName, ...(required && { required: 'ackord' }) };
    }
    refine?.(structure, schema.fields);
    return schema;
  }

  return ofStructure;
}
