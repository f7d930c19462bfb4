import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { API_VERSION, type Kind, type Live, type TaggedSpec } from '../../core/kind.ts';
import type { Facts } from '../../core/plan/context.ts';
import type { Target } from '../../core/schema/schema.ts';
import { observe, type Adapter, type Dependent, type ReadRequest } from '../../aws/adapter.ts';
import { adapters } from '../../aws/adapters.ts';
import { prefixListFacts, ruleQuotaOf } from '../../aws/ec2/rule-quota.ts';
import { toAwsError, tolerate } from '../../aws/errors.ts';
import type { Gateway, GatewayOptions } from '../../aws/gateway.ts';
import { callerIdentity, gatewayPool } from '../../aws/gateways.ts';
import { sdkTransport } from '../../aws/sdk-transport.ts';
import type { Scope } from '../../aws/transport.ts';
import { systemClock } from '../../aws/clock.ts';
import type { KubeApi, KubeObject } from '../../kube/api.ts';

export { AwsError } from '../../aws/errors.ts';
export type { KubeObject };

const SDK = { timeoutMs: 30_000 };
const GATEWAY = { clock: systemClock, signal: new AbortController().signal, rateShare: 0.5, retryBaseMs: 1000 };

type Overrides = Pick<GatewayOptions, 'ruleQuota' | 'prefixListWeights'>;

/** The preview's only way to AWS and to the cluster. It has no method that writes, and its gateways refuse to. */
export class LiveReader {
  readonly account: string;
  /** The AWS calls so far, the one that found the account included. */
  calls = 1;
  readonly #gateways: (region: string) => Gateway;
  readonly #asked = new Map<string, Promise<unknown>>();

  static async open(region: string, overrides: Overrides): Promise<LiveReader> {
    const identity = await callerIdentity(sdkTransport({ region }, SDK)).catch((error: unknown) => {
      throw toAwsError('GetCallerIdentity', error);
    });
    return new LiveReader(identity, overrides);
  }

  private constructor(identity: Pick<Scope, 'account' | 'partition'>, overrides: Overrides) {
    const options = { ...GATEWAY, ...overrides, readOnly: true, onCall: () => (this.calls += 1) };
    const pool = gatewayPool((scope) => sdkTransport(scope, SDK), options);
    this.account = identity.account;
    this.#gateways = (region) => pool({ ...identity, region });
  }

  /** Every resource of a kind, as far as a listing describes it. */
  list(kind: Kind, region: string): Promise<Live[]> {
    return this.#once(`${kind.name} ${region}`, async () => {
      const raws = await adapterOf(kind).list(this.#gateways(region));
      return raws.map((raw) => kind.observe(raw)).filter(exists);
    });
  }

  /** At least those that bear the owner tag, for when a listing has no tags. */
  async search(kind: Kind, region: string, owner: string): Promise<Live[]> {
    const raws = await adapterOf(kind).search(this.#gateways(region), owner, undefined);
    return raws.map((raw) => kind.observe(raw)).filter(exists);
  }

  complete(kind: Kind, region: string, listed: Live, request: ReadRequest<TaggedSpec>): Promise<Live | undefined> {
    return observe(adapterOf(kind), this.#gateways(region), listed.raw, request);
  }

  async facts(kind: Kind, region: string, spec: TaggedSpec, live: Live | undefined): Promise<Facts> {
    return (await adapterOf(kind).facts?.(this.#gateways(region), spec, live)) ?? {};
  }

  async dependents(kind: Kind, region: string, live: Live): Promise<Dependent[]> {
    return (await adapterOf(kind).dependents?.(this.#gateways(region), live).catch(tolerate('denied'))) ?? [];
  }

  /** What the quota arithmetic of someone else's security group needs. */
  async ruleFacts(region: string, listIds: readonly string[]): Promise<Facts> {
    const aws = this.#gateways(region);
    const [ruleQuota, prefixLists] = await Promise.all([ruleQuotaOf(aws), prefixListFacts(aws, listIds)]);
    return { ruleQuota, prefixLists };
  }

  /** An object as the current kubeconfig's cluster has it. Undefined too when there is no kubeconfig. */
  async stored(
    { group, plural }: Pick<Target, 'group' | 'plural'>,
    namespace: string,
    name: string,
  ): Promise<KubeObject | undefined> {
    const objects = await this.#once(`${plural}.${group} ${namespace}`, async () => {
      const found = new Map<string, KubeObject>();
      const kube = await this.#once('cluster', connect);
      await kube?.list({ apiVersion: `${group}/${API_VERSION}`, plural }, { namespace }, (item) =>
        found.set(item.metadata.name, item),
      );
      return found;
    });
    return objects.get(name);
  }

  #once<Value>(key: string, ask: () => Promise<Value>): Promise<Value> {
    if (!this.#asked.has(key)) this.#asked.set(key, ask());
    return this.#asked.get(key) as Promise<Value>;
  }
}

function adapterOf({ name }: Kind): Adapter {
  return adapters.find(({ kind }) => kind.name === name) as Adapter;
}

function exists({ phase }: Live): boolean {
  return phase !== 'gone' && phase !== 'deleting';
}

/** With no configuration the client library would try localhost. It is slow to load, and most runs do without. */
async function connect(): Promise<KubeApi | undefined> {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  if (!KUBECONFIG && !KUBERNETES_SERVICE_HOST && !existsSync(join(homedir(), '.kube', 'config'))) return undefined;
  const { HttpKubeApi } = await import('../../kube/http-api.ts');
  return new HttpKubeApi();
}
