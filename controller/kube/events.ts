import type { Logger } from 'pino';
import { timestamp } from '../../core/timestamp.ts';
import type { Clock } from '../../aws/clock.ts';
import { EVENTS, type KubeApi, type KubeObject } from '../../kube/api.ts';

const MAX_MESSAGE_LENGTH = 4000;
const MAX_WAITING = 5000;
const SENDERS = 4;

export interface Note {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** Sends Events in the background, so that a pass neither waits for one nor fails with it. */
export class EventRecorder {
  readonly #kube: KubeApi;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #lines: Promise<void>[] = [];
  #recorded = 0;
  #waiting = 0;

  constructor({ kube, clock, log }: { kube: KubeApi; clock: Clock; log: Logger }) {
    this.#kube = kube;
    this.#clock = clock;
    this.#log = log;
  }

  record({ apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject, note: Note): void {
    const dropped = (error: unknown): void =>
      this.#log.warn({ kind, namespace, name, error: String(error) }, 'event dropped');
    if (this.#waiting >= MAX_WAITING) return dropped('too many are waiting');
    const now = this.#clock.now();
    const suffix = `${now.toString(16)}${(this.#recorded++).toString(16).padStart(5, '0')}`;
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace, name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${suffix}` },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      ...note,
      message: note.message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component: 'ackord' },
      firstTimestamp: timestamp(now),
      lastTimestamp: timestamp(now),
      count: 1,
    };
    const line = this.#recorded % SENDERS;
    this.#waiting += 1;
    this.#lines[line] = (this.#lines[line] ?? Promise.resolve()).then(async () => {
      await this.#kube.create(EVENTS, event).catch(dropped);
      this.#waiting -= 1;
    });
  }

  async flush(): Promise<void> {
    await Promise.all(this.#lines);
  }
}
