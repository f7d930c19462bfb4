import type { ObjectName } from './identity.ts';
import { asSet, show } from './values.ts';

/** The VPC resource controller's kind that gives pods their own security groups. It takes ids only. */
export const POLICY = { group: 'vpcresources.k8s.aws', kind: 'SecurityGroupPolicy' } as const;

/** On a SecurityGroupPolicy: the SecurityGroups whose ids the controller keeps in it. */
export const POD_GROUPS = 'ackord/security-groups';

/** A SecurityGroup object, or the id of a group that no object stands for. */
export type PodGroup = ObjectName | string;

const GROUP_ID = /^sg-(?:[\da-f]{8}|[\da-f]{17})$/;
const OBJECT_NAME = /^(?:([a-z\d-]+)\/)?([a-z\d][a-z\d.-]*)$/;

/** Reads the annotation of a policy in this namespace. */
export function readPodGroups(text: string, namespace: string): { groups: PodGroup[] } | { error: string } {
  const groups: PodGroup[] = [];
  for (const entry of asSet(text.split(',').map((one) => one.trim())).filter(Boolean)) {
    const [, given = namespace, name] = OBJECT_NAME.exec(entry) ?? [];
    if (!name) return { error: `has ${show(entry)}, which is not a name, a namespace/name or a group's id` };
    groups.push(GROUP_ID.test(entry) ? entry : { kind: 'SecurityGroup', namespace: given, name });
  }
  return groups.length > 0 ? { groups } : { error: 'names no SecurityGroup' };
}

export function printPodGroups(groups: readonly PodGroup[], namespace: string): string {
  const textOf = (group: ObjectName): string =>
    group.namespace === namespace ? group.name : `${group.namespace}/${group.name}`;
  return groups.map((group) => (typeof group === 'string' ? group : textOf(group))).join(', ');
}
