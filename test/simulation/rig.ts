import { setMaxListeners } from 'node:events';
import { pino } from 'pino';
import type { Adapter } from '../../aws/adapter.ts';
import { adapters } from '../../aws/adapters.ts';
import { gatewayPool } from '../../aws/gateways.ts';
import type { Call } from '../../aws/transport.ts';
import { Engine } from '../../controller/engine/engine.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../controller/engine/settings.ts';
import { shardsOf, type Shards } from '../../controller/shards/assignment.ts';
import { ownRateShare } from '../../controller/shards/budgets.ts';
import { KubeError, type KubeApi } from '../../kube/api.ts';
import { createMemoryAws } from '../sandbox/proxy/memory/memory.ts';
import { diceFor, type Dice } from './dice.ts';
import { MemoryKube, type KubeCall } from './memory-kube.ts';
import { checkWriter, scatter, SHARDS } from './sharding.ts';
import { singleTenancy } from './single-tenancy.ts';
import { VirtualClock } from './virtual-clock.ts';

export type Aws = ReturnType<typeof createMemoryAws>;

/** A deliberate fault in the product, to show that the checks can fail. */
export interface Bug {
  adapter?(adapter: Adapter): Adapter;
  kube?(kube: KubeApi, rig: Rig): KubeApi;
}

export interface Variant extends Bug {
  /** Three engines, each with watches of its own. With `scattered`, objects get and change their shards at random. */
  shards?: 'scattered' | 'labelled';
}

const SCOPE = { account: '123456789012', region: 'us-east-1', partition: 'aws' };
/** A new one each time, since a shared one would keep every world that has waited on it. */
const never = () => new Promise<never>(() => {});

/** The real engine between an AWS and an API server that live in memory, on a virtual clock. */
export class Rig {
  readonly clock: VirtualClock;
  readonly dice: Dice;
  readonly aws: Aws;
  readonly kube: MemoryKube;
  /** What happened, for the report of a failure. */
  readonly story: string[] = [];
  readonly violations: string[] = [];
  /** How often a Kubernetes write is refused, or its reply lost. */
  kubeFaultRate = 0;
  protected readonly settings: Partial<Settings> = {};
  readonly #kinds: readonly string[];
  readonly #bug: Variant;
  readonly #startedAt: number;
  #running?: AbortController;

  constructor(seed: number, kinds: readonly string[], bug: Variant = {}) {
    this.clock = new VirtualClock(seed);
    this.dice = diceFor(seed * 7919 + 1);
    this.aws = createMemoryAws({ clock: this.clock, seed, settings: { rateLimits: true } });
    this.kube = new MemoryKube(this.clock);
    this.#kinds = kinds;
    this.#bug = bug;
    this.#startedAt = this.clock.now();
    if (bug.shards === 'scattered') scatter(this, (line) => this.tell(line));
  }

  tell(line: string): void {
    this.story.push(`${((this.clock.now() - this.#startedAt) / 1000).toFixed(3).padStart(9)} ${line}`);
  }

  violate(promise: string, detail: string): void {
    this.tell(`!!! ${promise}: ${detail}`);
    this.violations.push(`${promise}: ${detail}`);
  }

  get isRunning(): boolean {
    return this.#running?.signal.aborted === false;
  }

  /** Kills the controller. Calls that have already left still arrive. */
  crash(): void {
    this.#running?.abort();
  }

  start(): void {
    this.crash();
    const { signal } = (this.#running = new AbortController());
    setMaxListeners(0, signal);
    const names = this.#bug.shards ? SHARDS : ['default'];
    const weights = names.map((name): [string, number] => [name, 1]);
    for (const name of names) this.#startEngine(shardsOf(name, weights), signal);
  }

  #startEngine(shards: Shards, signal: AbortSignal): void {
    const { clock } = this;
    const around = <T>(call: KubeCall, perform: () => T) =>
      this.#overNetwork(signal, async () => this.#askKube(call, perform));
    const kube = this.kube.connect({ around, watchLag: () => this.dice.below(this.kubeFaultRate > 0 ? 1500 : 20) });
    const transport = (call: Call) => this.#overNetwork(signal, () => this.deliver(call, signal));
    const write = (line: string) => {
      const record = JSON.parse(line);
      if (record.level >= pino.levels.values.error!) this.violate('Never silent', `the controller logged ${line}`);
      else checkWriter(this, shards.own, record);
    };
    void new Engine({
      settings: { ...DEFAULT_SETTINGS, ...this.settings, shards, cluster: { id: 'simulation', holder: 'holder' } },
      adapters: adapters
        .filter(({ kind }) => this.#kinds.includes(kind.name))
        .map((adapter) => this.#bug.adapter?.(adapter) ?? adapter),
      kube: this.#bug.kube?.(kube, this) ?? kube,
      gateways: gatewayPool(() => transport, {
        clock,
        signal,
        rateShare: ownRateShare(shards, 0.5),
        retryBaseMs: DEFAULT_SETTINGS.retryBaseMs,
      }),
      tenancy: singleTenancy(SCOPE),
      clock,
      log: pino({ level: this.#bug.shards ? 'info' : 'error' }, { write }),
      signal,
    }).start();
  }

  /** Hands AWS a call of the controller whose life `_signal` marks. */
  protected deliver({ service, operation, input }: Call, _signal: AbortSignal): Promise<any> {
    return this.aws.send(service.replace('-', ''), operation, input);
  }

  async #overNetwork<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    if (signal.aborted) return never();
    await this.clock.sleep(10 * this.dice.below(10));
    const [outcome] = await Promise.allSettled([call()]);
    await this.clock.sleep(10 * this.dice.below(10));
    if (signal.aborted) return never();
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  #askKube<T>({ write, plural, verb, name }: KubeCall, perform: () => T): T {
    if (!write || plural === 'events' || !this.dice.chance(this.kubeFaultRate)) return perform();
    const status = this.dice.pick([409, 500, 0]);
    this.tell(`kube ${verb} of ${name} ${status ? `refused with ${status}` : 'loses its reply'}`);
    if (status === 0) perform();
    throw new KubeError(status, 'injected');
  }
}
