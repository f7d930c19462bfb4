import { keyOf } from '../../core/identity.ts';
import { claimantOf } from '../../core/lifecycle/claimant.ts';
import { perObject } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import type { WatchedKind } from '../engine/catalog.ts';
import { idOf, nameOf } from '../engine/objects.ts';
import type { Runtime } from '../engine/pass.ts';
import type { Store } from '../kube/store.ts';
import { freshRead } from './fresh-read.ts';
import { namespacesToWatch } from '../engine/settings.ts';

/** What the API server has of one kind. It stays out of the store, where it could bring back an object that has gone since. */
export interface Listing {
  /** Every change up to this resource version shows. */
  version: number;
  /** By key. `managedId` is absent for an object that only reads its resource. */
  objects: Map<string, { uid?: string; generation: number; managedId?: string }>;
}

const readers = perObject<Store, { read?: () => Promise<Listing> }>(() => ({}));

/** A listing that began after this call. */
export function listAfresh(runtime: Runtime, watched: WatchedKind): Promise<Listing> {
  return (readers(watched.store).read ??= freshRead(() => list(runtime, watched)))();
}

async function list({ kube, settings }: Runtime, { adapter: { kind }, store }: WatchedKind): Promise<Listing> {
  const { labelSelector } = settings;
  const objects: Listing['objects'] = new Map();
  const note = (object: KubeObject): void => {
    const { uid, generation = 0 } = object.metadata;
    const managedId = claimantOf(kind, object).readOnly ? undefined : idOf(kind, object);
    objects.set(keyOf(nameOf(object)), { uid, generation, managedId });
  };
  const namespaces = namespacesToWatch(settings);
  const lists = namespaces.map((namespace) => kube.list(store.resource, { namespace, labelSelector }, note));
  return { version: Math.min(...(await Promise.all(lists)).map(Number)), objects };
}
