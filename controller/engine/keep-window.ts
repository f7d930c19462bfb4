import { ANNOTATION, type Directives } from '../../core/directives.ts';
import { closedRecord, windowOf } from '../../core/drift/window.ts';
import { formatDuration } from '../../core/duration.ts';
import type { PersistedState } from '../../core/status.ts';
import type { KubeObject } from '../../kube/api.ts';
import type { Environment } from './environment.ts';
import { keyOf, nameOf } from './objects.ts';

/** A timer cannot be set for longer than 24 days, and does not follow a clock that is set anew. */
const LONGEST_SLEEP_MS = 600_000;

type Asking = Pick<Directives, 'keepDriftUntil' | 'paused'>;

/** Sets `keptDrift` if the pass keeps changes made by hand, and advises when the limit allows less than was asked. */
export function noteWindow(
  persisted: PersistedState,
  directives: Asking,
  environment: Environment,
): { reason: string; message: string }[] {
  const { keepDriftUntil: asked } = directives;
  if (asked === undefined && !persisted.keepWindow && !persisted.keptDrift) return [];
  const [now, longestMs] = [environment.clock.now(), environment.settings.maxKeepDriftMs];
  const { until, record } = windowOf(persisted.keepWindow, { asked, now, longestMs });
  persisted.keepWindow = record;
  persisted.keptDrift = until ? { ...persisted.keptDrift, until } : undefined;
  // A pause puts the repair off anyway, and a long one must not use up the next window.
  if (directives.paused) closeWindow(persisted, directives, environment);
  if (asked === undefined || asked === until || Date.parse(asked) <= now) return [];
  return [{ reason: 'KeepDriftLimited', message: describeLimit(asked, until, longestMs) }];
}

function describeLimit(asked: string, until: string | undefined, longestMs: number): string {
  const limit = `${ANNOTATION.keepDriftUntil} asks for ${asked}, but --max-keep-drift`;
  if (longestMs === 0) return `${limit} is 0, so changes made by hand are undone. Put them in Git.`;
  const outcome = until ? `are undone at ${until}` : 'are no longer kept';
  return `${limit} allows ${formatDuration(longestMs)} with no repair between, so changes made by hand ${outcome}. Put them in Git.`;
}

/** Called once a repair has been tried. Unless changes are still kept, another time may then open a new window. */
export function closeWindow(
  persisted: PersistedState,
  { keepDriftUntil: asked }: Asking,
  { clock }: Environment,
): void {
  if (!persisted.keptDrift && persisted.keepWindow?.since)
    persisted.keepWindow = closedRecord({ asked, now: clock.now() });
}

/** Wakes each object when its window ends. The queue's own timers would hide it from the sweep until then. */
export class WindowEnds {
  readonly #environment: Environment;
  readonly #wake: (key: string) => void;
  readonly #timers = new Map<string, AbortController>();

  constructor(environment: Environment, wake: (key: string) => void) {
    this.#environment = environment;
    this.#wake = wake;
    environment.signal.addEventListener('abort', () => this.#timers.forEach((timer) => timer.abort()));
  }

  follow(current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const until = current?.status?.ackord?.keptDrift?.until;
    if (until === previous?.status?.ackord?.keptDrift?.until) return;
    const key = keyOf(nameOf((current ?? previous) as KubeObject));
    this.#timers.get(key)?.abort();
    this.#timers.delete(key);
    if (until && !this.#environment.signal.aborted) void this.#wakeAt(key, Date.parse(until));
  }

  async #wakeAt(key: string, time: number): Promise<void> {
    const { clock } = this.#environment;
    const timer = new AbortController();
    this.#timers.set(key, timer);
    while (clock.now() < time && !timer.signal.aborted)
      await clock.sleep(Math.min(time - clock.now(), LONGEST_SLEEP_MS), timer.signal);
    if (!timer.signal.aborted) this.#wake(key);
  }
}
