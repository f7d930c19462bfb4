import type { Kube, KubeObject } from './kube.ts';
import { until } from './wait.ts';

const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** Serves another controller's kind, with any field but those that `spec` describes. */
async function define(kube: Kube, apiVersion: string, names: { kind: string; plural: string }, spec = {}) {
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { ...OPEN, properties: { spec: { ...OPEN, ...spec } } } };
  await kube.apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${names.plural}.${group}` },
    spec: { group, scope: 'Namespaced', names, versions: [{ name, served: true, storage: true, schema }] },
  });
  await until(`${names.kind} to be served`, () => kube.list(names.kind));
}

/** With the limits of the VPC resource controller's own CRD. */
export function defineSecurityGroupPolicy(kube: Kube): Promise<void> {
  const groupIds = { type: 'array', items: { type: 'string' }, minItems: 1, maxItems: 16 };
  const spec = { properties: { securityGroups: { type: 'object', properties: { groupIds } } } };
  const names = { kind: 'SecurityGroupPolicy', plural: 'securitygrouppolicies' };
  return define(kube, 'vpcresources.k8s.aws/v1beta1', names, spec);
}

export async function defineRdsKinds(kube: Kube): Promise<void> {
  await define(kube, 'rds.services.k8s.aws/v1alpha1', { kind: 'DBInstance', plural: 'dbinstances' });
  await define(kube, 'rds.services.k8s.aws/v1alpha1', { kind: 'DBSubnetGroup', plural: 'dbsubnetgroups' });
}

export const policy = (name: string, groups?: string, spec = {}, annotations = {}): KubeObject => ({
  apiVersion: 'vpcresources.k8s.aws/v1beta1',
  kind: 'SecurityGroupPolicy',
  metadata: {
    name,
    annotations: { ...(groups !== undefined && { 'ackord/security-groups': groups }), ...annotations },
  },
  spec: { podSelector: { matchLabels: { app: name } }, ...spec },
});

export const idsIn = (object: KubeObject): string[] | undefined => object.spec.securityGroups?.groupIds;
