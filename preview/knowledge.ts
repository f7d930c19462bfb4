import { groupOf, type Live, type TaggedSpec } from '../core/kind.ts';
import type { Facts } from '../core/plan/context.ts';
import { resolveReferences, standInFor, type ObjectReference } from '../core/references.ts';
import { givenIdOf, keyOfTarget, whyNotPruned, type Declared, type Pair } from './pairs.ts';
import type { Finding } from './report.ts';

/** What AWS holds for one pair. */
export interface Observation {
  /** Read for the head's spec. Undefined when AWS has no such resource. */
  live?: Live;
  /** The same resource, read for the base's spec. */
  baseline?: Live;
  facts?: Facts;
  /** Someone else's resource that has the name or range that the spec needs. */
  rival?: Live;
  /** What keeps it from being deleted. */
  dependents?: { id: string; description: string }[];
}

/** What is known beyond the two renders. A pair with no observed is assumed to match the base. */
export interface Knowledge {
  mode: 'offline' | 'live';
  clusterId?: string;
  defaultRegion?: string;
  sightings: ReadonlyMap<Pair, Observation>;
  /** The values of references, by `valueKeyOf`. */
  values: ReadonlyMap<string, string>;
  /** The rule quota, and the prefix lists that Git does not declare. */
  facts: Facts;
  findings: Finding[];
}

export function valueKeyOf(reference: ObjectReference): string {
  return `${keyOfTarget(reference)} ${reference.target.field}`;
}

export function idKeyOf({ kind, latest }: Pair): string {
  return `${latest.key} status.${kind.idField}`;
}

/** Gives references their values: the real ones where they are known, and otherwise stand-ins. */
export class Resolver {
  /** By each name that the pair has on either side, so that an object that moves has one value on both. */
  readonly #pairs = new Map<string, Pair>();
  readonly #values: Knowledge['values'];

  constructor(pairs: readonly Pair[], values: Knowledge['values']) {
    this.#values = values;
    for (const pair of pairs) {
      for (const side of [pair.base, pair.head]) if (side) this.#pairs.set(side.key, pair);
    }
  }

  targetOf(reference: ObjectReference): Pair | undefined {
    return this.#pairs.get(keyOfTarget(reference));
  }

  /** Whether the change takes out of the cluster the object that a reference names. */
  dangles(reference: ObjectReference): boolean {
    const target = this.targetOf(reference);
    return !!target?.base && target.head?.key !== keyOfTarget(reference) && !whyNotPruned(target.base);
  }

  valueOf(reference: ObjectReference): string {
    const target = this.targetOf(reference);
    const known = this.#values.get(valueKeyOf(reference));
    if (known !== undefined || !target) return known ?? standInFor(reference);
    return reference.target.field === `status.${target.kind.idField}` ? this.idOf(target) : standInOf(target);
  }

  idOf(pair: Pair): string {
    return this.#values.get(idKeyOf(pair)) ?? givenIdOf(pair) ?? standInOf(pair);
  }

  resolve(declared: Declared | undefined): TaggedSpec | undefined {
    if (!declared?.spec) return undefined;
    const { kind, spec, object } = declared;
    return resolveReferences(kind, spec, object.namespace, (reference) => this.valueOf(reference));
  }
}

export function standInOf({ kind, named }: Pair): string {
  return standInFor({ ...named, target: { group: groupOf(kind), kind: kind.name, plural: kind.plural, field: '' } });
}

export function isStandIn(value: string): boolean {
  return /^<\w+ [^>]+>$/.test(value);
}
