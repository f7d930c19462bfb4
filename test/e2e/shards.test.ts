// Each controller has the arguments and the account that the chart gives its pod.
import { expect } from 'vitest';
import type { Controller } from '../sandbox/cli.ts';
import { test } from '../sandbox/fixture.ts';
import { defineSecurityGroupPolicy, idsIn, policy } from '../sandbox/foreign-kinds.ts';
import { flagsIn, launchOf, ofKind, renderChart, REQUIRED_VALUES } from '../sandbox/installs.ts';
import { startKubeTap } from '../sandbox/kube-tap.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';
import { cidrs, ec2Object, groups, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { eventAbout, groupIds, operations, rulesOf, writesOverSweeps } from '../sandbox/observe.ts';
import { may } from '../sandbox/rbac.ts';
import { networkAcl } from '../sandbox/routing.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { metricsOf } from '../sandbox/serving.ts';
import { eventually, until } from '../sandbox/wait.ts';

const OFFICE = '203.0.113.0/24';
const CREATE = ['CreateSecurityGroup', 'RevokeSecurityGroupEgress'];
const label = (shard: string | null) => ({ metadata: { labels: { 'ackord/shard': shard } } });
const on = (shard: string, object: KubeObject) => ({
  ...object,
  metadata: { ...object.metadata, ...label(shard).metadata },
});
const group = (name: string, ...ports: number[]) =>
  securityGroup(name, { ingressRules: ports.map((port) => tcp(port, cidrs(OFFICE))) });

/** Applies the chart over what is there, and gives a function that starts a pod of one of its Deployments. */
async function install(sandbox: Sandbox, shards: Record<string, number>, extraArgs: string[] = [], more = {}) {
  const { kube, namespace } = sandbox;
  const values = { ...REQUIRED_VALUES, region: 'us-east-1', watchNamespaces: [namespace], shards, ...more };
  const timing = '--leader-election-lease-duration=6s';
  const objects = await kube.apply(await renderChart({ ...values, extraArgs: [timing, ...extraArgs] }, namespace));
  const access = await kube.serviceAccount('ackord');
  const lease = { namespace, group: 'coordination.k8s.io', resource: 'leases', name: 'ackord-shard-edge' };
  await until('RBAC to count', async () => {
    const mayLead = await may(access, { ...lease, verb: 'update' });
    return mayLead === 'edge' in shards && may(access, { resource: 'namespaces', name: namespace, verb: 'list' });
  });
  return async (name: string) => {
    const { args, env } = launchOf(ofKind(objects, 'Deployment').filter(({ metadata }) => metadata.name === name));
    const tap = await startKubeTap(access);
    const controller = sandbox.spawnController(flagsIn(args), { access: tap.access, env });
    void controller.exited.then(() => tap.close());
    return { ...controller, tap, started: () => controller.logged(/controller started/) };
  };
}

/** The writes that a controller has sent for one object, and that AWS accepted. */
const sentBy = ({ logs }: Controller, name: string) =>
  logs().flatMap((line) => (line.msg === 'aws write' && line.name === name ? [line.operation] : []));

test('references, ownership and the order of a commit hold across two shards', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const start = await install(sandbox, { edge: 3 }, ['--aws-rate-share=0.8', '--release-delay=2s']);
  const [main, edge] = await Promise.all([start('ackord'), start('ackord-shard-edge')]);
  const shares = (await Promise.all([main.started(), edge.started()])).map(({ rateShare }) => rateShare);
  expect(shares).toEqual([expect.closeTo(0.2), expect.closeTo(0.6)]);

  const [, taker, giver, stray] = await kube.converge(
    vpc(),
    on('edge', group('taker')),
    group('giver', 22, 23),
    on('egde', securityGroup('stray', { ingressRules: [tcp(80, groups('taker'))] })),
    subnet('a'),
    on('edge', networkAcl('first', ['a'])),
  );
  expect(await rulesOf(ec2, stray.status.id)).toEqual([`in tcp 80 ${taker.status.id}`]);
  expect(condition(stray, 'ACK.Advisory')).toMatchObject({ reason: 'UnknownShard' });
  const counted = await Promise.all([main, edge].map(metricsOf));
  expect(counted.map((one) => one['ackord_objects{kind="SecurityGroup",state="synced"}'])).toEqual([2, 1]);
  expect(counted.map((one) => one['ackord_shard_leader{shard="edge"}'])).toEqual([0, 1]);

  // Neither a subnet nor a resource is taken from an object of the other shard.
  const adoption = {
    'services.k8s.aws/adoption-policy': 'adopt',
    'services.k8s.aws/adoption-fields': JSON.stringify({ id: giver.status.id }),
  };
  await kube.apply(networkAcl('second', ['a']), on('edge', securityGroup('thief', { name: 'giver' }, adoption)));
  for (const name of ['NetworkACL/second', 'SecurityGroup/thief'])
    expect((await kube.stalled(name)).reason).toBe('OwnedByAnother');
  expect([sentBy(main, 'second'), sentBy(edge, 'thief')]).toEqual([['CreateNetworkAcl'], []]);
  await kube.delete('SecurityGroup/thief');

  // Port 22 moves to a group of the other shard, whose addition AWS refuses for a while. Port 23 just goes.
  const refusal = proxy.fault({ on: 'AuthorizeSecurityGroupIngress', error: 'throttle' });
  const since = proxy.calls.length;
  await kube.apply(on('edge', group('taker', 22)), group('giver'));
  expect((await kube.unready('SecurityGroup/giver', 'AwaitingTakeover')).message).toContain('/taker');
  expect(await rulesOf(ec2, giver.status.id)).toEqual([`in tcp 22 ${OFFICE}`]);
  refusal.remove();
  await kube.synced('SecurityGroup/giver');
  const accepted = proxy.writes(since).filter(({ outcome }) => outcome === 'ok');
  expect(accepted.map(({ operation, input }) => [operation, input.GroupId])).toEqual([
    ['RevokeSecurityGroupIngress', giver.status.id],
    ['AuthorizeSecurityGroupIngress', taker.status.id],
    ['RevokeSecurityGroupIngress', giver.status.id],
  ]);

  // The subnet moves to the other shard's ACL in one call.
  const beforeMove = proxy.calls.length;
  await kube.converge(on('edge', networkAcl('first', [])));
  await kube.synced('NetworkACL/second');
  expect(operations(proxy.writes(beforeMove))).toEqual(['ReplaceNetworkAclAssociation']);

  // A deletion waits for its user in the other shard.
  await kube.delete('SecurityGroup/taker');
  expect((await kube.unready('SecurityGroup/taker', 'InUse')).message).toMatch(/referred to by SecurityGroup \S+stray/);
  await kube.delete('SecurityGroup/stray');
  await kube.gone('SecurityGroup/stray', 'SecurityGroup/taker');

  // An address outlives its object, and the default shard releases it for both.
  await kube.converge(on('edge', ec2Object('ElasticIPAddress', 'ip', {})));
  await kube.delete('ElasticIPAddress/ip');
  await eventually(() => expect(sentBy(main, 'ip')).toEqual(['ReleaseAddress']));

  await eventually(() =>
    expect(sentBy(edge, 'taker')).toEqual([...CREATE, 'AuthorizeSecurityGroupIngress', 'DeleteSecurityGroup']),
  );
  expect([sentBy(main, 'taker'), sentBy(edge, 'giver'), sentBy(edge, 'stray'), sentBy(edge, 'ip')]).toEqual([
    [],
    [],
    [],
    ['AllocateAddress'],
  ]);
});

test('from one controller to shards and back, an object has one writer and one resource', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const alone = await (await install(sandbox, {}))('ackord');
  const [network, web] = await kube.converge(vpc(), on('edge', group('web', 22)));
  expect(condition(web, 'ACK.Advisory')).toBeUndefined();

  // The new shard is up before the old controller has been replaced.
  const start = await install(sandbox, { edge: 1 });
  const [main, edge] = await Promise.all([start('ackord'), start('ackord-shard-edge')]);
  await Promise.all([edge.started(), main.logged(/waiting for the lease/)]);
  await kube.converge(on('edge', group('web', 22, 23)));
  await alone.stop();
  await kube.waitFor(web, ({ status }) => status.ackord.shard === 'edge');
  await kube.converge(on('edge', group('web', 23)));
  await eventually(() =>
    expect([alone, main, edge].map((one) => sentBy(one, 'web'))).toEqual([
      [...CREATE, 'AuthorizeSecurityGroupIngress', 'AuthorizeSecurityGroupIngress'],
      [],
      ['RevokeSecurityGroupIngress'],
    ]),
  );

  // The label changes while AWS makes the resource, and again while it deletes it.
  const relabelDuring = (operation: string, shard: string | null) =>
    proxy.after((call) => call.operation === operation && kube.patch('SecurityGroup/db', label(shard)));
  const forget = relabelDuring('CreateSecurityGroup', null);
  const [db] = await kube.converge(on('edge', group('db', 5432)));
  forget();
  expect((await groupIds(ec2, network.status.vpcID)).sort()).toEqual([web.status.id, db.status.id].sort());
  relabelDuring('DeleteSecurityGroup', 'edge');
  await kube.delete(db);
  await kube.gone(db);
  expect([sentBy(edge, 'db'), sentBy(main, 'db')]).toEqual([
    ['CreateSecurityGroup'],
    ['RevokeSecurityGroupEgress', 'AuthorizeSecurityGroupIngress', 'DeleteSecurityGroup'],
  ]);

  // The old shard's watch lags, so the new one waits for it.
  let catchUp = () => {};
  const lag = edge.tap.inject({
    when: ({ watch }) => watch,
    effect: new Promise<void>((resolve) => (catchUp = resolve)),
    times: Infinity,
  });
  edge.tap.endWatches();
  await kube.apply(on('default', group('web', 23, 24)));
  expect(await writesOverSweeps(sandbox)).toEqual([]);
  lag.clear();
  catchUp();
  await kube.synced(web);
  await eventually(() => expect(sentBy(main, 'web')).toEqual(['AuthorizeSecurityGroupIngress']));

  // The shard leaves the chart. Its pod is not even pruned, but may no longer renew its Lease.
  await kube.converge(on('edge', group('web', 24)));
  const startAlone = await install(sandbox, {});
  await main.stop();
  const again = await startAlone('ackord');
  expect((await edge.exited).code).toBe(1);
  const [last] = await kube.converge(on('edge', group('web', 24, 25)));
  await eventAbout(sandbox, 'SecurityGroup/web', ({ message }) => message.includes('no longer renews its Lease'));
  expect([last.status.id, last.status.ackord.shard]).toEqual([web.status.id, undefined]);
  expect(await rulesOf(ec2, web.status.id)).toEqual([`in tcp 24 ${OFFICE}`, `in tcp 25 ${OFFICE}`]);
  expect(sentBy(again, 'web')).toEqual(['AuthorizeSecurityGroupIngress']);
  expect(proxy.writes().filter(({ outcome }) => outcome !== 'ok')).toEqual([]);
});

test('a shard that is cut off loses its relabelled objects, and one that is down is named', async ({ sandbox }) => {
  const { kube, ec2, namespace } = sandbox;
  await defineSecurityGroupPolicy(kube);
  const start = await install(sandbox, { edge: 1 }, [], { securityGroupPolicies: true });
  const [main, edge] = await Promise.all([start('ackord'), start('ackord-shard-edge')]);
  const [, web] = await kube.converge(vpc(), on('edge', group('web', 22)));

  // The default shard serves these, whichever has their source.
  const from = { path: '.status.id', resource: { group: 'ec2.services.k8s.aws', kind: 'SecurityGroup', name: 'web' } };
  const spec = { from, to: { kind: 'configmap', name: 'out', key: 'id' } };
  await kube.apply(
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'out' } },
    on('edge', { apiVersion: 'services.k8s.aws/v1alpha1', kind: 'FieldExport', metadata: { name: 'id' }, spec }),
    policy('app', 'web'),
  );
  await kube.waitFor('ConfigMap/out', ({ data }) => data?.id === web.status.id);
  await kube.waitFor('SecurityGroupPolicy/app', (object) => idsIn(object)?.[0] === web.status.id);

  // It still reaches AWS, where its old copy of the spec would take the new rule for drift.
  edge.tap.inject({ when: () => true, effect: 'hang', times: Infinity });
  edge.tap.cutWatches();
  await kube.converge(on('default', group('web', 22, 23)));
  expect((await edge.exited).code).toBe(1);
  expect(await rulesOf(ec2, web.status.id)).toEqual([`in tcp 22 ${OFFICE}`, `in tcp 23 ${OFFICE}`]);

  await kube.patch(web, label('edge'));
  await kube.waitFor(web, ({ status }) => status.ackord.shard === 'edge');
  const { code, stdout } = await sandbox.run(['status', '-n', namespace, 'SecurityGroup/web']);
  expect([code, stdout]).toEqual([3, expect.stringContaining('handed to shard edge')]);
  const again = await start('ackord-shard-edge');
  await kube.waitFor(web, ({ status }) => !status.ackord.handedOverAt);
  expect([edge, main, again].map((one) => sentBy(one, 'web'))).toEqual([
    [...CREATE, 'AuthorizeSecurityGroupIngress'],
    ['AuthorizeSecurityGroupIngress'],
    [],
  ]);
});
