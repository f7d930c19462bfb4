import type { FieldToMatch, ForwardedIPConfig, RateBasedStatement, Statement } from '@aws-sdk/client-wafv2';
import { asSet } from '../../values.ts';
import {
  ALWAYS,
  and,
  fact,
  isPresent,
  NEVER,
  not,
  opaque,
  or,
  type BodyLimits,
  type Condition,
  type Forwarded,
  type LabelKey,
  type Part,
  type TextTest,
} from './conditions.ts';
import { bytesOf } from './request.ts';
import { lowercase } from './transformations.ts';

/** What a statement needs from around it, and what it tells its rule. */
export interface Surroundings {
  bodyLimits: BodyLimits;
  /** A set's entries, if the manifests have them. */
  entriesOf(type: 'IPSet' | 'RegexPatternSet', arn: string): { name: string; entries?: readonly string[] };
  hasLabel(key: LabelKey): Condition;
  usesHeaderAsAddress(header: string): void;
  usesGeo(from: Forwarded | undefined, statement: object): void;
}

type Member<Type extends keyof Statement> = NonNullable<Statement[Type]>;
type Inspection = Member<'XssMatchStatement'>;
type Translations = { [Type in keyof Statement]-?: (member: Member<Type>, around: Surroundings) => Condition };

const TRANSLATIONS: Partial<Translations> = {
  AndStatement: ({ Statements = [] }, around) => and(...Statements.map((inner) => conditionOf(inner, around))),
  OrStatement: ({ Statements = [] }, around) => or(...Statements.map((inner) => conditionOf(inner, around))),
  NotStatement: ({ Statement: inner = {} }, around) => not(conditionOf(inner, around)),
  ByteMatchStatement(member, around) {
    const bytes = Buffer.from(member.SearchString ?? []).toString('latin1');
    return inspects(member, [{ type: 'bytes', position: member.PositionalConstraint ?? 'CONTAINS', bytes }], around);
  },
  SizeConstraintStatement: (member, around) =>
    inspects(member, [{ type: 'size', comparison: member.ComparisonOperator ?? 'EQ', size: member.Size ?? 0 }], around),
  RegexMatchStatement: (member, around) =>
    inspects(member, [{ type: 'pattern', pattern: member.RegexString ?? '' }], around),
  RegexPatternSetReferenceStatement(member, around) {
    const { name, entries } = around.entriesOf('RegexPatternSet', member.ARN ?? '');
    const tests = entries?.map((pattern): TextTest => ({ type: 'pattern', pattern }));
    return inspects(member, tests ?? [{ type: 'patternsElsewhere', set: name }], around);
  },
  SqliMatchStatement: (member, around) =>
    inspects(member, [{ type: 'sqli', isSensitive: member.SensitivityLevel === 'HIGH' }], around),
  XssMatchStatement: (member, around) => inspects(member, [{ type: 'xss' }], around),
  IPSetReferenceStatement({ ARN = '', IPSetForwardedIPConfig: config }, around) {
    const { name, entries: cidrs } = around.entriesOf('IPSet', ARN);
    return byAddress(config, around, (from) => {
      if (!cidrs) return opaque(`the addresses of ${name} are not in these manifests`, [ARN, from]);
      return cidrs.length > 0 ? fact({ type: 'address', from, cidrs }) : NEVER;
    });
  },
  GeoMatchStatement: (member, around) =>
    byAddress(member.ForwardedIPConfig, around, (from) => {
      around.usesGeo(from, member);
      return fact({ type: 'country', from, codes: asSet(member.CountryCodes ?? []) });
    }),
  AsnMatchStatement: ({ AsnList = [], ForwardedIPConfig: config }, around) =>
    byAddress(config, around, (from) =>
      or(...AsnList.map((asn) => opaque('only AWS knows the ASN of an address', [asn, from]))),
    ),
  LabelMatchStatement: ({ Scope = 'LABEL', Key = '' }, around) => around.hasLabel({ scope: Scope, name: Key }),
  RateBasedStatement: overRate,
};

/** All the settings that the translations read. A newer SDK may bring another, which could change any answer. */
const SETTINGS = new Set(
  `Statements Statement FieldToMatch TextTransformations PreParseTextTransformations SearchString PositionalConstraint
  ComparisonOperator Size RegexString ARN SensitivityLevel IPSetForwardedIPConfig ForwardedIPConfig CountryCodes AsnList
  Scope Key Limit EvaluationWindowSec AggregateKeyType CustomKeys ScopeDownStatement`.split(/\s+/),
);

export function conditionOf(statement: Statement, around: Surroundings): Condition {
  const [type = '', member = {}] = Object.entries(statement)[0] ?? [];
  const translate = TRANSLATIONS[type as keyof Statement];
  return translate && Object.keys(member as object).every((setting) => SETTINGS.has(setting))
    ? translate(member as never, around)
    : opaque(`this version of ackord cannot judge such a ${type}`, statement);
}

function byAddress(
  config: (ForwardedIPConfig & { Position?: Forwarded['position'] }) | undefined,
  around: Surroundings,
  test: (from?: Forwarded) => Condition,
): Condition {
  if (!config) return test();
  const from = { header: (config.HeaderName ?? '').toLowerCase(), position: config.Position ?? 'FIRST' };
  around.usesHeaderAsAddress(from.header);
  const malformed = fact({ type: 'malformedAddress', from });
  const matches = config.FallbackBehavior === 'MATCH' ? or(malformed, test(from)) : test(from);
  return and(isPresent({ type: 'header', name: from.header }), matches);
}

function overRate(member: RateBasedStatement, around: Surroundings): Condition {
  const { Limit: limit = 0, EvaluationWindowSec: seconds = 300, ScopeDownStatement, ...aggregation } = member;
  const { ForwardedIPConfig: forwarded, AggregateKeyType, CustomKeys = [] } = aggregation;
  const isForwarded = AggregateKeyType === 'FORWARDED_IP' || CustomKeys.some(({ ForwardedIP }) => ForwardedIP);
  // A request that lacks one of the keys is neither counted nor limited.
  const hasKeys = [isForwarded ? forwarded?.HeaderName : undefined, ...CustomKeys.map(({ Header }) => Header?.Name)]
    .filter((name) => name !== undefined)
    .map((name) => isPresent({ type: 'header', name: name.toLowerCase() }));
  const hasLabels = CustomKeys.flatMap(({ LabelNamespace }) =>
    LabelNamespace ? around.hasLabel({ scope: 'NAMESPACE', name: LabelNamespace.Namespace ?? '' }) : [],
  );
  const scope = and(ScopeDownStatement ? conditionOf(ScopeDownStatement, around) : ALWAYS, ...hasKeys, ...hasLabels);
  return and(scope, fact({ type: 'rate', limit, seconds, aggregation, scope }));
}

function typesOf(steps: readonly { Type?: string; Priority?: number }[] = []): string[] {
  return steps
    .toSorted((a, b) => Number(a.Priority) - Number(b.Priority))
    .flatMap(({ Type = 'NONE' }) => (Type === 'NONE' ? [] : [Type]));
}

function withFallback(fallback: string | undefined, applies: Condition, otherwise: Condition): Condition {
  if (fallback === 'MATCH') return or(applies, otherwise);
  return fallback === 'NO_MATCH' ? and(not(applies), otherwise) : otherwise;
}

interface Fallbacks {
  OversizeHandling?: string;
  InvalidFallbackBehavior?: string;
  FallbackBehavior?: string;
}

function inspects(member: Inspection, tests: TextTest[], { bodyLimits: limits }: Surroundings): Condition {
  const { FieldToMatch: field = {}, TextTransformations, PreParseTextTransformations } = member;
  const part = partOf(field, typesOf(PreParseTextTransformations), limits);
  if (!part) return opaque(`this version of ackord cannot inspect ${Object.keys(field).join()}`, member);
  const transformations = typesOf(TextTransformations);
  const passes = (inspected: Part): Condition =>
    or(...tests.map((test) => fact({ type: 'text', part: inspected, transformations, test })));
  const { OversizeHandling, InvalidFallbackBehavior, FallbackBehavior } = Object.values(field)[0] as Fallbacks;
  if (FallbackBehavior) return FallbackBehavior === 'MATCH' ? or(not(isPresent(part)), passes(part)) : passes(part);
  if (part.type !== 'json') return withFallback(OversizeHandling, fact({ type: 'oversize', part }), passes(part));

  const body: Part = { type: 'body', limits };
  const isInvalid = fact({ type: 'invalidJson', part: body });
  const parsed =
    InvalidFallbackBehavior === 'EVALUATE_AS_STRING'
      ? or(and(isInvalid, passes(body)), and(not(isInvalid), passes(part)))
      : withFallback(InvalidFallbackBehavior, isInvalid, passes(part));
  return withFallback(OversizeHandling, fact({ type: 'oversize', part: body }), parsed);
}

const PLAIN_PARTS = {
  Method: 'method',
  UriPath: 'path',
  QueryString: 'query',
  UriFragment: 'fragment',
  JA3Fingerprint: 'ja3Fingerprint',
  JA4Fingerprint: 'ja4Fingerprint',
  HeaderOrder: 'headerOrder',
} as const;

function partOf(field: FieldToMatch, preParse: string[], limits: BodyLimits): Part | undefined {
  const { SingleHeader, SingleQueryArgument: argument, AllQueryArguments, Body, JsonBody } = field;
  if (argument ?? AllQueryArguments) {
    return { type: 'arguments', name: argument && lowercase(bytesOf(argument.Name ?? '')), preParse };
  }
  if (SingleHeader) return { type: 'header', name: (SingleHeader.Name ?? '').toLowerCase() };
  if (Body) return { type: 'body', limits };
  if (JsonBody) {
    return { type: 'json', limits, scope: JsonBody.MatchScope ?? 'ALL', paths: JsonBody.MatchPattern?.IncludedPaths };
  }
  const type = PLAIN_PARTS[Object.keys(field)[0] as keyof typeof PLAIN_PARTS];
  return type ? { type } : itemsPartOf(field);
}

function itemsPartOf({ Headers, Cookies }: FieldToMatch): Part | undefined {
  if (Cookies) {
    const { IncludedCookies: included, ExcludedCookies: excluded } = Cookies.MatchPattern ?? {};
    return { type: 'cookies', scope: Cookies.MatchScope ?? 'ALL', included, excluded };
  }
  if (!Headers) return undefined;
  const [included, excluded] = [Headers.MatchPattern?.IncludedHeaders, Headers.MatchPattern?.ExcludedHeaders].map(
    (names) => names && asSet(names.map((name) => name.toLowerCase())),
  );
  return { type: 'headers', scope: Headers.MatchScope ?? 'ALL', included, excluded };
}
