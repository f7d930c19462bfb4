import type { Reporter } from '../../problems.ts';
import type { ListSchema, Schema } from '../../schema/schema.ts';
import { compact, type Fields, type Path } from '../../values.ts';
import { checkDistinct, checkStructure } from './checks.ts';
import { ZERO_VALUES } from './refinements.ts';
import { encodeText } from './search-string.ts';
import { structureOf, transform } from './walk.ts';

const RESPELL: Record<string, (value: Fields) => Fields> = {
  SingleHeader: ({ name }) => ({ name: (name as string | undefined)?.toLowerCase() }),
  ByteMatchStatement: ({ searchText, ...rest }) =>
    typeof searchText === 'string' ? { searchString: encodeText(searchText), ...rest } : rest,
};

/** Checks what spans several fields, and gives one spelling to what has several. `sortSets` does the rest. */
export function canonicalTree(root: Schema, tree: unknown, at: Path, report: Reporter): unknown {
  return transform(root, tree, at, (schema, value, path) => {
    if (schema.type === 'list') return canonicalList(schema, value as Fields[], path, report);
    if (schema.type === 'map') return Object.keys(value as Fields).length > 0 ? value : undefined;
    if (schema.type !== 'object') return value;
    const structure = structureOf(schema);
    const whole: Fields = { ...ZERO_VALUES[structure], ...(value as Fields) };
    checkStructure(schema, whole, path, report);
    const respelt = RESPELL[structure]?.(whole) ?? whole;
    return compact(Object.fromEntries(Object.keys(schema.fields).map((name) => [name, respelt[name]])));
  });
}

function canonicalList(schema: ListSchema, items: Fields[], path: Path, report: Reporter): Fields[] {
  if (items.length === 0 && schema.required === 'ackord') report.error(path, 'needs at least one item');
  if (schema.item.type !== 'object' || !schema.item.fields.priority) return items;
  checkDistinct(items, 'priority', path, report);
  if (structureOf(schema.item) === 'Rule') checkDistinct(items, 'name', path, report);
  return items.toSorted((a, b) => Number(a.priority) - Number(b.priority));
}
