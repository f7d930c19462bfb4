import { ANNOTATION } from '../../core/directives.ts';
import type { Block, Plan, Step } from '../../core/plan/plan.ts';
import type { PersistedState } from '../../core/status.ts';
import { digest, listed, show } from '../../core/values.ts';
import { conditionOf, SYNCED } from './objects.ts';
import { isDrift, type Pass } from './pass.ts';
import type { Settings } from './settings.ts';

const ATTEMPTS_PER_STEP = 3;
/** Stops a plan that is different each time, and so never repeats a step. */
const ATTEMPTS_IN_ALL = 100;
/** In retry bases: how long a read is expected to lag a write at most. */
const READ_LAG = 5;
/** In retry bases: the wait after the first, second and third attempt. */
const SPACINGS = [READ_LAG, 20, READ_LAG];
/** In retry bases: the wait before another try at a change that AWS accepted and then said had failed. */
const FAILED_CHANGE_SPACING = 300;
/** In sweeps: drift that returns within this is contested. */
const CONTEST_MEMORY = 10;

export function readLagMs({ retryBaseMs }: Settings): number {
  return READ_LAG * retryBaseMs;
}

/** What a step is for. Unlike its input, that holds no lock token or rule id, which change with each attempt. */
function signatureOf({ operation, changes, description }: Step): string {
  return digest([operation, changes, description]);
}

function attemptsAt({ attempts = [] }: PersistedState, signature: string): number {
  return attempts.filter((attempt) => attempt === signature).length;
}

function isSpent({ attempts = [] }: PersistedState): boolean {
  return attempts.length >= ATTEMPTS_IN_ALL;
}

/** Holds back a step that AWS has accepted before and that is wanted again. */
export function breakerBlock({ persisted, transient, runtime, live }: Pass, step: Step): Block | undefined {
  const signature = signatureOf(step);
  const count = attemptsAt(persisted, signature);
  const now = runtime.clock.now();
  if (count === 0 && !isSpent(persisted)) return undefined;
  if (count === 0 && now < transient.unconfirmedUntil) {
    return { reason: 'AwaitingConsistency', message: 'Waiting for AWS to show the changes so far.' };
  }
  const isExhausted = count >= ATTEMPTS_PER_STEP || isSpent(persisted);
  const { retryBaseMs } = runtime.settings;
  // After a restart the time is unknown, so the spacing starts again; a verdict that was due stands.
  const acceptedAt = transient.acceptedAt.get(signature) ?? now - (isExhausted ? READ_LAG * retryBaseMs : 0);
  transient.acceptedAt.set(signature, acceptedAt);
  const waited = (now - acceptedAt) / retryBaseMs;
  if (waited < (SPACINGS[count - 1] ?? 0)) {
    const message = `AWS accepted the call to ${step.description}, but does not show it yet.`;
    return { reason: 'AwaitingConsistency', message };
  }
  // That is a refusal in all but form, such as a resize that lacks quota, and must heal once its cause is gone.
  const isDue = live?.notice !== undefined && waited >= FAILED_CHANGE_SPACING;
  return isExhausted && !isDue ? notConverging(step, live?.notice) : undefined;
}

function notConverging({ operation, description, changes, refusalNote }: Step, notice: string | undefined): Block {
  const differences = changes.map(
    ({ field, wanted, actual }) => `${field}: wanted ${show(wanted)}, AWS has ${show(actual)}`,
  );
  const message = [
    `AWS keeps accepting ${operation} without converging, so it is ${notice ? 'sent only every few minutes' : 'no longer sent'} (${listed(differences, 3) || description}).`,
    notice && `AWS says: ${notice.replace(/\.?$/, '.')}`,
    refusalNote ?? "Write AWS's value in the spec, or stop whatever changes it back.",
    `To try again, set the annotation ${ANNOTATION.reconcileAt} to a new value.`,
  ];
  return { reason: 'NotConverging', message: message.filter(Boolean).join(' ') };
}

export function noteAccepted(pass: Pass, step: Step): void {
  const { persisted, transient, runtime } = pass;
  const signature = signatureOf(step);
  const now = runtime.clock.now();
  const count = attemptsAt(persisted, signature);
  if (isDrift(pass) && count === 0) noteRepair(pass, step);
  if (count < ATTEMPTS_PER_STEP) persisted.attempts = [...(persisted.attempts ?? []), signature];
  transient.acceptedAt.set(signature, now);
  noteUnconfirmed(pass);
}

export function noteUnconfirmed({ transient, runtime }: Pass): void {
  transient.unconfirmedUntil = runtime.clock.now() + readLagMs(runtime.settings);
}

/**
 * Whether a read may still show the state from before a write for an earlier generation. A plan made from it could
 * revoke what it wrongly takes for spare, or find nothing to do when there is.
 */
export function mayReadLag({ transient, persisted, runtime, found }: Pass): boolean {
  const now = runtime.clock.now();
  const { generation = 1 } = found.metadata;
  // The process before this one may have died in the middle of a generation that never converged.
  const wasInterrupted = generation > 1 && (persisted.syncedGeneration ?? 0) < generation - 1;
  return (
    now < transient.earlierWritesUntil || (wasInterrupted && now < runtime.startedAt + readLagMs(runtime.settings))
  );
}

/** Called with a plan of which nothing was sent: a step that is not in it any more has done its work. */
export function forgetConverged(pass: Pass, plan: Plan): void {
  if (!isSpent(pass.persisted) || plan.steps.length === 0) forgetDone(pass, plan);
}

/** A plan that is shorter than any before it is converging, so it may go on past the limit on attempts in all. */
export function noteProgress(pass: Pass, plan: Plan): void {
  const { persisted, transient } = pass;
  const { length } = plan.steps;
  // After a restart the earlier plans are unknown. Only a verdict that was given then counts against this one.
  const wasStopped = conditionOf(pass.found, SYNCED)?.reason === 'NotConverging';
  const shortest = transient.shortestPlan ?? (wasStopped ? length : Infinity);
  if (length < shortest && isSpent(persisted)) forgetDone(pass, plan);
  transient.shortestPlan = Math.min(length, shortest) || undefined;
}

function forgetDone({ persisted, transient }: Pass, plan: Plan): void {
  const wanted = new Set([...plan.steps, ...plan.held].map(signatureOf));
  const attempts = persisted.attempts?.filter((attempt) => wanted.has(attempt)) ?? [];
  persisted.attempts = attempts.length > 0 ? attempts : undefined;
  for (const signature of transient.acceptedAt.keys())
    if (!wanted.has(signature)) transient.acceptedAt.delete(signature);
  // A step that is still wanted, even if it is held back, may be one whose reply was lost, and which a read does not show yet.
  if (attempts.length === 0 && plan.steps.length + plan.held.length === 0) transient.unconfirmedUntil = 0;
}

/** Drift that comes back after a converged read is another writer's doing. It is still repaired, but reported. */
function noteRepair({ transient, runtime, object }: Pass, step: Step): void {
  const now = runtime.clock.now();
  const span = CONTEST_MEMORY * runtime.settings.sweepIntervalMs;
  for (const [signature, at] of transient.repairedAt) if (at + span < now) transient.repairedAt.delete(signature);
  if (transient.repairedAt.has(signatureOf(step))) {
    const message = `Something keeps changing this resource in AWS: had to ${step.description} again. Stop the other writer, or put its change in Git.`;
    if (transient.contested?.message !== message || transient.contested.until < now) {
      runtime.events.record(object, { type: 'Warning', reason: 'Contested', message });
    }
    transient.contested = { message, until: now + span };
  }
  transient.repairedAt.set(signatureOf(step), now);
}
