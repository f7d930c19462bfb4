import { DeleteSecurityGroupCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { runHealthScript } from '../sandbox/argo/health.ts';
import { test } from '../sandbox/fixture.ts';
import { defineSecurityGroupPolicy, idsIn, policy } from '../sandbox/foreign-kinds.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { securityGroup, vpc } from '../sandbox/manifests.ts';
import { writesOverSweeps } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';
import { shippedRules } from '../sandbox/rbac.ts';
import { eventually } from '../sandbox/wait.ts';

const APP = 'SecurityGroupPolicy/app';
const PASTED = 'sg-0123456789abcdef0';

async function healthOf(object: KubeObject) {
  const [health] = await runHealthScript([object], projectPath('argocd/components/plugin/policy-health.lua'));
  return `${health!.status}: ${health!.message}`;
}

test('a policy gets all of its ids or none, follows them, and is written only where that is granted', async ({
  sandbox,
}) => {
  const { kube, kubeTap, ec2, proxy } = sandbox;
  const says = (text: string, target = APP) =>
    kube.waitFor(target, ({ metadata }) => metadata.annotations['ackord/policy-message']?.includes(text));
  const idOf = async (name: string) => (await kube.get(`SecurityGroup/${name}`)).status.id;
  await defineSecurityGroupPolicy(kube);
  const [asked, plain] = await kube.apply(
    policy('app', `web, logs, ${PASTED}`),
    policy('plain', undefined, { securityGroups: { groupIds: [PASTED] } }),
  );
  const flags = { 'enable-security-group-policies': true, 'enable-cross-namespace': 'false' };
  const controller = await sandbox.startController(flags);
  await controller.logged(/cannot list SecurityGroupPolicies/);
  await kube.converge(vpc(), securityGroup('web'));

  const [rule] = shippedRules('security-group-policies');
  await sandbox.grant([{ ...rule, verbs: ['list', 'watch'] }]);
  await eventually(async () => expect(await kube.events(APP)).toMatchObject([{ reason: 'ReferenceNotAllowed' }]));
  expect(await healthOf(await kube.get(APP))).toMatch(/^Progressing: .*list, watch and patch/);
  const longAgo = { creationTimestamp: '2020-01-01T00:00:00Z', managedFields: [] };
  expect(await healthOf({ ...asked, metadata: { ...asked!.metadata, ...longAgo } })).toMatch(/^Degraded/);

  await sandbox.grant([{ ...rule, verbs: ['patch'], resourceNames: ['app'] }]);
  const waiting = await says('logs does not exist');
  expect(idsIn(waiting)).toEqual(['sg-not-ready']);
  expect(await healthOf(waiting)).toMatch(/^Progressing/);

  const denial = proxy.fault({ on: 'CreateSecurityGroup', error: 'UnauthorizedOperation' });
  await kube.apply(securityGroup('logs'));
  expect(await healthOf(await says('needs attention'))).toMatch(/^Degraded: .*AccessDenied/);
  denial.remove();
  const filled = await says('New pods get');
  const first = await idOf('logs');
  expect(idsIn(filled)).toEqual([await idOf('web'), first, PASTED].sort());
  expect(await healthOf(filled)).toMatch(/^Healthy/);

  // What Argo CD sees between an edit and the controller's answer must not pass a wave.
  expect(await healthOf(await kube.patch(APP, { spec: { securityGroups: null } }))).toMatch(/^Progressing/);
  await kube.waitFor(APP, (object) => idsIn(object)?.length === 3);

  await ec2.send(new DeleteSecurityGroupCommand({ GroupId: first }));
  const remade = await kube.waitFor(APP, (object) => !idsIn(object)!.includes(first));
  const ids = [await idOf('web'), await idOf('logs'), PASTED].sort();
  expect(idsIn(remade)).toEqual(ids);
  const writes = () => kubeTap.writes().filter(({ path }) => path.includes('securitygrouppolicies')).length;
  await says(ids.join(', '));
  const before = writes();
  await writesOverSweeps(sandbox);
  expect(writes()).toBe(before);

  const tooMany = Array.from({ length: 17 }, (_, index) => `sg-${10_000_000 + index}`).join();
  for (const [groups, text] of [
    ['other/web', 'enable-cross-namespace=false'],
    ['web logs', 'is not a name'],
    ['', 'names no SecurityGroup'],
    [tooMany, 'at most 16'],
  ] as const) {
    expect(await healthOf(await kube.annotate(APP, { 'ackord/security-groups': groups }))).toMatch(/^Progressing/);
    const refused = await says(text);
    expect([idsIn(refused), await healthOf(refused)]).toEqual([ids, expect.stringMatching(/^Degraded/)]);
  }

  await kube.annotate(APP, { 'ackord/security-groups': 'web, logs' });
  const two = idsIn(await says('New pods get'));
  await kube.delete('SecurityGroup/logs');
  expect(idsIn(await says('logs does not exist'))).toEqual(two);
  await kube.annotate(APP, { 'ackord/security-groups': null });
  expect(idsIn(await kube.waitFor(APP, ({ metadata }) => !metadata.annotations))).toEqual(two);
  expect(await kube.get(plain!)).toEqual(plain);
  expect(await healthOf(plain!)).toMatch(/^Healthy/);
});
