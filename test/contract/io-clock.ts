import { VirtualClock } from '../simulation/virtual-clock.ts';

/** Virtual time that stands still during real I/O, so that a slow machine changes nothing but the length of a run. */
export class IoClock extends VirtualClock {
  readonly #pending = new Set<Promise<unknown>>();

  track<T>(io: Promise<T>): Promise<T> {
    const settled: Promise<unknown> = Promise.allSettled([io]).then(() => this.#pending.delete(settled));
    this.#pending.add(settled);
    return io;
  }

  override async run(ms: number, isDone = () => false): Promise<boolean> {
    const end = this.now() + ms;
    while (await super.run(end - this.now(), () => this.#pending.size > 0 || isDone())) {
      if (this.#pending.size === 0) return true;
      await Promise.all(this.#pending);
    }
    return false;
  }

  /** Lets time pass until the work is done. */
  async drive<T>(work: Promise<T>): Promise<T> {
    let isDone = false;
    void Promise.allSettled([work]).then(() => (isDone = true));
    if (!(await this.run(3_600_000, () => isDone))) throw new Error('The work was not done within an hour');
    return work;
  }
}
