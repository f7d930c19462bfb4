import { readFileSync } from 'node:fs';
import { kubeRequest, type KubeAccess } from './kube-client.ts';
import { parseManifests, type Kube, type KubeObject } from './kube.ts';
import { projectPath } from './paths.ts';
import { until } from './wait.ts';

const ACCOUNT = 'sandbox-controller';
const apiGroup = 'rbac.authorization.k8s.io';

/** The rules in one of the directories under argocd/controller. */
export function shippedRules(part: string): KubeObject[] {
  return parseManifests(readFileSync(projectPath(`argocd/controller/${part}/rbac.yaml`), 'utf8'))[0]!.rules;
}

/** Whether RBAC allows the call, such as `{ verb: 'get', resource: 'secrets', namespace }`. */
export async function may(access: KubeAccess, resourceAttributes: object): Promise<boolean> {
  const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } };
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  return (await kubeRequest(access, path, { method: 'POST', body })).status.allowed;
}

/** An account in the client's namespace that may do what the shipped cluster-wide install may, and no more. */
export async function controllerAccount(kube: Kube) {
  const { namespace } = kube;
  const access = await kube.serviceAccount(ACCOUNT);
  let grants = 0;

  /** Resolves once the API server honours the rules. */
  async function grant(rules: KubeObject[], kind: 'Role' | 'ClusterRole' = 'Role'): Promise<void> {
    const name = `${ACCOUNT}-${namespace}-${grants++}`;
    const common = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
    const subjects = [{ kind: 'ServiceAccount', name: ACCOUNT, namespace }];
    await kube.apply(
      { ...common, kind, rules },
      { ...common, kind: `${kind}Binding`, roleRef: { apiGroup, kind, name }, subjects },
    );
    const [{ apiGroups, resources, verbs, resourceNames }] = rules as [KubeObject];
    const call = { namespace, group: apiGroups[0], resource: resources[0], verb: verbs[0], name: resourceNames?.[0] };
    await until('a new role to count', () => may(access, call));
  }

  await Promise.all([grant(shippedRules('base')), grant(shippedRules('cluster'), 'ClusterRole')]);
  return { access, grant };
}
