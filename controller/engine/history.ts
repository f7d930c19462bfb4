import { HOLDER_TAG, OWNER_TAG } from '../../core/identity.ts';
import type { Live } from '../../core/kind.ts';
import { Baseline } from '../../core/plan/baseline.ts';
import { effectsOf, itemsOf, type Effect, type Items } from '../../core/plan/effects.ts';
import type { Step } from '../../core/plan/plan.ts';
import type { History, Repair } from '../../core/status.ts';
import { timestamp } from '../../core/timestamp.ts';
import { compact, sameValue } from '../../core/values.ts';
import { idOf, isDeleting } from './objects.ts';
import { isDrift, type Pass } from './pass.ts';

const MOST_PENDING = 10;
const MOST_CHANGES = 5;
const MOST_REPAIRS = 5;
const LONGEST_DESCRIPTION = 300;
/** In characters. A repair's lines fit one Event. */
const ROOM = { replaced: 500, undone: 3500 };

/** Stores the calls that are planned and not yet accepted. Never their input, which can hold user data. */
export function notePending({ persisted }: Pass, steps: readonly Step[]): void {
  const calls = steps
    .slice(0, MOST_PENDING)
    .map(({ operation, description }) => ({ operation, description: cut(description, LONGEST_DESCRIPTION) }));
  persisted.pending = steps.length > 0 ? { count: steps.length, calls } : undefined;
}

/** A crash may follow the call at once, so what it takes to put a change back is logged before the call leaves. */
export function announceChange(pass: Pass, step: Step): void {
  const undone = judge(pass, step).undone.map(({ text }) => text);
  if (undone.length > 0) pass.log.warn({ operation: step.operation, undone }, 'repairing drift');
}

/** Stores a call that AWS accepted, and warns of the changes made by hand that it undid. */
export function noteChange(pass: Pass, step: Step, call: { cause: string; requestId: string | undefined }): void {
  const { persisted, runtime } = pass;
  const at = timestamp(runtime.clock.now());
  const { effects, undone } = judge(pass, step);
  const losses = effects.filter((effect) => effect.isLoss && !undone.includes(effect));
  const change = compact({
    at,
    operation: step.operation,
    description: cut(step.description, LONGEST_DESCRIPTION),
    ...call,
    replaced: losses.length > 0 ? within(ROOM.replaced, losses) : undefined,
  });
  keep(pass, { recentChanges: [change, ...(persisted.recentChanges ?? [])].slice(0, MOST_CHANGES) });
  noteWritten(pass, effects);
  noteUndone(pass, undone, { operation: step.operation, requestId: call.requestId });
}

/** AWS may have made a change that it did not confirm. No later read would show what that change took away. */
export function noteUnansweredChange(pass: Pass, step: Step, requestId: string | undefined): void {
  const { effects, undone } = judge(pass, step);
  noteWritten(pass, effects);
  noteUndone(pass, undone, { operation: step.operation, requestId, unconfirmed: true });
}

function noteUndone(pass: Pass, effects: readonly Effect[], call: Omit<Repair, 'at' | 'undone'>): void {
  if (effects.length === 0) return;
  const { persisted, runtime } = pass;
  const undone = within(ROOM.undone, effects);
  const earlier = persisted.repairedDrift ?? [];
  // A writer that keeps making the same change must not push the other repairs out.
  const same = earlier.find((other) => sameValue(other.undone, undone));
  if (same?.unconfirmed && call.unconfirmed) return;
  const times = same && !same.unconfirmed ? (same.times ?? 1) + 1 : same?.times;
  const repair = compact({ at: timestamp(runtime.clock.now()), ...call, undone, times });
  keep(pass, { repairedDrift: [repair, ...earlier.filter((other) => other !== same)].slice(0, MOST_REPAIRS) });

  const lead = call.unconfirmed ? 'A call that got no answer may have undone' : 'Undid';
  const message = `${lead} a change made outside Git: ${undone.join('; ')}. To keep such a change, put it in Git. (${call.operation}; request id: ${call.requestId ?? 'none'})`;
  runtime.events.record(pass.object, { type: 'Warning', reason: 'DriftRepaired', message });
}

/** An idle object keeps the baseline that it has, even none, so that its status is not written for this alone. */
export function noteBaseline(pass: Pass, live: Live): void {
  const { persisted, kind } = pass;
  // Changes that are kept for a time must still be known as made by hand when that time ends.
  if (persisted.keptDrift?.changes) return;
  if (isDrift(pass) && !persisted.attempts && !isAnotherResource(pass, live)) return;
  keep(pass, { baseline: Baseline.of(live, itemsOf(kind, live)).toString() });
}

function judge(pass: Pass, step: Step): { effects: Effect[]; undone: Effect[] } {
  const { kind, live, found } = pass;
  if (!live || isDeleting(found)) return { effects: [], undone: [] };
  const items = itemsOf(kind, live);
  const effects = effectsOf(step, items);
  return { effects, undone: undoneAmong(pass, effects, live, items) };
}

function undoneAmong(pass: Pass, effects: Effect[], live: Live, items: Items): Effect[] {
  if (isAnotherResource(pass, live)) return [];
  const { baseline } = pass.persisted;
  const fateOf = baseline ? new Baseline(baseline).comparedWith(live, items) : undefined;
  return effects.filter((effect) => {
    if (isHandover(effect)) return false;
    const fate = fateOf?.(effect) ?? 'unknown';
    // With no digest to go by, a difference is the edit's doing if there is an edit.
    return fate === 'unknown' ? isDrift(pass) : fate === 'changed';
  });
}

/** The resource was made again or adopted since the object last converged, so what it lacks is no drift. */
function isAnotherResource({ kind, found, persisted: { baseline } }: Pass, live: Live): boolean {
  return baseline ? !new Baseline(baseline).isOf(live) : live.id !== idOf(kind, found);
}

/** A rename or a takeover replaces these tags with no edit to the spec. An instance has a colon in their keys. */
function isHandover({ field, item = '', isLoss }: Effect): boolean {
  return field === 'tags' && isLoss && [OWNER_TAG, HOLDER_TAG].includes(item.replace(':', '/'));
}

/** A later commit that takes away what this one wrote must not have it pass for someone else's change. */
function noteWritten(pass: Pass, effects: readonly Effect[]): void {
  if (!pass.persisted.baseline || isDrift(pass) || effects.length === 0) return;
  const baseline = new Baseline(pass.persisted.baseline);
  baseline.noteWritten(effects);
  keep(pass, { baseline: baseline.toString() });
}

function keep({ persisted, transient }: Pass, history: History): void {
  Object.assign(persisted, history);
  transient.unsavedHistory = { ...transient.unsavedHistory, ...history };
}

function within(room: number, effects: readonly Effect[]): string[] {
  const lines: string[] = [];
  let left = room;
  for (const { text } of effects) {
    if (text.length > left && lines.length > 0) return [...lines, `and ${effects.length - lines.length} more`];
    lines.push(cut(text, room));
    left -= text.length + '; '.length;
  }
  return lines;
}

/** Half of a surrogate pair would come back from the API server as another character, and so never match. */
function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…` : text;
}
