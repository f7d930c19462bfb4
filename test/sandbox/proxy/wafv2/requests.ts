import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { mapShape, sdkOf, shapesOf, type Shape } from '../wire/shapes.ts';
import { invalid } from './store.ts';

const sized =
  (least: number, most = Infinity) =>
  (value) =>
    value.length >= least && value.length <= most;
const between =
  (least: number, most = Infinity) =>
  (value) =>
    value >= least && value <= most;
const like = (pattern: RegExp) => (value) => pattern.test(value);
const among = (name: string) => (value) =>
  [value].flat().every((each) => Object.values(sdkOf('wafv2')[name]).includes(each));
const entityName = like(/^[\w-]{1,128}$/);

/** By `Structure.Member`, or by member alone. Every operation's input is the structure `Request`. */
const constraints = {
  'Request.Name': entityName,
  'Request.Description': like(/^[\w+=:#@/,.-][\w+=:#@/,.\s-]{1,254}[\w+=:#@/,.-]$/),
  'Request.Limit': between(1, 100),
  'Request.NextMarker': sized(1),
  'Request.Capacity': between(1),
  'Request.Tags': sized(1),
  'Request.TagKeys': sized(1),
  'Request.CustomResponseBodies': (bodies) => Object.keys(bodies).length > 0,
  'Request.Scope': among('Scope'),
  'Request.ResourceType': among('ResourceType'),
  'Rule.Name': entityName,
  'Tag.Key': sized(1, 128),
  'Tag.Value': sized(0, 256),
  'RateBasedStatement.Limit': between(10, 2e9),
  'TextTransformation.Type': among('TextTransformationType'),
  'LabelMatchStatement.Scope': among('LabelMatchScope'),
  AggregateKeyType: among('RateBasedStatementAggregateKeyType'),
  CountryCodes: (codes) => codes.length > 0 && among('CountryCode')(codes),
  CustomKeys: sized(1, 5),
  ImmunityTime: between(60, 259_200),
  InsertHeaders: sized(1),
  LogDestinationConfigs: sized(1, 100),
  MetricName: like(/^[\w#:./-]{1,255}$/),
  Priority: between(0),
  RegexString: sized(1, 512),
  ResponseCode: between(200, 599),
  ResponseHeaders: sized(1),
  RuleActionOverrides: sized(1, 100),
  TextTransformations: sized(1),
  ...Object.fromEntries(
    ['ComparisonOperator', 'FallbackBehavior', 'IPAddressVersion', 'InspectionLevel', 'LogScope', 'LogType']
      .concat('OversizeHandling', 'PayloadType', 'PositionalConstraint', 'SensitivityLevel')
      .map((name) => [name, among(name)]),
  ),
};

function checkMembers(value: any, shape: Shape, structure: string) {
  for (const { name, required } of shape.members) {
    const holds = constraints[`${structure}.${name}`] ?? constraints[name];
    if (value[name] === undefined ? required : holds?.(value[name]) === false) {
      const problem = value[name] === undefined ? 'Member must not be null' : 'Member is outside its constraints';
      fail('ValidationException', `1 validation error detected: Value at '${shape.name}.${name}' failed: ${problem}`);
    }
  }
}

const exactlyOne = new Set(
  ['Statement', 'FieldToMatch', 'RuleAction', 'DefaultAction', 'OverrideAction', 'RateBasedStatementCustomKey'].concat(
    'HeaderMatchPattern',
    'CookieMatchPattern',
    'JsonMatchPattern',
    'Condition',
  ),
);

export function checkUnique(items: any[] = [], member: string) {
  if (new Set(items.map((item) => item[member])).size < items.length) invalid(`You have a duplicate ${member}.`);
}

const lowerCaseName = ({ Name }) => ({ Name: Name.toLowerCase() });
const twoOrMore = (value) => (value.Statements.length < 2 ? invalid('A list needs at least two statements.') : value);

/** What WAF checks and changes in each structure, wherever it is. */
const readBack = {
  SingleHeader: lowerCaseName,
  SingleQueryArgument: lowerCaseName,
  AndStatement: twoOrMore,
  OrStatement: twoOrMore,
  ByteMatchStatement: (value) =>
    sized(1, 200)(value.SearchString) ? value : invalid('SearchString has 1 to 200 bytes.'),
  RateBasedStatement({ EvaluationWindowSec = 300, ...value }) {
    const needs = { FORWARDED_IP: 'ForwardedIPConfig', CUSTOM_KEYS: 'CustomKeys', CONSTANT: 'ScopeDownStatement' };
    const needed = needs[value.AggregateKeyType];
    if (needed && !value[needed]) invalid(`${value.AggregateKeyType} needs ${needed}.`);
    if (![60, 120, 300, 600].includes(EvaluationWindowSec)) invalid('EvaluationWindowSec is 60, 120, 300 or 600.');
    return { ...value, EvaluationWindowSec };
  },
};

const echoedDefaults = {
  Body: { OversizeHandling: 'CONTINUE' },
  JsonBody: { OversizeHandling: 'CONTINUE' },
  SqliMatchStatement: { SensitivityLevel: 'LOW' },
  AWSManagedRulesBotControlRuleSet: { EnableMachineLearning: true },
  AWSManagedRulesATPRuleSet: { EnableRegexInPath: false },
  AWSManagedRulesACFPRuleSet: { EnableRegexInPath: false },
  DataProtection: { ExcludeRuleMatchDetails: false, ExcludeRateBasedDetails: false },
  MonetizationConfig: { CurrencyMode: 'REAL' },
};

function normalized(input: any, context: Context) {
  const request = shapesOf('wafv2', context.operation).input;
  return mapShape(request, input, (value, shape) => {
    if (shape.type !== 'struct') return value;
    checkMembers(value, shape, shape === request ? 'Request' : shape.name);
    if (exactlyOne.has(shape.name) && Object.keys(value).length !== 1)
      invalid(`${shape.name} needs exactly one member.`);
    checkUnique(value.TextTransformations, 'Priority');
    const defaults = context.settings.wafEchoesDefaults ? echoedDefaults[shape.name] : undefined;
    return { ...defaults, ...(readBack[shape.name]?.(value) ?? value) };
  });
}

/** Validates every WAF call, and hands it on as WAF would read it back. */
export const wafRequestChecks: Module = {
  service: 'wafv2',
  around(input, context, next) {
    const checked = normalized(input, context);
    if (input.Scope === 'CLOUDFRONT' && context.region !== 'us-east-1') invalid('The scope is not valid.');
    return next(checked);
  },
};
