import type { Tags } from './kind.ts';
import { digest } from './values.ts';

export const OWNER_TAG = 'ackord/owner';
export const HOLDER_TAG = 'ackord/holder';

const MAX_TAG_VALUE_LENGTH = 256;

export interface ObjectName {
  kind: string;
  namespace: string;
  name: string;
}

/** `id` is the name that a rebuilt cluster keeps. `holder` is the UID of kube-system, which it does not. */
export interface ClusterIdentity {
  id: string;
  holder: string;
}

export function ownerOf(clusterId: string, { namespace, kind, name }: ObjectName): string {
  const owner = `${clusterId}/${namespace}/${kind}/${name}`;
  if (owner.length <= MAX_TAG_VALUE_LENGTH) return owner;
  // An object's name cannot hold `=`, so a shortened owner never equals a plain one.
  const suffix = `=${digest(owner)}`;
  return owner.slice(0, MAX_TAG_VALUE_LENGTH - suffix.length) + suffix;
}

export function identityTags(cluster: ClusterIdentity, object: ObjectName): Tags {
  return { [OWNER_TAG]: ownerOf(cluster.id, object), [HOLDER_TAG]: cluster.holder };
}

export function displayName({ kind, namespace, name }: ObjectName): string {
  return `${kind} ${namespace}/${name}`;
}

export function keyOf({ kind, namespace, name }: ObjectName): string {
  return `${kind}/${namespace}/${name}`;
}

export function nameOfKey(key: string): ObjectName {
  const [kind = '', namespace = '', name = ''] = key.split('/');
  return { kind, namespace, name };
}
