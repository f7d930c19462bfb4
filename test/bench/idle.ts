import { besideRelease, isListing, nextListing, type Fleet } from './fleet.ts';
import { idle, seconds, timed, usageOf, type Figure } from './measure.ts';
import { RELEASE } from './released.ts';

const COUNT = 1000;
const IDLE_SWEEPS = 5;
const RULES_BY_HAND = 5;

/** The rule is added to a group that a sweep has only just read, which is the worst moment. */
async function repairAfterListing({ sandbox, ids, meddle }: Fleet, round: number) {
  const index = ids.indexOf((await nextListing(sandbox)).at(-1 - round)!);
  const since = sandbox.proxy.calls.length;
  const ms = await timed(async () => (await meddle(index)).removed());
  return { ms, sweeps: sandbox.proxy.calls.slice(since).filter(isListing).length };
}

async function atDefaultInterval(fleet: Fleet) {
  const { sandbox, start } = fleet;
  const { kube, proxy } = sandbox;
  const versions = async () => (await kube.list('SecurityGroup')).map(({ metadata }) => metadata.resourceVersion);
  const [before, started] = [await versions(), proxy.calls.length];
  const [controller] = await Promise.all([start(), nextListing(sandbox)]);
  await idle(controller);
  const [calls, writes] = [proxy.calls.length - started, proxy.writes(started).length];
  const rewritten = (await versions()).filter((version, index) => version !== before[index]).length;

  // Whole intervals count, so work that a sweep leaves for later, such as collecting its garbage, counts too.
  await nextListing(sandbox);
  const [since, cpuBefore] = [proxy.calls.length, usageOf(controller).cpuMs];
  for (let sweep = 0; sweep < IDLE_SWEEPS; sweep++) await nextListing(sandbox);
  const sweep = {
    reads: (proxy.calls.length - since) / IDLE_SWEEPS,
    cpuMs: (usageOf(controller).cpuMs - cpuBefore) / IDLE_SWEEPS,
  };
  const repair = await repairAfterListing(fleet, RULES_BY_HAND);
  await controller.stop();
  return { restart: { reads: calls - writes, writes, rewritten }, sweep, repair };
}

async function everyTenSeconds(fleet: Fleet) {
  const [controller] = await Promise.all([fleet.start({ 'sweep-interval': '10s' }), nextListing(fleet.sandbox)]);
  await nextListing(fleet.sandbox);
  const cpuBefore = usageOf(controller).cpuMs;
  const times: number[] = [];
  const elapsed = await timed(async () => {
    for (let round = 0; round < RULES_BY_HAND; round++) times.push((await repairAfterListing(fleet, round)).ms);
    await nextListing(fleet.sandbox);
  });
  return { slowestMs: Math.max(...times), share: (usageOf(controller).cpuMs - cpuBefore) / elapsed };
}

export async function idleCost(): Promise<Figure[]> {
  const [ours, theirs] = await besideRelease(COUNT, async (fleet) => ({
    ...(await atDefaultInterval(fleet)),
    quick: await everyTenSeconds(fleet),
  }));
  const { restart, sweep, repair, quick } = ours;
  const describe = ({ slowestMs, share }: typeof quick) =>
    `${(slowestMs / 1000).toFixed(1)} s, for ${(share * 100).toFixed(1)}% of a core`;
  return [
    {
      work: 'Restart over 1,000 converged groups',
      result: `${restart.writes} AWS writes, ${restart.reads} reads, ${restart.rewritten} objects rewritten`,
      target: 'no write, at most 20 reads, none rewritten',
      met: restart.writes === 0 && restart.reads <= 20 && restart.rewritten === 0,
    },
    {
      work: 'Idle sweep of 1,000 groups, with the rest of its minute',
      result: `${sweep.reads} reads, ${seconds(sweep.cpuMs)} of CPU, ${(sweep.cpuMs / theirs.sweep.cpuMs).toFixed(2)} of ${RELEASE}'s (${seconds(theirs.sweep.cpuMs)})`,
      target: 'at most 10 reads, and 0.2 of its CPU',
      met: sweep.reads <= 10 && sweep.cpuMs <= theirs.sweep.cpuMs / 5,
    },
    {
      work: 'A rule added by hand just after a sweep',
      result: `removed after ${seconds(repair.ms)}`,
      target: 'within one sweep',
      met: repair.sweeps === 1,
    },
    {
      work: `The same at \`--sweep-interval=10s\`, the slowest of ${RULES_BY_HAND}`,
      result: `removed after ${describe(quick)}. ${RELEASE}: ${describe(theirs.quick)}`,
      target: 'within 15 s, for under 10% of a core',
      met: quick.slowestMs <= 15_000 && quick.share < 0.1,
    },
  ];
}
