import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Kind } from '../../core/kind.ts';
import type { AwsError } from '../../aws/errors.ts';
import type { Call } from '../../aws/transport.ts';
import type { Engine } from '../engine/engine.ts';
import { conditionOf, isSynced } from '../engine/objects.ts';
import { serves, type Shards } from '../shards/assignment.ts';
import type { KubeObject } from '../../kube/api.ts';
import type { Reply } from './serve.ts';

/** ACK's values of `op_type`. Any other call is an UPDATE. */
const OPERATION_TYPES: [RegExp, string][] = [
  [/Tags$|TagResource$/i, 'UPDATE'],
  [/^(Describe|List)/, 'READ_MANY'],
  [/^Get(WebACL|IPSet|RuleGroup|RegexPatternSet)$/, 'READ_ONE'],
  [/^(Get|Check)/, 'GET'],
  [/^(Create|Run|Allocate)/, 'CREATE'],
  [/^(Delete|Terminate|Release|Cancel)/, 'DELETE'],
];

const STATES = ['synced', 'progressing', 'stalled', 'paused'] as const;

/** ACK's `status_code` is the Go SDK's class of fault: 1 for the server's, 2 for the client's, -1 for no answer. */
function faultClass({ httpStatus }: AwsError): number {
  if (httpStatus === undefined) return -1;
  return httpStatus >= 500 ? 1 : 2;
}

function stateOf(object: KubeObject): (typeof STATES)[number] {
  if (isSynced(object)) return 'synced';
  if (conditionOf(object, 'Stalled')) return 'stalled';
  return conditionOf(object, 'Ready')?.reason === 'Paused' ? 'paused' : 'progressing';
}

export class Metrics {
  readonly #registry = new Registry();
  readonly #calls = this.#counter('ack_outbound_api_requests_total', 'AWS calls.', ['service', 'op_type', 'op_id']);
  readonly #errors = this.#counter('ack_outbound_api_requests_error_total', 'AWS calls that failed.', [
    'service',
    'op_id',
    'status_code',
  ]);
  readonly #throttles = this.#counter('ackord_aws_throttles_total', 'AWS calls refused for their rate.', [
    'service',
    'op_id',
  ]);
  readonly #repairs = this.#counter('ackord_drift_repairs_total', 'Changes made in AWS that were undone.', ['kind']);
  readonly #objects = this.#gauge('ackord_objects', 'Objects, by state.', ['kind', 'state']);
  readonly #stalled = this.#gauge('ackord_stalled_objects', 'Objects that need a person.', ['kind', 'reason']);
  readonly #keeping = this.#gauge('ackord_keep_drift_objects', 'Objects that keep changes made in AWS.', [
    'kind',
    'drifted',
  ]);
  readonly #queueDepth = this.#gauge('ackord_queue_depth', 'Objects that wait for a worker.');
  readonly #leader = this.#gauge('ackord_leader', '1 on the replica that acts.');
  readonly #shardLeader = this.#gauge('ackord_shard_leader', '1 for the shard that this replica leads.', ['shard']);
  readonly #mode = this.#gauge('ackord_fleet_mode', '1 for the mode in force.', ['mode']);
  readonly #convergence = new Histogram({
    name: 'ackord_converge_seconds',
    help: 'Time from first seeing a generation to AWS matching it.',
    labelNames: ['kind'],
    buckets: [0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800],
    registers: [this.#registry],
  });
  #engine: Engine | undefined;

  constructor({ weights }: Shards) {
    // Every replica names every shard, so that one with no replica at all still has a series to alert on.
    for (const shard of weights.keys()) this.#shardLeader.set({ shard }, 0);
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
  }

  /** From now on this replica acts, and reports on the engine's objects. */
  follow(engine: Engine): void {
    this.#engine = engine;
    // A counter that first appears at 1 shows no increase.
    for (const kind of engine.runtime.catalog.kinds.keys()) this.#repairs.inc({ kind }, 0);
  }

  onCall({ service, operation }: Call, error: AwsError | undefined): void {
    const labels = { service, op_id: operation };
    const type = OPERATION_TYPES.find(([pattern]) => pattern.test(operation))?.[1] ?? 'UPDATE';
    this.#calls.inc({ service, op_type: type, op_id: operation });
    if (error) this.#errors.inc({ ...labels, status_code: faultClass(error) });
    this.#throttles.inc(labels, error?.failure === 'throttled' ? 1 : 0);
  }

  onConverged(kind: Kind, ms: number): void {
    this.#convergence.observe({ kind: kind.name }, ms / 1000);
  }

  onDriftRepaired(kind: Kind): void {
    this.#repairs.inc({ kind: kind.name });
  }

  async scrape(): Promise<Reply> {
    if (this.#engine) this.#measure(this.#engine);
    return { status: 200, contentType: this.#registry.contentType, body: await this.#registry.metrics() };
  }

  #measure({ runtime: { catalog, settings }, queueDepth }: Engine): void {
    for (const gauge of [this.#stalled, this.#mode]) gauge.reset();
    this.#leader.set(1);
    this.#shardLeader.set({ shard: settings.shards.own }, 1);
    this.#queueDepth.set(queueDepth);
    this.#mode.set({ mode: settings.mode }, 1);
    for (const [kind, { store }] of catalog.kinds) {
      for (const state of STATES) this.#objects.set({ kind, state }, 0);
      for (const drifted of ['true', 'false']) this.#keeping.set({ kind, drifted }, 0);
      for (const object of store.values()) {
        if (!serves(settings.shards, object)) continue;
        const kept = object.status?.ackord?.keptDrift;
        if (kept) this.#keeping.inc({ kind, drifted: String(kept.changes !== undefined) });
        const state = stateOf(object);
        this.#objects.inc({ kind, state });
        if (state === 'stalled') this.#stalled.inc({ kind, reason: conditionOf(object, 'Stalled')?.reason });
      }
    }
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }
}
