import { setTimeout as sleep } from 'node:timers/promises';
import { holds } from '../sandbox/kube.ts';
import type { Call } from '../sandbox/proxy/faults.ts';
import { until } from '../sandbox/wait.ts';
import { PATIENT, startAsShipped, withFleet, type Fleet } from './fleet.ts';
import { nameOf } from './groups.ts';
import { idle, median, seconds, timed, usageOf, type Figure } from './measure.ts';

const isListing = ({ operation, input }: Call) =>
  operation === 'DescribeSecurityGroups' && !input.Filters && !input.NextToken;

async function restartAndSweep({ sandbox, meddle }: Fleet): Promise<Figure[]> {
  const { kube, proxy } = sandbox;
  const versions = async () => (await kube.list('SecurityGroup')).map(({ metadata }) => metadata.resourceVersion);
  const [before, start] = [await versions(), proxy.calls.length];
  const controller = await startAsShipped(sandbox);
  await until('the first sweep', () => proxy.calls.slice(start).some(isListing), PATIENT);
  await idle(controller);
  const [reads, writes] = [proxy.calls.length - start, proxy.writes(start).length];
  const rewritten = (await versions()).filter((version, index) => version !== before[index]).length;

  const [second, cpuBefore] = [proxy.calls.length, usageOf(controller).cpuMs];
  await until('the second sweep', () => proxy.calls.length > second, PATIENT);
  await sleep(3000);
  await idle(controller);
  const [sweepReads, sweepCpu] = [proxy.calls.length - second, usageOf(controller).cpuMs - cpuBefore];
  // Just after a sweep is the worst moment.
  const repairMs = await timed((await meddle(999)).removed);
  const sweeps = proxy.calls.slice(second + sweepReads).filter(isListing).length;
  await controller.stop();
  return [
    {
      work: 'Restart over 1,000 converged groups',
      result: `${writes} AWS writes, ${reads - writes} reads, ${rewritten} objects rewritten`,
      target: 'no write, at most 20 reads, none rewritten',
      met: writes === 0 && reads <= 20 && rewritten === 0,
    },
    {
      work: 'Idle sweep of 1,000 groups',
      result: `${sweepReads} reads, ${seconds(sweepCpu)} of CPU`,
      target: 'at most 10 reads',
      met: sweepReads <= 10,
    },
    {
      work: 'A rule added by hand just after a sweep',
      result: `removed after ${seconds(repairMs)}`,
      target: 'within one sweep',
      met: sweeps === 1,
    },
  ];
}

/** From an edit to Synced, less the time that AWS spent on the calls for that group. */
async function editLatency({ sandbox: { kube, proxy }, ids, apply }: Fleet, index: number): Promise<number> {
  const since = proxy.calls.length;
  const elapsed = await timed(async () => {
    await apply(index, 1);
    await kube.waitFor(`SecurityGroup/${nameOf(index)}`, (group) => holds(group, 'ACK.ResourceSynced'), {
      intervalMs: 20,
    });
  });
  const own = proxy.calls.slice(since).filter(({ input }) => JSON.stringify(input).includes(ids[index]!));
  return elapsed - own.reduce((sum, { duration = 0 }) => sum + duration, 0);
}

async function editsUnderLoad(fleet: Fleet): Promise<Figure[]> {
  const { sandbox } = fleet;
  const nextListing = () => new Promise<void>((resolve) => sandbox.proxy.after((call) => isListing(call) && resolve()));
  const [duringRestart, duringSweep]: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    const controller = await startAsShipped(sandbox, { 'sweep-interval': '8s' });
    duringRestart.push(await editLatency(fleet, round));
    await idle(controller);
    await nextListing();
    duringSweep.push(await editLatency(fleet, 500 + round));
    await controller.stop();
  }
  return Object.entries({ sweep: duringSweep, restart: duringRestart }).map(([moment, times]) => ({
    work: `One edit during a ${moment}`,
    result: `synced in ${seconds(median(times))} beyond AWS's time (median of 5; slowest ${seconds(Math.max(...times))})`,
    target: 'at most 1 s',
    met: median(times) <= 1000,
  }));
}

export const steadyState = () =>
  withFleet([1000], async (fleet) => [...(await restartAndSweep(fleet)), ...(await editsUnderLoad(fleet))]);
