import type { TaggedSpec, Tags } from './kind.ts';
import type { Reporter } from './problems.ts';
import * as s from './schema/schema.ts';
import { show, sortedBy } from './values.ts';

/** AWS allows 50, and two are ours. */
export const MAX_TAGS = 48;

export const tagsField = s.set(
  s.object({ key: s.needed(s.string({ minLength: 1, maxLength: 128 })), value: s.string({ maxLength: 256 }) }),
  { maxItems: MAX_TAGS, description: 'Tags to keep on the resource. Tags set by others are left alone.' },
);

export function checkTags(spec: TaggedSpec, report: Reporter): void {
  const values = new Map<string, string | undefined>();
  for (const [index, { key, value }] of (spec.tags ?? []).entries()) {
    const path = ['spec', 'tags', index, 'key'];
    const reserved = /^(ackord\/|aws:)/i.exec(key)?.[0];
    if (reserved) report.error(path, `tags that start with ${reserved} are reserved`, 'choose another key');
    if (values.has(key) && values.get(key) !== value) report.error(path, `${show(key)} has two values`, 'keep one');
    values.set(key, value);
  }
}

export function declaredTags(spec: TaggedSpec): Tags {
  return Object.fromEntries((spec.tags ?? []).map(({ key, value }) => [key, value ?? '']));
}

export function tagsFromAws(tags: readonly { Key?: string; Value?: string }[] = []): Tags {
  return Object.fromEntries(tags.map(({ Key = '', Value = '' }) => [Key, Value]));
}

export function tagsToAws(tags: Tags): { Key: string; Value: string }[] {
  return sortedBy(Object.entries(tags), ([key]) => key).map(([Key, Value]) => ({ Key, Value }));
}
