import { ANNOTATION } from '../../core/directives.ts';
import type { Block, Step } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { digest, listed, sameValue } from '../../core/values.ts';
import { AwsError, requestIdOf } from '../../aws/errors.ts';
import { backoff } from '../../aws/clock.ts';
import type { KubeObject } from '../../kube/api.ts';
import { serves } from '../shards/assignment.ts';
import { breakerBlock, noteAccepted, noteUnconfirmed } from './breaker.ts';
import { blockFor } from './failures.ts';
import { announceChange, noteChange, noteUnansweredChange } from './history.ts';
import { writeStatus } from './object-writes.ts';
import { isDeleting } from './objects.ts';
import { isDrift, Superseded, type Pass, type PlacedPass } from './pass.ts';

/** In retry bases: the first and longest wait before a refused call is sent again. */
const BACKOFF = { waiting: [1, 30], stalled: [10, 300] } as const;
const MOST_REFUSALS_KEPT = 20;

export type Reply = { output: object } | { error: AwsError; sent: boolean };

export interface Progress {
  accepted: Step[];
  blocks: Block[];
  /** AWS has changed, or was not as we thought, so the plan is out of date. */
  needsRead: boolean;
}

/** Whether two copies of an object ask for the same. Our own annotation and the status do not count. */
export function asksTheSame({ metadata: a }: KubeObject, { metadata: b }: KubeObject): boolean {
  const asked = ({ uid, generation, deletionTimestamp, labels, annotations }: typeof a): unknown => [
    uid,
    generation,
    deletionTimestamp,
    labels,
    { ...annotations, [ANNOTATION.createIntent]: undefined },
  ];
  return sameValue(asked(a), asked(b));
}

/** A write may wait long for its turn, so whether it is still wanted is asked at the last moment. */
export function assertStillWanted({ runtime, store, name, found, orderedBy }: Pass): void {
  const latest = store.get(name);
  if (!latest || !asksTheSame(latest, found)) throw new Superseded('the object changed');
  if (!serves(runtime.settings.shards, latest)) throw new Superseded('another shard has the object');
  if (orderedBy !== undefined && orderedBy !== runtime.commits.versionFor(found))
    throw new Superseded('another commit has begun');
  if (runtime.signal.aborted || runtime.mayWrite?.() === false || runtime.settings.mode === 'paused') {
    throw new Superseded('the controller may not write');
  }
}

export function driftBlock(pass: Pass, steps: readonly Step[]): Block | undefined {
  if (pass.runtime.settings.mode !== 'report-drift' || !isDrift(pass)) return undefined;
  const repairs = listed(steps.map((step) => step.description));
  const remedy = "Put the change in Git, undo it in AWS, or set the controller's mode to enforce.";
  return { reason: 'DriftDetected', message: `AWS has drifted. A repair would ${repairs}. ${remedy}` };
}

/** Sends the steps in order. One that fails holds back the rest of its lane. */
export async function performSteps(pass: PlacedPass, steps: readonly Step[]): Promise<Progress> {
  const progress: Progress = { accepted: [], blocks: [], needsRead: false };
  const closed = new Set<string | undefined>();
  for (const step of steps) {
    if (closed.has(step.lane)) continue;
    const block = breakerBlock(pass, step) ?? (await attempt(pass, step, progress));
    if (block) {
      progress.blocks.push(block);
      closed.add(step.lane);
    } else if (step.settles) break;
  }
  return progress;
}

async function attempt(pass: PlacedPass, step: Step, progress: Progress): Promise<Block | undefined> {
  const reply = await send(pass, step, { key: digest([step.operation, step.input]) });
  if ('error' in reply) {
    progress.needsRead ||= reply.sent && ['duplicate', 'not-found', 'concurrent'].includes(reply.error.failure);
    const block = blockFor(reply.error, step);
    if (step.abandons && reply.error.isLasting) {
      // Saved before the change is undone, or a process that died meanwhile would begin it again.
      const abandoned = { change: step.abandons, message: block.message };
      const { status } = pass.object;
      pass.persisted.abandoned = abandoned;
      await writeStatus(pass, { ...status, ackord: { ...status?.ackord, abandoned } });
      // Undoing the change may need the very call that was refused, such as a start.
      pass.transient.refusals.clear();
      progress.needsRead = true;
    }
    return block;
  }
  noteAccepted(pass, step);
  progress.accepted.push(step);
  progress.needsRead = true;
  return undefined;
}

/** Sends one write and records it, unless AWS refused the call with this `key` too lately to ask again. */
export async function send(
  pass: PlacedPass,
  step: Step,
  { key, beforeSend }: { key: string; beforeSend?: () => Promise<void> },
): Promise<Reply> {
  const { adapter, aws, transient, runtime } = pass;
  const refusal = transient.refusals.get(key);
  if (refusal && runtime.clock.now() < refusal.retryAt) return { error: refusal.error, sent: false };
  const guard = async (): Promise<void> => {
    assertStillWanted(pass);
    if (!beforeSend) return;
    await beforeSend();
    if (runtime.mayWrite?.() === false) throw new Superseded('the controller may not write');
  };
  announceChange(pass, step);
  try {
    const output = await (adapter.perform ? adapter.perform(aws, step, guard) : aws.write(step, guard));
    transient.refusals.delete(key);
    report(pass, step, requestIdOf(output));
    noteChange(pass, step, { cause: causeOf(pass), requestId: requestIdOf(output) });
    return { output };
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    noteRefusal(pass, key, error);
    if (error.outcomeUnknown) {
      noteUnconfirmed(pass);
      noteUnansweredChange(pass, step, error.requestId);
    }
    report(pass, step, error.requestId, error);
    return { error, sent: true };
  }
}

function noteRefusal({ transient, runtime: { clock, settings } }: Pass, key: string, error: AwsError): void {
  const count = transient.refusals.get(key)?.count ?? 0;
  const [first, longest] = BACKOFF[SEVERITY_OF[blockFor(error).reason] === 'waiting' ? 'waiting' : 'stalled'];
  const retryAt = clock.now() + backoff(clock, count, first * settings.retryBaseMs, longest * settings.retryBaseMs);
  if (transient.refusals.size >= MOST_REFUSALS_KEPT)
    transient.refusals.delete([...transient.refusals.keys()][0] as string);
  transient.refusals.set(key, { error, count: count + 1, retryAt });
}

function causeOf(pass: Pass): string {
  if (isDeleting(pass.found)) return 'deletion';
  return `${isDrift(pass) ? 'drift from ' : ''}generation ${pass.found.metadata.generation}`;
}

function report(pass: Pass, { operation, description }: Step, requestId: string | undefined, error?: AwsError): void {
  const cause = causeOf(pass);
  const result = error ? ` failed with ${error.code}` : '';
  const message = `${operation}${result}: ${description} (cause: ${cause}; request id: ${requestId ?? 'none'})`;
  pass.runtime.events.record(pass.object, {
    type: error ? 'Warning' : 'Normal',
    reason: error ? 'AwsWriteFailed' : 'AwsWrite',
    message,
  });
  pass.log[error ? 'warn' : 'info'](
    { operation, description, cause, requestId, code: error?.code },
    error ? 'aws write failed' : 'aws write',
  );
}
