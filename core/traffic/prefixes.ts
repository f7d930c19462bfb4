import type { Cidr } from '../cidr.ts';
import { rangeOf } from './addresses.ts';
import { comparePoints, seek, subtract, union, type Range, type Ranges } from './ranges.ts';

interface Prefix<T> {
  range: Range;
  item: T;
  wider?: Prefix<T>;
  narrower: Range[];
}

/** Items under CIDRs, for longest-prefix match. Of two under one CIDR, the earlier counts as the more specific. */
export class PrefixTable<T> {
  /** Each stretch of addresses with the most specific prefix that holds it, in order. */
  readonly #stretches: (readonly [bigint, bigint, Prefix<T>])[];

  constructor(entries: readonly (readonly [Cidr, T])[]) {
    const prefixes = entries
      .map(([cidr, item]): Prefix<T> => ({ range: rangeOf(cidr), item, narrower: [] }))
      .reverse()
      .sort((a, b) => comparePoints(a.range[0], b.range[0]) || comparePoints(b.range[1], a.range[1]));
    let open: Prefix<T> | undefined;
    for (const prefix of prefixes) {
      while (open && open.range[1] < prefix.range[0]) open = open.wider;
      prefix.wider = open;
      open?.narrower.push(prefix.range);
      open = prefix;
    }
    this.#stretches = prefixes
      .flatMap((prefix) => subtract([prefix.range], union(prefix.narrower)).map((own) => [...own, prefix] as const))
      .sort((a, b) => comparePoints(a[0], b[0]));
  }

  /** The items whose CIDR holds all of this one, the most specific first. */
  covering(cidr: Cidr): T[] {
    const [first, last] = rangeOf(cidr);
    const items: T[] = [];
    for (let prefix = this.#stretches[seek(this.#stretches, first)]?.[2]; prefix; prefix = prefix.wider) {
      if (prefix.range[0] <= first && last <= prefix.range[1]) items.push(prefix.item);
    }
    return items;
  }

  /** Which of the addresses each item wins. Those that no CIDR holds are under `undefined`. */
  match(addresses: Ranges): Map<T | undefined, Ranges> {
    const won = new Map<T | undefined, Range[]>();
    const give = (item: T | undefined, range: Range): unknown => won.get(item)?.push(range) ?? won.set(item, [range]);
    const stretches = this.#stretches;
    for (const [first, last] of addresses) {
      let start = first;
      for (let index = seek(stretches, first), next; (next = stretches[index]) && next[0] <= last; index++) {
        if (next[0] > start) give(undefined, [start, next[0] - 1n]);
        const end = next[1] < last ? next[1] : last;
        give(next[2].item, [next[0] > start ? next[0] : start, end]);
        start = end + 1n;
      }
      if (start <= last) give(undefined, [start, last]);
    }
    return new Map(Array.from(won, ([item, ranges]) => [item, union(ranges)]));
  }
}
