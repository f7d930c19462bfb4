import { keyOf, nameOfKey, type ObjectName } from '../identity.ts';
import type { PersistedState } from '../status.ts';
import { compact, sameValue } from '../values.ts';
import { isLeaving, type Claimant, type Cluster } from './claimant.ts';

// `ackord/moved-from` asks for one move. The status records that it was made, or a swap would be made for ever.

/** The object that `ackord/moved-from` names. */
export function formerName({ directives: { movedFrom }, name }: Claimant): ObjectName | undefined {
  const former = movedFrom && { ...name, namespace: movedFrom.namespace ?? name.namespace, name: movedFrom.name };
  return former && keyOf(former) !== keyOf(name) ? former : undefined;
}

/**
 * A move for which the object gave up a resource, as in a swap or a chain, once its annotation is gone. That may be a
 * revert or a tidying up, and a wrong guess puts the spec on another's resource. So the move stays on record.
 */
export function unsettledMove({ directives, persisted: { move } }: Claimant): PersistedState['move'] {
  return !directives.movedFrom && move?.leftTo ? move : undefined;
}

function madeMove(object: Claimant): PersistedState['move'] {
  const [former, { move }] = [formerName(object), object.persisted];
  return former && move?.from?.[0] === keyOf(former) ? move : unsettledMove(object);
}

/** The object whose resource this one has yet to take. */
export function pendingMove(object: Claimant): ObjectName | undefined {
  return madeMove(object) || object.isDeleting ? undefined : formerName(object);
}

/** The name in the annotation, then those that the resource had before. They are free once the move is forgotten. */
export function formerNames(object: Claimant): ObjectName[] {
  const [former, made, { move }] = [formerName(object), madeMove(object), object.persisted];
  if (made?.from) return made.from.map(nameOfKey);
  // Until a chain has moved back, the name that waits for this object's resource must not be given a new one.
  const earlier = move?.leftTo ? (move.from ?? []) : [];
  return former ? [former, ...earlier.map(nameOfKey)] : [];
}

/** The object that a pending move takes from, if that is in the same namespace and so need not be gone first. */
export function giverTo(object: Claimant, cluster: Cluster): Claimant | undefined {
  const former = pendingMove(object);
  return former?.namespace === object.name.namespace ? cluster.get(former) : undefined;
}

/** In a swap or a chain the giver may have its new resource already. It then says which one it left. */
export function offerTo(taker: Claimant, giver: Claimant): { id?: string; isFinal: boolean } {
  const { move } = giver.persisted;
  return move?.leftTo === keyOf(taker.name) ? { id: move.left, isFinal: true } : { id: giver.id, isFinal: false };
}

/** The objects in its namespace that name this one, and have yet to take a resource from it. */
export function takersFrom({ name }: Claimant, cluster: Cluster): Claimant[] {
  const takes = (other: Claimant): boolean => !other.readOnly && sameValue(pendingMove(other), name);
  return cluster.movedFrom(name).filter((other) => other.name.namespace === name.namespace && takes(other));
}

/** The object that has, or is about to have, this one's resource. */
export function successorOf(object: Claimant, cluster: Cluster, asked = new Set<string>()): Claimant | undefined {
  asked.add(keyOf(object.name));
  const hasIt = (other: Claimant): boolean =>
    !other.readOnly &&
    object.id !== undefined &&
    other.id === object.id &&
    !(pendingMove(other) && offerTo(other, object).isFinal);
  // A taker that has a resource must first find a successor for that one. In a swap, the two are each other's.
  const canTake = (taker: Claimant): boolean =>
    offerTo(taker, object).id === object.id &&
    (!taker.id || asked.has(keyOf(taker.name)) || successorOf(taker, cluster, asked) !== undefined);
  return cluster.movedFrom(object.name).find(hasIt) ?? takersFrom(object, cluster).find(canTake);
}

/** The object that took a resource from this name and still has it, as after the revert of a rename. */
export function keeperFor(object: Claimant, cluster: Cluster): Claimant | undefined {
  return cluster.movedFrom(object.name).find((other) => tookFrom(other, object));
}

/** An object that was renamed by a release that kept no record has only its annotation to show. */
function tookFrom(keeper: Claimant, { name }: Claimant): boolean {
  const move = madeMove(keeper);
  return (
    keeper.id !== undefined && !keeper.readOnly && (move ? !move.created : keeper.name.namespace === name.namespace)
  );
}

/** The object under a former name that gets the resource back when this one goes. */
export function heirOf(object: Claimant, cluster: Cluster): Claimant | undefined {
  const wantsItBack = (other: Claimant): boolean => {
    if (isLeaving(other) || other.readOnly || !tookFrom(object, other)) return false;
    // A reverted chain leaves the former name with another resource. Keeping this one loses nothing.
    return !other.id || other.id === object.id || (madeMove(object) !== undefined && !formerName(other));
  };
  return formerNames(object)
    .flatMap((name) => cluster.get(name) ?? [])
    .find(wantsItBack);
}

/** What the status must say of the move once the object has a resource. `created`: that resource did not move. */
export function moveRecord(
  object: Claimant,
  cluster: Cluster,
  how: { id?: string; created?: true },
): PersistedState['move'] {
  const former = pendingMove(object);
  if (!former) return madeMove(object);
  const giver = giverTo(object, cluster);
  // A move that the giver has yet to make, or that brought it nothing, says nothing of this resource.
  const brought = giver && giver.id === how.id && !how.created ? madeMove(giver) : undefined;
  const earlier = brought?.created ? [] : (brought?.from ?? []);
  const from = [keyOf(former), ...earlier].filter((key) => key !== keyOf(object.name));
  const successor = how.id && how.id === object.id ? undefined : successorOf(object, cluster);
  const leaving = successor && { left: object.id, leftTo: keyOf(successor.name) };
  return compact({ from, created: how.created, ...leaving });
}
