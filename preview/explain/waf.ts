import type { Rule } from '@aws-sdk/client-wafv2';
import type { Kind } from '../../core/kind.ts';
import { planContext } from '../../core/plan/context.ts';
import { ledgerOf } from '../../core/plan/ledger.ts';
import type { Change } from '../../core/plan/plan.ts';
import { assumeLive, planUpdate } from '../../core/plan/planner.ts';
import { compact, groupedBy } from '../../core/values.ts';
import { addressIn } from '../../core/wafv2/fields.ts';
import { ruleGroup } from '../../core/wafv2/rule-group.ts';
import { rulesToAws, type RulesSpec } from '../../core/wafv2/rules.ts';
import { webAcl } from '../../core/wafv2/web-acl/kind.ts';
import type { ChangeSet, Subject } from '../change-set.ts';
import type { Effects, WafRule } from '../report.ts';
import { describeChoice, describeValue, expressionOf } from './waf-expression.ts';
import { checkProtection } from './waf-protection.ts';

type Field = WafRule['fields'][number];

/** Past this length, the eye needs help to find what differs between two statements. */
const LONG_STATEMENT = 100;

export function explainWaf(changeSet: ChangeSet): Partial<Effects> {
  const subjects: Subject<RulesSpec>[] = [...changeSet.changed(webAcl), ...changeSet.changed(ruleGroup)];
  return { waf: subjects.flatMap((subject) => explain(subject, changeSet)), findings: checkProtection(changeSet) };
}

function explain(subject: Subject<RulesSpec>, changeSet: ChangeSet): WafRule[] {
  const { before, after, named } = subject;
  if (!after) return [];
  const label = (arn: string): string =>
    changeSet.label(arn) === arn ? (addressIn(arn)?.Name ?? arn) : changeSet.label(arn);
  const [earlier, later] = [rulesByName(before), rulesByName(after)];
  const changes = before
    ? differences(subject, before, after)
    : [...later.keys()].map((name) => ({ field: `rules[${name}]` }));
  const byRule = groupedBy(changes, ({ field }) => /^rules\[(.*?)\]/.exec(field)?.[1] ?? '');
  const settings = settingFields(before, after, byRule.get('') ?? []);
  const pairs = [...byRule]
    .filter(([name]) => name)
    .map(([name, own]) => ({ name, own, was: earlier.get(name), now: later.get(name) }));
  const rules = pairs.map(({ name, own, was, now }): WafRule => {
    const change = was && now ? 'changed' : now ? 'added' : 'removed';
    return { ...named, rule: name, change, fields: ruleFields(was, now, own, label) };
  });

  const ofSettings = { ...named, change: before ? 'changed' : 'added', fields: settings } as const;
  return settings.length > 0 ? [ofSettings, ...rules] : rules;
}

function rulesByName(spec: RulesSpec | undefined): Map<string, Rule> {
  return new Map(rulesToAws(spec ?? {}).map((rule) => [rule.Name ?? '', rule]));
}

/** The planner's own account of what differs, so that a change of spelling or order is none here either. */
function differences({ kind, id }: Subject, before: RulesSpec, after: RulesSpec): Change[] {
  const context = planContext({ ledger: ledgerOf(kind, before), ignoredFields: ['tags'] });
  const { steps, held } = planUpdate(kind as Kind<RulesSpec>, after, assumeLive(before, id, context), context);
  return [...steps, ...held].flatMap(({ changes }) => changes);
}

function settingFields(before: RulesSpec | undefined, after: RulesSpec, changes: Change[]): Field[] {
  const [was, now] = [before, after].map((spec) =>
    spec?.defaultAction ? describeChoice(spec.defaultAction) : undefined,
  );
  return [
    ...(was === now ? [] : [compact({ field: 'default action', before: was, after: now })]),
    ...changes
      .filter(({ field }) => !field.startsWith('defaultAction'))
      .map((change) => plainField(change.field, change)),
  ];
}

function plainField(field: string, { actual, wanted }: Change): Field {
  const describe = (value: unknown): string | undefined => (value === undefined ? undefined : describeValue(value));
  return compact({ field, before: describe(actual), after: describe(wanted) });
}

function ruleFields(
  was: Rule | undefined,
  now: Rule | undefined,
  changes: Change[],
  label: (arn: string) => string,
): Field[] {
  const both = (field: string, describe: (rule: Rule) => string): Field =>
    compact({ field, before: was && describe(was), after: now && describe(now) });
  const action = both('action', describeAction);
  const priority = both('priority', ({ Priority }) => String(Priority));
  const statement = both('statement', ({ Statement = {} }) => expressionOf(Statement, label));
  if (!was || !now) return [action, priority, statement];

  const below = changes.map((change) => ({ ...change, field: change.field.replace(/^rules\[.*?\]\./, '') }));
  const inStatement = below.filter(({ field }) => field.startsWith('statement'));
  const isLong = (statement.after?.length ?? 0) > LONG_STATEMENT;
  const values = inStatement.filter(({ wanted, actual }) => isLong && typeof (wanted ?? actual) !== 'object');
  return [
    ...[action, priority].filter(({ before, after }) => before !== after),
    ...values.map((change) => plainField(change.field.replace(/.*\./, ''), change)),
    // An unchanged statement still says what the rule is about.
    inStatement.length > 0 ? statement : { field: 'statement', before: statement.after, after: statement.after },
    ...below
      .filter(({ field }) => !/^(statement|action|overrideAction|priority)\b/.test(field))
      .map((change) => plainField(change.field, change)),
  ];
}

function describeAction({ Action, OverrideAction }: Rule): string {
  return OverrideAction?.None ? "the group's own" : describeChoice(Action ?? OverrideAction ?? {});
}
