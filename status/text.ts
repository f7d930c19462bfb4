import { displayName, keyOf } from '../core/identity.ts';
import { printable } from '../core/printable.ts';
import { groupedBy, listed } from '../core/values.ts';
import type { Cause, Detail, Entry, KeptDrift, Report } from './report.ts';
import { OUR_TYPES } from './types.ts';

const MOST_NAMES_SHOWN = 10;
/** More causes than this that say the same, as when the controller is down, are shown as one. */
const MOST_REPEATS = 3;

export function textOf(report: Report, now: number): string {
  const blocks = report.object ? objectBlocks(report, report.object, now) : listBlocks(report, now);
  // Messages hold AWS's words and other people's, which must neither steer the terminal nor pass for lines of ours.
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => `${printable(line)}\n`).join(''))
    .join('\n');
}

function listBlocks(report: Report, now: number): string[][] {
  const { keptDrift, advisories } = report;
  const causes = [...groupedBy(report.causes, likenessOf).values()].flatMap((alike) => causeBlocks(alike, now));
  return [
    ...causes,
    section(
      'Keeping changes made by hand',
      keptDrift.map((kept) => `${displayName(kept)}, until ${kept.until}`),
    ),
    section(
      'Advisories',
      advisories.map((one) => `${displayName(one)}: ${one.reason}: ${one.message}`),
    ),
    unreadLines(report, 'Not read, so their state is unknown'),
    [summaryOf(report, causes.length)],
  ];
}

function likenessOf(cause: Cause): string {
  const { state, terminating, reason, message, waiters } = cause;
  return waiters.length > 0 ? keyOf(cause) : JSON.stringify([state, terminating, reason, message]);
}

function causeBlocks(alike: Cause[], now: number): string[][] {
  if (alike.length <= MOST_REPEATS)
    return alike.map((cause) => [...causeLines(cause, now), ...indented(waiterLines(cause.waiters, cause))]);
  const first = alike[0] as Cause;
  const lines = [
    first.message ?? '',
    `Remedy: ${first.remedy}`,
    ...section('They are', firstOf(alike.map(displayName))),
  ];
  return [[`${alike.length} objects: ${stateOf(first)}`, ...indented(lines)]];
}

function objectBlocks(report: Report, object: Detail, now: number): string[][] {
  const isItself = (cause: Cause): boolean => keyOf(cause) === keyOf(object);
  const own = report.causes.find(isItself);
  if (object.generation === undefined)
    return [[`${displayName(object)}: ${object.message}`], waiterLines(object.waiters, object)];
  const { pending, keptDrift } = object;
  const unlisted = pending ? pending.count - pending.calls.length : 0;
  return [
    own ? causeLines(own, now) : entryLines(object, now),
    factLines(object),
    section(
      'Advisory',
      report.advisories.map(({ reason, message }) => `${reason}: ${message}`),
    ),
    section(
      'Held up by',
      report.causes.filter((cause) => !isItself(cause)).flatMap((cause) => causeLines(cause, now)),
    ),
    waiterLines(object.waiters, object),
    section('Pending calls', [
      ...(pending?.calls ?? []).map(({ operation, description }) => `${operation}: ${description}`),
      ...(unlisted > 0 ? [`and ${unlisted} more`] : []),
    ]),
    section('Repaired drift', repairLines(object, now)),
    section('Recent changes', changeLines(object, now)),
    report.unread.some(({ why }) => why !== 'not-installed')
      ? unreadLines(report, 'Not read, so more may wait for it')
      : [],
    keptDrift ? keptLines(keptDrift) : [],
  ];
}

function stateOf({ state, terminating, reason }: Entry): string {
  return `${terminating ? 'terminating, ' : ''}${state}${reason ? ` (${reason})` : ''}`;
}

function entryLines(entry: Entry, now: number): string[] {
  const { message, since } = entry;
  const age = since ? `, not synced for ${ageOf(since, now)}` : '';
  return [`${displayName(entry)}: ${stateOf(entry)}${age}`, ...indented(message ? [message] : [])];
}

function causeLines(cause: Cause, now: number): string[] {
  const cycle = cause.cycle ? [`These wait for each other: ${listed(cause.cycle.map(displayName))}`] : [];
  return [...entryLines(cause, now), ...indented([...cycle, `Remedy: ${cause.remedy}`])];
}

function waiterLines(waiters: readonly Entry[], awaited: Entry): string[] {
  const lines = waiters.map(({ waitsFor = [], ...waiter }) => {
    const isDirect = waitsFor.some((name) => keyOf(name) === keyOf(awaited));
    const through = isDirect ? '' : `, behind ${listed(waitsFor.map(displayName), 2)}`;
    return `${displayName(waiter)} (${waiter.reason})${through}`;
  });
  return section('Waiting for it', firstOf(lines));
}

function firstOf(lines: string[]): string[] {
  const rest = lines.length - MOST_NAMES_SHOWN;
  return rest > 0 ? [...lines.slice(0, MOST_NAMES_SHOWN), `and ${rest} more; --format json has them all`] : lines;
}

function factLines(detail: Detail): string[] {
  const { kind, id, account, region, shard, generation, syncedGeneration, deadline, guards } = detail;
  if (kind === 'FieldExport') return [];
  const converged = syncedGeneration === undefined ? 'none has' : `${syncedGeneration} was the last that`;
  return [
    `AWS id:      ${id ? `${id}, in ${account} ${region}` : 'none yet'}`,
    ...(shard ? [`Shard:       ${shard}`] : []),
    `Generation:  ${generation}${syncedGeneration === generation ? '' : `; ${converged} converged`}`,
    `Guards:      ${guards.join('; ') || 'none'}`,
    ...(deadline ? [`Deadline:    ${deadline}`] : []),
  ];
}

function repairLines({ repairedDrift = [] }: Detail, now: number): string[] {
  return repairedDrift.flatMap(({ at, operation, requestId = 'none', undone, times, unconfirmed }) => {
    const notes = [times && `${times} times`, unconfirmed && 'AWS did not answer', `request id: ${requestId}`];
    return [`${momentOf(at, now)} ${operation} (${notes.filter(Boolean).join('; ')})`, ...indented(undone)];
  });
}

function changeLines({ recentChanges = [] }: Detail, now: number): string[] {
  return recentChanges.flatMap(({ at, operation, description, cause, requestId = 'none', replaced = [] }) => [
    `${momentOf(at, now)} ${operation}: ${description} (cause: ${cause}; request id: ${requestId})`,
    ...indented(replaced),
  ]);
}

/** The YAML is not indented, so that it can be pasted. */
function keptLines({ until, changes = [], yaml }: KeptDrift): string[] {
  const advice = yaml ? ['To keep them for good, commit:', '', ...yaml.trimEnd().split('\n')] : [];
  return [`Changes made by hand are kept until ${until}.`, ...indented(changes), ...advice];
}

function unreadLines({ unread, namespace }: Report, title: string): string[] {
  const byWhy = groupedBy(unread, ({ why }) => why);
  const kindsOf = (why: string): string | undefined => {
    const kinds = byWhy.get(why)?.map(({ kind }) => kind);
    return kinds?.length === OUR_TYPES.length ? 'every kind' : kinds?.join(', ');
  };
  const [forbidden, failed, absent] = ['forbidden', 'failed', 'not-installed'].map(kindsOf);
  const place = namespace ? `in ${namespace}` : 'across namespaces; name one with -n';
  return [
    ...section(title, [
      ...(forbidden ? [`This account may not list them ${place}: ${forbidden}`] : []),
      ...(failed ? [`${byWhy.get('failed')?.[0]?.message}: ${failed}`] : []),
    ]),
    ...(absent ? [`No CRD is installed for: ${absent}`] : []),
  ];
}

function summaryOf({ result, total, synced, namespace, selector, unread }: Report, causes: number): string {
  const place = `in ${namespace ? `namespace ${namespace}` : 'all namespaces'}${selector ? ` with ${selector}` : ''}`;
  const isPartial = unread.some(({ why }) => why !== 'not-installed');
  if (total === 0 && isPartial) return `No object could be read ${place}.`;
  if (total === 0) return `No objects ${place}.${namespace ? ' Name another with -n, or all with -A.' : ''}`;
  const counts = `${synced} of ${count(total, 'object')} synced ${place}${isPartial ? ', of those that could be read' : ''}.`;
  if (causes === 0) return counts;
  return `${counts} ${count(causes, 'root cause')}${result === 'stuck' ? '; a person has to act' : ''}.`;
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...indented(lines)] : [];
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function momentOf(time: string, now: number): string {
  return `${time} (${ageOf(time, now)} ago)`;
}

function ageOf(time: string, now: number): string {
  const seconds = Math.max(0, (now - Date.parse(time)) / 1000);
  const units = Object.entries({ d: 86_400, h: 3600, m: 60 });
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}
