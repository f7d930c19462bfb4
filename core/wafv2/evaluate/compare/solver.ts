/** A variable, which is a positive whole number, or its negation. */
export type Literal = number;

/** Whether a literal holds in a solution. */
export type Solution = (literal: Literal) => boolean;

/** The solver met more conflicts than any real web ACL should cause. */
export class TooHard extends Error {}

const MOST_CONFLICTS = 50_000;

/** Decides whether clauses can all hold, by conflict-driven clause learning. It tries false first, so little is true in a solution. */
export class Solver {
  /** For each literal, the clauses to revisit when it becomes false. A clause watches its first two literals. */
  readonly #watchers = new Map<Literal, Literal[][]>();
  readonly #units: Literal[] = [];
  readonly #values = [0];
  readonly #levels = [0];
  readonly #reasons: (Literal[] | undefined)[] = [undefined];
  readonly #trail: Literal[] = [];
  /** Where each level of decisions starts in the trail. */
  readonly #starts: number[] = [];
  #propagated = 0;
  #conflicts = 0;

  variable(): Literal {
    const variable = this.#values.push(0) - 1;
    this.#watchers.set(variable, []).set(-variable, []);
    return variable;
  }

  /** Demands that at least one of the literals holds. */
  add(...literals: Literal[]): void {
    this.#attach([...new Set(literals)]);
  }

  solve(assumptions: readonly Literal[]): Solution | undefined {
    const solution = this.#search(assumptions);
    this.#undo(0);
    return solution;
  }

  #search(assumptions: readonly Literal[]): Solution | undefined {
    // A learned clause keeps its literals of this level too, and so stays true under other assumptions.
    for (const literal of [...this.#units, ...assumptions]) {
      if (this.#valueOf(literal) < 0) return undefined;
      if (this.#valueOf(literal) === 0) this.#assign(literal, undefined);
    }
    let order = [...this.#values.keys()].slice(1);
    for (let next = 0; ;) {
      const conflict = this.#propagate();
      if (conflict) {
        if (this.#starts.length === 0) return undefined;
        if (++this.#conflicts > MOST_CONFLICTS) throw new TooHard();
        const involved = this.#learn(conflict);
        order = [...involved, ...order.filter((variable) => !involved.has(variable))];
        next = 0;
        continue;
      }
      while (next < order.length && this.#valueOf(order[next] as Literal) !== 0) next++;
      if (next === order.length) break;
      this.#starts.push(this.#trail.length);
      this.#assign(-(order[next] as Literal), undefined);
    }
    const holding = new Set(this.#trail);
    return (literal) => holding.has(literal);
  }

  #attach(clause: Literal[]): void {
    if (clause.length === 1) this.#units.push(...clause);
    else for (const literal of clause.slice(0, 2)) this.#watchers.get(literal)?.push(clause);
  }

  #valueOf(literal: Literal): number {
    return literal > 0 ? (this.#values[literal] as number) : -(this.#values[-literal] as number);
  }

  #levelOf(literal: Literal): number {
    return this.#levels[Math.abs(literal)] as number;
  }

  #assign(literal: Literal, reason: Literal[] | undefined): void {
    const variable = Math.abs(literal);
    this.#values[variable] = Math.sign(literal);
    this.#levels[variable] = this.#starts.length;
    this.#reasons[variable] = reason;
    this.#trail.push(literal);
  }

  #undo(length: number): void {
    for (const literal of this.#trail.splice(length)) this.#values[Math.abs(literal)] = 0;
    while ((this.#starts.at(-1) ?? -1) >= length) this.#starts.pop();
    this.#propagated = length;
  }

  /** Assigns what the clauses force, and returns a clause that can no longer hold. */
  #propagate(): Literal[] | undefined {
    while (this.#propagated < this.#trail.length) {
      const falsified = -(this.#trail[this.#propagated++] as Literal);
      const watchers = this.#watchers.get(falsified) ?? [];
      for (let index = watchers.length - 1; index >= 0; index--) {
        const clause = watchers[index] as Literal[];
        const other = (clause[0] === falsified ? clause[1] : clause[0]) as Literal;
        if (this.#valueOf(other) > 0) continue;
        const free = clause.findIndex((literal, at) => at > 1 && this.#valueOf(literal) >= 0);
        if (free < 0 && this.#valueOf(other) < 0) return clause;
        if (free < 0) {
          this.#assign(other, clause);
          continue;
        }
        [clause[0], clause[1], clause[free]] = [other, clause[free] as Literal, falsified];
        this.#watchers.get(clause[1])?.push(clause);
        watchers[index] = watchers.at(-1) as Literal[];
        watchers.pop();
      }
    }
    return undefined;
  }

  /** Adds the clause that would have foreseen the conflict, goes back to where it applies, and returns the variables met. */
  #learn(conflict: Literal[]): Set<Literal> {
    const involved = new Set<Literal>();
    const earlier: Literal[] = [];
    let [open, at, clause] = [0, this.#trail.length, conflict];
    do {
      for (const literal of clause.filter((each) => !involved.has(Math.abs(each)))) {
        involved.add(Math.abs(literal));
        if (this.#levelOf(literal) === this.#starts.length) open++;
        else earlier.push(literal);
      }
      while (!involved.has(Math.abs(this.#trail[--at] as Literal)));
      clause = this.#reasons[Math.abs(this.#trail[at] as Literal)] ?? [];
    } while (--open > 0);

    const asserted = -(this.#trail[at] as Literal);
    const learned = [asserted, ...earlier.sort((a, b) => this.#levelOf(b) - this.#levelOf(a))];
    this.#undo(this.#starts[earlier[0] ? this.#levelOf(earlier[0]) : 0] as number);
    this.#attach(learned);
    this.#assign(asserted, learned);
    return involved;
  }
}
