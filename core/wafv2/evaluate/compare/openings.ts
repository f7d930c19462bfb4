import { judgeOf } from '../judge.ts';
import { Matcher } from '../matcher.ts';
import type { WebRequest } from '../request.ts';
import type { Firewall, Step } from '../steps.ts';
import { exampleOf } from './example.ts';
import { Formula } from './formula.ts';
import { passagesOf, type Passage } from './paths.ts';
import type { Literal, Solution } from './solver.ts';

/** Requests that the base stops and the head may let through. An undefined step is the default action. */
export interface Opening {
  stoppedBy?: Step;
  allowedBy?: Step;
  /** Whether the head would still stop them in the same rule, if they got that far. */
  isBypassed: boolean;
  /** One that was judged so, taking the rules that only AWS can judge not to match. */
  example?: WebRequest;
}

/** Enough to show what is wrong. One allow at the top of an ACL opens every rule below it. */
const MOST_PER_RULE = 3;
const MOST_TRIES = 4;

/** None only if it is proven that the head lets nothing more through. It throws `TooHard` where it cannot tell. */
export function openingsBetween(base: Firewall, head: Firewall): Opening[] {
  const formula = new Formula();
  const [before = [], after = []] = passagesOf([base, head], formula);
  const allowing = after.map(({ reached, allows }) => formula.and(reached, allows));
  const isAllowed = formula.or(...allowing);
  const isStopped = formula.or(...before.map(({ reached, stops }) => formula.and(reached, stops)));
  if (!formula.solve(isStopped, isAllowed)) return [];

  const matcher = new Matcher();
  const [judgeBase, judgeHead] = [judgeOf(base, matcher), judgeOf(head, matcher)];
  function exampleFor(first: Solution, assumptions: Literal[], stop: Passage, allow: Passage): WebRequest | undefined {
    const avoided: Literal[] = [];
    for (let solution: Solution | undefined = first; solution && avoided.length < MOST_TRIES;) {
      const claims = formula.claimsIn(solution);
      const trial = { request: exampleOf(claims) };
      const [was, now] = [judgeBase(trial).at(-1), judgeHead(trial).at(-1)];
      if (was?.step === stop.step && now?.step === allow.step) return trial.request;
      const missed = claims.find(({ fact, holds }) => holds && matcher.testOf(fact)(trial) !== true);
      if (!missed) break;
      avoided.push(-formula.of(missed.fact));
      solution = formula.solve(...assumptions, ...avoided);
    }
    return undefined;
  }

  return before.flatMap((stop) => {
    const openings: Opening[] = [];
    const seen: Literal[] = [];
    while (openings.length < MOST_PER_RULE) {
      const solution = formula.solve(stop.reached, stop.stops, isAllowed, ...seen);
      if (!solution) break;
      const index = allowing.findIndex(solution);
      const [allow, allows] = [after[index] as Passage, allowing[index] as Literal];
      const counterpart = after.find(({ step }) => step?.name === stop.step?.name);
      openings.push({
        stoppedBy: stop.step,
        allowedBy: allow.step,
        isBypassed: counterpart !== undefined && solution(counterpart.stops),
        example: exampleFor(solution, [stop.reached, stop.stops, allows], stop, allow),
      });
      seen.push(-allows);
    }
    return openings;
  });
}
