import { expect } from 'vitest';
import { test } from '../sandbox/argo/fixture.ts';
import { QUIET, release, released, SUCCEEDED } from '../sandbox/argo/workloads.ts';
import { vpc } from '../sandbox/manifests.ts';

const inWave = (object, wave: number) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'argocd.argoproj.io/sync-wave': String(wave) } },
});
const ids = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'ids' } };
const exportOf = (source: string) => ({
  apiVersion: 'services.k8s.aws/v1alpha1',
  kind: 'FieldExport',
  metadata: { name: 'vpc' },
  spec: {
    from: { path: '.status.vpcID', resource: { group: 'ec2.services.k8s.aws', kind: 'VPC', name: source } },
    to: { kind: 'configmap', name: 'ids', key: 'VPC' },
  },
});

test('an export with a misspelt source holds its wave, fails it at the deadline, and passes once mended', async ({
  sandbox,
  argo,
}) => {
  const { kube } = sandbox;
  await sandbox.startController(QUIET);
  const app = await argo.application({
    'all.yaml': [vpc(), ids, inWave(release('1'), 1)],
    'x.yaml': [exportOf('mian')],
  });
  await app.startSync();
  await app.health('FieldExport/vpc', 'Progressing', /mian does not exist/);
  await kube.annotate('FieldExport/vpc', { 'ackord/progress-deadline': '1s' });
  expect(await app.finished()).toMatchObject({ phase: 'Failed' });
  await app.health('FieldExport/vpc', 'Degraded', /mian does not exist/);
  expect(await released(kube)).toBeUndefined();

  expect(await app.sync({ 'x.yaml': [exportOf('main')] })).toMatchObject(SUCCEEDED);
  expect((await kube.get(ids)).data).toEqual({ VPC: (await kube.get('VPC/main')).status.vpcID });

  await kube.annotate('VPC/main', { 'ackord/paused': 'true' });
  await kube.unready('VPC/main', 'Paused');
  expect(await app.sync({ 'all.yaml': [vpc(), ids, inWave(release('2'), 1)] })).toMatchObject(SUCCEEDED);
  expect(await released(kube)).toBe('2');
});

test('an export does not wait for a source and a target that come in later waves', async ({ sandbox, argo }) => {
  const { kube } = sandbox;
  await sandbox.startController();
  const app = await argo.application({ 'all.yaml': [exportOf('main'), inWave(vpc(), 1), inWave(ids, 2)] });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  const { data } = await kube.waitFor(ids, (target) => target.data);
  expect(data).toEqual({ VPC: (await kube.get('VPC/main')).status.vpcID });
  await app.refresh();
  await app.settled();
});
