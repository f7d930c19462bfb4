import DataLoader from 'dataloader';
import { backoff, type Clock } from './clock.ts';
import { Bucket } from './bucket.ts';
import { refusalIn, toAwsError, type AwsError } from './errors.ts';
import { isRead, rateLimitOf } from './rate-limits.ts';
import type { Call, Scope, Transport } from './transport.ts';

const READ_ATTEMPTS = 3;
/** EC2 takes 200 filter values in all, and a batch may need some for another filter. */
const BATCH_SIZE = 190;
const LINGER_MS = 2;
/** While writes queue for tokens, a read gains nothing by hurrying, and waiting lets it serve many objects. */
const LINGER_WHEN_BACKED_UP_MS = 1500;

export interface GatewayOptions {
  clock: Clock;
  signal: AbortSignal;
  rateShare: number;
  retryBaseMs: number;
  /** Overrides what Service Quotas says. */
  ruleQuota?: number;
  /** What prefix lists cost in a rule, by id or name, in place of the built-in weights. */
  prefixListWeights?: Readonly<Record<string, number>>;
  /** Refuses every write, whatever the caller asks. */
  readOnly?: boolean;
  onCall?(call: Call, error: AwsError | undefined): void;
}

/** Runs once it is a write's turn, just before it is sent. By throwing it calls the write off. */
export type BeforeSend = () => void | Promise<void>;

/** The one way to AWS for a scope: it paces, batches, classifies errors and counts. */
export class Gateway {
  readonly scope: Scope;
  readonly options: GatewayOptions;
  readonly #transport: Transport;
  readonly #buckets: Map<string, Bucket>;
  readonly #state = new Map<unknown, unknown>();

  /** Gateways to one account and region share their `buckets`, whatever role they use. */
  constructor(scope: Scope, transport: Transport, options: GatewayOptions, buckets = new Map<string, Bucket>()) {
    this.scope = scope;
    this.#transport = transport;
    this.options = options;
    this.#buckets = buckets;
  }

  async read<Output>(call: Call): Promise<Output> {
    const { clock, retryBaseMs, signal } = this.options;
    for (let attempt = 1; ; attempt++) {
      await this.#waitForTurn(call);
      try {
        return (await this.#send(call)) as Output;
      } catch (error) {
        const { failure } = error as AwsError;
        if (attempt === READ_ATTEMPTS || (failure !== 'throttled' && failure !== 'unavailable')) throw error;
        await clock.sleep(backoff(clock, attempt, retryBaseMs / 8, retryBaseMs), signal);
      }
    }
  }

  /** Never repeated here: only a new read can tell whether a failed write is still wanted. */
  async write(call: Call, beforeSend: BeforeSend): Promise<object> {
    await this.#waitForTurn(call);
    await beforeSend();
    return this.#send(call);
  }

  /** How long the call would wait for its turn under the rate limit. */
  expectedWaitMs(call: Call): number {
    return this.#bucketOf(call).expectedWaitMs;
  }

  /** Joins concurrent look-ups into one call of `load`, which starts after all of them were asked for. */
  batched<Value>(
    batchKey: symbol,
    key: string,
    load: (keys: string[]) => Promise<(key: string) => Value>,
  ): Promise<Value> {
    const loader = this.state(batchKey, () => {
      let running: Promise<unknown> = Promise.resolve();
      const loadAll = async (keys: readonly string[]): Promise<Value[]> => {
        const loading = load([...new Set(keys)]);
        running = loading.catch(() => {});
        return keys.map(await loading);
      };
      const batchScheduleFn = (dispatch: () => void): void => void running.then(() => this.#linger()).then(dispatch);
      return new DataLoader(loadAll, { cache: false, maxBatchSize: BATCH_SIZE, batchScheduleFn });
    });
    return loader.load(key);
  }

  /** A value that lives as long as this gateway, such as an adapter's cache. */
  state<Value>(key: unknown, make: () => Value): Value {
    if (!this.#state.has(key)) this.#state.set(key, make());
    return this.#state.get(key) as Value;
  }

  #linger(): Promise<void> {
    const isBackedUp = [...this.#buckets].some(
      ([action, bucket]) => bucket.isBackedUp && action.startsWith('ec2:') && !isRead(action.slice('ec2:'.length)),
    );
    return this.options.clock.sleep(isBackedUp ? LINGER_WHEN_BACKED_UP_MS : LINGER_MS, this.options.signal);
  }

  #bucketOf({ service, operation }: Call): Bucket {
    const action = `${service}:${operation}`;
    const bucket =
      this.#buckets.get(action) ??
      new Bucket(rateLimitOf(service, operation, this.options.rateShare), this.options.clock);
    this.#buckets.set(action, bucket);
    return bucket;
  }

  async #waitForTurn(call: Call): Promise<void> {
    if (this.options.readOnly && !isRead(call.operation)) throw new Error(`${call.operation} is a write`);
    await this.#bucketOf(call).take(this.options.signal);
    this.options.signal.throwIfAborted();
  }

  async #send(call: Call): Promise<object> {
    try {
      const output = await this.#transport(call);
      const refusal = refusalIn(call.operation, output);
      if (refusal) throw refusal;
      this.options.onCall?.(call, undefined);
      return output;
    } catch (cause) {
      const error = toAwsError(call.operation, cause);
      if (error.failure === 'throttled') this.#bucketOf(call).drain();
      this.options.onCall?.(call, error);
      throw error;
    }
  }
}
