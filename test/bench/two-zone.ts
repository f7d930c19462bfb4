import { Argo } from '../sandbox/argo/argo.ts';
import { startArgoCd } from '../sandbox/argo/servers.ts';
import { CLI } from '../sandbox/cli.ts';
import { startCluster } from '../sandbox/cluster.ts';
import { startMoto } from '../sandbox/moto.ts';
import { projectPath } from '../sandbox/paths.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { median, timed, type Figure } from './measure.ts';
import { RELEASE, releasedCli, WITHOUT_NEWER_FLAGS } from './released.ts';

const ROUNDS = 3;
const DEFAULT_TIMINGS = { 'retry-base': undefined, 'sweep-interval': undefined, 'aws-consistency-window': undefined };
/** The release knows no tests in Git. */
const FILES = { network: { copyOf: projectPath('examples/two-zone') }, 'network/tests.yaml': null };

/** The first sync of the example under a real Argo CD, from the request until the operation has succeeded. */
export async function twoZone(): Promise<Figure[]> {
  const [cluster, moto, released] = await Promise.all([startCluster(), startMoto(), releasedCli()]);
  const argoCd = await startArgoCd(cluster.access);

  async function syncWith(cli: string): Promise<number> {
    const sandbox = await startSandbox({ servers: { kube: cluster.access, motoUrl: moto.url } });
    const argo = new Argo(argoCd.access, sandbox);
    try {
      argoCd.renderWith(cli);
      await sandbox.startController({ ...DEFAULT_TIMINGS, ...WITHOUT_NEWER_FLAGS }, { cli });
      const app = await argo.application(FILES, { path: 'network' });
      await app.refresh();
      return await timed(async () => {
        const { phase, message } = await app.sync();
        if (phase !== 'Succeeded') throw new Error(`the sync ended as ${phase}: ${message}`);
      });
    } finally {
      await argo.close().finally(() => sandbox.close());
    }
  }

  try {
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      theirs.push(await syncWith(released));
      ours.push(await syncWith(CLI));
    }
    const shown = (times: number[]) => `${(median(times) / 1000).toFixed(1)} s`;
    return [
      {
        work: 'First sync of `examples/two-zone` under Argo CD',
        result: `${shown(ours)}. ${RELEASE}: ${shown(theirs)}`,
        target: `faster than ${RELEASE}`,
        met: median(ours) < median(theirs),
      },
    ];
  } finally {
    await argoCd.stop().finally(() => Promise.all([cluster.stop(), moto.stop()]));
  }
}
