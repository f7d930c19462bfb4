import { createHash } from 'node:crypto';

export type Fields = Record<string, unknown>;
export type Path = readonly (string | number)[];

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Orders by code unit, so that no result depends on the machine's locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

export function sortedBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
  return Array.from(items, (item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ item }) => item);
}

export function groupedBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** JSON in which equal values give equal text, whatever the order of their keys. */
export function stableJson(value: unknown): string {
  const sortKeys = (_key: string, inner: unknown): unknown =>
    isFields(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => compareText(a, b))) : inner;
  return JSON.stringify(value ?? null, sortKeys);
}

/** Whether both give the same `stableJson`. It walks lists and fields itself, to pass over the parts that they share. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => sameValue(item, b[index]));
  return isPlain(a) && isPlain(b) ? sameFields(a, b) : stableJson(a) === stableJson(b);
}

function isPlain(value: unknown): value is Fields {
  return isFields(value) && Object.getPrototypeOf(value) === Object.prototype;
}

function sameFields(a: Fields, b: Fields): boolean {
  for (const name in a) {
    if (a[name] === undefined) continue;
    if (!Object.hasOwn(b, name) || b[name] === undefined || !sameValue(a[name], b[name])) return false;
  }
  for (const name in b) if (b[name] !== undefined && (!Object.hasOwn(a, name) || a[name] === undefined)) return false;
  return true;
}

/** Sorted, with repeats dropped. */
export function asSet<T>(items: readonly T[]): T[] {
  if (items.length < 2) return [...items];
  const distinct = new Map(items.map((item) => [typeof item === 'string' ? item : stableJson(item), item]));
  return sortedBy(distinct, ([key]) => key).map(([, item]) => item);
}

export function digest(value: unknown): string {
  return digestOfText(stableJson(value));
}

export function digestOfText(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/** The same fields without those that are undefined. */
export function compact<T extends object>(fields: T): T {
  const kept: Fields = {};
  for (const key in fields) if (fields[key] !== undefined) kept[key] = fields[key];
  return kept as T;
}

/** The value, unless it is the usual one. */
export function unless<T>(value: T, usual: T): T | undefined {
  return sameValue(value, usual) ? undefined : value;
}

export function valueAt(root: unknown, dottedPath: string): unknown {
  return dottedPath.split('.').reduce((value, key) => (isFields(value) ? value[key] : undefined), root);
}

/** A copy of `root` with `value` at the path; undefined removes the field. */
export function withValueAt<T>(root: T, dottedPath: string, value: unknown): T {
  const [key = '', ...rest] = dottedPath.split('.');
  const fields: Fields = isFields(root) ? root : {};
  if (value === undefined && fields[key] === undefined) return root;
  const inner = rest.length > 0 ? withValueAt(fields[key], rest.join('.'), value) : value;
  return compact({ ...fields, [key]: inner }) as T;
}

export function formatPath(path: Path): string {
  return path.map((part, index) => (typeof part === 'number' ? `[${part}]` : index ? `.${part}` : part)).join('');
}

/** A value as it appears in a message: quoted, on one line, and short. */
export function show(value: unknown): string {
  const text = value === undefined ? 'unset' : JSON.stringify(value);
  return text.length > 300 ? `${text.slice(0, 299)}…` : text;
}

export function listed(items: readonly string[], most = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Remembers the result for each object for as long as that exists. The object must never be changed in place. */
export function perObject<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}
