import { setTimeout as sleep } from 'node:timers/promises';
import { allSynced, withFleet } from './fleet.ts';
import { seconds, timed, type Figure } from './measure.ts';

const OUTAGE_MS = 120_000;

/** Each outage has a drift inside it and an edit at its edge, and ends when both are done and all is synced. */
export const outages = () =>
  withFleet({ count: 200 }, async ({ sandbox, start, apply, meddle }): Promise<Figure[]> => {
    const controller = await start();
    const recovery = async (what: string, drift: { removed(): Promise<unknown> }): Promise<Figure> => {
      const elapsed = await timed(() => drift.removed().then(() => allSynced(sandbox)));
      const result = `all synced ${seconds(elapsed)} after it ends`;
      return {
        work: `${what} outage of two minutes, 200 groups`,
        result,
        target: 'recovery with no restart',
        met: controller.isRunning(),
      };
    };

    let drift;
    await sandbox.ownCluster().restart(async () => {
      drift = await meddle(1);
      await sleep(OUTAGE_MS);
    });
    await apply(2, 1);
    const first = await recovery('An API server', drift);

    const outage = sandbox.proxy.fault({ drop: true });
    [drift] = await Promise.all([meddle(3), apply(4, 1), sleep(OUTAGE_MS)]);
    outage.remove();
    return [first, await recovery('An AWS', drift)];
  });
