import { expect } from 'vitest';
import { runHealthScript } from '../sandbox/argo/health.ts';
import { test } from '../sandbox/fixture.ts';
import type { Kube } from '../sandbox/kube.ts';
import { projectPath } from '../sandbox/paths.ts';
import { shippedRules } from '../sandbox/rbac.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { until } from '../sandbox/wait.ts';

const ALB = 'alb.ingress.kubernetes.io';
const OPT_IN = { 'ackord/ingress-health': 'true' };
const FLAGS = { 'enable-ingress-health': true };

const overQuota = (request: string) =>
  'Failed deploy model due to operation error EC2: AuthorizeSecurityGroupIngress, https response error StatusCode: 400, ' +
  `RequestID: ${request}, api error RulesPerSecurityGroupLimitExceeded: The maximum number of rules per security group has been reached.`;

function ingress(name: string, annotations: object) {
  const spec = { ingressClassName: 'alb', defaultBackend: { service: { name, port: { number: 80 } } } };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name, annotations }, spec };
}

/** Reports as the load balancer controller does: a repeat patches the first Event's count, and nothing else. */
async function report(
  kube: Kube,
  name: string,
  reason: string,
  { message = 'Successfully reconciled', about = {} } = {},
) {
  const earlier = (await kube.events(`Ingress/${name}`)).find(
    (one) => one.reason === reason && one.message === message,
  );
  if (earlier) return kube.patch(earlier, { count: earlier.count + 1 });
  const { namespace, uid, resourceVersion } = (await kube.get(`Ingress/${name}`)).metadata;
  const involvedObject = { kind: 'Ingress', namespace, name, uid, resourceVersion, ...about };
  const metadata = { name: `${name}.${crypto.randomUUID()}` };
  return kube.apply({ apiVersion: 'v1', kind: 'Event', metadata, involvedObject, reason, message, count: 1 });
}

async function health(kube: Kube, name: string, metadata = {}) {
  const script = projectPath('argocd/components/ingress-health/health.lua');
  const stored = await kube.get(`Ingress/${name}`);
  return (await runHealthScript([{ ...stored, metadata: { ...stored.metadata, ...metadata } }], script))[0]!;
}

function outcome(kube: Kube, name: string, wanted: string | undefined) {
  return kube.waitFor(`Ingress/${name}`, ({ metadata }) => metadata.annotations['ackord/ingress-outcome'] === wanted);
}

/** Takes another Ingress through a whole round, which outlasts any reaction to what came before. */
async function anotherRound({ kube }: Sandbox) {
  const name = `other-${crypto.randomUUID()}`;
  await kube.apply(ingress(name, OPT_IN));
  await outcome(kube, name, 'Pending');
  await report(kube, name, 'SuccessfullyReconciled');
  await outcome(kube, name, 'Deployed');
}

async function start(sandbox: Sandbox, flags = {}) {
  await sandbox.grant(shippedRules('ingress-health'), 'ClusterRole');
  return sandbox.startController({ ...FLAGS, ...flags });
}

test('the wait for an Ingress ends if no controller answers, before or after it has seen the Ingress', async ({
  sandbox,
}) => {
  const { kube } = sandbox;
  const time = '2020-01-01T00:00:00Z';
  const longAgo = { creationTimestamp: time, managedFields: [{ time }] };
  const statuses = async () => [
    (await health(kube, 'shop', { creationTimestamp: time })).status,
    (await health(kube, 'shop', longAgo)).status,
  ];
  await kube.apply(ingress('shop', OPT_IN));
  expect(await statuses()).toEqual(['Progressing', 'Degraded']);
  expect((await health(kube, 'shop', longAgo)).message).toContain('--enable-ingress-health');
  await start(sandbox);
  await outcome(kube, 'shop', 'Pending');
  expect(await statuses()).toEqual(['Progressing', 'Degraded']);
  await report(kube, 'shop', 'SuccessfullyReconciled');
  await outcome(kube, 'shop', 'Deployed');
  expect(await statuses()).toEqual(['Healthy', 'Healthy']);
});

test('an edit that overflows the quota degrades the Ingress with the sums, until a deploy succeeds', async ({
  sandbox,
}) => {
  const { kube, ec2, kubeTap } = sandbox;
  const list = await ec2.createManagedPrefixList({ PrefixListName: 'cdn', MaxEntries: 55, AddressFamily: 'IPv4' });
  const id = list.PrefixList!.PrefixListId!;
  const controller = await start(sandbox);
  const annotations = { ...OPT_IN, [`${ALB}/security-group-prefix-lists`]: id, [`${ALB}/tags`]: 'team=café' };
  await kube.apply(ingress('shop', annotations));
  const first = await outcome(kube, 'shop', 'Pending');
  await report(kube, 'shop', 'SuccessfullyReconciled');
  await outcome(kube, 'shop', 'Deployed');
  expect((await health(kube, 'shop')).status).toBe('Healthy');

  // Only an annotation changes, and no controller runs: the script alone must see that its record is stale.
  await controller.stop();
  await kube.apply(ingress('shop', { ...annotations, [`${ALB}/listen-ports`]: '[{"HTTP": 80}, {"HTTPS": 443}]' }));
  expect((await health(kube, 'shop')).status).toBe('Progressing');
  await sandbox.startController(FLAGS);
  await outcome(kube, 'shop', 'Pending');
  const { resourceVersion } = first.metadata;
  await report(kube, 'shop', 'SuccessfullyReconciled', { message: 'Late', about: { resourceVersion } });
  await anotherRound(sandbox);
  expect(await health(kube, 'shop')).toEqual({
    status: 'Progressing',
    message: expect.stringContaining('Load Balancer'),
  });

  await report(kube, 'shop', 'FailedDeployModel', { message: overQuota('0001') });
  await outcome(kube, 'shop', 'QuotaExceeded');
  const { status, message } = await health(kube, 'shop');
  expect(status).toBe('Degraded');
  expect(message).toContain(`needs 110 inbound IPv4 rules (2 rules × 55 for ${id} (cdn)), and the quota is 60.`);
  expect(message).toContain('L-0EA8095F');
  await until('a Warning', async () =>
    (await kube.events('Ingress/shop')).some((event) => event.type === 'Warning' && event.message === message),
  );

  // Each write sets off another deploy, so answering a repeat with a write would never end.
  const writes = () => kubeTap.writes().filter(({ path }) => path.includes('/ingresses/shop')).length;
  const before = writes();
  await report(kube, 'shop', 'FailedDeployModel', { message: overQuota('0002') });
  await anotherRound(sandbox);
  expect(writes()).toBe(before);

  await report(kube, 'shop', 'SuccessfullyReconciled');
  await outcome(kube, 'shop', 'Deployed');
  expect((await health(kube, 'shop')).status).toBe('Healthy');
  expect(sandbox.proxy.writes()).toEqual([]);
});

test('only an Ingress that opts in is written to, and opting out removes the record', async ({ sandbox }) => {
  const { kube } = sandbox;
  await start(sandbox);
  const [plain] = await kube.apply(ingress('plain', { [`${ALB}/scheme`]: 'internal' }), ingress('shop', OPT_IN));
  await outcome(kube, 'shop', 'Pending');
  for (const name of ['plain', 'shop'])
    await report(kube, name, 'FailedBuildModel', { message: 'no certificate found' });
  await outcome(kube, 'shop', 'DeployFailed');
  expect(await health(kube, 'shop')).toEqual({
    status: 'Degraded',
    message: 'FailedBuildModel: no certificate found.',
  });

  await kube.annotate('Ingress/shop', { 'ackord/ingress-health': 'false' });
  expect((await outcome(kube, 'shop', undefined)).metadata.annotations).toEqual({ 'ackord/ingress-health': 'false' });
  expect(await kube.get('Ingress/plain')).toEqual(plain);
  expect((await health(kube, 'plain')).status).toBe('Progressing');
  await kube.patch('Ingress/plain', { status: { loadBalancer: { ingress: [{ hostname: 'example.com' }] } } }, 'status');
  expect((await health(kube, 'plain')).status).toBe('Healthy');
});

test('an Ingress that gets no outcome degrades at the deadline, and recovers with one', async ({ sandbox }) => {
  const { kube } = sandbox;
  await start(sandbox, { 'progress-deadline': '1s' });
  await kube.apply(ingress('shop', OPT_IN));
  await outcome(kube, 'shop', 'NoOutcome');
  expect((await health(kube, 'shop')).status).toBe('Degraded');
  await report(kube, 'shop', 'SuccessfullyReconciled');
  await outcome(kube, 'shop', 'Deployed');
});
