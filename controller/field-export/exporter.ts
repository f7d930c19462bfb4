import { COMMON_GROUP, type FieldExportSpec } from '../../core/common-kinds.ts';
import { displayName, type ObjectName } from '../../core/identity.ts';
import { API_VERSION, groupOf } from '../../core/kind.ts';
import { isBlock, type Block } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { compact, digest, sameValue } from '../../core/values.ts';
import { timestamp } from '../../core/timestamp.ts';
import { backoff } from '../../aws/clock.ts';
import { convergenceConditions } from '../engine/conditions.ts';
import { conditionOf, isDeleting, isSynced, keyOf, nameOf, nameOfKey, SYNCED } from '../engine/objects.ts';
import type { Runtime } from '../engine/pass.ts';
import { Queue } from '../engine/queue.ts';
import { hasStatus, type KubeObject } from '../../kube/api.ts';
import { Store } from '../kube/store.ts';
import { deliver } from './deliver.ts';
import type { Answer } from './jq-worker.ts';
import { Jq } from './jq.ts';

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
    const { watchNamespaces, labelSelector, retryBaseMs } = settings;
    this.#runtime = runtime;
    this.#queue = new Queue({ clock, signal, concurrency: 4, laneOf: () => '', work: (key) => this.#work(key) });
    this.#store = new Store(FIELD_EXPORTS, {
      ...runtime,
      retryBaseMs,
      selections: (watchNamespaces.length > 0 ? watchNamespaces : [undefined]).map((namespace) => ({
        namespace,
        labelSelector,
      })),
      onChange: (current, previous) => {
        // A status of our own changes neither.
        const asked = (one?: KubeObject): unknown => [one?.metadata.uid, one?.metadata.generation];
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
    const source = one && this.#sourceOf(one);
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.delete(key);
    if (!one?.spec || !source) return void this.#answers.delete(key);
    let isWaiting = true;
    try {
      if (isDeleting(one)) return await this.#release(one);
      const block = await this.#export(one, one.spec, source);
      await this.#report(one, block);
      isWaiting = block !== undefined && SEVERITY_OF[block.reason] === 'waiting';
    } catch (error) {
      if (!hasStatus(error, 404, 409)) log.warn({ ...nameOf(one), error: String(error) }, 'export failed');
    }
    // Targets are not watched, as that would take the right to list Secrets. So each export is looked at again.
    if (isWaiting) this.#failures.set(key, failures + 1);
    this.#queue.addAfter(
      key,
      isWaiting ? backoff(clock, failures, settings.retryBaseMs, settings.sweepIntervalMs) : settings.sweepIntervalMs,
    );
  }

  async #export(one: FieldExport, { from, to }: FieldExportSpec, name: ObjectName): Promise<Block | undefined> {
    const { catalog, settings } = this.#runtime;
    if (settings.mode === 'paused') return { reason: 'Paused', message: 'The controller is paused for all objects.' };
    const source = catalog.get(name);
    if (!source) return { reason: 'ReferenceNotFound', message: `${displayName(name)} does not exist.` };
    if (!isSynced(source))
      return { reason: 'ReferenceNotReady', message: `Waiting for ${displayName(name)} to be synced.` };

    const key = keyOf(nameOf(one));
    const asked = digest([from.path, source.metadata.uid, source.metadata.resourceVersion]);
    const known = this.#answers.get(key);
    const answer = known?.asked === asked ? known.answer : await this.#jq.ask({ input: source, query: from.path });
    this.#answers.set(key, { asked, answer });
    const result = valueOf(answer);
    return isBlock(result) ? result : deliver(this.#runtime, one.metadata, to, result.value);
  }

  async #report(one: FieldExport, block: Block | undefined): Promise<void> {
    const { clock, events, kube } = this.#runtime;
    const conditions = convergenceConditions(block).map((condition) => {
      const earlier = conditionOf(one, condition.type);
      const since = earlier?.status === condition.status ? earlier.lastTransitionTime : undefined;
      return compact({ ...condition, lastTransitionTime: since ?? timestamp(clock.now()) });
    });
    if (sameValue(conditions, one.status?.conditions)) return;
    this.#store.remember(await kube.replace(FIELD_EXPORTS, { ...one, status: { conditions } }, 'status'));
    const { reason, message } = block ?? { reason: 'Synced', message: 'The value is exported.' };
    const isTrouble = conditions.some(({ type }) => type === 'Stalled');
    if (reason !== conditionOf(one, SYNCED)?.reason)
      events.record(one, { type: isTrouble ? 'Warning' : 'Normal', reason, message });
  }

  async #release({ metadata }: FieldExport): Promise<void> {
    if (!metadata.finalizers?.includes(FINALIZER)) return;
    const finalizers = metadata.finalizers.filter((finalizer) => finalizer !== FINALIZER);
    await this.#runtime.kube.patch(FIELD_EXPORTS, metadata, {
      metadata: { finalizers, resourceVersion: metadata.resourceVersion },
    });
  }
}

function valueOf(answer: Answer): { value: string } | Block {
  const invalid = (why: string): Block => ({ reason: 'InvalidSpec', message: `spec.from.path ${why}` });
  if ('error' in answer) return invalid(`could not be evaluated: ${answer.error}`);
  const value: unknown = JSON.parse(answer.json.split('\n')[0] || 'null');
  if (value === null) return invalid('finds no value in the source. Check its spelling.');
  if (typeof value === 'object') return invalid('gives a list or an object. Pick one value, or end it with | tojson.');
  return { value: String(value as string | number | boolean) };
}
