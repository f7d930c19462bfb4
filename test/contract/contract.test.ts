import { afterAll, describe, inject, test } from 'vitest';
import { FAULTS } from './controller.ts';
import { survives } from './faults.ts';
import type { Fixture, Story } from './fixture.ts';
import { fixtures } from './fixtures.ts';
import { keepsDrift } from './kept-drift.ts';
import { liveStory } from './lifecycle.ts';
import { adopts, keepsTags, leavesStrangerAlone, survivesDeletionInAws, survivesImport } from './ownership.ts';
import { World } from './world.ts';

const { kube, motoUrl } = inject('servers');
const isExhaustive = process.env.ALL_FAULTS !== undefined;

/** All of them take too long for every commit. */
function faultedStories({ stories }: Fixture): Story[] {
  return isExhaustive ? stories : stories.slice(0, 1).map((story) => ({ ...story, edits: story.edits?.slice(0, 1) }));
}

/** Declares tests that take turns in one world. After a failure the next gets a new one, free of what was left. */
function testsIn(open: () => Promise<World>) {
  let world: World | undefined;
  afterAll(() => world?.close());
  return (name: string, scenario: (world: World) => Promise<void>) =>
    test(name, { concurrent: false }, async () => {
      world ??= await open();
      try {
        await scenario(world);
      } catch (error) {
        const writes = world.account.proxy
          .writes()
          .map(({ operation, error: code }) => operation + (code ? `:${code}` : ''));
        error.message += `\nLast AWS writes: ${writes.slice(-12).join(' ')}`;
        world.close();
        world = undefined;
        throw error;
      }
    });
}

for (const fixture of fixtures) {
  describe.concurrent(`${fixture.kind} on the API server`, () => {
    const it = testsIn(() => World.open(fixture, { motoUrl, kube }));
    for (const story of fixture.stories) it(`lives the story: ${story.name}`, (world) => liveStory(world, story));
  });

  describe.concurrent(`${fixture.kind} in memory`, () => {
    const it = testsIn(async () => {
      const world = await World.open(fixture, { motoUrl });
      await world.restart([fixture.kind]);
      return world;
    });
    it("adds, changes, repairs and removes its tags, and keeps others'", keepsTags);
    it('copes with a deletion in AWS', survivesDeletionInAws);
    it('leaves a stranger of its kind alone', leavesStrangerAlone);
    it('is adopted with no write but tags', adopts);
    it('is imported and applied with no write but tags', survivesImport);
    for (const story of fixture.stories) it(`keeps drift in: ${story.name}`, (world) => keepsDrift(world, story));
    for (const story of faultedStories(fixture)) {
      for (const fault of FAULTS) {
        it(`survives a ${fault} at every write of: ${story.name}`, (world) =>
          survives(world, fault, story, { strikesEvents: isExhaustive }));
      }
    }
  });
}
