import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import type { Fields } from '../../core/values.ts';
import { readPlain } from './scalars.ts';

/** Makes the writer quote every string that Argo CD would read as something else, and print 64-bit integers. */
const WRITE_SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [
    new Type('!plain', {
      kind: 'scalar',
      resolve: (text: string) => readPlain(text) !== text,
      predicate: (value: unknown) => typeof value === 'bigint',
      represent: String,
    }),
  ],
});

export function writeYaml(objects: readonly Fields[]): string {
  const options = { schema: WRITE_SCHEMA, lineWidth: -1, noRefs: true, quotingType: '"' } as const;
  return objects.map((object) => `---\n${dump(object, options)}`).join('');
}

/** One `List`, which Argo CD, kubectl and jq all read, with an object on each line. */
export function writeJson(objects: readonly Fields[]): string {
  return `{"apiVersion":"v1","kind":"List","items":[${objects.map((object) => `\n${toJson(object)}`).join(',')}\n]}\n`;
}

function toJson(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  try {
    return JSON.stringify(value);
  } catch {
    // Only a 64-bit integer somewhere inside makes plain data fail.
    if (Array.isArray(value)) return `[${value.map(toJson).join(',')}]`;
    const members = Object.entries(value as Fields).map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`);
    return `{${members.join(',')}}`;
  }
}
