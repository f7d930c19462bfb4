import { until } from '../sandbox/wait.ts';
import { allSynced, PATIENT, startAsShipped, withFleet } from './fleet.ts';
import { indexes } from './groups.ts';
import { idle, inParallel, seconds, timed, usageOf, type Figure } from './measure.ts';

const COUNT = 1000;
/** One Authorize for each group, from half of a bucket of 50 that refills at 5 a second. */
const ALLOWED_MS = ((COUNT - 25) / 2.5) * 1000;

export const editAll = () =>
  withFleet([COUNT], async ({ sandbox, apply }): Promise<Figure[]> => {
    const { proxy } = sandbox;
    proxy.settings.rateLimits = true;
    const controller = await startAsShipped(sandbox);
    await idle(controller);
    const since = proxy.calls.length;
    const elapsed = await timed(async () => {
      await inParallel(indexes(COUNT), (index) => apply(index, 1));
      await until('every write', () => proxy.writes(since).length >= COUNT, PATIENT);
      await allSynced(sandbox);
    });
    const calls = proxy.calls.slice(since);
    const throttled = calls.filter(({ outcome }) => outcome === 'throttled').length;
    const { peak, cpuMs } = usageOf(controller);
    return [
      {
        work: "Edit all 1,000 under EC2's buckets",
        result: `${seconds(elapsed)}, ${(elapsed / ALLOWED_MS).toFixed(2)} times the ${seconds(ALLOWED_MS)} that our share allows; ${throttled} of ${calls.length} calls throttled; ${seconds(cpuMs)} of CPU`,
        target: 'at most 1.2 times; under 1% throttled',
        met: elapsed <= 1.2 * ALLOWED_MS && throttled < calls.length / 100,
      },
      {
        work: 'Peak memory while all 1,000 are edited',
        result: `${peak} MiB`,
        target: 'at most 200 MiB',
        met: peak <= 200,
      },
    ];
  });
