import { slotOf, type AclEntry } from '../ec2/routing/network-acl/schema.ts';
import { isSamePart, type Parts } from './parts.ts';

const HIGHEST_NUMBER = 32_766;

/**
 * AWS's parts, with each ACL entry that was made by hand moved off a number that Git now gives to a new entry. It moves
 * only to a neighbouring number, which keeps its order among all other entries.
 */
export function outOfGitsWay(actual: Parts, declared: Parts, isNew: (name: string) => boolean): Parts {
  const parts = new Map(actual);
  for (const [name, part] of actual) {
    if (part.field !== 'entries' || !declared.has(name) || isSamePart(declared.get(name), part) || !isNew(name))
      continue;
    const entry = part.value as AclEntry;
    const nameOf = (one: AclEntry): string => `${part.field} ${slotOf(one)}`;
    const value = [entry.ruleNumber - 1, entry.ruleNumber + 1]
      .filter((ruleNumber) => ruleNumber >= 1 && ruleNumber <= HIGHEST_NUMBER)
      .map((ruleNumber) => ({ ...entry, ruleNumber }))
      .find((moved) => !parts.has(nameOf(moved)) && !declared.has(nameOf(moved)) && isNew(nameOf(moved)));
    if (!value) continue;
    parts.delete(name);
    parts.set(nameOf(value), { ...part, key: slotOf(value), value, content: value });
  }
  return parts;
}
