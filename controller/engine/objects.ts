import type { ObjectName } from '../../core/identity.ts';
import { API_VERSION, groupOf, type Kind } from '../../core/kind.ts';
import type { Condition } from '../../core/status.ts';
import type { KubeObject, Resource } from '../../kube/api.ts';

export const SYNCED = 'ACK.ResourceSynced';

export function resourceOf(kind: Kind): Resource {
  return { apiVersion: `${groupOf(kind)}/${API_VERSION}`, plural: kind.plural };
}

export function nameOf({ kind, metadata: { namespace = '', name } }: KubeObject): ObjectName {
  return { kind, namespace, name };
}

export { keyOf, nameOfKey } from '../../core/identity.ts';

export function idOf(kind: Kind, object: KubeObject | undefined): string | undefined {
  return (object?.status?.[kind.idField] as string | undefined) || undefined;
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

export function isDeleting(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

/** Whether the status says that this very generation has converged. */
export function isSynced(object: KubeObject): boolean {
  const isCurrent = object.status?.observedGeneration === object.metadata.generation;
  return isCurrent && !isDeleting(object) && conditionOf(object, SYNCED)?.status === 'True';
}
