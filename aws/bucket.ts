import type { Clock } from './clock.ts';
import type { RateLimit } from './rate-limits.ts';

/** A token bucket that serves callers in the order they came. */
export class Bucket {
  readonly #limit: RateLimit;
  readonly #clock: Clock;
  #tokens: number;
  #filledAt: number;
  #line: Promise<void> = Promise.resolve();
  #sleeping = false;
  #waiting = 0;

  constructor(limit: RateLimit, clock: Clock) {
    this.#limit = limit;
    this.#clock = clock;
    this.#tokens = limit.size;
    this.#filledAt = clock.now();
  }

  get isBackedUp(): boolean {
    return this.#sleeping;
  }

  /** How long a caller who came now would wait. */
  get expectedWaitMs(): number {
    return Math.max(0, ((this.#waiting + 1 - this.#refill()) / this.#limit.refillPerSecond) * 1000);
  }

  take(signal: AbortSignal): Promise<void> {
    this.#waiting += 1;
    this.#line = this.#line.then(async () => {
      while (this.#refill() < 1 && !signal.aborted) {
        this.#sleeping = true;
        await this.#clock.sleep(Math.ceil(((1 - this.#tokens) / this.#limit.refillPerSecond) * 1000), signal);
      }
      this.#sleeping = false;
      this.#tokens -= 1;
      this.#waiting -= 1;
    });
    return this.#line;
  }

  /** AWS's own bucket is empty, so others in the account have used what we thought was left. */
  drain(): void {
    this.#tokens = Math.min(0, this.#refill());
  }

  #refill(): number {
    const now = this.#clock.now();
    const gained = (Math.max(0, now - this.#filledAt) / 1000) * this.#limit.refillPerSecond;
    this.#filledAt = now;
    this.#tokens = Math.min(this.#limit.size, this.#tokens + gained);
    return this.#tokens;
  }
}
