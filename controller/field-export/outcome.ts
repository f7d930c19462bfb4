import { ANNOTATION } from '../../core/directives.ts';
import { formatDuration, parseDuration } from '../../core/duration.ts';
import type { Block } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import type { Condition } from '../../core/status.ts';
import { timestamp } from '../../core/timestamp.ts';
import { compact } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import { convergenceConditions } from '../engine/conditions.ts';
import { conditionOf, SYNCED } from '../engine/objects.ts';

/** What keeps a value from being exported. `lacks` names the end of the export that a later wave may yet bring. */
export type ExportBlock = Block & { lacks?: 'source' | 'target' };

/** The CRD is shared with ACK and has no `observedGeneration`, so this condition's message holds it. */
const OBSERVED = 'Observed';

function isObserved(one: KubeObject): boolean {
  return conditionOf(one, OBSERVED)?.message === String(one.metadata.generation);
}

export function isExported(one: KubeObject): boolean {
  return isObserved(one) && conditionOf(one, SYNCED)?.status === 'True';
}

/** The conditions of an export, and the time left until they change for its progress deadline. */
export function outcomeOf(
  one: KubeObject,
  block: ExportBlock | undefined,
  now: number,
  defaultDeadlineMs: number,
): { conditions: Condition[]; msToDeadline: number } {
  const { annotations = {}, generation } = one.metadata;
  const sinceWhen = (type: string, status: string): string => {
    const earlier = isObserved(one) ? conditionOf(one, type) : undefined;
    return (earlier?.status === status && earlier.lastTransitionTime) || timestamp(now);
  };
  const later = annotations[ANNOTATION.waitsForLaterWave]?.split(',').map((end) => end.trim()) ?? [];
  const isDeferred = block?.lacks !== undefined && later.includes(block.lacks);
  const isTimed = block && !isDeferred && ['waiting', 'paused'].includes(SEVERITY_OF[block.reason]);
  const deadlineMs = parseDuration(annotations[ANNOTATION.progressDeadline] ?? '') ?? defaultDeadlineMs;
  const until = isTimed ? Date.parse(sinceWhen(SYNCED, 'False')) + deadlineMs : Infinity;
  const msToDeadline = until - now;

  const conditions: Condition[] = [
    ...convergenceConditions(block && msToDeadline <= 0 ? overdue(block, deadlineMs) : block),
    ...(isDeferred ? [{ type: 'Deferred', status: 'True', reason: 'LaterWave' }] : []),
    ...deadlineConditions(until),
    { type: OBSERVED, status: 'True', reason: 'Generation', message: String(generation) },
  ];
  return {
    conditions: conditions.map((each) => compact({ ...each, lastTransitionTime: sinceWhen(each.type, each.status) })),
    msToDeadline: msToDeadline > 0 ? msToDeadline : Infinity,
  };
}

/** With this, health.lua ends the wait even if the controller dies meanwhile. */
function deadlineConditions(until: number): Condition[] {
  return until < Infinity ? [{ type: 'Deadline', status: 'True', reason: 'Waiting', message: timestamp(until) }] : [];
}

function overdue({ reason, message, lacks }: ExportBlock, deadlineMs: number): Block {
  const advice = lacks
    ? ` If a later sync wave brings it, annotate this export with ${ANNOTATION.waitsForLaterWave}: ${lacks}.`
    : '';
  return {
    reason: 'ProgressDeadlineExceeded',
    message: `No export within ${formatDuration(deadlineMs)}. ${reason}: ${message}${advice}`,
  };
}
