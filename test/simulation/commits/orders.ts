import { editsBetween, LIST_SIZE, namesOf, sortOf, type Edit, type Layout } from './layout.ts';
import { isBreach, verdictsOf } from './verdicts.ts';

/** The search gives up after this many states. An order that it misses is not a plain one. */
const MOST_STATES = 400;

function withEdit(layout: Layout, { name, key, to }: Edit): Layout {
  const { [key]: _old, ...slots } = layout[name]!;
  return { ...layout, [name]: to === undefined ? slots : { ...slots, [key]: to } };
}

function isPossible(layout: Layout): boolean {
  const fits = namesOf(layout, 'list').every((list) => Object.keys(layout[list]!).length <= LIST_SIZE);
  return fits && (!layout.service || Object.keys(layout.service).length > 0);
}

/**
 * Tries orders of single calls, and gives one that keeps promise 2. What is new is made first, which changes nothing
 * until it is used, and what is pruned goes last.
 */
export function gapFreeOrder(from: Layout, to: Layout): Edit[] | undefined {
  const change = { before: verdictsOf(from), after: verdictsOf(to) };
  const made = Object.entries(to).map(([name, slots]) => [name, sortOf(name) === 's3' ? {} : slots]);
  const start: Layout = { ...Object.fromEntries(made), ...from };
  const seen = new Set<string>();
  const edits = editsBetween(start, to);

  function finish(layout: Layout, left: Edit[]): Edit[] | undefined {
    const state = left.map((edit) => edits.indexOf(edit)).join();
    if (seen.has(state) || seen.size >= MOST_STATES) return undefined;
    seen.add(state);
    if (!isPossible(layout) || [...verdictsOf(layout)].some(([probe, now]) => isBreach(change, probe, now)))
      return undefined;
    if (left.length === 0) return [];
    for (const edit of left) {
      const rest = finish(
        withEdit(layout, edit),
        left.filter((other) => other !== edit),
      );
      if (rest) return [edit, ...rest];
    }
    return undefined;
  }
  return finish(
    start,
    edits.toSorted((a, b) => Number(a.to === undefined) - Number(b.to === undefined)),
  );
}
