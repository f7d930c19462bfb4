/** A node of a reduced, ordered decision diagram. Equal formulas are the same node. */
export type Formula = number;

export const NEVER: Formula = 0;
export const ALWAYS: Formula = 1;

const MOST_NODES = 200_000;

export class TooIntricate extends Error {}

/** Formulas over yes-or-no questions that nothing here can answer, such as whether a request matches a statement. */
export class Formulas {
  readonly #nodes: (readonly [rank: number, no: Formula, yes: Formula])[] = [
    [Infinity, NEVER, NEVER],
    [Infinity, ALWAYS, ALWAYS],
  ];
  readonly #known = new Map<string, Formula>();
  readonly #ranks = new Map<string, number>();

  /** Questions that are first asked in one `topic` stay close together, which keeps the diagrams small. */
  question(text: string, topic: string): Formula {
    const rankOf = (key: string, base: number, step: number): number =>
      this.#ranks.get(key) ?? (this.#ranks.set(key, base + this.#ranks.size * step).get(key) as number);
    return this.#node(rankOf(`question ${text}`, rankOf(`topic ${topic}`, 0, 2 ** 20), 1), NEVER, ALWAYS);
  }

  /** `yes` where the condition holds, and `no` elsewhere. */
  choose(condition: Formula, yes: Formula, no: Formula): Formula {
    if (condition === ALWAYS || yes === no) return yes;
    if (condition === NEVER) return no;
    const key = `${condition}?${yes}:${no}`;
    const known = this.#known.get(key);
    if (known !== undefined) return known;
    if (this.#known.size > MOST_NODES) throw new TooIntricate();
    const nodes = [condition, yes, no].map((formula) => this.#nodes[formula] as readonly [number, Formula, Formula]);
    const rank = Math.min(...nodes.map(([own]) => own));
    const given = (answer: 1 | 2): Formula => {
      const part = (index: number, whole: Formula): Formula =>
        nodes[index]?.[0] === rank ? nodes[index][answer] : whole;
      return this.choose(part(0, condition), part(1, yes), part(2, no));
    };
    const result = this.#node(rank, given(1), given(2));
    this.#known.set(key, result);
    return result;
  }

  all(formulas: readonly Formula[]): Formula {
    return formulas.reduceRight((rest, one) => this.choose(one, rest, NEVER), ALWAYS);
  }

  any(formulas: readonly Formula[]): Formula {
    return formulas.reduceRight((rest, one) => this.choose(one, ALWAYS, rest), NEVER);
  }

  not(formula: Formula): Formula {
    return this.choose(formula, NEVER, ALWAYS);
  }

  #node(rank: number, no: Formula, yes: Formula): Formula {
    if (no === yes) return no;
    const key = `${rank} ${no} ${yes}`;
    if (!this.#known.has(key)) this.#known.set(key, this.#nodes.push([rank, no, yes]) - 1);
    return this.#known.get(key) as Formula;
  }
}
