import { keyOf, nameOfKey, OWNER_TAG } from '../../core/identity.ts';
import type { Kind, Live, TaggedSpec } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import { referencesOf } from '../../core/references.ts';
import { readSpec } from '../../core/spec.ts';
import type { KubeObject } from '../../kube/api.ts';
import { nameOf } from '../engine/objects.ts';
import type { Pass, Runtime } from '../engine/pass.ts';
import type { Store } from '../kube/store.ts';
import { isSharded, serves } from './assignment.ts';
import { listAfresh, type Listing } from './listing.ts';

// One process knows at once what its own passes have done. What another shard has done shows only in a status, and
// through a watch that may lag.

/** No pass of this shard will note them, and a deletion here may wait for that object. */
export function noteReferencesOf({ catalog }: Runtime, kind: Kind, object: KubeObject): void {
  const from = nameOf(object);
  const { spec } = readSpec<TaggedSpec>(kind, object.spec, { stored: true });
  const references = spec ? referencesOf(kind, spec, from.namespace) : [];
  catalog.noteReferences(
    from,
    references.map(({ target, namespace, name }) => ({ kind: target.kind, namespace, name })),
  );
}

/** Whether another shard may still be writing for an earlier version of its object, or AWS may not show that yet. */
export function mayLagElsewhere({ metadata, status }: KubeObject): boolean {
  return status?.observedGeneration !== metadata.generation || status?.ackord?.readsMayLag === true;
}

/** Reads what other shards may have done in a move that this object shares in. Each stores an id before it retags. */
export async function catchUpOnMoves(pass: Pass): Promise<void> {
  const { runtime, store, object } = pass;
  const { catalog, kube, settings } = runtime;
  const partners = catalog.movePartnersOf(object).filter((partner) => !serves(settings.shards, partner));
  for (const latest of await Promise.all(partners.map(({ metadata }) => kube.get(store.resource, metadata))))
    if (latest) store.remember(latest);
  await catchUpOnReleases(pass);
}

/** Another shard may have scheduled the release of an address that this object wants. */
export async function catchUpOnReleases({ runtime: { releases, settings }, kind }: Pass): Promise<void> {
  if (isSharded(settings.shards) && releases?.covers(kind)) await releases.load();
}

/**
 * Call it as the object decides to take a resource, and the function that it returns once the id is in its status. That
 * tells whether an object has stored the id which the decision did not know of. Of two that race, the later sees the earlier.
 */
export function watchForRivals(pass: Pass, { id, tags }: Live): () => Promise<boolean> {
  const { runtime, name, readOnly, context } = pass;
  const isTaken = tags[OWNER_TAG] === context.identityTags[OWNER_TAG];
  if (!isSharded(runtime.settings.shards) || readOnly || isTaken) return () => Promise.resolve(false);
  const known = new Set([name, ...runtime.catalog.withId(id).map(nameOf)].map(keyOf));
  return async () => {
    const { objects } = await listAfresh(runtime, pass);
    return [...objects].some(([key, { managedId }]) => managedId === id && !known.has(key));
  };
}

/**
 * Set while this shard's watches have yet to show an edit to one of these kinds. Another shard may have acted on that
 * edit already, so the old spec, though it says that it is synced, is no longer in force.
 */
export async function awaitWatches({ runtime, transient }: Pass, kinds: readonly string[]): Promise<Block | undefined> {
  if (!isSharded(runtime.settings.shards) || transient.hasSeenOtherShards) return undefined;
  const related = [...new Set(kinds)].flatMap((kind) => runtime.catalog.kinds.get(kind) ?? []);
  const lags = await Promise.all(related.map(async (one) => isBehind(one.store, await listAfresh(runtime, one))));
  const behind = related.find((_, index) => lags[index]);
  transient.hasSeenOtherShards = !behind;
  if (!behind) return undefined;
  const message = `Waiting for this shard's watch of ${behind.store.resource.plural} to catch up with the cluster. If it does not, see the shard's log.`;
  return { reason: 'AwaitingConsistency', message };
}

function isBehind(store: Store, { version, objects }: Listing): boolean {
  const hasGone = (object: KubeObject): boolean =>
    Number(object.metadata.resourceVersion) <= version && !objects.has(keyOf(nameOf(object)));
  const isUnseen = [...objects].some(([key, { uid, generation }]) => {
    const seen = store.get(nameOfKey(key))?.metadata;
    return !seen || seen.uid !== uid || (seen.generation ?? 0) < generation;
  });
  return isUnseen || [...store.values()].some(hasGone);
}
