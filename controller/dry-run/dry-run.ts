import { groupOf } from '../../core/kind.ts';
import { sortedBy } from '../../core/values.ts';
import type { Adapter } from '../../aws/adapter.ts';
import { runtimeOf } from '../engine/engine.ts';
import { keyOf } from '../engine/objects.ts';
import { beginPass } from '../engine/pass.ts';
import { servedPlurals } from '../../kube/discovery.ts';
import { chosenAdapters, gatewaysOf, ownScope, settingsOf, type Setup } from '../setup.ts';
import { assignedShard } from '../shards/assignment.ts';
import { openSources } from '../tenancy/sources.ts';
import { clusterTenancy } from '../tenancy/tenancy.ts';
import { foresee, type Forecast } from './foresee.ts';
import { summaryOf, textOf } from './report.ts';

/** Enough to fill a batched read. */
const CHUNK = 150;

/** A forecast with one of these says nothing of the object, so the run as a whole has failed. */
const UNREAD = ['AccessDenied', 'AwsUnavailable', 'Throttled', 'InternalError'];

/** Prints what the controller would do to every object, and returns the exit code. It works under ACK's CRDs. */
export async function dryRun(setup: Setup): Promise<number> {
  const { flags, log } = setup;
  const forecasts = await forecastsOf(setup);
  const json = (): string => `${JSON.stringify({ summary: summaryOf(forecasts), objects: forecasts }, null, 2)}\n`;
  await new Promise((resolve) => process.stdout.write(flags.output === 'json' ? json() : textOf(forecasts), resolve));
  const unread = forecasts.filter(({ blocks }) => blocks.some(({ reason }) => UNREAD.includes(reason)));
  if (unread.length > 0) log.error({ count: unread.length }, 'some objects could not be compared with AWS');
  return unread.length > 0 ? 1 : 0;
}

async function forecastsOf(setup: Setup): Promise<Forecast[]> {
  const { flags } = setup;
  const adapters = await installedAdapters(setup);
  const [settings, own, sources] = await Promise.all([
    settingsOf(setup),
    ownScope(setup),
    openSources(flags, { ...setup, retryBaseMs: flags.retryBase, open: (store) => store.load() }),
  ]);
  const tenancy = clusterTenancy(own, sources, flags);
  const runtime = runtimeOf({ ...setup, settings, adapters, tenancy, gateways: gatewaysOf(setup, { readOnly: true }) });
  await Promise.all(Array.from(runtime.catalog.kinds.values(), ({ store }) => store.load()));
  await runtime.commits.load();

  const { shards } = settings;
  const all = [...runtime.catalog.all()].filter(({ object }) => assignedShard(shards, object) === shards.own);
  const forecasts: Forecast[] = [];
  for (let start = 0; start < all.length; start += CHUNK) {
    const passes = all.slice(start, start + CHUNK).map(({ watched, object }) => beginPass(runtime, watched, object));
    forecasts.push(...(await Promise.all(passes.map(foresee))));
  }
  return sortedBy(forecasts, keyOf);
}

/** A team may run only one of ACK's two controllers, and ACK lacks some of our kinds. */
async function installedAdapters({ flags, kube }: Setup): Promise<Adapter[]> {
  const adapters = chosenAdapters(flags);
  const served = new Map<string, string[]>();
  for (const group of new Set(adapters.map(({ kind }) => groupOf(kind))))
    served.set(group, await servedPlurals(kube, group));
  const installed = adapters.filter(({ kind }) => served.get(groupOf(kind))?.includes(kind.plural));
  if (installed.length === 0)
    throw new Error("The cluster has neither ACK's CRDs nor ackord's. Check the kubeconfig's context.");
  return installed;
}
