import { load } from 'js-yaml';
import { expect } from 'vitest';
import { test } from '../sandbox/argo/fixture.ts';
import { web } from '../sandbox/argo/workloads.ts';
import { outputOf } from '../sandbox/installs.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { toYaml, vpc } from '../sandbox/manifests.ts';
import { shellBlock } from '../sandbox/manual.ts';
import { rulesOf, writesDuring } from '../sandbox/observe.ts';
import { messageOf, parseReport } from '../sandbox/previewing.ts';
import { metricsOf } from '../sandbox/serving.ts';
import { eventually } from '../sandbox/wait.ts';

const KEEP = 'ackord/keep-drift-until';

test('on-call keeps an emergency rule through a sync, commits its YAML, and ends the window', async ({
  sandbox,
  argo,
}) => {
  const { kube, ec2, scratch, namespace } = sandbox;
  const controller = await sandbox.startController();
  const repository = await argo.repository({ 'all.yaml': [vpc(), web([80])] });
  const { project, onCall } = await argo.shippedProject(repository);
  const app = await argo.application(repository, { automated: true, spec: { project } });
  const env = { ...argo.cliEnvironment(onCall), APP: app.name, KIND: 'SecurityGroup', NAME: 'web' };
  const follow = (command: string) => outputOf('sh', ['-ec', shellBlock('on-call', command)], { env });
  await app.settled();

  await follow(' keep-drift ');
  await app.health('SecurityGroup/web', 'Healthy', /made by hand/);
  const { metadata, status } = await kube.get('SecurityGroup/web');
  const until = metadata.annotations[KEEP];
  expect((Date.parse(until) - Date.now()) / 3_600_000).toBeCloseTo(4, 1);
  const allow = (port: number) =>
    ec2.authorizeSecurityGroupIngress({
      GroupId: status.id,
      IpPermissions: [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp: '10.0.0.0/8' }] }],
    });
  const rules = (...ports: number[]) => ports.map((port) => `in tcp ${port} 10.0.0.0/8`);
  await allow(22);
  await eventually(async () =>
    expect(await metricsOf(controller)).toMatchObject({
      'ackord_keep_drift_objects{kind="SecurityGroup",drifted="true"}': 1,
    }),
  );

  scratch.write('base/all.yaml', toYaml(vpc(), web([80])));
  scratch.write('head/all.yaml', toYaml(vpc(), web([443])));
  const preview = ['preview', 'head', '--base=base', '--live', '--format=json', `--namespace=${namespace}`];
  const [previewed, dryRun] = await Promise.all([
    sandbox.run(preview, { cwd: scratch.path }),
    sandbox.run(['controller', '--dry-run', '--cluster-id=sandbox', `--watch-namespace=${namespace}`, '--output=json']),
  ]);
  const report = parseReport(previewed.stdout);
  expect(messageOf(report, 'guard')).toContain(`until ${until}: added ingressRules tcp 22`);
  const calls = report.changes.flatMap((change) => change.calls.map(({ description }) => description));
  expect(calls.map((description) => description.match(/tcp \d+/g)!.join()).sort()).toEqual(['tcp 443', 'tcp 80']);
  expect(JSON.parse(dryRun.stdout).objects).toContainEqual(
    expect.objectContaining({ name: 'web', action: 'none', notes: [expect.stringContaining('tcp 22')] }),
  );

  await app.push({ 'all.yaml': [vpc(), web([443])] });
  await app.settled();
  expect(await rulesOf(ec2, status.id)).toEqual(rules(22, 443));
  expect((await kube.get('SecurityGroup/web')).metadata.annotations[KEEP]).toBe(until);
  const { message } = await app.health('SecurityGroup/web', 'Healthy', /added ingressRules tcp 22[^]*443/);

  const { spec } = load(message.slice(message.indexOf('spec:'))) as KubeObject;
  const writes = await writesDuring(sandbox, async () => {
    await app.push({ 'all.yaml': [vpc(), { ...web([]), spec: { ...web([]).spec, ...spec } }] });
    await app.settled();
  });
  expect([writes, (await kube.synced('SecurityGroup/web')).status.ackord.keptDrift]).toEqual([[], { until }]);

  await allow(23);
  await follow(' stop-keeping-drift ');
  await eventually(async () => expect(await rulesOf(ec2, status.id)).toEqual(rules(22, 443)));
});
