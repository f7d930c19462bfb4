import type { PlanContext } from '../plan/context.ts';
import type { Block } from '../plan/plan.ts';
import * as s from '../schema/schema.ts';
import { RULE_GROUP } from './fields.ts';
import { GROUP_STATEMENTS } from './model/checks.ts';
import { modelOf } from './model/model.ts';
import { basicsOf, identityStatus, wafKind, type RawResource } from './resource.ts';
import { checkResponseBodies, settingsOf, withOthersSettings, withRules, type RulesSpec } from './rules.ts';

export interface RuleGroupSpec extends RulesSpec {
  capacity: number;
}

export interface RawRuleGroup extends RawResource {
  /** What its rules need, as against the `Capacity` that it reserves. */
  UsedCapacity?: number;
}

const capacity = s.required(s.integer({ min: 1, description: 'The capacity units that it reserves. Fixed.' }));
const model = modelOf((structures) =>
  s.object({ ...settingsOf(structures, 'CreateRuleGroupRequest').fields, capacity }),
);
const resets = { monetizationConfig: undefined };

const basics = basicsOf<RuleGroupSpec, RawRuleGroup>({
  target: RULE_GROUP,
  noun: 'rule group',
  model,
  fixed: ['capacity'],
});

function overCapacity(spec: RuleGroupSpec, { facts }: PlanContext): Block | undefined {
  if ((facts.capacity ?? 0) <= spec.capacity) return undefined;
  const remedy = 'Simplify the rules, or move them to a new RuleGroup with more capacity.';
  const message = `The rules need ${facts.capacity} capacity units, and spec.capacity is ${spec.capacity}. ${remedy}`;
  return { reason: 'QuotaExceeded', message };
}

export const ruleGroup = wafKind(basics, {
  description: 'WAF rules that several web ACLs can share.',
  status: s.object({
    ...identityStatus,
    usedCapacity: s.integer({ description: 'How much of spec.capacity the rules in AWS need.' }),
  }),
  resets,

  canonicalize(spec, report) {
    checkResponseBodies(basics.schema(), spec, report);
    for (const [index, rule] of (spec.rules ?? []).entries()) {
      for (const type of GROUP_STATEMENTS.filter((name) => rule?.statement?.[name])) {
        report.error(
          ['spec', 'rules', index, 'statement', type],
          'cannot be used in a rule group',
          'move it to a WebACL',
        );
      }
    }
    return basics.canonicalize(spec, report);
  },

  create: (spec, context) => ({ ...basics.create(spec, context), block: overCapacity(spec, context) }),
  update: (spec, live, context) =>
    withRules(basics.update(withOthersSettings(spec, live, resets, context), live), [], overCapacity(spec, context)),
});
