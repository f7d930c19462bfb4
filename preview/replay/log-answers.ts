import { groupedBy, sameValue } from '../../core/values.ts';
import type { Condition, Of } from '../../core/wafv2/evaluate/conditions.ts';
import { matchesInFull } from '../../core/wafv2/evaluate/labels.ts';
import type { GroupAnswer, Matcher, Trial } from '../../core/wafv2/evaluate/matcher.ts';
import type { WebRequest } from '../../core/wafv2/evaluate/request.ts';
import {
  DEFAULT_RULE,
  type ClosedGroup,
  type Firewall,
  type Rule,
  type Step,
} from '../../core/wafv2/evaluate/steps.ts';
import type { Truth } from '../../core/wafv2/evaluate/truth.ts';
import type { LoggedGroup, LoggedMatch, LogRecord } from './records.ts';

/** A record lists no more labels than these. */
const MOST_LABELS = 100;
const NO_MATCHES: GroupAnswer = { matches: [], isComplete: true };

/** The base, which is taken to be the web ACL that wrote the log. */
export class LoggedAcl {
  readonly matcher: Matcher;
  readonly steps: readonly Step[];
  readonly rulesByKey: ReadonlyMap<string, Rule[]>;
  readonly groupsByIdentity: ReadonlyMap<string, ClosedGroup[]>;
  /** By the name of the web ACL's rule. */
  readonly priorities: ReadonlyMap<string | undefined, number>;

  constructor({ steps }: Firewall, matcher: Matcher) {
    this.matcher = matcher;
    this.steps = steps;
    this.rulesByKey = groupedBy(
      steps.filter((step) => step.type === 'rule'),
      ({ matches }) => matches.key,
    );
    this.groupsByIdentity = groupedBy(
      steps.filter((step) => step.type === 'group'),
      ({ identity }) => identity,
    );
    this.priorities = new Map([
      ...steps.map((step) => [step.outer.Name, priorityOf(step)] as const),
      [DEFAULT_RULE, Infinity],
    ]);
  }

  /** The priority of the last rule that is known to have run. */
  reachOf({ webAcl, terminator, groups, action, request }: LogRecord): number {
    if (webAcl) return this.priorities.get(terminator) ?? -1;
    const mayAllow = (step: Step): boolean =>
      step.type === 'rule'
        ? step.action === 'allow' && this.matcher.testOf(step.ends)({ request }) !== false
        : [...step.actions, ...step.overrides.values()].includes('allow');
    const [sampled] = groups;
    if (!sampled && action !== 'allow') return -1;
    const step = this.steps.find(sampled ? ({ group }) => group === sampled.name : mayAllow);
    return step ? priorityOf(step) : sampled ? -1 : Infinity;
  }
}

function priorityOf({ outer }: Step): number {
  return outer.Priority ?? 0;
}

function matchesIn({ passed, terminating }: LoggedGroup): LoggedMatch[] {
  return terminating ? [...passed, terminating] : passed;
}

function isAmong(matches: readonly LoggedMatch[], name: string | undefined): boolean {
  return matches.some(({ rule }) => rule === name);
}

/** A logged request. The record answers for a condition only if a rule with that very condition ran on it. */
export class LoggedTrial implements Trial {
  readonly request: WebRequest;
  readonly #record: LogRecord;
  readonly #acl: LoggedAcl;
  readonly #reach: number;

  constructor(record: LogRecord, request: WebRequest, acl: LoggedAcl) {
    this.request = request;
    this.#record = record;
    this.#acl = acl;
    this.#reach = acl.reachOf(record);
  }

  answer(condition: Condition): boolean | undefined {
    for (const rule of this.#acl.rulesByKey.get(condition.key) ?? []) {
      const matched = this.#matched(rule);
      if (matched !== undefined) return matched;
    }
    if (condition.type === 'label') return this.#hasLabel(condition);
    return condition.type === 'token' ? this.#hasToken(condition) : undefined;
  }

  answerFor(group: ClosedGroup, isInScope: Truth): GroupAnswer | undefined {
    const [logged, twin] = this.#acl.groupsByIdentity.get(group.identity) ?? [];
    const answer = logged && !twin ? this.#matchesOf(logged, group) : undefined;
    if (!logged || !answer || logged.scope.key === group.scope.key) return answer;
    return this.#wasInScope(logged) && (isInScope === true || answer.matches.length === 0) ? answer : undefined;
  }

  #wasInScope({ scope }: ClosedGroup): boolean {
    return this.#acl.matcher.testOf(scope)(this) === true;
  }

  #entryOf({ group }: Step): LoggedGroup | undefined {
    return group === undefined ? undefined : this.#record.groups.find(({ name }) => name === group);
  }

  /** Whether the record says that the web ACL's rule matched, be it a group. */
  #lists(step: Step): boolean {
    return priorityOf(step) === this.#reach || isAmong(this.#record.passed, step.outer.Name);
  }

  #matched(rule: Rule): boolean | undefined {
    if (priorityOf(rule) > this.#reach) return undefined;
    const entry = this.#entryOf(rule);
    if (entry && isAmong(matchesIn(entry), rule.source.Name)) return true;
    const isLast = priorityOf(rule) === this.#reach;
    // A sample lists no other match, so only a rule that would have ended it is known not to have matched.
    if (!this.#record.webAcl) return !isLast && rule.ends === rule.matches ? false : undefined;
    if (!rule.group) return this.#lists(rule);
    if (!entry?.terminating) return (entry ? isLast : this.#lists(rule)) ? undefined : false;
    const { steps } = this.#acl;
    const ender = `${rule.outer.Name}/${entry.terminating.rule}`;
    return steps.indexOf(rule) < steps.findIndex(({ name }) => name === ender) ? false : undefined;
  }

  #matchesOf(logged: ClosedGroup, asking: ClosedGroup): GroupAnswer | undefined {
    if (priorityOf(logged) > this.#reach) return undefined;
    const entry = this.#entryOf(logged);
    if (!entry) return this.#resultOf(logged, asking);
    const version = logged.outer.Statement?.ManagedRuleGroupStatement?.Version;
    if (version && entry.version && version !== entry.version) return undefined;
    const matches = matchesIn(entry).map(({ rule, action, overridden }) => ({
      rule,
      action: overridden ?? (logged.overrides.has(rule) ? undefined : action),
    }));
    return { matches, isComplete: !entry.terminating && priorityOf(logged) < this.#reach };
  }

  /** For a group whose matches the record does not list. What the group did holds only under the same overrides. */
  #resultOf(logged: ClosedGroup, asking: ClosedGroup): GroupAnswer | undefined {
    const { webAcl, action } = this.#record;
    if (webAcl && !this.#lists(logged)) return NO_MATCHES;
    if (logged.countsOnly || !sameValue([...logged.overrides], [...asking.overrides])) return undefined;
    if (priorityOf(logged) < this.#reach) return NO_MATCHES;
    return webAcl ? { matches: [{ action }], isComplete: false } : undefined;
  }

  #hasLabel(asked: Of<'label'>): boolean | undefined {
    const { labels, webAcl } = this.#record;
    const isListed = labels.some((name) => matchesInFull(asked.label, name));
    if (!isListed && (!webAcl || labels.length >= MOST_LABELS)) return undefined;
    if (asked.group) return this.#labelsAlike(asked, isListed) ? isListed : undefined;
    // A request has one region.
    const namespace = asked.label.name.slice(0, asked.label.name.lastIndexOf(':') + 1);
    return isListed || labels.some((name) => name.startsWith(namespace)) ? isListed : undefined;
  }

  /** Whether the group that is asked about would add, or not add, a label just as the logged one did. */
  #labelsAlike({ group = '', cutShort }: Of<'label'>, isListed: boolean): boolean {
    const [logged] = this.#acl.groupsByIdentity.get(group) ?? [];
    const answer = logged && this.#matchesOf(logged, logged);
    if (!logged || !answer) return false;
    const stopsAlike = cutShort !== undefined && cutShort === logged.cutShort;
    if (isListed) return stopsAlike || cutShort === undefined;
    return (answer.isComplete || stopsAlike) && this.#wasInScope(logged);
  }

  #hasToken({ action, key }: Of<'token'>): boolean | undefined {
    if (this.#acl.steps.some(({ tokens }) => tokens[action].key !== key)) return undefined;
    const { passed, groups, webAcl } = this.#record;
    if (!webAcl) return undefined;
    if (this.#record.action === action) return false;
    return (
      [...passed, ...groups.flatMap((group) => group.passed)].some((match) => match.action === action) || undefined
    );
  }
}
