import cluster from 'node:cluster';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { reportOf, simulate } from './simulate.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: {
    seed: text,
    from: { ...text, default: '1' },
    count: { ...text, default: '10000' },
    jobs: { ...text, default: String(availableParallelism()) },
  },
});

async function runSeed(seed: number) {
  const world = await simulate(seed);
  if (values.seed) console.log(world.story.join('\n'));
  if (world.violations.length > 0) console.log(reportOf(seed, world));
  return { passed: world.violations.length === 0, calls: world.aws.calls.length };
}

/** Deals the seeds to worker processes. Returns whether every one of them passed. */
async function runAll(first: number, count: number): Promise<boolean> {
  const tally = { dealt: 0, done: 0, passed: 0, calls: 0 };
  async function keepBusy(): Promise<void> {
    const worker = cluster.fork();
    const died = once(worker, 'exit').then(() => undefined);
    const answer = () => Promise.race([once(worker, 'message'), died]);
    await answer();
    while (tally.dealt < count) {
      const seed = first + tally.dealt++;
      worker.send(seed);
      const [result] = (await answer()) ?? [];
      if (!result) throw new Error(`seed ${seed} ended its process`);
      tally.passed += Number(result.passed);
      tally.calls += result.calls;
      if (++tally.done % 500 === 0) console.log(`${tally.done} seeds, ${tally.calls} AWS calls`);
    }
    worker.disconnect();
  }
  await Promise.all(Array.from({ length: Math.min(Number(values.jobs), count) }, keepBusy));
  console.log(`${tally.passed} passed, ${tally.done - tally.passed} failed, ${tally.calls} AWS calls`);
  return tally.passed === count;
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
