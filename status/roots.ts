import { sortedBy } from '../core/values.ts';
import type { Node } from './graph.ts';

/** Where a chain of waits ends. */
export interface Root {
  node: Node;
  /** The objects that wait for each other, if nothing else holds them. `node` is the first. */
  cycle?: Node[];
  /** Those of the subjects that wait for it, nearest first. */
  waiters: Node[];
}

/** Everything that an object waits for, directly or through others, by its distance. */
export function awaitedBy(start: Node): Map<Node, number> {
  const reached = new Map([[start, 0]]);
  // This also visits the entries that it adds.
  for (const [node, distance] of reached) {
    for (const next of node.awaited) if (!reached.has(next)) reached.set(next, distance + 1);
  }
  return reached;
}

/** Each unsynced subject is a root, or waits for at least one. */
export function rootsOf(subjects: readonly Node[]): Root[] {
  const reaches = new Map<Node, Map<Node, number>>();
  const reachOf = (node: Node): Map<Node, number> =>
    reaches.get(node) ?? (reaches.set(node, awaitedBy(node)).get(node) as Map<Node, number>);
  const unsynced = sortedBy(subjects, ({ key }) => key).filter(({ trouble }) => trouble);
  const involved = new Set(unsynced.flatMap((node) => [...reachOf(node).keys()]));

  return [...involved].flatMap((node) => {
    const reached = [...reachOf(node).keys()];
    const isEnd = node.trouble?.isOwn || reached.length === 1;
    const isCycle = !isEnd && reached.every((other) => !other.trouble?.isOwn && reachOf(other).has(node));
    const cycle = isCycle ? sortedBy(reached, ({ key }) => key) : undefined;
    if (!isEnd && cycle?.[0] !== node) return [];
    const distanceOf = (waiter: Node): number => reachOf(waiter).get(node) ?? 0;
    const waiters = unsynced.filter((other) => distanceOf(other) > 0).sort((a, b) => distanceOf(a) - distanceOf(b));
    return [{ node, cycle, waiters }];
  });
}
