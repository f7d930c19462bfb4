import { setMaxListeners } from 'node:events';
import { pino } from 'pino';
import type { Adapter } from '../../aws/adapter.ts';
import { gatewayPool } from '../../aws/gateways.ts';
import { isRead } from '../../aws/rate-limits.ts';
import type { Call, Scope, Transport } from '../../aws/transport.ts';
import { Engine } from '../../controller/engine/engine.ts';
import { DEFAULT_SETTINGS } from '../../controller/engine/settings.ts';
import { KubeError, type KubeApi } from '../../kube/api.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { AwsError, ConnectionDropped } from '../sandbox/proxy/errors.ts';
import { until } from '../sandbox/wait.ts';
import type { Cluster } from './clusters.ts';
import type { IoClock } from './io-clock.ts';
import { singleTenancy } from '../simulation/single-tenancy.ts';

export const SETTINGS = {
  ...DEFAULT_SETTINGS,
  cluster: { id: 'contract', holder: 'contract-holder' },
  consistencyWindowMs: 10_000,
  releaseDelayMs: 0,
};

/** A crash comes after its write was performed. One before a write is the same as one after the write before. */
export const FAULTS = ['crash', 'lost reply', 'refusal'] as const;
export type Fault = (typeof FAULTS)[number];

export const RECORD_EVENT = 'record an Event';

export interface Ports {
  clock: IoClock;
  cluster: Cluster;
  scope: Scope;
  transport: Transport;
  /** Told of each write to AWS or to Kubernetes, and says what befalls it. */
  onWrite(write: Call | { service: 'kube'; operation: string }): Fault | undefined;
  onLog(line: string): void;
}

const AWS_ERRORS = {
  refusal: () => new AwsError('UnauthorizedOperation', 'You are not authorized to perform this operation.', 403),
  'lost reply': () => new ConnectionDropped(),
};
const KUBE_ERRORS = {
  refusal: () => new KubeError(429, 'too many requests'),
  'lost reply': () => new KubeError(0, 'socket hang up'),
};

const never = () => new Promise<never>(() => {});

export type Controller = Awaited<ReturnType<typeof startController>>;

/** The real engine in this process. Once killed, none of its calls leaves and no answer reaches it. */
export async function startController(adapters: readonly Adapter[], ports: Ports) {
  const { clock, cluster, scope } = ports;
  const life = new AbortController();
  const { signal } = life;
  setMaxListeners(0, signal);

  async function call<T>(perform: () => Promise<T>, write?: Parameters<Ports['onWrite']>[0]): Promise<T> {
    if (signal.aborted) return never();
    const fault = write && ports.onWrite(write);
    const errors = write?.service === 'kube' ? KUBE_ERRORS : AWS_ERRORS;
    if (fault === 'refusal') throw errors[fault]();
    const answer = clock.track(perform());
    await Promise.allSettled([answer]);
    if (fault === 'crash') life.abort();
    if (signal.aborted) return never();
    if (fault === 'lost reply') throw errors[fault]();
    return answer;
  }

  const seen = ({ kind, metadata: { name } }: KubeObject): KubeObject | undefined =>
    engine.runtime.catalog.get({ kind, namespace: cluster.namespace, name });
  /** A watch runs in real time, so the clock must wait for it. */
  const watched = (what: string, hasArrived: () => boolean) =>
    clock.track(until(`the watch to show ${what}`, () => signal.aborted || hasArrived(), { intervalMs: 1 }));

  const { api } = cluster;
  const kube: KubeApi = {
    get: (...args) => call(() => api.get(...args)),
    list: (...args) => call(() => api.list(...args)),
    read: (path) => call(() => api.read(path)),
    watch: (...args) => api.watch(...args),
    create: (...args) => call(() => api.create(...args), { service: 'kube', operation: RECORD_EVENT }),
    replace: (...args) => call(() => api.replace(...args), { service: 'kube', operation: 'write the status' }),
    patch(resource, address, patch: any) {
      const perform = async () => {
        const object: any = await api.patch(resource, address, patch);
        const { deletionTimestamp, finalizers } = object.metadata;
        if (deletionTimestamp && !finalizers?.length) await watched('a deletion', () => !seen(object));
        return object;
      };
      return call(perform, { service: 'kube', operation: `patch ${Object.keys(patch.metadata)[0]}` });
    },
  };
  const transport: Transport = (sent) => call(() => ports.transport(sent), isRead(sent.operation) ? undefined : sent);

  const engine = new Engine({
    settings: { ...SETTINGS, watchNamespaces: [cluster.namespace] },
    adapters,
    kube,
    gateways: gatewayPool(() => transport, { clock, signal, rateShare: 1, retryBaseMs: SETTINGS.retryBaseMs }),
    tenancy: singleTenancy(scope),
    clock,
    log: pino({ level: 'error', base: null }, { write: (line) => ports.onLog(line) }),
    signal,
  });
  await engine.start();
  return { seen, watched, isDead: () => signal.aborted, kill: () => life.abort() };
}
