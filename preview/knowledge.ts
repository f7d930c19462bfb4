import { groupOf, type Live, type TaggedSpec } from '../core/kind.ts';
import type { Claimant } from '../core/lifecycle/claimant.ts';
import type { Found } from '../core/lifecycle/find.ts';
import type { Location } from '../core/lifecycle/place.ts';
import { DEFAULT_POLICY_FLAGS, policyOf, type Policy } from '../core/lifecycle/policy.ts';
import type { Usage } from '../core/order/claims.ts';
import type { Dependent } from '../core/order/dependents.ts';
import type { Facts } from '../core/plan/context.ts';
import { ledgerOf, type Ledger } from '../core/plan/ledger.ts';
import { KNOWN_LATER } from '../core/plan/plan.ts';
import { resolveReferences, standInFor, type ObjectReference } from '../core/references.ts';
import { compact } from '../core/values.ts';
import type { State } from './claimants.ts';
import { onlyObserves, whyNotPruned } from './declared.ts';
import type { PreviewOptions } from './options.ts';
import { givenIdOf, keyOfTarget, sideOf, type Pair } from './pairs.ts';
import { namespacesWithRoles, UNKNOWN_SCOPE, type Tenancy } from './placing.ts';
import type { Finding } from './report.ts';

type Side = 'base' | 'head';

/** What AWS holds for one pair. */
export interface Observation {
  found: Found;
  location: Location;
  /** Read for the head's spec. Undefined when AWS has no such resource. */
  live?: Live;
  /** The same resource, read for the base's spec. */
  baseline?: Live;
  facts?: Facts;
  /** What keeps it from being deleted. */
  dependents?: Dependent[];
  /** Of the subnets, VPCs or load balancers that it takes or lets go of. */
  usage?: Usage;
}

/** What is known beyond the two renders. A pair with no observation is assumed to match the base. */
export interface Knowledge {
  mode: 'offline' | 'live';
  now: number;
  clusterId?: string;
  defaultRegion?: string;
  policy: Policy;
  tenancy: Tenancy;
  observations: Map<Pair, Observation>;
  /** By the key of the object. */
  states: Map<string, State>;
  /** The objects that the cluster was seen to hold. The renders' own override them. */
  others: Claimant[];
  /** The values of references, by `Resolver.keyOf`. */
  values: Map<string, string>;
  /** The rule quota, and the prefix lists that Git does not declare. */
  facts: Facts;
  findings: Finding[];
}

/** What the flags alone say. */
export function assumptionsOf(pairs: readonly Pair[], options: PreviewOptions): Knowledge {
  const flags = { ...DEFAULT_POLICY_FLAGS, ...compact(options) };
  const { clusterId, holderId: holder = KNOWN_LATER, awsRegion } = flags;
  const own = { ...UNKNOWN_SCOPE, region: awsRegion ?? UNKNOWN_SCOPE.region };
  return {
    mode: 'offline',
    now: Date.now(),
    clusterId,
    defaultRegion: awsRegion,
    policy: { ...policyOf(flags), cluster: { id: clusterId ?? KNOWN_LATER, holder } },
    tenancy: { flags, own, usedRoles: namespacesWithRoles(sideOf(pairs, 'base'), flags) },
    observations: new Map(),
    states: new Map(),
    others: [],
    values: new Map(),
    facts: {},
    findings: [],
  };
}

/** What the controller remembers of earlier specs: as the cluster has it, or else as the base left it. */
export function ledgerBefore(
  { kind, base }: Pair,
  before: TaggedSpec | undefined,
  { states, policy }: Knowledge,
  live?: Live,
): Ledger {
  if (!base || !before || onlyObserves(base)) return {};
  return states.get(base.key)?.persisted.ledger ?? ledgerOf(kind, before, policy, live);
}

export function idKeyOf({ kind, latest }: Pair): string {
  return `${latest.key} status.${kind.idField}`;
}

/** Gives references their values: the real ones where they are known, and otherwise stand-ins. */
export class Resolver {
  /** In a swap, one name stands for another resource on each side. */
  readonly #pairs: Record<Side, Map<string, Pair>> = { base: new Map(), head: new Map() };
  readonly #values: ReadonlyMap<string, string>;

  constructor(pairs: readonly Pair[], values: ReadonlyMap<string, string>) {
    this.#values = values;
    for (const pair of pairs) {
      if (pair.base) this.#pairs.base.set(pair.base.key, pair);
      if (pair.head) this.#pairs.head.set(pair.head.key, pair);
    }
  }

  targetOf(reference: ObjectReference, side: Side = 'head'): Pair | undefined {
    const key = keyOfTarget(reference);
    return this.#pairs[side].get(key) ?? this.#pairs.base.get(key) ?? this.#pairs.head.get(key);
  }

  /** The same for every name that the target has on either side. */
  keyOf(reference: ObjectReference, side: Side = 'head'): string {
    return `${this.targetOf(reference, side)?.latest.key ?? keyOfTarget(reference)} ${reference.target.field}`;
  }

  /** Whether the change takes out of the cluster the object that a reference names. */
  dangles(reference: ObjectReference): boolean {
    const target = this.targetOf(reference);
    return !!target?.base && target.head?.key !== keyOfTarget(reference) && !whyNotPruned(target.base);
  }

  valueOf(reference: ObjectReference, side: Side = 'head'): string {
    const target = this.targetOf(reference, side);
    const known = this.#values.get(this.keyOf(reference, side));
    if (known !== undefined || !target) return known ?? standInFor(reference);
    return reference.target.field === `status.${target.kind.idField}` ? this.idOf(target) : standInOf(target);
  }

  idOf(pair: Pair): string {
    return this.#values.get(idKeyOf(pair)) ?? givenIdOf(pair) ?? standInOf(pair);
  }

  resolve(pair: Pair, side: Side): TaggedSpec | undefined {
    const { kind, spec, name } = pair[side] ?? {};
    return (
      kind &&
      spec &&
      name &&
      resolveReferences(kind, spec, name.namespace, (reference) => this.valueOf(reference, side))
    );
  }
}

export function standInOf({ kind, named }: Pair): string {
  return standInFor({ ...named, target: { group: groupOf(kind), kind: kind.name, plural: kind.plural, field: '' } });
}

export function isStandIn(value: string): boolean {
  return /^<\w+ [^>]+>$/.test(value);
}
