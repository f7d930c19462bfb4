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

export function parseCidr(text: string): Cidr | undefined {
  const [, address = '', length] = /^([\da-fA-F:.]+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = address.includes(':') ? 'IPv6' : 'IPv4';
  const bytes = bytesOf(address, family);
  const prefixLength = Number(length);
  if (!bytes || prefixLength > BITS[family]) return undefined;
  const network = bytes.map((byte, index) => byte & (0xff00 >> Math.min(8, Math.max(0, prefixLength - 8 * index))));
  const first = network.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return {
    family,
    prefixLength,
    first,
    last: first + (1n << BigInt(BITS[family] - prefixLength)) - 1n,
    text: `${family === 'IPv4' ? network.join('.') : ipaddr.fromByteArray(network).toString()}/${prefixLength}`,
    hasHostBits: network.some((byte, index) => byte !== bytes[index]),
  };
}

function bytesOf(address: string, family: Family): number[] | undefined {
  if (family === 'IPv6') return ipaddr.IPv6.isValid(address) ? ipaddr.IPv6.parse(address).toByteArray() : undefined;
  // Plain dotted decimal only: parsers disagree on whether 010.0.0.1 is octal.
  if (!/^(?:(?:0|[1-9]\d{0,2})\.){3}(?:0|[1-9]\d{0,2})$/.test(address)) return undefined;
  const bytes = address.split('.').map(Number);
  return bytes.every((byte) => byte < 256) ? bytes : undefined;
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
