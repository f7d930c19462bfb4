import { withFleet } from './fleet.ts';
import { idle, seconds, timed, usageOf, type Figure } from './measure.ts';

const REGIONS = 5;

/** From starting the process to repairing the last object, which takes loading and comparing them all. */
const coldStart = (count: number) =>
  withFleet({ count, regionCount: REGIONS }, async ({ start, meddle }) => {
    const drift = await meddle(count - 1);
    let controller;
    const elapsed = await timed(async () => {
      controller = await start();
      await drift.removed();
    });
    await idle(controller);
    return { elapsed, ...usageOf(controller) };
  });

export async function scale(): Promise<Figure[]> {
  const [small, large] = [await coldStart(1000), await coldStart(10_000)];
  const describe = ({ elapsed, cpuMs, peak }: typeof small) =>
    `${seconds(elapsed)}, ${seconds(cpuMs)} of CPU, ${peak} MiB`;
  return [
    {
      work: `Start and compare 10,000 groups in ${REGIONS} regions`,
      result: `${describe(large)}; for 1,000: ${describe(small)}`,
      target: 'at most 10 times the time and memory',
      met: large.elapsed <= 10 * small.elapsed && large.peak <= 10 * small.peak,
    },
  ];
}
