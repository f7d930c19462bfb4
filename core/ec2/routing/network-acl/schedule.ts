import { sameValue } from '../../../values.ts';
import { inRuleOrder, slotOf, type AclEntry } from './schema.ts';
import { allows, trafficClasses } from './traffic.ts';

/** What one call does to one rule number. */
export interface EntryEdit {
  entry: AclEntry;
  from?: AclEntry;
  to?: AclEntry;
  /** An entry that decides some traffic the same way as the wanted entries, and is overruled or lost for a moment. */
  upsets?: AclEntry | 'final deny';
}

/**
 * Orders the edits so that traffic, once it has the verdict that it is to have in the end, keeps it. Each choice
 * depends only on the entries in force, so that planning again after any step gives the rest of the same order.
 */
export function scheduleEntries(wanted: readonly AclEntry[], actual: readonly AclEntry[]): EntryEdit[] {
  let pending = editsBetween(wanted, actual);
  if (pending.length === 0) return [];
  const classes = trafficClasses([...actual, ...pending.flatMap((edit) => edit.to ?? [])]);
  const final = pending.reduce(applied, new Set(actual));
  const touchedBy = new Map(
    pending.map((edit) => [
      edit,
      classes.filter((traffic) => traffic.some((one) => one === edit.from || one === edit.to)),
    ]),
  );
  const order: EntryEdit[] = [];
  let inForce = new Set(actual);

  const upsetBy = (edit: EntryEdit): AclEntry[][] => {
    const next = applied(inForce, edit);
    return (touchedBy.get(edit) ?? []).filter(
      (traffic) =>
        allows(inForce, traffic) === allows(final, traffic) && allows(next, traffic) !== allows(final, traffic),
    );
  };
  while (pending.length > 0) {
    const edit = pending.find((candidate) => upsetBy(candidate).length === 0) ?? (pending[0] as EntryEdit);
    const [upset] = upsetBy(edit);
    order.push(upset ? { ...edit, upsets: upset.find((entry) => inForce.has(entry)) ?? 'final deny' } : edit);
    inForce = applied(inForce, edit);
    pending = pending.filter((other) => other !== edit);
  }
  return order;
}

/** In order of preference. Removals lead, so that a revocation does not wait and the quota has room. */
function editsBetween(wanted: readonly AclEntry[], actual: readonly AclEntry[]): EntryEdit[] {
  const present = new Map(actual.map((entry) => [slotOf(entry), entry]));
  const kept = new Set(wanted.map(slotOf));
  return [
    ...inRuleOrder(actual)
      .filter((entry) => !kept.has(slotOf(entry)))
      .reverse()
      .map((entry) => ({ entry, from: entry })),
    ...inRuleOrder(wanted)
      .map((entry) => ({ entry, from: present.get(slotOf(entry)), to: entry }))
      .filter(({ from, to }) => !sameValue(from, to)),
  ];
}

function applied(inForce: ReadonlySet<AclEntry>, { from, to }: EntryEdit): Set<AclEntry> {
  const next = new Set(inForce);
  if (from) next.delete(from);
  if (to) next.add(to);
  return next;
}
