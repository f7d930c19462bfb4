import { resolveValue } from '../../references.ts';
import { readValue, sortSets } from '../../schema/read.ts';
import * as s from '../../schema/schema.ts';
import { schemasOf } from '../../schema/shapes.ts';
import type { Path } from '../../values.ts';
import { shapes } from '../shapes.generated.ts';
import { canonicalTree } from './canonical.ts';
import { refine } from './refinements.ts';
import { NESTED, respell, Unreadable } from './respell.ts';
import { parseCanonical, printCanonical } from './statement-text.ts';
import { treeOf } from './tree.ts';
import { transform } from './walk.ts';

/** A WAF structure as ACK's CRDs have it. A CRD cannot be recursive, so nested statements are strings. */
export const storedOf = schemasOf(shapes, (structure, fields) => {
  refine(structure, fields);
  for (const [name, field] of Object.entries(fields)) {
    const inner = shapes.structures[structure]?.[name]?.[1] ?? '';
    const { addition, required } = field;
    if (NESTED.has(inner) && structure !== 'Rule') fields[name] = { ...nestedStatement(inner), addition, required };
    else if (isMarker(inner)) fields[name] = { ...marker, addition, required };
  }
});

function isMarker(structure: string): boolean {
  const members = shapes.structures[structure];
  return members !== undefined && Object.keys(members).length === 0;
}

/** A structure with no fields, such as `uriPath: {}`. */
const marker: s.CustomSchema = {
  type: 'custom',
  stored: s.map(s.string()),
  read: (value, path, reading) => readValue(s.object({}), value, path, reading),
};

function nestedStatement(structure: string): s.CustomSchema {
  return {
    type: 'custom',
    description: 'YAML or JSON in a string. In Git it may also be plain YAML.',
    stored: s.string(),
    read: (value, path, reading) => readNested(treeOf(structure), value, path, reading),
    convertInner: (value, convert) => printCanonical(convert(treeOf(structure), parseCanonical(value as string))),
    resolve(value, path, resolve) {
      const text = value as string;
      if (!text.includes('Ref:')) return text;
      return printCanonical(resolveValue(treeOf(structure), parseCanonical(text), path, resolve));
    },
  };
}

function readNested(schema: s.Schema, value: unknown, path: Path, reading: s.Reading): string | undefined {
  const { report } = reading;
  const errorsBefore = report.errors.length;
  try {
    const read = readValue(schema, respell(schema, value, path, reading), path, { ...reading, sourceText: undefined });
    if (report.errors.length > errorsBefore) return undefined;
    return printCanonical(sortSets(schema, canonicalTree(schema, read, path, report)));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return report.error(error.path, error.message);
  }
}

function mapNested(root: s.Schema, value: unknown, convert: (nested: never) => unknown): unknown {
  return transform(root, value, [], (schema, inner) =>
    schema.type === 'custom' && schema.stored.type === 'string' ? convert(inner as never) : inner,
  );
}

/** A canonical value with its nested statements parsed. */
export function toTree(stored: s.Schema, value: unknown): unknown {
  return mapNested(stored, value, parseCanonical);
}

export function fromTree(stored: s.Schema, tree: unknown): unknown {
  return mapNested(stored, tree, printCanonical);
}
