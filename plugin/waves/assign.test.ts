import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assignWaves, findDeadlocks, type WaveNode } from './assign.ts';

const graphs = (fixed: fc.Arbitrary<number | undefined>) =>
  fc
    .array(fc.record({ fixed, targets: fc.array(fc.nat(), { maxLength: 2 }) }), { minLength: 1, maxLength: 9 })
    .map((drafts) => {
      const nodes = drafts.map((draft): WaveNode => ({ fixed: draft.fixed, earliest: -100, needs: [] }));
      drafts.forEach(({ targets }, index) => (nodes[index].needs = targets.map((n) => nodes[n % nodes.length])));
      return nodes;
    });
const derivedOnly = graphs(fc.constant(undefined));
const mixed = graphs(fc.constantFrom(...Array(16).fill(undefined), -150, -100, -99, -5, -2, -1, 0, 3));

const check = <T>(arbitrary: fc.Arbitrary<T>, property: (value: T) => void) =>
  fc.assert(fc.property(arbitrary, property), { seed: 7, numRuns: 600 });

function reachedFrom(start: WaveNode): Set<WaveNode> {
  const reached = new Set([start]);
  for (const node of reached) node.needs.forEach((target) => reached.add(target));
  return reached;
}

const edgesOf = (nodes: WaveNode[]) => nodes.flatMap((node) => node.needs.map((target) => [node, target]));
const isImpossible = (nodes: WaveNode[]) =>
  nodes.some((node) => [...reachedFrom(node)].some((target) => node.fixed! < target.fixed!));

it('puts targets strictly first, a cycle in one wave, and everything before wave 0', () => {
  check(derivedOnly, (nodes) => {
    const waves = assignWaves(nodes);
    for (const node of nodes) expect(waves.get(node)).toBeLessThan(0);
    for (const [node, target] of edgesOf(nodes)) {
      expect(Math.sign(waves.get(node)! - waves.get(target)!)).toBe(reachedFrom(target).has(node) ? 0 : 1);
    }
  });
});

it('keeps fixed waves, and reports a deadlock exactly when no order exists', () => {
  check(mixed, (nodes) => {
    const waves = assignWaves(nodes);
    for (const node of nodes) expect(waves.get(node)).toBe(node.fixed ?? waves.get(node));
    const deadlocks = findDeadlocks(waves);
    expect(deadlocks.length > 0).toBe(isImpossible(nodes));
    expect(edgesOf(nodes).some(([node, target]) => waves.get(node)! < waves.get(target)!)).toBe(deadlocks.length > 0);
    for (const { node, chain } of deadlocks) {
      expect(chain.at(-1)!.fixed).toBeGreaterThan(node.fixed!);
      chain.forEach((link, index) => expect((chain[index - 1] ?? node).needs).toContain(link));
    }
  });
});

it('reaches wave 0 only behind a fixed wave that is already there', () => {
  check(mixed, (nodes) => {
    const waves = assignWaves(nodes);
    for (const node of nodes) {
      expect(waves.get(node)! < 0 || [...reachedFrom(node)].some(({ fixed }) => fixed! >= 0)).toBe(true);
    }
  });
});

it('does not depend on the order of the input', () => {
  check(mixed, (nodes) => {
    const [waves, reversed] = [assignWaves(nodes), assignWaves(nodes.toReversed())];
    expect(nodes.map((node) => reversed.get(node))).toEqual(nodes.map((node) => waves.get(node)));
  });
});

it('renumbers only what needs an added object', () => {
  const possible = mixed.filter((nodes) => !isImpossible(nodes) && nodes[0].fixed === undefined);
  check(fc.oneof(derivedOnly, possible), (nodes) => {
    const [added, ...others] = nodes;
    const related = others.filter((node) => reachedFrom(node).has(added));
    // A fixed wave pulls what it needs forward, and through the added object it may now need more.
    fc.pre(related.every(({ fixed }) => fixed === undefined));
    const after = assignWaves(nodes);
    const copies = new Map(others.map((node) => [node, { ...node }]));
    for (const copy of copies.values()) copy.needs = copy.needs.flatMap((target) => copies.get(target) ?? []);
    const before = assignWaves([...copies.values()]);
    for (const node of others.filter((other) => !related.includes(other))) {
      expect(after.get(node)).toBe(before.get(copies.get(node)!));
    }
  });
});

it('orders a chain of 20,000 before wave 0', () => {
  const nodes: WaveNode[] = [];
  while (nodes.length < 20_000) nodes.push({ earliest: -100, needs: nodes.slice(-1) });
  const waves = assignWaves(nodes.toReversed());
  expect([0, 1, 99, 19_999].map((index) => waves.get(nodes[index]))).toEqual([-100, -99, -1, -1]);
});
