import { hostCidr, parseCidr } from '../../cidr.ts';
import { remembered } from '../../remembered.ts';
import { addressesOf, rangeOf } from '../../traffic/addresses.ts';
import { seek, type Ranges } from '../../traffic/ranges.ts';
import type { Forwarded } from './conditions.ts';
import { headerValues } from './parts.ts';
import type { WebRequest } from './request.ts';
import type { Truth, Unknown } from './truth.ts';

/** A point on the line of addresses, null for text that is no address, or unknown. */
export type Address = bigint | null | Unknown;

const MOST_FORWARDED = 10;
const OCTET = String.raw`(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const IPV4 = new RegExp(`^${[OCTET, OCTET, OCTET, OCTET].join('\\.')}$`);

export function addressOf(text: string): bigint | null {
  // A replay reads a million of these, and the general parser would take most of its time.
  const parts = IPV4.exec(text);
  if (parts) {
    let address = 0;
    for (let index = 1; index <= 4; index++) address = 256 * address + Number(parts[index]);
    return BigInt(address);
  }
  const cidr = text.includes(':') ? parseCidr(hostCidr(text)) : undefined;
  return cidr ? rangeOf(cidr)[0] : null;
}

const rangesByCidrs = new WeakMap<readonly string[], Ranges>();

export function rangesOf(cidrs: readonly string[]): Ranges {
  return remembered(rangesByCidrs, cidrs, addressesOf);
}

export function isIn(ranges: Ranges, address: Address): Truth {
  if (typeof address !== 'bigint') return address ?? false;
  const range = ranges[seek(ranges, address)];
  return range !== undefined && range[0] <= address;
}

/** The addresses that a statement inspects: the client's, or those at a position in a header. */
export function addressesAt(from: Forwarded | undefined, request: WebRequest): Address[] {
  if (!from) return [addressOf(request.clientIP ?? '') ?? { why: "the request's clientIP is not known" }];
  const [value] = headerValues(from.header, request);
  if (typeof value !== 'string') return value ? [{ why: value.why }] : [];
  const entries = value.split(',');
  const chosen = { FIRST: entries.slice(0, 1), LAST: entries.slice(-1), ANY: entries.slice(-MOST_FORWARDED) };
  return chosen[from.position].map((entry) =>
    /^\s*(\[.*\](:\d+)?|[\d.]+:\d+)\s*$/.test(entry)
      ? { why: 'AWS does not define how WAF reads a forwarded address with a port' }
      : addressOf(entry.trim()),
  );
}

export function isMalformed(addresses: readonly Address[]): Truth {
  if (addresses.every((address) => typeof address === 'bigint')) return false;
  if (addresses.every((address) => address === null)) return true;
  const why = 'AWS does not define how WAF reads a header in which only some addresses are malformed';
  return addresses.find((address) => typeof address === 'object' && address !== null) ?? { why };
}
