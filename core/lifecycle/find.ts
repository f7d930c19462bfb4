import { keyOf, OWNER_TAG, ownerOf, type ObjectName } from '../identity.ts';
import type { Live, TaggedSpec } from '../kind.ts';
import { isLeaving, namedId, type Claimant, type Cluster } from './claimant.ts';
import { giverTo, keeperFor, offerTo, pendingMove, successorOf } from './moves.ts';
import { collides } from './occupancy.ts';

/** Which resource an object has, or why it has none. */
export type Found =
  | { type: 'own' | 'adoptable' | 'rival'; live: Live; from?: undefined }
  /** It comes by a rename, or by the revert of one. */
  | { type: 'moved'; live: Live; from?: Claimant }
  /** It moved from this name to `from`, which has not gone yet. */
  | { type: 'shared'; live: Live; from: Claimant }
  | { type: 'duplicates'; ids: string[]; owner: string }
  /** The object to move from has an id that AWS does not list. */
  | { type: 'unlisted'; id: string }
  /** A move would leave the object's own resource to nobody. */
  | { type: 'occupied'; own: Live }
  /** `lostId` is the resource that the object had, and `notice` is AWS's last word on it. */
  | { type: 'absent'; lostId?: string; notice?: string };

/** The id to read first. While AWS lists it and no move is pending, `find` needs nothing else. */
export function storedId(object: Claimant, cluster: Cluster): string | undefined {
  const { id, name, readOnly, persisted } = object;
  if (readOnly && namedId(object)) return undefined;
  if (!id || !persisted.shared || keeperFor(object, cluster)) return id;
  // The keeper has dropped its annotation, which says that this name is free for a new resource.
  return cluster.withId(id).some((other) => !other.readOnly && keyOf(other.name) !== keyOf(name)) ? undefined : id;
}

/** What must be among the candidates, besides the stored id and whatever collides with the spec. */
export function soughtBy(object: Claimant, cluster: Cluster, hasOwn: boolean): { ids: string[]; owners: ObjectName[] } {
  const [former, giver] = [pendingMove(object), giverTo(object, cluster)];
  const offered = giver && offerTo(object, giver).id;
  const mayTake = !hasOwn && !object.isDeleting;
  const ids = [offered, mayTake && namedId(object), mayTake && keeperFor(object, cluster)?.id];
  return {
    ids: [...new Set(ids)].filter((id) => typeof id === 'string'),
    owners: [...(hasOwn ? [] : [object.name]), ...(former && !offered ? [former] : [])],
  };
}

interface Search {
  object: Claimant;
  cluster: Cluster;
  candidates: readonly Live[];
}

/** Picks the object's resource from what was read. `desired` is its spec, with the references resolved. */
export function find(
  object: Claimant,
  desired: TaggedSpec | undefined,
  candidates: readonly Live[],
  cluster: Cluster,
): Found {
  const search = { object, cluster, candidates };
  const id = storedId(object, cluster);
  const stored = withId(search, id);
  if (stored) return takenInExchange(search, stored) ?? returning(search, stored) ?? { type: 'own', live: stored };
  const absent: Found = { type: 'absent', lostId: id, notice: candidates.find((live) => live.id === id)?.notice };
  // Deleting an object must never reach a resource that it had not taken yet.
  return (object.isDeleting ? tagged(search, object.name) : discover(search, desired, id)) ?? absent;
}

function discover(search: Search, desired: TaggedSpec | undefined, lostId: string | undefined): Found | undefined {
  const { object, cluster, candidates } = search;
  const { kind, readOnly, directives } = object;
  const named = namedId(object) === lostId ? undefined : namedId(object);
  const live = withId(search, named);
  if (live) return { type: 'adoptable', live };
  if (named && (readOnly || directives.adoptionPolicy === 'adopt')) return undefined;
  const found =
    tagged(search, object.name) ?? offered(search) ?? returning(search, withId(search, keeperFor(object, cluster)?.id));
  if (found) return found;
  const rival = desired && candidates.find((other) => isLasting(other) && collides(kind, desired, other));
  return rival && { type: readOnly || directives.adoptionPolicy ? 'adoptable' : 'rival', live: rival };
}

function withId({ candidates }: Search, id: string | undefined): Live | undefined {
  return candidates.find((live) => live.id === id && live.phase !== 'gone');
}

function isLasting({ phase }: Live): boolean {
  return phase !== 'gone' && phase !== 'deleting';
}

function tagged({ cluster, candidates }: Search, name: ObjectName): Found | undefined {
  const owner = ownerOf(cluster.policy.cluster.id, name);
  const owned = candidates.filter((live) => isLasting(live) && live.tags[OWNER_TAG] === owner);
  const ids = [...new Set(owned.map(({ id }) => id))].sort();
  return ids.length > 1 ? { type: 'duplicates', ids, owner } : owned[0] && { type: 'own', live: owned[0] };
}

/** The resource that a pending move brings. */
function offered(search: Search): Found | undefined {
  const { object, cluster } = search;
  const [former, from] = [pendingMove(object), giverTo(object, cluster)];
  const { id, isFinal } = from ? offerTo(object, from) : {};
  const live = withId(search, id);
  if (id) return live ? { type: 'moved', live, from } : { type: 'unlisted', id };
  const found = former && !isFinal ? tagged(search, former) : undefined;
  return found?.type === 'own' ? { type: 'moved', live: found.live, from } : found;
}

/** For an object that has a resource and asks for another. */
function takenInExchange(search: Search, own: Live): Found | undefined {
  const found = search.object.readOnly ? undefined : offered(search);
  if (!found || (found.type === 'moved' && found.live.id === own.id)) return undefined;
  return successorOf(search.object, search.cluster) ? found : { type: 'occupied', own };
}

/**
 * Under Argo CD a reverted rename is pruned only after the former name is healthy again, and until then looks like the
 * reuse of that name. So the resource comes back once its keeper is known to go, and is only shared before.
 */
function returning({ object, cluster }: Search, live: Live | undefined): Found | undefined {
  const keeper = keeperFor(object, cluster);
  if (!live || keeper?.id !== live.id) return undefined;
  if (isLeaving(keeper) && !isLeaving(object)) return { type: 'moved', live, from: keeper };
  return object.id !== live.id || object.persisted.shared ? { type: 'shared', live, from: keeper } : undefined;
}
