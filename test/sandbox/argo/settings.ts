import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ALL_COMPONENTS, ARGO_CD, buildOverlay, ofKind } from '../installs.ts';
import { parseManifests, type Kube, type KubeObject } from '../kube.ts';
import { projectPath } from '../paths.ts';
import { until } from '../wait.ts';

export const ARGO_NAMESPACE = 'argocd';
const KINDS = ['Application', 'AppProject', 'ApplicationSet'];

/** One of the manifests in argocd/examples. */
export function shippedExample(name: 'application' | 'project'): KubeObject {
  return parseManifests(readFileSync(projectPath(`argocd/examples/${name}.yaml`), 'utf8'))[0]!;
}

/** What Argo CD's own manifests put in argocd-cm, as far as it bears on when an application is looked at. */
const UPSTREAM_SETTINGS = {
  'resource.customizations.ignoreResourceUpdates.all': 'jsonPointers: [/status]',
  'resource.exclusions': JSON.stringify([
    { apiGroups: ['', 'discovery.k8s.io'], kinds: ['Endpoints', 'EndpointSlice'] },
    { apiGroups: ['coordination.k8s.io'], kinds: ['Lease'] },
  ]),
};

/** The binary comes without Argo CD's CRDs. These accept any field, which is all that its components need. */
function definitionOf(kind: string): KubeObject {
  const plural = `${kind.toLowerCase()}s`;
  const version = {
    name: 'v1alpha1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    ...(kind === 'ApplicationSet' && { subresources: { status: {} } }),
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.argoproj.io` },
    spec: { group: 'argoproj.io', scope: 'Namespaced', names: { kind, plural }, versions: [version] },
  };
}

async function shippedSettings(): Promise<Record<string, string>> {
  const built = await buildOverlay({ resources: ['argo.yaml'], components: ALL_COMPONENTS }, { 'argo.yaml': ARGO_CD });
  return ofKind(built, 'ConfigMap').find(({ metadata }) => metadata.name === 'argocd-cm')!.data;
}

/** Puts into the cluster what Argo CD needs before it starts, with the keys that the shipped components add. */
export async function installSettings(kube: Kube, settings: Record<string, string>): Promise<void> {
  const labels = { 'app.kubernetes.io/part-of': 'argocd' };
  const core = (kind: string, name: string, fields = {}) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name, labels },
    ...fields,
  });
  await kube.apply(
    KINDS.map(definitionOf),
    core('Namespace', ARGO_NAMESPACE),
    core('ConfigMap', 'argocd-cm', { data: { ...UPSTREAM_SETTINGS, ...(await shippedSettings()), ...settings } }),
    core('ConfigMap', 'argocd-rbac-cm'),
    core('Secret', 'argocd-secret', { stringData: { 'server.secretkey': randomBytes(32).toString('base64') } }),
  );
  for (const kind of KINDS) await until(`${kind} to be served`, () => kube.list(kind));
  await kube.apply({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: 'default' },
    spec: {
      sourceRepos: ['*'],
      destinations: [{ server: '*', namespace: '*' }],
      clusterResourceWhitelist: [{ group: '*', kind: '*' }],
    },
  });
}
