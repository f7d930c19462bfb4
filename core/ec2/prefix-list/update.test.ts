import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planContext } from '../../plan/context.ts';
import type { Step } from '../../plan/plan.ts';
import { planUpdate } from '../../plan/planner.ts';
import { readSpec } from '../../spec.ts';
import { managedPrefixList } from './kind.ts';

interface List {
  size: number;
  /** Descriptions by CIDR. */
  entries: Record<string, string | undefined>;
}

const canonical = ({ size, entries }: List) =>
  readSpec(managedPrefixList, {
    name: 'offices',
    addressFamily: 'ipv4',
    maxEntries: size,
    entries: Object.entries(entries).map(([cidr, description]) => ({ cidr, description })),
  }).spec!;

function plan(wanted: List, { size, entries }: List, allowedDisruption?: string) {
  const live = managedPrefixList.observe({
    PrefixListId: 'pl-1',
    PrefixListName: 'offices',
    AddressFamily: 'IPv4',
    State: 'modify-complete',
    MaxEntries: size,
    entries: Object.entries(entries).map(([Cidr, Description]) => ({ Cidr, Description })),
  });
  return planUpdate(managedPrefixList, canonical(wanted), live, planContext({ allowedDisruption }));
}

/** What AWS does with one call, and what it refuses. */
function perform(list: List, { input }: Step): List {
  const { AddEntries = [], RemoveEntries = [], MaxEntries } = input as any;
  expect(Math.max(AddEntries.length, RemoveEntries.length)).toBeLessThanOrEqual(100);
  if (MaxEntries) expect([...AddEntries, ...RemoveEntries]).toEqual([]);
  const entries = { ...list.entries };
  for (const { Cidr } of RemoveEntries) delete entries[Cidr];
  for (const { Cidr, Description } of AddEntries) entries[Cidr] = Description;
  const size = MaxEntries ?? list.size;
  expect(Object.keys(entries).length).toBeLessThanOrEqual(size);
  return { size, entries };
}

const anyCidr = fc.oneof(
  { weight: 30, arbitrary: fc.nat(511).map((n) => `10.${n >> 8}.${n & 255}.0/24`) },
  { weight: 4, arbitrary: fc.nat(31).map((n) => `10.${n >> 4}.${(n & 15) * 16}.0/20`) },
  { weight: 1, arbitrary: fc.nat(1).map((n) => `10.${n}.0.0/16`) },
);
const anyList = fc
  .tuple(
    fc.dictionary(anyCidr, fc.constantFrom(undefined, undefined, 'a'), {
      maxKeys: 260,
      size: 'max',
      noNullPrototype: true,
    }),
    fc.constantFrom(0, 0, 5),
  )
  .map(([entries, room]): List => ({ entries, size: Math.max(1, Object.keys(entries).length + room) }));

/** The /24 blocks that a list covers, by number. */
function covered({ entries }: List): Set<number> {
  const blocks = Object.keys(entries).flatMap((cidr) => {
    const [, second, third, , length] = cidr.split(/[./]/).map(Number) as number[];
    return Array.from({ length: 2 ** (24 - length!) }, (_, offset) => second! * 256 + third! + offset);
  });
  return new Set(blocks);
}

test('an address that is listed before and after is listed after every call, and the calls end at the spec', () => {
  fc.assert(
    fc.property(anyList, anyList, (before, after) => {
      const wanted = covered(after);
      const lasting = [...covered(before)].filter((address) => wanted.has(address));
      const { steps, blocks } = plan(after, before);
      let list = before;
      for (const step of steps) {
        list = perform(list, step);
        const now = covered(list);
        expect(lasting.filter((address) => !now.has(address))).toEqual([]);
      }
      if (blocks.length > 0) return expect(blocks.map(({ reason }) => reason)).toEqual(['DisruptionNotAllowed']);
      expect(list).toEqual(after);
      expect(plan(after, list).steps).toEqual([]);
    }),
    { seed: 7, numRuns: 25 },
  );
});

test('the canonical form is the same in any order, and is its own canonical form', () => {
  fc.assert(
    fc.property(anyList, (list) => {
      const once = canonical(list);
      expect(canonical({ ...list, entries: Object.fromEntries(Object.entries(list.entries).toReversed()) })).toEqual(
        once,
      );
      expect(readSpec(managedPrefixList, once).spec).toEqual(once);
    }),
    { seed: 7, numRuns: 25 },
  );
});

test('a removal does not wait for a resize, which can fail', () => {
  const { steps } = plan(
    { size: 5, entries: { '10.1.0.0/16': undefined } },
    { size: 1, entries: { '10.2.0.0/16': undefined } },
  );
  expect(steps.map((step) => step.description)).toEqual([
    'remove 10.2.0.0/16',
    'set maxEntries to 5',
    'add 10.1.0.0/16',
  ]);
});

test('wide entries leave in the very call that adds the last of their successors', () => {
  const listOf = (cidrs: string[]) => ({
    size: 102,
    entries: Object.fromEntries(cidrs.map((cidr) => [cidr, undefined])),
  });
  const before = listOf(['10.0.0.0/8', '10.0.0.0/16']);
  const after = listOf(Array.from({ length: 102 }, (_, n) => `10.0.${n}.0/24`));
  const { steps, blocks } = plan(after, before);
  expect(blocks).toEqual([]);
  expect(steps.map(({ input }: any) => [input.AddEntries.length, input.RemoveEntries?.length ?? 0])).toEqual([
    [100, 0],
    [2, 2],
  ]);
});
