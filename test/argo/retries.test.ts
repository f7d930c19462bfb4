// These run with the example's own retry settings, and so take about two minutes of waiting.
import { expect } from 'vitest';
import { pluginWith } from '../sandbox/argo/argo.ts';
import { test } from '../sandbox/argo/fixture.ts';
import { shippedExample } from '../sandbox/argo/settings.ts';
import { QUIET, release, released, web } from '../sandbox/argo/workloads.ts';
import { vpc } from '../sandbox/manifests.ts';
import { rulesOf } from '../sandbox/observe.ts';

const ONE_RULE = { ...QUIET, 'sg-rule-quota': 1 };
const good = [vpc(), web([80]), release('good')];
const overQuota = [vpc(), web([80, 443]), release('bad')];
const isRetrying = ({ retryCount }) => retryCount > 0;

test.for([
  ['targetRevision', { targetRevision: 'candidate' }, { targetRevision: 'main' }],
  ['a parameter', { plugin: pluginWith({ include: 'bad.yaml' }) }, { plugin: pluginWith({ include: 'app.yaml' }) }],
] as const)(
  '%s that is set to something over quota, and back, lands by itself',
  async ([, bad, back], { sandbox, argo }) => {
    await sandbox.startController(ONE_RULE);
    const repository = await argo.repository({ 'app.yaml': overQuota, 'bad.yaml': overQuota });
    await repository.git('branch', 'candidate');
    await repository.commit({ 'app.yaml': good });
    const app = await argo.application(repository, { automated: true, parameters: { include: 'app.yaml' } });
    await app.settled();

    await app.patch({ spec: { source: bad } });
    await app.operation(isRetrying);
    await app.patch({ spec: { source: back } });
    await app.settled();
    const { spec, status } = await sandbox.kube.synced('SecurityGroup/web');
    expect([spec.ingressRules.length, await rulesOf(sandbox.ec2, status.id)]).toEqual([1, ['in tcp 80 10.0.0.0/8']]);
    expect(await released(sandbox.kube)).toBe('good');
  },
);

test('once the retries have run out, a raised quota mends the group, and the rest waits for a sync', async ({
  sandbox,
  argo,
}) => {
  const controller = await sandbox.startController(ONE_RULE);
  const app = await argo.application({ 'app.yaml': overQuota }, { automated: true });
  const { limit } = shippedExample('application').spec.syncPolicy.retry;
  expect(await app.finished()).toMatchObject({ phase: 'Failed', retryCount: limit });
  // A stalled object is looked at once in each sweep, so the retries must last for the default one.
  const { startedAt, finishedAt } = (await app.get()).status.operationState;
  expect(Date.parse(finishedAt) - Date.parse(startedAt)).toBeGreaterThan(60_000);

  await controller.stop();
  await sandbox.startController(QUIET);
  await app.health('SecurityGroup/web', 'Healthy');
  expect((await app.refresh()).operation).toBeUndefined();
  expect(await app.condition('SyncError')).toContain('Failed last sync attempt');
  expect(await released(sandbox.kube)).toBeUndefined();

  await app.sync();
  expect(await released(sandbox.kube)).toBe('bad');
});

test('an app of apps holds its workloads behind a network that is over quota, and passes on a revert', async ({
  sandbox,
  argo,
}) => {
  const { kube, namespace } = sandbox;
  await sandbox.startController(ONE_RULE);
  const releases = await argo.repository({
    '1/network/all.yaml': [vpc(), web([80])],
    '1/shop/all.yaml': [release('1')],
    '2/network/all.yaml': [vpc(), web([80, 443])],
    '2/shop/all.yaml': [release('2')],
  });
  const children = (version: number) =>
    ['network', 'shop'].map((part, wave) =>
      argo.manifest(releases, {
        name: `${namespace}-${part}`,
        path: `${version}/${part}`,
        automated: true,
        metadata: { annotations: { 'argocd.argoproj.io/sync-wave': String(wave) } },
      }),
    );
  // Argo CD's own rendering, with an empty field that its copy of the source leaves out.
  const source = { plugin: undefined, directory: { recurse: false } };
  const parent = await argo.application({ 'apps.yaml': children(1) }, { automated: true, source });
  const [network, shop] = ['network', 'shop'].map((part) => argo.follow(`${namespace}-${part}`, releases));
  await parent.settled();

  await parent.push({ 'apps.yaml': children(2) });
  await network.operation(isRetrying);
  await parent.health(`Application/${network.name}`, 'Progressing');
  await parent.repository.revert();
  await parent.refresh();
  await parent.settled();
  await network.settled();

  expect((await kube.synced('SecurityGroup/web')).spec.ingressRules).toHaveLength(1);
  expect((await shop.get()).status.history.map((entry) => entry.source.path)).toEqual(['1/shop']);
  expect(await released(kube)).toBe('1');
});
