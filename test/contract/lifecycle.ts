import { expect } from 'vitest';
import { ANNOTATION } from '../../core/directives.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';
import { fieldBehind } from './coverage.ts';
import type { Edit, Resource, Story } from './fixture.ts';
import { expectImportable } from './importing.ts';
import { mergePatch, stagesOf } from './matching.ts';
import { CONSENT, expectPreviewed } from './previewing.ts';
import { SUBJECT, type World } from './world.ts';

/** WAF has no cheap way to see every change, so some show only in a sweep that reads everything. */
const SWEEPS_TO_REPAIR = { ec2: 1, wafv2: 10 };

export async function during<T>(step: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    error.message = `${step}: ${error.message}`;
    throw error;
  }
}

export async function liveStory(world: World, story: Story): Promise<void> {
  const resource = await during('create', () =>
    expectPreviewed(world, { after: story.spec }, () => world.converge(world.manifest(story.spec))),
  );
  await world.expectInAws(resource, story.aws);
  await during('after the create', () => expectAtRest(world, story.spec, resource));
  for (const patch of story.refused ?? []) {
    await during(`refusing ${JSON.stringify(patch)}`, () => expectRefusal(world, story, patch));
  }
  await world.expectInAws(resource, story.aws);
  for (const [name, drift] of Object.entries(story.drift ?? {})) {
    await during(name, async () => {
      await drift(world.aws, resource);
      await expectRepair(world, story, resource);
    });
  }
  let before = story.spec;
  for (const [index, { edit, after: spec }] of stagesOf(story).entries()) {
    await during(`edit ${index + 1}`, async () => {
      const repairs = repairsOf(world, before);
      await expectPreviewed(world, { before, after: spec }, (consent) =>
        applyEdit(world, spec, { ...edit, consent }, resource),
      );
      expect(repairsOf(world, spec), 'an edit is no drift').toEqual(repairs);
      await expectAtRest(world, spec, resource);
    });
    before = spec;
  }
  await during('delete', () => expectPreviewed(world, { before }, () => deleteForGood(world, resource)));
}

/** Neither a sweep nor a full pass finds anything to do, and the spec is as it was written. */
async function expectAtRest(world: World, spec: KubeObject, resource: Resource): Promise<void> {
  const now = String(world.clock.now());
  const manifest = world.manifest(spec, { [ANNOTATION.reconcileAt]: now });
  const writes = await world.writesDuring(async () => {
    await world.apply(manifest);
    await world.until(manifest, 'looked at again', (object) => object!.status.ackord.reconciledAt === now);
    const { resourceVersion } = world.seen(manifest)!.metadata;
    await world.sweep();
    expect(condition(world.seen(manifest), 'Ready')).toMatchObject({ status: 'True' });
    expect(world.seen(manifest)!.metadata.resourceVersion, 'the version after a sweep').toBe(resourceVersion);
  });
  expect(writes).toEqual([]);
  expect(world.seen(manifest)!.spec).toEqual(manifest.spec);
  await expectImportable(world, resource);
}

async function expectRefusal(world: World, story: Story, patch: KubeObject): Promise<void> {
  const writes = await world.writesDuring(async () => {
    const manifest = world.manifest(mergePatch(story.spec, patch));
    await world.apply(manifest);
    const fields = Object.keys(patch).flatMap((name) => [name, fieldBehind(world.kind, name)]);
    expect(await world.stalled(manifest)).toMatchObject({
      reason: 'FixedFieldChanged',
      message: expect.stringMatching(`spec\\.(${fields.join('|')})\\b`),
    });
    await world.converge(world.manifest(story.spec));
  });
  expect(writes).toEqual([]);
}

function repairsOf(world: World, spec: KubeObject): KubeObject[] | undefined {
  return world.seen(world.manifest(spec))!.status.ackord.repairedDrift;
}

async function expectRepair(world: World, story: Story, resource: Resource): Promise<void> {
  expect(await world.differences(resource, story.aws), 'what the drift broke').not.toEqual([]);
  const from = world.writes.length;
  const earlier = repairsOf(world, story.spec);
  for (let sweep = 0; sweep < SWEEPS_TO_REPAIR[world.kind.service] && world.writes.length === from; sweep++) {
    await world.sweep();
  }
  const { id, status } = await world.synced(world.manifest(story.spec));
  expect(id).toBe(resource.id);
  await world.expectInAws(resource, story.aws);
  expect(status.ackord.repairedDrift, 'the record of what was undone').not.toEqual(earlier);
}

/** `spec` is the one after the edit. Without a `consent`, the one in the condition is given. */
export async function applyEdit(
  world: World,
  spec: KubeObject,
  edit: Edit & { consent?: string },
  resource: Resource,
): Promise<void> {
  const manifest = world.manifest(spec);
  if (edit.disruptive) {
    await world.apply(manifest);
    const isWaiting = (object?: KubeObject) =>
      object!.status.observedGeneration === object!.metadata.generation &&
      CONSENT.test(condition(object, 'Ready').message);
    const { message } = condition(await world.until(manifest, 'waiting for consent', isWaiting), 'Ready');
    manifest.metadata.annotations[ANNOTATION.allowDisruption] = edit.consent ?? CONSENT.exec(message)![1];
  }
  expect((await world.converge(manifest)).id, 'the id after an edit').toBe(resource.id);
  await world.expectInAws(resource, edit.aws);
}

export async function deleteForGood(world: World, resource: Resource, name = SUBJECT): Promise<void> {
  const manifest = world.manifest({}, {}, name);
  const spec = world.seen(manifest)?.spec;
  // A load balancer that would be left with no web ACL holds the deletion until there is consent.
  if (spec?.resourceARNs?.length > 0) {
    await world.markDeleted(manifest);
    const consentIn = (object?: KubeObject) => CONSENT.exec(condition(object, 'Ready')?.message ?? '')?.[1];
    const consent = consentIn(await world.until(manifest, 'waiting for consent', consentIn));
    await world.cluster.apply(world.manifest(spec, { [ANNOTATION.allowDisruption]: consent }, name));
    const hasArrived = (object?: KubeObject) =>
      !object || object.metadata.annotations?.[ANNOTATION.allowDisruption] === consent;
    await world.watched('the consent', () => hasArrived(world.seen(manifest)));
    await world.until(manifest, 'gone', (object) => !object);
  } else await world.delete(manifest);
  expect(await world.read(resource), 'the resource after its object has gone').toBeUndefined();
}
