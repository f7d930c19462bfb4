import { FLEET_CONFIG_MAP } from '../../controller/operations/fleet.ts';
import { ACCOUNT_MAP, TEAM_MAP } from '../../core/lifecycle/roles.ts';
import { COMMON_GROUP } from '../../core/common-kinds.ts';
import { groupOf } from '../../core/kind.ts';
import { kinds } from '../../core/kinds.ts';
import { POLICY } from '../../core/pod-groups.ts';
import type { Schema, Target } from '../../core/schema/schema.ts';
import { asSet, groupedBy } from '../../core/values.ts';
import { yamlText } from './yaml-text.ts';

type RuleSet =
  'objects' | 'exports' | 'cluster' | 'roleSelectors' | 'ownNamespace' | 'ingresses' | 'ingressClasses' | 'policies';

interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

function rule(group: string, resources: string[], verbs: string[], resourceNames?: string[]): Rule {
  return { apiGroups: [group], resources: asSet(resources), resourceNames, verbs };
}

function reconciling(group: string, plurals: string[]): Rule[] {
  const statuses = plurals.map((plural) => `${plural}/status`);
  return [rule(group, plurals, ['get', 'list', 'watch', 'patch']), rule(group, statuses, ['update'])];
}

function targetsIn(schema: Schema): Target[] {
  if (schema.type === 'reference') return [schema.target];
  if (schema.type === 'list') return targetsIn(schema.item);
  return schema.type === 'object' ? Object.values(schema.fields).flatMap(targetsIn) : [];
}

/** What the controller may do, in the parts that an install can grant separately. */
function ruleSets(): Record<RuleSet, Rule[]> {
  const groups = groupedBy(kinds, groupOf);
  const foreign = kinds.flatMap(({ spec }) => targetsIn(spec)).filter(({ group }) => !groups.has(group));
  const pluralsOf = (some: readonly { plural: string }[]): string[] => some.map(({ plural }) => plural);
  return {
    objects: [
      ...[...groups].flatMap(([group, members]) => reconciling(group, pluralsOf(members))),
      ...[...groupedBy(foreign, ({ group }) => group)].map(([group, some]) => rule(group, pluralsOf(some), ['get'])),
      rule('', ['events'], ['create']),
      // The render lists the members of each source in a ConfigMap.
      rule('', ['configmaps'], ['get', 'list', 'watch']),
    ],
    exports: [...reconciling(COMMON_GROUP, ['fieldexports']), rule('', ['configmaps'], ['get', 'patch'])],
    cluster: [
      rule('', ['namespaces'], ['get', 'list', 'watch']),
      rule('apiextensions.k8s.io', ['customresourcedefinitions'], ['get']),
    ],
    roleSelectors: [rule(COMMON_GROUP, ['iamroleselectors'], ['list', 'watch'])],
    ownNamespace: [
      // RBAC cannot limit a create by name.
      rule('coordination.k8s.io', ['leases'], ['create']),
      rule('coordination.k8s.io', ['leases'], ['get', 'update'], ['ackord']),
      rule('', ['configmaps'], ['list', 'watch'], [ACCOUNT_MAP, TEAM_MAP, FLEET_CONFIG_MAP]),
      // It records the addresses that await their release.
      rule('', ['configmaps'], ['create']),
      rule('', ['configmaps'], ['get', 'patch'], ['ackord-releases']),
      // These show whether ACK's controllers still run.
      rule('coordination.k8s.io', ['leases'], ['get'], ['ack-ec2.services.k8s.aws', 'ack-wafv2.services.k8s.aws']),
    ],
    ingresses: [
      rule('networking.k8s.io', ['ingresses'], ['list', 'watch', 'patch']),
      rule('', ['events'], ['list', 'watch']),
    ],
    ingressClasses: [
      rule('networking.k8s.io', ['ingressclasses'], ['list']),
      rule('elbv2.k8s.aws', ['ingressclassparams'], ['list']),
    ],
    policies: [rule(POLICY.group, ['securitygrouppolicies'], ['list', 'watch', 'patch'])],
  };
}

function grant(kind: 'Role' | 'ClusterRole', name: string, ...rules: Rule[][]): string {
  const apiGroup = 'rbac.authorization.k8s.io';
  const common = { apiVersion: `${apiGroup}/v1`, kind, metadata: { name } };
  // Kustomize moves a subject in `default` to the namespace that the overlay gives the ServiceAccount.
  const subjects = [{ kind: 'ServiceAccount', name: 'ackord', namespace: 'default' }];
  return yamlText(
    { ...common, rules: rules.flat() },
    { ...common, kind: `${kind}Binding`, roleRef: { apiGroup, kind, name }, subjects },
  );
}

export function rbacFiles(): Record<string, string> {
  const sets = ruleSets();
  const { objects, exports, cluster, roleSelectors, ownNamespace, ingresses, ingressClasses } = sets;
  return {
    'argocd/rules.yaml': yamlText(sets),
    'argocd/controller/base/rbac.yaml': grant('Role', 'ackord-self', ownNamespace),
    'argocd/controller/cluster/rbac.yaml': grant('ClusterRole', 'ackord', objects, exports, cluster, roleSelectors),
    'argocd/controller/namespaced/rbac.yaml': grant('Role', 'ackord', objects, exports),
    'argocd/controller/ingress-health/rbac.yaml': grant('ClusterRole', 'ackord-ingresses', ingresses, ingressClasses),
    'argocd/controller/security-group-policies/rbac.yaml': grant('ClusterRole', 'ackord-policies', sets.policies),
  };
}
