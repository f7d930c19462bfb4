// Argo CD starts no sync while one runs, so each wait that ackord causes must end.
import { describe, expect } from 'vitest';
import { argoRequest } from '../sandbox/argo/api.ts';
import type { App } from '../sandbox/argo/app.ts';
import type { Argo } from '../sandbox/argo/argo.ts';
import { test } from '../sandbox/argo/fixture.ts';
import type { Files } from '../sandbox/argo/repository.ts';
import { imageOf, QUIET, release, released, statefulSet, SUCCEEDED, web } from '../sandbox/argo/workloads.ts';
import { outputOf } from '../sandbox/installs.ts';
import { securityGroup, subnet, vpc } from '../sandbox/manifests.ts';
import { shellBlock } from '../sandbox/manual.ts';
import { groupIds, rulesOf } from '../sandbox/observe.ts';
import { eventually } from '../sandbox/wait.ts';

const PAUSED = { 'ackord/paused': 'true' };

/** Pushes to an automated application, and waits for that commit's sync to succeed. */
async function lands(app: App, files: Files): Promise<void> {
  const pushed = await app.push(files);
  await app.operation(({ phase, revision }) => phase === 'Succeeded' && revision === pushed);
}

/** An Application in the shipped project, and the commands of the page on stuck syncs, run as its on-call role. */
async function withOnCall(argo: Argo, files: Files, { automated = true } = {}) {
  const repository = await argo.repository(files);
  const { project, onCall } = await argo.shippedProject(repository);
  const app = await argo.application(repository, { automated, spec: { project } });
  const env = { ...argo.cliEnvironment(onCall), APP: app.name, KIND: 'SecurityGroup', NAME: 'web' };
  const follow = (command: string) => outputOf('sh', ['-ec', shellBlock('stuck-sync', command)], { env });
  return { app, follow, access: { ...argo.access, token: onCall } };
}

test.for([
  { how: 'derived waves', waves: 'true', network: vpc() },
  { how: 'no waves', waves: 'false', network: vpc() },
  { how: 'the network in wave -1', waves: 'true', network: vpc({}, { 'argocd.argoproj.io/sync-wave': '-1' }) },
])(
  'a StatefulSet that never gets ready does not keep out its fix, with $how',
  async ({ waves, network }, { sandbox, argo }) => {
    await sandbox.startController(QUIET);
    const files = { 'network.yaml': [network], 'app.yaml': [statefulSet('broken')] };
    const app = await argo.application(files, { automated: true, parameters: { waves } });
    await sandbox.kube.synced('VPC/main');
    await app.health('StatefulSet/database', 'Progressing');

    await lands(app, { 'app.yaml': [statefulSet('fixed')] });
    expect(imageOf(await sandbox.kube.get('StatefulSet/database'))).toBe('fixed');
  },
);

describe('a pause with nothing unapplied holds nothing', () => {
  test('committed, and reverted', async ({ sandbox, argo }) => {
    await sandbox.startController(QUIET);
    const app = await argo.application({ 'all.yaml': [vpc(), web([80]), release('1')] }, { automated: true });
    await app.settled();

    await lands(app, { 'all.yaml': [vpc(), web([80], PAUSED), release('2')] });
    await app.health('SecurityGroup/web', 'Healthy', /^Paused/);
    expect(await released(sandbox.kube)).toBe('2');

    await app.repository.revert();
    await app.refresh();
    await app.settled();
    await sandbox.kube.synced('SecurityGroup/web');
    expect(await released(sandbox.kube)).toBe('1');
  });

  test('by the action, which self-heal leaves in force', async ({ sandbox, argo }) => {
    const { kube, ec2 } = sandbox;
    await sandbox.startController(QUIET);
    const { app, follow } = await withOnCall(argo, { 'network.yaml': [vpc(), web([80])], 'app.yaml': [release('1')] });
    await app.settled();
    await follow(' pause ');
    await kube.unready('SecurityGroup/web', 'Paused');
    const { id } = (await kube.get('SecurityGroup/web')).status;
    await ec2.authorizeSecurityGroupIngress({
      GroupId: id,
      IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '192.0.2.0/24' }] }],
    });

    await lands(app, { 'app.yaml': [release('2')] });
    await app.health('SecurityGroup/web', 'Healthy', /^Paused/);
    expect([await released(kube), await rulesOf(ec2, id)]).toMatchObject(['2', { length: 2 }]);

    await follow(' resume ');
    await kube.synced('SecurityGroup/web');
    expect(await rulesOf(ec2, id)).toEqual(['in tcp 80 10.0.0.0/8']);
  });
});

test.for([
  [
    'an object',
    (kube) => kube.annotate('SecurityGroup/web', PAUSED),
    (kube) => kube.annotate('SecurityGroup/web', { 'ackord/paused': null }),
  ],
  [
    'the fleet',
    (kube) => kube.apply({ ...release(''), metadata: { name: 'ackord-fleet' }, data: { mode: 'paused' } }),
    (kube) => kube.delete('ConfigMap/ackord-fleet'),
  ],
] as const)(
  'with %s paused, a workload rolls out, and an edit holds its wave and fails it at the deadline',
  async ([, pause, resume], { sandbox, argo }) => {
    const { kube, ec2 } = sandbox;
    await sandbox.startController(QUIET);
    const app = await argo.application({ 'all.yaml': [vpc(), web([22]), release('1')] });
    expect(await app.sync()).toMatchObject(SUCCEEDED);
    await pause(kube);
    const { id } = (await kube.waitFor('SecurityGroup/web', ({ status }) => status.ackord.guards)).status;
    expect(await app.sync({ 'all.yaml': [vpc(), web([22]), release('2')] })).toMatchObject(SUCCEEDED);

    await app.repository.commit({ 'all.yaml': [vpc(), web([443]), release('3')] });
    await app.startSync();
    await app.health('SecurityGroup/web', 'Suspended', /paused/i);
    await kube.annotate('SecurityGroup/web', { 'ackord/progress-deadline': '1s' });
    const { phase, resources } = await app.finished();
    expect([phase, resources['SecurityGroup/web'].message]).toEqual(['Failed', expect.stringContaining('Paused')]);
    expect([await released(kube), await rulesOf(ec2, id)]).toEqual(['2', ['in tcp 22 10.0.0.0/8']]);

    await resume(kube);
    await app.health('SecurityGroup/web', 'Healthy');
    expect(await app.sync()).toMatchObject(SUCCEEDED);
    expect([await released(kube), await rulesOf(ec2, id)]).toEqual(['3', ['in tcp 443 10.0.0.0/8']]);
  },
);

test('a group that is still in use keeps no commit out, says why it stays, and can be let go', async ({
  sandbox,
  argo,
}) => {
  const { kube, ec2, namespace } = sandbox;
  await sandbox.startController(QUIET);
  const files = { 'network.yaml': [vpc(), subnet('a')], 'web.yaml': [securityGroup('web')] };
  const { app, follow, access } = await withOnCall(argo, files);
  await app.settled();
  const { metadata, status } = await kube.get('SecurityGroup/web');
  const SubnetId = (await kube.get('Subnet/a')).status.subnetID;
  const { NetworkInterface } = await ec2.createNetworkInterface({ SubnetId, Groups: [status.id] });
  const user = NetworkInterface.NetworkInterfaceId;

  await lands(app, { 'web.yaml': null });
  await app.health('SecurityGroup/web', 'Progressing', /Pending deletion/);
  await lands(app, { 'app.yaml': [release('2')] });
  expect(await released(kube)).toBe('2');

  const about = new URLSearchParams({ resourceNamespace: namespace, resourceName: 'web', resourceUID: metadata.uid });
  await eventually(async () => {
    const { items } = await argoRequest(access, `applications/${app.name}/events?${about.toString()}`);
    expect(items.map(({ message }) => message)).toContainEqual(expect.stringContaining(user));
  });
  expect(await follow('get-resource')).toContain(user);

  await follow(' retain ');
  await kube.gone('SecurityGroup/web');
  await app.settled();
  expect(await groupIds(ec2, (await kube.get('VPC/main')).status.vpcID)).toEqual([status.id]);
});

test('with the controller down an edit holds its wave, until on-call ends the sync or ten minutes pass', async ({
  sandbox,
  argo,
}) => {
  const { kube } = sandbox;
  const controller = await sandbox.startController(QUIET);
  const files = { 'all.yaml': [vpc(), web([80]), release('1')] };
  const { app, follow } = await withOnCall(argo, files, { automated: false });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  await controller.stop();

  await app.repository.commit({ 'all.yaml': [vpc(), web([8080]), release('2')] });
  await app.startSync();
  await app.health('SecurityGroup/web', 'Progressing');
  expect(await follow('app get "')).toContain('Waiting for ackord to see this version');
  await follow('terminate-op');
  expect(await app.finished()).toMatchObject({ phase: 'Failed', message: expect.stringContaining('terminated') });

  await app.startSync();
  await app.operation(({ resources }) => resources['SecurityGroup/web']?.hookPhase === 'Running');
  // The API server drops a change to the times alone, so the managers are renamed too.
  const time = new Date(Date.now() - 11 * 60_000).toISOString();
  const { managedFields } = (await kube.get('SecurityGroup/web')).metadata;
  await kube.patch('SecurityGroup/web', {
    metadata: { managedFields: managedFields.map((each) => ({ ...each, time, manager: `${each.manager}-earlier` })) },
  });
  await app.refresh();
  const { phase, resources } = await app.finished();
  expect([phase, resources['SecurityGroup/web'].message]).toEqual([
    'Failed',
    expect.stringContaining('controller runs'),
  ]);
  expect(await released(kube)).toBe('1');

  await sandbox.startController(QUIET);
  await app.health('SecurityGroup/web', 'Healthy');
  await follow('app sync');
  expect(await released(kube)).toBe('2');
});
