// Features of Argo CD that must work with the plugin and the controller as they do without.
import { expect } from 'vitest';
import { pluginWith } from '../sandbox/argo/argo.ts';
import { test } from '../sandbox/argo/fixture.ts';
import { QUIET, release, released, SUCCEEDED, web } from '../sandbox/argo/workloads.ts';
import { cidrs, securityGroup, subnet, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { rulesOf, vpcIds, writesDuring } from '../sandbox/observe.ts';
import { eventually } from '../sandbox/wait.ts';

// Out of order, so that the plugin's output differs from the file.
const objects = [vpc(), web([443, 80]), release('1')];
const label = (name: string) => toYaml(...objects).replace('"version":"1"', `"version":"${name}"`);

test.for([
  ['directory', { 'nested/all.yaml': objects }, { recurse: true }, { recurse: 'true' }],
  [
    'helm',
    { 'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n', 'templates/all.yaml': label('{{ .Values.v }}') },
    { parameters: [{ name: 'v', value: '1' }] },
    { 'helm-set': { v: '1' } },
  ],
  ['kustomize', { 'kustomization.yaml': 'resources: [all.yaml]', 'all.yaml': objects }, {}, {}],
] as const)(
  'a %s Application switches to the plugin and back, with no prune and no AWS write',
  async ([type, files, native, parameters], { sandbox, argo }) => {
    const { kube } = sandbox;
    await sandbox.startController(QUIET);
    const app = await argo.application(files, { source: { plugin: undefined, [type]: native } });
    expect(await app.sync()).toMatchObject(SUCCEEDED);
    await app.settled();
    const identities = () =>
      Promise.all(
        objects.map(async (object) =>
          kube.get(object).then(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]),
        ),
      );
    const before = await identities();

    const sources = [
      { [type]: null, plugin: pluginWith(parameters) },
      { [type]: native, plugin: null },
    ];
    const writes = await writesDuring(sandbox, async () => {
      for (const source of sources) {
        await app.patch({ spec: { source } });
        await app.refresh();
        expect(await app.sync()).toMatchObject(SUCCEEDED);
        await app.settled();
        const { metadata } = await kube.synced('SecurityGroup/web');
        expect('argocd.argoproj.io/sync-wave' in metadata.annotations).toBe(source.plugin !== null);
      }
    });
    expect([writes, await identities(), await released(kube)]).toEqual([[], before, '1']);
  },
);

test('with server-side apply and diff, what the controller adds is no difference, and an edit is', async ({
  sandbox,
  argo,
}) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController(QUIET);
  const app = await argo.application(
    { 'all.yaml': objects },
    {
      metadata: { annotations: { 'argocd.argoproj.io/compare-options': 'ServerSideDiff=true' } },
      spec: { syncPolicy: { syncOptions: ['ServerSideApply=true'] } },
    },
  );
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  await app.settled();
  expect((await app.refresh('hard')).status.sync.status).toBe('Synced');
  const { metadata, status } = await kube.get('SecurityGroup/web');
  expect(metadata.managedFields).toContainEqual(
    expect.objectContaining({ manager: 'argocd-controller', operation: 'Apply' }),
  );

  await app.push({ 'all.yaml': [vpc(), web([80]), release('1')] });
  await app.waitFor('to be OutOfSync', (application) => application.status.sync.status === 'OutOfSync');
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 80 10.0.0.0/8']);
});

test('a rollback brings back the rules, and a cascading deletion leaves nothing in AWS', async ({ sandbox, argo }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController(QUIET);
  const app = await argo.application({ 'all.yaml': [vpc(), subnet('a'), web([80]), release('1')] });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  const extra = securityGroup('extra', { ingressRules: [tcp(22, cidrs('10.0.0.0/8'))] });
  expect(await app.sync({ 'all.yaml': [vpc(), subnet('a'), web([443]), extra, release('2')] })).toMatchObject(
    SUCCEEDED,
  );

  expect(await argo.cli(['app', 'rollback', app.name, '--prune'])).toMatchObject({ code: 0 });
  await kube.gone(extra);
  const { id } = (await kube.get('SecurityGroup/web')).status;
  expect([await released(kube), await rulesOf(ec2, id)]).toEqual(['1', ['in tcp 80 10.0.0.0/8']]);

  expect(await argo.cli(['app', 'delete', app.name, '--cascade', '--yes'])).toMatchObject({ code: 0 });
  await argo.kube.gone(`Application/${app.name}`);
  expect([await vpcIds(ec2), await kube.list('ConfigMap')]).toEqual([[], []]);
});

test('the action reconcile-now repairs drift without waiting for a sweep', async ({ sandbox, argo }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController({ 'sweep-interval': '1h' });
  const app = await argo.application({ 'all.yaml': [vpc(), web([80])] });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  await app.settled();
  const { id } = (await kube.get('SecurityGroup/web')).status;
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, IpRanges: [{ CidrIp: '10.0.0.0/8' }] }];
  await ec2.revokeSecurityGroupIngress({ GroupId: id, IpPermissions });

  const action = ['app', 'actions', 'run', app.name, 'reconcile-now', '--kind', 'SecurityGroup'];
  expect(await argo.cli(action)).toMatchObject({ code: 0 });
  await eventually(async () => expect(await rulesOf(ec2, id)).toEqual(['in tcp 80 10.0.0.0/8']));
  expect((await app.refresh()).status.sync.status).toBe('Synced');
});
