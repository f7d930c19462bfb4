import {
  ALL_PROTOCOLS,
  canonicalProtocol,
  describePorts,
  hasPorts,
  isIcmp,
  protocolNumber,
  type Ports,
} from '../ec2/security-group/protocol.ts';
import type { Ranges } from './ranges.ts';

// A service is a protocol with a port. Services lie on one line, where each protocol has a stretch that holds its
// ports, or its ICMP types and their codes.
const STRETCH = 65_536;
const CODES = 256;
const LAST = 256 * STRETCH - 1;

export const ALL_SERVICES: Ranges = [[0n, BigInt(LAST)]];

export function servicesOf(ports: Ports): Ranges {
  if (ports.ipProtocol === ALL_PROTOCOLS) return ALL_SERVICES;
  const start = Number(protocolNumber(ports.ipProtocol)) * STRETCH;
  const [first, last] = withinProtocol(ports);
  return [[BigInt(start + first), BigInt(start + last)]];
}

function withinProtocol({ ipProtocol, fromPort = -1, toPort = -1 }: Ports): [number, number] {
  if (fromPort < 0) return [0, STRETCH - 1];
  if (hasPorts(ipProtocol)) return [fromPort, toPort];
  return toPort < 0
    ? [fromPort * CODES, (fromPort + 1) * CODES - 1]
    : [fromPort * CODES + toPort, fromPort * CODES + toPort];
}

/** Such as `tcp 443` and `icmp type 8`. */
export function portsOf(services: Ranges): string[] {
  return services.flatMap((range) => {
    const [first, last] = [Number(range[0]), Number(range[1])];
    if (first === 0 && last === LAST) return describePorts({ ipProtocol: ALL_PROTOCOLS });
    return cut(first, last, STRETCH).flatMap(({ index, from, to }) =>
      describeStretch(canonicalProtocol(String(index)), from, to),
    );
  });
}

function describeStretch(ipProtocol: string, fromPort: number, toPort: number): string[] {
  if (!isIcmp(ipProtocol)) return [describePorts({ ipProtocol, fromPort, toPort })];
  if (toPort - fromPort === STRETCH - 1) return [ipProtocol];
  return cut(fromPort, toPort, CODES).map(({ index, from, to }) => {
    const codes = from === to ? ` code ${from}` : ` codes ${from}-${to}`;
    return `${ipProtocol} type ${index}${to - from === CODES - 1 ? '' : codes}`;
  });
}

/** A range cut at each multiple of `size`. */
function cut(first: number, last: number, size: number): { index: number; from: number; to: number }[] {
  const lowest = Math.floor(first / size);
  return Array.from({ length: Math.floor(last / size) - lowest + 1 }, (_, offset) => {
    const index = lowest + offset;
    return { index, from: Math.max(first - index * size, 0), to: Math.min(last - index * size, size - 1) };
  });
}
