export interface WaveNode {
  /** A wave that must be kept. */
  fixed?: number;
  /** How many waves before its users it goes when it can. Sharing their wave would be safe, but for a role. */
  lead: number;
  needs: WaveNode[];
}

/** `node` is fixed in a wave before the last of `chain`, which is fixed too and which it needs through the others. */
export interface Deadlock<Node> {
  node: Node;
  chain: Node[];
}

/** The wave that our objects share. The controller orders them within it. */
export const SHARED_WAVE = -100;

/**
 * Gives every node the shared wave, less its lead. Only fixed waves move it: forward to the first that needs it, and
 * back to the last that it needs.
 */
export function assignWaves<Node extends WaveNode>(nodes: readonly Node[]): Map<Node, number> {
  const users = new Map<WaveNode, WaveNode[]>(nodes.map((node) => [node, []]));
  for (const node of nodes) for (const target of node.needs) users.get(target)?.push(node);
  const fixed = nodes.filter((node) => node.fixed !== undefined).sort((a, b) => Number(a.fixed) - Number(b.fixed));
  const firstUser = spread(fixed, (node) => node.needs);
  const lastTarget = spread(fixed.toReversed(), (node) => users.get(node) ?? []);
  const waveOf = (node: Node): number =>
    Math.max(Math.min(SHARED_WAVE, firstUser.get(node) ?? Infinity) - node.lead, lastTarget.get(node) ?? -Infinity);
  return new Map(nodes.map((node) => [node, node.fixed ?? waveOf(node)]));
}

/** Gives each node the wave of the first fixed node that leads to it through derived ones. */
function spread(fixed: readonly WaveNode[], next: (node: WaveNode) => WaveNode[]): Map<WaveNode, number> {
  const waves = new Map<WaveNode, number>();
  for (const source of fixed) {
    const reached = [source];
    // This also visits the nodes that it adds.
    for (const node of reached) {
      for (const other of next(node).filter((one) => one.fixed === undefined && !waves.has(one))) {
        waves.set(other, source.fixed as number);
        reached.push(other);
      }
    }
  }
  return waves;
}

/** Each fixed node that needs a later one. */
export function findDeadlocks<Node extends WaveNode>(waves: ReadonlyMap<Node, number>): Deadlock<Node>[] {
  return [...waves.keys()].flatMap((node) => {
    const chain = node.fixed === undefined ? [] : chainToLater(node, node.fixed, waves);
    return chain.length > 0 ? [{ node, chain }] : [];
  });
}

/** The shortest chain of needs to the fixed wave that is the cause. Only nodes in later waves can be on it. */
function chainToLater<Node extends WaveNode>(start: Node, wave: number, waves: ReadonlyMap<Node, number>): Node[] {
  const cameFrom = new Map([[start, start]]);
  for (const node of cameFrom.keys()) {
    if (node !== start && node.fixed !== undefined) {
      const chain: Node[] = [];
      for (let link = node; link !== start; link = cameFrom.get(link) as Node) chain.push(link);
      return chain.reverse();
    }
    for (const target of node.needs as Node[]) {
      if (!cameFrom.has(target) && (waves.get(target) as number) > wave) cameFrom.set(target, node);
    }
  }
  return [];
}
