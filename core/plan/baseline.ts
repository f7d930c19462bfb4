import type { Live } from '../kind.ts';
import { asSet, digest, digestOfText, isFields, type Fields } from '../values.ts';
import type { Items, PartName } from './effects.ts';

/** A longer list has one digest for all of its items, so that the status stays small. */
const MOST_ITEMS = 250;
const MOST_ENTRIES = 1000;
const KEY_LENGTH = 8;
const VALUE_LENGTH = 4;
/** In the place of a value's digest: the controller has written this part since. */
const WRITTEN = '-'.repeat(VALUE_LENGTH);
const ID: PartName = { field: '<id>' };

type Fate = 'same' | 'changed' | 'unknown';

/**
 * Short digests of each part of a resource, as it was when it last converged. They tell what someone changed by hand
 * from what AWS still has as it was, but the controller no longer wants: after an edit, or when a reference gets a new id.
 */
export class Baseline {
  readonly #digests = new Map<string, string>();

  constructor(stored = '') {
    for (let at = 0; at < stored.length; at += KEY_LENGTH + VALUE_LENGTH) {
      const entry = stored.slice(at, at + KEY_LENGTH + VALUE_LENGTH);
      this.#digests.set(entry.slice(0, KEY_LENGTH), entry.slice(KEY_LENGTH));
    }
  }

  static of(live: Live, items: Items): Baseline {
    const baseline = new Baseline();
    const note = (part: PartName, value: unknown): unknown =>
      baseline.#digests.set(keyOf(part), digestOf(value) as string);
    note(ID, live.id);
    for (const [field, value] of Object.entries(live.spec)) {
      if (value !== undefined && !Object.hasOwn(items, field)) note({ field }, value);
    }
    for (const [field, list] of Object.entries(items)) {
      if (list.size > MOST_ITEMS) note({ field }, [...list.values()]);
      else for (const [item, value] of list) note({ field, item }, value);
    }
    return baseline;
  }

  isOf({ id }: Live): boolean {
    return this.#digests.get(keyOf(ID)) === digestOf(id);
  }

  /** Tells what has become of a part since. It is `unknown` if the part has no digest, or the controller has written it. */
  comparedWith(live: Live, items: Items): (part: PartName) => Fate {
    const fateOf = (part: PartName, value: unknown): Fate => {
      const stored = this.#digests.get(keyOf(part));
      if (stored === WRITTEN) return 'unknown';
      return stored === digestOf(value) ? 'same' : 'changed';
    };
    const wholes = new Map<string, Fate>();
    return ({ field, item }) => {
      const list = items[field];
      // A field that has no digest may not have been read, as some are only while the spec sets them.
      if (!this.#digests.has(keyOf({ field })))
        return item === undefined ? 'unknown' : fateOf({ field, item }, list?.get(item));
      const fate = wholes.get(field) ?? fateOf({ field }, list ? [...list.values()] : (live.spec as Fields)[field]);
      wholes.set(field, fate);
      return fate;
    };
  }

  noteWritten(parts: readonly PartName[]): void {
    for (const { field, item } of parts) {
      const isWhole = this.#digests.has(keyOf({ field })) || this.#digests.size >= MOST_ENTRIES;
      this.#digests.set(keyOf(isWhole ? { field } : { field, item }), WRITTEN);
    }
  }

  toString(): string {
    return Array.from(this.#digests, ([key, value]) => key + value)
      .sort()
      .join('');
  }
}

function keyOf({ field, item }: PartName): string {
  return digestOfText(item === undefined ? field : `${field}[${item}]`).slice(0, KEY_LENGTH);
}

function digestOf(value: unknown): string | undefined {
  return value === undefined ? undefined : digest(inAnyOrder(value)).slice(0, VALUE_LENGTH);
}

/** AWS may give a list in another order each time. */
function inAnyOrder(value: unknown): unknown {
  if (Array.isArray(value)) return asSet(value.map(inAnyOrder));
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, inAnyOrder(inner)]));
}
