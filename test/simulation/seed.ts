import { simulateCommits } from './commits/simulate.ts';
import type { Rig } from './rig.ts';
import { simulate } from './simulate.ts';

export interface Job {
  seed: number;
  /** Whole commits, and not edits of single objects. */
  commits?: boolean;
}

export interface Result {
  rig: Rig;
  /** What to add up over many seeds. */
  counts: Record<string, number>;
  /** For a seed that failed. */
  report?: string;
}

export async function runSeed({ seed, commits }: Job): Promise<Result> {
  const { stage: rig, tally } = commits ? await simulateCommits(seed) : { stage: await simulate(seed), tally: {} };
  const [violation] = rig.violations;
  const command = `npm run simulate -- ${commits ? '--commits ' : ''}--seed ${seed}`;
  return {
    rig,
    counts: { passed: Number(!violation), failed: Number(!!violation), awsCalls: rig.aws.calls.length, ...tally },
    report: violation && `seed ${seed}: ${violation}\nTo see what led to it: ${command}`,
  };
}
