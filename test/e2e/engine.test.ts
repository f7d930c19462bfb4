import { expect } from 'vitest';
import { runHealthScript } from '../sandbox/argo/health.ts';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import { cidrs, prefixList, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { eventAbout, operations, rulesOf, tagsOf, vpcIds, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { eventually, until } from '../sandbox/wait.ts';

const WEB = 'SecurityGroup/web';
const web = (port: number, spec = {}) =>
  securityGroup('web', { ingressRules: [tcp(port, cidrs('10.0.0.0/8'))], ...spec });
const tags = (pairs: Record<string, string>) => ({
  tags: Object.entries(pairs).map(([key, value]) => ({ key, value })),
});

test('each AWS write has an Event and a log record with its cause and request id', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const controller = await sandbox.startController();
  const [, { status }] = await kube.converge(vpc(), web(443));
  await kube.converge(web(8443));
  await ec2.authorizeSecurityGroupIngress({
    GroupId: status.id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
  });
  await eventually(async () => expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 8443 10.0.0.0/8']));

  const messages = [];
  for (const { operation, requestId } of proxy.writes().slice(1)) {
    const event = await eventAbout(sandbox, WEB, ({ message }) => message.includes(requestId));
    expect(event.message).toContain(operation);
    await eventually(() => expect(JSON.stringify(controller.logs())).toContain(requestId));
    messages.push(event.message);
  }
  expect(messages.at(-2)).toMatch(/generation 2/);
  expect(messages.at(-1)).toMatch(/drift/i);
  const { stdout, stderr } = controller.output;
  expect(
    (stdout + stderr)
      .trimEnd()
      .split('\n')
      .filter((line) => !line.startsWith('{')),
  ).toEqual([]);
});

test('a plan that AWS accepts to no effect trips the breaker, and a new spec resets it', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  const ignored = proxy.fault({ on: 'ModifyVpcAttribute', ignore: true });
  await kube.apply(vpc({ enableDNSHostnames: true }));

  const { reason, message } = await kube.stalled('VPC/main');
  expect(reason).toBe('NotConverging');
  expect(message).toMatch(/enableDNSHostnames.*true.*false/);
  await writesOverSweeps(sandbox, 3);
  expect(ignored.hits).toHaveLength(3);

  ignored.remove();
  await kube.converge(vpc({ enableDNSHostnames: true, ...tags({ attempt: '2' }) }));
});

test('drift that keeps coming back is reported as contested, and still repaired', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(vpc(tags({ team: 'ours' })));
  for (let round = 0; round < 4; round++) {
    await ec2.createTags({ Resources: [status.vpcID], Tags: [{ Key: 'team', Value: 'theirs' }] });
    await eventually(async () => expect(await tagsOf(ec2, status.vpcID)).toMatchObject({ team: 'ours' }));
    await writesOverSweeps(sandbox, 1);
  }
  await eventAbout(sandbox, 'VPC/main', ({ reason, message }) => /contested/i.test(reason + message));
  await kube.synced('VPC/main');
});

test('a wait turns Degraded at the progress deadline, and heals when its cause goes', async ({ sandbox }) => {
  const { kube } = sandbox;
  await sandbox.startController({ 'progress-deadline': '1s' });
  await kube.apply(
    subnet('hasty'),
    subnet('patient', { cidrBlock: '10.0.2.0/24' }, { 'ackord/progress-deadline': '1h' }),
  );

  expect(await kube.stalled('Subnet/hasty')).toMatchObject({
    reason: 'ProgressDeadlineExceeded',
    message: expect.stringContaining('main'),
  });
  await kube.unready('Subnet/patient', 'ReferenceNotFound');
  const health = await runHealthScript([await kube.get('Subnet/hasty'), await kube.get('Subnet/patient')]);
  expect(health.map(({ status }) => status)).toEqual(['Degraded', 'Progressing']);

  await kube.apply(vpc());
  await kube.synced('Subnet/hasty');
  await kube.synced('Subnet/patient');
});

test('an invalid object causes no write at all, and does not stop the others', async ({ sandbox }) => {
  const { kube } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc(), web(443));
  const bad = [
    securityGroup('web', { ingressRules: [tcp(70_000, cidrs('10.0.0.0/8'))] }),
    securityGroup('reserved', tags({ 'ackord/owner': 'me' })),
    subnet('nonsense', { cidrBlock: 'ten dot zero' }),
    prefixList('overfull', { maxEntries: 1, entries: [{ cidr: '10.1.0.0/16' }, { cidr: '10.2.0.0/16' }] }),
    { ...subnet('empty'), spec: undefined },
  ];
  const writes = await writesDuring(sandbox, async () => {
    await kube.apply(bad);
    await kube.converge(subnet('good'));
    for (const object of bad) expect((await kube.stalled(object)).reason).toBe('InvalidSpec');
  });
  expect(writes).toEqual(['CreateSubnet']);
  expect(condition(await kube.get(WEB), 'ACK.Terminal')).toMatchObject({
    status: 'True',
    message: expect.stringContaining('ingressRules[0].fromPort'),
  });
});

test('a call that hangs holds up only its own object', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  const hung = proxy.fault({ on: ({ input }) => input.GroupName === 'stuck', hang: true });
  await kube.apply(vpc(), securityGroup('stuck'));
  await until('the call to hang', () => hung.hits.length > 0);
  await kube.converge(web(443));
  hung.remove();
  await kube.synced('SecurityGroup/stuck');
});

test('an outage of AWS is reported, and is never taken for absence', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc(), web(443));
  const outage = proxy.fault({ drop: true });
  const writes = await writesDuring(sandbox, async () => {
    await kube.apply(web(8443));
    await kube.unready(WEB, 'AwsUnavailable');
    await writesOverSweeps(sandbox);
    outage.remove();
    await kube.synced(WEB);
  });
  expect(writes).toEqual(['RevokeSecurityGroupIngress', 'AuthorizeSecurityGroupIngress']);
});

test("each kind's tags follow the spec, and other people's tags stay", async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const tagged = (spec) => [vpc(spec), subnet('a', spec), securityGroup('web', spec), prefixList('offices', spec)];
  const objects = await kube.converge(tagged(tags({ kept: '1', dropped: '1' })));
  const ids = objects.map(({ status }) => status.id ?? status.subnetID ?? status.vpcID);
  await ec2.createTags({ Resources: ids, Tags: [{ Key: 'cost-centre', Value: '42' }] });

  await kube.converge(tagged(tags({ kept: '2', added: '' })));
  for (const id of ids) {
    const found = await tagsOf(ec2, id);
    expect(found).toMatchObject({ kept: '2', added: '', 'cost-centre': '42' });
    expect(found).not.toHaveProperty('dropped');
  }
});

test('a tag that policy will not let go does not block a rule change', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const [, { status }] = await kube.converge(vpc(), web(443, tags({ team: 'shop' })));
  proxy.fault({ on: 'DeleteTags', error: 'denied' });

  await kube.apply(web(8443));
  expect(await kube.stalled(WEB)).toMatchObject({
    reason: 'AccessDenied',
    message: expect.stringContaining('DeleteTags'),
  });
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 8443 10.0.0.0/8']);
});

test('a paused object is Suspended and left alone until it is resumed', async ({ sandbox }) => {
  const { kube } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc(), web(443));
  await kube.annotate(WEB, { 'ackord/paused': 'true' });
  const writes = await writesDuring(sandbox, async () => {
    await kube.apply(web(8443));
    await kube.unready(WEB, 'Paused');
    await writesOverSweeps(sandbox);
  });
  expect(writes).toEqual([]);
  expect(await runHealthScript([await kube.get(WEB)])).toMatchObject([{ status: 'Suspended' }]);

  await kube.annotate(WEB, { 'ackord/paused': null });
  expect((await kube.synced(WEB)).status.rules).toMatchObject([{ fromPort: 8443 }]);
});

test("writes keep to --aws-rate-share of AWS's bucket", async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController({ 'aws-rate-share': 0.1 });
  const started = Date.now();
  await kube.converge(Array.from({ length: 7 }, (_, index) => prefixList(`list-${index}`)));

  // A tenth of 50 tokens refilled at 5 a second: five at once, then one every two seconds.
  expect(operations(proxy.writes())).toEqual(Array(7).fill('CreateManagedPrefixList'));
  expect(proxy.writes().at(-1).time - started).toBeGreaterThan(3900);
});

test('SIGTERM lets a create in flight finish and be recorded, then exits 0', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const controller = await sandbox.startController();
  proxy.fault({ on: 'CreateVpc', delayReply: 500 });
  proxy.before(({ write }) => void (write && controller.stop()));
  await kube.apply(vpc());

  expect(await controller.exited).toEqual({ code: 0, signal: null });
  expect(await vpcIds(ec2)).toEqual([(await kube.get('VPC/main')).status.vpcID]);
});

test('a status write leaves annotations and fields to their manager, so that an apply can remove them', async ({
  sandbox,
}) => {
  const { kube } = sandbox;
  await sandbox.startController();
  await kube.apply(vpc({ enableDNSHostnames: true }, { 'ackord/paused': 'true' }));
  await kube.unready('VPC/main', 'Paused');

  const [{ metadata, spec }] = await kube.converge(vpc());
  expect(metadata.annotations).not.toHaveProperty('ackord/paused');
  expect(spec).not.toHaveProperty('enableDNSHostnames');
});
