import { keyOf, type ObjectName } from '../core/identity.ts';
import type { Claimant, Cluster } from '../core/lifecycle/claimant.ts';
import { formerName, formerNames } from '../core/lifecycle/moves.ts';
import type { Policy } from '../core/lifecycle/policy.ts';
import { groupedBy } from '../core/values.ts';
import { onlyObserves, whyNotPruned, type Declared } from './declared.ts';

/** What an object's status says, or is taken to say. */
export type State = Pick<Claimant, 'id' | 'persisted'> & { recorded?: { account: string; region: string } };

export const NO_STATE: State = { persisted: {} };

export function claimantFrom(declared: Declared, { id, persisted }: State): Claimant {
  const { kind, name, directives, deletionPolicy: namespacePolicy } = declared;
  const readOnly = onlyObserves(declared);
  return { kind, name, directives, readOnly, isDeleting: false, isInGit: true, id, persisted, namespacePolicy };
}

/** The status of an object that has converged on this resource. */
export function convergedState(declared: Declared, id: string | undefined): State {
  const former = formerName(claimantFrom(declared, NO_STATE));
  const adopted = declared.directives.adoptionPolicy === 'adopt' || onlyObserves(declared);
  return { id, persisted: { adopted, syncedGeneration: 1, move: former && { from: [keyOf(former)] } } };
}

/** The objects once Argo CD has applied the head, and has asked to prune what only the base has. */
export function claimantsAfter(
  base: readonly Declared[],
  head: readonly Declared[],
  states: ReadonlyMap<string, State>,
): Claimant[] {
  const takers = new Map(
    base.flatMap((declared) => formerNames(claimantFrom(declared, NO_STATE)).map((from) => [keyOf(from), declared])),
  );
  const stateOf = ({ key, name }: Declared): State => {
    const [state, taker] = [states.get(key) ?? NO_STATE, takers.get(keyOf(name))];
    const { move } = state.persisted;
    if (!move || taker?.name.namespace !== name.namespace) return state;
    // An object of the base that has moved, and is named by another, was part of a swap or a chain.
    return { ...state, persisted: { ...state.persisted, move: { leftTo: keyOf(taker.name), ...move } } };
  };
  const kept = new Set(head.map(({ key }) => key));
  const removed = base.filter(({ key }) => !kept.has(key));
  return [
    ...head.map((declared) => claimantFrom(declared, stateOf(declared))),
    ...removed.map((declared) => ({
      ...claimantFrom(declared, stateOf(declared)),
      isInGit: false,
      isDeleting: !whyNotPruned(declared),
    })),
  ];
}

/** Of two objects with one name, the later counts. */
export function clusterOf(policy: Policy, claimants: readonly Claimant[]): Cluster {
  const byName = new Map(claimants.map((claimant) => [keyOf(claimant.name), claimant]));
  const byId = groupedBy(byName.values(), ({ id = '' }) => id);
  const moves = [...byName.values()].flatMap((claimant) => formerNames(claimant).map((from) => ({ from, claimant })));
  const byFormerName = groupedBy(moves, ({ from }) => keyOf(from));
  return {
    policy,
    get: (name: ObjectName) => byName.get(keyOf(name)),
    withId: (id) => byId.get(id) ?? [],
    movedFrom: (name) => byFormerName.get(keyOf(name))?.map(({ claimant }) => claimant) ?? [],
  };
}
