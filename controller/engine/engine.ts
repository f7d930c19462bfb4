import { ANNOTATION } from '../../core/directives.ts';
import type { Kind } from '../../core/kind.ts';
import type { KubeObject } from '../../kube/api.ts';
import { EventRecorder } from '../kube/events.ts';
import { Commits } from '../order/commits.ts';
import { Waiters } from '../order/waiters.ts';
import { isSharded, serves } from '../shards/assignment.ts';
import { handOver, isChangingHands } from '../shards/hand-over.ts';
import { noteReferencesOf } from '../shards/other-shards.ts';
import { noteReplacedSpec } from './applied.ts';
import { Catalog, type OnChange, type WatchedKind } from './catalog.ts';
import type { Environment } from './environment.ts';
import { WindowEnds } from './keep-window.ts';
import { idOf, isDeleting, isSynced, keyOf, nameOf, nameOfKey } from './objects.ts';
import { beginPass, type Runtime } from './pass.ts';
import { asksTheSame } from './perform.ts';
import { Queue, type Priority } from './queue.ts';
import { reconcile } from './reconcile.ts';
import { Sweeper } from './sweep.ts';

export function runtimeOf(
  environment: Environment,
  onChange?: OnChange,
  onCommit?: (application: string) => void,
): Runtime {
  const catalog = new Catalog(environment, onChange);
  return {
    ...environment,
    catalog,
    commits: new Commits(environment, catalog, onCommit),
    lastEditAt: -Infinity,
    revision: 0,
    events: new EventRecorder(environment),
    transient: new Map(),
    beingTaken: new Set(),
    replacedSpecs: new Map(),
    startedAt: environment.clock.now(),
    deletionsThisSweep: 0,
  };
}

/** The lifecycle of every kind: decides when each object gets a pass. */
export class Engine {
  readonly runtime: Runtime;
  readonly #queue: Queue;
  readonly #waiters = new Waiters();
  readonly #windowEnds: WindowEnds;
  #isStarted = false;

  constructor(environment: Environment) {
    const { clock, signal, settings } = environment;
    this.runtime = runtimeOf(
      environment,
      (kind, current, previous) => this.#onChange(kind, current, previous),
      (application) => this.wake((object) => Commits.isOf(object, application) && !isSynced(object), 'urgent'),
    );
    this.#queue = new Queue({
      clock,
      signal,
      concurrency: settings.concurrency,
      laneOf: (key) => this.#laneOf(key),
      work: (key) => this.#work(key),
    });
    this.#windowEnds = new WindowEnds(environment, (key) =>
      this.#hurry([this.runtime.catalog.get(nameOfKey(key)) ?? []].flat()),
    );
  }

  get queueDepth(): number {
    return this.#queue.depth;
  }

  /** Resolves once every kind is listed. The engine then runs until the environment's signal aborts. */
  async start(): Promise<void> {
    const { catalog, commits, settings, signal } = this.runtime;
    const kinds = [...catalog.kinds.values()];
    // No pass may run before all are listed: it would take an object that is not loaded yet for one that is gone.
    await Promise.all([commits.start(), ...kinds.map(({ store }) => store.start(signal))]);
    this.#isStarted = true;
    this.wake((object) => !isSynced(object) || !serves(settings.shards, object));
    for (const { object } of catalog.all()) this.#windowEnds.follow(object, undefined);
    const sweeper = new Sweeper(this.runtime, this.#queue);
    for (const watched of kinds) void sweeper.run(watched);
    void this.#renewDeletionCap();
  }

  /** Queues a pass for some objects, as when configuration that applies to them has changed. */
  wake(applies: (object: KubeObject) => boolean, priority: Priority = 'routine'): void {
    this.runtime.revision += 1;
    if (!this.#isStarted) return;
    for (const { object } of this.runtime.catalog.all()) if (applies(object)) this.#enqueue(object, priority);
  }

  /** After the signal has aborted: resolves once the writes that were under way have been recorded. */
  async stopped(): Promise<void> {
    await this.#queue.drain();
    await this.runtime.events.flush();
  }

  async #renewDeletionCap(): Promise<void> {
    const { clock, settings, signal } = this.runtime;
    while (!signal.aborted) {
      // Shards divide the cap anew for each sweep, so their counts must start again together.
      const past = isSharded(settings.shards) ? clock.now() % settings.sweepIntervalMs : 0;
      await clock.sleep(settings.sweepIntervalMs - past, signal);
      this.runtime.deletionsThisSweep = 0;
    }
  }

  #laneOf(key: string): string {
    const name = nameOfKey(key);
    const object = this.runtime.catalog.get(name);
    const { ownerAccountID = '', region } = object?.status?.ackResourceMetadata ?? {};
    return `${name.kind} ${ownerAccountID} ${region ?? object?.metadata.annotations?.[ANNOTATION.region]}`;
  }

  async #work(key: string): Promise<void> {
    const { catalog, log, settings } = this.runtime;
    const name = nameOfKey(key);
    const [watched, object] = [catalog.kinds.get(name.kind), catalog.get(name)];
    if (!watched || !object) return;
    try {
      const delayMs = await (serves(settings.shards, object)
        ? this.#reconcile(key, watched, object)
        : handOver(this.runtime, watched, object));
      if (delayMs !== undefined) this.#queue.addAfter(key, delayMs);
    } catch (error) {
      log.error({ ...name, err: error }, 'unexpected error');
      this.#queue.addAfter(key, settings.sweepIntervalMs);
    }
  }

  #reconcile(key: string, watched: WatchedKind, object: KubeObject): Promise<number | undefined> {
    const pass = beginPass(this.runtime, watched, object);
    this.runtime.transient.set(key, pass.transient);
    return reconcile(pass);
  }

  #onChange(kind: Kind, current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const { catalog, observer } = this.runtime;
    this.runtime.revision += 1;
    observer?.onObjectChange?.(kind, current, previous);
    const waiters = this.#waiters.afterChange(current, previous, catalog);
    noteReplacedSpec(this.runtime, kind, current, previous);
    if (current) this.#followShard(kind, current, previous);
    if (!this.#isStarted) return;
    this.#windowEnds.follow(current, previous);
    this.#hurry(waiters.flatMap((key) => catalog.get(nameOfKey(key)) ?? []));
    this.#queueAffected(kind, current, previous);
  }

  #followShard(kind: Kind, current: KubeObject, previous: KubeObject | undefined): void {
    const {
      settings: { shards },
      transient,
    } = this.runtime;
    const isServed = serves(shards, current);
    // What this shard remembers of an object that another has now would be taken for a pass that is still under way.
    if (!this.#hasPartIn(current)) transient.delete(keyOf(nameOf(current)));
    const isEdit = !previous || !asksTheSame(current, previous);
    if (!isServed && isEdit) noteReferencesOf(this.runtime, kind, current);
    if (this.#isStarted && previous && !(isServed && serves(shards, previous))) this.#enqueue(current, 'urgent');
  }

  #queueAffected(kind: Kind, current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const { catalog, transient, clock } = this.runtime;
    const object = (current ?? previous) as KubeObject;
    const isEdit = !current || !previous || !asksTheSame(current, previous);
    const hasNewId = idOf(kind, current) !== idOf(kind, previous);
    if (!current) transient.delete(keyOf(nameOf(object)));
    else if (isEdit || lostStatus(current, previous)) this.#hurry([current]);
    if (isEdit && current) this.runtime.lastEditAt = clock.now();
    if (isEdit || hasNewId) this.#hurry(catalog.movePartnersOf(object));
    if (!hasNewId && stageOf(current) === stageOf(previous)) return;
    // A converged referrer cares about its target's id, but not about its readiness.
    this.#hurry(catalog.referrersOf(nameOf(object)).filter((referrer) => hasNewId || !isSynced(referrer)));
    if (!current) this.#hurry(catalog.targetsOf(nameOf(object)).filter(isDeleting));
  }

  #hurry(objects: readonly KubeObject[]): void {
    for (const object of objects) this.#enqueue(object, 'urgent');
  }

  #enqueue(object: KubeObject, priority: Priority): void {
    if (this.#hasPartIn(object)) this.#queue.add(keyOf(nameOf(object)), priority);
  }

  #hasPartIn(object: KubeObject): boolean {
    const { catalog, settings } = this.runtime;
    const watched = catalog.kinds.get(object.kind) as WatchedKind;
    return serves(settings.shards, object) || isChangingHands(this.runtime, watched, object);
  }
}

function lostStatus(current: KubeObject, previous: KubeObject): boolean {
  return (current.status?.observedGeneration ?? 0) < (previous.status?.observedGeneration ?? 0);
}

function stageOf(object: KubeObject | undefined): string {
  if (!object) return 'absent';
  if (isDeleting(object)) return 'deleting';
  return isSynced(object) ? 'synced' : 'unsynced';
}
