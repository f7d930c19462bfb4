import type { FieldToMatch, Statement } from '@aws-sdk/client-wafv2';
import { isFields, type Fields } from '../../core/values.ts';
import { decodeText } from '../../core/wafv2/model/search-string.ts';

/** What to call the resource behind an ARN. */
type Label = (arn: string) => string;
type Part<Type extends keyof Statement> = NonNullable<Statement[Type]>;
type Phrase = [text: string, unsaid: object];

const POSITIONS = {
  EXACTLY: 'is',
  STARTS_WITH: 'starts with',
  ENDS_WITH: 'ends with',
  CONTAINS: 'contains',
  CONTAINS_WORD: 'contains the word',
};
const COMPARISONS = { EQ: '=', NE: '!=', LE: '<=', LT: '<', GE: '>=', GT: '>' };

const PHRASES: { [Type in keyof Statement]: (part: Part<Type>, label: Label) => Phrase } = {
  AndStatement: ({ Statements = [] }, label) => [Statements.map((inner) => operand(inner, label)).join(' and '), {}],
  OrStatement: ({ Statements = [] }, label) => [Statements.map((inner) => operand(inner, label)).join(' or '), {}],
  NotStatement: ({ Statement: inner = {} }, label) => [`not (${expressionOf(inner, label)})`, {}],
  ByteMatchStatement: ({ PositionalConstraint = 'CONTAINS', SearchString = new Uint8Array(), ...rest }) =>
    inspecting(rest, `${POSITIONS[PositionalConstraint]} ${quoteBytes(Buffer.from(SearchString))}`),
  SqliMatchStatement: (part) => inspecting(part, 'has SQL injection'),
  XssMatchStatement: (part) => inspecting(part, 'has cross-site scripting'),
  SizeConstraintStatement: ({ ComparisonOperator = 'EQ', Size, ...rest }) =>
    inspecting(rest, `has ${COMPARISONS[ComparisonOperator]} ${Size} bytes`),
  RegexMatchStatement: ({ RegexString, ...rest }) => inspecting(rest, `matches /${RegexString}/`),
  RegexPatternSetReferenceStatement: ({ ARN = '', ...rest }, label) => inspecting(rest, `matches ${label(ARN)}`),
  GeoMatchStatement: ({ CountryCodes = [], ...rest }) => [`country in [${CountryCodes.join(', ')}]`, rest],
  AsnMatchStatement: ({ AsnList = [], ...rest }) => [`ASN in [${AsnList.join(', ')}]`, rest],
  IPSetReferenceStatement: ({ ARN = '', ...rest }, label) => [`IP in ${label(ARN)}`, rest],
  LabelMatchStatement: ({ Scope, Key }) => [
    `has ${Scope === 'NAMESPACE' ? 'a label in' : 'the label'} ${JSON.stringify(Key)}`,
    {},
  ],
  RuleGroupReferenceStatement: ({ ARN = '', ...rest }, label) => [label(ARN), withOverrides(rest)],
  ManagedRuleGroupStatement: ({ VendorName, Name, ...rest }) => [
    `managed group ${VendorName}/${Name}`,
    withOverrides(rest),
  ],
  RateBasedStatement: ({ Limit, EvaluationWindowSec = 300, AggregateKeyType = 'IP', CustomKeys, ...rest }) => {
    const keys = {
      IP: 'per IP',
      FORWARDED_IP: 'per forwarded IP',
      CONSTANT: 'in all',
      CUSTOM_KEYS: `per ${CustomKeys?.map(describeChoice).join(' and ')}`,
    };
    return [`more than ${Limit} requests in ${EvaluationWindowSec} s ${keys[AggregateKeyType]}`, rest];
  },
};

/** A statement as a sentence. Whatever has no words of its own follows in braces, so that nothing is left out. */
export function expressionOf(statement: Statement, label: Label): string {
  const [type, { ScopeDownStatement, ...part }] = Object.entries(statement)[0] as [string, Fields];
  const phrase = PHRASES[type as keyof Statement] as ((part: object, label: Label) => Phrase) | undefined;
  const [text, unsaid] = phrase?.(part, label) ?? [words(type), part];
  const scope = ScopeDownStatement as Statement | undefined;
  return text + details(unsaid) + (scope ? ` where ${expressionOf(scope, label)}` : '');
}

function operand(statement: Statement, label: Label): string {
  const text = expressionOf(statement, label);
  return (statement.AndStatement ?? statement.OrStatement) ? `(${text})` : text;
}

type Inspection = Pick<Part<'XssMatchStatement'>, 'FieldToMatch' | 'TextTransformations'>;

function inspecting(
  { FieldToMatch: field = {}, TextTransformations = [], ...rest }: Inspection,
  predicate: string,
): Phrase {
  const subject = TextTransformations.filter(({ Type }) => Type !== 'NONE').reduce(
    (inner, { Type = '' }) => `${Type.toLowerCase()}(${inner})`,
    describeField(field),
  );
  return [`${subject} ${predicate}`, rest];
}

function describeField(field: FieldToMatch): string {
  if (field.SingleHeader) return `header ${JSON.stringify(field.SingleHeader.Name)}`;
  return field.SingleQueryArgument
    ? `query argument ${JSON.stringify(field.SingleQueryArgument.Name)}`
    : describeChoice(field);
}

function withOverrides({
  RuleActionOverrides = [],
  ExcludedRules = [],
  ...rest
}: Partial<Part<'RuleGroupReferenceStatement'>>): object {
  const overrides = [
    ...ExcludedRules.map(({ Name }) => `${Name} → count`),
    ...RuleActionOverrides.map(({ Name, ActionToUse = {} }) => `${Name} → ${describeChoice(ActionToUse)}`),
  ];
  return { ...rest, ...(overrides.length > 0 && { overrides }) };
}

function quoteBytes(bytes: Buffer): string {
  const text = decodeText(bytes.toString('base64'));
  return text === undefined ? `the bytes 0x${bytes.toString('hex')}` : JSON.stringify(text);
}

/** A structure that holds one of several members, such as an action. */
export function describeChoice(choice: object): string {
  return Object.entries(choice)
    .map(([name, settings]) => words(name) + details(settings as object))
    .join(', ');
}

function details(fields: object): string {
  const described = describeValue(fields);
  return described === '{}' ? '' : ` ${described}`;
}

export function describeValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(describeValue).join(', ')}]`;
  if (!isFields(value)) return String(value);
  const given = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${given.map(([name, inner]) => `${words(name)}: ${describeValue(inner)}`).join(', ')}}`;
}

function words(name: string): string {
  return name.replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4').toLowerCase();
}
