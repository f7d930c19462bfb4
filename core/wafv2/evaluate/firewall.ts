import type { RuleGroupReferenceStatement, Rule as AwsRule, Statement } from '@aws-sdk/client-wafv2';
import type { Inventory } from '../../analysis/inventory.ts';
import { asSet, digest } from '../../values.ts';
import { addressIn } from '../fields.ts';
import { ruleGroup } from '../rule-group.ts';
import { rulesToAws, type RulesSpec } from '../rules.ts';
import { ALWAYS, and, fact, isPresent, NEVER, not, opaque, or, type Condition } from './conditions.ts';
import { hasLabel, mayBeSkipped, UNSEEN_RULES, type Context, type Labeller } from './labels.ts';
import { ANY_ACTION, publishedOf, type Action } from './managed-groups.ts';
import { bodyLimitsOf, entriesOf, specAt } from './referenced.ts';
import { conditionOf, type Surroundings } from './statements.ts';
import { endsWith, type Firewall, type Placed, type Rule, type Step, type Tokens } from './steps.ts';

const DEFAULT_IMMUNITY = 300;

function verbOf(action: object | undefined): Action {
  return (Object.keys(action ?? {})[0] ?? 'count').toLowerCase() as Action;
}

function overridesOf({
  ExcludedRules = [],
  RuleActionOverrides = [],
}: Partial<RuleGroupReferenceStatement>): Map<string, Action> {
  return new Map([
    ...ExcludedRules.map(({ Name = '' }) => [Name, 'count'] as const),
    ...RuleActionOverrides.map(({ Name = '', ActionToUse }) => [Name, verbOf(ActionToUse)] as const),
  ]);
}

/** Whether the statement has no not and no or, and so cannot match when one of its parts is not applied. */
function needsItsHeaders(statement: Statement): boolean {
  const inner = statement.AndStatement?.Statements;
  return inner ? inner.every(needsItsHeaders) : !(statement.OrStatement ?? statement.NotStatement);
}

function withoutNots(statement: Statement): Statement {
  return statement.NotStatement?.Statement ? withoutNots(statement.NotStatement.Statement) : statement;
}

/** Builds the firewall of a web ACL whose references are resolved. A rule group stands for an ACL that has only its rules. */
export function firewallOf(acl: RulesSpec, inventory: Inventory): Firewall {
  const builder = new Builder(acl, inventory);
  for (const rule of rulesToAws(acl)) builder.add(rule);
  const defaultAction = verbOf(acl.defaultAction as object) === 'block' ? 'block' : 'allow';
  return { steps: builder.steps, labellers: builder.labellers, defaultAction };
}

class Builder {
  readonly steps: Step[] = [];
  readonly labellers: Labeller[] = [];
  readonly #acl: RulesSpec;
  readonly #inventory: Inventory;
  readonly #context: Context;

  constructor(acl: RulesSpec, inventory: Inventory) {
    this.#acl = acl;
    this.#inventory = inventory;
    this.#context = `${acl.defaultAction ? 'webacl' : 'rulegroup'}:${acl.name}`;
    if (!acl.defaultAction) this.labellers.push(UNSEEN_RULES);
  }

  add(outer: AwsRule): void {
    const { ManagedRuleGroupStatement: managed, RuleGroupReferenceStatement: reference } = outer.Statement ?? {};
    const own = reference && specAt(ruleGroup, reference.ARN ?? '', this.#inventory);
    if (own) return this.#addOwnGroup(outer, own, overridesOf(reference));
    if (managed ?? reference) return this.#addClosedGroup(outer);
    const place = this.#place(outer);
    const rule = this.#rule(outer, place, { action: verbOf(outer.Action), runs: ALWAYS, context: this.#context });
    // A label is of use only on a request that goes on.
    this.#label(rule, this.#context, not(endsWith(rule.action, rule.tokens)));
  }

  #place(outer: AwsRule, source = outer): Placed {
    const { tokenDomains: domains = [], captchaConfig, challengeConfig } = this.#acl as TokenSettings;
    const token = (action: keyof Tokens, own: AwsRule['CaptchaConfig'], shared?: Immunity): Condition => {
      const seconds = own?.ImmunityTimeProperty?.ImmunityTime ?? shared?.immunityTimeProperty?.immunityTime;
      return fact({ type: 'token', action, seconds: seconds ?? DEFAULT_IMMUNITY, domains });
    };
    return {
      name: source === outer ? String(outer.Name) : `${outer.Name}/${source.Name}`,
      outer,
      countsOnly: outer.OverrideAction?.Count !== undefined,
      tokens: {
        captcha: token('captcha', source.CaptchaConfig, captchaConfig),
        challenge: token('challenge', source.ChallengeConfig, challengeConfig),
      },
      reads: [],
    };
  }

  #rule(source: AwsRule, place: Placed, how: Pick<Rule, 'action' | 'runs' | 'group'> & { context: Context }): Rule {
    const { context, ...rest } = how;
    const matches = this.#condition(source.Statement, place, context, how.runs);
    const ends = place.countsOnly ? NEVER : and(matches, endsWith(how.action, place.tokens));
    const rule: Rule = { type: 'rule', ...place, ...rest, source, matches, ends };
    this.steps.push(rule);
    return rule;
  }

  #label({ name: rule, source, runs, matches }: Rule, context: Context, goesOn: Condition): void {
    const names = (source.RuleLabels ?? []).map(({ Name = '' }) => Name);
    if (names.length > 0) this.labellers.push({ type: 'rule', rule, context, names, when: and(runs, matches, goesOn) });
  }

  #addOwnGroup(outer: AwsRule, group: RulesSpec, overrides: ReadonlyMap<string, Action>): void {
    const context = `rulegroup:${group.name}`;
    let runs = ALWAYS;
    for (const source of rulesToAws(group)) {
      const action = overrides.get(source.Name ?? '') ?? verbOf(source.Action);
      const rule = this.#rule(source, this.#place(outer, source), { action, runs, context, group: group.name });
      const endsGroup = endsWith(action, rule.tokens);
      this.#label(rule, context, rule.countsOnly ? ALWAYS : not(endsGroup));
      if (rule.countsOnly) runs = and(runs, not(and(rule.matches, endsGroup)));
    }
  }

  #addClosedGroup(outer: AwsRule): void {
    const { ManagedRuleGroupStatement: managed, RuleGroupReferenceStatement: reference } = outer.Statement ?? {};
    const { ScopeDownStatement, ExcludedRules, RuleActionOverrides, ...settings } = { ...managed, ...reference };
    const { VendorName = '', Name = '', ARN = '' } = settings;
    const named = addressIn(ARN)?.Name;
    const published = managed
      ? publishedOf(VendorName, Name)
      : { actions: ANY_ACTION, labelPrefixes: [`awswaf:ACCOUNT:rulegroup:${named ? `${named}:` : ''}`] };
    const place = this.#place(outer);
    const overrides = overridesOf({ ExcludedRules, RuleActionOverrides });
    const identity = digest(settings);
    const cutShort = place.countsOnly ? digest([identity, asSet([...overrides])]) : undefined;
    const scope = this.#condition(ScopeDownStatement, place, this.#context, ALWAYS);
    const group = managed ? `${VendorName}#${Name}` : (named ?? ARN);
    this.steps.push({ type: 'group', ...place, ...published, identity, group, scope, overrides, cutShort });
    const { labelPrefixes: prefixes } = published;
    this.labellers.push({ type: 'group', rule: place.name, when: scope, prefixes, group: identity, cutShort });
  }

  #condition(statement: Statement | undefined, place: Placed, context: Context, runs: Condition): Condition {
    if (!statement) return ALWAYS;
    const whole = statement.RateBasedStatement?.ScopeDownStatement ?? statement;
    const earlier = [...this.labellers];
    const headers: string[] = [];
    const around: Surroundings = {
      bodyLimits: bodyLimitsOf(this.#acl),
      entriesOf: (kind, arn) => entriesOf(kind, arn, this.#inventory),
      hasLabel(key) {
        place.reads.push({ key, context, after: earlier.length });
        return hasLabel(key, context, earlier);
      },
      usesHeaderAsAddress: (header) => headers.push(header),
      usesGeo: (from, member) => {
        const isReached = withoutNots(whole).GeoMatchStatement === member ? ALWAYS : mayBeSkipped(whole);
        const hasAddress = from ? isPresent({ type: 'header', name: from.header }) : ALWAYS;
        this.labellers.push({ type: 'geo', rule: place.name, from, when: and(runs, isReached, hasAddress) });
      },
    };
    const condition = conditionOf(statement, around);
    if (needsItsHeaders(whole)) return condition;
    // Without the header "the rule is not applied", which may mean the whole rule or only the part that reads it.
    const isApplied = asSet(headers).map((name) =>
      or(
        isPresent({ type: 'header', name }),
        opaque(`AWS does not define what a missing ${name} header means under a not or an or`),
      ),
    );
    return and(condition, ...isApplied);
  }
}

interface Immunity {
  immunityTimeProperty?: { immunityTime?: number };
}

interface TokenSettings {
  tokenDomains?: string[];
  captchaConfig?: Immunity;
  challengeConfig?: Immunity;
}
