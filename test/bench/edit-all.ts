import { until } from '../sandbox/wait.ts';
import { allSynced, besideRelease, nextListing, PATIENT, type Fleet } from './fleet.ts';
import { indexes } from './groups.ts';
import { idle, inParallel, seconds, timed, usageOf, type Figure } from './measure.ts';
import { RELEASE } from './released.ts';

const COUNT = 1000;
/** One Authorize for each group, from half of a bucket of 50 that refills at 5 a second. */
const ALLOWED_MS = ((COUNT - 25) / 2.5) * 1000;

async function editEach({ sandbox, start, apply }: Fleet) {
  const { proxy } = sandbox;
  proxy.settings.rateLimits = true;
  const [controller] = await Promise.all([start(), nextListing(sandbox)]);
  await idle(controller);
  const since = proxy.calls.length;
  const elapsed = await timed(async () => {
    await inParallel(indexes(COUNT), (index) => apply(index, 1));
    await until('every write', () => proxy.writes(since).length >= COUNT, PATIENT);
    await allSynced(sandbox);
  });
  const calls = proxy.calls.slice(since);
  const throttled = calls.filter(({ outcome }) => outcome === 'throttled').length;
  // The next sweep finds every group changed, and that belongs to the edit's cost.
  await nextListing(sandbox);
  await idle(controller);
  return { elapsed, calls: calls.length, throttled, ...usageOf(controller) };
}

export async function editAll(): Promise<Figure[]> {
  const [{ elapsed, calls, throttled, cpuMs, peak }, released] = await besideRelease(COUNT, editEach);
  return [
    {
      work: "Edit all 1,000 under EC2's buckets",
      result: `${seconds(elapsed)}, ${(elapsed / ALLOWED_MS).toFixed(2)} times the ${seconds(ALLOWED_MS)} that our share allows; ${throttled} of ${calls} calls throttled; ${seconds(cpuMs)} of CPU. ${RELEASE}: ${seconds(released.elapsed)}, ${seconds(released.cpuMs)} of CPU`,
      target: 'at most 1.2 times; under 1% throttled',
      met: elapsed <= 1.2 * ALLOWED_MS && throttled < calls / 100,
    },
    {
      work: 'Peak memory, 1,000 groups applied client-side and all edited',
      result: `${peak} MiB. ${RELEASE}: ${released.peak} MiB`,
      target: 'under 128 MiB',
      met: peak < 128,
    },
  ];
}
