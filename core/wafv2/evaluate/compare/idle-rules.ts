import { listed, show } from '../../../values.ts';
import { ALWAYS, NEVER } from '../conditions.ts';
import { addsLabel, hasLabel, type Labeller } from '../labels.ts';
import type { Firewall, Step } from '../steps.ts';
import { Formula } from './formula.ts';
import { passagesOf, type Passage } from './paths.ts';

/** A rule that does less than it seems to. */
export interface IdleRule {
  rule: string;
  /** Completes a sentence that starts with the rule. */
  why: string;
  /** True for what is often so for a while: a group that counts, an empty set, or a rule that repeats an earlier one. */
  mayBeMeant: boolean;
}

/** It throws `TooHard` where it cannot tell. */
export function idleRulesOf(firewall: Firewall): IdleRule[] {
  const formula = new Formula();
  const [passages = []] = passagesOf([firewall], formula);
  return passages.flatMap(({ step, reached }, index): IdleRule[] => {
    if (!step) return [];
    const idle = (why: string, mayBeMeant = false): IdleRule[] => [{ rule: step.name, why, mayBeMeant }];
    const condition = step.type === 'rule' ? step.matches : step.scope;
    const [matches, runs] = [formula.of(condition), formula.of(step.type === 'rule' ? step.runs : ALWAYS)];
    const missing = missingLabel(step, firewall);
    if (!formula.solve(matches)) {
      return missing
        ? idle(`can never match: it ${missing}`)
        : idle('can never match any request', condition === NEVER);
    }
    if (!formula.solve(matches, reached)) {
      const earlier = passages.slice(0, index);
      const isAllow = step.type === 'rule' && step.action === 'allow';
      const isOverruled = earlier.some((one) => formula.solve(matches, one.reached, isAllow ? one.stops : one.allows));
      return idle(
        `can never act: the requests that it matches end earlier, at ${enders(earlier, matches)}`,
        !isOverruled,
      );
    }
    if (!formula.solve(matches, reached, runs)) {
      return idle('can never run: its group is overridden to count, and stops at an earlier rule');
    }
    if (missing) return idle(missing);
    const counted = countedOnly(step, firewall);
    return counted ? idle(counted, true) : [];
  });

  function enders(earlier: Passage[], matches: number): string {
    const ending = earlier.map(({ step, allows, stops }) => ({
      name: show(step?.name),
      ends: formula.or(allows, stops),
    }));
    const alone = ending.find(({ ends }) => !formula.solve(matches, -ends));
    return alone?.name ?? listed(ending.filter(({ ends }) => formula.solve(matches, ends)).map(({ name }) => name));
  }
}

function missingLabel({ reads }: Step, { labellers }: Firewall): string | undefined {
  const read = reads.find(({ key, context, after }) => hasLabel(key, context, labellers.slice(0, after)) === NEVER);
  if (!read) return undefined;
  const { key, context, after } = read;
  const adds = (labeller: Labeller, from = context): boolean =>
    addsLabel({ ...labeller, when: ALWAYS }, key, from) !== NEVER;
  const later = labellers.slice(after).find((labeller) => adds(labeller));
  const ending = labellers.find((labeller) => adds(labeller));
  const foreign = labellers.find((labeller) => labeller.type === 'rule' && adds(labeller, labeller.context));
  const label = `reads the label ${show(key.name)}, which`;
  if (later) return `${label} is added later, by ${show(later.rule)}`;
  if (ending) return `${label} ${show(ending.rule)} adds to no request that goes on`;
  if (foreign?.type !== 'rule') return `${label} no earlier rule adds`;
  return `${label} ${show(foreign.rule)} adds under the prefix awswaf:ACCOUNT:${foreign.context}:`;
}

function countedOnly(step: Step, { steps, labellers }: Firewall): string | undefined {
  const actions = step.type === 'rule' ? [step.action] : [...step.overrides.values()];
  const action = actions.find((each) => each !== 'count');
  if (step.countsOnly && action) return `can never ${action}: its group is overridden to count`;
  for (const { key, context, after } of step.reads) {
    const source = labellers.slice(0, after).find((labeller) => addsLabel(labeller, key, context) !== NEVER);
    const adder = steps.find(({ name }) => name === source?.rule);
    if (adder?.countsOnly && adder.outer !== step.outer && (adder.type === 'group' || adder.runs !== ALWAYS)) {
      const group = `${show(adder.outer.Name)} is overridden to count, and so stops labelling at its first match that would end the request`;
      return `may miss the label ${show(key.name)}: ${group}`;
    }
  }
  return undefined;
}
