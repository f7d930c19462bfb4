import { ANNOTATION } from '../directives.ts';
import { displayName, nameOfKey, OWNER_TAG } from '../identity.ts';
import type { Live, TaggedSpec } from '../kind.ts';
import type { Block } from '../plan/plan.ts';
import { phaseBlocks } from '../plan/planner.ts';
import type { PersistedState } from '../status.ts';
import { listed } from '../values.ts';
import { namedId, type Claimant, type Cluster } from './claimant.ts';
import type { Found } from './find.ts';
import { formerName, heirOf, moveRecord, successorOf, takersFrom, unsettledMove } from './moves.ts';
import { heldElsewhere, movedAway, nameConflict, refusedClaim } from './ownership.ts';
import { misplaced, type Location } from './place.ts';

export interface Keeping {
  action: 'update' | 'adopt' | 'move' | 'observe';
  live: Live;
  /** The object has the resource, but no call may be sent on it. */
  hold?: Block;
  /** What the object's status must say from now on. */
  persisted: PersistedState;
}

export type Decision =
  | Keeping
  | { action: 'create'; lostId?: string; persisted: PersistedState }
  | { action: 'delete'; live: Live }
  /** The object goes, and AWS is left alone. With no `because`, AWS has nothing of it. */
  | { action: 'retain'; because?: string }
  | { action: 'blocked'; block: Block };

/** What was learned of an object in AWS. */
export interface Evidence {
  found: Found;
  /** The spec with its references resolved. */
  desired?: TaggedSpec;
  location: Location;
}

export function blockedBy(block: Block): Decision {
  return { action: 'blocked', block };
}

/** The decision, if it needs no look at AWS. Otherwise `find` and `decide` follow. */
export function decideUnread(object: Claimant, cluster: Cluster): Decision | undefined {
  if (object.directives.paused)
    return blockedBy({ reason: 'Paused', message: `Paused. Remove the annotation ${ANNOTATION.paused} to resume.` });
  if (cluster.policy.mode === 'paused')
    return blockedBy({
      reason: 'Paused',
      message: 'The controller is paused for all objects. Set its mode to enforce to resume.',
    });
  if (!object.isDeleting) return refusedGuess(object);
  const heir = heirOf(object, cluster);
  if (heir && !heir.id) {
    // Once this object is gone, nothing would lead the heir to the resource.
    const message = `Waiting for ${displayName(heir.name)} to take ${object.id} back. See its conditions. If it is not meant to, remove ${ANNOTATION.movedFrom} here.`;
    return blockedBy({ reason: 'AwaitingTakeover', message });
  }
  const because = retentionOf(object, cluster);
  if (because) return { action: 'retain', because };
  const [taker] = object.id ? takersFrom(object, cluster) : [];
  if (!taker) return undefined;
  const message = `${displayName(taker.name)} names this object in ${ANNOTATION.movedFrom}, but has a resource of its own. To delete ${object.id}, remove that annotation. To keep it, set ${ANNOTATION.deletionPolicy}: retain here.`;
  return blockedBy({ reason: 'MoveRefused', message });
}

function refusedGuess(object: Claimant): Decision | undefined {
  const { from: [from] = [], leftTo } = unsettledMove(object) ?? {};
  if (!from || !leftTo) return undefined;
  const [giver, taker] = [nameOfKey(from).name, nameOfKey(leftTo).name];
  const keep = `${ANNOTATION.movedFrom}: ${object.name.name}`;
  const back =
    from === leftTo
      ? `To swap back, restore the swapped specs with each object naming itself, and let them name each other in a later commit.`
      : `To move back, set ${ANNOTATION.movedFrom}: ${taker} here, and ${keep} on ${giver}.`;
  const message = `This object took the resource of ${giver} and left its own to ${taker}. Removing ${ANNOTATION.movedFrom} does not undo that, so nothing is written. ${back} To keep the resource that it has now, and apply this spec to it, set ${keep} here.`;
  return blockedBy({ reason: 'MoveRefused', message });
}

/** Why deleting this object leaves its resource in AWS, if it does. */
export function retentionOf(object: Claimant, cluster: Cluster): string | undefined {
  const { directives, namespacePolicy } = object;
  if (directives.deletionProtection) return `${ANNOTATION.deletionProtection} is set`;
  if (object.readOnly) return 'it was only observed';
  const successor = successorOf(object, cluster);
  if (successor) return `it has moved to ${displayName(successor.name)}`;
  const heir = heirOf(object, cluster);
  if (heir) return `it came from ${displayName(heir.name)}, which is still there`;
  const policy = directives.deletionPolicy ?? namespacePolicy ?? cluster.policy.deletionPolicy;
  return policy === 'retain' ? 'its deletion policy is retain' : undefined;
}

/** What to do about an object. The controller acts on it; the dry run and both previews print it. */
export function decide(object: Claimant, evidence: Evidence, cluster: Cluster): Decision {
  const { found, desired = {}, location } = evidence;
  switch (found.type) {
    case 'duplicates': {
      const message = `${listed(found.ids)} all bear the owner tag ${found.owner}. Remove the tag from all but one.`;
      return blockedBy({ reason: 'DuplicateResources', message });
    }
    case 'unlisted': {
      const message = `${formerName(object)?.name}, named by ${ANNOTATION.movedFrom}, has ${found.id}, which AWS does not list in ${location.region}. Check the region, or remove the annotation.`;
      return blockedBy({ reason: 'AwaitingConsistency', message });
    }
    case 'occupied': {
      const message = `${ANNOTATION.movedFrom} asks for the resource of ${formerName(object)?.name}, but this object has ${found.own.id}, which nothing would look after. Remove the annotation, or name this object in that of another.`;
      return blockedBy({ reason: 'MoveRefused', message });
    }
    case 'rival':
      return blockedBy(nameConflict(object, desired, found.live, cluster));
    case 'absent':
      return object.isDeleting ? { action: 'retain' } : decideCreation(object, { ...evidence, found }, cluster);
    default:
      return (object.isDeleting ? decideDeletion : decideKeeping)(object, { ...evidence, found }, cluster);
  }
}

const ACTIONS: Partial<Record<Found['type'], Keeping['action']>> = { adoptable: 'adopt', moved: 'move' };

type With<Shape> = Evidence & { found: Extract<Found, Shape> };

function decideCreation(object: Claimant, evidence: With<{ type: 'absent' }>, cluster: Cluster): Decision {
  const { found, desired, location } = evidence;
  const block =
    movedAway(object, cluster) ??
    misplaced(object.kind, desired ?? object.directives.adoptionFields, location) ??
    refusedCreate(object, evidence);
  if (block) return blockedBy(block);
  const persisted = { move: moveRecord(object, cluster, { created: true }), shared: undefined };
  return { action: 'create', lostId: found.lostId, persisted };
}

function refusedCreate(object: Claimant, { found, location }: With<{ type: 'absent' }>): Block | undefined {
  const { kind, directives, persisted } = object;
  const { lostId, notice } = found;
  if (persisted.failure) return { reason: 'ResourceFailed', message: persisted.failure };
  const where = `in account ${location.account}, ${location.region}`;
  const mustExist = object.readOnly || directives.adoptionPolicy === 'adopt';
  if (lostId && (mustExist || kind.irreplaceable || persisted.adopted || directives.adopted)) {
    const remedy = `To use another, set ${ANNOTATION.adoptionPolicy}: adopt and name it in ${ANNOTATION.adoptionFields}. For a new one, delete the object and apply it again without such annotations.`;
    const message = `${lostId} no longer exists ${where}${notice ? ` (${notice})` : ''}, and is never replaced on its own. ${remedy}`;
    return { reason: 'ResourceNotFound', message };
  }
  const message = `There is no ${namedId(object) ?? 'such resource'} ${where}. Check ${ANNOTATION.adoptionFields} and the region.`;
  return mustExist ? { reason: 'ResourceNotFound', message } : undefined;
}

function decideKeeping(object: Claimant, { found, location }: With<{ live: Live }>, cluster: Cluster): Decision {
  const { live } = found;
  const adopts = found.type === 'adoptable';
  const { from } = found;
  const sharing = found.type === 'shared' && !object.readOnly ? sharedWith(found.from, live) : undefined;
  const block =
    (found.type === 'own' ? movedAway(object, cluster) : undefined) ??
    (sharing?.reason === 'OwnedByAnother' ? sharing : undefined) ??
    refusedClaim(object, { live, adopts, from }, cluster) ??
    misplaced(object.kind, live.spec, location);
  if (block) return blockedBy(block);
  const action = object.readOnly ? 'observe' : (ACTIONS[found.type] ?? 'update');
  const persisted = { ...inherited(object, found), move: recordOf(object, found, cluster), shared: sharing && true };
  return { action, live, hold: sharing ?? heldElsewhere(cluster.policy, live), persisted };
}

/** What is remembered of a resource goes with it. What was noted for a create that AWS refused says nothing of it. */
function inherited(object: Claimant, { type, live, from }: Extract<Found, { live: Live }>): PersistedState {
  if (live.id === object.id) return {};
  if (type === 'adoptable') return { adopted: true, ledger: undefined };
  if (type === 'own') return { adopted: undefined };
  const { adopted, ledger, applied } = from?.id === live.id ? from.persisted : {};
  return { adopted, ledger, applied };
}

/** An annotation alone must not make another namespace's object the heir of a resource. */
function recordOf(
  object: Claimant,
  { type, live }: Extract<Found, { live: Live }>,
  cluster: Cluster,
): PersistedState['move'] {
  const isProven = type === 'moved' || formerName(object)?.namespace === object.name.namespace;
  return moveRecord(object, cluster, { id: live.id, created: isProven ? undefined : true });
}

function sharedWith(keeper: Claimant, { id }: Live): Block {
  const remedy = unsettledMove(keeper)
    ? 'See its conditions.'
    : `If that rename was reverted, delete that object, which hands the resource back. If this object is meant to be new, remove ${ANNOTATION.movedFrom} from that one.`;
  const reason = keeper.isInGit ? 'OwnedByAnother' : 'AwaitingTakeover';
  return { reason, message: `${id} moved from this name to ${displayName(keeper.name)}. ${remedy}` };
}

function decideDeletion(
  object: Claimant,
  { found: { live }, location }: With<{ live: Live }>,
  cluster: Cluster,
): Decision {
  const { adopted, syncedGeneration } = object.persisted;
  if (heldElsewhere(cluster.policy, live)) return { action: 'retain', because: 'another cluster holds it' };
  if (refusedClaim(object, { live }, cluster)) return { action: 'retain', because: 'it belongs to another object' };
  if (adopted && syncedGeneration === undefined && !live.tags[OWNER_TAG])
    return { action: 'retain', because: 'its adoption was never completed' };
  const block =
    misplaced(object.kind, live.spec, location) ?? (live.phase === 'deleting' ? phaseBlocks(live)[0] : undefined);
  return block ? blockedBy(block) : { action: 'delete', live };
}
