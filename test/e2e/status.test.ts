import { expect } from 'vitest';
import { timestamp } from '../../core/timestamp.ts';
import { CLI, isolatedEnvironment } from '../sandbox/cli.ts';
import { test } from '../sandbox/fixture.ts';
import { parseManifests, type KubeObject } from '../sandbox/kube.ts';
import { groups, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { shellBlock } from '../sandbox/manual.ts';
import { outputOf } from '../sandbox/installs.ts';
import { freePort, startProgram } from '../sandbox/process.ts';
import { may } from '../sandbox/rbac.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { until } from '../sandbox/wait.ts';

const EC2 = 'ec2.services.k8s.aws';

/** Runs `ackord status` with no AWS settings, as an account that has only these rules in the sandbox's namespace. */
async function reader({ kube, namespace, kubeconfig }: Sandbox, name: string, rules: KubeObject[]) {
  const apiGroup = 'rbac.authorization.k8s.io';
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
  const access = await kube.serviceAccount(name);
  const subjects = [{ kind: 'ServiceAccount', name, namespace }];
  await kube.apply(
    { ...common, kind: 'Role', rules },
    { ...common, kind: 'RoleBinding', roleRef: { apiGroup, kind: 'Role', name }, subjects },
  );
  await until('the role to count', () => may(access, { namespace, group: EC2, resource: 'subnets', verb: 'get' }));
  const KUBECONFIG = kubeconfig(access);
  const start = (...args: string[]) =>
    startProgram(process.execPath, [CLI, 'status', ...args], { env: isolatedEnvironment({ KUBECONFIG }) });
  const run = async (...args: string[]) => {
    const program = start(...args);
    return { ...(await program.exited), ...program.output };
  };
  return { start, run };
}

async function manualsRules(sandbox: Sandbox): Promise<KubeObject[]> {
  const env = isolatedEnvironment({ HOME: sandbox.scratch.path, KUBECONFIG: sandbox.kubeconfig() });
  const command = `${shellBlock('on-call', 'create clusterrole').trim()} --dry-run=client -o yaml`;
  return parseManifests(await outputOf('sh', ['-ec', command], { env }))[0]!.rules;
}

test('an incident is traced to its root causes and followed to its end, with read access alone', async ({
  sandbox,
  onTestFinished,
}) => {
  const { kube, proxy, ec2, namespace } = sandbox;
  const { run, start } = await reader(sandbox, 'on-call', await manualsRules(sandbox));
  const denial = proxy.fault({ on: 'CreateVpc', error: 'denied' });
  const web = securityGroup('web', { ingressRules: [tcp(443, groups('lb'))] });
  const resource = { group: EC2, kind: 'SecurityGroup', name: 'web' };
  const spec = { from: { resource, path: '.status.id' }, to: { kind: 'configmap', name: 'ids' } };
  await kube.apply(
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'ids' } },
    { apiVersion: 'services.k8s.aws/v1alpha1', kind: 'FieldExport', metadata: { name: 'id' }, spec },
    vpc(),
    subnet('a'),
    web,
  );
  const watch = start('--watch', '-o', 'json');
  onTestFinished(() => void watch.kill());
  const reports = () =>
    watch.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const first = await watch.until('a report', () => reports()[0]);
  expect(first.result).toBe('waiting');
  expect(first.causes.map(({ reason }) => reason)).toEqual(Array(4).fill('NotObserved'));

  await sandbox.startController();
  await Promise.all([kube.stalled('VPC/main'), kube.stalled('Subnet/a'), kube.stalled(web)]);
  await watch.until('the two root causes', () => reports().at(-1).causes.length === 2);
  const [list, one] = await Promise.all([run(), run('vpcs/main')]);
  expect(list.code).toBe(2);
  expect(list.stdout.replaceAll(`${namespace}/`, '').split('\n')).toEqual([
    expect.stringMatching(/^VPC main: stalled \(AccessDenied\), not synced for \d+s$/),
    expect.stringContaining('CreateVpc'),
    expect.stringContaining("  Remedy: Attach ackord's IAM policies"),
    '  Waiting for it:',
    expect.stringMatching(/^ {4}SecurityGroup web \(Reference/),
    '    Subnet a (ReferenceNotReady)',
    '    FieldExport id (ReferenceNotReady), behind SecurityGroup web',
    '',
    'SecurityGroup lb: stalled (Missing)',
    '  It does not exist.',
    expect.stringContaining('  Remedy: Create it'),
    '  Waiting for it:',
    expect.stringMatching(/^ {4}SecurityGroup web \(Reference/),
    '    FieldExport id (ReferenceNotReady), behind SecurityGroup web',
    '',
    `0 of 4 objects synced in namespace ${namespace}. 2 root causes; a person has to act.`,
    '',
  ]);
  expect(one.stdout).toContain('Pending calls:\n  CreateVpc: create VPC 10.0.0.0/16\n');

  denial.remove();
  await kube.annotate('VPC/main', { 'ackord/reconcile-at': 'now' });
  await kube.apply(securityGroup('lb'));
  await watch.until('all to be synced', () => reports().at(-1).result === 'synced');
  expect(await watch.stop()).toEqual({ code: 0, signal: null });

  const { status } = await kube.annotate(web, { 'ackord/deletion-protection': 'true' });
  const IpRanges = [{ CidrIp: '192.0.2.7/32', Description: 'INC-7' }];
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges }];
  await ec2.authorizeSecurityGroupIngress({ GroupId: status.id, IpPermissions });
  await kube.waitFor(web, ({ status: { ackord } }) => ackord.repairedDrift && ackord.guards && !ackord.attempts);
  const detail = await run('securitygroup', 'web');
  const undone = 'removed from ingressRules: tcp 22 from 192.0.2.7/32, described as "INC-7"';
  expect(detail.code).toBe(0);
  for (const part of [`AWS id:      ${status.id}`, 'Guards:      deletion-protection', undone, 'allow tcp 443 from'])
    expect(detail.stdout).toContain(part);
  const warning = await until('the Warning', async () =>
    (await kube.events(web)).find(({ reason }) => reason === 'DriftRepaired'),
  );
  expect(warning).toMatchObject({ type: 'Warning', message: expect.stringContaining(undone) });

  const keptUntil = timestamp(Date.now() + 3_600_000);
  await kube.annotate(web, { 'ackord/keep-drift-until': keptUntil });
  await kube.waitFor(web, ({ status: { ackord } }) => ackord.keptDrift);
  await ec2.authorizeSecurityGroupIngress({ GroupId: status.id, IpPermissions });
  await kube.waitFor(web, ({ status: { ackord } }) => ackord.keptDrift.yaml);
  const [all, kept] = await Promise.all([run(), run('securitygroups/web')]);
  expect(all.stdout).toContain(`SecurityGroup ${namespace}/web, until ${keptUntil}`);
  const [{ spec: toCommit }] = parseManifests(kept.stdout.split('commit:\n')[1]!) as [KubeObject];
  expect(toCommit.ingressRules).toContainEqual(
    tcp(22, { ipRanges: [{ cidrIP: '192.0.2.7/32', description: 'INC-7' }] }),
  );
});

test('what could not be read is never called synced, and bad input is named', async ({ sandbox }) => {
  const { kube, namespace } = sandbox;
  const { run } = await reader(sandbox, 'narrow', [
    { apiGroups: [EC2], resources: ['subnets'], verbs: ['get', 'list'] },
  ]);
  await kube.apply(subnet('a'));
  const conditions = [{ type: 'ACK.ResourceSynced', status: 'True', reason: 'Synced' }];
  await kube.patch('Subnet/a', { status: { observedGeneration: 1, conditions } }, 'status');
  const away = sandbox.kubeconfig({ ...kube.access, server: `https://127.0.0.1:${await freePort()}` });

  const cases: [args: string[], code: number, says: string | RegExp][] = [
    [[], 1, /may not list them in .*: VPC, SecurityGroup, .*1 of 1 object synced .*, of those that could be read/s],
    [['SUBNETS'], 0, `1 of 1 object synced in namespace ${namespace}.\n`],
    [['-A'], 1, 'across namespaces; name one with -n: every kind'],
    [['vpc/main'], 1, /main: .* is forbidden/],
    [['subnet/b'], 1, 'It does not exist.'],
    [['subnets', '-l', 'team=shop'], 1, `No objects in namespace ${namespace} with team=shop.`],
    [['--kubeconfig', sandbox.kubeconfig(), '--context', 'sandbox', '-n', namespace], 0, '1 of 1 object synced'],
    [['--context', 'prod'], 1, 'the kubeconfig has no context prod'],
    [['--kubeconfig', away], 1, 'cannot reach the cluster'],
    [['subnt/a'], 1, 'Did you mean Subnet?'],
  ];
  for (const [args, code, says] of cases) {
    const result = await run(...args);
    expect(result.stdout + result.stderr, args.join(' ')).toMatch(says);
    expect(result.code, args.join(' ')).toBe(code);
  }
});
