import type { Context } from '../model.ts';
import { checkUnique } from './requests.ts';
import { current, invalid, nonexistent, objectStore, overLimit, typePrefix, unavailable } from './store.ts';

type Typed = [type: string, body: any];

const typed = (statement: any) => Object.entries(statement)[0];

function nested([, body]: Typed): Typed[] {
  const children = [body.Statements, body.Statement, body.ScopeDownStatement].flat().filter(Boolean).map(typed);
  return children.flatMap((child) => [child, ...nested(child)]);
}

const statementsOf = (rules: any[]) =>
  rules.map(({ Statement }) => typed(Statement)).flatMap((top) => [top, ...nested(top)]);

export const referencedArns = (rules: any[] = []) => statementsOf(rules).flatMap(([, { ARN }]) => ARN ?? []);

// Shield's groups live in an account of AWS's.
const isShieldGroup = (arn: string) => arn.includes('/rulegroup/ShieldMitigationRuleGroup_');

// The costs below are plausible, not verified. A caller must ask CheckCapacity and never rely on them.
const managedCosts = {
  AWSManagedRulesCommonRuleSet: 700,
  AWSManagedRulesAdminProtectionRuleSet: 100,
  AWSManagedRulesKnownBadInputsRuleSet: 200,
  AWSManagedRulesSQLiRuleSet: 200,
  AWSManagedRulesLinuxRuleSet: 200,
  AWSManagedRulesUnixRuleSet: 100,
  AWSManagedRulesWindowsRuleSet: 200,
  AWSManagedRulesPHPRuleSet: 100,
  AWSManagedRulesWordPressRuleSet: 100,
  AWSManagedRulesAmazonIpReputationList: 25,
  AWSManagedRulesAnonymousIpList: 50,
  AWSManagedRulesBotControlRuleSet: 50,
  AWSManagedRulesATPRuleSet: 50,
  AWSManagedRulesACFPRuleSet: 50,
  AWSManagedRulesAntiDDoSRuleSet: 50,
};

const baseCosts = {
  AndStatement: () => 0,
  OrStatement: () => 0,
  NotStatement: () => 0,
  ByteMatchStatement: (body) => (body.PositionalConstraint.startsWith('CONTAINS') ? 10 : 2),
  SqliMatchStatement: (body) => (body.SensitivityLevel === 'HIGH' ? 30 : 20),
  XssMatchStatement: () => 40,
  RegexMatchStatement: () => 3,
  RegexPatternSetReferenceStatement: () => 25,
  IPSetReferenceStatement: (body) => (body.IPSetForwardedIPConfig?.Position === 'ANY' ? 5 : 1),
  RateBasedStatement: (body) => 2 + 30 * (body.CustomKeys?.length ?? 0),
  ManagedRuleGroupStatement: (body) => (body.VendorName === 'AWS' ? (managedCosts[body.Name] ?? nonexistent()) : 100),
  RuleGroupReferenceStatement: ({ ARN }, context: Context) =>
    isShieldGroup(ARN) ? 150 : context.state(objectStore).get(ARN).body.Capacity,
};

/** The web ACL capacity units of rules that `checkRules` has passed. */
export function capacityOf(context: Context, rules: any[]) {
  return statementsOf(rules).reduce((total, [type, body]) => {
    const { FieldToMatch = {}, TextTransformations = [] } = body;
    const base = (baseCosts[type]?.(body, context) ?? 1) * (FieldToMatch.JsonBody ? 2 : 1);
    const transformations = TextTransformations.filter(({ Type }) => Type !== 'NONE').length;
    return total + base + 10 * transformations + (FieldToMatch.AllQueryArguments ? 10 : 0);
  }, 0);
}

const groupStatements = ['ManagedRuleGroupStatement', 'RuleGroupReferenceStatement'];

function checkRule({ Name, Statement, Action, OverrideAction }: any, owner: string) {
  const top = typed(Statement);
  const isGroup = groupStatements.includes(top[0]);
  if (isGroup && owner === 'RuleGroup') invalid(`A rule group cannot refer to a rule group, in rule ${Name}.`);
  if (isGroup ? Action || !OverrideAction : OverrideAction || !Action) {
    invalid(`Rule ${Name} needs ${isGroup ? 'OverrideAction' : 'Action'}, and only that.`);
  }
  const misplaced = nested(top).find(([type]) => type === 'RateBasedStatement' || groupStatements.includes(type));
  if (misplaced) invalid(`${misplaced[0]} cannot be nested, in rule ${Name}.`);
}

export function checkRules(context: Context, { Scope, Rules = [] }: any, owner: string) {
  checkUnique(Rules, 'Priority');
  checkUnique(Rules, 'Name');
  for (const rule of Rules) checkRule(rule, owner);
  const statements = statementsOf(Rules);
  const rateRules = statements.filter(([type]) => type === 'RateBasedStatement').length;
  if (rateRules > (owner === 'RuleGroup' ? 4 : 10)) overLimit('rate-based rules');
  const references = statements.filter(([, { ARN }]) => ARN !== undefined && !isShieldGroup(ARN));
  if (references.length > 50) overLimit('references');
  for (const [type, { ARN }] of references) {
    if (!ARN.startsWith(typePrefix(context, Scope, type.replace('ReferenceStatement', '')))) {
      invalid(`The ARN isn't valid here: ${ARN}`);
    }
    current(context, ARN, unavailable);
  }
}

export function checkResponseBodies({ Rules = [], DefaultAction, CustomResponseBodies = {} }: any) {
  for (const action of [DefaultAction, ...Rules.map(({ Action }) => Action)]) {
    const key = action?.Block?.CustomResponse?.CustomResponseBodyKey;
    if (key !== undefined && !(key in CustomResponseBodies)) invalid(`The custom response body ${key} is not defined.`);
  }
}
