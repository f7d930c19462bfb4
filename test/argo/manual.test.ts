// The settings here apply to a whole Argo CD, and the pages name fixed namespaces, so this test has servers of its own.
import { cpSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Argo } from '../sandbox/argo/argo.ts';
import { startArgoCd } from '../sandbox/argo/servers.ts';
import { shippedExample } from '../sandbox/argo/settings.ts';
import { imageOf, QUIET, statefulSet, SUCCEEDED } from '../sandbox/argo/workloads.ts';
import { isolatedEnvironment } from '../sandbox/cli.ts';
import { test } from '../sandbox/fixture.ts';
import { buildOverlay, outputOf } from '../sandbox/installs.ts';
import { prefixList } from '../sandbox/manifests.ts';
import { shellBlock } from '../sandbox/manual.ts';
import { vpcIds } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';

async function shippedTimeout(): Promise<string> {
  const params = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cmd-params-cm' } };
  const overlay = { resources: ['params.json'], components: ['argocd/components/sync-timeout'] };
  const [{ data }] = await buildOverlay(overlay, { 'params.json': [params] });
  return data['controller.sync.timeout.seconds'];
}

test("the manual's commands work under label tracking, and a sync timeout ends a prune behind a workload", async ({
  openSandbox,
  onTestFinished,
}) => {
  const sandbox = await openSandbox({ ownCluster: { crds: false }, namespace: 'ack-system' });
  const { scratch, ec2 } = sandbox;
  const kube = sandbox.kube.in('network');
  cpSync(projectPath('argocd'), `${scratch.path}/argocd`, { recursive: true });
  const variables = { CLUSTER: 'prod', IMAGE: 'registry.example.com/ackord' };
  const env = isolatedEnvironment({ ...variables, HOME: scratch.path, KUBECONFIG: sandbox.kubeconfig() });
  const run = (script: string) => outputOf('sh', ['-ec', script], { env, cwd: scratch.path });

  await run(shellBlock('install', 'helm upgrade'));
  const argoCd = await startArgoCd(sandbox.kube.access, { 'application.resourceTrackingMethod': 'label' });
  const argo = new Argo(argoCd.access, sandbox);
  onTestFinished(() => argoCd.stop());
  await sandbox.startController(QUIET);
  const repository = await argo.repository({
    'network/vpc.yaml': readFileSync(projectPath('examples/three-tier/vpc.yaml'), 'utf8'),
    'network/list.yaml': [prefixList('offices')],
  });
  onTestFinished(() => repository.remove());
  for (const file of ['argocd/examples/project.yaml', 'argocd/examples/application.yaml']) {
    const text = readFileSync(projectPath(file), 'utf8');
    scratch.write(file, text.replace(shippedExample('application').spec.source.repoURL, repository.url));
  }
  await run(shellBlock('install', 'examples/project.yaml'));
  const app = argo.follow('network', repository);
  await app.settled();
  const [network] = await kube.list('VPC');
  expect(network.metadata.labels).toMatchObject({ 'app.kubernetes.io/instance': 'network' });
  expect(await vpcIds(ec2)).toEqual([network.status.vpcID]);

  await run(shellBlock('migrating-from-ack', 'kubectl annotate'));
  const { metadata } = await kube.get('CustomResourceDefinition/vpcs.ec2.services.k8s.aws');
  expect(metadata.annotations).toMatchObject({ 'helm.sh/resource-policy': 'keep' });
  await run(shellBlock('migrating-from-ack', 'kubectl apply'));
  expect(await run(shellBlock('migrating-from-ack', 'kubectl get vpcs'))).toMatch(/SYNCED.*\n.*True/);

  const [stop, resume] = shellBlock('operations', 'mode=paused').split('\n');
  await run(stop);
  await kube.unready(network, 'Paused');
  await run(resume);
  await kube.synced(network);

  await app.patch({ spec: { project: 'default' } });
  await app.push({ 'network/list.yaml': null, 'network/app.yaml': [statefulSet('broken')] });
  await app.operation(({ resources }) => resources['StatefulSet/database']?.hookPhase === 'Running');
  await app.push({ 'network/app.yaml': [statefulSet('fixed')] });
  expect(imageOf(await kube.get('StatefulSet/database'))).toBe('broken');

  // Argo CD's manifests pass the key on in this variable. The test cannot wait for the shipped half hour.
  expect(await shippedTimeout()).toBe('1800');
  await argoCd.restartController({ ARGOCD_APPLICATION_CONTROLLER_SYNC_TIMEOUT: '1' });
  await app.operation(({ message }) => message.includes('timeout'));
  await argoCd.restartController({});
  await app.push({ 'network/app.yaml': [statefulSet('fixed again')] });
  await kube.waitFor('StatefulSet/database', (workload) => imageOf(workload) === 'fixed again', { timeoutMs: 180_000 });
  const {
    metadata: { generation },
  } = await kube.get('StatefulSet/database');
  const ready = { replicas: 1, readyReplicas: 1, updatedReplicas: 1, observedGeneration: generation };
  await kube.patch('StatefulSet/database', { status: ready }, 'status');
  expect(await app.finished()).toMatchObject(SUCCEEDED);
  await kube.gone('ManagedPrefixList/offices');
});
