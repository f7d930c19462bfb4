import type { KubeObject } from '../../kube/api.ts';
import { conditionOf, isDeleting, SYNCED } from './objects.ts';

/** Whether this generation has converged at some time, so that whatever keeps it unsynced now is no part of a commit. */
export function hasNoEdit(object: KubeObject): boolean {
  return !isDeleting(object) && object.status?.ackord?.syncedGeneration === object.metadata.generation;
}

/** Its status still holds what it converged to, so others may go on using it. */
export function isPausedWithNoEdit(object: KubeObject): boolean {
  return conditionOf(object, SYNCED)?.reason === 'Paused' && hasNoEdit(object);
}
