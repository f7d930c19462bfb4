import { keyOf } from '../../core/identity.ts';
import { sameValue } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import type { Catalog } from '../engine/catalog.ts';
import { isSynced, nameOf, nameOfKey } from '../engine/objects.ts';

/** Who waits for whom, by their statuses, so that a wait ends as soon as its cause does. */
export class Waiters {
  readonly #waiters = new Map<string, Set<string>>();

  /** Takes note of a change to an object, and gives the keys of those that should look again. */
  afterChange(current: KubeObject | undefined, previous: KubeObject | undefined, catalog: Catalog): string[] {
    const key = keyOf(nameOf((current ?? previous) as KubeObject));
    const [awaited = [], earlier = []] = [current, previous].map((object) => object?.status?.ackord?.waitsFor);
    const woken = [...(this.#waiters.get(key) ?? [])];
    if (sameValue(awaited, earlier)) return woken;
    for (const other of earlier) {
      const waiters = this.#waiters.get(other);
      if (waiters?.delete(key) && waiters.size === 0) this.#waiters.delete(other);
    }
    for (const other of awaited) this.#waiters.set(other, (this.#waiters.get(other) ?? new Set()).add(key));
    // What it waits for may have happened while its status was being written.
    const isOver = awaited.some((other) => {
      const object = catalog.get(nameOfKey(other));
      return object !== undefined && isSynced(object);
    });
    return isOver ? [...woken, key] : woken;
  }
}
