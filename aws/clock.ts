import { setTimeout as delay } from 'node:timers/promises';

/** All of the controller's time, so that a simulation can supply its own. */
export interface Clock {
  now(): number;
  /** Resolves after `ms`, or as soon as the signal aborts. It never rejects. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** In [0, 1), for jitter and tokens. */
  random(): number;
}

export const systemClock: Clock = {
  now: Date.now,
  sleep: (ms, signal) => delay(Math.max(0, ms), undefined, { signal }).catch(() => {}),
  random: Math.random,
};

/** Doubles from `baseMs` up to `capMs`, less up to a quarter so that many objects do not retry in step. */
export function backoff(clock: Clock, failures: number, baseMs: number, capMs: number): number {
  return Math.min(capMs, baseMs * 2 ** failures) * (1 - clock.random() / 4);
}
