import type { Rule, RuleAction, Statement } from '@aws-sdk/client-wafv2';
import { perObject, stableJson } from '../values.ts';
import type { IpSetSpec } from '../wafv2/ip-set.ts';
import { rulesToAws, type RulesSpec } from '../wafv2/rules.ts';
import { ALWAYS, NEVER, type Formula, type Formulas } from './formula.ts';
import type { Peers, View } from './peers.ts';

export interface PatternsSpec {
  regularExpressionList?: { regexString: string }[];
}

export interface Judge {
  formulas: Formulas;
  view: View;
  peers: Peers;
  /** Whether the set holds the address that the requests come from. */
  holdsClient: (set: IpSetSpec) => boolean;
}

/** A rule in the order of evaluation, with the rules of our own groups in place of the group. */
interface Flat {
  rule: Rule;
  action: RuleAction | undefined;
}

const rulesIn = perObject((spec: RulesSpec) => rulesToAws(spec));
const textOf = perObject((statement: object) => stableJson(statement));

/** Which requests a web ACL allows, in terms of the statements that no spec can decide. */
export function allowedBy(acl: RulesSpec | undefined, judge: Judge): Formula {
  if (!acl) return ALWAYS;
  const { formulas } = judge;
  const labels = new Map<string, Formula>();
  const deciders = rulesIn(acl)
    .flatMap((rule) => flattened(rule, judge))
    .flatMap(({ rule, action }) => {
      const matches = matchOf(rule.Statement ?? {}, { ...judge, labels, topic: rule.Name ?? '' });
      for (const { Name = '' } of rule.RuleLabels ?? [])
        labels.set(Name, formulas.any([labels.get(Name) ?? NEVER, matches]));
      return action?.Count ? [] : [{ matches, verdict: action?.Allow ? ALWAYS : NEVER }];
    });
  const fallback = (acl.defaultAction as { allow?: object } | undefined)?.allow ? ALWAYS : NEVER;
  return deciders.reduceRight((later, { matches, verdict }) => formulas.choose(matches, verdict, later), fallback);
}

/** A group that is not among the peers stays one rule, which blocks when it matches. */
function flattened(rule: Rule, { view, peers }: Judge): Flat[] {
  const { ARN, ExcludedRules, RuleActionOverrides } = rule.Statement?.RuleGroupReferenceStatement ?? {};
  const group = peers.find<RulesSpec>('RuleGroup', ARN);
  const counting = rule.OverrideAction?.Count && { Count: {} };
  if (!group) return [{ rule, action: counting ?? rule.Action }];
  const spec = view(group);
  return (spec ? rulesIn(spec) : []).map((inner) => {
    const isExcluded = ExcludedRules?.some(({ Name }) => Name === inner.Name);
    const override = RuleActionOverrides?.find(({ Name }) => Name === inner.Name)?.ActionToUse;
    return { rule: inner, action: counting ?? (isExcluded ? { Count: {} } : (override ?? inner.Action)) };
  });
}

interface Scope extends Judge {
  /** When each label has been added by an earlier rule. */
  labels: ReadonlyMap<string, Formula>;
  topic: string;
}

function matchOf(statement: Statement, scope: Scope): Formula {
  const { formulas, topic } = scope;
  const { AndStatement, OrStatement, NotStatement, RateBasedStatement, ManagedRuleGroupStatement } = statement;
  const each = (statements: Statement[] = []): Formula[] => statements.map((inner) => matchOf(inner, scope));
  if (AndStatement) return formulas.all(each(AndStatement.Statements));
  if (OrStatement) return formulas.any(each(OrStatement.Statements));
  if (NotStatement) return formulas.not(matchOf(NotStatement.Statement ?? {}, scope));
  const { ScopeDownStatement, ...outer } = RateBasedStatement ?? ManagedRuleGroupStatement ?? {};
  if (ScopeDownStatement)
    return formulas.all([...each([ScopeDownStatement]), formulas.question(stableJson(outer), topic)]);
  return setMatchOf(statement, scope) ?? labelMatchOf(statement, scope) ?? formulas.question(textOf(statement), topic);
}

function setMatchOf(statement: Statement, { formulas, view, peers, holdsClient, topic }: Scope): Formula | undefined {
  const addresses = peers.find<IpSetSpec>('IPSet', statement.IPSetReferenceStatement?.ARN);
  if (addresses) {
    const spec = view(addresses);
    return spec && holdsClient(spec) ? ALWAYS : NEVER;
  }
  const { RegexMatchStatement: inline, RegexPatternSetReferenceStatement: reference } = statement;
  const set = peers.find<PatternsSpec>('RegexPatternSet', reference?.ARN);
  if (!set && !inline) return undefined;
  const patterns = set
    ? (view(set)?.regularExpressionList ?? []).map(({ regexString }) => regexString)
    : [inline?.RegexString];
  const { FieldToMatch, TextTransformations } = inline ?? reference ?? {};
  return formulas.any(
    patterns.map((one) => formulas.question(stableJson([one, FieldToMatch, TextTransformations]), topic)),
  );
}

/** A label may also come from a managed group, so that stays a question. */
function labelMatchOf(statement: Statement, { formulas, labels, topic }: Scope): Formula | undefined {
  const { Key, Scope: extent } = statement.LabelMatchStatement ?? {};
  if (!Key) return undefined;
  const isMeant = (name: string): boolean =>
    extent === 'NAMESPACE'
      ? `:${name}`.includes(`:${Key}`)
      : `:${name}`.endsWith(`:${Key}`) || Key.endsWith(`:${name}`);
  const own = [...labels].filter(([name]) => isMeant(name)).map(([, added]) => added);
  return formulas.any([...own, formulas.question(textOf(statement), topic)]);
}
