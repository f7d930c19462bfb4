import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** One line of the report. */
export interface Figure {
  work: string;
  result: string;
  target: string;
  met: boolean;
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
export const seconds = (ms: number) => `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 0)} s`;

export async function timed(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Median times of commands that take turns, so that a change in the machine's load falls on all alike. */
export async function race(rounds: number, ...actions: (() => unknown)[]): Promise<number[]> {
  const times = actions.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, action] of actions.entries()) times[index]!.push(await timed(action));
  }
  return times.map(median);
}

/** A process's memory in MiB and CPU time in ms, from Linux's /proc. */
export function usageOf({ pid }: { pid?: number }) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mebibytes = (field: string) => Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) / 1024);
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ').slice(11, 13);
  return { resident: mebibytes('VmRSS'), peak: mebibytes('VmHWM'), cpuMs: (Number(user) + Number(system)) * 10 };
}

/** Waits until a process has used next to no CPU for three seconds. */
export async function idle(program: { pid?: number }): Promise<void> {
  for (let before = -Infinity; usageOf(program).cpuMs - before > 30; await sleep(3000)) before = usageOf(program).cpuMs;
}

export async function inParallel<T>(items: T[], action: (item: T) => unknown, width = 8): Promise<void> {
  const queue = items.values();
  const work = async () => {
    for (const item of queue) await action(item);
  };
  await Promise.all(Array.from({ length: width }, work));
}

export function succeeded<T extends { code: number | null; stderr: string }>(result: T): T {
  if (result.code !== 0) throw new Error(`exit ${result.code}: ${result.stderr.slice(-2000)}`);
  return result;
}
