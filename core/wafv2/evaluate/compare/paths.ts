import { asSet } from '../../../values.ts';
import { addsLabel } from '../labels.ts';
import { publishedAction, type Action } from '../managed-groups.ts';
import { endsWith, type ClosedGroup, type Firewall, type Step } from '../steps.ts';
import type { Formula } from './formula.ts';
import type { Literal } from './solver.ts';

/** What a step, or the default action, does with a request that reaches it. */
export interface Passage {
  step?: Step;
  reached: Literal;
  allows: Literal;
  stops: Literal;
}

/** Stands for all the rules of a closed group that no override names. */
const OTHER_RULES = '';

/** The passages of each firewall, in one formula, so that a solution is one request's way through them all. */
export function passagesOf(firewalls: readonly Firewall[], formula: Formula): Passage[][] {
  const groups = firewalls.flatMap(({ steps }) => steps).filter((step) => step.type === 'group');
  const namedIn = (group: ClosedGroup): string[] =>
    asSet(
      groups.filter(({ identity }) => identity === group.identity).flatMap(({ overrides }) => [...overrides.keys()]),
    );

  return firewalls.map((firewall) => {
    let reached = formula.true;
    const passages = firewall.steps.map((step): Passage => {
      let allows = -formula.true;
      let stops = -formula.true;
      if (step.type === 'group') {
        const effect = effectOf(step, namedIn(step), formula);
        const acts = step.countsOnly ? -formula.true : formula.of(step.scope);
        [allows, stops] = [formula.and(acts, effect.allows), formula.and(acts, effect.stops)];
        if (step.countsOnly) relateLabels(step, firewall, formula.or(effect.allows, effect.stops), formula);
      } else if (step.action === 'allow') allows = formula.of(step.ends);
      else stops = formula.of(step.ends);
      const passage = { step, reached, allows, stops };
      reached = formula.and(reached, -allows, -stops);
      return passage;
    });
    const allows = firewall.defaultAction === 'allow' ? formula.true : -formula.true;
    return [...passages, { reached, allows, stops: -allows }];
  });
}

/** Nothing is known of which rules of a closed group match, nor of their order, but both are the same on either side. */
function effectOf(group: ClosedGroup, named: string[], formula: Formula): Pick<Passage, 'allows' | 'stops'> {
  const { identity, overrides, actions, tokens } = group;
  const rules = [
    ...actions.map((action) => ({ id: [OTHER_RULES, action], action, applies: formula.true })),
    ...named.flatMap((name) => {
      const known = overrides.get(name) ?? publishedAction(group, name);
      if (known) return [{ id: [name], action: known, applies: formula.true }];
      return actions.map((action) => ({ id: [name], action, applies: formula.named(identity, name, 'has', action) }));
    }),
  ].map((rule) => ({
    ...rule,
    ends: formula.and(formula.named(identity, rule.id), rule.applies, formula.of(endsWith(rule.action, tokens))),
  }));
  const isAllow = ({ action }: { action: Action }): boolean => action === 'allow';
  const stopping = rules.filter((rule) => !isAllow(rule));
  const precedes = (a: string[], b: string[]): Literal =>
    a.join() <= b.join() ? formula.named(identity, a, 'precedes', b) : -precedes(b, a);
  const allows = formula.or(
    ...rules
      .filter(isAllow)
      .map(({ id, ends }) =>
        formula.and(ends, ...stopping.map((other) => formula.or(-other.ends, precedes(id, other.id)))),
      ),
  );
  return { allows, stops: formula.and(-allows, formula.or(...stopping.map(({ ends }) => ends))) };
}

/** A group that only counts adds the labels that it otherwise would, unless it stops early. */
function relateLabels(group: ClosedGroup, { steps, labellers }: Firewall, stopsEarly: Literal, formula: Formula): void {
  const labeller = labellers.find(({ type, rule }) => type === 'group' && rule === group.name);
  if (labeller?.type !== 'group') return;
  for (const { key, context } of steps.flatMap(({ reads }) => reads)) {
    const counted = formula.of(addsLabel(labeller, key, context));
    const whole = formula.of(addsLabel({ ...labeller, cutShort: undefined }, key, context));
    formula.demandOneOf(-counted, whole);
    formula.demandOneOf(-whole, stopsEarly, counted);
  }
}
