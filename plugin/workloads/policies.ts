import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import type { ObjectName } from '../../core/identity.ts';
import { groupOf } from '../../core/kind.ts';
import { POD_GROUPS, POLICY, printPodGroups, readPodGroups, type PodGroup } from '../../core/pod-groups.ts';
import { annotate, annotationOf } from '../annotations.ts';
import type { RenderedObject } from '../objects.ts';

type GroupName = ObjectName & { group: string };

export function isPolicy({ group, kind }: RenderedObject): boolean {
  return group === POLICY.group && kind === POLICY.kind;
}

/** Whether this is a SecurityGroupPolicy whose ids the controller fills in. */
export function isFilledPolicy(object: RenderedObject): boolean {
  return isPolicy(object) && annotationOf(object.manifest, POD_GROUPS) !== undefined;
}

function entriesOf(object: RenderedObject): PodGroup[] {
  if (!isFilledPolicy(object)) return [];
  const reading = readPodGroups(annotationOf(object.manifest, POD_GROUPS) ?? '', object.namespace);
  return 'groups' in reading ? reading.groups : [];
}

function withGroup(name: ObjectName): GroupName {
  return { ...name, group: groupOf(securityGroup) };
}

/** The SecurityGroups that a policy names. Any other object has none. */
export function podGroupsOf(object: RenderedObject): GroupName[] {
  return entriesOf(object).flatMap((entry) => (typeof entry === 'string' ? [] : withGroup(entry)));
}

export function renamePodGroups(object: RenderedObject, nameOf: (target: GroupName) => string): void {
  const entries = entriesOf(object).map((entry) =>
    typeof entry === 'string' ? entry : { ...entry, name: nameOf(withGroup(entry)) },
  );
  if (entries.length > 0) annotate(object.manifest, POD_GROUPS, printPodGroups(entries, object.namespace));
}
