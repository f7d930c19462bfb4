import { addressesOf } from '../../../traffic/addresses.ts';
import type { Region } from '../../../traffic/packets.ts';
import { contains, type Ranges } from '../../../traffic/ranges.ts';
import { servicesOf } from '../../../traffic/services.ts';
import { canonicalProtocol, describePorts, type Ports } from '../../security-group/protocol.ts';
import { inRuleOrder, slotOf, type AclEntry } from './schema.ts';

/** What a VPC's default ACL holds until someone edits it. */
export const DEFAULT_ENTRIES: readonly AclEntry[] = [false, true].flatMap((egress) => [
  { ruleNumber: 100, egress, ruleAction: 'allow', protocol: '-1', cidrBlock: '0.0.0.0/0' },
  { ruleNumber: 101, egress, ruleAction: 'allow', protocol: '-1', ipv6CIDRBlock: '::/0' },
]);

function portsIn({ protocol, portRange, icmpTypeCode }: AclEntry): Ports {
  const { from: fromPort, to: toPort } = portRange ?? { from: icmpTypeCode?.type_ ?? -1, to: icmpTypeCode?.code ?? -1 };
  return { ipProtocol: canonicalProtocol(protocol), fromPort, toPort };
}

/** The packets that an entry matches, in its direction. */
export function regionOf(entry: AclEntry): Region {
  return {
    services: servicesOf(portsIn(entry)),
    addresses: addressesOf([entry.cidrBlock ?? entry.ipv6CIDRBlock ?? '']),
  };
}

/** The distinct choices of sets that some point lies in, each as a bit mask. */
function overlapsOf(sets: readonly Ranges[]): Set<bigint> {
  const maskAt = (point: bigint): bigint =>
    sets.reduce((mask, set, index) => (contains(set, [[point, point]]) ? mask | (1n << BigInt(index)) : mask), 0n);
  const edges = new Set(sets.flat().flatMap(([first, last]) => [first, last + 1n]));
  return new Set(Array.from(edges, maskAt));
}

/**
 * Splits all traffic into the classes that these canonical entries cannot tell apart. A class is the entries that match
 * it, in the order of evaluation, so of those in force the first decides. Traffic that matches none is left out.
 */
export function trafficClasses(entries: readonly AclEntry[]): AclEntry[][] {
  return [false, true].flatMap((outbound) => {
    const ordered = inRuleOrder(entries.filter(({ egress = false }) => egress === outbound));
    const regions = ordered.map(regionOf);
    const byService = [...overlapsOf(regions.map(({ services }) => services))];
    const byAddress = [...overlapsOf(regions.map(({ addresses }) => addresses))];
    const masks = new Set(byAddress.flatMap((mask) => byService.map((other) => mask & other)));
    masks.delete(0n);
    return [...masks].map((mask) => ordered.filter((_, index) => (mask >> BigInt(index)) & 1n));
  });
}

/** Whether an ACL made of `inForce` allows a class of traffic. */
export function allows(inForce: ReadonlySet<AclEntry>, traffic: readonly AclEntry[]): boolean {
  return traffic.find((entry) => inForce.has(entry))?.ruleAction === 'allow';
}

/** Such as `tcp 443 from 10.0.0.0/8`. */
export function describeMatch(entry: AclEntry): string {
  return `${describePorts(portsIn(entry))} ${entry.egress ? 'to' : 'from'} ${entry.cidrBlock ?? entry.ipv6CIDRBlock}`;
}

/** Such as `ingress 100: allow tcp 443 from 10.0.0.0/8`. */
export function describeEntry(entry: AclEntry): string {
  return `${slotOf(entry)}: ${entry.ruleAction} ${describeMatch(entry)}`;
}
