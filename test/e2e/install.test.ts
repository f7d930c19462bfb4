import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import {
  ALL_COMPONENTS,
  ARGO_CD,
  buildOverlay,
  flagsIn,
  launchOf,
  ofKind,
  outputOf,
  renderChart,
  REQUIRED_VALUES,
} from '../sandbox/installs.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { vpc } from '../sandbox/manifests.ts';
import { tagsOf, vpcIds } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';
import { may } from '../sandbox/rbac.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { until } from '../sandbox/wait.ts';

const REGION = 'us-east-1';

/** Starts the controller as the install's pod would: with its arguments, its environment and its account. */
async function startInstalled(sandbox: Sandbox, installed: KubeObject[]) {
  const access = await sandbox.kube.serviceAccount('ackord');
  const { namespace } = sandbox;
  await until('RBAC to count', () => may(access, { namespace, verb: 'create', resource: 'events' }));
  const { args, env } = launchOf(installed);
  return { access, controller: await sandbox.startController(flagsIn(args), { access, env }) };
}

async function expectWholeLife({ kube, ec2 }: Sandbox, tags: object) {
  const [{ status }] = await kube.converge(vpc());
  expect(await tagsOf(ec2, status.vpcID)).toMatchObject(tags);
  await kube.delete('VPC/main');
  await kube.gone('VPC/main');
  expect(await vpcIds(ec2)).toEqual([]);
}

const refusals = ({ logs }: { logs: () => KubeObject[] }) =>
  logs().filter((line) => /forbidden|may not/i.test(JSON.stringify(line)));

test('the chart installs a working controller, and uninstalling it leaves the CRDs', async ({ openSandbox }) => {
  const sandbox = await openSandbox({ ownCluster: { crds: false } });
  const { kube, namespace, scratch } = sandbox;
  const env = { PATH: process.env.PATH, HOME: scratch.path, KUBECONFIG: sandbox.kubeconfig() };
  const helm = (args: string[], input?: string) =>
    outputOf('helm', [...args, '--namespace', namespace], { env, input });
  const values = { ...REQUIRED_VALUES, region: REGION, ingressHealth: true };
  await helm(['install', 'ackord', projectPath('argocd'), '--values', '-'], JSON.stringify(values));
  // Without force, this conflicts with Helm wherever a CRD is not stored as it is written.
  await outputOf('kubectl', ['apply', '--server-side', '-f', projectPath('argocd/crds')], { env });

  const { access, controller } = await startInstalled(sandbox, await kube.list('Deployment'));
  await expectWholeLife(sandbox, { 'ackord/owner': `prod/${namespace}/VPC/main` });
  expect((await kube.get('Lease/ackord')).spec.holderIdentity).toBeTruthy();
  expect(refusals(controller)).toEqual([]);
  const beyond = [
    { verb: 'get', resource: 'secrets' },
    { verb: 'delete', resource: 'configmaps' },
    { verb: 'delete', group: 'ec2.services.k8s.aws', resource: 'vpcs' },
    { verb: 'update', group: 'coordination.k8s.io', resource: 'leases', name: 'other' },
  ];
  for (const call of beyond) expect([call, await may(access, { ...call, namespace })]).toEqual([call, false]);

  const crds = (await kube.list('CustomResourceDefinition')).map(({ metadata }) => metadata.name);
  await controller.stop();
  await helm(['uninstall', 'ackord']);
  expect(await kube.list('Deployment')).toEqual([]);
  const kept = (await kube.list('CustomResourceDefinition')).filter(({ metadata }) => !metadata.deletionTimestamp);
  expect(kept.map(({ metadata }) => metadata.name)).toEqual(crds);
});

test('the namespaced kustomization works with no cluster-wide object', async ({ sandbox }) => {
  const installed = await buildOverlay({
    namespace: sandbox.namespace,
    resources: ['argocd/controller/namespaced'],
    configMapGenerator: [
      { name: 'ackord-settings', literals: ['cluster-id=team', `region=${REGION}`, 'holder-id=blue'] },
    ],
  });
  expect(installed.filter(({ kind }) => kind.startsWith('Cluster'))).toEqual([]);
  await sandbox.kube.apply(installed);
  await startInstalled(sandbox, installed);
  await expectWholeLife(sandbox, { 'ackord/holder': 'blue' });
});

test('the chart can be limited to some namespaces', async ({ sandbox }) => {
  const { kube, namespace } = sandbox;
  const installed = await renderChart({ ...REQUIRED_VALUES, region: REGION, watchNamespaces: [namespace] }, namespace);
  await kube.apply(installed);
  const { access, controller } = await startInstalled(sandbox, installed);
  await expectWholeLife(sandbox, { 'ackord/holder': (await kube.get('Namespace/kube-system')).metadata.uid });
  expect(refusals(controller)).toEqual([]);
  expect(
    await may(access, { namespace: 'default', verb: 'get', group: 'ec2.services.k8s.aws', resource: 'vpcs' }),
  ).toBe(false);
});

test('the API server accepts the example overlay and a patched Argo CD under the restricted pod standard', async ({
  sandbox,
}) => {
  const { kube, namespace } = sandbox;
  const resources = ['argo-cd.json', 'argocd/examples/controller', 'argocd/examples/export-to-secret.yaml'];
  const objects = await buildOverlay({ namespace, resources, components: ALL_COMPONENTS }, { 'argo-cd.json': ARGO_CD });
  await kube.apply(objects);
  expect(ofKind(objects, 'ClusterRoleBinding')[0]!.subjects).toEqual([
    { kind: 'ServiceAccount', name: 'ackord', namespace },
  ]);

  await kube.patch(`Namespace/${namespace}`, {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
  });
  const isOurs = ({ name }: KubeObject) => !['argocd-repo-server', 'copyutil'].includes(name);
  const pods = ofKind(objects, 'Deployment').map(({ metadata: { name }, spec: { template } }) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name },
    spec: {
      ...template.spec,
      containers: template.spec.containers.filter(isOurs),
      initContainers: template.spec.initContainers?.filter(isOurs),
    },
  }));
  expect(await kube.apply(pods)).toHaveLength(2);
});
