import type { Kind } from '../../core/kind.ts';
import { referenceIn } from '../../core/schema/schema.ts';
import { sameValue } from '../../core/values.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import type { Fixture, Story } from './fixture.ts';
import { stagesOf } from './matching.ts';

/** The field that a reference fills, or else the field itself. */
export function fieldBehind(kind: Kind, name: string): string {
  const field = kind.spec.fields[name];
  return (field && referenceIn(field)?.fills) ?? name;
}

function movesIn(kind: Kind, story: Story, field: string): string[] {
  const spellings = (of: KubeObject) => Object.entries(of).filter(([name]) => fieldBehind(kind, name) === field);
  return stagesOf(story).flatMap((stage) => {
    const [before, after] = [spellings(stage.before), spellings(stage.after)];
    if (sameValue(before, after)) return [];
    return before.length === 0 ? 'add' : after.length === 0 ? 'remove' : 'change';
  });
}

/** A patch may set further fields only to stay valid, so those count only if the kind declares them fixed. */
function isRefused(kind: Kind, { refused = [] }: Story, field: string): boolean {
  const isDeclared = [...kind.fixed, ...(kind.createOnly ?? [])].includes(field);
  return refused.some((patch) =>
    Object.keys(patch).some((name, index) => fieldBehind(kind, name) === field && (index === 0 || isDeclared)),
  );
}

function isRequired({ spec: { fields } }: Kind, field: string): boolean {
  const references = Object.values(fields).map(referenceIn);
  return Boolean(fields[field].required) || references.some((one) => one?.fills === field && one.oneRequired);
}

/** The moves of spec fields that no story makes and no reason excuses, such as `description: remove`. */
export function gapsIn(kind: Kind, { stories, uncovered = {} }: Pick<Fixture, 'stories' | 'uncovered'>): string[] {
  const excused = Object.keys(uncovered).map((name) => fieldBehind(kind, name));
  return Object.entries(kind.spec.fields).flatMap(([field, { type }]) => {
    if (field === 'tags' || fieldBehind(kind, field) !== field || excused.includes(field)) return [];
    if (stories.some((story) => isRefused(kind, story, field))) return [];
    const made = stories.flatMap((story) => movesIn(kind, story, field));
    const due = isRequired(kind, field)
      ? ['change']
      : type === 'boolean'
        ? ['add', 'remove']
        : ['add', 'change', 'remove'];
    const missing = due.filter((move) => !made.includes(move));
    return missing.length > 0 ? `${field}: ${missing.join(', ')}` : [];
  });
}
