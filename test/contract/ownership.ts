import { expect } from 'vitest';
import { ANNOTATION } from '../../core/directives.ts';
import { HOLDER_TAG, OWNER_TAG } from '../../core/identity.ts';
import { condition } from '../sandbox/kube.ts';
import { destroy, makeUnowned, setTag, TAG_WRITES, tagsOf } from './by-hand.ts';
import { imported } from './importing.ts';
import { applyEdit, deleteForGood } from './lifecycle.ts';
import { mergePatch } from './matching.ts';
import { SUBJECT, type World } from './world.ts';

const ourTags = ({ cluster, kind }: World) => ({
  [OWNER_TAG]: `contract/${cluster.namespace}/${kind.name}/${SUBJECT}`,
  [HOLDER_TAG]: 'contract-holder',
});

export async function keepsTags(world: World): Promise<void> {
  const [{ spec }] = world.fixture.stories;
  const withTags = (tags: Record<string, string>) =>
    world.manifest({ ...spec, tags: Object.entries(tags).map(([key, value]) => ({ key, value })) });
  const resource = await world.converge(withTags({ team: 'web', tier: 'edge' }));
  expect(await tagsOf(world, resource)).toEqual({ ...ourTags(world), team: 'web', tier: 'edge' });

  await setTag(world, resource, 'audit', 'theirs');
  await world.converge(withTags({ team: 'shop', stage: 'live' }));
  expect(await tagsOf(world, resource)).toEqual({ ...ourTags(world), audit: 'theirs', team: 'shop', stage: 'live' });

  await setTag(world, resource, 'team', 'by hand');
  for (let sweep = 0; sweep < 10 && (await tagsOf(world, resource)).team !== 'shop'; sweep++) await world.sweep();
  expect((await tagsOf(world, resource)).team).toBe('shop');

  await world.converge(withTags({}));
  expect(await tagsOf(world, resource)).toEqual({ ...ourTags(world), audit: 'theirs' });
  await deleteForGood(world, resource);
}

export async function survivesDeletionInAws(world: World): Promise<void> {
  const [story] = world.fixture.stories;
  const manifest = world.manifest(story.spec);
  const first = await world.converge(manifest);
  await destroy(world, first);
  if (world.kind.irreplaceable) {
    expect(await world.writesDuring(() => world.stalled(manifest))).toEqual([]);
    expect(condition(world.seen(manifest), 'Stalled').reason).toBe('ResourceNotFound');
  } else {
    await world.until(manifest, 'made again', (object) => object!.status[world.kind.idField] !== first.id);
    const second = await world.synced(manifest);
    await world.expectInAws(second, story.aws);
    await destroy(world, second);
  }
  expect(await world.writesDuring(() => world.delete(manifest))).toEqual([]);
}

export async function leavesStrangerAlone(world: World): Promise<void> {
  const [story] = world.fixture.stories;
  const stranger = await makeUnowned(world, mergePatch(story.spec, world.fixture.stranger ?? {}));
  const before = await world.read(stranger);
  const writes = await world.writesDuring(async () => {
    const resource = await world.converge(world.manifest(story.spec));
    expect(resource.id).not.toBe(stranger.id);
    const [edit] = story.edits ?? [];
    if (edit) await applyEdit(world, mergePatch(story.spec, edit.set), edit, resource);
    await world.sweep();
    await deleteForGood(world, resource);
  });
  expect(writes.filter(({ input }) => JSON.stringify(input).includes(stranger.id))).toEqual([]);
  expect(await world.read(stranger)).toEqual(before);
  await destroy(world, stranger);
}

export async function adopts(world: World): Promise<void> {
  const [story] = world.fixture.stories;
  const existing = await makeUnowned(world, story.spec);
  // An object that adopts with an empty spec would only observe.
  const manifest = world.manifest(
    { tags: [{ key: 'team', value: 'web' }], ...story.spec },
    {
      [ANNOTATION.adoptionPolicy]: 'adopt',
      [ANNOTATION.adoptionFields]: JSON.stringify({ [world.kind.idField]: existing.id }),
    },
  );
  const writes = await world.writesDuring(async () => expect((await world.converge(manifest)).id).toBe(existing.id));
  expect(writes.filter(({ operation }) => !TAG_WRITES.test(operation))).toEqual([]);
  expect(await tagsOf(world, existing)).toMatchObject(ourTags(world));
  await world.expectInAws(existing, story.aws);
  await deleteForGood(world, existing);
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
