import { load } from 'js-yaml';
import { expect } from 'vitest';
import { ANNOTATION } from '../../core/directives.ts';
import { timestamp } from '../../core/timestamp.ts';
import { holds, type KubeObject } from '../sandbox/kube.ts';
import type { Story } from './fixture.ts';
import { deleteForGood, during } from './lifecycle.ts';
import { mergePatch, stagesOf } from './matching.ts';
import type { World } from './world.ts';

/** Each drift of the story stays, its YAML sends nothing once committed, and reverting that commit undoes the drift. */
export async function keepsDrift(world: World, story: Story): Promise<void> {
  const until = timestamp(world.clock.now() + 20 * 3_600_000);
  let passes = 0;
  const pass = async (spec: KubeObject): Promise<KubeObject> => {
    const stamp = String(passes++);
    const manifest = world.manifest(spec, { [ANNOTATION.keepDriftUntil]: until, [ANNOTATION.reconcileAt]: stamp });
    await world.apply(manifest);
    const isDone = (object) => object.status?.ackord.reconciledAt === stamp && holds(object, 'ACK.ResourceSynced');
    return (await world.until(manifest, 'synced', isDone)).status.ackord.keptDrift;
  };
  expect(await pass(story.spec)).toEqual({ until });
  const resource = await world.synced(world.manifest(story.spec));
  await world.expectInAws(resource, story.aws);

  for (const [name, drift] of Object.entries(story.drift ?? {})) {
    await during(name, async () => {
      await drift(world.aws, resource);
      const writes = await world.writesDuring(async () => {
        const { yaml } = await pass(story.spec);
        const { resourceVersion } = world.seen(world.manifest({}))!.metadata;
        await world.sweep();
        expect(world.seen(world.manifest({}))!.metadata.resourceVersion, 'after a sweep').toBe(resourceVersion);
        expect(yaml).toMatch(/^spec:/);
        const committed = mergePatch(story.spec, (load(yaml) as KubeObject).spec);
        expect(await pass(committed), yaml).toEqual({ until });
      });
      expect(writes).toEqual([]);
      expect(await world.differences(resource, story.aws), 'what the drift broke').not.toEqual([]);
      expect(await pass(story.spec)).toEqual({ until });
      await world.expectInAws(resource, story.aws);
    });
  }
  for (const [index, { edit, after }] of stagesOf(story).entries()) {
    if (edit.disruptive) break;
    await during(`edit ${index + 1}`, async () => {
      expect(await pass(after), 'what is kept of an edit in Git').toEqual({ until });
      await world.expectInAws(resource, edit.aws);
    });
  }
  await deleteForGood(world, resource);
}
