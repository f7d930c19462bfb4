import { createsResource } from '../../core/fit/declared.ts';
import type { Reporter } from '../../core/problems.ts';
import { groupedBy, listed, show, stableJson, type Path } from '../../core/values.ts';
import { annotationList, annotationPath } from '../annotations.ts';
import type { RenderedObject } from '../objects.ts';
import { lookUp, stringAt } from '../values.ts';
import { groupsKeyOf, nameTagOf } from './load-balancers.ts';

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
  const groupKey = groupsKeyOf(user);
  if (!groupKey) return;
  const usesOf = (key: string): Use[] =>
    annotationList(user.manifest, key).map((name) => ({ user, path: annotationPath(key), name }));
  const ofKind = (kind: string): RenderedObject[] => objects.filter((one) => one.managed?.spec && one.kind === kind);
  for (const use of usesOf(groupKey)) checkGroup(use, ofKind('SecurityGroup'), report);
  for (const use of usesOf(ACL_KEY)) checkWebAcl(use, ofKind('WebACL'), report);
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
  const tagged = groups.filter((group) => nameTagOf(group.managed?.spec) === name);
  const meant = groups.find((group) => [group.name, awsNameOf(group)].includes(name));
  // An adopted group keeps the tags that it came with, which may include this name.
  if (tagged.length === 0 && meant?.managed && createsResource(meant.managed.directives)) {
    const tag = nameTagOf(meant.managed.spec);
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

/** In the same wave there is no harm: a name that finds nothing fails the deploy, which is tried again. */
function checkWaves({ user, path }: Use, targets: RenderedObject[], report: Reporter): void {
  for (const { kind, name, wave } of targets.filter((target) => target.wave > user.wave)) {
    const message = `is applied in wave ${user.wave}, which may never finish, as ${kind} ${name} comes in wave ${wave}`;
    report.warn(path, message, `put this ${user.kind} in a later wave`);
  }
}
