import { COMMON_GROUP, type FieldExportSpec } from '../../core/common-kinds.ts';
import { displayName, type ObjectName } from '../../core/identity.ts';
import { API_VERSION, groupOf } from '../../core/kind.ts';
import { kinds } from '../../core/kinds.ts';
import { isBlock, type Block } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import type { Condition } from '../../core/status.ts';
import { digest, sameValue, show } from '../../core/values.ts';
import { backoff } from '../../aws/clock.ts';
import { conditionOf, isDeleting, isSynced, keyOf, nameOf, nameOfKey, SYNCED } from '../engine/objects.ts';
import { isPausedWithNoEdit } from '../engine/unapplied.ts';
import type { Runtime } from '../engine/pass.ts';
import { Queue } from '../engine/queue.ts';
import { namespacesToWatch } from '../engine/settings.ts';
import { hasStatus, type KubeObject } from '../../kube/api.ts';
import { Store } from '../kube/store.ts';
import { deliver } from './deliver.ts';
import type { Answer } from './jq-worker.ts';
import { Jq } from './jq.ts';
import { isExported, outcomeOf, type ExportBlock } from './outcome.ts';

export const FIELD_EXPORTS = { apiVersion: `${COMMON_GROUP}/${API_VERSION}`, plural: 'fieldexports' };

/** ACK adds it. An export leaves its key behind, so we only ever remove it. */
const FINALIZER = `finalizers.${COMMON_GROUP}/FieldExport`;

interface FieldExport extends KubeObject {
  spec?: FieldExportSpec;
}

/** Keeps the FieldExports whose source is a kind of ours. Other ACK controllers serve the rest. */
export class Exporter {
  readonly #runtime: Runtime;
  readonly #store: Store<FieldExport>;
  readonly #queue: Queue;
  readonly #jq = new Jq();
  /** By export, so that a sweep over unchanged objects runs no query. */
  readonly #answers = new Map<string, { asked: string; answer: Answer }>();
  readonly #failures = new Map<string, number>();

  constructor(runtime: Runtime) {
    const { settings, clock, signal } = runtime;
    const { labelSelector, retryBaseMs } = settings;
    this.#runtime = runtime;
    this.#queue = new Queue({ clock, signal, concurrency: 4, laneOf: () => '', work: (key) => this.#work(key) });
    this.#store = new Store(FIELD_EXPORTS, {
      ...runtime,
      retryBaseMs,
      selections: namespacesToWatch(runtime.settings).map((namespace) => ({
        namespace,
        labelSelector,
      })),
      onChange: (current, previous) => {
        // A status of our own changes none of these.
        const asked = (one?: KubeObject): unknown => [
          one?.metadata.uid,
          one?.metadata.generation,
          one?.metadata.annotations,
        ];
        if (!sameValue(asked(current), asked(previous)))
          this.#queue.add(keyOf(nameOf((current ?? previous) as KubeObject)), 'urgent');
      },
    });
  }

  /** Call it once the engine has listed its objects. */
  start(): Promise<void> {
    return this.#store.start(this.#runtime.signal);
  }

  onSourceChange(source: KubeObject): void {
    const changed = keyOf(nameOf(source));
    for (const one of this.#store.values()) {
      const name = this.#sourceOf(one);
      if (name && keyOf(name) === changed) this.#queue.add(keyOf(nameOf(one)), 'urgent');
    }
  }

  #sourceOf({ metadata: { namespace = '' }, spec }: FieldExport): ObjectName | undefined {
    const { group, kind: name = '', name: objectName = '' } = spec?.from.resource ?? {};
    const kind = this.#runtime.catalog.kinds.get(name)?.adapter.kind;
    return kind && groupOf(kind) === group ? { kind: name, namespace, name: objectName } : undefined;
  }

  async #work(key: string): Promise<void> {
    const { clock, log, settings } = this.#runtime;
    const one = this.#store.get(nameOfKey(key));
    const source = one?.spec && (this.#sourceOf(one) ?? unknownSource(one.spec));
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.delete(key);
    if (!one?.spec || !source) return void this.#answers.delete(key);
    let isWaiting = true;
    let msToDeadline = Infinity;
    try {
      if (isDeleting(one)) return await this.#release(one);
      const block = isBlock(source) ? source : await this.#export(one, one.spec, source);
      const outcome = outcomeOf(one, block, clock.now(), settings.progressDeadlineMs);
      await this.#report(one, outcome.conditions);
      isWaiting = block !== undefined && SEVERITY_OF[block.reason] === 'waiting';
      msToDeadline = outcome.msToDeadline;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) log.warn({ ...nameOf(one), error: String(error) }, 'export failed');
    }
    // Targets are not watched, as that would take the right to list Secrets. So each export is looked at again.
    if (isWaiting) this.#failures.set(key, failures + 1);
    const { retryBaseMs, sweepIntervalMs } = settings;
    const delayMs = isWaiting ? backoff(clock, failures, retryBaseMs, sweepIntervalMs) : sweepIntervalMs;
    this.#queue.addAfter(key, Math.min(delayMs, msToDeadline));
  }

  async #export(one: FieldExport, { from, to }: FieldExportSpec, name: ObjectName): Promise<ExportBlock | undefined> {
    const { catalog, settings } = this.#runtime;
    if (settings.mode === 'paused')
      return isExported(one) ? undefined : { reason: 'Paused', message: 'The controller is paused for all objects.' };
    const source = catalog.get(name);
    const lacks = 'source';
    if (!source) return { reason: 'ReferenceNotFound', message: `${displayName(name)} does not exist.`, lacks };
    if (!isSynced(source) && !isPausedWithNoEdit(source))
      return { reason: 'ReferenceNotReady', message: `Waiting for ${displayName(name)} to be synced.`, lacks };

    const key = keyOf(nameOf(one));
    const asked = digest([from.path, source.metadata.uid, source.metadata.resourceVersion]);
    const known = this.#answers.get(key);
    const answer = known?.asked === asked ? known.answer : await this.#jq.ask({ input: source, query: from.path });
    this.#answers.set(key, { asked, answer });
    const result = valueOf(answer);
    return isBlock(result) ? result : deliver(this.#runtime, one.metadata, to, result.value);
  }

  async #report(one: FieldExport, conditions: Condition[]): Promise<void> {
    const { events, kube } = this.#runtime;
    if (sameValue(conditions, one.status?.conditions)) return;
    const reported = { ...one, status: { conditions } };
    this.#store.remember(await kube.replace(FIELD_EXPORTS, reported, 'status'));
    const { reason = '', message = 'The value is exported.' } = conditionOf(reported, SYNCED) as Condition;
    if (reason !== conditionOf(one, SYNCED)?.reason)
      events.record(one, { type: conditionOf(reported, 'Stalled') ? 'Warning' : 'Normal', reason, message });
  }

  async #release({ metadata }: FieldExport): Promise<void> {
    if (!metadata.finalizers?.includes(FINALIZER)) return;
    const finalizers = metadata.finalizers.filter((finalizer) => finalizer !== FINALIZER);
    await this.#runtime.kube.patch(FIELD_EXPORTS, metadata, {
      metadata: { finalizers, resourceVersion: metadata.resourceVersion },
    });
  }
}

/** A source that no controller serves. Undefined for one that another may serve. */
function unknownSource({ from: { resource } }: FieldExportSpec): Block | undefined {
  const ofGroup = kinds.filter((kind) => groupOf(kind) === resource.group);
  const mayExist =
    ofGroup.length > 0
      ? ofGroup.some(({ name }) => name === resource.kind)
      : resource.group.endsWith(`.${COMMON_GROUP}`);
  if (mayExist) return undefined;
  const message = `spec.from.resource: ACK has no kind ${show(resource.kind)} in the group ${show(resource.group)}.`;
  return { reason: 'InvalidSpec', message };
}

function valueOf(answer: Answer): { value: string } | Block {
  const invalid = (why: string): Block => ({ reason: 'InvalidSpec', message: `spec.from.path ${why}` });
  if ('error' in answer) return invalid(`could not be evaluated: ${answer.error}`);
  const value: unknown = JSON.parse(answer.json.split('\n')[0] || 'null');
  if (value === null) return invalid('finds no value in the source. Check its spelling.');
  if (typeof value === 'object') return invalid('gives a list or an object. Pick one value, or end it with | tojson.');
  return { value: String(value as string | number | boolean) };
}
