import { inspect, isDeepStrictEqual } from 'node:util';
import type { KubeObject } from '../sandbox/kube.ts';
import type { Story } from './fixture.ts';

const isPlain = (value: unknown): value is KubeObject => value?.constructor === Object;

export function mergePatch(target: any, patch: any): any {
  if (!isPlain(patch)) return patch;
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

/** Each edit of a story, with the spec before and after it. */
export function stagesOf({ spec, edits = [] }: Pick<Story, 'spec' | 'edits'>) {
  return edits.map((edit) => ({ edit, before: spec, after: (spec = mergePatch(spec, edit.set)) }));
}

/** A copy with every text converted. */
export function mapText(value: any, convert: (text: string) => unknown): any {
  if (typeof value === 'string') return convert(value);
  if (Array.isArray(value)) return value.map((item) => mapText(item, convert));
  if (!isPlain(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapText(inner, convert)]));
}

/** Where a value differs from what a fixture expects of it. */
export function mismatches(actual: any, expected: any, path = ''): string[] {
  if (isPlain(expected) && actual != null) {
    return Object.entries(expected).flatMap(([key, inner]) => mismatches(actual[key], inner, `${path}.${key}`));
  }
  if (matches(actual, expected)) return [];
  const show = (value: unknown) => inspect(value, { depth: 12, breakLength: Infinity, compact: true });
  return [`${path || 'it'} is ${show(actual)}, not ${show(expected)}`];
}

function matches(actual: any, expected: any): boolean {
  if (typeof expected === 'function') return Boolean(expected(actual));
  if (expected instanceof RegExp) return typeof actual === 'string' && expected.test(actual);
  if (Array.isArray(expected)) return Array.isArray(actual ?? []) && pairUp(actual ?? [], expected);
  if (expected instanceof Uint8Array) return actual instanceof Uint8Array && Buffer.compare(actual, expected) === 0;
  return isDeepStrictEqual(actual, expected);
}

function pairUp(items: unknown[], expected: unknown[]): boolean {
  if (items.length !== expected.length) return false;
  const fits = (item: unknown, index: number) =>
    mismatches(item, expected[0]).length === 0 && pairUp(items.toSpliced(index, 1), expected.slice(1));
  return items.length === 0 || items.some(fits);
}
