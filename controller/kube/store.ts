import type { Logger } from 'pino';
import { backoff, type Clock } from '../../aws/clock.ts';
import {
  hasStatus,
  isPassing,
  type Address,
  type KubeApi,
  type KubeObject,
  type Resource,
  type Selection,
  type WatchEvent,
} from '../../kube/api.ts';

export interface StoreOptions<T> {
  kube: KubeApi;
  clock: Clock;
  log: Logger;
  retryBaseMs: number;
  /** One watch for each. */
  selections: readonly Selection[];
  onChange?(current: T | undefined, previous: T | undefined): void;
}

function keyOf({ namespace = '', name }: Address): string {
  return `${namespace}/${name}`;
}

function versionOf(object: KubeObject): number {
  return Number(object.metadata.resourceVersion);
}

/** Drops a large field that is never read. A write without it leaves it as it is. */
function slimmed<T extends KubeObject>(object: T): T {
  delete (object.metadata as { managedFields?: unknown }).managedFields;
  return object;
}

/** The objects of one resource type, kept current through timeouts, expired versions and server restarts. */
export class Store<T extends KubeObject = KubeObject> {
  readonly resource: Resource;
  readonly #options: StoreOptions<T>;
  readonly #objects = new Map<string, T>();

  constructor(resource: Resource, options: StoreOptions<T>) {
    this.resource = resource;
    this.#options = options;
  }

  get(address: Address): T | undefined {
    return this.#objects.get(keyOf(address));
  }

  values(): IterableIterator<T> {
    return this.#objects.values();
  }

  /** Takes the reply to our own call, so that the next pass does not start from an older copy. */
  remember(object: T): T {
    slimmed(object);
    // One that the watch has dropped meanwhile must stay dropped.
    if (this.get(object.metadata)) this.#put(object, 'if-newer');
    return object;
  }

  /** Lists once. It rejects if that fails, so that a missing CRD or permission stops the start. */
  async load(): Promise<string[]> {
    return Promise.all(this.#options.selections.map((selection) => this.#list(selection)));
  }

  /** Lists, waiting for a server that is away, then goes on watching in the background until the signal aborts. */
  async start(signal: AbortSignal): Promise<void> {
    const versions = await Promise.all(this.#options.selections.map((one) => this.#listPatiently(one, signal)));
    for (const [index, selection] of this.#options.selections.entries())
      void this.#follow(selection, versions[index], signal);
  }

  async #listPatiently(selection: Selection, signal: AbortSignal): Promise<string> {
    const { clock, log, retryBaseMs } = this.#options;
    for (let failures = 0; ; failures++) {
      try {
        return await this.#list(selection);
      } catch (error) {
        if (!isPassing(error) || signal.aborted) throw error;
        log.warn({ resource: this.resource.plural, error: String(error) }, 'list failed');
      }
      await clock.sleep(backoff(clock, failures, retryBaseMs / 4, retryBaseMs * 10), signal);
    }
  }

  async #follow(selection: Selection, listedAt: string | undefined, signal: AbortSignal): Promise<void> {
    const { kube, clock, log, retryBaseMs } = this.#options;
    let [resourceVersion, failures] = [listedAt, 0];
    const onEvent = ({ type, object }: WatchEvent): void => {
      [resourceVersion, failures] = [object.metadata.resourceVersion, 0];
      if (type === 'DELETED') this.#drop(object);
      else if (type !== 'BOOKMARK') this.#put(slimmed(object as T), 'if-newer');
    };
    while (!signal.aborted) {
      try {
        resourceVersion ??= await this.#list(selection);
        await kube.watch(this.resource, { ...selection, resourceVersion }, onEvent, signal);
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        // A new list also covers a server that was restored to an older version.
        resourceVersion = undefined;
        if (!hasStatus(error, 410)) log.warn({ resource: this.resource.plural, error: String(error) }, 'watch failed');
        failures += 1;
      }
      await clock.sleep(backoff(clock, failures, retryBaseMs / 4, retryBaseMs * 10), signal);
    }
  }

  async #list(selection: Selection): Promise<string> {
    const before = new Set(this.values());
    const unlisted = new Map(
      [...this.#objects].filter(
        ([, { metadata }]) => (selection.namespace ?? metadata.namespace) === metadata.namespace,
      ),
    );
    const version = await this.#options.kube.list(this.resource, selection, (item) => {
      const known = this.get(item.metadata);
      unlisted.delete(keyOf(item.metadata));
      // Only a copy that came in during the list can be newer than the list's.
      this.#put(slimmed(item as T), known && before.has(known) ? 'if-different' : 'if-newer');
    });
    for (const object of unlisted.values()) this.#drop(object);
    return version;
  }

  #put(object: T, when: 'if-newer' | 'if-different'): void {
    const previous = this.get(object.metadata);
    const age = previous ? versionOf(object) - versionOf(previous) : 1;
    if (age === 0 || (age < 0 && when === 'if-newer')) return;
    this.#objects.set(keyOf(object.metadata), object);
    this.#options.onChange?.(object, previous);
  }

  #drop({ metadata }: KubeObject): void {
    const previous = this.get(metadata);
    if (!previous || previous.metadata.uid !== metadata.uid) return;
    this.#objects.delete(keyOf(metadata));
    this.#options.onChange?.(undefined, previous);
  }
}
