import { hasStatus, type Address, type KubeObject, type Resource } from '../../kube/api.ts';
import { Store, type StoreOptions } from './store.ts';

export const CONFIG_MAPS: Resource = { apiVersion: 'v1', plural: 'configmaps' };

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

export type Watching<T> = Omit<StoreOptions<T>, 'selections'>;

/** A store of one object, which RBAC can grant by name. */
export function storeOfOne<T extends KubeObject>(
  resource: Resource,
  { namespace, name }: Address,
  options: Watching<T>,
): Store<T> {
  return new Store(resource, { ...options, selections: [{ namespace, fieldSelector: `metadata.name=${name}` }] });
}

/** False when RBAC forbids the listing. */
export async function isPermitted(listing: Promise<unknown>): Promise<boolean> {
  try {
    await listing;
    return true;
  } catch (error) {
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}
