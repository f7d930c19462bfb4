import type { Logger } from 'pino';
import type { Clock } from '../../aws/clock.ts';
import { hasStatus, isPassing, type Address, type KubeApi, type Metadata, type Resource } from '../../kube/api.ts';

export const LEASES: Resource = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases', hasOwnConnections: true };

/** As parts of the lease's duration. The last third is for a write that was already on its way. */
const WRITABLE_PART = 2 / 3;
const POLL_PART = 2 / 15;

export interface Lease {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface ElectionOptions {
  kube: KubeApi;
  clock: Clock;
  log: Logger;
  lease: Address;
  identity: string;
  durationMs: number;
  /** Milliseconds on a clock that is never set. Replicas compare no timestamps, so their clocks need not agree. */
  elapsed(): number;
}

/** Leader election by Lease. A leader that cannot renew stops writing a third of the duration before it expires. */
export class Election {
  readonly #options: ElectionOptions;
  readonly #resigning = new AbortController();
  #seen: { version?: string; at: number } | undefined;
  #writableUntil = -Infinity;
  #renewing: Promise<void> | undefined;

  constructor(options: ElectionOptions) {
    this.#options = options;
  }

  get isLeading(): boolean {
    return this.#options.elapsed() < this.#writableUntil;
  }

  /** Resolves once this replica leads. It rejects when the signal aborts, or the Lease is forbidden. */
  async acquire(signal: AbortSignal): Promise<void> {
    const { clock, durationMs } = this.#options;
    for (;;) {
      signal.throwIfAborted();
      await this.#attempt().catch((error: unknown) => {
        if (!isPassing(error) && !hasStatus(error, 409)) throw error;
        this.#noteFailure(error);
      });
      if (this.isLeading) return;
      await clock.sleep(durationMs * POLL_PART, signal);
    }
  }

  /** Keeps the Lease. Resolves with true when it is lost, and with false when it is given up. */
  async hold(): Promise<boolean> {
    const { clock, durationMs } = this.#options;
    const { signal } = this.#resigning;
    for (;;) {
      await clock.sleep(Math.min(durationMs * POLL_PART, this.#writableUntil - this.#options.elapsed()), signal);
      if (signal.aborted || !this.isLeading) return !signal.aborted;
      // Not awaited: a call that hangs must neither hide the deadline nor hold up the next renewal. Of two renewals
      // that overlap, the server takes the first and answers the other with a conflict.
      this.#renewing = this.#attempt().catch((error: unknown) => this.#noteFailure(error));
    }
  }

  /** Lets another replica start at once. Call it only when no write is under way. */
  async resign(): Promise<void> {
    const { kube, lease, identity } = this.#options;
    this.#resigning.abort();
    await this.#renewing;
    this.#writableUntil = -Infinity;
    try {
      const current = await kube.get<Lease>(LEASES, lease);
      if (current?.spec.holderIdentity !== identity) return;
      await kube.replace(LEASES, { ...current, spec: { ...current.spec, holderIdentity: '' } });
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  async #attempt(): Promise<void> {
    const { kube, lease, identity, durationMs } = this.#options;
    const startedAt = this.#options.elapsed();
    const current = await kube.get<Lease>(LEASES, lease);
    if (this.#resigning.signal.aborted) return;
    const isOurs = current?.spec.holderIdentity === identity;
    const mustCreate = !current && this.isLeading;
    if (!isOurs && !mustCreate && !this.#isFree(current)) {
      this.#writableUntil = -Infinity;
      return;
    }
    const next = this.#renewed(current, isOurs);
    await (current ? kube.replace(LEASES, next) : kube.create(LEASES, next));
    if (this.#resigning.signal.aborted) return;
    this.#writableUntil = Math.max(this.#writableUntil, startedAt + durationMs * WRITABLE_PART);
  }

  #isFree(current: Lease | undefined): boolean {
    const now = this.#options.elapsed();
    // A Lease that was deleted under its holder is not free: the holder has yet to notice.
    if (current ? !current.spec.holderIdentity : !this.#seen) return true;
    const version = current?.metadata.resourceVersion;
    if (!this.#seen || this.#seen.version !== version) this.#seen = { version, at: now };
    const seconds = current?.spec.leaseDurationSeconds;
    return now >= this.#seen.at + (seconds ? seconds * 1000 : this.#options.durationMs);
  }

  #renewed(current: Lease | undefined, isOurs: boolean): Lease {
    const { clock, lease, identity, durationMs } = this.#options;
    const now = new Date(clock.now()).toISOString().replace('Z', '000Z');
    const taken = { acquireTime: now, leaseTransitions: (current?.spec.leaseTransitions ?? -1) + 1 };
    return {
      apiVersion: LEASES.apiVersion,
      kind: 'Lease',
      metadata: current?.metadata ?? lease,
      spec: {
        ...(isOurs ? current?.spec : taken),
        holderIdentity: identity,
        leaseDurationSeconds: Math.ceil(durationMs / 1000),
        renewTime: now,
      },
    };
  }

  #noteFailure(error: unknown): void {
    if (!hasStatus(error, 409)) this.#options.log.warn({ error: String(error) }, 'lease call failed');
  }
}
