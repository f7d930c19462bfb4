import type { Change } from '../../plan/plan.ts';
import type { ListSchema, Schema } from '../../schema/schema.ts';
import { asSet, formatPath, isFields, sameValue, stableJson, type Fields, type Path } from '../../values.ts';
import { decodeText } from './search-string.ts';
import { structureOf, transform } from './walk.ts';

/** What an unset field means. AWS fills some of these in when it reads back. */
const DEFAULTS: Record<string, Fields> = {
  AWSManagedRulesAntiDDoSRuleSet: { sensitivityToBlock: 'LOW' },
  AWSManagedRulesBotControlRuleSet: { enableMachineLearning: true },
  AWSManagedRulesATPRuleSet: { enableRegexInPath: false },
  AWSManagedRulesACFPRuleSet: { enableRegexInPath: false },
  Body: { oversizeHandling: 'CONTINUE' },
  ClientSideAction: { sensitivity: 'HIGH' },
  DataProtection: { excludeRuleMatchDetails: false, excludeRateBasedDetails: false },
  JsonBody: { oversizeHandling: 'CONTINUE' },
  LoggingConfiguration: { logType: 'WAF_LOGS', logScope: 'CUSTOMER' },
  MonetizationConfig: { currencyMode: 'REAL' },
  RateBasedStatement: { evaluationWindowSec: 300 },
  SqliMatchStatement: { sensitivityLevel: 'LOW' },
};

/** Fields that AWS matches ignoring case. */
const CASELESS: Record<string, string[]> = {
  ForwardedIPConfig: ['headerName'],
  HeaderMatchPattern: ['includedHeaders', 'excludedHeaders'],
  IPSetForwardedIPConfig: ['headerName'],
  RateLimitHeader: ['name'],
  ResponseInspectionHeader: ['name'],
  SingleQueryArgument: ['name'],
};

/** Structures that mean nothing when they are empty, unlike `block: {}`. */
const VOID_WHEN_EMPTY = new Set(['AssociationConfig', 'CaptchaConfig', 'ChallengeConfig']);

/** Lists that keep the author's order, which does not change what they match. */
const ANY_ORDER = new Set(['Statement', 'RateBasedStatementCustomKey', 'ManagedRuleGroupConfig', 'Condition']);

const DEFAULT_IMMUNITY_SECONDS = 300;

/** How two canonical trees differ in meaning. Each change names the deepest field that it can. */
export function differences(schema: Schema, wanted: unknown, actual: unknown, path: Path = []): Change[] {
  return compare(schema, transform(schema, wanted, path, meaningOf), transform(schema, actual, path, meaningOf), path);
}

function meaningOf(schema: Schema, value: unknown, path: Path): unknown {
  if (!isFields(value)) return value;
  const structure = structureOf(schema);
  if (isVoid(schema, value, path)) return undefined;
  const meaning = { ...DEFAULTS[structure], ...value };
  for (const name of CASELESS[structure] ?? []) {
    const text = meaning[name] as string | string[] | undefined;
    if (text) meaning[name] = Array.isArray(text) ? text.map((item) => item.toLowerCase()) : text.toLowerCase();
  }
  // Machine learning applies only to the targeted level.
  if (meaning.inspectionLevel === 'COMMON') delete meaning.enableMachineLearning;
  const { searchString, ...rest } = meaning;
  const searchText = structure === 'ByteMatchStatement' ? decodeText(String(searchString)) : undefined;
  return searchText === undefined ? meaning : { searchText, ...rest };
}

function isVoid(schema: Schema, value: Fields, path: Path): boolean {
  switch (structureOf(schema)) {
    case 'RequestBodyAssociatedResourceTypeConfig':
      return value.defaultSizeInspectionLimit === 'KB_16';
    case 'OnSourceDDoSProtectionConfig':
      return value.albLowReputationMode === 'ACTIVE_UNDER_DDOS';
    case 'ImmunityTimeProperty':
      // On a rule the same number overrides the ACL's own, so there it has a meaning.
      return path[0] !== 'rules' && value.immunityTime === DEFAULT_IMMUNITY_SECONDS;
    default:
      return (schema.type === 'map' || VOID_WHEN_EMPTY.has(structureOf(schema))) && Object.keys(value).length === 0;
  }
}

function compare(schema: Schema, wanted: unknown, actual: unknown, path: Path): Change[] {
  if (schema.type === 'list') return compareLists(schema, (wanted ?? []) as [], (actual ?? []) as [], path);
  if ((schema.type === 'object' || schema.type === 'map') && isFields(wanted) && isFields(actual)) {
    const names = asSet([...Object.keys(wanted), ...Object.keys(actual)]);
    const fieldOf = (name: string): Schema => (schema.type === 'map' ? schema.value : (schema.fields[name] as Schema));
    return names.flatMap((name) => compare(fieldOf(name), wanted[name], actual[name], [...path, name]));
  }
  if (sameValue(wanted, actual)) return [];
  // AWS's side is put in order, so that the same difference always reads the same.
  return [{ field: formatPath(path), wanted, actual: inOrder(schema, actual) }];
}

function compareLists(schema: ListSchema, wanted: unknown[], actual: unknown[], path: Path): Change[] {
  const { item } = schema;
  if (structureOf(item) === 'Rule') return compareRules(item, wanted as Fields[], actual as Fields[], path);
  if (!isSet(schema)) {
    const longer = wanted.length > actual.length ? wanted : actual;
    return longer.flatMap((_, index) => compare(item, wanted[index], actual[index], [...path, index]));
  }
  const keyed = (items: unknown[]): Map<string, unknown> =>
    new Map(items.map((value) => [isFields(value) ? stableJson(inOrder(item, value)) : String(value), value]));
  const [wantedByKey, actualByKey] = [keyed(wanted), keyed(actual)];
  const added = [...wantedByKey].filter(([key]) => !actualByKey.has(key)).map(([, value]) => value);
  const removed = [...actualByKey].filter(([key]) => !wantedByKey.has(key)).map(([, value]) => value);
  if (item.type === 'object' && added.length === 1 && removed.length === 1) {
    return compare(item, added[0], removed[0], [...path, wanted.indexOf(added[0])]);
  }
  const field = formatPath(path);
  return [
    ...added.map((value) => ({ field, wanted: value })),
    ...asSet(removed.map((value) => inOrder(item, value))).map((value) => ({ field, actual: value })),
  ];
}

function compareRules(schema: Schema, wanted: Fields[], actual: Fields[], path: Path): Change[] {
  const names = new Set([...wanted, ...actual].map((rule) => String(rule.name)));
  const named = (rules: Fields[], name: string): Fields | undefined => rules.find((rule) => rule.name === name);
  return [...names].flatMap((name) =>
    compare(schema, named(wanted, name), named(actual, name), [`${formatPath(path)}[${name}]`]),
  );
}

function isSet(schema: ListSchema): boolean {
  return schema.unordered === true || ANY_ORDER.has(structureOf(schema.item));
}

function inOrder(root: Schema, tree: unknown): unknown {
  return transform(root, tree, [], (schema, value) =>
    schema.type === 'list' && isSet(schema) ? asSet(value as unknown[]) : value,
  );
}
