import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assignWaves, findDeadlocks, type WaveNode } from './assign.ts';

const graphs = (fixed: fc.Arbitrary<number | undefined>) =>
  fc
    .array(fc.record({ fixed, targets: fc.array(fc.nat(), { maxLength: 2 }) }), { minLength: 1, maxLength: 9 })
    .map((drafts) => {
      const nodes = drafts.map((draft): WaveNode => ({ fixed: draft.fixed, lead: 0, needs: [] }));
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

it('gives everything the shared wave when nothing is fixed', () => {
  check(derivedOnly, (nodes) => {
    expect(new Set(assignWaves(nodes).values())).toEqual(new Set([-100]));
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

it('pulls a chain of 20,000 forward to the fixed wave that needs it', () => {
  const nodes: WaveNode[] = [];
  while (nodes.length < 20_000) nodes.push({ lead: 0, needs: nodes.slice(-1) });
  nodes[19_999].fixed = -200;
  expect(new Set(assignWaves(nodes).values())).toEqual(new Set([-200]));
});
