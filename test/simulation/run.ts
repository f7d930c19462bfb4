import cluster from 'node:cluster';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { simulateCommits } from './commits/simulate.ts';
import { reportOf, simulate } from './simulate.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: {
    commits: { type: 'boolean' },
    seed: text,
    from: { ...text, default: '1' },
    count: { ...text, default: '10000' },
    jobs: { ...text, default: String(availableParallelism()) },
  },
});

async function runSeed(seed: number): Promise<Record<string, number>> {
  const { stage: rig, tally } = values.commits
    ? await simulateCommits(seed)
    : { stage: await simulate(seed), tally: {} };
  if (values.seed) console.log(rig.story.join('\n'));
  const failed = Number(rig.violations.length > 0);
  if (failed) console.log(reportOf(seed, rig, values.commits));
  return { passed: 1 - failed, failed, awsCalls: rig.aws.calls.length, ...tally };
}

/** Deals the seeds to worker processes. Returns whether every one of them passed. */
async function runAll(first: number, count: number): Promise<boolean> {
  const progress = { dealt: 0, done: 0 };
  const totals: Record<string, number> = {};
  const summary = () =>
    Object.entries(totals)
      .map(([name, total]) => `${name}: ${total}`)
      .join(', ');
  async function keepBusy(): Promise<void> {
    const worker = cluster.fork();
    const died = once(worker, 'exit').then(() => undefined);
    const answer = () => Promise.race([once(worker, 'message'), died]);
    await answer();
    while (progress.dealt < count) {
      const seed = first + progress.dealt++;
      worker.send(seed);
      const [result] = (await answer()) ?? [];
      if (!result) throw new Error(`seed ${seed} ended its process`);
      for (const [name, value] of Object.entries<number>(result)) totals[name] = (totals[name] ?? 0) + value;
      if (++progress.done % 500 === 0 && progress.done < count) console.log(summary());
    }
    worker.disconnect();
  }
  await Promise.all(Array.from({ length: Math.min(Number(values.jobs), count) }, keepBusy));
  console.log(summary());
  return totals.passed === count;
}

if (cluster.isWorker) {
  process.on('message', (seed: number) => void runSeed(seed).then((result) => process.send!(result)));
  process.send!('ready');
} else {
  const passed = values.seed
    ? (await runSeed(Number(values.seed))).passed
    : await runAll(Number(values.from), Number(values.count));
  process.exitCode = passed ? 0 : 1;
}
