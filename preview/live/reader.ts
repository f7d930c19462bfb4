import type { Kind, Live, TaggedSpec } from '../../core/kind.ts';
import type { Usage } from '../../core/order/claims.ts';
import type { Dependent } from '../../core/order/dependents.ts';
import type { Facts } from '../../core/plan/context.ts';
import { observe, type Adapter, type ReadRequest } from '../../aws/adapter.ts';
import { adapters } from '../../aws/adapters.ts';
import { prefixListFacts, ruleQuotaOf } from '../../aws/ec2/rule-quota.ts';
import { tolerate } from '../../aws/errors.ts';
import type { Gateway } from '../../aws/gateway.ts';
import { AwsUsage } from '../../aws/usage.ts';

/** Reads one kind in one account and region. It has no method that writes, and its gateway refuses to. */
export class KindReader {
  readonly #adapter: Adapter;
  readonly #aws: Gateway;

  constructor({ name }: Kind, aws: Gateway) {
    this.#adapter = adapters.find(({ kind }) => kind.name === name) as Adapter;
    this.#aws = aws;
  }

  /** Every resource, as far as a listing describes it. */
  async list(): Promise<Live[]> {
    return this.#lasting(await this.#adapter.list(this.#aws));
  }

  /** At least those that bear the owner tag, for when a listing has no tags. */
  async search(owner: string): Promise<Live[]> {
    return this.#lasting(await this.#adapter.search(this.#aws, owner, undefined));
  }

  complete(listed: Live, request: ReadRequest<TaggedSpec>): Promise<Live | undefined> {
    return observe(this.#adapter, this.#aws, listed.raw, request);
  }

  async facts(spec: TaggedSpec, live: Live | undefined): Promise<Facts> {
    return (await this.#adapter.facts?.(this.#aws, spec, live)) ?? {};
  }

  usage(live: Live | undefined, wanted: TaggedSpec | undefined): Promise<Usage | undefined> {
    return AwsUsage.between(this.#aws, this.#adapter.kind.name, live?.spec, wanted).catch(tolerate('denied'));
  }

  async dependents(live: Live): Promise<Dependent[]> {
    return (await this.#adapter.dependents?.(this.#aws, live, { thorough: true }).catch(tolerate('denied'))) ?? [];
  }

  #lasting(raws: unknown[]): Live[] {
    return raws
      .map((raw) => this.#adapter.kind.observe(raw))
      .filter(({ phase }) => phase !== 'gone' && phase !== 'deleting');
  }
}

/** What the quota arithmetic of someone else's security group needs. */
export async function ruleFacts(aws: Gateway, listIds: readonly string[]): Promise<Facts> {
  const [ruleQuota, prefixLists] = await Promise.all([ruleQuotaOf(aws), prefixListFacts(aws, listIds)]);
  return { ruleQuota, prefixLists };
}
