import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { ec2Object, ref, securityGroup, subnet, vpc } from '../sandbox/manifests.ts';
import { eventAbout, operations, tagsOf, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { amend } from '../sandbox/proxy/ec2/kinds.ts';
import { staleCopies } from '../sandbox/proxy/spans.ts';
import { until } from '../sandbox/wait.ts';

const imageID = 'ami-12c6146b';
const base64 = (text) => Buffer.from(text).toString('base64');
const machine = (spec = {}) => ec2Object('Instance', 'web', { imageID, instanceType: 't3.micro', ...spec });
const template = (data, spec = {}) => ec2Object('LaunchTemplate', 'web', { name: 'web', data, ...spec });

const instancesIn = async (ec2) => (await ec2.describeInstances({})).Reservations.flatMap(({ Instances }) => Instances);

async function consent(kube) {
  const { message } = await kube.unready('Instance/web', 'DisruptionNotAllowed');
  await kube.annotate('Instance/web', { 'ackord/allow-disruption': /allow-disruption: "(.*?)"/.exec(message)[1] });
}

test('on plain moto an instance is launched from a template, resized with consent and terminated', async ({
  openSandbox,
}) => {
  const sandbox = await openSandbox({ plain: true });
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const data = { imageID, instanceType: 't3.micro', userData: base64('one'), securityGroupRefs: [ref('web')] };
  const launch = {
    launchTemplate: { launchTemplateRef: ref('web') },
    subnetRef: ref('a'),
    securityGroupRefs: [ref('web')],
    userData: base64('hello'),
    sourceDestCheckEnabled: false,
  };
  const [, a, group, made] = await kube.converge(
    vpc(),
    subnet('a'),
    securityGroup('web'),
    template(data),
    machine(launch),
  );
  expect(await instancesIn(ec2)).toMatchObject([
    { SubnetId: a.status.subnetID, SecurityGroups: [{ GroupId: group.status.id }], SourceDestCheck: false },
  ]);

  await kube.converge(template({ ...data, userData: base64('two') }, { defaultVersion: 2 }));
  const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId: made.status.id });
  expect(LaunchTemplateVersions).toMatchObject([
    { DefaultVersion: false },
    { DefaultVersion: true, LaunchTemplateData: { UserData: base64('two') } },
  ]);
  await kube.apply(machine({ ...launch, instanceType: 't3.large' }));
  await consent(kube);
  await kube.synced('Instance/web');
  expect(await instancesIn(ec2)).toMatchObject([{ InstanceType: 't3.large', State: { Name: 'running' } }]);
  expect(await writesOverSweeps(sandbox, 1)).toEqual([]);

  await kube.delete('Instance/web', 'LaunchTemplate/web');
  await kube.gone('Instance/web', 'LaunchTemplate/web');
  expect(await instancesIn(ec2)).toMatchObject([{ State: { Name: 'terminated' } }]);
  expect((await ec2.describeLaunchTemplates({})).LaunchTemplates).toEqual([]);
});

test('an instance stops only with consent, runs again after a crash, and never shows its user data', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.settings.provisioning.instance = { reads: 2 };
  const first = await sandbox.startController();
  const [before, after] = [base64('password=first-secret'), base64('password=second-secret')];
  const [{ status }] = await kube.converge(machine({ userData: before }));

  const start = proxy.calls.length;
  await kube.apply(machine({ userData: after, metadataOptions: { httpTokens: 'required' } }));
  const refusal = await kube.unready('Instance/web', 'DisruptionNotAllowed');
  expect(operations(proxy.writes(start))).toEqual(['ModifyInstanceMetadataOptions']);
  const held = (await kube.get('Instance/web')).status;
  expect(JSON.stringify(held.ackord.pending)).toContain('userData');

  // The worst moment: the instance is stopped and already matches the spec.
  const crash = proxy.after(({ operation }) => operation === 'ModifyInstanceAttribute' && first.kill());
  await consent(kube);
  await until('the edit', () => operations(proxy.writes()).includes('ModifyInstanceAttribute'));
  await first.kill();
  crash();
  expect(await instancesIn(ec2)).toMatchObject([{ State: { Name: 'stopped' } }]);

  const second = await sandbox.startController();
  await kube.synced('Instance/web');
  expect(await instancesIn(ec2)).toMatchObject([{ InstanceId: status.instanceID, State: { Name: 'running' } }]);
  expect(await tagsOf(ec2, status.instanceID)).not.toHaveProperty(['ackord/restart']);
  const { UserData } = await ec2.describeInstanceAttribute({ InstanceId: status.instanceID, Attribute: 'userData' });
  expect(UserData.Value).toBe(after);

  await eventAbout(sandbox, 'Instance/web', ({ message }) => message.includes('StartInstances'));
  const { status: last } = await kube.get('Instance/web');
  const shown = JSON.stringify([refusal, held, last, await kube.events('Instance/web'), first.output, second.output]);
  expect(shown).toContain('userData');
  for (const secret of [before, after, '-secret']) expect(shown).not.toContain(secret);
});

test('an instance that a person stopped stays stopped, and one they terminated is not replaced', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const InstanceIds = [(await kube.converge(machine()))[0].status.instanceID];
  await ec2.stopInstances({ InstanceIds });
  const resize = () => kube.converge(machine({ instanceType: 't3.large' }));
  expect(await writesDuring(sandbox, resize)).toEqual(['ModifyInstanceAttribute']);
  expect(await instancesIn(ec2)).toMatchObject([{ InstanceType: 't3.large', State: { Name: 'stopped' } }]);

  await ec2.terminateInstances({ InstanceIds });
  expect((await kube.unready('Instance/web', 'ResourceNotFound')).message).toContain('Client.UserInitiatedShutdown');
  expect(operations(proxy.writes())).toEqual(['RunInstances', 'ModifyInstanceAttribute']);
});

test('stale reads do not make a second template version, and going back to earlier data makes one', async ({
  sandbox,
}) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const [{ status }] = await kube.converge(template({ instanceType: 't3.micro' }));
  proxy.fault({ on: 'CreateLaunchTemplateVersion', times: 1, stale: { reads: Infinity } });
  const [edited] = await kube.apply(template({ instanceType: 't3.large' }));
  const sent = () => operations(proxy.writes()).filter((name) => name === 'CreateLaunchTemplateVersion');
  await until('the call to be repeated', () => sent().length > 1);
  proxy.context({ account: sandbox.accountId }).state(staleCopies).end(status.id);
  await kube.synced(edited);

  await kube.converge(template({ instanceType: 't3.micro' }));
  await kube.converge(template({ instanceType: 't3.large' }));
  const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId: status.id });
  expect(LaunchTemplateVersions.map(({ LaunchTemplateData }) => LaunchTemplateData.InstanceType)).toEqual([
    't3.micro',
    't3.large',
    't3.micro',
    't3.large',
  ]);
});

test('a reservation that has expired stalls, is not bought again, and lets its object go', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.settings.provisioning['capacity-reservation'] = { reads: 2 };
  await sandbox.startController();
  const spec = { instanceType: 'm5.large', instancePlatform: 'Linux/UNIX', instanceCount: 2 };
  const [made] = await kube.converge(
    ec2Object('CapacityReservation', 'batch', { ...spec, availabilityZone: 'us-east-1a' }),
  );
  expect(made.status).toMatchObject({ state: 'active', totalInstanceCount: 2 });

  amend(proxy.context({ account: sandbox.accountId }), made.status.capacityReservationID, { State: 'expired' });
  expect((await kube.unready(made, 'ResourceFailed')).message).toContain('expired');
  await kube.delete(made);
  await kube.gone(made);
  expect(operations(proxy.writes())).toEqual(['CreateCapacityReservation', 'DeleteTags']);
  expect((await ec2.describeCapacityReservations({})).CapacityReservations).toHaveLength(1);
});
