import { count } from '../../core/ec2/security-group/tally.ts';
import { asSet, compact, groupedBy, listed, show } from '../../core/values.ts';
import { webAcl } from '../../core/wafv2/web-acl/kind.ts';
import { problemOf } from '../../plugin/problems.ts';
import { inventoryOf } from '../../plugin/tests/inventory.ts';
import { finding, generalFinding, problemFinding } from '../findings.ts';
import type { Sides } from '../pairs.ts';
import type { Finding } from '../report.ts';
import { AclReplay } from './acl-replay.ts';
import { readLogs, type Unreadable } from './files.ts';
import type { LogRecord } from './records.ts';
import { percent, type Effect, type Replay } from './report.ts';
import { Tally } from './tally.ts';

/** Below this, too many verdicts are wrong for the figures to be trusted. */
const LEAST_AGREEMENT = 0.99;
const PROGRESS_MS = 200;
const SAMPLES = '(samples, which name no web ACL)';

/** What the change does to the requests in some WAF logs. */
export async function replayLogs(
  clusters: readonly Sides[],
  paths: readonly string[],
): Promise<{ replays: Replay[]; findings: Finding[] }> {
  const acls = clusters.flatMap(replaysIn);
  const byName = groupedBy(acls, ({ name }) => name);
  // Samples can only be meant for the one web ACL that changes, or the one that there is.
  const sampled = [acls.filter(({ isChanged }) => isChanged), acls]
    .map((some) => asSet(some.map(({ name }) => name)))
    .find((names) => names.length === 1)?.[0];
  const others = new Tally();
  const progress = new Progress();
  const take = (record: LogRecord): void => {
    const name = record.webAcl ?? sampled ?? SAMPLES;
    const replays = byName.get(name);
    progress.records++;
    for (const replay of replays ?? []) replay.add(record);
    if (!replays) others.add(name);
  };

  try {
    const unreadable = await readLogs(paths, take, (done, files) => progress.show(done, files));
    const results = acls.map((acl) => ({ acl, replay: acl.result() })).filter(({ replay }) => replay.records > 0);
    const findings = [...skipped(unreadable, others), ...results.flatMap(findingsOf)];
    if (results.length === 0) {
      const names = listed([...byName.keys()]) || 'there is none';
      const message = `No record in ${listed(paths)} is of a web ACL that both the base and the head have (${names}).`;
      findings.push(generalFinding('waf-logs-unusable', message));
    }
    return { replays: results.map(({ replay }) => replay), findings };
  } catch (error) {
    return { replays: [], findings: [problemFinding('waf-logs-unusable', problemOf(error))] };
  } finally {
    progress.clear();
  }
}

function replaysIn({ base, head, cluster }: Sides): AclReplay[] {
  const [before, after] = [inventoryOf(base), inventoryOf(head)];
  return after.ofKind(webAcl).flatMap(({ kind, namespace, name, spec, origin }) => {
    const namesakes = before
      .ofKind(webAcl)
      .filter((one) => one.spec?.name === spec?.name && one.spec?.scope === spec?.scope);
    const earlier = (namesakes.find((one) => one.namespace === namespace && one.name === name) ?? namesakes[0])?.spec;
    if (!spec || !earlier) return [];
    const topic = { named: compact({ kind, namespace, name, cluster }), origin: origin?.() };
    return new AclReplay(topic, { spec: earlier, inventory: before }, { spec, inventory: after });
  });
}

function skipped({ count: broken, places }: Unreadable, others: Tally): Finding[] {
  const findings: Finding[] = [];
  if (broken > 0) {
    const where = places.join(', ') + (broken > places.length ? ' and more' : '');
    findings.push(
      generalFinding(
        'waf-logs-skipped',
        `Left out ${count(broken, 'record')} that cannot be read as a WAF log's JSON: ${where}.`,
      ),
    );
  }
  if (others.total > 0) {
    const names = listed(others.commonest(Infinity).map(([name, records]) => `${name} (${records})`));
    const message = `Left out ${count(others.total, 'record')} of other web ACLs: ${names}.`;
    findings.push({ ...generalFinding('waf-logs-skipped', message), severity: 'note' });
  }
  return findings;
}

function findingsOf({ acl: { topic, unlisted }, replay }: { acl: AclReplay; replay: Replay }): Finding[] {
  const { records, newlyBlocked, unknown, agreement } = replay;
  const share = (effect: Effect): string => {
    const rules = replay.rules
      .filter((row) => row.effect === effect)
      .map((row) => `${show(row.rule)} (${row.records})`);
    return `${replay[effect]} of ${count(records, 'logged request')}: ${listed(rules)}.`;
  };
  const findings: Finding[] = [];
  if (newlyBlocked > 0)
    findings.push(finding('waf-newly-blocked', topic, `would newly block ${share('newlyBlocked')}`));
  if (unknown > 0) findings.push(finding('waf-replay-unknown', topic, `has an unknown effect on ${share('unknown')}`));
  if (agreement !== null && agreement < LEAST_AGREEMENT) {
    const doubt = 'The log may be of another revision, or ackord may misjudge a rule, so do not rely on the replay.';
    findings.push(
      finding(
        'waf-logs-disagree',
        topic,
        `in the base agrees with only ${percent(agreement)} of the logged verdicts. ${doubt}`,
      ),
    );
  }
  for (const { name } of unlisted) {
    const doubt = 'The log may be older than the rule, and then says nothing of what it matches.';
    findings.push(
      finding('waf-logs-disagree', topic, `has the rule ${show(name)}, whose group no record lists. ${doubt}`),
    );
  }
  return findings;
}

/** One line on a terminal, which is rewritten in place. */
class Progress {
  records = 0;
  #shownAt = -Infinity;

  show(done: number, files: number): void {
    if (!process.stderr.isTTY || performance.now() - this.#shownAt < PROGRESS_MS) return;
    this.#shownAt = performance.now();
    process.stderr.write(`\rReplaying WAF logs: file ${done + 1} of ${files}, ${count(this.records, 'record')}\x1b[K`);
  }

  clear(): void {
    if (this.#shownAt > -Infinity) process.stderr.write('\r\x1b[K');
  }
}
