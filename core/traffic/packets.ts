import { groupedBy } from '../values.ts';
import { cidrsOf } from './addresses.ts';
import { intersect, overlap, sameRanges, seek, sizeOf, subtract, union, type Ranges } from './ranges.ts';
import { portsOf } from './services.ts';

/** Every packet with one of these services and one of these addresses. */
export interface Region {
  services: Ranges;
  addresses: Ranges;
}

type Band = readonly [first: bigint, last: bigint, services: Ranges];

/**
 * A set of (protocol, port, address): bands of addresses in order, each with its services. Bands that touch differ, so
 * equal sets have equal bands, and the empty set has none. Addresses lead because CIDRs nest and never cross, which
 * keeps the bands about as few as the rules.
 */
export type Packets = readonly Band[];

export function packetsOf({ services, addresses }: Region): Packets {
  return services.length === 0 ? [] : addresses.map(([first, last]) => [first, last, services]);
}

export function unitePackets(sets: readonly Packets[]): Packets {
  if (sets.length < 2) return sets[0] ?? [];
  const half = sets.length >>> 1;
  const [a, b] = [unitePackets(sets.slice(0, half)), unitePackets(sets.slice(half))];
  const bands = [...combine(a, b, (own, other) => (other.length > 0 ? union([...own, ...other]) : own))];
  const onlyInB = combine(b, a, (own, other) => (other.length > 0 ? [] : own));
  const united: Band[] = [];
  for (const band of [...bands, ...onlyInB].sort((x, y) => (x[0] < y[0] ? -1 : 1))) append(united, band);
  return united;
}

export function intersectPackets(a: Packets, b: Packets): Packets {
  return a.length > b.length ? combine(b, a, intersect) : combine(a, b, intersect);
}

export function subtractPackets(from: Packets, taken: Packets): Packets {
  return taken.length === 0 ? from : combine(from, taken, subtract);
}

export function packetsOverlap(a: Packets, b: Packets): boolean {
  if (a.length > b.length) return packetsOverlap(b, a);
  return a.some(([first, last, services]) => {
    for (let index = seek(b, first), other; (other = b[index]) && other[0] <= last; index++) {
      if (overlap(services, other[2])) return true;
    }
    return false;
  });
}

export function countPackets(packets: Packets): bigint {
  return packets.reduce((sum, [first, last, services]) => sum + (last - first + 1n) * sizeOf(services), 0n);
}

/** The services that the set has for any address. */
export function servicesIn(packets: Packets): Ranges {
  return union(packets.flatMap((band) => band[2]));
}

export function addressesIn(packets: Packets): Ranges {
  return union(packets.map(([first, last]) => [first, last]));
}

/** The set as regions that share no address: one for each distinct set of services. */
export function regionsOf(packets: Packets): Region[] {
  return Array.from(groupedBy(packets, (band) => band[2].join()).values(), (same) => ({
    services: (same[0] as Band)[2],
    addresses: addressesIn(same),
  }));
}

/** Such as `tcp 443 from 10.0.0.0/8, 192.0.2.0/24`, for each region. */
export function describePackets(packets: Packets, preposition: 'from' | 'to'): string[] {
  return regionsOf(packets).map(
    ({ services, addresses }) => `${portsOf(services).join(', ')} ${preposition} ${cidrsOf(addresses).join(', ')}`,
  );
}

/** Gives each address of `own` the services that `merge` makes of its services in the two sets. */
function combine(own: Packets, others: Packets, merge: (own: Ranges, other: Ranges) => Ranges): Packets {
  const bands: Band[] = [];
  for (const [first, last, services] of own) {
    let start = first;
    for (let index = seek(others, first), other; (other = others[index]) && other[0] <= last; index++) {
      if (other[0] > start) append(bands, [start, other[0] - 1n, merge(services, [])]);
      const end = other[1] < last ? other[1] : last;
      append(bands, [other[0] > start ? other[0] : start, end, merge(services, other[2])]);
      start = end + 1n;
    }
    if (start <= last) append(bands, [start, last, merge(services, [])]);
  }
  return bands;
}

function append(bands: Band[], band: Band): void {
  if (band[2].length === 0) return;
  const previous = bands.at(-1);
  if (previous && previous[1] + 1n === band[0] && sameRanges(previous[2], band[2])) {
    bands[bands.length - 1] = [previous[0], band[1], previous[2]];
  } else {
    bands.push(band);
  }
}
