/**
 * The strongly connected components of a graph, each after all that it leads to. This is Tarjan's algorithm with its
 * own stack, since a chain of references can be longer than the call stack.
 */
export function components<T>(nodes: Iterable<T>, next: (node: T) => readonly T[]): T[][] {
  const found: T[][] = [];
  const pending: T[] = [];
  /** A node's place in `pending`; Infinity once its component is found. */
  const place = new Map<T, number>();
  const path: { node: T; edges: readonly T[]; edge: number; low: number }[] = [];

  const enter = (node: T): void => {
    place.set(node, pending.length);
    path.push({ node, edges: next(node), edge: 0, low: pending.length });
    pending.push(node);
  };
  const leave = (node: T, low: number): void => {
    path.pop();
    const parent = path.at(-1);
    if (low === place.get(node)) {
      const component = pending.splice(low);
      for (const member of component) place.set(member, Infinity);
      found.push(component);
    } else if (parent) parent.low = Math.min(parent.low, low);
  };

  for (const start of nodes) {
    if (!place.has(start)) enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const target = top.edges[top.edge++];
      if (target === undefined) leave(top.node, top.low);
      else if (place.has(target)) top.low = Math.min(top.low, place.get(target) as number);
      else enter(target);
    }
  }
  return found;
}
