import { parseCidr } from '../cidr.ts';
import type { Kind, Live, TaggedSpec } from '../kind.ts';

/**
 * Two specs collide when a label that one is filed under is among those that the other looks up. CIDRs nest, so two
 * overlap exactly when one is a prefix of the other.
 */
function labelsOf(kind: Kind, spec: TaggedSpec): { filed: string[]; sought: string[] } {
  const { key, cidrs } = kind.occupies?.(spec) ?? {};
  if (!key) return { filed: [], sought: [] };
  const name = JSON.stringify([kind.name, ...key]);
  if (!cidrs) return { filed: [name], sought: [name] };
  const prefixes = cidrs.map((cidr) => prefixesOf(cidr ?? '').map((prefix) => name + prefix));
  const labels = (ofLongest: string, ofEach: string): string[] =>
    prefixes.flatMap((all) => [...all.slice(-1).map((one) => ofLongest + one), ...all.map((one) => ofEach + one)]);
  return { filed: labels('is ', 'within '), sought: labels('within ', 'is ') };
}

/** The networks that hold a CIDR, from the widest to the CIDR itself. */
function prefixesOf(text: string): string[] {
  const cidr = parseCidr(text);
  if (!cidr) return [];
  const bits = cidr.first.toString(2).padStart(cidr.family === 'IPv4' ? 32 : 128, '0');
  return Array.from({ length: cidr.prefixLength + 1 }, (_, length) => cidr.family + bits.slice(0, length));
}

/** Who has which name or range, so that a collision is found without comparing every pair. */
export class Occupancy<Occupant> {
  readonly #first = new Map<string, Occupant>();

  add(kind: Kind, spec: TaggedSpec, occupant: Occupant): void {
    for (const label of labelsOf(kind, spec).filed) if (!this.#first.has(label)) this.#first.set(label, occupant);
  }

  /** One occupant that is in the way of the spec. */
  inTheWayOf(kind: Kind, spec: TaggedSpec): Occupant | undefined {
    if (this.#first.size === 0) return undefined;
    const label = labelsOf(kind, spec).sought.find((one) => this.#first.has(one));
    return label === undefined ? undefined : this.#first.get(label);
  }
}

/** AWS frees the name of a resource that has failed. */
export function occupancyOf(kind: Kind, resources: readonly Live[]): Occupancy<Live> {
  const occupancy = new Occupancy<Live>();
  for (const live of resources)
    if (live.phase !== 'failed' && live.phase !== 'gone') occupancy.add(kind, live.spec, live);
  return occupancy;
}

/** Whether a resource has the name or range that the spec needs. */
export function collides(kind: Kind, spec: TaggedSpec, other: Live): boolean {
  return occupancyOf(kind, [other]).inTheWayOf(kind, spec) !== undefined;
}
