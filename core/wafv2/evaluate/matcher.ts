import { remembered } from '../../remembered.ts';
import { stableJson } from '../../values.ts';
import { addressesAt, isIn, isMalformed, rangesOf, type Address } from './addresses.ts';
import type { Condition, Forwarded, Of, Part } from './conditions.ts';
import type { Action } from './managed-groups.ts';
import { isInvalidJson, isOversize, valuesOf } from './parts.ts';
import { headersNamed, type Value, type WebRequest } from './request.ts';
import type { ClosedGroup } from './steps.ts';
import { testerOf, testValue } from './text-tests.ts';
import { transformerOf } from './transformations.ts';
import { some, type Truth } from './truth.ts';

export interface GroupAnswer {
  /** In the order in which they ran, each with the action that it has in its group, where that is known. */
  matches: { rule?: string; action?: Action }[];
  /** Whether it is known that no other rule matches. */
  isComplete: boolean;
}

/** A request, and what a test or a log can tell about it that the manifests cannot. */
export interface Trial {
  request: WebRequest;
  /** Asked only about a condition that is unknown. */
  answer?(condition: Condition): boolean | undefined;
  answerFor?(group: ClosedGroup, isInScope: Truth): GroupAnswer | undefined;
}

export type Test<Result = Truth> = (trial: Trial) => Result;

const TOKEN = { why: "only AWS can tell whether the request's token is valid" };
const COUNTRY = { why: "the request's country is not known" };
const FORWARDED_COUNTRY = { why: 'only AWS knows the country of a forwarded address' };

function constant(why: string): Test {
  const unknown = { why };
  return () => unknown;
}

function hasValidToken(request: WebRequest): Truth {
  if (request.validToken !== undefined) return request.validToken;
  const mayHaveOne =
    headersNamed(request, 'x-aws-waf-token').length > 0 ||
    headersNamed(request, 'cookie').some(({ value }) => value?.includes('aws-waf-token=') ?? true);
  return mayHaveOne && TOKEN;
}

/**
 * Turns conditions into tests. Each test, and each part that is read or transformed, keeps its result for the latest
 * trial, so that rules and revisions with something in common pay for it once.
 */
export class Matcher {
  readonly #tests = new Map<string, Test>();
  readonly #values = new Map<string, Test<Value[]>>();
  readonly #addresses = new Map<string, Test<Address[]>>();
  #trial: Trial | undefined;
  #turn = 0;

  testOf(condition: Condition): Test {
    return remembered(this.#tests, condition.key, () => {
      const test = this.#build(condition);
      let turn = -1;
      let truth: Truth = false;
      return (trial) => {
        if (turn === this.#turnOf(trial)) return truth;
        truth = test(trial);
        if (typeof truth !== 'boolean') truth = trial.answer?.(condition) ?? truth;
        turn = this.#turn;
        return truth;
      };
    });
  }

  #turnOf(trial: Trial): number {
    if (trial === this.#trial) return this.#turn;
    this.#trial = trial;
    return ++this.#turn;
  }

  #once<Result>(test: Test<Result>): Test<Result> {
    let turn = -1;
    let result: Result;
    return (trial) => {
      if (turn === this.#turnOf(trial)) return result;
      result = test(trial);
      turn = this.#turn;
      return result;
    };
  }

  #build(condition: Condition): Test {
    switch (condition.type) {
      case 'and':
      case 'or':
        return this.#combination(condition.operands, condition.type === 'or');
      case 'not': {
        const test = this.testOf(condition.operand);
        return (trial) => {
          const truth = test(trial);
          return typeof truth === 'boolean' ? !truth : truth;
        };
      }
      case 'text':
        return this.#text(condition);
      case 'oversize':
        return ({ request }) => isOversize(condition.part, request);
      case 'invalidJson':
        return ({ request }) => isInvalidJson(condition.part, request);
      case 'address': {
        const [addresses, ranges] = [this.#addressesAt(condition.from), rangesOf(condition.cidrs)];
        return (trial) => some(addresses(trial), (address) => isIn(ranges, address));
      }
      case 'malformedAddress': {
        const addresses = this.#addressesAt(condition.from);
        return (trial) => isMalformed(addresses(trial));
      }
      case 'country':
        return this.#country(condition);
      case 'token':
        return ({ request }) => hasValidToken(request);
      case 'rate':
        return constant('only AWS knows the rate of requests');
      case 'label':
        return constant(`only AWS knows whether it adds the label ${condition.label.name}`);
      case 'opaque':
        return constant(condition.why);
    }
  }

  #combination(operands: Condition[], decisive: boolean): Test {
    const tests = operands.map((operand) => this.testOf(operand));
    return (trial) => {
      let result: Truth = !decisive;
      for (const test of tests) {
        const truth = test(trial);
        if (truth === decisive) return decisive;
        if (typeof result === 'boolean') result = truth;
      }
      return result;
    };
  }

  #text({ part, transformations, test }: Of<'text'>): Test {
    const [values, tester] = [this.#valuesOf(part, transformations), testerOf(test)];
    const passes = (value: Value): Truth => testValue(value, tester);
    return (trial) => {
      const all = values(trial);
      // Nearly every part is one plain text, and a replay asks this fifty million times.
      return all.length === 1 && typeof all[0] === 'string' ? tester(all[0]) : some(all, passes);
    };
  }

  #valuesOf(part: Part, transformations: string[]): Test<Value[]> {
    return remembered(this.#values, stableJson([part, transformations]), () => {
      const last = transformations.at(-1);
      if (last === undefined) return this.#once(({ request }) => valuesOf(part, request));
      const earlier = this.#valuesOf(part, transformations.slice(0, -1));
      const transform = transformerOf(last);
      return this.#once((trial) => earlier(trial).map(transform));
    });
  }

  #addressesAt(from: Forwarded | undefined): Test<Address[]> {
    return remembered(this.#addresses, stableJson(from), () => this.#once(({ request }) => addressesAt(from, request)));
  }

  #country({ from, codes }: Of<'country'>): Test {
    const [forwarded, client] = [this.#addressesAt(from), this.#addressesAt(undefined)];
    const wanted = new Set(codes);
    return (trial) => {
      const { country } = trial.request;
      if (from && forwarded(trial)[0] !== client(trial)[0]) {
        return forwarded(trial)[0] == null ? wanted.has('XX') : FORWARDED_COUNTRY;
      }
      return country === undefined ? COUNTRY : wanted.has(country);
    };
  }
}
