import { remembered } from '../../../remembered.ts';
import { ALL_ADDRESSES } from '../../../traffic/addresses.ts';
import { intersect, subtract, union, type Ranges } from '../../../traffic/ranges.ts';
import { groupedBy, sameValue, stableJson } from '../../../values.ts';
import { rangesOf } from '../addresses.ts';
import type { Condition, Of } from '../conditions.ts';
import { excludes, implies, isImpossible } from './implications.ts';
import { Solver, type Literal, type Solution } from './solver.ts';

/** A fact, and whether it holds in a solution. */
export interface Claim<Fact = Condition> {
  fact: Fact;
  holds: boolean;
}

type Membership = Of<'address' | 'country'>;

const ALL_COUNTRIES: Ranges = [[0n, 36n * 36n]];

function setOf(fact: Membership): Ranges {
  if (fact.type === 'address') return rangesOf(fact.cidrs);
  return union(fact.codes.map((code) => BigInt(parseInt(code, 36))).map((point) => [point, point]));
}

/** The addresses, or countries, that are inside and outside the sets as claimed. */
export function membersOf(claims: readonly Claim<Membership>[]): Ranges {
  return claims.reduce(
    (left, { fact, holds }) => (holds ? intersect : subtract)(left, setOf(fact)),
    claims[0]?.fact.type === 'country' ? ALL_COUNTRIES : ALL_ADDRESSES,
  );
}

/** The claims about sets, grouped by the one address or country that must meet them all. */
export function memberships(claims: readonly Claim[]): Claim<Membership>[][] {
  const relevant = claims.filter((claim): claim is Claim<Membership> => /^(address|country)$/.test(claim.fact.type));
  return [...groupedBy(relevant, ({ fact }) => stableJson([fact.type, fact.from])).values()].flatMap((same) => {
    const [inside, outside] = [same.filter(({ holds }) => holds), same.filter(({ holds }) => !holds)];
    if (same[0]?.fact.from?.position === 'ANY') return inside.map((claim) => [claim, ...outside]);
    // A forwarded address may be missing or malformed, and is then in no set.
    return same[0]?.fact.from && inside.length === 0 ? [] : [[...inside, ...outside]];
  });
}

/**
 * Conditions as a problem of logic, in which each fact is a variable. What is known of how facts relate rules solutions
 * out. So where there is no solution there is no such request, while a solution may stand for none.
 */
export class Formula {
  readonly #solver = new Solver();
  readonly #literals = new Map<string, Literal>();
  readonly #facts: Condition[] = [];
  readonly #unmet = new Map<string, boolean>();
  readonly true = this.#solver.variable();

  constructor() {
    this.#solver.add(this.true);
  }

  /** A variable for something that no condition describes. */
  named(...name: unknown[]): Literal {
    return remembered(this.#literals, JSON.stringify(name), () => this.#solver.variable());
  }

  demandOneOf(...literals: Literal[]): void {
    this.#solver.add(...literals);
  }

  and(...given: Literal[]): Literal {
    const operands = [...new Set(given)].filter((literal) => literal !== this.true).sort();
    if (operands.includes(-this.true)) return -this.true;
    if (operands.length < 2) return operands[0] ?? this.true;
    return remembered(this.#literals, operands.join(), () => {
      const all = this.#solver.variable();
      for (const operand of operands) this.#solver.add(-all, operand);
      this.#solver.add(all, ...operands.map((operand) => -operand));
      return all;
    });
  }

  or(...operands: Literal[]): Literal {
    return -this.and(...operands.map((operand) => -operand));
  }

  of(condition: Condition): Literal {
    return remembered(this.#literals, condition.key, () => {
      if (condition.type === 'not') return -this.of(condition.operand);
      if ('operands' in condition)
        return this[condition.type](...condition.operands.map((operand) => this.of(operand)));
      return isImpossible(condition) ? -this.true : this.#addFact(condition);
    });
  }

  #addFact(fact: Condition): Literal {
    const literal = this.#solver.variable();
    this.#literals.set(fact.key, literal);
    for (const other of this.#facts.filter(({ type }) => type === fact.type)) {
      const known = this.of(other);
      if (this.#implies(fact, other)) this.#solver.add(-literal, known);
      if (this.#implies(other, fact)) this.#solver.add(literal, -known);
      if (excludes(fact, other) || excludes(other, fact)) this.#solver.add(-literal, -known);
    }
    this.#facts.push(fact);
    return literal;
  }

  /** A lower limit is passed whenever a higher one is, also over a longer time and with more requests counted. */
  #implies(a: Condition, b: Condition): boolean {
    if (a.type !== 'rate' || b.type !== 'rate') return implies(a, b);
    const isTighter = b.limit <= a.limit && b.seconds >= a.seconds && sameValue(a.aggregation, b.aggregation);
    return isTighter && !this.solve(this.of(a.scope), -this.of(b.scope));
  }

  #isUnmet(claims: readonly Claim<Membership>[]): boolean {
    const key = claims.map(({ fact, holds }) => fact.key + holds).join();
    return remembered(this.#unmet, key, () => membersOf(claims).length === 0);
  }

  claimsIn(solution: Solution): Claim[] {
    return this.#facts.map((fact) => ({ fact, holds: solution(this.of(fact)) }));
  }

  /** A way for all the literals to hold, unless it can be shown that no request has one. */
  solve(...assumptions: Literal[]): Solution | undefined {
    for (;;) {
      const solution = this.#solver.solve(assumptions);
      const unmet = solution ? memberships(this.claimsIn(solution)).filter((all) => this.#isUnmet(all)) : [];
      if (unmet.length === 0) return solution;
      for (const claims of unmet) {
        const needed = claims.reduceRight((kept, claim) => {
          const others = kept.filter((other) => other !== claim);
          const staysAbout = others.some(({ holds, fact }) => holds || !fact.from);
          return staysAbout && this.#isUnmet(others) ? others : kept;
        }, claims);
        this.#solver.add(...needed.map(({ fact, holds }) => (holds ? -this.of(fact) : this.of(fact))));
      }
    }
  }
}
