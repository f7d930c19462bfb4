import { isFields, type Fields } from '../../core/values.ts';
import type { Action } from '../../core/wafv2/evaluate/managed-groups.ts';
import type { Header, WebRequest } from '../../core/wafv2/evaluate/request.ts';
import { parseObject } from './scanner.ts';

export interface LoggedMatch {
  rule: string;
  /** What WAF did. */
  action?: Action;
  /** The rule's own action, where it was overridden. */
  overridden?: Action;
}

export interface LoggedGroup {
  /** `Vendor#Name`, or the name of an account's own group. */
  name: string;
  version?: string;
  /** The matches that did not end the group. */
  passed: LoggedMatch[];
  terminating?: LoggedMatch;
}

/** A request, and what WAF made of it. */
export interface LogRecord {
  /** Undefined for a sample, which names no web ACL and tells of one rule only. */
  webAcl?: string;
  request: WebRequest;
  action?: Action;
  /** The web ACL's rule that ended it. */
  terminator?: string;
  /** The web ACL's rules that matched and let it go on. */
  passed: LoggedMatch[];
  groups: LoggedGroup[];
  labels: string[];
}

const ACTIONS = new Map<unknown, Action>([
  ['ALLOW', 'allow'],
  ['BLOCK', 'block'],
  ['COUNT', 'count'],
  ['EXCLUDED_AS_COUNT', 'count'],
  ['CAPTCHA', 'captcha'],
  ['CHALLENGE', 'challenge'],
  ['MONETIZE', 'monetize'],
]);

/** What AWS accepts as the name of a rule or a web ACL. Anything else in a log stays out of the report. */
const NAME = /^[\w-]{1,128}$/;
const RESOURCE_NAME = /\/(?:webacl|rulegroup)\/([\w-]{1,128})\//;

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

function unredacted(value: unknown): string | undefined {
  return typeof value === 'string' && !value.includes('REDACTED') ? value : undefined;
}

function listOf<Item>(list: unknown, read: (item: Fields) => Item): Item[] {
  return Array.isArray(list) && list.length > 0 ? list.map((item) => read(isFields(item) ? item : {})) : [];
}

function nameOf(value: unknown): string {
  return typeof value === 'string' && NAME.test(value) ? value : '';
}

function countryOf(value: unknown): string | undefined {
  return typeof value === 'string' && /^[A-Z]{2}$/.test(value) ? value : undefined;
}

function matchOf({ ruleId, action, overriddenAction }: Fields): LoggedMatch {
  return { rule: nameOf(ruleId), action: ACTIONS.get(action), overridden: ACTIONS.get(overriddenAction) };
}

function groupOf({ ruleGroupId, terminatingRule, nonTerminatingMatchingRules, excludedRules }: Fields): LoggedGroup {
  const id = textOf(ruleGroupId) ?? '';
  const mark = id.indexOf('#', id.indexOf('#') + 1);
  const passed = listOf(nonTerminatingMatchingRules, matchOf);
  return {
    name: id.startsWith('arn:') ? (RESOURCE_NAME.exec(id)?.[1] ?? id) : mark < 0 ? id : id.slice(0, mark),
    version: mark < 0 ? undefined : id.slice(mark + 1),
    passed: excludedRules ? [...passed, ...listOf(excludedRules, matchOf)] : passed,
    terminating: isFields(terminatingRule) ? matchOf(terminatingRule) : undefined,
  };
}

function headerOf({ name, value }: Fields): Header {
  return { name: textOf(name) ?? '', value: unredacted(value) };
}

function fromLog(record: Fields, http: Fields): LogRecord | undefined {
  const id = textOf(record.webaclId) ?? '';
  const webAcl = RESOURCE_NAME.exec(id)?.[1] ?? nameOf(id);
  const action = ACTIONS.get(record.action);
  if (!webAcl || !action || typeof http.uri !== 'string' || !Array.isArray(http.headers)) return undefined;
  return {
    webAcl,
    request: {
      method: unredacted(http.httpMethod),
      path: unredacted(http.uri),
      query: unredacted(http.args),
      fragment: unredacted(http.fragment) || undefined,
      headers: listOf(http.headers, headerOf),
      clientIP: textOf(http.clientIp),
      country: http.country === '-' ? 'XX' : countryOf(http.country),
      ja3Fingerprint: textOf(record.ja3Fingerprint),
      ja4Fingerprint: textOf(record.ja4Fingerprint),
    },
    action,
    terminator: textOf(record.terminatingRuleId),
    passed: listOf(record.nonTerminatingMatchingRules, matchOf),
    groups: listOf(record.ruleGroupList, groupOf),
    labels: listOf(record.labels, ({ name }) => textOf(name) ?? ''),
  };
}

function fromSample(sample: Fields, http: Fields): LogRecord | undefined {
  if (typeof http.URI !== 'string' || !Array.isArray(http.Headers)) return undefined;
  const [path, ...query] = http.URI.split('?');
  const names = textOf(sample.RuleNameWithinRuleGroup)?.split('#') ?? [];
  const match = matchOf({ ruleId: names.at(-1), action: sample.Action, overriddenAction: sample.OverriddenAction });
  return {
    request: {
      method: textOf(http.Method),
      path,
      // AWS does not say that a sample's URI has the query, so one without may still have had one.
      query: query.length > 0 ? query.join('?') : undefined,
      headers: listOf(http.Headers, ({ Name, Value }) => headerOf({ name: Name, value: Value })),
      clientIP: textOf(http.ClientIP),
      country: countryOf(http.Country),
    },
    action: match.action === 'count' ? undefined : match.action,
    passed: [],
    groups: names.length > 1 ? [{ name: names.slice(0, -1).slice(0, 2).join('#'), passed: [match] }] : [],
    labels: listOf(sample.Labels, ({ Name }) => textOf(Name) ?? ''),
  };
}

function recordOf(value: Fields | undefined): LogRecord | undefined {
  if (isFields(value?.httpRequest)) return fromLog(value, value.httpRequest);
  return isFields(value?.Request) ? fromSample(value, value.Request) : undefined;
}

/** The record in an object of a log. Null if it was meant to hold one, and undefined if it is something else. */
export function recordIn(value: Fields): LogRecord | null | undefined {
  if (value.httpRequest ?? value.Request) return recordOf(value) ?? null;
  const message = value.message ?? value['@message'] ?? (value.field === '@message' ? value.value : undefined);
  if (message === undefined) return undefined;
  return recordOf(isFields(message) ? message : parseObject(textOf(message) ?? '')) ?? null;
}
