import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '../core/printable.ts';
import { timestamp } from '../core/timestamp.ts';
import { hasStatus, type KubeApi } from '../kube/api.ts';
import { HttpKubeApi } from '../kube/http-api.ts';
import type { Listing } from './listings.ts';
import { listingsFor, reportOn, type Report, type Result } from './report.ts';
import { scopeOf, type Scope, type ScopeFlags } from './scope.ts';
import { fitted } from './screen.ts';
import { textOf } from './text.ts';

export interface StatusFlags extends ScopeFlags {
  context?: string;
  kubeconfig?: string;
  format: 'text' | 'json';
  watch?: boolean;
}

const EXIT_CODE: Record<Result, number> = { synced: 0, unknown: 1, stuck: 2, waiting: 3 };

/** A commit changes many objects at once, and one report should cover them. */
const GATHER_MS = 500;
/** Deadlines pass, and objects outside the watches change, with no event. */
const REFRESH_MS = 5000;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

/** Returns the exit code. */
export async function runStatus(words: readonly string[], flags: StatusFlags): Promise<number> {
  const stop = new AbortController();
  // A reader such as `head` may close the pipe.
  process.stdout.on('error', () => stop.abort());
  try {
    const kube = new HttpKubeApi(flags.context, flags.kubeconfig);
    const scope = scopeOf(words, flags, kube.ownNamespace);
    await greet(kube);
    const listings = listingsFor(kube, scope);
    await Promise.all(listings.map((listing) => listing.load()));
    if (flags.watch) return await watch({ kube, scope, listings }, flags.format, stop);
    const report = await reportOn(kube, scope, listings, Date.now());
    process.stdout.write(flags.format === 'json' ? jsonOf(report, 2) : textOf(report, Date.now()));
    return EXIT_CODE[report.result];
  } catch (error) {
    stop.abort();
    console.error(`error: ${printable((error as Error).message)}`);
    return EXIT_CODE.unknown;
  }
}

/** One call goes first, so that a credential plugin runs once, and a cluster that is out of reach is one error. */
async function greet(kube: KubeApi): Promise<void> {
  await kube.read('/api').catch((error: unknown) => {
    if (hasStatus(error, 403)) return;
    const problem = hasStatus(error, 401) ? 'the cluster refused the credentials' : 'cannot reach the cluster';
    throw new Error(`${problem}: ${(error as Error).message}`);
  });
}

/** Prints the report whenever it changes. Once interrupted, it returns the exit code of the last. */
async function watch(
  { kube, scope, listings }: { kube: KubeApi; scope: Scope; listings: Listing[] },
  format: StatusFlags['format'],
  stop: AbortController,
): Promise<number> {
  const { signal } = stop;
  setMaxListeners(0, signal);
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
  let dueAt = 0;
  for (const listing of listings) void listing.follow(signal, () => (dueAt = 0));
  const redraws = format === 'text' && process.stdout.isTTY;
  let last: Report | undefined;
  while (!signal.aborted) {
    const now = Date.now();
    if (now >= dueAt) {
      dueAt = now + REFRESH_MS;
      const report = await unlessAborted(reportOn(kube, scope, listings, now), signal);
      if (!report) break;
      if (redraws) process.stdout.write(CLEAR_SCREEN + fitted(textOf(report, now), process.stdout, scope.name ? 0 : 1));
      else if (JSON.stringify(report) !== JSON.stringify(last))
        process.stdout.write(format === 'json' ? jsonOf(report) : `--- ${timestamp(now)}\n${textOf(report, now)}`);
      last = report;
    }
    await sleep(GATHER_MS, undefined, { signal }).catch(() => {});
  }
  return EXIT_CODE[last?.result ?? 'unknown'];
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    signal.addEventListener('abort', giveUp);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}

/** JSON leaves some controls as they are. What `printable` puts in their place is an escape of JSON's too. */
function jsonOf(report: Report, indent?: number): string {
  return `${JSON.stringify(report, undefined, indent).split('\n').map(printable).join('\n')}\n`;
}
