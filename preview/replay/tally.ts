import { compareText } from '../../core/values.ts';

const MOST_KEYS = 1000;

/** Counts the commonest of many keys in bounded memory. Past the bound the rarer half is dropped, so a count is a minimum. */
export class Tally {
  total = 0;
  #counts = new Map<string, number>();

  add(key: string): void {
    this.total++;
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    if (this.#counts.size > MOST_KEYS)
      this.#counts = new Map([...this.#counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_KEYS / 2));
  }

  commonest(most: number): [key: string, count: number][] {
    return [...this.#counts].sort((a, b) => b[1] - a[1] || compareText(a[0], b[0])).slice(0, most);
  }
}
