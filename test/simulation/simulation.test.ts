import { expect, test } from 'vitest';
import { PLANTED_BUGS } from './planted-bugs.ts';
import { runSeed } from './seed.ts';
import { simulate } from './simulate.ts';

const QUICK_SET = Array.from({ length: 40 }, (_, index) => index + 1);
/** Seeds that once exposed a fault. */
const REGRESSIONS = [69, 239, 3118];

test.each([...QUICK_SET, ...REGRESSIONS])('the promises hold under the faults of seed %i', async (seed) => {
  const { rig, report } = await runSeed({ seed });
  expect(report).toBeUndefined();
  expect(rig.aws.writes().length).toBeGreaterThan(5);
});

test('a seed always tells the same story', async () => {
  expect((await simulate(3)).story).toEqual((await simulate(3)).story);
});

test.each(Object.entries(PLANTED_BUGS))('the quick set catches %s', async (_name, bug) => {
  let caught: string | undefined;
  for (const seed of QUICK_SET)
    caught ??= (await simulate(seed, bug)).violations.find((line) => line.startsWith(bug.breaks));
  expect(caught).toBeDefined();
});
