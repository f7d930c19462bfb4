import type { Clock } from '../clock.ts';
import type { Queue } from './queue.ts';

/**
 * Returns a function for background work to await between its steps. An edit takes several round trips, and each reply
 * would otherwise wait for a step to end. The waits add up to `budgetMs` at most, so that edits cannot starve the work.
 */
export function givingWay(queue: Queue, clock: Clock, budgetMs: number): () => Promise<void> {
  let spentMs = 0;
  return async () => {
    // Lets in the watch events that arrived during the last step.
    await clock.sleep(0);
    const urgentWork = queue.urgentWork();
    if (!urgentWork || spentMs >= budgetMs) return;
    const [since, timer] = [clock.now(), new AbortController()];
    await Promise.race([urgentWork, clock.sleep(budgetMs - spentMs, timer.signal)]);
    timer.abort();
    spentMs += clock.now() - since;
  };
}
