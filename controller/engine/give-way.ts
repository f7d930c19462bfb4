import type { Clock } from '../../aws/clock.ts';
import type { Queue } from './queue.ts';

export interface Patience {
  /** A pass that takes longer is waiting for AWS, not for the processor. */
  perPassMs: number;
  /** So that a stream of edits cannot starve the work. */
  inAllMs: number;
}

/**
 * Returns a function for background work to await between its steps. An edit takes several round trips, and each reply
 * would otherwise wait for a step to end.
 */
export function givingWay(queue: Queue, clock: Clock, { perPassMs, inAllMs }: Patience): () => Promise<void> {
  let spentMs = 0;
  let shared: Promise<void> | undefined;

  async function wait(): Promise<void> {
    // Lets in the watch events that arrived during the last step.
    await clock.sleep(0);
    const since = clock.now();
    const passes = queue.urgentPassesSince(since - perPassMs);
    if (passes.length === 0 || spentMs >= inAllMs) return;
    const timer = new AbortController();
    await Promise.race([Promise.all(passes), clock.sleep(Math.min(perPassMs, inAllMs - spentMs), timer.signal)]);
    timer.abort();
    spentMs += clock.now() - since;
  }

  return () => (shared ??= wait().finally(() => (shared = undefined)));
}
