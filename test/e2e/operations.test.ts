import { readFileSync, renameSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { cidrs, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { groupIds, rulesOf, tagsOf, vpcIds } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';
import { ask, metricsOf } from '../sandbox/serving.ts';
import { eventually, until } from '../sandbox/wait.ts';

const ELECTED = { 'enable-leader-election': true };
const isLeaseCall = ({ path }) => path.includes('/leases');

test('the leader of two replicas is killed in the middle of a change, and nothing is lost', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const leader = await sandbox.startController(ELECTED);
  const standby = sandbox.spawnController(ELECTED);
  await standby.logged(/waiting for the lease/);
  const [network, web] = await kube.converge(
    vpc(),
    securityGroup('web', { ingressRules: [tcp(22, cidrs('10.0.0.0/8'))] }),
  );
  expect((await ask(standby, '/readyz')).status).toBe(200);
  expect((await metricsOf(standby)).ackord_leader).toBe(0);
  expect(standby.logs().map(({ msg }) => msg)).not.toContain('controller started');

  // AWS has made the group, and the leader never hears of it.
  proxy.after((call) => call.operation === 'CreateSecurityGroup' && leader.kill());
  const rules = { ingressRules: [tcp(22, cidrs('10.0.0.0/8')), tcp(443, cidrs('10.0.0.0/8'))] };
  const [, db] = await kube.converge(securityGroup('web', rules), securityGroup('db', rules));

  expect(await leader.exited).toMatchObject({ signal: 'SIGKILL' });
  expect((await groupIds(ec2, network.status.vpcID)).sort()).toEqual([web.status.id, db.status.id].sort());
  for (const { status } of [web, db])
    expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 22 10.0.0.0/8', 'in tcp 443 10.0.0.0/8']);
  expect(proxy.writes().filter(({ operation }) => operation === 'RevokeSecurityGroupIngress')).toEqual([]);
  expect((await kube.get('Lease/ackord')).spec.leaseTransitions).toBe(1);

  expect(await standby.stop()).toMatchObject({ code: 0 });
  expect((await kube.get('Lease/ackord')).spec.holderIdentity).toBe('');
});

test('a leader that cannot renew its lease exits before another replica starts', async ({ sandbox }) => {
  const leader = await sandbox.startController(ELECTED);
  const standby = sandbox.spawnController(ELECTED, { access: sandbox.kube.access });
  await standby.logged(/waiting for the lease/);
  sandbox.kubeTap.inject({ when: isLeaseCall, effect: 'hang', times: Infinity });

  const acquired = await standby.logged(/lease acquired/);
  expect(await leader.exited).toMatchObject({ code: 1 });
  const last = leader.logs().at(-1);
  expect(last.error).toBe('The leader lease was lost.');
  expect(Date.parse(last.time)).toBeLessThan(Date.parse(acquired.time));
});

test('start-up waits for AWS and the API server, and a call that hangs cannot hold up the exit', async ({
  sandbox,
}) => {
  const { kube, kubeTap, proxy } = sandbox;
  const outage = proxy.fault({ drop: true });
  for (const part of ['kube-system', '/openapi/', '/vpcs', '/configmaps'])
    kubeTap.inject({ when: ({ path }) => path.includes(part), effect: 503, times: 2 });
  const controller = sandbox.spawnController({ 'shutdown-timeout': '500ms' });
  await until('two tries', () => outage.hits.length >= 2);
  expect([(await ask(controller, '/healthz')).status, (await ask(controller, '/readyz')).status]).toEqual([200, 503]);
  outage.remove();
  await controller.logged(/controller started/);
  expect((await ask(controller, '/readyz')).status).toBe(200);

  const hanging = proxy.fault({ on: 'CreateVpc', hang: true });
  await kube.apply(vpc());
  await until('the create', () => hanging.hits.length > 0);
  expect(await controller.stop()).toMatchObject({ code: 0 });
  expect(controller.output.stderr).toBe('');
  expect(controller.logs()).toHaveLength(controller.output.stdout.trimEnd().split('\n').length);
});

test('metrics count calls, throttles, convergence, repairs and stalls, under the names in the alerts', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.fault({ on: 'CreateVpc', error: 'throttle', times: 1 });
  const controller = await sandbox.startController();
  const [, web] = await kube.converge(vpc(), securityGroup('web'));
  await kube.apply(securityGroup('broken', { ingressRules: [tcp(22, cidrs('nonsense'))] }));
  const IpPermissions = [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
  await ec2.authorizeSecurityGroupIngress({ GroupId: web.status.id, IpPermissions });

  await eventually(async () =>
    expect(await metricsOf(controller)).toMatchObject({
      'ack_outbound_api_requests_total{service="ec2",op_type="CREATE",op_id="CreateVpc"}': 2,
      'ack_outbound_api_requests_error_total{service="ec2",op_id="CreateVpc",status_code="1"}': 1,
      'ackord_aws_throttles_total{service="ec2",op_id="CreateVpc"}': 1,
      'ackord_converge_seconds_count{kind="VPC"}': 1,
      'ackord_drift_repairs_total{kind="SecurityGroup"}': 1,
      'ackord_objects{kind="SecurityGroup",state="synced"}': 1,
      'ackord_stalled_objects{kind="SecurityGroup",reason="InvalidSpec"}': 1,
      'ackord_fleet_mode{mode="enforce"}': 1,
      ackord_queue_depth: 0,
      ackord_leader: 1,
    }),
  );
  const served = Object.keys(await metricsOf(controller)).map((sample) => sample.split('{')[0]);
  const alerts = readFileSync(projectPath('examples/monitoring/alerts.yaml'), 'utf8');
  expect(served).toEqual(expect.arrayContaining(alerts.match(/\back(ord)?_\w+/g)));
});

test("it takes the arguments of ACK's chart, empty ones included", async ({ sandbox }) => {
  const chart = {
    'aws-region': '',
    'aws-endpoint-url': '',
    'aws-identity-endpoint-url': '',
    'enable-development-logging': true,
    'log-level': 'info',
    'resource-tags': 'version=%CONTROLLER_SERVICE%,name=%K8S_RESOURCE_KIND%/%K8S_RESOURCE_NAME%,by=%MANAGED_BY%',
    'watch-selectors': '',
    'reconcile-resources': 'VPC,SecurityGroup',
    'deletion-policy': '',
    'leader-election-namespace': '',
    'reconcile-default-resync-seconds': 36000,
    'reconcile-resource-resync-seconds': 'VPC=60',
    'reconcile-default-max-concurrent-syncs': 1,
    'feature-gates': 'ReadOnlyResources=true,ResourceAdoption=true,ServiceLevelCARM=false,TeamLevelCARM=false',
    'enable-carm': 'true',
    'enable-cross-namespace': 'true',
  };
  await sandbox.startController(chart);
  const [{ status }] = await sandbox.kube.converge(vpc());
  expect(await tagsOf(sandbox.ec2, status.vpcID)).toEqual({
    version: 'ec2',
    name: 'VPC/main',
    'ackord/owner': `sandbox/${sandbox.namespace}/VPC/main`,
    'ackord/holder': (await sandbox.kube.get('Namespace/kube-system')).metadata.uid,
  });
  expect(sandbox.kubeTap.calls.filter(({ path }) => path.includes('/subnets'))).toEqual([]);
});

test('it works with a Role in one namespace and nothing else', async ({ sandbox }) => {
  const { kube, ec2, namespace } = sandbox;
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'ackord' } };
  const apiGroups = ['ec2.services.k8s.aws', 'wafv2.services.k8s.aws'];
  const rules = [
    { apiGroups, resources: ['*'], verbs: ['get', 'list', 'watch', 'patch', 'update'] },
    { apiGroups: [''], resources: ['events'], verbs: ['create'] },
  ];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'ackord' };
  await kube.apply(
    { ...rbac, kind: 'Role', rules },
    { ...rbac, kind: 'RoleBinding', roleRef, subjects: [{ kind: 'ServiceAccount', name: 'ackord', namespace }] },
  );
  const access = await kube.serviceAccount('ackord');
  const refused = sandbox.spawnController({}, { access });
  expect(await refused.exited).toMatchObject({ code: 1 });
  expect(refused.logs().at(-1).error).toContain('--holder-id');

  await sandbox.startController({ 'holder-id': 'blue' }, { access });
  const [{ status }] = await kube.converge(vpc());
  expect(await tagsOf(ec2, status.vpcID)).toMatchObject({ 'ackord/holder': 'blue' });
  await kube.delete('VPC/main');
  await kube.gone('VPC/main');
  expect(await vpcIds(ec2)).toEqual([]);
});

test('a session token that AWS quotes back reaches neither the log nor the object', async ({ sandbox }) => {
  const token = 'session-token-of-this-test';
  const message = `The signature does not match.\n\nThe Canonical String for this request should have been\nx-amz-security-token:${token}`;
  sandbox.proxy.fault({ on: 'CreateVpc', error: { code: 'InvalidSignatureException', message, status: 400 } });
  const controller = await sandbox.startController({ 'log-level': 'debug' }, { env: { AWS_SESSION_TOKEN: token } });
  await sandbox.kube.apply(vpc());
  expect((await sandbox.kube.stalled('VPC/main')).reason).toBe('AccessDenied');
  await controller.stop();
  expect(JSON.stringify([controller.output, sandbox.kubeTap.writes()])).not.toContain(token);
});

test('credentials that are about to expire are replaced without a restart', async ({ sandbox }) => {
  const { proxy, scratch, sts, accountId } = sandbox;
  async function issue() {
    const role = { RoleArn: `arn:aws:iam::${accountId}:role/ackord`, RoleSessionName: 'test' };
    const { Credentials } = await sts.assumeRole(role);
    const Expiration = new Date(Date.now() + 200_000);
    renameSync(scratch.write('next.json', JSON.stringify({ Version: 1, ...Credentials, Expiration })), keys);
    return Credentials.AccessKeyId;
  }
  const keys = `${scratch.path}/keys.json`;
  const AWS_CONFIG_FILE = scratch.write('config', `[default]\ncredential_process = cat ${keys}\n`);
  const first = await issue();
  const env = { AWS_CONFIG_FILE, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
  await sandbox.startController({}, { env });
  await sandbox.kube.converge(vpc());
  expect(proxy.writes()[0].accessKey).toBe(first);
  const second = await issue();
  await until('a call with the new key', () => proxy.calls.some(({ accessKey }) => accessKey === second));
});
