import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressesOf, cidrsOf } from './addresses.ts';
import { remainder } from './flows.ts';
import { union } from './ranges.ts';

const SIDE = 12;
const point = fc.bigInt(0n, BigInt(SIDE - 1));
const range = fc.tuple(point, point).map(([a, b]) => (a < b ? [a, b] : [b, a]));
const ranges = fc.array(range, { maxLength: 3 }).map(union);
const region = fc.record({ services: ranges, addresses: ranges });
const holds = (some, at) => some.some(([first, last]) => first <= at && at <= last);

test('a remainder has each packet of a region that no other has, exactly once', () => {
  const property = fc.property(region, fc.array(region, { maxLength: 4 }), (whole, others) => {
    const parts = remainder(whole, others);
    for (let packet = 0; packet < SIDE * SIDE; packet++) {
      const has = ({ services, addresses }) =>
        holds(services, packet % SIDE) && holds(addresses, Math.floor(packet / SIDE));
      if (parts.filter(has).length !== Number(has(whole) && !others.some(has))) return false;
    }
    return true;
  });
  expect(fc.check(property, { seed: 1, numRuns: 500 }).counterexample).toBeNull();
});

test('addresses written as CIDRs are the same addresses', () => {
  const cidr = fc.oneof(
    fc.tuple(fc.ipV4(), fc.integer({ min: 0, max: 32 })),
    fc.tuple(fc.constantFrom('::', '2001:db8::', 'ffff::1'), fc.integer({ min: 0, max: 128 })),
  );
  const property = fc.property(
    fc.array(
      cidr.map((parts) => parts.join('/')),
      { maxLength: 4 },
    ),
    (blocks) => {
      expect(addressesOf(cidrsOf(addressesOf(blocks)))).toEqual(addressesOf(blocks));
      expect(cidrsOf(addressesOf(blocks)).length).toBeLessThanOrEqual(blocks.length);
    },
  );
  fc.assert(property, { seed: 1 });
});
