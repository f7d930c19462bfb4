/** Both ends are included. */
export type Range = readonly [first: bigint, last: bigint];

/** A set of whole numbers: ranges in order, none of which touches another. Equal sets have equal ranges. */
export type Ranges = readonly Range[];

export function comparePoints(a: bigint, b: bigint): number {
  return Number(a > b) - Number(a < b);
}

/** The set that some ranges make up, in whatever order they come and however they overlap. */
export function union(ranges: readonly Range[]): Ranges {
  if (ranges.length < 2) return ranges;
  const merged: [bigint, bigint][] = [];
  for (const [first, last] of ranges.toSorted((a, b) => comparePoints(a[0], b[0]))) {
    const previous = merged.at(-1);
    if (!previous || first > previous[1] + 1n) merged.push([first, last]);
    else if (last > previous[1]) previous[1] = last;
  }
  return merged;
}

/**
 * The index of the first of some ordered, disjoint spans that ends at or after `point`. Searching makes the cost of
 * comparing a small set with a large one depend on the small one.
 */
export function seek(spans: readonly (readonly [bigint, bigint, ...unknown[]])[], point: bigint): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle] as Range)[1] < point) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function subtract(from: Ranges, taken: Ranges): Ranges {
  if (taken.length === 0) return from;
  const left: Range[] = [];
  for (const [first, last] of from) {
    let start = first;
    for (let index = seek(taken, first), hole; (hole = taken[index]) && hole[0] <= last; index++) {
      if (hole[0] > start) left.push([start, hole[0] - 1n]);
      start = hole[1] + 1n;
    }
    if (start <= last) left.push([start, last]);
  }
  return left;
}

export function intersect(a: Ranges, b: Ranges): Ranges {
  if (a.length > b.length) return intersect(b, a);
  const shared: Range[] = [];
  for (const [first, last] of a) {
    for (let index = seek(b, first), other; (other = b[index]) && other[0] <= last; index++) {
      shared.push([other[0] > first ? other[0] : first, other[1] < last ? other[1] : last]);
    }
  }
  return shared;
}

export function overlap(a: Ranges, b: Ranges): boolean {
  if (a.length > b.length) return overlap(b, a);
  return a.some(([first, last]) => {
    const other = b[seek(b, first)];
    return other !== undefined && other[0] <= last;
  });
}

export function contains(whole: Ranges, part: Ranges): boolean {
  return part.every(([first, last]) => {
    const around = whole[seek(whole, first)];
    return around !== undefined && around[0] <= first && last <= around[1];
  });
}

export function sameRanges(a: Ranges, b: Ranges): boolean {
  return a === b || (a.length === b.length && a.every(([first, last], i) => first === b[i]?.[0] && last === b[i][1]));
}

export function sizeOf(ranges: Ranges): bigint {
  return ranges.reduce((sum, [first, last]) => sum + last - first + 1n, 0n);
}

/** Cuts a set into the parts that none of the `cutters` divides: each lies wholly inside or outside every cutter. */
export function partition(whole: Ranges, cutters: Iterable<Ranges>): Ranges[] {
  let parts = whole.length > 0 ? [whole] : [];
  for (const cutter of cutters) {
    if (!overlap(whole, cutter) || contains(cutter, whole)) continue;
    parts = parts.flatMap((part) =>
      overlap(part, cutter) && !contains(cutter, part) ? [intersect(part, cutter), subtract(part, cutter)] : [part],
    );
  }
  return parts;
}

/** A part of a whole in few words: its pieces, or the whole except the other pieces. */
export function describePart(part: Ranges, whole: Ranges, piecesOf: (ranges: Ranges) => string[]): string {
  const pieces = piecesOf(part);
  // Each range takes at least one piece, so a whole with this many cannot give the shorter wording.
  if (pieces.length <= Math.max(2, whole.length)) return pieces.join(', ');
  const [all, missing] = [piecesOf(whole), piecesOf(subtract(whole, part))];
  const isShort = pieces.length <= all.length + missing.length;
  return isShort ? pieces.join(', ') : `${all.join(', ')} except ${missing.join(', ')}`;
}
