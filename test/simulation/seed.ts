import { simulateCommits } from './commits/simulate.ts';
import type { Rig } from './rig.ts';
import { simulate } from './simulate.ts';

export interface Job {
  seed: number;
  /** Whole commits, and not edits of single objects. */
  commits?: boolean;
  shards?: boolean;
}

export interface Result {
  rig: Rig;
  /** What to add up over many seeds. */
  counts: Record<string, number>;
  /** For a seed that failed. */
  report?: string;
}

export async function runSeed({ seed, commits, shards }: Job): Promise<Result> {
  const variant = shards ? ({ shards: 'scattered' } as const) : {};
  const { stage: rig, tally } = commits
    ? await simulateCommits(seed, variant)
    : { stage: await simulate(seed, variant), tally: {} };
  const [violation] = rig.violations;
  const command = `npm run simulate -- ${commits ? '--commits ' : ''}${shards ? '--shards ' : ''}--seed ${seed}`;
  return {
    rig,
    counts: { passed: Number(!violation), failed: Number(!!violation), awsCalls: rig.aws.calls.length, ...tally },
    report: violation && `seed ${seed}: ${violation}\nTo see what led to it: ${command}`,
  };
}
