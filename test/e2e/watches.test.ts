import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { ec2Object, prefixList, vpc } from '../sandbox/manifests.ts';
import { operations, vpcIds } from '../sandbox/observe.ts';
import { until } from '../sandbox/wait.ts';

// With no sweep to fall back on, only a working watch can bring a change to the controller.
const NO_SWEEP = { 'sweep-interval': '1h' };
const other = (name: string) => ec2Object('VPC', name, { cidrBlocks: ['10.1.0.0/16'] });

test('a quiet watch still delivers, a silent one is replaced, and a hung Lease call ends no lead', async ({
  sandbox,
}) => {
  const { kubeTap } = sandbox;
  const silent = kubeTap.inject({
    when: ({ watch, path }) => watch && path.includes('/managedprefixlists?'),
    effect: 'hang',
  });
  const controller = await sandbox.startController({ ...NO_SWEEP, 'enable-leader-election': true });
  const renewal = kubeTap.inject({
    when: ({ method, path }) => method === 'PUT' && path.includes('/leases'),
    effect: 'hang',
  });
  await sandbox.kube.converge(vpc());
  // Longer than a watch lasts, and than a Lease.
  await sleep(33_000);
  await sandbox.kube.converge(vpc({ enableDNSHostnames: true }), prefixList('offices'));
  expect(operations(sandbox.proxy.writes()).sort()).toEqual([
    'CreateManagedPrefixList',
    'CreateVpc',
    'ModifyVpcAttribute',
  ]);
  expect([silent.hits(), renewal.hits(), controller.isRunning()]).toEqual([1, 1, true]);
});

test('changes missed before a 410 or during an API server restart are caught up', async ({ openSandbox }) => {
  const sandbox = await openSandbox({ ownCluster: { watchCache: false } });
  const { kube, kubeTap, ec2 } = sandbox;
  const controller = await sandbox.startController(NO_SWEEP);
  const [first] = await kube.converge(vpc(), other('doomed'));

  let resume;
  const watchesVpcs = ({ watch, path }) => watch && path.includes('/vpcs?');
  const held = kubeTap.inject({ when: watchesVpcs, effect: new Promise((resolve) => (resume = resolve)) });
  kubeTap.endWatches();
  await until('the controller to watch again', () => held.hits() > 0);
  await kube.delete('VPC/doomed');
  await kube.apply(other('missed'), prefixList('moves-the-revision-on'));
  await sandbox.ownCluster().compact();
  resume();
  const missed = await kube.synced('VPC/missed');
  await kube.gone('VPC/doomed');
  expect(kubeTap.calls.filter(watchesVpcs).some(({ expired }) => expired)).toBe(true);

  await sandbox.ownCluster().restart();
  await until('the CRDs to be served again', () => kube.list('VPC'));
  const [later] = await kube.converge(other('later'));

  expect((await vpcIds(ec2)).sort()).toEqual([first, missed, later].map(({ status }) => status.vpcID).sort());
  expect(controller.isRunning()).toBe(true);
});
