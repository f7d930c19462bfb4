import type { Inventory } from '../../core/analysis/inventory.ts';
import { remembered } from '../../core/remembered.ts';
import { compact, compareText } from '../../core/values.ts';
import { firewallOf } from '../../core/wafv2/evaluate/firewall.ts';
import {
  actionOf,
  deciderOf,
  getsThrough,
  judgeOf,
  type Ending,
  type Verdict,
} from '../../core/wafv2/evaluate/judge.ts';
import { Matcher, type Test } from '../../core/wafv2/evaluate/matcher.ts';
import type { WebRequest } from '../../core/wafv2/evaluate/request.ts';
import { sameFirewall, signatureOf, type Step } from '../../core/wafv2/evaluate/steps.ts';
import type { RulesSpec } from '../../core/wafv2/rules.ts';
import type { Topic } from '../findings.ts';
import { LoggedAcl, LoggedTrial } from './log-answers.ts';
import { maskedMethod, maskedPath } from './masking.ts';
import type { LogRecord } from './records.ts';
import type { Effect, Replay, RuleEffect } from './report.ts';
import { Tally } from './tally.ts';

export interface Revision {
  spec: RulesSpec;
  inventory: Inventory;
}

type Row = Omit<RuleEffect, 'requests' | 'countries'> & { requests: Tally; countries: Tally };

const EFFECTS: Effect[] = ['newlyBlocked', 'newlyAllowed', 'unknown'];
const MOST_SHOWN = 5;
/** A log may name any number of rules within a group. Past this many rows they are counted under the group. */
const MOST_ROWS = 200;

/** Judges the records of one web ACL by its base and by its head. */
export class AclReplay {
  readonly topic: Topic;
  readonly name: string;
  readonly isChanged: boolean;
  /** The groups that change and that no record lists so far. WAF lists every group that runs, match or not. */
  unlisted: Step[];
  readonly #base: Test<Verdict>;
  readonly #head: Test<Verdict>;
  readonly #logged: LoggedAcl;
  readonly #withoutHashes: (request: WebRequest) => WebRequest;
  readonly #rows = new Map<string, Row>();
  readonly #counts = { records: 0, newlyBlocked: 0, newlyAllowed: 0, unchanged: 0, unknown: 0 };
  #decided = 0;
  #agreed = 0;

  constructor(topic: Topic, base: Revision, head: Revision) {
    const [before, after] = [firewallOf(base.spec, base.inventory), firewallOf(head.spec, head.inventory)];
    const matcher = new Matcher();
    this.topic = topic;
    this.name = base.spec.name;
    this.isChanged = !sameFirewall(before, after);
    const kept = new Set(after.steps.map(signatureOf));
    this.unlisted = before.steps.filter((step) => step.type === 'group' && !kept.has(signatureOf(step)));
    this.#base = judgeOf(before, matcher);
    this.#head = judgeOf(after, matcher);
    this.#logged = new LoggedAcl(before, matcher);
    this.#withoutHashes = hashRemover(base.spec);
  }

  add(record: LogRecord): void {
    const trial = new LoggedTrial(record, this.#withoutHashes(record.request), this.#logged);
    const was = this.#base(trial);
    const now = this.#head(trial);
    this.#counts.records++;
    if (this.unlisted.length > 0) {
      this.unlisted = this.unlisted.filter(({ group }) => !record.groups.some(({ name }) => name === group));
    }
    const action = actionOf(was);
    if (action && record.action) {
      this.#decided++;
      this.#agreed += Number(action === record.action);
    }

    const passed = getsThrough(was);
    const passes = getsThrough(now);
    const wasEnding = was.at(-1) as Ending;
    const nowEnding = now.at(-1) as Ending;
    if (passed === undefined || passes === undefined) this.#addDoubtful(record, was, now);
    else if (passed === passes) this.#counts.unchanged++;
    else if (passed) this.#count('newlyBlocked', nowEnding, record);
    else this.#count('newlyAllowed', wasEnding, record, nowEnding.step && `allowed by ${deciderOf(nowEnding)}`);
  }

  /** Unknown rules that both sides share, in the same order and before the same end, do the same on both. */
  #addDoubtful(record: LogRecord, was: Verdict, now: Verdict): void {
    if (was.length === now.length && was.every((ending, index) => endAlike(ending, now[index] as Ending))) {
      this.#counts.unchanged++;
      return;
    }
    const notIn = (others: Verdict) => (ending: Ending) =>
      ending.step && !others.some((other) => endAlike(ending, other));
    const doubtful = [...now, ...was].filter(({ doubt }) => doubt);
    const ending = now.find(notIn(was)) ?? was.find(notIn(now)) ?? (doubtful[0] as Ending);
    const source = ending.doubt ? ending : (doubtful[0] as Ending);
    this.#count('unknown', ending, record, (source === ending ? '' : `${source.step?.name}: `) + source.doubt?.why);
  }

  #count(effect: Effect, ending: Ending, { request }: LogRecord, reason?: string): void {
    const action = effect === 'unknown' ? undefined : ending.action;
    const keyOf = (name: string): string => `${effect} ${name} ${action}`;
    const hasRoom = this.#rows.size < MOST_ROWS || this.#rows.has(keyOf(deciderOf(ending)));
    const rule = deciderOf(hasRoom ? ending : { ...ending, inner: undefined });
    const row = remembered(this.#rows, keyOf(rule), () => ({
      ...compact({ effect, rule, action, reason }),
      records: 0,
      requests: new Tally(),
      countries: new Tally(),
    }));
    this.#counts[effect]++;
    row.records++;
    row.requests.add(`${maskedMethod(request.method)} ${maskedPath(request.path)}`);
    if (request.country) row.countries.add(request.country);
  }

  result(): Replay {
    const rules = Array.from(this.#rows.values(), ({ requests, countries, ...row }) => ({
      ...row,
      requests: requests.commonest(MOST_SHOWN).map(([line, records]) => {
        const [method = '', ...path] = line.split(' ');
        return { method, path: path.join(' '), records };
      }),
      countries: countries.commonest(MOST_SHOWN).map(([country, records]) => ({ country, records })),
    })).sort(
      (a, b) =>
        EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect) || b.records - a.records || compareText(a.rule, b.rule),
    );
    const agreement = this.#decided > 0 ? this.#agreed / this.#decided : null;
    return { ...this.topic.named, webACL: this.name, ...this.#counts, agreement, rules };
  }
}

function endAlike(a: Ending, b: Ending): boolean {
  if ((a.action === 'allow') !== (b.action === 'allow')) return false;
  if (!a.doubt || !b.doubt) return !a.doubt && !b.doubt;
  return a.inner === b.inner && (a.step && signatureOf(a.step)) === (b.step && signatureOf(b.step));
}

interface DataProtection {
  field: { fieldType: string; fieldKeys?: string[] };
}

/** Data protection can log a hash in place of a value, and nothing in the record tells the two apart. */
function hashRemover({ dataProtectionConfig }: RulesSpec): (request: WebRequest) => WebRequest {
  const fields = (
    (dataProtectionConfig as { dataProtections?: DataProtection[] } | undefined)?.dataProtections ?? []
  ).map(({ field }) => field);
  if (fields.length === 0) return (request) => request;
  const hidesQuery = fields.some(({ fieldType }) => fieldType.includes('QUERY'));
  const hides = (name: string): boolean =>
    fields.some(({ fieldType, fieldKeys }) =>
      fieldType === 'SINGLE_HEADER'
        ? (fieldKeys?.some((key) => key.toLowerCase() === name) ?? true)
        : fieldType === 'SINGLE_COOKIE' && name === 'cookie',
    );
  return (request) => ({
    ...request,
    query: hidesQuery && request.query !== '' ? undefined : request.query,
    headers: request.headers.map(({ name, value }) => ({ name, value: hides(name.toLowerCase()) ? undefined : value })),
  });
}
