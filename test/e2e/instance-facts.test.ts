import { describe, expect, test } from 'vitest';
import { ANNOTATION } from '../../core/directives.ts';
import { tagsFromAws } from '../../core/tags.ts';
import type { Resource } from '../contract/fixture.ts';
import { imported } from '../contract/importing.ts';
import type { World } from '../contract/world.ts';
import { operationsDuring, unready, worldFor } from '../kinds/world.ts';
import { condition } from '../sandbox/kube.ts';
import { ec2Object } from '../sandbox/manifests.ts';

const small = { imageID: 'ami-12c6146b', instanceType: 't3.micro' };
const showingTags = { metadataOptions: { instanceMetadataTags: 'enabled' } };
const base64 = (text: string) => Buffer.from(text).toString('base64');
const count = (world: World, name: string) => world.writes.filter(({ operation }) => operation === name).length;
const keysOf = async (world: World, resource: Resource) =>
  Object.keys(tagsFromAws((await world.read(resource)).Tags)).sort();

async function consentTo(world: World, spec: object) {
  await world.apply(world.manifest(spec, { [ANNOTATION.allowDisruption]: 'none' }));
  const [, hash] = /allow-disruption: "(.+?)"/.exec(
    await unready(world, world.manifest(spec), 'DisruptionNotAllowed'),
  )!;
  const manifest = world.manifest(spec, { [ANNOTATION.allowDisruption]: hash });
  await world.apply(manifest);
  return manifest;
}

describe('a consented restart', () => {
  const large = { ...small, instanceType: 'm9.huge', ebsOptimized: true };
  const asItWas = { State: { Name: 'running' }, InstanceType: 't3.micro', EbsOptimized: (value) => !value };

  test.for([
    ['unknown', 'InvalidInstanceAttributeValue'],
    ['unsupported', 'Unsupported'],
    ['no capacity', 'InsufficientInstanceCapacity'],
  ])('to a type that is %s is undone at once, reported, and not begun again', async ([refusal, code]) => {
    const world = await worldFor('Instance');
    const { settings } = world.aws.proxy;
    const resource = await world.converge(world.manifest(small));
    settings.refusedInstanceTypes = { 'm9.huge': refusal };
    settings.provisioning = { instance: { ms: 5000 } };
    const manifest = await consentTo(world, large);
    const consentedAt = world.clock.now();

    expect(await unready(world, manifest, 'AwsRejected')).toMatch(new RegExp(`runs as it was.*${code}`));
    expect(world.clock.now() - consentedAt).toBeLessThan(30_000);
    await world.expectInAws(resource, asItWas);
    expect(await keysOf(world, resource)).toEqual(['ackord:holder', 'ackord:owner']);

    await world.restart();
    const tagged = world.manifest({ ...large, tags: [{ key: 'team', value: 'web' }] }, manifest.metadata.annotations);
    await world.apply(tagged);
    await world.sweep();
    expect(condition(world.seen(tagged), 'Stalled').message).toContain(code);
    expect(count(world, 'StopInstances')).toBe(1);

    settings.refusedInstanceTypes = {};
    tagged.metadata.annotations[ANNOTATION.reconcileAt] = 'now';
    await world.converge(tagged);
    await world.expectInAws(resource, { State: { Name: 'running' }, InstanceType: 'm9.huge', EbsOptimized: true });
  });

  test('that is refused ends as it was, with one stop, whichever write the controller dies after', async () => {
    const world = await worldFor('Instance');
    const resource = await world.converge(world.manifest(small));
    world.aws.proxy.settings.refusedInstanceTypes = { 'm9.huge': 'unsupported' };
    let hasCrashed = true;
    for (let fatal = 1; hasCrashed; fatal++) {
      let writes = 0;
      const stops = count(world, 'StopInstances');
      const manifest = await consentTo(world, large);
      world.strike = (operation) => (/^[A-Z]/.test(operation) && ++writes === fatal ? 'crash' : undefined);
      await unready(world, manifest, 'AwsRejected');
      hasCrashed = writes >= fatal;
      world.strike = () => undefined;
      await world.expectInAws(resource, asItWas);
      expect(count(world, 'StopInstances') - stops).toBe(1);
      expect(await operationsDuring(world, () => world.converge(world.manifest(small)))).toEqual([]);
      expect(hasCrashed || fatal > 8).toBe(true);
    }
  });

  test("whose start falls back to stopped gives AWS's reason, and is started once that is mended", async () => {
    const world = await worldFor('Instance');
    const resource = await world.converge(world.manifest(small));
    world.aws.proxy.settings.instancesWithoutKey = [resource.id];
    const manifest = await consentTo(world, large);
    expect(await unready(world, manifest, 'NotConverging')).toContain('Client.InvalidKMSKey.InvalidState');
    world.aws.proxy.settings.instancesWithoutKey = [];
    await world.synced(manifest);
    await world.expectInAws(resource, { State: { Name: 'running' }, InstanceType: 'm9.huge' });
  });
});

test('an instance that is shutting down is reported as such, not as an edit', async () => {
  const world = await worldFor('Instance');
  const manifest = world.manifest({ ...small, iamInstanceProfile: { name: 'web' } });
  const { id } = await world.converge(manifest);
  world.aws.proxy.settings.provisioning = { instance: { ms: 120_000 } };
  await world.account.transport({ service: 'ec2', operation: 'TerminateInstances', input: { InstanceIds: [id] } });
  await unready(world, manifest, 'Deleting');
  expect((await world.stalled(manifest)).reason).toBe('ResourceNotFound');
});

test.for([
  ['persistent', ['CancelSpotInstanceRequests', 'TerminateInstances']],
  ['one-time', ['TerminateInstances']],
])('deleting a %s Spot instance leaves none running, even after a crash', async ([spotInstanceType, calls]) => {
  const world = await worldFor('Instance');
  const spotOptions = { spotInstanceType, instanceInterruptionBehavior: 'stop' };
  const manifest = world.manifest({ ...small, instanceMarketOptions: { marketType: 'spot', spotOptions } });
  await world.converge(manifest);
  world.strike = (operation) => (operation === 'CancelSpotInstanceRequests' ? 'crash' : undefined);
  expect(await operationsDuring(world, () => world.delete(manifest))).toEqual(calls);
  const { Reservations } = await world.aws.ec2.describeInstances({});
  expect(Reservations.map(({ Instances }) => Instances[0].State.Name)).toEqual(['terminated']);
});

describe('tags in the metadata', () => {
  test('work from the launch on, when a template turns them on', async () => {
    const world = await worldFor('Instance', [
      ec2Object('LaunchTemplate', 'base', { name: 'base', data: { ...small, ...showingTags } }),
    ]);
    const resource = await world.converge(
      world.manifest({ launchTemplate: { launchTemplateRef: { from: { name: 'base' } } } }),
    );
    await world.expectInAws(resource, { MetadataOptions: { InstanceMetadataTags: 'enabled' } });
  });

  test('an instance with the old keys is found and left alone, until they are turned on', async () => {
    const world = await worldFor('Instance');
    const old = {
      'ackord/owner': `contract/${world.cluster.namespace}/Instance/subject`,
      'ackord/holder': 'contract-holder',
      'services.k8s.aws/namespace': 'web',
    };
    const Tags = Object.entries(old).map(([Key, Value]) => ({ Key, Value }));
    const launch = { ImageId: small.imageID, InstanceType: small.instanceType, MinCount: 1, MaxCount: 1 };
    const { Instances } = await world.aws.ec2.runInstances({
      ...launch,
      TagSpecifications: [{ ResourceType: 'instance', Tags }],
    });
    const resource = await world.converge(world.manifest(small));
    expect([resource.id, world.writes]).toEqual([Instances[0].InstanceId, []]);

    world.strike = (operation) => (operation.endsWith('Tags') ? 'crash' : undefined);
    const calls = await operationsDuring(world, () => world.converge(world.manifest({ ...small, ...showingTags })));
    expect(calls).toEqual(['CreateTags', 'DeleteTags', 'ModifyInstanceMetadataOptions']);
    const renamed = Object.entries(old).map(([key, Value]) => ({ Key: key.replace('/', ':'), Value }));
    await world.expectInAws(resource, { Tags: renamed, MetadataOptions: { InstanceMetadataTags: 'enabled' } });
  });

  test('the edit that turns them on may also drop a key with a slash', async () => {
    const world = await worldFor('Instance');
    await world.converge(world.manifest({ ...small, tags: [{ key: 'team/name' }] }));
    const edited = world.manifest({ ...small, ...showingTags, tags: [{ key: 'team' }] });
    const calls = await operationsDuring(world, () => world.converge(edited));
    expect(calls).toEqual(['DeleteTags', 'ModifyInstanceMetadataOptions', 'CreateTags']);
  });

  test('an instance with the old keys may get a new owner in the edit that turns them on', async () => {
    const world = await worldFor('Instance');
    const Tags = [{ Key: 'ackord/owner', Value: `contract/${world.cluster.namespace}/Instance/former` }];
    const launch = { ImageId: small.imageID, InstanceType: small.instanceType, MinCount: 1, MaxCount: 1 };
    await world.aws.ec2.runInstances({ ...launch, TagSpecifications: [{ ResourceType: 'instance', Tags }] });
    const resource = await world.converge(
      world.manifest({ ...small, ...showingTags }, { [ANNOTATION.movedFrom]: 'former' }),
    );
    expect(world.aws.proxy.writes().filter(({ error }) => error)).toEqual([]);
    const tags = tagsFromAws((await world.read(resource)).Tags);
    expect(tags).toEqual({ 'ackord:holder': 'contract-holder', 'ackord:owner': expect.stringMatching(/\/subject$/) });
  });

  test("another's tag with a slash is named, and stays", async () => {
    const world = await worldFor('Instance');
    const resource = await world.converge(world.manifest(small));
    await world.aws.ec2.createTags({ Resources: [resource.id], Tags: [{ Key: 'audit/by', Value: 'them' }] });
    const manifest = world.manifest({ ...small, ...showingTags });
    await world.apply(manifest);
    expect(await unready(world, manifest, 'AwsRejected')).toMatch(/audit\/by.*Rename or remove that tag/);
    expect(await keysOf(world, resource)).toContain('audit/by');
  });
});

test('a profile that IAM has not spread yet is waited for', async () => {
  const world = await worldFor('Instance');
  const manifest = world.manifest({ ...small, iamInstanceProfile: { name: 'picker' } });
  world.aws.proxy.settings.unseenIamNames = ['picker'];
  await world.apply(manifest);
  await unready(world, manifest, 'DependencyNotFound');
  expect(condition(world.seen(manifest), 'Stalled')).toBeUndefined();
  world.aws.proxy.settings.unseenIamNames = [];
  await world.synced(manifest);
});

test('a deregistered image is refused for certain, so its correction launches with no doubt about the first', async () => {
  const world = await worldFor('Instance');
  world.aws.proxy.settings.deregisteredImages = ['ami-0a1b2c3d'];
  await world.apply(world.manifest({ ...small, imageID: 'ami-0a1b2c3d' }));
  await unready(world, world.manifest(small), 'AwsRejected');
  await world.apply(world.manifest(small));
  const next = await world.until(
    world.manifest(small),
    'looked at',
    (object) => object!.status.observedGeneration === 2,
  );
  expect(condition(next, 'Ready').reason).not.toBe('AwaitingCreateOutcome');
  await world.synced(world.manifest(small));
});

describe('import', () => {
  const secret = base64('password');

  test("leaves out a template's user data, which survives the import and a later edit", async () => {
    const world = await worldFor('LaunchTemplate');
    const input = { LaunchTemplateName: 'web', LaunchTemplateData: { InstanceType: 't3.micro', UserData: secret } };
    const { LaunchTemplateId } = (await world.aws.ec2.createLaunchTemplate(input)).LaunchTemplate;
    const [manifest] = await imported(world, { kinds: ['LaunchTemplate'] });
    expect(JSON.stringify(manifest)).not.toContain(secret);
    const [whole] = await imported(world, { kinds: ['LaunchTemplate'], includeUserData: true });
    expect(whole.spec.data.userData).toBe(secret);
    expect(whole.metadata.annotations).not.toHaveProperty([ANNOTATION.ignoreFieldDrift]);

    expect(await operationsDuring(world, () => world.converge(manifest))).toEqual(['CreateTags']);
    await world.converge({ ...manifest, spec: { ...manifest.spec, data: { instanceType: 't3.large' } } });
    const latest = await world.aws.ec2.describeLaunchTemplateVersions({ LaunchTemplateId, Versions: ['$Latest'] });
    expect(latest.LaunchTemplateVersions[0].LaunchTemplateData).toEqual({ InstanceType: 't3.large', UserData: secret });
  });

  test("prints an instance's user data only when asked, and neither form changes it", async () => {
    const world = await worldFor('Instance');
    await world.aws.ec2.runInstances({ ImageId: small.imageID, MinCount: 1, MaxCount: 1, UserData: secret });
    const [manifest] = await imported(world, { kinds: ['Instance'] });
    const [whole] = await imported(world, { kinds: ['Instance'], includeUserData: true });
    expect([manifest.spec.userData, whole.spec.userData]).toEqual([undefined, secret]);
    expect(await operationsDuring(world, () => world.converge(manifest))).toEqual(['CreateTags']);
    expect(await operationsDuring(world, () => world.converge(whole))).toEqual([]);
  });
});
