import type { Context } from './model.ts';

/** A passing state. It ends after `ms` or after `reads` reads that met it, whichever comes first. */
export interface Span {
  ms?: number;
  reads?: number;
}

export interface Staleness extends Span {
  /** Writes that name a resource which is not visible yet also fail with its NotFound error. */
  blocksWrites?: boolean;
}

export interface Passing {
  value: any;
  until: number;
  reads: number;
  blocksWrites?: boolean;
}

/** Values that stand in for a resource's real state for a while, oldest first. */
export class PassingStates {
  #byId = new Map<string, Passing[]>();

  add(id: string, value: any, span: Staleness, now: number) {
    const { ms = Infinity, reads = Infinity, blocksWrites } = span;
    this.#byId.set(id, [...(this.#byId.get(id) ?? []), { value, until: now + ms, reads, blocksWrites }]);
  }

  current(id: string, now: number) {
    const live = this.#byId.get(id)?.find(({ until, reads }) => now < until && reads > 0);
    if (!live) this.#byId.delete(id);
    return live;
  }

  countRead(id: string) {
    for (const passing of this.#byId.get(id) ?? []) passing.reads--;
  }

  end(id: string) {
    this.#byId.delete(id);
  }

  ids() {
    return [...this.#byId.keys()];
  }
}

/** Earlier copies that lagging reads still return; undefined for a resource that did not exist. */
export const staleCopies = () => new PassingStates();

/** What the caller sees of the `wanted` resources, given their true state in `items`. */
export function asSeen(context: Context, items: Map<string, any>, wanted: (id: string, item: any) => boolean) {
  const seen = new Map([...items].filter(([id, item]) => wanted(id, item)));
  if (context.direct) return seen;
  const copies = context.state(staleCopies);
  for (const id of copies.ids()) {
    const copy = copies.current(id, context.now());
    if (!copy) continue;
    const copyIsWanted = copy.value !== undefined && wanted(id, copy.value);
    if (copyIsWanted || seen.has(id)) copies.countRead(id);
    if (copyIsWanted) seen.set(id, copy.value);
    else seen.delete(id);
  }
  return seen;
}
