import { expect, test } from 'vitest';
import { shardsOf } from './assignment.ts';
import { ownDeletionCap, ownRateShare } from './budgets.ts';

const NAMES = ['default', 'edge', 'payments'];
const fleet = NAMES.map((name) =>
  shardsOf(name, [
    ['payments', 5],
    ['edge', 2],
  ]),
);
const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

test('the rate share is divided by weight, and a controller without shards has it all', () => {
  expect(fleet.map((shards) => ownRateShare(shards, 0.5))).toEqual([0.0625, 0.125, 0.3125]);
  expect(ownRateShare(shardsOf(), 0.3)).toBe(0.3);
});

test.each([0, 1, 2, 3, 8, 21])('the parts of a cap of %i add up in every sweep, and follow the weights', (cap) => {
  const sweeps = Array.from({ length: 8 }, (_, index) => 29_000_003 + index);
  for (const sweep of sweeps) {
    expect(sum(fleet.map((shards) => ownDeletionCap(shards, cap, sweep)))).toBe(cap);
    expect(ownDeletionCap(shardsOf(), cap, sweep)).toBe(cap);
  }
  const totals = fleet.map((shards) => sum(sweeps.map((sweep) => ownDeletionCap(shards, cap, sweep))));
  expect(totals).toEqual([cap, 2 * cap, 5 * cap]);
});
