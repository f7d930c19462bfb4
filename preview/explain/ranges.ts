/** Both ends are included. */
export type Range = readonly [bigint, bigint];

/** Ranges in order, none of which touches another. */
export type Ranges = readonly Range[];

export function union(ranges: readonly Range[]): Ranges {
  const merged: [bigint, bigint][] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => Number(a > b) - Number(a < b))) {
    const previous = merged.at(-1);
    if (!previous || first > previous[1] + 1n) merged.push([first, last]);
    else if (last > previous[1]) previous[1] = last;
  }
  return merged;
}

export function subtract(from: Ranges, taken: Ranges): Ranges {
  const left: Range[] = [];
  let next = 0;
  for (const [first, last] of from) {
    let start = first;
    for (let hole = taken[next]; hole && hole[0] <= last; hole = taken[++next]) {
      if (hole[0] > start) left.push([start, hole[0] - 1n]);
      if (hole[1] >= start) start = hole[1] + 1n;
      if (hole[1] > last) break;
    }
    if (start <= last) left.push([start, last]);
  }
  return left;
}

export function intersect(a: Ranges, b: Ranges): Ranges {
  return subtract(a, subtract(a, b));
}

export function sizeOf(ranges: Ranges): bigint {
  return ranges.reduce((sum, [first, last]) => sum + last - first + 1n, 0n);
}

/** A part of a whole in few words: its pieces, or the whole except the other pieces. */
export function describePart(part: Ranges, whole: Ranges, piecesOf: (ranges: Ranges) => string[]): string {
  const pieces = piecesOf(part);
  const [all, missing] = [piecesOf(whole), piecesOf(subtract(whole, part))];
  const isShort = pieces.length <= Math.max(2, all.length + missing.length);
  return isShort ? pieces.join(', ') : `${all.join(', ')} except ${missing.join(', ')}`;
}
