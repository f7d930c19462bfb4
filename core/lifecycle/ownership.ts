import { ANNOTATION } from '../directives.ts';
import { displayName, HOLDER_TAG, keyOf, OWNER_TAG, ownerOf, type ObjectName } from '../identity.ts';
import type { Live, TaggedSpec } from '../kind.ts';
import { planContext } from '../plan/context.ts';
import type { Block } from '../plan/plan.ts';
import { planUpdate } from '../plan/planner.ts';
import { isLeaving, type Claimant, type Cluster } from './claimant.ts';
import { formerName, formerNames, heirOf, successorOf } from './moves.ts';
import type { Policy } from './policy.ts';

function ownedByAnother(message: string): Block {
  return { reason: 'OwnedByAnother', message };
}

/** The object that the owner tag names. */
export function ownerNamedBy({ tags }: Live): ObjectName | undefined {
  const [, namespace = '', kind = '', name = ''] = tags[OWNER_TAG]?.split('/') ?? [];
  return tags[OWNER_TAG] ? { kind, namespace, name } : undefined;
}

/** A shortened tag does not give the name, so its object may well exist. */
function mayExist(owner: ObjectName, cluster: Cluster): boolean {
  return owner.name.includes('=') || cluster.get(owner) !== undefined;
}

/** Set while another cluster holds the resource: then it may be read, but not changed or deleted. */
export function heldElsewhere({ cluster, takeOverFrom }: Policy, live: Live): Block | undefined {
  const holder = live.tags[HOLDER_TAG];
  if (!holder || holder === cluster.holder || takeOverFrom.includes(holder)) return undefined;
  const remedy = `To hand it over, start this controller with --take-over-from=${holder}.`;
  const message = `${live.id} is held by another cluster, which alone may change it. ${remedy}`;
  return { reason: 'HeldByAnotherCluster', message };
}

/** Set once the object's resource is meant for another object, even before that one has retagged it. */
export function movedAway(object: Claimant, cluster: Cluster): Block | undefined {
  if (!object.id || object.persisted.shared) return undefined;
  const heir = isLeaving(object) ? heirOf(object, cluster) : undefined;
  if (heir) return ownedByAnother(`The resource moves back to ${displayName(heir.name)}. Prune this object.`);
  const successor = successorOf(object, cluster);
  if (!successor || (isLeaving(successor) && !isLeaving(object))) return undefined;
  const remedy = `Delete this object, which leaves the resource alone. To undo the move, delete that one instead.`;
  return ownedByAnother(`The resource has moved to ${displayName(successor.name)}. ${remedy}`);
}

/** How the object comes by a resource. */
export interface Claim {
  live: Live;
  adopts?: boolean;
  /** The object that it moves from. */
  from?: Claimant;
}

/** Why the object may not have this resource, if it may not. */
export function refusedClaim(object: Claimant, claim: Claim, cluster: Cluster): Block | undefined {
  const { live, adopts, from } = claim;
  const isTaggedFor = (name: ObjectName): boolean => live.tags[OWNER_TAG] === ownerOf(cluster.policy.cluster.id, name);
  if (isTaggedFor(object.name)) return undefined;
  const isNew = object.id !== live.id;
  const givers = [...formerNames(object), ...(from ? [from.name, ...formerNames(from)] : [])];
  const neighbours = givers.filter(({ namespace }) => namespace === object.name.namespace);
  const willing = from ? [...neighbours, from.name] : neighbours;
  const barred = adopts || (isNew && neighbours.length === 0) ? barredAdoption(object, cluster.policy) : undefined;
  if (barred || object.readOnly) return barred;

  const owner = ownerNamedBy(live);
  const isHandedOver = willing.some(isTaggedFor);
  const refusal =
    owner && !isHandedOver && claimedByTag(object, live, { owner, isAsked: givers.some(isTaggedFor) }, cluster);
  if (refusal) return refusal;
  // An object that only observed has the id already, without ever having had the resource.
  if (!isNew && !object.persisted.adopted) return undefined;
  // A resource that ACK made has no owner tag, and one that is moving has an old one, so statuses count too.
  const exempt = [object.name, ...willing].map(keyOf);
  const other = cluster.withId(live.id).find(({ name, readOnly }) => !readOnly && !exempt.includes(keyOf(name)));
  return other && stillOwned(object, live, other.name);
}

function barredAdoption({ name: { namespace } }: Claimant, { adoptionNamespaces }: Policy): Block | undefined {
  if (adoptionNamespaces?.includes(namespace) ?? true) return undefined;
  const message = `Namespace ${namespace} may not adopt resources. An operator can add it to --adoption-namespaces.`;
  return { reason: 'AdoptionNotAllowed', message };
}

function claimedByTag(
  object: Claimant,
  live: Live,
  { owner, isAsked }: { owner: ObjectName; isAsked: boolean },
  cluster: Cluster,
): Block | undefined {
  const tag = live.tags[OWNER_TAG];
  const held = heldElsewhere(cluster.policy, live);
  if (held)
    return ownedByAnother(
      `${live.id} belongs to ${tag}, in another cluster, so it is left alone. Once that cluster is done with it, start this controller with --take-over-from=${live.tags[HOLDER_TAG]}.`,
    );
  // The same object under an earlier --cluster-id.
  if (keyOf(owner) === keyOf(object.name)) return undefined;
  const isOwnerGone = !mayExist(owner, cluster);
  const comesBack = isOwnerGone && object.id === live.id && tag === ownerOf(cluster.policy.cluster.id, owner);
  if (object.isDeleting || !(isAsked || comesBack || object.directives.adoptionPolicy))
    return ownedByAnother(
      `${live.id} now belongs to ${tag}, so it is left alone. Deleting this object will not touch it.`,
    );
  return isOwnerGone ? undefined : stillOwned(object, live, owner);
}

function stillOwned(object: Claimant, live: Live, owner: ObjectName): Block {
  return ownedByAnother(`${live.id} belongs to ${displayName(owner)}. ${howToTakeFrom(object, owner)}`);
}

function howToTakeFrom(object: Claimant, owner: ObjectName): string {
  if (owner.namespace === object.name.namespace && !formerName(object))
    return `If this object replaces that one, set ${ANNOTATION.movedFrom}: ${owner.name}, and remove that one.`;
  return `To free it, first give that object ${ANNOTATION.deletionPolicy}: retain, and then delete it.`;
}

/** Says that a resource is in the way, and advises an adoption only where that would work. */
export function nameConflict(object: Claimant, desired: TaggedSpec, rival: Live, cluster: Cluster): Block {
  const { kind, directives } = object;
  const tag = rival.tags[OWNER_TAG];
  const adopter = { ...object, directives: { ...directives, adoptionPolicy: 'adopt' as const } };
  const fits = planUpdate(kind, desired, rival, planContext()).blocks.every(
    ({ reason }) => reason !== 'FixedFieldChanged',
  );
  const adoption = `To adopt it instead, set the annotations ${ANNOTATION.adoptionPolicy}: adopt, ${ANNOTATION.adoptionFields}: '{"${kind.idField}": "${rival.id}"}' and ${ANNOTATION.deletionPolicy}: retain. It is then changed to match this spec.`;
  const other = fits ? (refusedClaim(adopter, { live: rival, adopts: true }, cluster)?.message ?? adoption) : '';
  const whose = tag ? `belongs to ${tag}` : 'was not created by this object';
  const message = `${rival.id} already has this name or range, and ${whose}, so it is left alone. Choose another. ${other}`;
  return { reason: 'NameConflict', message: message.trim() };
}
