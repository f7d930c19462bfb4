import ipaddr from 'ipaddr.js';
import { parseCidr } from '../../core/cidr.ts';
import { intersect, sizeOf, subtract, union, type Range, type Ranges } from './ranges.ts';

// Addresses lie on one line: IPv4 first, IPv6 far above it, and beyond that a point for each opaque peer.
const IPV6_START = 1n << 128n;
const OPAQUE_SHIFT = 130n;

export function addressesOf(cidrs: readonly string[]): Ranges {
  return union(
    cidrs.flatMap((text): Range[] => {
      const cidr = parseCidr(text);
      if (!cidr) return [opaque(text)];
      const start = cidr.family === 'IPv6' ? IPV6_START : 0n;
      return [[start + cidr.first, start + cidr.last]];
    }),
  );
}

/** A peer whose addresses are not known, such as a security group, equals itself and overlaps nothing. */
function opaque(peer: string): Range {
  const point = BigInt(`0x1${Buffer.from(peer).toString('hex')}`) << OPAQUE_SHIFT;
  return [point, point];
}

export function isOpaque([range]: Ranges): boolean {
  return range !== undefined && range[0] >> OPAQUE_SHIFT > 0n;
}

export const ALL_IPV4 = addressesOf(['0.0.0.0/0']);
export const ALL_ADDRESSES = addressesOf(['0.0.0.0/0', '::/0']);

const NOT_PUBLIC = ['10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '224.0.0.0/3'];
const PUBLIC_IPV4 = subtract(ALL_IPV4, addressesOf(NOT_PUBLIC));
const PUBLIC_IPV6 = addressesOf(['2000::/3']);

/** Whether they hold more public addresses than any one organisation has: an IPv4 /8, or an IPv6 /16. */
export function isInternet(addresses: Ranges): boolean {
  return (
    sizeOf(intersect(addresses, PUBLIC_IPV4)) >= 1n << 24n || sizeOf(intersect(addresses, PUBLIC_IPV6)) >= 1n << 112n
  );
}

/** The fewest CIDRs that make up the ranges. */
export function cidrsOf(ranges: Ranges): string[] {
  return ranges.flatMap(([first, last]) => {
    const [start, bits] = first >= IPV6_START ? [IPV6_START, 128] : [0n, 32];
    const cidrs: string[] = [];
    for (let at = first - start; at <= last - start;) {
      let free = 0n;
      while (at % (2n << free) === 0n && at + (2n << free) - 1n <= last - start) free++;
      const bytes = Buffer.from(at.toString(16).padStart(bits / 4, '0'), 'hex');
      cidrs.push(`${ipaddr.fromByteArray([...bytes]).toString()}/${bits - Number(free)}`);
      at += 1n << free;
    }
    return cidrs;
  });
}
