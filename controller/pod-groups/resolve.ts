import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import { displayName, type ObjectName } from '../../core/identity.ts';
import type { Block } from '../../core/plan/plan.ts';
import { POD_GROUPS, readPodGroups } from '../../core/pod-groups.ts';
import { asSet, sameValue } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import { conditionOf, idOf, isDeleting, isSynced } from '../engine/objects.ts';
import type { Settings } from '../engine/settings.ts';
import { isPausedWithNoEdit } from '../engine/unapplied.ts';

/** A policy with no id is skipped, and its pods get the node's groups. With an id that EC2 refuses, they cannot start. */
export const NOT_READY = 'sg-not-ready';

export interface Request {
  namespace: string;
  /** The text of the annotation. */
  asked: string;
  /** The ids that the policy holds now. */
  held: string[];
}

export interface Resolution {
  ids: string[];
  block?: Block;
}

interface Context {
  catalog: { get(name: ObjectName): KubeObject | undefined };
  settings: Pick<Settings, 'crossNamespaceReferences' | 'mode'>;
}

/** A pod keeps the groups that it started with, so the list changes only as a whole, and never to an empty one. */
export function resolve(request: Request, context: Context): Resolution {
  const reading = readPodGroups(request.asked, request.namespace);
  if ('error' in reading)
    return blocked(request, { reason: 'InvalidSpec', message: `${POD_GROUPS} ${reading.error}.` });
  const results = reading.groups.map((group) => (typeof group === 'string' ? group : idFor(group, request, context)));
  const blocks = results.filter((result) => typeof result !== 'string');
  const block = blocks.find(({ reason }) => reason !== 'ReferenceNotReady' && reason !== 'ReferenceNotFound');
  if (blocks[0]) return blocked(request, block ?? blocks[0]);
  const ids = asSet(results as string[]);
  if (context.settings.mode === 'paused' && !sameValue(ids, request.held))
    return blocked(request, { reason: 'Paused', message: 'The controller is paused for all objects.' });
  return { ids };
}

export function blocked({ held }: Request, block: Block): Resolution {
  return { ids: held.length > 0 ? held : [NOT_READY], block };
}

function idFor(name: ObjectName, { namespace, held }: Request, { catalog, settings }: Context): string | Block {
  const title = displayName(name);
  if (name.namespace !== namespace && !settings.crossNamespaceReferences) {
    const message = `${title} is in another namespace, which --enable-cross-namespace=false forbids.`;
    return { reason: 'ReferenceNotAllowed', message };
  }
  const group = catalog.get(name);
  if (!group || isDeleting(group)) {
    const message = `${title} ${group ? 'is being deleted' : 'does not exist'}. Create it, or take it out of ${POD_GROUPS}.`;
    return { reason: 'ReferenceNotFound', message };
  }
  const id = idOf(securityGroup, group);
  if (id && (held.includes(id) || isSynced(group) || isPausedWithNoEdit(group))) return id;
  // Argo CD fails a wave only once nothing in it is Progressing.
  const isCurrent = group.status?.observedGeneration === group.metadata.generation;
  const stall = conditionOf(group, 'Stalled');
  return isCurrent && stall?.status === 'True'
    ? { reason: 'ResourceFailed', message: `${title} needs attention: ${stall.reason}. See its conditions.` }
    : { reason: 'ReferenceNotReady', message: `Waiting for ${title} to be synced.` };
}
