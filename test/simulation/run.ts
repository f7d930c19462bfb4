import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: {
    commits: { type: 'boolean' },
    shards: { type: 'boolean' },
    seed: text,
    from: { ...text, default: '1' },
    count: { ...text, default: '10000' },
    jobs: { ...text, default: String(availableParallelism()) },
  },
});
const { commits, shards } = values;
const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

async function tellStory(seed: number): Promise<boolean> {
  const { rig, report } = await (await import('./seed.ts')).runSeed({ seed, commits, shards });
  console.log([...rig.story, report ?? `seed ${seed} passed`].join('\n'));
  return !report;
}

/** Deals the seeds to worker processes. Returns whether every one of them passed. */
async function dealSeeds(program: string, first: number, count: number): Promise<boolean> {
  const progress = { dealt: 0, done: 0 };
  const totals: Record<string, number> = {};
  const summary = () =>
    Object.entries(totals)
      .map(([name, total]) => `${name}: ${total}`)
      .join(', ');
  async function keepBusy(): Promise<void> {
    const worker = fork(program, { execArgv: ['--max-semi-space-size=64'] });
    const died = once(worker, 'exit').then(() => undefined);
    const answer = () => Promise.race([once(worker, 'message'), died]);
    await answer();
    while (progress.dealt < count) {
      const seed = first + progress.dealt++;
      worker.send({ seed, commits, shards });
      const [result] = (await answer()) ?? [];
      if (!result) throw new Error(`seed ${seed} ended its process`);
      if (result.report) console.log(result.report);
      for (const [name, value] of Object.entries<number>(result.counts)) totals[name] = (totals[name] ?? 0) + value;
      if (++progress.done % 500 === 0 && progress.done < count)
        console.log(`${progress.done} seeds from ${first}. ${summary()}`);
    }
    worker.disconnect();
    await died;
  }
  await Promise.all(Array.from({ length: Math.min(Number(values.jobs), count) }, keepBusy));
  console.log(summary());
  return totals.passed === count;
}

/** The workers run a bundle, because tsx gives each closure its name at run time, and the engine makes many. */
async function runAll(): Promise<boolean> {
  const directory = await mkdtemp(join(tmpdir(), 'ackord-simulation-'));
  const outfile = join(directory, 'worker.mjs');
  try {
    await symlink(pathOf('../../node_modules'), join(directory, 'node_modules'));
    await build({
      entryPoints: [pathOf('worker.ts')],
      outfile,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
    });
    return await dealSeeds(outfile, Number(values.from), Number(values.count));
  } finally {
    await rm(directory, { recursive: true });
  }
}

process.exitCode = (await (values.seed ? tellStory(Number(values.seed)) : runAll())) ? 0 : 1;
