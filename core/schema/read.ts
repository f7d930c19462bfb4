import { likelyMeant } from '../problems.ts';
import { asSet, isFields, perObject, show, type Fields, type Path } from '../values.ts';
import { containing } from './containing.ts';
import { readBoolean, readNumber, readString } from './read-scalar.ts';
import {
  referenceIn,
  referenceShape,
  type ListSchema,
  type MapSchema,
  type ObjectSchema,
  type Reading,
  type Schema,
} from './schema.ts';

/**
 * Validates a value and gives each part its canonical spelling: fields in the schema's order, nulls and empty lists
 * dropped. Lists keep their order, so that later checks can still name an item by its index; `sortSets` orders them.
 * A part with an error is left undefined.
 */
export function readValue(schema: Schema, value: unknown, path: Path, reading: Reading): unknown {
  switch (schema.type) {
    case 'string':
      return readString(schema, value, path, reading);
    case 'integer':
    case 'number':
      return readNumber(schema, value, path, reading);
    case 'boolean':
      return readBoolean(value, path, reading);
    case 'list':
      return readList(schema, value, path, reading);
    case 'map':
      return readMap(schema, value, path, reading);
    case 'object':
      return readObject(schema, value, path, reading);
    case 'reference':
      return readObject(referenceShape, value, path, reading);
    case 'custom':
      return schema.read(value, path, reading);
  }
}

function readList(schema: ListSchema, value: unknown, path: Path, reading: Reading): unknown[] | undefined {
  const { report } = reading;
  if (!Array.isArray(value)) return report.error(path, `must be a list, not ${show(value)}`, 'start each item with -');
  if (value.length > (schema.maxItems ?? Infinity)) {
    return report.error(path, `has ${value.length} items, and the limit is ${schema.maxItems}`);
  }
  if (value.length === 0 && !schema.required && !schema.keepEmpty) return undefined;
  return value.map((item, index) =>
    item == null
      ? report.error([...path, index], 'is an empty item', 'remove it')
      : readValue(schema.item, item, [...path, index], reading),
  );
}

function readMap(schema: MapSchema, value: unknown, path: Path, reading: Reading): Fields | undefined {
  if (!isFields(value)) return reading.report.error(path, `must be a mapping, not ${show(value)}`);
  const keys = Object.keys(value).filter((key) => value[key] != null);
  return Object.fromEntries(
    keys.sort().map((key) => [key, readValue(schema.value, value[key], [...path, key], reading)]),
  );
}

const fieldsOf = perObject(({ fields }: ObjectSchema) =>
  Object.entries(fields).map(([name, field]) => {
    return { name, field, mayBeRequired: Boolean(field.required || referenceIn(field)?.oneRequired) };
  }),
);

function readObject(schema: ObjectSchema, value: unknown, path: Path, reading: Reading): Fields | undefined {
  if (!isFields(value)) return reading.report.error(path, `must be a mapping, not ${show(value)}`);
  const misspelt = reportUnknownFields(schema, value, path, reading);
  const result: Fields = {};
  for (const { name, field, mayBeRequired } of fieldsOf(schema)) {
    const written = value[name];
    if (written == null) {
      if (mayBeRequired && !misspelt.includes(name)) checkAbsent(field, value, [...path, name], reading);
      continue;
    }
    const fieldPath = [...path, name];
    const read = readValue(field, written, fieldPath, reading);
    if (read === undefined) continue;
    result[name] = read;
    if (field.addition && !field.shorthand) reading.additions.push(fieldPath);
    checkReferenceStandsAlone(field, value, fieldPath, reading);
  }
  return result;
}

/** Returns the fields that the unknown ones were probably meant to be. */
function reportUnknownFields(schema: ObjectSchema, value: Fields, path: Path, { report }: Reading): string[] {
  const meantFields: string[] = [];
  for (const name in value) {
    if (Object.hasOwn(schema.fields, name)) continue;
    const known = Object.keys(schema.fields);
    const meant = likelyMeant(name, known);
    if (meant) meantFields.push(meant);
    const fix = meant ? `did you mean ${meant}?` : `the fields here are: ${known.join(', ') || 'none'}`;
    report.error([...path, name], 'is not a known field', fix);
  }
  return meantFields;
}

function isSet(value: unknown): boolean {
  return value != null && !(Array.isArray(value) && value.length === 0);
}

function checkAbsent(field: Schema, siblings: Fields, path: Path, { report }: Reading): void {
  if (field.required) report.error(path, 'is required');
  const reference = referenceIn(field);
  if (reference?.oneRequired && !isSet(siblings[reference.fills])) {
    report.error(path, `is required unless ${reference.fills} is set`);
  }
}

function checkReferenceStandsAlone(field: Schema, siblings: Fields, path: Path, reading: Reading): void {
  const fills = referenceIn(field)?.fills;
  if (fills && isSet(siblings[fills]) && !reading.stored) {
    reading.report.error(path, `cannot be set together with ${fills}`, 'keep one of them');
  }
}

const holdsSets = containing((schema) => schema.type === 'list' && schema.unordered === true);

/** Orders every list whose order means nothing. */
export function sortSets(schema: Schema, value: unknown): unknown {
  if (!holdsSets(schema)) return value;
  if (schema.type === 'list' && Array.isArray(value)) {
    const items = value.map((item) => sortSets(schema.item, item));
    return schema.unordered ? asSet(items) : items;
  }
  if (!isFields(value) || (schema.type !== 'object' && schema.type !== 'map')) return value;
  const sorted = { ...value };
  for (const name in value) {
    const field = schema.type === 'map' ? schema.value : schema.fields[name];
    if (field && typeof value[name] === 'object') sorted[name] = sortSets(field, value[name]);
  }
  return sorted;
}
