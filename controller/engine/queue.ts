import type { Clock } from '../../aws/clock.ts';

export type Priority = 'urgent' | 'routine';

interface Lane {
  urgent: Set<string>;
  routine: Set<string>;
  running: number;
}

export interface QueueOptions {
  clock: Clock;
  signal: AbortSignal;
  /** For each lane. */
  concurrency: number;
  /** Keys in different lanes never wait for each other, so a slow service or region holds up only its own. */
  laneOf(key: string): string;
  /** Must not reject. */
  work(key: string): Promise<void>;
}

/** Merges repeats of a key, and never runs one key twice at once. */
export class Queue {
  readonly #options: QueueOptions;
  readonly #lanes = new Map<string, Lane>();
  readonly #waiting = new Map<string, Lane>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #urgentStarts = new Map<Promise<void>, number>();
  readonly #again = new Map<string, Priority>();
  readonly #timers = new Map<string, AbortController>();

  constructor(options: QueueOptions) {
    this.#options = options;
    options.signal.addEventListener('abort', () => this.#timers.forEach((timer) => timer.abort()));
  }

  get depth(): number {
    return this.#waiting.size;
  }

  /** Whether a pass for the key is running, waiting for a worker, or timed. */
  has(key: string): boolean {
    return this.#running.has(key) || this.#waiting.has(key) || this.#timers.has(key);
  }

  /** The urgent passes that are running and began after `time`. */
  urgentPassesSince(time: number): Promise<void>[] {
    return [...this.#urgentStarts].filter(([, startedAt]) => startedAt > time).map(([pass]) => pass);
  }

  add(key: string, priority: Priority): void {
    this.#timers.get(key)?.abort();
    this.#timers.delete(key);
    if (this.#running.has(key)) {
      if (this.#again.get(key) !== 'urgent') this.#again.set(key, priority);
      return;
    }
    const lane = this.#waiting.get(key) ?? this.#laneFor(key);
    this.#waiting.set(key, lane);
    if (priority === 'urgent') lane.routine.delete(key);
    if (!lane.urgent.has(key)) lane[priority].add(key);
    this.#fill(lane);
  }

  addAfter(key: string, delayMs: number): void {
    if (this.#options.signal.aborted || this.#again.has(key)) return;
    const timer = new AbortController();
    this.#timers.get(key)?.abort();
    this.#timers.set(key, timer);
    void this.#options.clock.sleep(delayMs, timer.signal).then(() => timer.signal.aborted || this.add(key, 'routine'));
  }

  /** Resolves once the passes that are running have ended. */
  async drain(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  #laneFor(key: string): Lane {
    const name = this.#options.laneOf(key);
    const lane = this.#lanes.get(name) ?? { urgent: new Set(), routine: new Set(), running: 0 };
    this.#lanes.set(name, lane);
    return lane;
  }

  #fill(lane: Lane): void {
    const { concurrency, signal } = this.#options;
    // Routine work leaves some workers free, so that an edit never waits behind a backlog of retries.
    const routineLimit = Math.ceil(concurrency * 0.9);
    while (!signal.aborted && lane.running < concurrency) {
      const [key] = lane.urgent.size > 0 || lane.running >= routineLimit ? lane.urgent : lane.routine;
      if (key === undefined) return;
      const isUrgent = lane.urgent.delete(key);
      lane.routine.delete(key);
      this.#waiting.delete(key);
      lane.running += 1;
      const running: Promise<void> = Promise.resolve()
        .then(() => this.#run(key, lane))
        .finally(() => this.#urgentStarts.delete(running));
      this.#running.set(key, running);
      if (isUrgent) this.#urgentStarts.set(running, this.#options.clock.now());
    }
  }

  async #run(key: string, lane: Lane): Promise<void> {
    await this.#options.work(key);
    lane.running -= 1;
    this.#running.delete(key);
    const again = this.#again.get(key);
    this.#again.delete(key);
    if (again) this.add(key, again);
    this.#fill(lane);
  }
}
