import { readDirectives } from '../../core/directives.ts';
import { formatDuration } from '../../core/duration.ts';
import { displayName, type ObjectName } from '../../core/identity.ts';
import type { Kind } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import { SEVERITY_OF, type Reason } from '../../core/reasons.ts';
import { timestamp } from '../../core/timestamp.ts';
import { asSet, digest, perObject } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import { assignedShard, recordedShard, serves } from '../shards/assignment.ts';
import { conditionOf, isDeleting, isSynced, keyOf, nameOf, nameOfKey, SYNCED } from './objects.ts';
import type { Pass, Runtime } from './pass.ts';

/** Keeps the status small when an object waits for a whole fleet. */
const MOST_AWAITED = 20;

/** When this shard first waited for that version of another shard's object. */
const firstAwaited = perObject<KubeObject, { at?: number }>(() => ({}));

/** A paused object whose edit is reverted has nothing unapplied again, though its generation has moved on. */
export function notePause({ persisted, found }: Pass, block: Block | undefined): void {
  if (block?.reason !== 'Paused') persisted.pausedSpec = undefined;
  else if (persisted.syncedGeneration === found.metadata.generation) persisted.pausedSpec = digest(found.spec);
  else if (persisted.pausedSpec === digest(found.spec)) persisted.syncedGeneration = found.metadata.generation;
}

/**
 * A wave that waits for ever also blocks the commit that would fix it, so a long wait becomes a stall. A wait for other
 * objects lasts while one of them is within its own deadline, and is a stall as soon as one of them needs a person.
 */
export function withDeadline(pass: Pass, given: Block): Block {
  const block = behindReferences(pass, given);
  const { persisted, runtime, kind, found, name } = pass;
  const earlier = persisted.waitsFor ?? [];
  const awaited = asSet(block.waitsFor?.map(keyOf) ?? []).slice(0, MOST_AWAITED);
  persisted.waitsFor = awaited.length > 0 ? awaited : undefined;
  if (!isTimed(pass, block)) {
    Object.assign(persisted, { waitingSince: undefined, waitingUntil: undefined });
    return block;
  }
  const now = runtime.clock.now();
  const hasArrived = (key: string): boolean => !awaited.includes(key) && isSyncedNow(runtime, key);
  // The time that another object took is not this object's to answer for.
  if (earlier.some(hasArrived)) persisted.waitingSince = undefined;
  persisted.waitingSince ??= timestamp(now);

  const causes = awaitedFrom(runtime, awaited).filter(({ key }) => key !== keyOf(name));
  // An object that has yet to arrive shows the state of its former version.
  const isHopeless = block.reason !== 'AwaitingCommit' && causes.some(({ object }) => needsPerson(object));
  const deadline = deadlineOf(runtime, kind, found);
  const others = isHopeless ? [] : causes.map(({ object }) => endOfWait(runtime, object));
  const until = Math.max(Date.parse(persisted.waitingSince) + deadline, ...others);
  persisted.waitingUntil = timestamp(until);
  const unseen = causes.map(({ object }) => object).filter((object) => !isObserved(object));
  // An object that awaits its first pass here has not begun to use its time. Another shard's pass may never come.
  const isInTime = now < until || (!isHopeless && unseen.some((object) => serves(runtime.settings.shards, object)));
  if (isInTime) return isHopeless ? { ...block, stalled: true } : block;
  const message = `No convergence within ${formatDuration(deadline)}. ${block.reason}: ${block.message}`;
  return { reason: 'ProgressDeadlineExceeded', message: message + noteOnSilentShard(runtime, unseen) };
}

function noteOnSilentShard(runtime: Runtime, unseen: readonly KubeObject[]): string {
  const { shards } = runtime.settings;
  const object = unseen.find((one) => !serves(shards, one));
  if (!object) return '';
  const shard = recordedShard(kindOf(runtime, object), object) ?? assignedShard(shards, object);
  return ` Check that shard ${shard} runs: it has not reported on ${displayName(nameOf(object))}.`;
}

/** AWS may refuse a change only because a target has yet to change, as when a list's resize will free a group's quota. */
function behindReferences({ context, runtime, persisted, found }: Pass, block: Block): Block {
  const mayPass =
    ['QuotaExceeded', 'AwsRejected'].includes(block.reason) && persisted.syncedGeneration !== found.metadata.generation;
  const isUnderWay = ({ reason, waitsFor = [] }: Block): boolean =>
    reason === 'AwaitingCommit' ||
    (waitsFor.length > 0 &&
      !awaitedFrom(runtime, waitsFor.map(keyOf)).some(({ object }) => needsPerson(object) || isOverdue(object)));
  const wait = mayPass ? [...context.unready.values()].find(isUnderWay) : undefined;
  return wait ? { ...wait, message: `${wait.message} ${block.message}` } : block;
}

function isOverdue(object: KubeObject): boolean {
  return ['Paused', 'ProgressDeadlineExceeded'].includes(conditionOf(object, SYNCED)?.reason ?? '');
}

function isTimed({ persisted, found }: Pass, { reason }: Block): boolean {
  if (reason !== 'Paused') return SEVERITY_OF[reason] === 'waiting';
  return persisted.syncedGeneration !== found.metadata.generation && !isDeleting(found);
}

function deadlineOf({ settings }: Runtime, kind: Kind, object: KubeObject): number {
  const { progressDeadlineMs } = readDirectives(kind, object.metadata.annotations).directives;
  return progressDeadlineMs ?? Math.max(settings.progressDeadlineMs, kind.progressDeadlineMs ?? 0);
}

function isSyncedNow({ catalog }: Runtime, key: string): boolean {
  const object = catalog.get(nameOfKey(key));
  return object !== undefined && isSynced(object);
}

function isObserved({ status, metadata }: KubeObject): boolean {
  return status?.observedGeneration === metadata.generation;
}

/** Whether one object waits for another, directly or through others. */
export function waitsFor(runtime: Runtime, waiter: ObjectName, awaited: ObjectName): boolean {
  const [from, to] = [keyOf(waiter), keyOf(awaited)];
  return from !== to && awaitedFrom(runtime, [from]).some(({ key }) => key === to);
}

/** The unsynced objects that these keys name, and those that they wait for in turn. */
function awaitedFrom({ catalog }: Runtime, keys: readonly string[]): { key: string; object: KubeObject }[] {
  const seen = new Set(keys);
  const found: { key: string; object: KubeObject }[] = [];
  // This also visits the keys that it adds.
  for (const key of seen) {
    const object = catalog.get(nameOfKey(key));
    if (!object || isSynced(object)) continue;
    found.push({ key, object });
    if (isObserved(object)) for (const next of object.status?.ackord?.waitsFor ?? []) seen.add(next);
  }
  return found;
}

/** By its own reason, and never by what it waits for, or two objects that wait for each other could keep each other stalled. */
function needsPerson(object: KubeObject): boolean {
  const reason = conditionOf(object, SYNCED)?.reason as Reason | undefined;
  if (!reason || !isObserved(object)) return false;
  if (reason === 'ProgressDeadlineExceeded') return !object.status?.ackord?.waitsFor;
  return SEVERITY_OF[reason] === 'stalled' || SEVERITY_OF[reason] === 'terminal';
}

/** By the object's own deadline, or two that wait for each other could put it off for ever. */
function endOfWait(runtime: Runtime, object: KubeObject): number {
  const since = startOfWait(runtime, object);
  return since === undefined ? 0 : since + deadlineOf(runtime, kindOf(runtime, object), object);
}

function startOfWait({ clock, settings }: Runtime, object: KubeObject): number | undefined {
  if (!isObserved(object))
    return serves(settings.shards, object) ? undefined : (firstAwaited(object).at ??= clock.now());
  const since = object.status?.ackord?.waitingSince;
  return since === undefined ? undefined : Date.parse(since);
}

function kindOf({ catalog }: Runtime, object: KubeObject): Kind {
  return catalog.kinds.get(object.kind)?.adapter.kind as Kind;
}
