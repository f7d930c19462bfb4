import { application, changesOf, checkoutOf, network } from '../sandbox/checkout.ts';
import { test } from '../sandbox/fixture.ts';
import { cidrs, securityGroup, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { awsClients, awsEnvironment } from '../sandbox/moto.ts';
import { messageOf, parseReport, risksOf } from '../sandbox/previewing.ts';

test('--live reads each destination in its own account, and one that it cannot read hides no other', async ({
  openSandbox,
  expect,
  onTestFinished,
}) => {
  const [dev, prod] = await Promise.all([openSandbox(), openSandbox()]);
  const environments = Object.entries({ dev, prod });
  // One proxy stands for AWS, with both accounts in it.
  const { url, directUrl } = dev.proxy;
  const ids = await Promise.all(
    environments.map(async ([name, sandbox]) => {
      const controller = await sandbox.startController(
        { 'cluster-id': name },
        { env: awsEnvironment(url, sandbox.credentials) },
      );
      await sandbox.kube.converge(vpc(), securityGroup('web', { ingressRules: [tcp(22, cidrs('10.0.0.0/8'))] }));
      await controller.kill();
      return (await sandbox.kube.get('SecurityGroup/web')).status.id;
    }),
  );
  const byHand = { IpProtocol: 'tcp', FromPort: 80, ToPort: 80, IpRanges: [{ CidrIp: '192.0.2.0/24' }] };
  await awsClients(directUrl, prod.credentials).ec2.authorizeSecurityGroupIngress({
    GroupId: ids[1],
    IpPermissions: [byHand],
  });

  const applications = environments.map(([name, { namespace }]) =>
    application(name, { path: 'net' }, { destination: { name, namespace } }),
  );
  const { write, path } = checkoutOf(
    { 'apps/all.yaml': toYaml(...applications), 'net/a.yaml': network() },
    onTestFinished,
  );
  write('net/a.yaml', network('198.51.100.0/24'));
  const preview = async (...more: string[]) => {
    const flags = ['--app=apps', '--base=main', '--live', '--format=json', '--cluster=name=dev,id=dev', ...more];
    return parseReport(
      (await dev.run(['preview', ...flags], { cwd: path, env: { KUBECONFIG: dev.kubeconfig() } })).stdout,
    );
  };

  const both = await preview(
    `--cluster=name=prod,context=sandbox,id=prod,role=arn:aws:iam::${prod.accountId}:role/preview`,
  );
  expect(both.awsByCluster).toMatchObject([
    { cluster: 'dev', account: dev.accountId },
    { cluster: 'prod', account: prod.accountId },
  ]);
  expect(both.changes.map(({ id }) => id)).toEqual(ids);
  expect([risksOf(both), both.drift.map(({ cluster }) => cluster)]).toEqual([['warning drift'], ['prod']]);

  for (const [flags, cause] of [
    [[], 'pass --cluster name=prod'],
    [['--cluster=name=prod,context=typo'], 'no context typo'],
  ] as const) {
    const partial = await preview(...flags);
    expect(changesOf(partial)).toEqual([`dev update ${dev.namespace}/web`]);
    expect(messageOf(partial, 'preview-failed')).toContain(cause);
  }
});
