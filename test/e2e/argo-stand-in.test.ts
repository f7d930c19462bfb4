// Other tests trust the stand-in, so here it is held to Argo CD's behaviour, with no controller running.
import { expect } from 'vitest';
import { resourceName, type SyncResult } from '../sandbox/argo/application.ts';
import { test } from '../sandbox/fixture.ts';
import type { Kube } from '../sandbox/kube.ts';
import { prefixList } from '../sandbox/manifests.ts';

const argo = (annotations: Record<string, string | number>) =>
  Object.fromEntries(Object.entries(annotations).map(([key, value]) => [`argocd.argoproj.io/${key}`, String(value)]));
const configMap = (name: string, annotations = {}, data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, annotations: argo(annotations) },
  data,
});
const early = (name: string) => prefixList(name, {}, argo({ 'sync-wave': -1 }));
const steps = ({ waves }: SyncResult) =>
  waves.map(({ prune, apply }) => [...prune.map((object) => `-${resourceName(object)}`), ...apply.map(resourceName)]);

function report(kube: Kube, target: string, ...types: string[]) {
  const conditions = types.map((type) => ({ type, status: 'True', message: 'as reported' }));
  return kube.patch(target, { status: { observedGeneration: 1, conditions } }, 'status');
}

function terminatedAtFirstLook() {
  const operation = new AbortController();
  return { signal: operation.signal, onHealth: () => operation.abort() };
}

test('a wave holds the next one until it is Healthy', async ({ sandbox }) => {
  const app = sandbox.application();
  const manifests = [configMap('workload'), early('offices')];
  expect((await app.syncManifests(manifests, terminatedAtFirstLook())).phase).toBe('Terminated');
  expect(await sandbox.kube.find('ConfigMap/workload')).toBeUndefined();

  await report(sandbox.kube, 'ManagedPrefixList/offices', 'ACK.ResourceSynced', 'Ready');
  expect(steps(await app.syncManifests(manifests))).toEqual([['ManagedPrefixList/offices'], ['ConfigMap/workload']]);
});

test('the last wave is waited for only when a PostSync hook follows it', async ({ sandbox }) => {
  const app = sandbox.application();
  expect((await app.syncManifests([early('offices')])).phase).toBe('Succeeded');
  expect((await app.health()).status).toBe('Progressing');

  await report(sandbox.kube, 'ManagedPrefixList/offices', 'Stalled');
  const result = await app.syncManifests([early('offices'), configMap('gate', { hook: 'PostSync' })]);
  expect(result).toMatchObject({ phase: 'Failed', message: 'ManagedPrefixList/offices is Degraded: as reported' });
  expect(await sandbox.kube.find('ConfigMap/gate')).toBeUndefined();
});

test('prunes run in reverse wave order, with PruneLast after all and Prune=false never', async ({ sandbox }) => {
  const app = sandbox.application();
  const stays = configMap('stays', { 'sync-wave': 5 });
  await app.syncManifests([
    configMap('first', { 'sync-wave': 1 }),
    configMap('second', { 'sync-wave': 2 }),
    configMap('last', { 'sync-wave': 2, 'sync-options': 'PruneLast=true' }),
    configMap('spared', { 'sync-options': 'Prune=false' }),
  ]);
  expect(steps(await app.syncManifests([stays]))).toEqual([
    ['-ConfigMap/second'],
    ['-ConfigMap/first'],
    ['ConfigMap/stays'],
    ['-ConfigMap/last'],
  ]);
  const left = await sandbox.kube.list('ConfigMap');
  expect(left.map(resourceName)).toEqual(['ConfigMap/spared', 'ConfigMap/stays']);
});

test('an object too large for the last-applied annotation needs server-side apply', async ({ sandbox }) => {
  const app = sandbox.application();
  const data = { text: 'x'.repeat(270_000) };
  const refused = await app.syncManifests([configMap('large', {}, data)]);
  expect(refused).toMatchObject({ phase: 'Failed', message: expect.stringContaining('262144 bytes') });

  await app.syncManifests([configMap('large', { 'sync-options': 'ServerSideApply=true' }, data)]);
  expect((await sandbox.kube.get('ConfigMap/large')).data).toEqual(data);
});
