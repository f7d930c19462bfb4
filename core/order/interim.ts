import type { PrefixListSpec } from '../ec2/prefix-list/schema.ts';
import { addressesOf } from '../traffic/addresses.ts';
import { contains, overlap } from '../traffic/ranges.ts';
import { groupedBy, sameValue } from '../values.ts';
import type { IpSetSpec } from '../wafv2/ip-set.ts';
import { PARTS, type PartMap, type Parts } from './parts.ts';
import type { Guard, Peer, Peers } from './peers.ts';
import { addressesInSet } from './waf.ts';

export interface Interim {
  spec: object;
  /** The names of the parts that keep their live value. */
  held: string[];
}

/** The names of the parts that differ: first those that are added or changed, then those that are removed. */
export function editsOf(
  self: Peer,
  goal: object | undefined,
  peers: Peers,
): { edits: string[]; from: PartMap; to: PartMap } {
  const partsOf = (spec: object | undefined): PartMap => new Map(spec && PARTS[self.name.kind]?.of(spec, self, peers));
  const [from, to] = [partsOf(self.live), partsOf(goal)];
  const changed = [...to.keys()].filter((name) => !sameValue(from.get(name), to.get(name)));
  return { edits: [...changed, ...[...from.keys()].filter((name) => !to.has(name))], from, to };
}

/** The spec nearest to `goal` that the guard lets the object reach now. */
export function interimOf(self: Peer, goal: object, guard: Guard, peers: Peers): Interim {
  const { edits, from, to } = editsOf(self, goal, peers);
  const specWith = (applied: readonly string[]): object => {
    const parts = new Map(from);
    for (const name of applied) {
      if (to.has(name)) parts.set(name, to.get(name));
      else parts.delete(name);
    }
    return (PARTS[self.name.kind] as Parts).assemble(goal, parts, self.live as object);
  };
  let applied: string[] = [];
  // Halving finds a few held parts among many in a few tries.
  const apply = (batches: string[][]): string[][] => {
    const spec = specWith([...applied, ...batches.flat()]);
    if (fits(spec) && guard(spec).length === 0) applied = [...applied, ...batches.flat()];
    else if (batches.length === 1) return batches;
    else return [...apply(batches.slice(0, batches.length >> 1)), ...apply(batches.slice(batches.length >> 1))];
    return [];
  };
  let left = batchesOf(self, edits, peers);
  // A part may become safe once another has been applied.
  for (let count = Infinity; left.length > 0 && left.length < count;) {
    count = left.length;
    left = apply(left);
  }
  return { spec: specWith(applied), held: left.flat() };
}

function fits(spec: object): boolean {
  const { entries = [], maxEntries = Infinity } = spec as Partial<PrefixListSpec>;
  return entries.length <= maxEntries;
}

/** An IP set can hold 10,000 addresses, so those that no set tells apart are judged together. */
function batchesOf(self: Peer, edits: string[], peers: Peers): string[][] {
  if (self.name.kind !== 'IPSet') return edits.map((name) => [name]);
  const sets = peers
    .ofKind<IpSetSpec>('IPSet')
    .flatMap(({ live, wanted }) => [live, wanted].flatMap((spec) => (spec ? [addressesInSet(spec)] : [])));
  const signatureOf = (name: string): string => {
    const addresses = addressesOf(name.split(' ').slice(1));
    return sets.map((set) => Number(overlap(set, addresses)) + Number(contains(set, addresses))).join('');
  };
  return [...groupedBy(edits, signatureOf).values()];
}
