import { isFields, type Fields, type Path } from '../../core/values.ts';
import { LIMITS } from '../limits.ts';
import { Refusal } from '../problems.ts';
import { lookUp } from '../values.ts';
import { MERGE, Plain, PLAIN_KEY, readPlain } from './scalars.ts';

/** How much more one render may grow by aliases. All its documents draw on one budget. */
export interface AliasBudget {
  left: number;
}

/** Turns a parsed document into plain data, with aliases copied out and merge keys applied. */
export class Expansion {
  /** Keys whose own value lost to a later merge key, as it does in Argo CD. */
  readonly overridden: string[] = [];
  /** Only the texts that differ from how their values print. */
  readonly #written = new Map<unknown, Map<string | number, string>>();
  readonly #budget: AliasBudget;
  readonly #isOurs: (object: Fields) => boolean;

  constructor(budget: AliasBudget, isOurs: (object: Fields) => boolean) {
    this.#budget = budget;
    this.#isOurs = isOurs;
  }

  /** The text of the unquoted boolean or number at `path`, if one is there. */
  textAt(root: unknown, path: Path): string | undefined {
    const value = lookUp(root, path);
    if (!['number', 'boolean', 'bigint'].includes(typeof value)) return undefined;
    return this.#written.get(lookUp(root, path.slice(0, -1)))?.get(path.at(-1) ?? '') ?? String(value);
  }

  expand(node: unknown, depth = 0, ours = false): unknown {
    this.#spend(1 + (typeof node === 'string' ? node.length >> 6 : 0));
    if (typeof node !== 'object' || node === null) return node;
    if (node instanceof Plain) return scalarOf(node, ours);
    if (depth >= LIMITS.nesting) throw tooDeep();
    if (!Array.isArray(node)) return this.#expandMapping(node as Fields, depth + 1, ours);
    const list = node.map((item) => this.expand(item, depth + 1, ours));
    node.forEach((item, index) => item instanceof Plain && this.#remember(list, index, item));
    return list;
  }

  #expandMapping(node: Fields, depth: number, inOurs: boolean): Fields {
    const mapping: Fields = {};
    const ours = inOurs || (depth <= 3 && this.#isOurs(node));
    for (const rawKey of Object.keys(node)) {
      const child = node[rawKey];
      const value = this.expand(child, depth, ours);
      if (rawKey.startsWith(PLAIN_KEY + MERGE)) {
        this.#merge(mapping, value, node);
        continue;
      }
      const key = rawKey.startsWith(PLAIN_KEY) ? keyOf(rawKey.slice(1), ours) : rawKey;
      this.#spend(key.length >> 6);
      put(mapping, key, value);
      if (child instanceof Plain) this.#remember(mapping, key, child);
      else this.#written.get(mapping)?.delete(key);
    }
    return mapping;
  }

  #merge(mapping: Fields, sources: unknown, node: Fields): void {
    for (const source of [sources].flat().reverse()) {
      if (!isFields(source)) throw new Refusal('a merge key (<<) needs a mapping or a list of mappings');
      for (const [key, value] of Object.entries(source)) {
        if (Object.hasOwn(mapping, key) && Object.hasOwn(node, key) && mapping[key] !== value)
          this.overridden.push(key);
        put(mapping, key, value);
        const text = this.#written.get(source)?.get(key);
        if (text === undefined) this.#written.get(mapping)?.delete(key);
        else this.#remember(mapping, key, new Plain(text));
      }
    }
  }

  #remember(container: unknown, key: string | number, { text, value }: Plain): void {
    if (value === null || (String(value) === text && typeof value !== 'bigint'))
      return void this.#written.get(container)?.delete(key);
    const texts = this.#written.get(container) ?? new Map<string | number, string>();
    this.#written.set(container, texts.set(key, text));
  }

  #spend(values: number): void {
    this.#budget.left -= values;
    if (this.#budget.left >= 0) return;
    throw new LimitRefusal(`aliases add more than the limit of ${LIMITS.aliasGrowth} values to this render`);
  }
}

/** Refuses a file whatever it holds, where a syntax error might only mean that it is no manifest. */
export class LimitRefusal extends Refusal {}

export function tooDeep(): Refusal {
  return new LimitRefusal(`nested more than the limit of ${LIMITS.nesting} levels, or an alias contains itself`);
}

function scalarOf({ text, value }: Plain, ours: boolean): unknown {
  // No number field of ours is that large, and a text field reads the digits as written.
  if (typeof value === 'bigint' && ours) return Number(value);
  if (typeof value !== 'number' || Number.isFinite(value)) return value;
  throw new Refusal(`${text} is a number that JSON cannot hold`, { fix: `write "${text}" if it is text` });
}

function keyOf(text: string, literal: boolean): string {
  const value = readPlain(text);
  return literal || value === null ? text : String(value);
}

function put(mapping: Fields, key: string, value: unknown): void {
  if (key !== '__proto__') mapping[key] = value;
  else Object.defineProperty(mapping, key, { value, enumerable: true, writable: true, configurable: true });
}
