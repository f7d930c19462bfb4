import { OWNER_TAG } from '../../core/identity.ts';
import type { Step } from '../../core/plan/plan.ts';
import { tagsFromAws } from '../../core/tags.ts';
import type { Address } from '../../core/wafv2/fields.ts';
import type { RawResource } from '../../core/wafv2/resource.ts';
import { AwsError, tolerate } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { listSummaries, listTags, readWaf } from './calls.ts';

/** Tags do not change the lock token, so every so many sweeps all is read anyway. */
const SWEEPS_PER_FULL_READ = 10;
/** In retry bases: how long a read may still show the version that an update replaced. */
const PROPAGATION = 60;
const READS_WHILE_STALE = 3;

/** What is known of one resource. All of it can be read again, and none of it is trusted for a write. */
interface Learned {
  lastRead?: { raw: RawResource; sweepsLeft: number };
  description?: RawResource;
  owner?: Promise<string | undefined>;
  /** Lock tokens that our updates replaced, and when. */
  replaced?: Map<string, number>;
  isInUse?: boolean;
}

/** The resources of one WAF kind behind one gateway. WAF has no bulk read, so this remembers what it can. */
export class Inventory {
  readonly #aws: Gateway;
  readonly #kind: string;
  readonly #listing = Symbol('listing');
  readonly #learned = new Map<string, Learned>();

  static of(aws: Gateway, kind: string): Inventory {
    return aws.state(`wafv2:${kind}`, () => new Inventory(aws, kind));
  }

  private constructor(aws: Gateway, kind: string) {
    this.#aws = aws;
    this.#kind = kind;
  }

  list(): Promise<RawResource[]> {
    return this.#aws.batched(this.#listing, '', async () => {
      const known = new Set(this.#learned.keys());
      const summaries = await listSummaries(this.#aws, this.#kind);
      for (const { Id } of summaries) known.delete(Id);
      for (const id of known) this.#learned.delete(id);
      return () => summaries;
    });
  }

  /** A fresh description, and never one from before our last update. */
  async describe({ Name, Scope, Id }: Address): Promise<RawResource | undefined> {
    const { clock, retryBaseMs, signal } = this.#aws.options;
    const operation = `Get${this.#kind}`;
    for (let attempt = 1; attempt <= READS_WHILE_STALE; attempt++) {
      const output = await readWaf<Record<string, object>>(this.#aws, operation, { Name, Scope, Id }).catch(
        tolerate('not-found'),
      );
      if (!output) return undefined;
      const { [this.#kind]: resource, LockToken, ApplicationIntegrationURL } = output;
      const raw = {
        ...resource,
        Scope,
        LockToken,
        ApplicationIntegrationURL,
        described: true,
      } as object as RawResource;
      const replacedAt = this.#of(Id).replaced?.get(raw.LockToken) ?? -Infinity;
      if (clock.now() >= replacedAt + PROPAGATION * retryBaseMs) return (this.#of(Id).description = raw);
      await clock.sleep(retryBaseMs, signal);
    }
    const message = 'WAF still returns the version from before the last update';
    throw new AwsError({ operation, code: 'StaleRead', message });
  }

  /** The description that goes with a summary's lock token, read only if that token is new. */
  async describeListed(summary: RawResource): Promise<RawResource | undefined> {
    const { description } = this.#of(summary.Id);
    return description?.LockToken === summary.LockToken ? description : this.describe(summary);
  }

  /** The last full read, if a sweep may still use it. */
  unchanged({ Id, LockToken }: RawResource): RawResource | undefined {
    const { lastRead } = this.#of(Id);
    return lastRead?.raw.LockToken === LockToken && --lastRead.sweepsLeft > 0 ? lastRead.raw : undefined;
  }

  noteFullRead(raw: RawResource): void {
    // Resources that were first read together, as after a restart, must not all fall due in one sweep.
    const sweepsLeft = Math.ceil(SWEEPS_PER_FULL_READ * (1 - this.#aws.options.clock.random() / 2));
    const owner = Promise.resolve(tagsFromAws(raw.TagList)[OWNER_TAG]);
    Object.assign(this.#of(raw.Id), { lastRead: { raw, sweepsLeft }, owner });
  }

  /** The owner tag as last seen. Asking each time would cost every create one call for each existing resource. */
  ownerOf({ Id, ARN }: RawResource): Promise<string | undefined> {
    const learned = this.#of(Id);
    return (learned.owner ??= listTags(this.#aws, ARN)
      .catch(tolerate('not-found', 'denied'))
      .then(
        (tags) => tagsFromAws(tags)[OWNER_TAG],
        (error: unknown) => {
          learned.owner = undefined;
          throw error;
        },
      ));
  }

  /** Whether AWS has refused to delete it because something uses it. */
  isInUse(id: string): boolean {
    return this.#of(id).isInUse === true;
  }

  async write(step: Step, send: () => Promise<object>): Promise<object> {
    const { Id, LockToken } = step.input as Partial<RawResource>;
    if (!Id || !LockToken) return send();
    try {
      const output: { NextLockToken?: string } = await send();
      if (output.NextLockToken && output.NextLockToken !== LockToken) this.#noteReplaced(Id, LockToken);
      return output;
    } catch (error) {
      if (error instanceof AwsError && error.failure === 'in-use') this.#of(Id).isInUse = true;
      throw error;
    }
  }

  #noteReplaced(id: string, token: string): void {
    const { clock, retryBaseMs } = this.#aws.options;
    const learned = this.#of(id);
    const recent = [...(learned.replaced ?? [])].filter(([, at]) => clock.now() < at + PROPAGATION * retryBaseMs);
    learned.replaced = new Map([...recent, [token, clock.now()]]);
  }

  #of(id: string): Learned {
    const learned = this.#learned.get(id) ?? {};
    this.#learned.set(id, learned);
    return learned;
  }
}
