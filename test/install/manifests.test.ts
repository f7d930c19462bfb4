import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { groupOf } from '../../core/kind.ts';
import { kinds } from '../../core/kinds.ts';
import manifest from '../../package.json' with { type: 'json' };
import {
  ARGO_CD,
  buildOverlay,
  launchOf,
  ofKind,
  outputOf,
  renderChart,
  REQUIRED_VALUES,
} from '../sandbox/installs.ts';
import { parseManifests, type KubeObject } from '../sandbox/kube.ts';
import { projectPath } from '../sandbox/paths.ts';
import { useTools } from '../sandbox/tools.ts';

const read = (path: string) => readFileSync(projectPath(path), 'utf8');

test("the component adds a sidecar with Argo CD's tools and credentials, and keys for our kinds", async () => {
  const overlay = { resources: ['argo-cd.json'], components: ['argocd/components/plugin'] };
  const objects = await buildOverlay(overlay, { 'argo-cd.json': ARGO_CD });
  const [stockServer, stockMap] = ARGO_CD as [KubeObject, KubeObject];
  const ours = kinds.flatMap((kind) => [
    [`resource.customizations.health.${groupOf(kind)}_${kind.name}`, read('argocd/health.lua')],
    [`resource.customizations.actions.${groupOf(kind)}_${kind.name}`, expect.stringContaining('discovery.lua')],
  ]);
  ours.push(['resource.customizations.health.services.k8s.aws_FieldExport', read('argocd/health.lua')]);
  ours.push([
    'resource.customizations.health.vpcresources.k8s.aws_SecurityGroupPolicy',
    read('argocd/components/plugin/policy-health.lua'),
  ]);
  expect(objects).toHaveLength(2);
  expect(ofKind(objects, 'ConfigMap')[0]!.data).toEqual({ ...stockMap.data, ...Object.fromEntries(ours) });
  const { initContainers, containers, volumes } = ofKind(objects, 'Deployment')[0]!.spec.template.spec;
  const stock = stockServer.spec.template.spec;
  const [server, sidecar] = containers;
  const mountOf = ({ volumeMounts }, volume: string) => volumeMounts.find(({ name }) => name === volume);
  expect(containers).toEqual([
    { ...stock.containers[0], env: sidecar.env, volumeMounts: [mountOf(sidecar, 'ackord-askpass')] },
    expect.objectContaining({ name: 'ackord' }),
  ]);
  expect(initContainers).toEqual([...stock.initContainers, expect.objectContaining({ image: server.image })]);
  const tools = initContainers[1].command.at(-1);
  expect([initContainers[1], sidecar].map((one) => mountOf(one, 'ackord-tools').mountPath)).toEqual([tools, tools]);
  const added = ['tmp', 'tools', 'askpass'].map((name) => ({ name: `ackord-${name}`, emptyDir: {} }));
  expect(new Set(volumes)).toEqual(new Set([...stock.volumes, ...added]));
});

test('the chart and the kustomization run the same pod with the same rights', async () => {
  const essence = (objects: KubeObject[]) => {
    const { spec } = structuredClone(ofKind(objects, 'Deployment')[0]!);
    const { args, env } = launchOf(objects);
    Object.assign(spec.template.spec.containers[0], { args, env: { ...env, CLUSTER_ID: undefined } });
    const rulesOf = (kind: string) => new Set(ofKind(objects, kind).flatMap(({ rules }) => rules));
    return { spec, roles: rulesOf('Role'), clusterRoles: rulesOf('ClusterRole') };
  };
  const [chart, overlay] = await Promise.all([
    renderChart({ ...REQUIRED_VALUES, ingressHealth: true, securityGroupPolicies: true }),
    buildOverlay({
      resources: ['argocd/examples/controller'],
      components: ['argocd/controller/ingress-health', 'argocd/controller/security-group-policies'],
    }),
  ]);
  expect(essence(chart)).toEqual(essence(overlay));
});

test.for([
  [{ clusterID: '' }, /Set clusterID/],
  [{ region: '' }, /Set region/],
  [{ image: {} }, /Set image.repository/],
  [{ watchNamespace: ['a'] }, /watchNamespace/],
  [{ maxKeepDrift: '1d' }, /maxKeepDrift/],
  [{ shards: { Edge: 1 } }, /Edge/],
  [{ shards: { edge: 0 } }, /edge/],
] as const)('the chart refuses %j', async ([values, message]) => {
  await expect(renderChart({ ...REQUIRED_VALUES, ...values })).rejects.toThrow(message);
});

test('`shards:` with its last entry removed is no shards', async () => {
  expect(await renderChart({ ...REQUIRED_VALUES, shards: null })).toEqual(await renderChart(REQUIRED_VALUES));
});

test.for(['8h', 0])('the chart passes on maxKeepDrift: %s', async (maxKeepDrift) => {
  const { args } = launchOf(await renderChart({ ...REQUIRED_VALUES, maxKeepDrift }));
  expect(args).toContain(`--max-keep-drift=${maxKeepDrift}`);
});

test('with a holder id and no exports, the namespaced chart is granted nothing wide and no ConfigMap to write', async () => {
  const objects = await renderChart({
    ...REQUIRED_VALUES,
    watchNamespaces: ['a', 'b'],
    holderID: 'blue',
    fieldExports: false,
  });
  expect(objects.filter(({ kind }) => kind.startsWith('Cluster'))).toEqual([]);
  const roles = ofKind(objects, 'Role');
  expect(roles.map(({ metadata }) => metadata.namespace).sort()).toEqual(['a', 'ack-system', 'b']);
  const onMaps = roles
    .filter(({ metadata }) => metadata.namespace !== 'ack-system')
    .flatMap(({ rules }) => rules)
    .filter(({ resources }) => resources.includes('configmaps'));
  expect(new Set(onMaps.flatMap(({ verbs }) => verbs))).toEqual(new Set(['get', 'list', 'watch']));
});

test('the kustomization of the CRDs holds them all, each guarded against a prune', async () => {
  const built = await outputOf('kustomize', ['build', projectPath('argocd/crds')]);
  const files = readdirSync(projectPath('argocd/crds')).filter((name) => name.endsWith('.yaml'));
  expect(built.match(/sync-options: Prune=false,Delete=false/g)).toHaveLength(files.length);
});

test("the chart has the package's version", () => {
  expect(parseManifests(read('argocd/Chart.yaml'))).toMatchObject([
    { version: manifest.version, appVersion: manifest.version },
  ]);
});

test('the workflows pass actionlint', async () => {
  useTools({ name: 'actionlint', packages: ['actionlint=1.7.12'], programs: ['actionlint'] });
  const files = readdirSync(projectPath('.github/workflows')).map((name) => projectPath(`.github/workflows/${name}`));
  expect(await outputOf('actionlint', files)).toBe('');
});
