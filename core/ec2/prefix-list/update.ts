import type { ManagedPrefixList, ModifyManagedPrefixListRequest, PrefixListEntry } from '@aws-sdk/client-ec2';
import { parseCidr, type Cidr } from '../../cidr.ts';
import type { Live } from '../../kind.ts';
import type { Step } from '../../plan/plan.ts';
import { PrefixTable } from '../../traffic/prefixes.ts';
import { listed } from '../../values.ts';
import { ec2Step, setting } from '../calls.ts';
import type { ListEntry, PrefixListSpec } from './schema.ts';

export const ENTRIES_PER_CALL = 100;

export interface RawPrefixList extends ManagedPrefixList {
  entries?: PrefixListEntry[];
}

type LiveList = Live<PrefixListSpec, RawPrefixList>;
type Purpose = Pick<Step, 'description' | 'changes' | 'disruption' | 'refusalNote'>;

/** One call, which AWS applies as a whole. */
interface Swap {
  add: ListEntry[];
  remove: ListEntry[];
  disruptive?: boolean;
}

export function entriesToAws(entries: readonly ListEntry[]): { Cidr: string; Description?: string }[] | undefined {
  return entries.length > 0
    ? entries.map(({ cidr, description }) => ({ Cidr: cidr, Description: description }))
    : undefined;
}

export function updatePrefixList(spec: PrefixListSpec, live: LiveList): Step[] {
  const actual = new Map(live.spec.entries?.map((entry) => [entry.cidr, entry]));
  const wanted = new Map(spec.entries?.map((entry) => [entry.cidr, entry]));
  const add = [...wanted.values()].filter(({ cidr }) => !actual.has(cidr));
  const remove = [...actual.values()].filter(({ cidr }) => !wanted.has(cidr));
  const redescribed = [...wanted.values()].filter(
    ({ cidr, description }) => actual.has(cidr) && actual.get(cidr)?.description !== description,
  );
  const size = live.spec.maxEntries;
  const modify = (input: Partial<ModifyManagedPrefixListRequest>, purpose: Purpose): Step =>
    ec2Step(
      'ModifyManagedPrefixList',
      { PrefixListId: live.id, PrefixListName: spec.name, ...input },
      { ...purpose, settles: true },
    );
  const swapStep = (swap: Swap, purpose = purposeOf(swap)): Step => {
    const RemoveEntries = swap.remove.length > 0 ? swap.remove.map(({ cidr }) => ({ Cidr: cidr })) : undefined;
    return modify({ CurrentVersion: live.raw?.Version, AddEntries: entriesToAws(swap.add), RemoveEntries }, purpose);
  };
  const resize = [modify({ MaxEntries: spec.maxEntries }, setting('maxEntries', spec.maxEntries, size))];

  // A resize can fail for lack of room in the groups that use the list, and a revocation must not wait for that.
  const grows = spec.maxEntries > size;
  const early = grows ? unneeded(remove, add) : [];
  const room = Math.max(size, spec.maxEntries) - actual.size + early.length;
  const steps = [
    ...inSwaps([], early, room).map((swap) => swapStep(swap)),
    ...(grows ? resize : []),
    ...inSwaps(add, without(remove, early), room).map((swap) => swapStep(swap)),
    ...(spec.maxEntries < size ? resize : []),
    // Adding the CIDR again, never removing it first, which would interrupt its traffic.
    ...inSwaps(redescribed, [], Infinity).map((swap) => swapStep(swap, redescribing(swap.add, actual))),
  ];
  const needsRename = steps.length === 0 && spec.name !== live.spec.name;
  return needsRename ? [modify({}, setting('name', spec.name, live.spec.name))] : steps;
}

/** Splits a change into calls so that an entry leaves no earlier than the entries that take over its addresses. */
function inSwaps(additions: ListEntry[], removals: ListEntry[], initialRoom: number): Swap[] {
  const swaps: Swap[] = [];
  let [toAdd, toRemove, room] = [additions, removals, initialRoom];
  while (toAdd.length + toRemove.length > 0) {
    const swap = nextSwap(toAdd, toRemove, room);
    swaps.push(swap);
    toAdd = without(toAdd, swap.add);
    toRemove = without(toRemove, swap.remove);
    room += swap.remove.length - swap.add.length;
  }
  return swaps;
}

function nextSwap(toAdd: ListEntry[], toRemove: ListEntry[], room: number): Swap {
  const add = new Set<ListEntry>();
  const remove: ListEntry[] = [];
  const demands = successorsOf(toRemove, toAdd).sort((a, b) => a.successors.length - b.successors.length);
  for (const { entry, successors } of demands) {
    const count = add.size + successors.filter((successor) => !add.has(successor)).length;
    if (remove.length === ENTRIES_PER_CALL || count > Math.min(ENTRIES_PER_CALL, room + remove.length + 1)) continue;
    remove.push(entry);
    for (const successor of successors) add.add(successor);
  }
  for (const entry of toAdd) if (add.size < Math.min(ENTRIES_PER_CALL, room + remove.length)) add.add(entry);
  if (add.size + remove.length > 0) return { add: toAdd.filter((entry) => add.has(entry)), remove };
  const all = { add: toAdd.slice(0, ENTRIES_PER_CALL), remove: toRemove.slice(0, ENTRIES_PER_CALL) };
  const isWhole = toAdd.length <= ENTRIES_PER_CALL;
  return { ...all, disruptive: !isWhole && unneeded(all.remove, without(toAdd, all.add)).length < all.remove.length };
}

/** CIDRs nest, so two overlap when either holds the other. */
function successorsOf(leaving: ListEntry[], coming: ListEntry[]): { entry: ListEntry; successors: ListEntry[] }[] {
  const rangeOf = (entry: ListEntry): Cidr => parseCidr(entry.cidr) as Cidr;
  const tableOf = (entries: ListEntry[]): PrefixTable<ListEntry> =>
    new PrefixTable(entries.map((entry) => [rangeOf(entry), entry]));
  const [old, added] = [tableOf(leaving), tableOf(coming)];
  const successors = new Map(leaving.map((entry) => [entry, added.covering(rangeOf(entry))]));
  for (const entry of coming) for (const wider of old.covering(rangeOf(entry))) successors.get(wider)?.push(entry);
  return leaving.map((entry) => ({ entry, successors: successors.get(entry) ?? [] }));
}

function unneeded(leaving: ListEntry[], coming: ListEntry[]): ListEntry[] {
  return successorsOf(leaving, coming).flatMap(({ entry, successors }) => (successors.length === 0 ? [entry] : []));
}

function without(entries: ListEntry[], taken: ListEntry[]): ListEntry[] {
  const gone = new Set(taken);
  return entries.filter((entry) => !gone.has(entry));
}

function purposeOf({ add, remove, disruptive }: Swap): Purpose {
  const [wanted, actual] = [add.map(({ cidr }) => cidr), remove.map(({ cidr }) => cidr)];
  const parts = [wanted.length > 0 && `add ${listed(wanted)}`, actual.length > 0 && `remove ${listed(actual)}`];
  return {
    description: parts.filter(Boolean).join('; '),
    changes: [{ field: 'entries', wanted, actual }],
    disruption: disruptive
      ? `The list is full, so ${listed(actual)} must leave before all that replaces them is in, which interrupts their traffic. Raising maxEntries avoids it.`
      : undefined,
  };
}

function redescribing(entries: ListEntry[], actual: ReadonlyMap<string, ListEntry>): Purpose {
  return {
    description: `change the description of ${listed(entries.map(({ cidr }) => cidr))}`,
    changes: entries.map(({ cidr, description }) => ({
      field: `entries[${cidr}].description`,
      wanted: description,
      actual: actual.get(cidr)?.description,
    })),
    refusalNote:
      'The entry stays in the list. Revert its description, or remove the entry in one commit and add it in the next, which interrupts its traffic.',
  };
}
