import type { Change } from '../plan/plan.ts';
import { asSet } from '../values.ts';

/** What a Modify call must add to a set of ids, and remove from it. A side with nothing is undefined. */
export interface Difference {
  added?: string[];
  removed?: string[];
  /** One for each id. Empty when the sets are equal. */
  changes: Change[];
}

export function difference(field: string, wanted: readonly string[] = [], actual: readonly string[] = []): Difference {
  const added = wanted.filter((id) => !actual.includes(id));
  const removed = actual.filter((id) => !wanted.includes(id));
  return {
    added: setOrAbsent(added),
    removed: setOrAbsent(removed),
    changes: [...added.map((id) => ({ field, wanted: id })), ...removed.map((id) => ({ field, actual: id }))],
  };
}

/** A set as a canonical spec holds it: sorted, and absent when empty. */
export function setOrAbsent<T>(items: readonly (T | undefined)[] = []): T[] | undefined {
  const present = asSet(items.filter((item) => item !== undefined));
  return present.length > 0 ? present : undefined;
}
