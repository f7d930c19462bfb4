import { YAMLException } from 'js-yaml';
import { referenceShape, type ObjectSchema, type Reading, type Schema } from '../../schema/schema.ts';
import { isFields, type Fields, type Path } from '../../values.ts';
import { MAX_DEPTH, parseWritten } from './statement-text.ts';
import { structureOf } from './walk.ts';

/** Far more than fits in a web ACL. It bounds what aliases can expand to. */
const MAX_VALUES = 50_000;

/** The structures that ACK holds in strings. */
export const NESTED = new Set(['Statement', 'AndStatement', 'OrStatement', 'NotStatement']);

/** A statement that cannot be read at all. */
export class Unreadable extends Error {
  readonly path: Path;

  constructor(path: Path, message: string) {
    super(message);
    this.path = path;
  }
}

/**
 * Brings a nested statement, however it is written, to the shape that `readValue` takes: strings parsed, keys in
 * ACK's case, and scalars of their field's type. What does not fit is left for `readValue` to report.
 */
export function respell(root: Schema, written: unknown, at: Path, reading: Reading): unknown {
  let values = 0;

  function visit(schema: Schema, given: unknown, path: Path): unknown {
    if (given != null && ++values > MAX_VALUES)
      throw new Unreadable(at, `has more than the limit of ${MAX_VALUES} values`);
    if (path.length > MAX_DEPTH) throw new Unreadable(at, `is nested more than the limit of ${MAX_DEPTH} levels`);
    const value = typeof given === 'string' && NESTED.has(structureOf(schema)) ? parse(given, path) : given;
    if (value == null) return value;
    if (typeof value !== 'object') return scalarFor(schema, value, reading.sourceText?.(path), path);
    if (schema.type === 'list' && Array.isArray(value)) {
      return value.map((item, index) => visit(schema.item, item, [...path, index]));
    }
    const shape = schema.type === 'reference' ? referenceShape : schema;
    // Only its outline is reported, because an alias can make a value contain itself.
    if (shape.type !== 'object' || !isFields(value)) return Array.isArray(value) ? ['…'] : { '…': '…' };
    return visitFields(shape, value, path);
  }

  function visitFields({ fields }: ObjectSchema, value: Fields, path: Path): Fields {
    const result = new Map<string, unknown>();
    for (const [key, inner] of Object.entries(value)) {
      const [name = key, field] =
        Object.entries(fields).find(([known]) => known.toLowerCase() === key.toLowerCase()) ?? [];
      const read = field ? visit(field, inner, [...path, key]) : null;
      if (read != null && result.get(name) != null) {
        throw new Unreadable([...path, key], 'is set twice, in different case');
      }
      result.set(name, read ?? result.get(name));
    }
    return Object.fromEntries(result);
  }

  return visit(root, written, at);
}

function parse(text: string, path: Path): unknown {
  try {
    return parseWritten(text) ?? {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = error.mark ? ` in line ${error.mark.line + 1} of the string` : '';
    throw new Unreadable(path, `is not valid YAML or JSON: ${error.reason}${line}`);
  }
}

function scalarFor(schema: Schema, value: unknown, sourceText: string | undefined, path: Path): unknown {
  const text = sourceText ?? String(value);
  switch (schema.type) {
    case 'string':
      // Go writes an unset enumeration as an empty string.
      return text === '' && schema.values ? null : text;
    case 'integer':
      if (/^0\d+$/.test(text)) throw new Unreadable(path, `YAML may read ${text} as octal; remove the leading zero`);
      return /^-?\d[\d_]*(\.0+)?$/.test(text) ? Number(text.replaceAll('_', '')) : value;
    case 'boolean':
      if (/^(true|yes|y|on)$/i.test(text)) return true;
      return /^(false|no|n|off)$/i.test(text) ? false : value;
    default:
      return value;
  }
}
