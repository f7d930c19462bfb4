import { expect } from 'vitest';
import { adapters } from '../../controller/aws/adapters.ts';
import { importResources } from '../../controller/import/import.ts';
import type { Selection } from '../../controller/import/select.ts';
import { ANNOTATION } from '../../core/directives.ts';
import { OWNER_TAG } from '../../core/identity.ts';
import { renderFiles } from '../../plugin/render.ts';
import { writeYaml } from '../../plugin/yaml/write.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { makeUnowned, TAG_WRITES, tagsOf } from './by-hand.ts';
import type { Resource } from './fixture.ts';
import { deleteForGood } from './lifecycle.ts';
import type { World } from './world.ts';

/** The imported manifests as a render prints them. */
async function imported(world: World, selection: Selection): Promise<KubeObject[]> {
  const aws = world.sideGateway({ readOnly: true });
  const result = await world.clock.drive(importResources(aws, adapters, selection));
  expect(result.notes.filter(({ severity }) => severity === 'error')).toEqual([]);
  const text = writeYaml(result.manifests);
  const rendering = renderFiles([{ name: 'imported.yaml', text, role: 'given' }], {});
  expect(rendering.problems).toEqual([]);
  return rendering.objects.map(({ manifest }) => manifest);
}

/** Import itself refuses a manifest whose plan is not empty, so this covers every state that a story reaches. */
export async function expectImportable(world: World, resource: Resource): Promise<void> {
  const needs = world.fixture.needs ?? [];
  const ids = [resource.id, ...needs.map(({ metadata }) => world.aws.id(metadata.name))];
  const kinds = [world.kind.name, ...needs.map(({ kind }) => kind)];
  expect(await imported(world, { ids, kinds, includeOwned: true })).toHaveLength(ids.length);
}

export async function survivesImport(world: World): Promise<void> {
  const [story] = world.fixture.stories;
  const existing = await makeUnowned(world, { tags: [{ key: 'team', value: 'web' }], ...story.spec });
  const [manifest, ...others] = await imported(world, { ids: [existing.id], kinds: [world.kind.name] });
  expect(others).toEqual([]);
  const writes = await world.writesDuring(async () => expect((await world.converge(manifest)).id).toBe(existing.id));
  expect(writes.filter(({ operation }) => !TAG_WRITES.test(operation))).toEqual([]);
  expect(await tagsOf(world, existing)).toHaveProperty([OWNER_TAG]);
  await world.expectInAws(existing, story.aws);

  // An import lists no attachments that others may have made, so the story's spec must say what to undo.
  const { name, annotations } = manifest.metadata;
  await world.converge(world.manifest(story.spec, { ...annotations, [ANNOTATION.deletionPolicy]: 'delete' }, name));
  await deleteForGood(world, existing, name);
}
