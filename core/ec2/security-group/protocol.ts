import { string } from '../../schema/schema.ts';
import { show } from '../../values.ts';

export const ALL_PROTOCOLS = '-1';

const NAMES = new Map([
  ['1', 'icmp'],
  ['6', 'tcp'],
  ['17', 'udp'],
  ['58', 'icmpv6'],
  ['all', ALL_PROTOCOLS],
]);

/** A protocol with its ports, or its ICMP type and code, as AWS reads them back. */
export interface Ports {
  ipProtocol: string;
  fromPort?: number;
  toPort?: number;
}

const NAMED = new Set(NAMES.values());

export function canonicalProtocol(text: string): string {
  if (NAMED.has(text)) return text;
  const plain = /^\d+$/.test(text) ? String(Number(text)) : text.toLowerCase();
  return NAMES.get(plain) ?? plain;
}

/** The number of a protocol in canonical spelling, as network ACLs take it. */
export function protocolNumber(protocol: string): string {
  return [...NAMES].find(([number, name]) => name === protocol && number !== 'all')?.[0] ?? protocol;
}

export const protocolField = string({
  description: 'tcp, udp, icmp, icmpv6, a protocol number, or "-1" for all.',
  normalize(text, path, report) {
    const protocol = canonicalProtocol(text);
    if (NAMED.has(protocol) || (/^\d+$/.test(protocol) && Number(protocol) <= 255)) return protocol;
    return report.error(
      path,
      `${show(text)} is not a protocol`,
      'use tcp, udp, icmp, icmpv6, 0 to 255, or "-1" for all',
    );
  },
});

export function hasPorts(protocol: string): boolean {
  return protocol === 'tcp' || protocol === 'udp';
}

export function isIcmp(protocol: string): boolean {
  return protocol === 'icmp' || protocol === 'icmpv6';
}

export function canonicalPorts(protocol = ALL_PROTOCOLS, fromPort = -1, toPort = -1): Ports {
  const ipProtocol = canonicalProtocol(protocol);
  return hasPorts(ipProtocol) || isIcmp(ipProtocol) ? { ipProtocol, fromPort, toPort } : { ipProtocol };
}

export function describePorts({ ipProtocol, fromPort, toPort }: Ports): string {
  if (ipProtocol === ALL_PROTOCOLS) return 'all traffic';
  if (hasPorts(ipProtocol)) return `${ipProtocol} ${fromPort}${toPort === fromPort ? '' : `-${toPort}`}`;
  if (!isIcmp(ipProtocol)) return `protocol ${ipProtocol}`;
  return `${ipProtocol}${fromPort === -1 ? '' : ` type ${fromPort}`}${toPort === -1 ? '' : ` code ${toPort}`}`;
}
