import { FAMILIES, type Family } from '../cidr.ts';
import { remembered } from '../remembered.ts';
import { INTERNET_SIZE, PUBLIC } from './addresses.ts';
import { packetsOf, unitePackets, type Region } from './packets.ts';
import { comparePoints, intersect, overlap, sizeOf, union, type Range, type Ranges } from './ranges.ts';

export function hasPublic(addresses: Ranges): boolean {
  return FAMILIES.some((family) => overlap(addresses, PUBLIC[family]));
}

/** The services whose public addresses, over all the regions together, are as many as count as the internet. */
export function servicesOpenToInternet(regions: readonly Region[]): Ranges {
  return union(FAMILIES.flatMap((family) => openIn(family, regions)));
}

const publicParts: Record<Family, WeakMap<Ranges, { addresses: Ranges; size: bigint }>> = {
  IPv4: new WeakMap(),
  IPv6: new WeakMap(),
};

function openIn(family: Family, regions: readonly Region[]): Range[] {
  const parts = regions.map(({ services, addresses: all }) => ({
    services,
    ...remembered(publicParts[family], all, () => {
      const addresses = intersect(all, PUBLIC[family]);
      return { addresses, size: sizeOf(addresses) };
    }),
  }));
  if (parts.reduce((sum, { size }) => sum + size, 0n) < INTERNET_SIZE[family]) return [];

  const steps = new Map<bigint, bigint>();
  for (const [low, high, services] of unitePackets(parts.map(packetsOf))) {
    for (const [first, last] of services) {
      steps.set(first, (steps.get(first) ?? 0n) + (high - low + 1n));
      steps.set(last + 1n, (steps.get(last + 1n) ?? 0n) - (high - low + 1n));
    }
  }
  const edges = [...steps.keys()].sort(comparePoints);
  let total = 0n;
  return edges.flatMap((edge, index): Range[] => {
    total += steps.get(edge) ?? 0n;
    return total >= INTERNET_SIZE[family] ? [[edge, (edges[index + 1] as bigint) - 1n]] : [];
  });
}
