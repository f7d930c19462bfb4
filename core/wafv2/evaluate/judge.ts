import { NEVER } from './conditions.ts';
import { publishedAction, type Action } from './managed-groups.ts';
import type { Matcher, Test, Trial } from './matcher.ts';
import { endsWith, type ClosedGroup, type Firewall, type Step } from './steps.ts';
import { isUnknown, type Truth, type Unknown } from './truth.ts';

/** One way in which a request can end. */
export interface Ending {
  action: Action;
  /** Undefined for the default action. */
  step?: Step;
  /** The rule within a closed group, where it is known. */
  inner?: string;
  /** Why it is not known whether the request ends here. */
  doubt?: Unknown;
}

/** The ways in which a request can end, in order. All but the last have a doubt. */
export type Verdict = readonly Ending[];

/** The action, if it is the same whatever the unknown rules do. */
export function actionOf(verdict: Verdict): Action | undefined {
  const action = verdict[0]?.action;
  return verdict.every((ending) => ending.action === action) ? action : undefined;
}

/** Whether the request reaches the application. A CAPTCHA or a challenge that it cannot pass stops it. */
export function getsThrough(verdict: Verdict): boolean | undefined {
  const isAllowed = verdict[0]?.action === 'allow';
  return verdict.every(({ action }) => (action === 'allow') === isAllowed) ? isAllowed : undefined;
}

export const DEFAULT_ACTION = 'the default action';

export function deciderOf({ step, inner }: Ending): string {
  return step ? step.name + (inner ? `/${inner}` : '') : DEFAULT_ACTION;
}

/** Adds the ways in which a group can end a request that may be in its scope, and tells whether it surely does. */
type Runner = (trial: Trial, scope: Truth, endings: Ending[]) => boolean;

export function judgeOf({ steps, defaultAction }: Firewall, matcher: Matcher): Test<Verdict> {
  const stages = steps
    .filter((step) => (step.type === 'group' ? !step.countsOnly : step.ends !== NEVER))
    .map((step) => ({
      step,
      applies: matcher.testOf(step.type === 'group' ? step.scope : step.ends),
      runGroup: step.type === 'group' ? groupRunner(step, matcher) : undefined,
    }));
  const byDefault: Ending = { action: defaultAction, step: undefined, doubt: undefined };
  return (trial) => {
    const endings: Ending[] = [];
    for (const { step, applies, runGroup } of stages) {
      const truth = applies(trial);
      if (truth === false) continue;
      if (step.type === 'rule') endings.push({ action: step.action, step, doubt: truth === true ? undefined : truth });
      if (runGroup ? runGroup(trial, truth, endings) : truth === true) return endings;
    }
    endings.push(byDefault);
    return endings;
  };
}

function groupRunner(step: ClosedGroup, matcher: Matcher): Runner {
  const unseen = { why: `the rules of ${step.group.replace('#', '/')} are not in these manifests` };
  const possible = [...new Set([...step.actions, ...step.overrides.values()])];
  const mayEnd = (actions: Action[], trial: Trial, inner?: string): Ending[] =>
    actions
      .filter((action) => matcher.testOf(endsWith(action, step.tokens))(trial) !== false)
      .map((action) => ({ action, step, inner, doubt: unseen }));

  return (trial, scope, endings) => {
    const { matches = [], isComplete = false } = trial.answerFor?.(step, scope) ?? {};
    for (const { rule: inner = '', action: own } of matches) {
      const action = step.overrides.get(inner) ?? own ?? publishedAction(step, inner);
      if (!action) {
        endings.push(...mayEnd(step.actions, trial, inner));
        continue;
      }
      const ends = matcher.testOf(endsWith(action, step.tokens))(trial);
      if (ends !== false) endings.push({ action, step, inner, doubt: isUnknown(ends) ? ends : undefined });
      if (ends === true) return true;
    }
    if (!isComplete) endings.push(...mayEnd(possible, trial));
    return false;
  };
}
