import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

/** A CIDR's parts, with `network` as EC2 prints it. Undefined for anything else, lenient spellings included. */
export function parseCidr(text = '') {
  const [, address, digits] = /^([^/%]+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = isIP(address ?? '');
  const length = Number(digits);
  if (family === 0 || length > (family === 4 ? 32 : 128)) return undefined;
  const base = (family === 4 ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(text);
  const hasHostBits = base.toString() !== ipaddr.parse(address).toString();
  return { family, length, base, hasHostBits, network: `${base.toString()}/${length}` };
}

export function contains(outer: string, inner: string) {
  const [a, b] = [parseCidr(outer), parseCidr(inner)];
  return a.family === b.family && a.length <= b.length && b.base.match(a.base, a.length);
}

export const overlap = (a: string, b: string) => contains(a, b) || contains(b, a);

/** The nth /64 of a /56 that moto chose at random, without the leading zeros that moto may have left in. */
export const subnetBlock = (vpcBlock: string, nth: number) =>
  parseCidr(vpcBlock.replace('00::/56', `0${nth}::/64`)).network;
