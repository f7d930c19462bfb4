import { shapesLoadBalancers } from '../../core/alb/ingress.ts';
import { loadBalancersOf, type LoadBalancer } from '../../core/alb/load-balancers.ts';
import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import type { Entry } from '../../core/ec2/security-group/entries.ts';
import { compact, sameValue } from '../../core/values.ts';
import { fieldsAt } from '../../plugin/values.ts';
import { finding, type Topic } from '../findings.ts';
import type { SideObject, Sides } from '../pairs.ts';
import { mergeEffects, type Effects } from '../report.ts';
import type { ChangeSet } from '../change-set.ts';
import { lossFindings, openingFindings, trafficOf } from './flows.ts';
import { flowsOf } from './groups.ts';
import { explainQuotas } from './quotas.ts';

export function loadBalancersIn(objects: readonly SideObject[]): LoadBalancer[] {
  return loadBalancersOf(
    objects
      .filter(({ manifest }) => shapesLoadBalancers(manifest))
      .map(({ manifest, namespace }) => ({ ...manifest, metadata: { ...fieldsAt(manifest, 'metadata'), namespace } })),
  );
}

/** What the AWS Load Balancer Controller will ask of the security group of each ALB. */
export function explainLoadBalancers(sides: Sides, changeSet: ChangeSet): Partial<Effects> {
  const byName = (objects: SideObject[]): Map<string, LoadBalancer> =>
    new Map(loadBalancersIn(objects).map((balancer) => [balancer.name, balancer]));
  const [earlier, later] = [
    byName(sides.base),
    byName([...sides.base.filter(({ orphaned }) => orphaned), ...sides.head]),
  ];
  const lists = new Set(changeSet.changed(managedPrefixList).map(({ id }) => id));
  const essenceOf = (balancer?: LoadBalancer): unknown => balancer && { ...balancer, members: undefined };
  const explained = [...new Map([...earlier, ...later])].flatMap(([name, latest]) => {
    const [before, after] = [earlier.get(name), later.get(name)];
    const isSame =
      sameValue(essenceOf(before), essenceOf(after)) && !after?.entries?.some(({ peer }) => lists.has(peer));
    return isSame ? [] : explain(topicOf(latest, sides), before, after, changeSet);
  });
  return mergeEffects(explained);
}

function topicOf({ name, members: [first] }: LoadBalancer, { head, cluster }: Sides): Topic {
  const object = head.find(
    (other) => other.kind === 'Ingress' && other.namespace === first?.namespace && other.name === first.name,
  );
  const named =
    first && !first.groupName
      ? { kind: 'Ingress', namespace: first.namespace, name: first.name }
      : { kind: 'IngressGroup', namespace: '', name };
  return { named: compact({ ...named, cluster }), origin: object?.originOf() };
}

function explain(
  topic: Topic,
  before: LoadBalancer | undefined,
  after: LoadBalancer | undefined,
  changeSet: ChangeSet,
): Partial<Effects> {
  if (!after) {
    const deletion = finding('resource-deleted', topic, 'is removed, which deletes its load balancer.');
    return { loadBalancers: [{ ...topic.named, ingresses: [], rules: [] }], findings: [deletion] };
  }
  if (after.problems.length > 0) {
    const refusal = (problem: string): string => `cannot be built, so its load balancer stays as it is: ${problem}.`;
    return { findings: after.problems.map((problem) => finding('load-balancer-invalid', topic, refusal(problem))) };
  }
  const ingresses = after.members.map(({ namespace, name }) => `${namespace}/${name}`);
  const loadBalancers = [{ ...topic.named, ingresses, rules: after.entries?.map(({ key }) => key) ?? null }];
  const isReplaced = before !== undefined && before.internetFacing !== after.internetFacing;
  const replacement = 'changes its scheme, which deletes its load balancer and creates another.';
  const findings = isReplaced ? [finding('resource-deleted', topic, replacement)] : [];
  const earlier = (isReplaced ? undefined : before?.entries) ?? [];
  return mergeEffects([{ loadBalancers, findings }, explainRules(topic, earlier, after, changeSet)]);
}

function explainRules(
  topic: Topic,
  before: Entry[],
  { entries: after, internetFacing }: LoadBalancer,
  changeSet: ChangeSet,
): Partial<Effects> {
  if (!after) return {};
  const flows = { before: flowsOf(before, 'before', changeSet), after: flowsOf(after, 'after', changeSet) };
  const traffic = trafficOf(topic.named, { direction: 'ingress', ...flows }).map((row) =>
    internetFacing ? row : { ...row, internet: false, note: 'internal load balancer' },
  );
  const findings = [...openingFindings(topic, traffic), ...lossFindings(topic, traffic)];
  return mergeEffects([
    { traffic, findings },
    explainQuotas(topic, { direction: 'ingress', before, after }, changeSet),
  ]);
}
