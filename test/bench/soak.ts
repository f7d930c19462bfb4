import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectPath } from '../sandbox/paths.ts';
import { memoryChart } from './chart.ts';
import { allSynced, withFleet } from './fleet.ts';
import { median, usageOf, type Figure } from './measure.ts';

const MINUTES = 20;
const SAMPLES_PER_MINUTE = 12;
const LIMIT = 200;

export const soak = () =>
  withFleet({ count: 1000 }, async ({ sandbox, start, apply, meddle }): Promise<Figure[]> => {
    const controller = await start();
    const samples: number[] = [];
    for (let tick = 0; tick < MINUTES * SAMPLES_PER_MINUTE; tick++) {
      await Promise.all([sleep(60_000 / SAMPLES_PER_MINUTE), tick % 2 === 0 ? apply(tick, 1) : meddle(500 + tick)]);
      samples.push(usageOf(controller).resident);
    }
    await allSynced(sandbox);
    writeFileSync(projectPath('docs/memory.svg'), memoryChart(samples, { minutes: MINUTES, limit: LIMIT }));
    const during = (from: number) => median(samples.slice(from * SAMPLES_PER_MINUTE, (from + 5) * SAMPLES_PER_MINUTE));
    const [early, late, { peak }] = [during(5), during(15), usageOf(controller)];
    return [
      {
        work: 'Memory at 1,000 groups over 20 minutes, with an edit or a drift every 5 s',
        result: `peak ${peak} MiB; median ${early} MiB in minutes 5 to 10, ${late} MiB in minutes 15 to 20`,
        target: `at most ${LIMIT} MiB, and flat (within 5%)`,
        met: peak <= LIMIT && late <= early * 1.05,
      },
    ];
  });
