import type { Family } from '../cidr.ts';
import { listed } from '../values.ts';
import { describePart, sameRanges, subtract, union, type Ranges } from '../traffic/ranges.ts';
import { ALL_SERVICES, portsOf, servicesOf } from '../traffic/services.ts';

const of = (ipProtocol: string, fromPort?: number, toPort?: number): Ranges =>
  servicesOf({ ipProtocol, fromPort, toPort });

export const TCP = of('tcp');
export const UDP = of('udp');
export const ICMP: Record<Family, Ranges> = { IPv4: of('icmp'), IPv6: of('icmpv6') };
export const ECHO_REQUEST = of('icmp', 8);
export const ECHO_REPLY: Record<Family, Ranges> = { IPv4: of('icmp', 0, 0), IPv6: of('icmpv6', 129, 0) };
export const OTHER_PROTOCOLS = subtract(ALL_SERVICES, union([TCP, UDP, ICMP.IPv4, ICMP.IPv6].flat()));

/** The ports that replies go to. */
export interface ClientPorts {
  tcp: Ranges;
  udp: Ranges;
  /** Those that the client could be made to use. */
  anyTcp: Ranges;
}

export function clientPorts(first: number, last: number, anyTcp = TCP): ClientPorts {
  return { tcp: of('tcp', first, last), udp: of('udp', first, last), anyTcp };
}

export const LINUX_PORTS = clientPorts(32_768, 60_999);
/** Those of a NAT gateway or a load balancer. */
export const GATEWAY_PORTS = clientPorts(1024, 65_535, of('tcp', 1024, 65_535));

export const PORT_FORMS = 'tcp/443, udp/1000-2000, tcp, icmp, icmp/8 or all';

export function parsePortRange(text: string): [number, number] | undefined {
  const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(text) ?? [];
  return Number(first) <= Number(last) && Number(last) <= 65_535 ? [Number(first), Number(last)] : undefined;
}

/** One of `PORT_FORMS`. `icmp` is the family's own ICMP, with its type after the slash. */
export function parsePort(text: string, family: Family = 'IPv4'): Ranges | undefined {
  const [, protocol, rest] = /^(tcp|udp|icmp|all)(?:\/(.*))?$/.exec(text.trim().toLowerCase()) ?? [];
  if (protocol === 'all' || protocol === undefined) return protocol && rest === undefined ? ALL_SERVICES : undefined;
  const name = protocol === 'icmp' && family === 'IPv6' ? 'icmpv6' : protocol;
  if (rest === undefined) return of(name);
  const [first, last] = parsePortRange(rest) ?? [];
  if (first === undefined) return undefined;
  if (protocol !== 'icmp') return of(name, first, last);
  return first === last && first <= 255 ? of(name, first) : undefined;
}

export function portFix(text: string): string {
  return parsePortRange(text) ? `name the protocol, as in tcp/${text}` : `write it like ${PORT_FORMS}`;
}

/** For a sentence that says what nothing allows. */
export function describeAnyOf(services: Ranges): string {
  return sameRanges(services, ALL_SERVICES) ? 'this traffic' : describeServices(services);
}

export function describeServices(services: Ranges): string {
  if (sameRanges(services, OTHER_PROTOCOLS)) return 'protocols other than tcp, udp and icmp';
  const text = describePart(services, ALL_SERVICES, portsOf).replaceAll(/(tcp|udp) 0-65535/g, '$1');
  return listed(text.split(', '), 8);
}
