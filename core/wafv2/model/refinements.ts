import * as s from '../../schema/schema.ts';
import { IP_SET, nameField, REGEX_PATTERN_SET, RULE_GROUP, wafArnField } from '../fields.ts';
import { searchString, searchText } from './search-string.ts';
import { nameStructure } from './walk.ts';

/** What the SDK has and ACK's API lacks: by field name, or by structure and name. */
const ADDITIONS = new Set([
  'preParseTextTransformations',
  'ja4Fingerprint',
  'FieldToMatch.uriFragment',
  'Statement.asnMatchStatement',
  'RateBasedStatementCustomKey.ja3Fingerprint',
  'RateBasedStatementCustomKey.asn',
  'ManagedRuleGroupConfig.awsManagedRulesAntiDDoSRuleSet',
  'RuleAction.monetize',
  'dataProtectionConfig',
  'onSourceDDoSProtectionConfig',
  'applicationConfig',
  'monetizationConfig',
]);

/** Lists whose order means nothing, to AWS or to a reader. Any list of scalars is one too. */
const SETS = new Set([
  'addressFields',
  'attributes',
  'dataProtections',
  'excludedRules',
  'exemptURIRegularExpressions',
  'insertHeaders',
  'paymentNetworks',
  'phoneNumberFields',
  'prices',
  'redactedFields',
  'responseHeaders',
  'ruleActionOverrides',
  'ruleLabels',
]);

/** The SDK requires these, but ACK sends Go's zero value when a manifest leaves one out. */
export const ZERO_VALUES: Record<string, Record<string, unknown>> = {
  Rule: { priority: 0 },
  TextTransformation: { priority: 0 },
  SizeConstraintStatement: { size: 0 },
  VisibilityConfig: { sampledRequestsEnabled: false, cloudWatchMetricsEnabled: false },
};

const regexString = { minLength: 1, maxLength: 512 };

const madeOf = (regex: RegExp, means: string): object => ({ authoredPattern: { regex, means } });
const label = madeOf(/^[\w:-]{1,1024}$/, '1 to 1024 letters, digits and _ - :');
const forwardedHeader = madeOf(/^[a-z\d-]{1,255}$/i, '1 to 255 letters, digits and -');
const ruleName = { authoredPattern: nameField.pattern };

const TRAITS: Record<string, object> = {
  'Rule.name': { pattern: nameField.pattern },
  'Rule.priority': { min: 0, max: 2 ** 31 - 1 },
  'TextTransformation.priority': { min: 0 },
  'RateBasedStatement.limit': { min: 10, max: 2_000_000_000 },
  'SizeConstraintStatement.size': { min: 0 },
  'CustomResponse.responseCode': { min: 200, max: 599 },
  'ImmunityTimeProperty.immunityTime': { min: 60, max: 259_200 },
  'RegexMatchStatement.regexString': regexString,
  'VisibilityConfig.metricName': {
    minLength: 1,
    maxLength: 255,
    ...madeOf(
      /^(?!(All|Default_Action)$)[\w#:./-]+$/,
      'letters, digits and _ # : . / -, and not All or Default_Action',
    ),
  },
  'Label.name': label,
  'LabelMatchStatement.key': label,
  'LabelNameCondition.labelName': label,
  'RateLimitLabelNamespace.namespace': madeOf(/^[\w:-]{1,1023}:$/, 'letters, digits and _ - :, and end with :'),
  'CustomHTTPHeader.name': madeOf(/^[\w.$-]{1,64}$/, '1 to 64 letters, digits and _ . $ -'),
  'CustomResponse.customResponseBodyKey': ruleName,
  'ExcludedRule.name': ruleName,
  'RuleActionOverride.name': ruleName,
  'ForwardedIPConfig.headerName': forwardedHeader,
  'IPSetForwardedIPConfig.headerName': forwardedHeader,
  'LoggingConfiguration.resourceARN': { required: undefined, description: "Ignored: it is always the ACL's own." },
  'LoggingConfiguration.logDestinationConfigs': { maxItems: 1 },
};

const REFERENCES: Record<string, [field: string, target: s.Target]> = {
  IPSetReferenceStatement: ['ipSetRef', IP_SET],
  RuleGroupReferenceStatement: ['ruleGroupRef', RULE_GROUP],
  RegexPatternSetReferenceStatement: ['regexPatternSetRef', REGEX_PATTERN_SET],
};

/** Adds to a structure of the SDK what its shapes do not say. */
export function refine(structure: string, fields: Record<string, s.Schema>): void {
  nameStructure(fields, structure);
  for (const [name, field] of Object.entries(fields)) {
    const member = `${structure}.${name}`;
    Object.assign(field, TRAITS[member]);
    if (ADDITIONS.has(name) || ADDITIONS.has(member)) field.addition = true;
    if (ZERO_VALUES[structure]?.[name] !== undefined) field.required = undefined;
    if (field.type === 'list') field.unordered = SETS.has(name) || field.item.type !== 'object';
  }
  if (structure === 'ByteMatchStatement') Object.assign(fields, { searchString, searchText });
  const [name, target] = REFERENCES[structure] ?? [];
  if (name && target) {
    const description = `The ${target.kind}, by the name of its object. In place of arn.`;
    fields.arn = wafArnField(target);
    fields[name] = s.reference(target, 'arn', { oneRequired: true, addition: true, description });
  }
}
