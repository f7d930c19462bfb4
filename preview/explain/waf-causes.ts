import type { Inventory } from '../../core/analysis/inventory.ts';
import { asSet, groupedBy, listed, sameValue, show, valueAt } from '../../core/values.ts';
import { describeRequest } from '../../core/wafv2/evaluate/compare/example.ts';
import type { Opening } from '../../core/wafv2/evaluate/compare/openings.ts';
import { bodyLimitsOf, entriesOf, setsIn } from '../../core/wafv2/evaluate/referenced.ts';
import { signatureOf, type ClosedGroup, type Firewall, type Rule, type Step } from '../../core/wafv2/evaluate/steps.ts';
import type { RulesSpec } from '../../core/wafv2/rules.ts';
import type { Time } from '../change-set.ts';

/** The two sides of an edit to one web ACL. */
export interface Edit {
  firewalls: Record<Time, Firewall>;
  inventories: Record<Time, Inventory>;
}

const MOST_CAUSES = 5;

/** Each cause once, with an example request where there is one. */
export function describeOpenings(openings: readonly Opening[], causeOf: (opening: Opening) => string): string {
  const causes = Array.from(groupedBy(openings, causeOf), ([cause, same]) => {
    const example = same.find((opening) => opening.example)?.example;
    return example ? `${cause} (for example ${describeRequest(example)})` : cause;
  });
  const rest = causes.length - MOST_CAUSES;
  return [...causes.slice(0, MOST_CAUSES), ...(rest > 0 ? [`and ${rest} more`] : [])].join('; ');
}

/** The part of an edit that lets the requests of an opening through. */
export function causeIn(edit: Edit, { stoppedBy, allowedBy, isBypassed }: Opening): string {
  const namesake = (step: Step, time: Time): Step | undefined =>
    edit.firewalls[time].steps.find(({ name }) => name === step.name);
  if (stoppedBy && !(allowedBy && isBypassed)) {
    const now = namesake(stoppedBy, 'after');
    if (now) return changeOf(stoppedBy, now, 'may match fewer requests', edit);
    const isKept = edit.firewalls.after.steps.some(({ outer }) => outer.Name === stoppedBy.outer.Name);
    return `rule ${show(isKept ? stoppedBy.name : stoppedBy.outer.Name)} is removed`;
  }
  if (!allowedBy) return 'the default action goes from block to allow';
  const was = namesake(allowedBy, 'before');
  const rule = `rule ${show(allowedBy.name)}`;
  if (!was) return `${rule} is new, and ${allowedBy.type === 'rule' ? 'allows' : 'its group may allow'}`;
  if (signatureOf(was) !== signatureOf(allowedBy)) return changeOf(was, allowedBy, 'may allow more requests', edit);
  return `${rule} now allows requests before ${stoppedBy ? show(stoppedBy.name) : 'the default action'} can stop them`;
}

/** Edits to a web ACL's settings that weaken rules which the manifests lack, and which the proof so cannot see. */
export function loosenedSettings(was: RulesSpec, now: RulesSpec, { steps }: Firewall): string[] {
  const [before, after] = [bodyLimitsOf(was), bodyLimitsOf(now)];
  const lowered = Object.keys(before).filter((type) => Number(after[type]) < Number(before[type]));
  const groups = steps.filter(({ type }) => type === 'group').map(({ name }) => show(name));
  const isAlwaysOn = (spec: RulesSpec): boolean =>
    valueAt(spec, 'onSourceDDoSProtectionConfig.albLowReputationMode') === 'ALWAYS_ON';
  return [
    ...(lowered.length > 0 && groups.length > 0
      ? [`less of a body on ${listed(lowered)} is seen by ${listed(groups)}`]
      : []),
    ...(isAlwaysOn(was) && !isAlwaysOn(now) ? ['sources of low reputation are limited only during an attack'] : []),
  ];
}

function changeOf(was: Step, now: Step, effect: string, edit: Edit): string {
  if (was.countsOnly !== now.countsOnly) {
    const states = [was, now].map(({ countsOnly }) => (countsOnly ? 'count' : 'enforcing'));
    return `rule ${show(now.outer.Name)} goes from ${states.join(' to ')}`;
  }
  const changes = [
    ...(was.type === 'rule' && now.type === 'rule' ? ruleChanges(was, now) : []),
    ...(was.type === 'group' && now.type === 'group' ? groupChanges(was, now) : []),
    ...(sameValue(was.tokens, now.tokens) ? [] : ['accepts other tokens']),
  ];
  const sets = changedSets((now.type === 'rule' ? now.source : now.outer).Statement, edit);
  if (changes.length === 0 || sets.length > 0)
    changes.push(sets.length > 0 ? `${effect} after the edit to ${listed(sets)}` : effect);
  return `rule ${show(now.name)} ${changes.join(' and ')}`;
}

function ruleChanges(was: Rule, now: Rule): string[] {
  const [before, after] = [was, now].map(({ source }) => source.Statement?.RateBasedStatement?.Limit);
  return [
    ...(was.action === now.action ? [] : [`goes from ${was.action} to ${now.action}`]),
    ...(before && after && after > before ? [`raises its limit from ${before} to ${after}`] : []),
  ];
}

function groupChanges(was: ClosedGroup, now: ClosedGroup): string[] {
  const changed = asSet([...was.overrides.keys(), ...now.overrides.keys()]).filter(
    (name) => was.overrides.get(name) !== now.overrides.get(name) && now.overrides.get(name) !== 'block',
  );
  const counted = changed.filter((name) => now.overrides.get(name) === 'count');
  const actionOf = ({ overrides }: ClosedGroup, name: string): string => overrides.get(name) ?? 'its own action';
  return [
    ...(was.identity === now.identity ? [] : ['changes its group, version or settings']),
    ...(was.scope.key === now.scope.key ? [] : ['changes its scope-down']),
    ...(counted.length > 0 ? [`stops enforcing ${listed(counted)}`] : []),
    ...changed
      .filter((name) => !counted.includes(name))
      .map((name) => `takes ${name} from ${actionOf(was, name)} to ${actionOf(now, name)}`),
  ];
}

function changedSets(statement: unknown, { inventories }: Edit): string[] {
  const changed = setsIn(statement).flatMap(({ kind, arn }) => {
    const [before, after] = [entriesOf(kind, arn, inventories.before), entriesOf(kind, arn, inventories.after)];
    return before.entries && !sameValue(before.entries, after.entries) ? [after.name] : [];
  });
  return asSet(changed);
}
