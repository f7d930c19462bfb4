import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCidr } from '../cidr.ts';
import { addressesOf, cidrsOf, isInternet } from './addresses.ts';
import * as p from './packets.ts';
import { PrefixTable } from './prefixes.ts';
import { contains, intersect, overlap, partition, subtract, union, type Range, type Ranges } from './ranges.ts';
import { servicesOf } from './services.ts';

const RUNS = { seed: 7, numRuns: 200 };
const point = fc.bigInt(0n, 15n);
const ranges = fc
  .array(fc.tuple(point, point), { maxLength: 3 })
  .map((pairs) => union(pairs.map(([a, b]): Range => (a < b ? [a, b] : [b, a]))));
const regions = fc.array(fc.record({ services: ranges, addresses: ranges }), { maxLength: 4 });

const points = (set: Ranges) =>
  set.flatMap(([first, last]) => Array.from({ length: Number(last - first) + 1 }, (_, i) => Number(first) + i));
const pairs = (all: p.Region[]) =>
  new Set(all.flatMap((one) => points(one.addresses).flatMap((a) => points(one.services).map((s) => `${a} ${s}`))));
const setOf = (all: p.Region[]) => p.unitePackets(all.map(p.packetsOf));

test('operations on ranges agree with those on their points', () => {
  fc.assert(
    fc.property(ranges, ranges, (a, b) => {
      const inB = (n: number) => points(b).includes(n);
      expect(points(intersect(a, b))).toEqual(points(a).filter(inB));
      expect(points(subtract(a, b))).toEqual(points(a).filter((n) => !inB(n)));
      expect(overlap(a, b)).toBe(points(a).some(inB));
      expect(contains(b, a)).toBe(points(a).every(inB));
      expect(union(partition(a, [b]).flat())).toEqual(a);
      expect(partition(a, [b]).filter((part) => overlap(part, b) && !contains(b, part))).toEqual([]);
    }),
    RUNS,
  );
});

test('operations on packets agree with those on single packets, and equal sets look the same', () => {
  fc.assert(
    fc.property(regions, regions, (x, y) => {
      const [a, b, inA, inB] = [setOf(x), setOf(y), [...pairs(x)], pairs(y)];
      const [both, onlyA] = [p.intersectPackets(a, b), p.subtractPackets(a, b)];
      expect([...pairs(p.regionsOf(both))].sort()).toEqual(inA.filter((one) => inB.has(one)).sort());
      expect([...pairs(p.regionsOf(onlyA))].sort()).toEqual(inA.filter((one) => !inB.has(one)).sort());
      expect(p.unitePackets([onlyA, both])).toEqual(a);
      expect(p.packetsOverlap(a, b)).toBe(both.length > 0);
      expect(p.countPackets(a)).toBe(BigInt(inA.length));
    }),
    RUNS,
  );
});

test('a table gives each address to its longest prefix, and a tie to the earlier entry', () => {
  const cidr = fc
    .tuple(fc.nat(15), fc.integer({ min: 28, max: 32 }))
    .map(([n, bits]) => parseCidr(`0.0.0.${n}/${bits}`)!);
  fc.assert(
    fc.property(fc.array(cidr, { maxLength: 6 }), ranges, cidr, (cidrs, asked, inner) => {
      const table = new PrefixTable(cidrs.map((one, index) => [one, index] as const));
      const around = (first: bigint, last: bigint) =>
        [...cidrs.keys()]
          .filter((i) => cidrs[i].first <= first && last <= cidrs[i].last)
          .sort((i, j) => cidrs[j].prefixLength - cidrs[i].prefixLength);
      const won = [...table.match(asked)].flatMap(([item, set]) => points(set).map((n) => [n, item] as const));
      expect(won.sort(([a], [b]) => a - b)).toEqual(points(asked).map((n) => [n, around(BigInt(n), BigInt(n))[0]]));
      expect(table.covering(inner)).toEqual(around(inner.first, inner.last));
    }),
    RUNS,
  );
});

test('sets print as the fewest CIDRs, with opaque peers by name', () => {
  const addresses = addressesOf(['10.0.1.0/24', 'sg-1', '10.0.0.0/24', '10.0.2.0/24', '::/0']);
  const services = servicesOf({ ipProtocol: 'tcp', fromPort: 80, toPort: 81 });
  expect(p.describePackets(p.packetsOf({ services, addresses }), 'from')).toEqual([
    'tcp 80-81 from 10.0.0.0/23, 10.0.2.0/24, ::/0, sg-1',
  ]);
  expect(cidrsOf(addressesOf(['0.0.0.0/1', '128.0.0.0/1']))).toEqual(['0.0.0.0/0']);
});

test('the internet is judged by the total of public addresses', () => {
  expect(isInternet(addressesOf(['11.0.0.0/9']))).toBe(false);
  expect(isInternet(addressesOf(['11.0.0.0/9', '13.0.0.0/9']))).toBe(true);
  expect(isInternet(addressesOf(['10.0.0.0/8', '172.16.0.0/12', 'fc00::/7']))).toBe(false);
});
