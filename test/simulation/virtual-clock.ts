import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../../aws/clock.ts';

interface Timer {
  at: number;
  fire(): void;
}

/** Mulberry32: small, fast, and the same on every machine. */
export function seededRandom(seed: number): () => number {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Time that jumps to the next timer as soon as all code is waiting. It suits code that does no real I/O. */
export class VirtualClock implements Clock {
  readonly random: () => number;
  #now = Date.UTC(2030, 0, 1);
  /** Latest first, so the next one is at the end. */
  readonly #timers: Timer[] = [];

  constructor(seed = 1) {
    this.random = seededRandom(seed);
  }

  now = () => this.#now;

  sleep = (ms: number, signal?: AbortSignal): Promise<void> => {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const fire = () => {
        signal?.removeEventListener('abort', fire);
        resolve();
      };
      signal?.addEventListener('abort', fire);
      const at = this.#now + Math.max(0, ms);
      this.#timers.splice(this.#timers.findLastIndex((timer) => timer.at > at) + 1, 0, { at, fire });
    });
  };

  /** Runs for `ms`, or until `isDone`, and returns whether it is. */
  async run(ms: number, isDone: () => boolean = () => false): Promise<boolean> {
    const end = this.#now + ms;
    for (await nextTurn(); !isDone(); await nextTurn()) {
      const at = this.#timers.at(-1)?.at ?? Infinity;
      this.#now = Math.min(at, end);
      if (at > end) return false;
      while (this.#timers.at(-1)?.at === at) this.#timers.pop()!.fire();
    }
    return true;
  }
}
