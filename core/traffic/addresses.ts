import { Buffer } from 'node:buffer';
import ipaddr from 'ipaddr.js';
import { FAMILIES, parseCidr, type Cidr, type Family } from '../cidr.ts';
import { intersect, sizeOf, subtract, union, type Range, type Ranges } from './ranges.ts';

// Addresses lie on one line: IPv4 first, IPv6 far above it, and beyond that a point for each opaque peer.
const IPV6_START = 1n << 128n;
const OPAQUE_SHIFT = 130n;
const OPAQUE_START = 1n << OPAQUE_SHIFT;

export function rangeOf({ family, first, last }: Cidr): Range {
  return family === 'IPv6' ? [IPV6_START + first, IPV6_START + last] : [first, last];
}

/** The addresses of some CIDRs. Any other text, such as the id of a security group, is an opaque peer. */
export function addressesOf(peers: readonly string[]): Ranges {
  return union(
    peers.map((text) => {
      const cidr = parseCidr(text);
      return cidr ? rangeOf(cidr) : opaque(text);
    }),
  );
}

/** A peer whose addresses are not known equals itself and overlaps nothing. */
function opaque(peer: string): Range {
  const point = BigInt(`0x1${Buffer.from(peer).toString('hex')}`) << OPAQUE_SHIFT;
  return [point, point];
}

export function isOpaque([range]: Ranges): boolean {
  return range !== undefined && range[0] >= OPAQUE_START;
}

export const ALL_IPV4 = addressesOf(['0.0.0.0/0']);
export const ALL_IPV6 = addressesOf(['::/0']);
export const ALL_ADDRESSES: Ranges = [...ALL_IPV4, ...ALL_IPV6];
export const ALL_OF: Record<Family, Ranges> = { IPv4: ALL_IPV4, IPv6: ALL_IPV6 };

const NOT_PUBLIC = ['10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '224.0.0.0/3'];

/** The addresses that an internet gateway carries. */
export const PUBLIC: Record<Family, Ranges> = {
  IPv4: subtract(ALL_IPV4, addressesOf(NOT_PUBLIC)),
  IPv6: addressesOf(['2000::/3']),
};

/** More public addresses than any one organisation has: an IPv4 /8, or an IPv6 /16. */
export const INTERNET_SIZE: Record<Family, bigint> = { IPv4: 1n << 24n, IPv6: 1n << 112n };

export function isInternet(addresses: Ranges): boolean {
  return FAMILIES.some((family) => sizeOf(intersect(addresses, PUBLIC[family])) >= INTERNET_SIZE[family]);
}

/** The fewest CIDRs that make up the ranges, and the name of each opaque peer. */
export function cidrsOf(ranges: Ranges): string[] {
  return ranges.flatMap(([first, last]) => {
    if (first >= OPAQUE_START) return Buffer.from((first >> OPAQUE_SHIFT).toString(16).slice(1), 'hex').toString();
    const [start, bits] = first >= IPV6_START ? [IPV6_START, 128] : [0n, 32];
    const cidrs: string[] = [];
    for (let at = first - start; at <= last - start;) {
      const aligned = at === 0n ? bits : highestBit(at & -at);
      const free = Math.min(aligned, highestBit(last - start - at + 1n));
      const bytes = Buffer.from(at.toString(16).padStart(bits / 4, '0'), 'hex');
      cidrs.push(`${ipaddr.fromByteArray([...bytes]).toString()}/${bits - free}`);
      at += 1n << BigInt(free);
    }
    return cidrs;
  });
}

function highestBit(value: bigint): number {
  return value.toString(2).length - 1;
}
