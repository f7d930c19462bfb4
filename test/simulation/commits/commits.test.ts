import { expect, test } from 'vitest';
import { runSeed } from '../seed.ts';
import { BLIND_TO_THE_COMMIT, REMOVE_FIRST } from './planted-bugs.ts';
import { simulateCommits } from './simulate.ts';

/** Six of each theme. */
const QUICK_SET = Array.from({ length: 24 }, (_, index) => index + 1);

/** A write that waits for its turn past a revert, and a list that arrives before an object's first pass. */
const RARE_CASES = [1206, 2661, 2855, 3023, 5965, 7041, 7819, 8941, 9192];

test.each([...QUICK_SET, ...RARE_CASES])('the commits of seed %i open no gap', async (seed) => {
  const { rig, report } = await runSeed({ seed, commits: true });
  expect(report).toBeUndefined();
  expect(rig.aws.writes().length).toBeGreaterThan(2);
});

test('a seed always tells the same story', async () => {
  expect((await simulateCommits(2)).stage.story).toEqual((await simulateCommits(2)).stage.story);
});

test.each([
  ['removing first between groups and lists', REMOVE_FIRST, 0],
  ['removing first between routes', REMOVE_FIRST, 1],
  ['removing first between network ACLs', REMOVE_FIRST, 2],
  ['removing first in WAF', REMOVE_FIRST, 3],
  ['a controller that is blind to what the commit holds', BLIND_TO_THE_COMMIT, undefined],
])('the simulation catches %s', async (_name, bug, theme) => {
  let caught: string | undefined;
  // Which seed meets a bug shifts with the engine's timing, so the search goes on past the quick set.
  for (let round = 0; round < 50 && !caught; round++) {
    const seed = theme === undefined ? round + 1 : 4 * round + (theme || 4);
    caught = (await simulateCommits(seed, bug)).stage.violations.find((line) => line.startsWith('No gap'));
  }
  expect(caught).toBeDefined();
});
