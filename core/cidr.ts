import ipaddr from 'ipaddr.js';
import { string, type Of, type StringSchema, type Traits } from './schema/schema.ts';
import { show } from './values.ts';

export type Family = 'IPv4' | 'IPv6';

export const FAMILIES: readonly Family[] = ['IPv4', 'IPv6'];

export interface Cidr {
  family: Family;
  prefixLength: number;
  first: bigint;
  last: bigint;
  /** As AWS reads it back: the network address, in lower case with zeros compressed. */
  text: string;
  hasHostBits: boolean;
}

const BITS = { IPv4: 32, IPv6: 128 } as const;

/** Plain dotted decimal only: parsers disagree on whether 010.0.0.1 is octal. */
const IPV4_CIDR = /^(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})\/(\d{1,3})$/;

export function parseCidr(text: string): Cidr | undefined {
  return text.includes(':') ? parseIpv6Cidr(text) : parseIpv4Cidr(text);
}

/** Every rule of every render and sweep comes through here, so it reckons in plain numbers. */
function parseIpv4Cidr(text: string): Cidr | undefined {
  const parts = IPV4_CIDR.exec(text);
  const prefixLength = Number(parts?.[5]);
  if (!parts || prefixLength > BITS.IPv4) return undefined;
  let address = 0;
  for (let index = 1; index <= 4; index++) {
    const byte = Number(parts[index]);
    if (byte > 255) return undefined;
    address = address * 256 + byte;
  }
  const size = 2 ** (BITS.IPv4 - prefixLength);
  const first = address - (address % size);
  return {
    family: 'IPv4',
    prefixLength,
    first: BigInt(first),
    last: BigInt(first + size - 1),
    text: `${first >>> 24}.${(first >>> 16) & 255}.${(first >>> 8) & 255}.${first & 255}/${prefixLength}`,
    hasHostBits: first !== address,
  };
}

function parseIpv6Cidr(text: string): Cidr | undefined {
  const [, address = '', length] = /^([\da-fA-F:.]+)\/(\d{1,3})$/.exec(text) ?? [];
  const prefixLength = Number(length);
  if (!ipaddr.IPv6.isValid(address) || prefixLength > BITS.IPv6) return undefined;
  const bytes = ipaddr.IPv6.parse(address).toByteArray();
  const network = bytes.map((byte, index) => byte & (0xff00 >> Math.min(8, Math.max(0, prefixLength - 8 * index))));
  const first = network.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return {
    family: 'IPv6',
    prefixLength,
    first,
    last: first + (1n << BigInt(BITS.IPv6 - prefixLength)) - 1n,
    text: `${ipaddr.fromByteArray(network).toString()}/${prefixLength}`,
    hasHostBits: network.some((byte, index) => byte !== bytes[index]),
  };
}

/** The canonical spelling of a CIDR that AWS returned. */
export function canonicalCidr(text: string): string {
  return parseCidr(text)?.text ?? text;
}

export function cidrsOverlap(a: Cidr, b: Cidr): boolean {
  return a.family === b.family && a.first <= b.last && b.first <= a.last;
}

/** The CIDR of one address. */
export function hostCidr(address: string): string {
  return `${address}/${address.includes(':') ? BITS.IPv6 : BITS.IPv4}`;
}

/** A CIDR field of EC2, which masks host bits. */
export function cidrField(family?: Family, traits?: Traits): StringSchema & Of<string> {
  return string({
    ...traits,
    normalize(text, path, report) {
      const cidr = parseCidr(text.trim());
      if (!cidr) {
        const example = family === 'IPv6' ? '2001:db8::/32' : '10.0.0.0/16';
        const fix = parseCidr(hostCidr(text)) ? `for one address write ${hostCidr(text)}` : `write it like ${example}`;
        return report.error(path, `${show(text)} is not a CIDR`, fix);
      }
      if (family && cidr.family !== family) {
        return report.error(path, `${show(text)} is ${cidr.family}`, `this field takes ${family}`);
      }
      if (cidr.hasHostBits) {
        const fix = `write that, or ${hostCidr(text.trim().replace(/\/\d+$/, ''))} for the one address`;
        report.warn(path, `${show(text)} has host bits set, so it means ${cidr.text}`, fix);
      }
      return cidr.text;
    },
  });
}

/** Whether two CIDRs, given as text, share an address. */
export function overlaps(a = '', b = ''): boolean {
  const [first, second] = [parseCidr(a), parseCidr(b)];
  return first !== undefined && second !== undefined && cidrsOverlap(first, second);
}
