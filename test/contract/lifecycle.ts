import { expect } from 'vitest';
import { ANNOTATION } from '../../core/directives.ts';
import { identityTags } from '../../core/identity.ts';
import { planContext } from '../../core/plan/context.ts';
import { KNOWN_LATER } from '../../core/plan/plan.ts';
import { planFromNothing } from '../../core/plan/planner.ts';
import { resolveReferences } from '../../core/references.ts';
import { readSpec } from '../../core/spec.ts';
import { valueAt } from '../../core/values.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';
import { SETTINGS } from './controller.ts';
import { fieldBehind } from './coverage.ts';
import type { Edit, Resource, Story } from './fixture.ts';
import { expectImportable } from './importing.ts';
import { mapText, mergePatch, stagesOf } from './matching.ts';
import { SUBJECT, type World } from './world.ts';

/** WAF has no cheap way to see every change, so some show only in a sweep that reads everything. */
const SWEEPS_TO_REPAIR = { ec2: 1, wafv2: 10 };

const CONSENT = /allow-disruption: "(.+?)"/;

export async function during<T>(step: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    error.message = `${step}: ${error.message}`;
    throw error;
  }
}

export async function liveStory(world: World, story: Story): Promise<void> {
  const resource = await during('create', () => createAsPlanned(world, story));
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
  for (const [index, { edit, after: spec }] of stagesOf(story).entries()) {
    await during(`edit ${index + 1}`, async () => {
      await applyEdit(world, spec, edit, resource);
      await expectAtRest(world, spec, resource);
    });
  }
  await during('delete', () => deleteForGood(world, resource));
}

async function createAsPlanned(world: World, story: Story): Promise<Resource> {
  const { kind } = world;
  const { namespace } = world.cluster;
  const manifest = world.manifest(story.spec);
  const from = world.writes.length;
  const resource = await world.converge(manifest);
  await world.expectInAws(resource, story.aws);

  const spec = resolveReferences(kind, readSpec(kind, manifest.spec).spec!, namespace, ({ target, name }) =>
    String(valueAt(world.seen({ kind: target.kind, metadata: { name } }), target.field)),
  );
  const tags = identityTags(SETTINGS.cluster, { kind: kind.name, namespace, name: SUBJECT });
  const { steps } = planFromNothing(kind, spec, '<id>', planContext({ identityTags: tags }));
  const known = { '<id>': expect.toBeOneOf([resource.id, resource.arn]) };
  const unknown = [KNOWN_LATER, '<client token>'];
  const planned = mapText(steps, (text) => known[text] ?? (unknown.includes(text) ? expect.anything() : text));
  const asCall = ({ operation, input }) =>
    world.fixture.differsOffline?.[operation] ? { operation } : { operation, input };
  expect(world.writes.slice(from).map(asCall), 'the calls sent and those planned offline').toEqual(planned.map(asCall));
  return resource;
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

async function expectRepair(world: World, story: Story, resource: Resource): Promise<void> {
  expect(await world.differences(resource, story.aws), 'what the drift broke').not.toEqual([]);
  const from = world.writes.length;
  for (let sweep = 0; sweep < SWEEPS_TO_REPAIR[world.kind.service] && world.writes.length === from; sweep++) {
    await world.sweep();
  }
  expect((await world.synced(world.manifest(story.spec))).id).toBe(resource.id);
  await world.expectInAws(resource, story.aws);
}

/** `spec` is the one after the edit. */
export async function applyEdit(world: World, spec: KubeObject, edit: Edit, resource: Resource): Promise<void> {
  const manifest = world.manifest(spec);
  if (edit.disruptive) {
    await world.apply(manifest);
    const isWaiting = (object?: KubeObject) =>
      object!.status.observedGeneration === object!.metadata.generation &&
      CONSENT.test(condition(object, 'Ready').message);
    const { message } = condition(await world.until(manifest, 'waiting for consent', isWaiting), 'Ready');
    manifest.metadata.annotations[ANNOTATION.allowDisruption] = CONSENT.exec(message)![1];
  }
  expect((await world.converge(manifest)).id, 'the id after an edit').toBe(resource.id);
  await world.expectInAws(resource, edit.aws);
}

export async function deleteForGood(world: World, resource: Resource, name = SUBJECT): Promise<void> {
  await world.delete(world.manifest({}, {}, name));
  expect(await world.read(resource), 'the resource after its object has gone').toBeUndefined();
}
