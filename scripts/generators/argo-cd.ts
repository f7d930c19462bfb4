import { readFileSync } from 'node:fs';
import { Document, stringify, type Node } from 'yaml';
import { COMMON_GROUP, commonDefinitions } from '../../core/common-kinds.ts';
import { definitionOf } from '../../core/crd.ts';
import { groupOf } from '../../core/kind.ts';
import { kinds } from '../../core/kinds.ts';
import { POLICY } from '../../core/pod-groups.ts';
import { asSet } from '../../core/values.ts';
import { crdFiles } from './crds.ts';
import { GENERATED, yamlText } from './yaml-text.ts';

const COMPONENTS = 'argocd/components';
const ACTIONS = ['reconcile-now', 'pause', 'resume', 'keep-drift', 'stop-keeping-drift', 'retain'];

function read(path: string): string {
  return readFileSync(path, 'utf8');
}

function actions(): string {
  const script = (name: string): string => read(`${COMPONENTS}/plugin/actions/${name}.lua`);
  const definitions = ACTIONS.map((name) => ({ name, 'action.lua': script(name) }));
  return stringify({ 'discovery.lua': script('discovery'), definitions }, { lineWidth: 0 });
}

/** A patch for argocd-cm. A script that several keys share is written once, under an anchor. */
function customizations(...groups: { type: 'health' | 'actions'; keys: string[]; script: string }[]): string {
  const document = new Document({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data: {} });
  for (const { type, keys, script } of groups) {
    const first = document.createNode(script);
    for (const [index, key] of keys.entries()) {
      const value: Node = index === 0 ? first : document.createAlias(first, type);
      document.setIn(['data', `resource.customizations.${type}.${key}`], value);
    }
  }
  return GENERATED + document.toString({ lineWidth: 0 });
}

function healthOf(component: string, key: string): Record<string, string> {
  const script = read(`${COMPONENTS}/${component}/health.lua`);
  return { [`${COMPONENTS}/${component}/argocd-cm.yaml`]: customizations({ type: 'health', keys: [key], script }) };
}

function project(): object {
  const namespaced = [...kinds.map(definitionOf), ...commonDefinitions()].filter(({ scope }) => scope === 'Namespaced');
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: 'network', namespace: 'argocd' },
    spec: {
      description: 'AWS networking and WAF. ConfigMaps are allowed because the plugin adds some.',
      sourceRepos: ['https://git.example.com/infrastructure.git'],
      destinations: [{ server: 'https://kubernetes.default.svc', namespace: 'network' }],
      clusterResourceWhitelist: [{ group: '', kind: 'Namespace' }],
      namespaceResourceWhitelist: [
        { group: '', kind: 'ConfigMap' },
        ...namespaced.map(({ group, name }) => ({ group, kind: name })),
      ],
      roles: [
        {
          name: 'on-call',
          description: 'May start and terminate syncs, and run the actions on objects.',
          policies: ['get', 'sync', ...asSet(kinds.map((kind) => `action/${groupOf(kind)}/*`))].map(
            (action) => `p, proj:network:on-call, applications, ${action}, network/*, allow`,
          ),
        },
      ],
    },
  };
}

export function argoCdFiles(): Record<string, string> {
  // One key for each kind: a wildcard would replace the user's `resource.customizations`, and actions have none.
  const keys = kinds.map((kind) => `${groupOf(kind)}_${kind.name}`).sort();
  return {
    [`${COMPONENTS}/plugin/argocd-cm.yaml`]: customizations(
      { type: 'health', keys: [...keys, `${COMMON_GROUP}_FieldExport`], script: read('argocd/health.lua') },
      {
        type: 'health',
        keys: [`${POLICY.group}_${POLICY.kind}`],
        script: read(`${COMPONENTS}/plugin/policy-health.lua`),
      },
      { type: 'actions', keys, script: actions() },
    ),
    ...healthOf('ingress-health', 'networking.k8s.io_Ingress'),
    ...healthOf('application-health', 'argoproj.io_Application'),
    'argocd/examples/project.yaml': yamlText(project()),
    // With no extension, so that neither `kubectl apply -f` nor Helm takes it for a manifest.
    'argocd/crds/Kustomization': yamlText({
      apiVersion: 'kustomize.config.k8s.io/v1beta1',
      kind: 'Kustomization',
      resources: asSet(Object.keys(crdFiles()).map((path) => path.replace('argocd/crds/', ''))),
    }),
  };
}
