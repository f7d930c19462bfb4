import type { Reporter } from '../../core/problems.ts';
import { groupedBy, listed, show, stableJson, type Path } from '../../core/values.ts';
import { annotationList, annotationPath } from '../annotations.ts';
import type { RenderedObject } from '../objects.ts';
import { lookUp, stringAt } from '../values.ts';

const GROUP_KEYS: Record<string, string | undefined> = {
  'networking.k8s.io/Ingress': 'alb.ingress.kubernetes.io/security-groups',
  '/Service': 'service.beta.kubernetes.io/aws-load-balancer-security-groups',
};
const ACL_KEY = 'alb.ingress.kubernetes.io/wafv2-acl-name';

/** One name in an annotation. */
interface Use {
  user: RenderedObject;
  path: Path;
  name: string;
}

/**
 * Reports the names on an Ingress or Service that seem meant for one of our objects, and that the AWS Load Balancer
 * Controller would not take for it. They are warnings, since AWS may hold something else by that name.
 */
export function checkLoadBalancer(user: RenderedObject, objects: readonly RenderedObject[], report: Reporter): void {
  const groupKey = GROUP_KEYS[`${user.group}/${user.kind}`];
  if (!groupKey) return;
  const usesOf = (key: string): Use[] =>
    annotationList(user.manifest, key).map((name) => ({ user, path: annotationPath(key), name }));
  const ofKind = (kind: string): RenderedObject[] => objects.filter((one) => one.managed?.spec && one.kind === kind);
  for (const use of usesOf(groupKey)) checkGroup(use, ofKind('SecurityGroup'), report);
  for (const use of usesOf(ACL_KEY)) checkWebAcl(use, ofKind('WebACL'), report);
}

function nameTagOf({ managed }: RenderedObject): string | undefined {
  return managed?.spec?.tags?.find(({ key }) => key === 'Name')?.value;
}

function awsNameOf({ manifest }: RenderedObject): string | undefined {
  return stringAt(manifest, 'spec', 'name');
}

function vpcOf({ managed, namespace, manifest }: RenderedObject): string {
  const reference = managed?.references.find(({ target }) => target.kind === 'VPC');
  return stableJson(
    reference ? [reference.namespace, reference.name] : (lookUp(manifest, ['spec', 'vpcID']) ?? namespace),
  );
}

function checkGroup(use: Use, groups: RenderedObject[], report: Reporter): void {
  const { path, name } = use;
  const tagged = groups.filter((group) => nameTagOf(group) === name);
  const meant = groups.find((group) => [group.name, awsNameOf(group)].includes(name));
  if (tagged.length === 0 && meant) {
    const tag = nameTagOf(meant);
    const message = `looks ${show(name)} up by the Name tag, and SecurityGroup ${meant.name} has ${tag ? show(tag) : 'none'}`;
    report.warn(path, message, tag ? `write ${tag}` : `give it the tag Name: ${name}`);
  }
  if (tagged.length > 0 && name.startsWith('sg-'))
    report.warn(path, `takes ${show(name)} for an id`, 'use a Name tag that does not begin with sg-');
  for (const namesakes of groupedBy(tagged, vpcOf).values()) {
    if (namesakes.length === 1) continue;
    const message = `attaches every group with the Name tag ${show(name)}: ${listed(namesakes.map((one) => one.name))}`;
    report.warn(path, message, 'give each its own');
  }
  checkWaves(use, tagged, report);
}

function checkWebAcl(use: Use, acls: RenderedObject[], report: Reporter): void {
  const { path, name } = use;
  const isRegional = ({ manifest }: RenderedObject): boolean => stringAt(manifest, 'spec', 'scope') === 'REGIONAL';
  const found = acls.filter((acl) => awsNameOf(acl) === name && isRegional(acl));
  const meant = acls.find((acl) => [acl.name, awsNameOf(acl)].includes(name));
  if (found.length > 0 || !meant) return checkWaves(use, found, report);
  if (isRegional(meant))
    report.warn(
      path,
      `takes the name in AWS, which WebACL ${meant.name} has in spec.name`,
      `write ${awsNameOf(meant)}`,
    );
  else report.warn(path, `takes a regional web ACL, and WebACL ${meant.name} is not one`, 'use one of scope REGIONAL');
}

function checkWaves({ user, path }: Use, targets: RenderedObject[], report: Reporter): void {
  for (const { kind, name, wave } of targets.filter((target) => target.wave >= user.wave)) {
    const message = `is applied in wave ${user.wave}, and so does not wait for ${kind} ${name} in wave ${wave}`;
    report.warn(path, message, `put this ${user.kind} in a later wave`);
  }
}
