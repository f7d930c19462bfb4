import type { FieldExportSpec } from '../core/common-kinds.ts';
import { finalizerOf } from '../core/kind.ts';
import { SEVERITY_OF, type Reason, type Severity } from '../core/reasons.ts';
import { DEFAULT_SHARD, SHARD_LABEL } from '../core/shards.ts';
import type { Condition } from '../core/status.ts';
import type { KubeObject } from '../kube/api.ts';
import type { OwnReason } from './remedies.ts';
import { FIELD_EXPORT, OUR_TYPES, type ObjectType } from './types.ts';

/** The same limits as in health.lua, so that both call an object stuck at the same time. */
const UNSEEN_LIMIT_MS = 10 * 60_000;
const SILENCE_LIMIT_MS = 5 * 60_000;

const SYNCED = 'ACK.ResourceSynced';

/** Why an object is not synced. */
export interface Trouble {
  state: Severity | 'unknown';
  reason: string;
  message: string;
  since?: string;
  /** It would stay though everything that it waits for were synced. */
  isOwn: boolean;
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

export function ownTrouble(reason: OwnReason, state: Trouble['state'], message: string, since?: string): Trouble {
  return { state, reason, message, since, isOwn: true };
}

/** Every ACK controller serves the FieldExports of its own kinds. */
export function isOurs(type: ObjectType, object: KubeObject): boolean {
  if (type !== FIELD_EXPORT) return type.kind !== undefined;
  const group = (object.spec as FieldExportSpec | undefined)?.from.resource.group;
  return isObserved(type, object) || OUR_TYPES.some((one) => one.kind && one.group === group);
}

/** Whether the status describes this version of the object. */
export function isObserved(type: ObjectType, object: KubeObject): boolean {
  const observed =
    type === FIELD_EXPORT ? Number(conditionOf(object, 'Observed')?.message) : object.status?.observedGeneration;
  return observed === object.metadata.generation;
}

/** Undefined for an object that is synced. */
export function troubleOf(type: ObjectType, object: KubeObject, now: number): Trouble | undefined {
  if (!isOurs(type, object)) return foreignTrouble(object);
  const { deletionTimestamp, finalizers = [] } = object.metadata;
  const ours = type.kind ? finalizerOf(type.kind) : `finalizers.${type.group}/${type.name}`;
  if (deletionTimestamp && !finalizers.includes(ours)) {
    const message = `ackord has let go of it. Its deletion waits for ${finalizers.join(', ') || 'Kubernetes'}.`;
    return ownTrouble('HeldByFinalizer', stateAfter(deletionTimestamp, now), message, deletionTimestamp);
  }
  const synced = conditionOf(object, SYNCED);
  const isSynced = synced?.status === 'True';
  if (!synced || !isObserved(type, object) || (isSynced && deletionTimestamp)) return unobserved(object, now);
  return handedOver(object, now) ?? (isSynced ? undefined : reported(object, synced, now));
}

/** Its conditions are still those of the shard that has given it away. */
function handedOver({ status }: KubeObject, now: number): Trouble | undefined {
  const { handedOverAt, shard = DEFAULT_SHARD } = status?.ackord ?? {};
  if (!handedOverAt) return undefined;
  const message = `It was handed to shard ${shard}, which has not reported on it yet.`;
  return ownTrouble('NotObserved', stateAfter(handedOverAt, now), message, handedOverAt);
}

function reported(object: KubeObject, synced: Condition, now: number): Trouble {
  const { reason = 'Unknown', message = '', lastTransitionTime: since } = synced;
  const isStalled = conditionOf(object, 'Stalled')?.status === 'True';
  const severity = (SEVERITY_OF[reason as Reason] as Severity | undefined) ?? (isStalled ? 'stalled' : 'waiting');
  const deadline = deadlineOf(object);
  if (!isStalled && deadline && now > Date.parse(deadline) + SILENCE_LIMIT_MS) {
    const silence = `Its deadline passed at ${deadline} with no word from the controller.${noteOnShard(object)} The last was ${reason}: ${message}`;
    return ownTrouble('ControllerSilent', 'stalled', silence, since);
  }
  const state = severity === 'waiting' && isStalled ? 'stalled' : severity;
  return { state, reason, message, since, isOwn: severity !== 'waiting' && reason !== 'ProgressDeadlineExceeded' };
}

function deadlineOf(object: KubeObject): string | undefined {
  return object.status?.ackord?.waitingUntil ?? conditionOf(object, 'Deadline')?.message;
}

/** The conditions of another generation say nothing of this one, whether good or bad. */
function unobserved(object: KubeObject, now: number): Trouble {
  const { metadata, status } = object;
  const { managedFields = [] } = metadata as { managedFields?: { time?: string }[] };
  const times = [metadata.creationTimestamp, metadata.deletionTimestamp, ...managedFields.map(({ time }) => time)];
  const since = times
    .filter((time) => time !== undefined)
    .sort()
    .at(-1);
  const edit = status?.conditions ? `generation ${metadata.generation}` : 'it';
  const message = `No ackord controller has reported on ${metadata.deletionTimestamp ? 'its deletion' : edit} yet.${noteOnShard(object)}`;
  return ownTrouble('NotObserved', stateAfter(since, now), message, since);
}

/** The label counts only until a controller has answered, as it may name no shard. */
function noteOnShard({ kind, metadata, status }: KubeObject): string {
  const labelCounts = kind !== FIELD_EXPORT.name && !status?.conditions;
  const shard = status?.ackord?.shard ?? (labelCounts ? metadata.labels?.[SHARD_LABEL] : undefined);
  return shard ? ` Its shard is ${shard}.` : '';
}

function stateAfter(since: string | undefined, now: number): Severity {
  return since && now > Date.parse(since) + UNSEEN_LIMIT_MS ? 'stalled' : 'waiting';
}

/** ACK's own controllers record no generation, and put their errors in other conditions. */
function foreignTrouble(object: KubeObject): Trouble | undefined {
  const synced = conditionOf(object, SYNCED);
  if (synced?.status === 'True' && !object.metadata.deletionTimestamp) return undefined;
  const [terminal, recoverable] = ['ACK.Terminal', 'ACK.Recoverable']
    .map((type) => conditionOf(object, type))
    .map((condition) => (condition?.status === 'True' ? condition : undefined));
  const { message = 'It is not synced.', lastTransitionTime } = terminal ?? recoverable ?? synced ?? {};
  return ownTrouble('OtherController', terminal ? 'terminal' : 'waiting', message, lastTransitionTime);
}
