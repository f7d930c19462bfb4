import type { DeletionPolicy } from '../core/directives.ts';
import { identityTags, OWNER_TAG } from '../core/identity.ts';
import type { Kind, Live } from '../core/kind.ts';
import type { Claimant } from '../core/lifecycle/claimant.ts';
import { DEFAULT_POLICY_FLAGS, policyOf } from '../core/lifecycle/policy.ts';
import type { ObjectReference } from '../core/references.ts';
import { compact, groupedBy, sortedBy } from '../core/values.ts';
import { identityOf } from '../plugin/objects.ts';
import { findAmong, type Resources } from './candidates.ts';
import { claimantsAfter, clusterOf, convergedState } from './claimants.ts';
import { declaredIn, type Declared, type SideObject } from './declared.ts';
import type { Topic } from './findings.ts';

export type { Declared, SideObject };

/** All that goes to one cluster, before and after the change. */
export interface Sides {
  cluster?: string;
  base: SideObject[];
  head: SideObject[];
}

/** One AWS resource, and the objects that stand for it on each side. */
export interface Pair extends Topic {
  kind: Kind;
  base?: Declared;
  head?: Declared;
  /** The head's, or else the base's. */
  latest: Declared;
}

export function keyOfTarget({ target: { group, kind }, namespace, name }: ObjectReference): string {
  return identityOf({ group, kind, namespace, name });
}

export function sideOf(pairs: readonly Pair[], side: 'base' | 'head'): Declared[] {
  return pairs.flatMap((pair) => pair[side] ?? []);
}

export function pairUp({ base, head, cluster }: Sides, defaultPolicy: DeletionPolicy = 'delete'): Pair[] {
  const [unmatched, heads] = [declaredIn(base, defaultPolicy), [...declaredIn(head, defaultPolicy).values()]];
  const moves = movesAmong([...unmatched.values()], heads);
  const bases = new Map<Declared, Declared | undefined>();
  // An object that stays keeps its place, even if another asks for its resource.
  for (const declared of heads.toSorted((a, b) => Number(moves.has(a)) - Number(moves.has(b)))) {
    const key = moves.get(declared) ?? declared.key;
    bases.set(declared, unmatched.get(key));
    unmatched.delete(key);
  }
  const pair = (latest: Declared, sides: Pick<Pair, 'base' | 'head'>): Pair => {
    const origin = sides.head && latest.object.originOf();
    return { ...sides, latest, kind: latest.kind, named: compact({ ...latest.name, cluster }), origin };
  };
  const kept = heads.map((declared) => pair(declared, { base: bases.get(declared), head: declared }));
  const removed = Array.from(unmatched.values(), (declared) => pair(declared, { base: declared }));
  return sortedBy([...kept, ...removed], ({ latest }) => latest.key);
}

/** For each object that takes over a resource of the base, the key of the object that had it. */
function movesAmong(base: Declared[], head: Declared[]): Map<Declared, string> {
  if (![...base, ...head].some(({ directives }) => directives.movedFrom)) return new Map();
  const policy = { ...policyOf(DEFAULT_POLICY_FLAGS), cluster: { id: '', holder: '' } };
  // Here a resource goes by the key of its object.
  const cluster = clusterOf(
    policy,
    claimantsAfter(base, head, new Map(base.map((one) => [one.key, convergedState(one, one.key)]))),
  );
  const lives = base.map(({ key, name }): Live => ({
    id: key,
    phase: 'ready',
    tags: identityTags(policy.cluster, name),
    spec: {},
  }));
  const [byId, byOwner] = [groupedBy(lives, ({ id }) => id), groupedBy(lives, ({ tags }) => tags[OWNER_TAG] ?? '')];
  const resources: Resources = { withId: (id) => byId.get(id)?.[0], taggedFor: (owner) => byOwner.get(owner) ?? [] };
  const lost = new Set(base.filter(({ deletionPolicy }) => deletionPolicy === 'delete').map(({ key }) => key));
  return new Map(
    head.flatMap((declared) => {
      const found = findAmong(resources, cluster.get(declared.name) as Claimant, undefined, cluster);
      // With no object to hand it over, as between namespaces, a resource moves only if it is retained.
      return found.type === 'moved' && (found.from || !lost.has(found.live.id))
        ? [[declared, found.live.id] as const]
        : [];
    }),
  );
}

/** The id that the object was told to adopt or read. */
export function givenIdOf({ kind, base, head }: Pair): string | undefined {
  const [giver] = [base, head].filter((side) => side?.directives.adoptionPolicy || side?.directives.readOnly);
  return giver?.directives.adoptionFields?.[kind.idField];
}
