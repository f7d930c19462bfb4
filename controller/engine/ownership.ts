import { ANNOTATION, observesOnly, readDirectives } from '../../core/directives.ts';
import { displayName, HOLDER_TAG, OWNER_TAG, ownerOf } from '../../core/identity.ts';
import type { Live } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import { hasStatus, type KubeObject } from '../../kube/api.ts';
import { formerName } from './locate.ts';
import { idOf, isDeleting, keyOf, nameOf } from './objects.ts';
import type { Pass } from './pass.ts';

function ownedByAnother(message: string): Block {
  return { reason: 'OwnedByAnother', message };
}

/** Set while another cluster holds the resource: then it may be read, but not changed or deleted. */
export function heldElsewhere({ runtime: { settings } }: Pass, live: Live): Block | undefined {
  const holder = live.tags[HOLDER_TAG];
  if (!holder || holder === settings.cluster.holder || settings.takeOverFrom.includes(holder)) return undefined;
  const remedy = `To hand it over, start this controller with --take-over-from=${holder}.`;
  return {
    reason: 'HeldByAnotherCluster',
    message: `${live.id} is held by another cluster, which alone may change it. ${remedy}`,
  };
}

/** Set once another object has said that it replaces this one, even before it has retagged the resource. */
export function movedAway({ runtime, name }: Pass): Block | undefined {
  const successor = runtime.catalog.successorOf(name);
  if (!successor) return undefined;
  const remedy = `Delete this object, which leaves the resource alone, or remove ${ANNOTATION.movedFrom} from that one.`;
  return ownedByAnother(`The resource has moved to ${displayName(nameOf(successor))}. ${remedy}`);
}

/** Why the object may not have this resource, if it may not. */
export async function refusedClaim(pass: Pass, live: Live, adopting: boolean): Promise<Block | undefined> {
  const { runtime, name, directives } = pass;
  const owner = live.tags[OWNER_TAG];
  if (owner === ownerOf(runtime.settings.cluster.id, name)) return undefined;
  const former = formerName(pass);
  const movesWithinNamespace = former?.namespace === name.namespace;
  const isNew = idOf(pass.kind, pass.object) !== live.id;
  const barred = adopting || (isNew && !movesWithinNamespace) ? barredAdoption(pass) : undefined;
  if (barred || pass.readOnly) return barred;
  // An object that only observed has the id already, without ever having had the resource.
  if (!owner) return isNew || pass.persisted.adopted ? claimedInStatus(pass, live) : undefined;

  const isMoved = former !== undefined && owner === ownerOf(runtime.settings.cluster.id, former);
  if (isMoved && movesWithinNamespace) return undefined;
  return claimedByTag(pass, live, { owner, asked: isMoved || directives.adoptionPolicy !== undefined });
}

function barredAdoption({ runtime, name: { namespace } }: Pass): Block | undefined {
  if (runtime.settings.adoptionNamespaces?.includes(namespace) ?? true) return undefined;
  const message = `Namespace ${namespace} may not adopt resources. An operator can add it to --adoption-namespaces.`;
  return { reason: 'AdoptionNotAllowed', message };
}

/** A resource that ACK made has no owner tag, but may be in another object's status. */
function claimedInStatus(pass: Pass, live: Live): Block | undefined {
  const former = formerName(pass);
  const exempt = [pass.name, ...(former?.namespace === pass.name.namespace ? [former] : [])].map(keyOf);
  const manages = (other: KubeObject): boolean => {
    const { directives } = readDirectives(pass.kind, other.metadata.annotations);
    return !exempt.includes(keyOf(nameOf(other))) && !directives.readOnly && !observesOnly(directives, other.spec);
  };
  const other = pass.runtime.catalog.withId(live.id).find(manages);
  return other && stillOwned(live, displayName(nameOf(other)));
}

async function claimedByTag(
  pass: Pass,
  live: Live,
  { owner, asked }: { owner: string; asked: boolean },
): Promise<Block | undefined> {
  const [, namespace = '', kind = '', name = ''] = owner.split('/');
  if (heldElsewhere(pass, live))
    return ownedByAnother(`${live.id} belongs to ${owner}, in another cluster, so it is left alone.`);
  // The same object under an earlier --cluster-id.
  if (keyOf({ kind, namespace, name }) === keyOf(pass.name)) return undefined;
  if (!asked || isDeleting(pass.object))
    return ownedByAnother(
      `${live.id} now belongs to ${owner}, so it is left alone. Deleting this object will not touch it.`,
    );
  // A shortened tag does not give the name, and an object that cannot be read may well exist.
  const mayExist =
    name.includes('=') ||
    (await pass.runtime.kube.get(pass.store.resource, { namespace, name }).catch((error: unknown) => {
      if (hasStatus(error, 403)) return true;
      throw error;
    }));
  return mayExist ? stillOwned(live, displayName({ kind, namespace, name })) : claimedInStatus(pass, live);
}

function stillOwned(live: Live, other: string): Block {
  return ownedByAnother(
    `${live.id} belongs to ${other}. To free it, delete that object with ${ANNOTATION.deletionPolicy}: retain.`,
  );
}
