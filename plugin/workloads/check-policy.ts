import { POD_GROUPS, readPodGroups } from '../../core/pod-groups.ts';
import type { Reporter } from '../../core/problems.ts';
import { sameValue, type Fields } from '../../core/values.ts';
import { annotationList, annotationOf, annotationPath, ARGO, hookPhases } from '../annotations.ts';
import type { RenderedObject } from '../objects.ts';
import { fieldsAt, listAt, lookUp } from '../values.ts';
import { podGroupsOf } from './policies.ts';

const PATH = annotationPath(POD_GROUPS);
const SKIPPED = "so it is skipped, and its pods get the node's groups";

/** Reports what would leave the pods of a SecurityGroupPolicy without their groups. */
export function checkPolicy(policy: RenderedObject, objects: readonly RenderedObject[], report: Reporter): void {
  const { manifest, namespace } = policy;
  const spec = fieldsAt(manifest, 'spec');
  const asked = annotationOf(manifest, POD_GROUPS);
  if (asked === undefined) return checkUnfilled(manifest, report);

  const reading = readPodGroups(asked, namespace);
  if ('error' in reading) report.error(PATH, reading.error, 'separate the names with commas');
  if ('securityGroups' in spec && !sameValue(spec.securityGroups, {})) {
    const fix = `remove it, and list any other id in ${POD_GROUPS}`;
    report.error(['spec', 'securityGroups'], 'would undo the ids that the controller fills in', fix);
  }
  if (!spec.podSelector && !spec.serviceAccountSelector)
    report.error(['spec'], `has no selector, ${SKIPPED}`, 'add podSelector or serviceAccountSelector');
  if (annotationList(manifest, ARGO.syncOptions).includes('Replace=true'))
    report.error(annotationPath(ARGO.syncOptions), 'Replace=true would drop the ids on each sync', 'remove it');
  if (hookPhases(manifest).some((phase) => phase !== 'Skip')) {
    const message = 'make this a hook, and pods that start while Argo CD replaces it do not get their groups';
    report.warn(['metadata', 'annotations'], message, 'remove the hook: the render puts the policy before its pods');
  }
  checkNames(policy, objects, report);
  const early = objects.find((object) => selects(policy, object) && !isAppliedAfter(object, policy));
  if (!early) return;
  const message = `does not come before ${early.kind} ${early.name}, whose pods may start without their groups`;
  report.warn(annotationPath(ARGO.wave), message, `apply that in the Sync phase, in a wave after ${policy.wave}`);
}

function isAppliedAfter({ manifest, wave }: RenderedObject, policy: RenderedObject): boolean {
  const phases = hookPhases(manifest);
  if (phases.includes('PreSync')) return false;
  return wave > policy.wave || (phases.length > 0 && !phases.includes('Sync'));
}

/** A warning, since an admission webhook or another controller may add the ids. */
function checkUnfilled(manifest: Fields, report: Reporter): void {
  if (listAt(manifest, 'spec', 'securityGroups', 'groupIds').length > 0) return;
  report.warn(['spec'], `has no groups, ${SKIPPED}`, `name SecurityGroups in the annotation ${POD_GROUPS}`);
}

/** A group that is not here may be in another source, so only a name in AWS that stands for an object's is reported. */
function checkNames(policy: RenderedObject, objects: readonly RenderedObject[], report: Reporter): void {
  for (const { kind, namespace, name } of podGroupsOf(policy)) {
    const present = objects.filter((one) => one.managed && one.kind === kind && one.namespace === namespace);
    const meant = present.find(({ manifest }) => lookUp(manifest, ['spec', 'name']) === name);
    if (meant && !present.some((one) => one.name === name))
      report.warn(PATH, `names ${kind} ${name}, which is not in this source`, `did you mean ${meant.name}?`);
  }
}

/** False for a policy that selects by more than `matchLabels`, as its choice is not known here. */
function selects(policy: RenderedObject, { kind, namespace, manifest }: RenderedObject): boolean {
  const spec = fieldsAt(policy.manifest, 'spec');
  const isNarrowed = spec.serviceAccountSelector || listAt(spec, 'podSelector', 'matchExpressions').length > 0;
  if (isNarrowed || namespace !== policy.namespace) return false;
  const template =
    lookUp(manifest, ['spec', 'template']) ?? lookUp(manifest, ['spec', 'jobTemplate', 'spec', 'template']);
  const pod = kind === 'Pod' ? manifest : template;
  if (listAt(pod, 'spec', 'containers').length === 0) return false;
  const labels = fieldsAt(pod, 'metadata', 'labels');
  return Object.entries(fieldsAt(spec, 'podSelector', 'matchLabels')).every(([key, value]) => labels[key] === value);
}
