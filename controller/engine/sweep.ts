import { movedAway } from '../../core/lifecycle/ownership.ts';
import { misplaced } from '../../core/lifecycle/place.ts';
import { isEmpty } from '../../core/plan/plan.ts';
import { planUpdate } from '../../core/plan/planner.ts';
import { sameValue } from '../../core/values.ts';
import { completed } from '../../aws/adapter.ts';
import type { Gateway } from '../../aws/gateway.ts';
import type { KubeObject } from '../../kube/api.ts';
import { serves } from '../shards/assignment.ts';
import { assessUnread } from './assess.ts';
import type { WatchedKind } from './catalog.ts';
import { claimantFor, clusterOf } from './claimants.ts';
import { comparisonInputs } from './comparison-inputs.ts';
import { ledgerFor } from './converge.ts';
import { givingWay } from './give-way.ts';
import { goalOf } from './kept-drift.ts';
import { readRequest } from './locate.ts';
import { hasFinalizer } from './object-writes.ts';
import { conditionOf, idOf, isSynced, keyOf, nameOf } from './objects.ts';
import { beginPass, type PlacedPass, type Runtime } from './pass.ts';
import type { Queue } from './queue.ts';
import { adviseOnAdoption } from './reconcile.ts';
import { statusFor } from './status.ts';

/** Objects compared at once: enough to fill a batched read, few enough that an edit is not kept waiting. */
const CHUNK = 150;
/** One failed read is no reason to mark a whole fleet as unsynced. */
const FAILURES_TOLERATED = 1;
/** The part of its interval that a sweep may spend waiting for edits. */
const SHARE_GIVEN_TO_EDITS = 0.1;

type Listed = Map<string, unknown> | undefined;

interface Match {
  inputs: readonly unknown[];
  /** For as long as the runtime is at this revision, nothing but the listed resource can end the match. */
  quiet?: { revision: number; aws: Gateway; id: string; raw: unknown };
}

/**
 * Compares every object with a few paged reads, and queues a full pass for each that differs in any way. It writes
 * nothing itself, so a stale listing can cost a read but never cause a change.
 */
export class Sweeper {
  readonly #runtime: Runtime;
  readonly #queue: Queue;
  readonly #failures = new Map<WatchedKind, Map<Gateway, number>>();
  /** How each object last matched AWS. Any change to an object replaces it, and so drops its entry. */
  readonly #matches = new WeakMap<KubeObject, Match>();

  constructor(runtime: Runtime, queue: Queue) {
    this.#runtime = runtime;
    this.#queue = queue;
  }

  /** Each kind keeps its own time, so that a slow service does not delay the repair of another's drift. */
  async run(watched: WatchedKind): Promise<void> {
    const { clock, settings, signal } = this.#runtime;
    while (!signal.aborted) {
      const startedAt = clock.now();
      await this.#sweep(watched);
      await clock.sleep(
        Math.max(startedAt + settings.sweepIntervalMs - clock.now(), settings.sweepIntervalMs / 10),
        signal,
      );
    }
  }

  async #sweep(watched: WatchedKind): Promise<void> {
    const { clock, settings, signal } = this.#runtime;
    const giveWay = givingWay(this.#queue, clock, {
      perPassMs: settings.retryBaseMs,
      inAllMs: SHARE_GIVEN_TO_EDITS * settings.sweepIntervalMs,
    });
    const listings = new Map<Gateway, Promise<Listed>>();
    const listed = (aws: Gateway): Promise<Listed> => {
      if (!listings.has(aws)) listings.set(aws, this.#list(watched, aws, giveWay));
      return listings.get(aws) as Promise<Listed>;
    };
    const names = Array.from(watched.store.values(), nameOf);
    for (let start = 0; start < names.length && !signal.aborted; start += CHUNK) {
      const objects = names.slice(start, start + CHUNK).flatMap((name) => watched.store.get(name) ?? []);
      const checks: Promise<void>[] = [];
      for (const object of objects) {
        checks.push(this.#check(watched, object, listed));
        // A check that needs no call ends before the next begins, so its garbage dies young. No timer fires meanwhile,
        // so the calls of the others still join in one batch.
        await new Promise((resolve) => process.nextTick(resolve));
      }
      await Promise.all(checks);
      await giveWay();
    }
  }

  async #list(watched: WatchedKind, aws: Gateway, giveWay: () => Promise<void>): Promise<Listed> {
    const { adapter } = watched;
    const failures = this.#failures.get(watched) ?? new Map<Gateway, number>();
    this.#failures.set(watched, failures);
    try {
      const raws = await adapter.list(aws, giveWay);
      await giveWay();
      failures.delete(aws);
      return new Map(raws.map((raw) => [adapter.idOf(raw), raw]));
    } catch (error) {
      if (this.#runtime.signal.aborted) return undefined;
      this.#runtime.log.warn(
        { kind: adapter.kind.name, region: aws.scope.region, error: String(error) },
        'sweep failed',
      );
      failures.set(aws, (failures.get(aws) ?? 0) + 1);
      // With an empty listing each object gets a pass of its own, which reports the failure.
      return (failures.get(aws) ?? 0) > FAILURES_TOLERATED ? new Map() : undefined;
    }
  }

  async #check(watched: WatchedKind, object: KubeObject, listed: (aws: Gateway) => Promise<Listed>): Promise<void> {
    const key = keyOf(nameOf(object));
    if (this.#queue.has(key) || !serves(this.#runtime.settings.shards, object)) return;
    const isSettled =
      isSynced(object) &&
      ((await this.#isUntouched(object, listed)) ||
        (await this.#isSettled(watched, object, listed).catch(() => false)));
    if (!isSettled) this.#queue.add(key, 'routine');
  }

  async #isUntouched(object: KubeObject, listed: (aws: Gateway) => Promise<Listed>): Promise<boolean> {
    const quiet = this.#matches.get(object)?.quiet;
    return quiet?.revision === this.#runtime.revision && sameValue((await listed(quiet.aws))?.get(quiet.id), quiet.raw);
  }

  async #isSettled(
    watched: WatchedKind,
    object: KubeObject,
    listed: (aws: Gateway) => Promise<Listed>,
  ): Promise<boolean> {
    const { revision } = this.#runtime;
    const id = idOf(watched.adapter.kind, object) ?? '';
    const pass = await assessUnread(beginPass(this.#runtime, watched, object));
    if ('action' in pass || !(pass.readOnly || hasFinalizer(pass))) return false;
    const raws = await listed(pass.aws);
    if (!raws) return true;
    const { adapter, aws, kind } = pass;
    const raw = await completed(adapter, aws, raws.get(id), readRequest(pass, 'sweep'));
    if (!raw || movedAway(claimantFor(pass), clusterOf(pass.runtime, kind))) return false;
    const inputs = comparisonInputs(pass, raw);
    // Only the comparison with AWS is spared. Conditions and guards also depend on the time and on the fleet's settings.
    const matched = this.#matches.get(object)?.inputs;
    const isAsBefore = sameValue(matched, inputs) && sameValue(statusFor(pass, undefined), object.status);
    if (!isAsBefore && !wouldChangeNothing(Object.assign(pass, { live: kind.observe(raw) }))) return false;
    const isQuiet = raw === raws.get(id) && changesOnlyWithRevision(pass);
    // Telling which changes are kept takes more than these inputs.
    if (!pass.persisted.keptDrift)
      this.#matches.set(object, { inputs, quiet: isQuiet ? { revision, aws, id, raw } : undefined });
    return true;
  }
}

/** Advice ends with time, and nothing tells of a change to another controller's object. */
function changesOnlyWithRevision({ runtime, name, object }: PlacedPass): boolean {
  return !conditionOf(object, 'ACK.Advisory') && runtime.catalog.watchesAllTargetsOf(name);
}

function wouldChangeNothing(pass: PlacedPass): boolean {
  const { kind, live, desired, context, object, directives } = pass;
  if (live?.phase !== 'ready' || misplaced(kind, live.spec, pass.location)) return false;
  if (pass.readOnly) {
    if ((directives.adoptionFields?.[kind.idField] ?? live.id) !== live.id) return false;
  } else if (desired) {
    const { spec = desired, block } = goalOf(pass, live);
    if (block || !isEmpty(planUpdate(kind, spec, live, context))) return false;
    pass.persisted.ledger = ledgerFor(pass, desired, true);
  }
  adviseOnAdoption(pass, live);
  const unread = (kind.fullReadStatus ?? []).map((field) => [field, object.status?.[field]]);
  return sameValue({ ...statusFor(pass, undefined), ...Object.fromEntries(unread) }, object.status);
}
