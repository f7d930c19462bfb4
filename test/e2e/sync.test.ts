import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { cidrs, groups, prefixList, ref, securityGroup, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { groupIds, rulesOf } from '../sandbox/observe.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

const SUCCEEDED = { phase: 'Succeeded', message: '' };
const workload = (version: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'app' },
  data: { version },
});
const web = (...ingressRules) => securityGroup('web', { ingressRules });

/** Returns a function that commits these manifests, and no others, and syncs. */
function repository(sandbox: Sandbox) {
  const app = sandbox.application();
  return (manifests, options?) => {
    sandbox.scratch.write('repo/all.yaml', toYaml(...manifests));
    return app.sync(`${sandbox.scratch.path}/repo`, options);
  };
}

test('with the controller down, an edit to a synced group holds the next wave', async ({ sandbox }) => {
  const { kube } = sandbox;
  const commit = repository(sandbox);
  const release = (version: string, port: number) => [vpc(), web(tcp(port, cidrs('10.0.0.0/8'))), workload(version)];
  const controller = await sandbox.startController();
  expect(await commit(release('1', 80))).toMatchObject(SUCCEEDED);
  await controller.stop();

  const operation = new AbortController();
  const onHealth = (resources) => resources.some(({ status }) => status === 'Progressing') && operation.abort();
  const result = await commit(release('2', 8080), { signal: operation.signal, onHealth });
  expect(result).toMatchObject({
    phase: 'Terminated',
    message: expect.stringContaining('SecurityGroup/web is Progressing'),
  });
  expect((await kube.get('ConfigMap/app')).data.version).toBe('1');

  await sandbox.startController();
  expect(await commit(release('2', 8080))).toMatchObject(SUCCEEDED);
  expect((await kube.get('ConfigMap/app')).data.version).toBe('2');
});

test('a stall in the last wave fails the sync, and the fixing commit passes', async ({ sandbox }) => {
  const commit = repository(sandbox);
  await sandbox.startController({ 'sg-rule-quota': 1 });
  expect(await commit([vpc(), web(tcp(80, cidrs('10.1.0.0/16', '10.2.0.0/16')))])).toMatchObject({
    phase: 'Failed',
    message: expect.stringMatching(/SecurityGroup\/web is Degraded: .*quota is 1/),
  });
  expect(await commit([vpc(), web(tcp(80, cidrs('10.1.0.0/16')))])).toMatchObject(SUCCEEDED);
});

test('one commit removes a group, a prefix list and the rules that used them', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  const commit = repository(sandbox);
  await sandbox.startController();
  const rules = [tcp(80, groups('balancer')), tcp(22, { prefixListIDs: [{ prefixListRef: ref('offices') }] })];
  expect(await commit([vpc(), securityGroup('balancer'), prefixList('offices'), web(...rules)])).toMatchObject(
    SUCCEEDED,
  );
  const { id } = (await kube.get('SecurityGroup/web')).status;
  expect(await rulesOf(ec2, id)).toHaveLength(2);

  expect(await commit([vpc(), web()])).toMatchObject(SUCCEEDED);
  expect(await rulesOf(ec2, id)).toEqual([]);
  expect(await groupIds(ec2, (await kube.get('VPC/main')).status.vpcID)).toEqual([id]);
  expect(await kube.list('ManagedPrefixList')).toEqual([]);
});

test('a commit with one malformed file prunes nothing', async ({ sandbox }) => {
  const commit = repository(sandbox);
  await sandbox.startController();
  expect(await commit([vpc(), web()])).toMatchObject(SUCCEEDED);

  sandbox.scratch.write('repo/broken.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [\n');
  await expect(commit([vpc()])).rejects.toThrow('broken.yaml');
  expect((await sandbox.kube.get('SecurityGroup/web')).metadata.deletionTimestamp).toBeUndefined();
});
