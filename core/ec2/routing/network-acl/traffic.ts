import { parseCidr } from '../../../cidr.ts';
import { canonicalProtocol, describePorts } from '../../security-group/protocol.ts';
import { inRuleOrder, slotOf, type AclEntry } from './schema.ts';

/** Both ends are included. */
type Span = readonly [first: bigint, last: bigint];

const PER_PROTOCOL = 65536;

/** Directions and families are laid end to end on one line of addresses. */
function addressesOf({ egress, cidrBlock, ipv6CIDRBlock }: AclEntry): Span {
  const { first = 0n, last = -1n } = parseCidr(cidrBlock ?? ipv6CIDRBlock ?? '') ?? {};
  const start = BigInt((egress ? 2 : 0) + (cidrBlock ? 0 : 1)) << 128n;
  return [start + first, start + last];
}

/** Protocols are laid end to end on one line, each with its ports, or its ICMP types and codes. */
function servicesOf({ protocol, portRange, icmpTypeCode }: AclEntry): Span {
  if (protocol === '-1') return [0n, BigInt(256 * PER_PROTOCOL - 1)];
  const { type_: type = -1, code = -1 } = icmpTypeCode ?? {};
  const ofType =
    type < 0 ? undefined : { from: type * 256 + Math.max(code, 0), to: type * 256 + (code < 0 ? 255 : code) };
  const { from = 0, to = PER_PROTOCOL - 1 } = portRange ?? ofType ?? {};
  const start = Number(protocol) * PER_PROTOCOL;
  return [BigInt(start + from), BigInt(start + to)];
}

/** The distinct sets of spans that some point lies in, each as a bit mask. */
function overlapsOf(spans: readonly Span[]): Set<bigint> {
  const maskAt = (point: bigint): bigint =>
    spans.reduce(
      (mask, [first, last], index) => (first <= point && point <= last ? mask | (1n << BigInt(index)) : mask),
      0n,
    );
  return new Set(spans.flatMap(([first, last]) => [maskAt(first), maskAt(last + 1n)]));
}

/**
 * Splits all traffic into the classes that these canonical entries cannot tell apart. A class is the entries that match
 * it, in the order of evaluation, so of those in force the first decides. Traffic that matches none is left out.
 */
export function trafficClasses(entries: readonly AclEntry[]): AclEntry[][] {
  const ordered = inRuleOrder(entries);
  const services = [...overlapsOf(ordered.map(servicesOf))];
  const masks = new Set(
    [...overlapsOf(ordered.map(addressesOf))].flatMap((mask) => services.map((other) => mask & other)),
  );
  masks.delete(0n);
  return [...masks].map((mask) => ordered.filter((_, index) => (mask >> BigInt(index)) & 1n));
}

/** Whether an ACL made of `inForce` allows a class of traffic. */
export function allows(inForce: ReadonlySet<AclEntry>, traffic: readonly AclEntry[]): boolean {
  return traffic.find((entry) => inForce.has(entry))?.ruleAction === 'allow';
}

/** Such as `tcp 443 from 10.0.0.0/8`. */
export function describeMatch({
  protocol,
  portRange,
  icmpTypeCode,
  egress,
  cidrBlock,
  ipv6CIDRBlock,
}: AclEntry): string {
  const { from: fromPort, to: toPort } = portRange ?? { from: icmpTypeCode?.type_ ?? -1, to: icmpTypeCode?.code ?? -1 };
  const ports = describePorts({ ipProtocol: canonicalProtocol(protocol), fromPort, toPort });
  return `${ports} ${egress ? 'to' : 'from'} ${cidrBlock ?? ipv6CIDRBlock}`;
}

/** Such as `ingress 100: allow tcp 443 from 10.0.0.0/8`. */
export function describeEntry(entry: AclEntry): string {
  return `${slotOf(entry)}: ${entry.ruleAction} ${describeMatch(entry)}`;
}
