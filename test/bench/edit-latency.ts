import { holds } from '../sandbox/kube.ts';
import { nextListing, withFleet, type Fleet } from './fleet.ts';
import { nameOf } from './groups.ts';
import { idle, median, seconds, timed, type Figure } from './measure.ts';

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
  const { sandbox, start } = fleet;
  const [duringRestart, duringSweep]: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    const controller = await start({ 'sweep-interval': '8s' });
    duringRestart.push(await editLatency(fleet, round));
    await idle(controller);
    await nextListing(sandbox);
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

export const editLatencies = () => withFleet({ count: 1000 }, editsUnderLoad);
