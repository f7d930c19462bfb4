import { likelyMeant, type Reporter } from '../../../problems.ts';
import { asSet, listed, type Path } from '../../../values.ts';
import type { Condition } from '../conditions.ts';
import { matchesInFull } from '../labels.ts';
import { publishedAction } from '../managed-groups.ts';
import type { GroupAnswer, Trial } from '../matcher.ts';
import type { ClosedGroup, Firewall } from '../steps.ts';
import type { Expected } from './schema.ts';

type Assumptions = NonNullable<Expected['assume']>;

const isLabel = (name: string): boolean => name.startsWith('awswaf:');

export function checkAssumptions(assume: Assumptions, { steps }: Firewall, path: Path, report: Reporter): void {
  const names = asSet(steps.flatMap(({ name, outer }) => [name, String(outer.Name)]));
  for (const name of Object.keys(assume)) {
    const isInClosedGroup = steps.some((step) => step.type === 'group' && name.startsWith(`${step.name}/`));
    if (isLabel(name) || isInClosedGroup || names.includes(name)) continue;
    const meant = likelyMeant(name, names);
    const fix = meant ? `did you mean ${meant}?` : `remove it; the rules are ${listed(names) || 'none'}`;
    report.error([...path, name], 'is not a rule of the web ACL', fix);
  }
}

/** What a test assumes, as answers to the questions that the manifests leave open. */
export function answersFrom(assume: Assumptions, { steps }: Firewall): Omit<Trial, 'request'> {
  const assumed = new Map(Object.entries(assume).map(([name, value]) => [name, value === 'match']));
  const labels = [...assumed].filter(([name]) => isLabel(name));
  const byKey = new Map<string, boolean>();
  for (const step of steps) {
    const matches = assumed.get(step.name) ?? assumed.get(String(step.outer.Name));
    if (step.type === 'rule' && matches !== undefined) byKey.set(step.matches.key, matches);
  }

  function answer(condition: Condition): boolean | undefined {
    if (condition.type !== 'label' || byKey.has(condition.key)) return byKey.get(condition.key);
    if (labels.some(([name, has]) => has && matchesInFull(condition.label, name))) return true;
    const group = steps.find((step) => step.type === 'group' && step.identity === condition.group);
    const addsNone = group !== undefined && assumed.get(group.name) === false;
    return addsNone ? false : assumed.get(condition.label.name);
  }

  function answerFor(group: ClosedGroup): GroupAnswer {
    const matches = [...assumed]
      .filter(([name, holds]) => holds && name.startsWith(`${group.name}/`))
      .map(([name]) => name.slice(group.name.length + 1))
      .map((rule) => ({ rule, action: publishedAction(group, rule) ?? 'block' }));
    const whole = assumed.get(group.name);
    return { matches: whole ? [...matches, { action: 'block' }] : matches, isComplete: whole !== undefined };
  }

  return { answer, answerFor };
}
