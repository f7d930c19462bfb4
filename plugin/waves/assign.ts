import { components } from './components.ts';

export interface WaveNode {
  /** A wave that must be kept. */
  fixed?: number;
  /** The wave to take when nothing else decides. */
  earliest: number;
  needs: WaveNode[];
}

/** `node` is fixed in a wave before the last of `chain`, which is fixed too and which it needs through the others. */
export interface Deadlock<Node> {
  node: Node;
  chain: Node[];
}

interface Group {
  members: WaveNode[];
  needs: Set<Group>;
  fixed?: number;
  latest: number;
  wave: number;
}

/**
 * Gives each node the wave after all that it needs, and a cycle one wave. Waves count up from fixed starting points,
 * never down from the deepest chain, so a node's wave depends only on what it needs and on fixed waves that need it.
 * Where no wave is left between two nodes they share one, which is safe: only an earlier wave can deadlock.
 */
export function assignWaves<Node extends WaveNode>(nodes: readonly Node[]): Map<Node, number> {
  const groups = groupCycles(nodes);
  for (const group of groups.toReversed()) {
    group.latest = group.fixed ?? group.latest;
    for (const target of group.needs) target.latest = Math.min(target.latest, group.latest - 1);
  }
  const waves = new Map<Node, number>();
  for (const group of groups) {
    const needed = highest([...group.needs].map((target) => target.wave));
    // Sharing wave -1 with a target is better than joining the workloads in wave 0.
    const wanted = Math.max(highest(group.members.map((node) => node.earliest)), needed === -1 ? -1 : needed + 1);
    group.wave = Math.max(group.fixed ?? Math.min(wanted, group.latest), needed);
    for (const node of group.members) waves.set(node as Node, node.fixed ?? group.wave);
  }
  return waves;
}

/** Targets come first in the result. */
function groupCycles(nodes: readonly WaveNode[]): Group[] {
  const groupOf = new Map<WaveNode, Group>();
  return components(nodes, (node) => node.needs).map((members) => {
    const fixed = members.flatMap((node) => node.fixed ?? []);
    const group: Group = {
      members,
      needs: new Set(members.flatMap((node) => node.needs.flatMap((target) => groupOf.get(target) ?? []))),
      fixed: fixed.length > 0 ? highest(fixed) : undefined,
      latest: Infinity,
      wave: 0,
    };
    for (const node of members) groupOf.set(node, group);
    return group;
  });
}

function highest(numbers: number[]): number {
  return numbers.reduce((a, b) => Math.max(a, b), -Infinity);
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
