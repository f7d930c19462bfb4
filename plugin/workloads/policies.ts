import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import type { ObjectName } from '../../core/identity.ts';
import { groupOf } from '../../core/kind.ts';
import { POD_GROUPS, POLICY, printPodGroups, readPodGroups, type PodGroup } from '../../core/pod-groups.ts';
import { annotate, annotationOf } from '../annotations.ts';
import type { RenderedObject } from '../objects.ts';
import { fieldsAt, stringAt } from '../values.ts';

const FILLED_SUFFIX = '-ackord';

type GroupName = ObjectName & { group: string };

export function isPolicy({ group, kind }: RenderedObject): boolean {
  return group === POLICY.group && kind === POLICY.kind;
}

/** Whether this is a SecurityGroupPolicy whose ids the controller fills in. */
export function isFilledPolicy(object: RenderedObject): boolean {
  return isPolicy(object) && annotationOf(object.manifest, POD_GROUPS) !== undefined;
}

/**
 * Applied over a policy with pasted ids, a filled one would take those out, and pods would get the node's groups until
 * the controller answers. Under a name of its own it is a second object, and the first is pruned once this has its ids.
 */
export function setApartFromPasted(policy: RenderedObject): void {
  const name = stringAt(policy.manifest, 'metadata', 'name');
  if (!name || name.endsWith(FILLED_SUFFIX)) return;
  policy.name = name + FILLED_SUFFIX;
  policy.manifest.metadata = { ...fieldsAt(policy.manifest, 'metadata'), name: policy.name };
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
