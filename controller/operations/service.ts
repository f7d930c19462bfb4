import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { groupOf } from '../../core/kind.ts';
import { DEFAULT_SHARD } from '../../core/shards.ts';
import { sameValue } from '../../core/values.ts';
import manifest from '../../package.json' with { type: 'json' };
import { AwsError } from '../../aws/errors.ts';
import { backoff } from '../../aws/clock.ts';
import type { Scope } from '../../aws/transport.ts';
import { readLagMs } from '../engine/breaker.ts';
import { ReleaseSchedule, releaseWhenDue } from '../engine/delayed-releases.ts';
import { Engine } from '../engine/engine.ts';
import type { Settings } from '../engine/settings.ts';
import { Exporter } from '../field-export/exporter.ts';
import { IngressWatcher } from '../ingress/watcher.ts';
import { hasStatus, isPassing, type KubeObject } from '../../kube/api.ts';
import { CONFIG_MAPS, isPermitted, storeOfOne, type ConfigMap } from '../kube/named-object.ts';
import { PolicyFiller } from '../pod-groups/filler.ts';
import { chosenAdapters, gatewaysOf, ownScope, settingsOf, type Setup } from '../setup.ts';
import { leaseNameOf, shardsOf } from '../shards/assignment.ts';
import { ownRateShare } from '../shards/budgets.ts';
import { leaseWatch } from '../shards/lease-watch.ts';
import { openSources } from '../tenancy/sources.ts';
import { clusterTenancy } from '../tenancy/tenancy.ts';
import { AckWatch } from './ack-watch.ts';
import { crdProblem } from './crd-check.ts';
import { Election } from './election.ts';
import { FLEET_CONFIG_MAP, fleetGuards } from './fleet.ts';
import { Metrics } from './metrics.ts';
import { serve } from './serve.ts';

/** The API server publishes a CRD's schema a moment after it is applied. */
const LOOKS_AT_CRDS = 5;

/** The life of the controller's process: checks, election, the engine, and a bounded end. */
export class Service {
  readonly #setup: Setup;
  readonly #metrics: Metrics;
  readonly #election: Election | undefined;
  #engine: Engine | undefined;
  #exporter: Exporter | undefined;
  #policyFiller: PolicyFiller | undefined;
  #isReady = false;
  #crdsCheckedAt = 0;
  #fail: (error: unknown) => void = () => {};

  constructor(setup: Setup) {
    const { flags } = setup;
    this.#setup = setup;
    this.#metrics = new Metrics(shardsOf(flags.shard, flags.shards));
    if (!flags.enableLeaderElection) return;
    this.#election = new Election({
      ...setup,
      lease: { namespace: this.#leaseNamespace, name: leaseNameOf(flags.leaderElectionId, flags.shard) },
      identity: `${hostname()}_${randomUUID()}`,
      durationMs: flags.leaderElectionLeaseDuration,
      elapsed: () => performance.now(),
    });
  }

  get #leaseNamespace(): string {
    return this.#setup.flags.leaderElectionNamespace ?? this.#setup.kube.ownNamespace;
  }

  /** Resolves once the signal has aborted and work has ended. When it rejects, the process must exit at once. */
  async run(): Promise<void> {
    const { clock, flags, log, signal } = this.#setup;
    const failed = new Promise<never>((_, reject) => (this.#fail = reject));
    this.#start().catch((error: unknown) => signal.aborted || this.#fail(error));
    await Promise.race([failed, once(signal, 'abort')]);
    const overdue = clock.sleep(flags.shutdownTimeout).then(() => log.warn('calls are still under way; leaving them'));
    await Promise.race([failed, overdue, this.#finish()]);
  }

  async #start(): Promise<void> {
    const { flags, kube, log, signal } = this.#setup;
    const adapters = chosenAdapters(flags);
    await this.#listen();
    const settings = await this.#patiently(() => settingsOf(this.#setup));
    const [own] = await Promise.all([this.#patiently(() => ownScope(this.#setup)), this.#checkCrds()]);
    const sources = await openSources(flags, {
      ...this.#setup,
      retryBaseMs: flags.retryBase,
      open: (store) => store.start(signal),
      onChange: (current, previous) => this.#onSourceChange(current, previous),
    });
    await this.#followFleetSettings(settings);
    this.#isReady = true;
    await this.#lead();

    const releases = new ReleaseSchedule(kube, kube.ownNamespace);
    const ack = new AckWatch(this.#setup, (service) =>
      this.#engine?.wake(({ apiVersion }) => apiVersion.startsWith(groupOf({ service }))),
    );
    await Promise.all([this.#patiently(() => releases.load()), ack.start()]);
    const engine = new Engine({
      ...this.#setup,
      settings,
      adapters,
      tenancy: clusterTenancy(own, sources, flags),
      gateways: gatewaysOf(this.#setup, { onCall: (call, error) => this.#metrics.onCall(call, error) }),
      mayWrite: () => this.#election?.isLeading ?? true,
      hasShardStopped: leaseWatch({
        kube,
        namespace: this.#leaseNamespace,
        electionId: flags.leaderElectionId,
        durationMs: flags.leaderElectionLeaseDuration,
        marginMs: readLagMs(settings),
        elapsed: () => performance.now(),
      }),
      rivalController: (kind, object) => ack.blockFor(kind, object),
      releases,
      observer: {
        onConverged: (kind, ms) => this.#metrics.onConverged(kind, ms),
        onDriftRepaired: (kind) => this.#metrics.onDriftRepaired(kind),
        onObjectChange: (kind, current, previous) => {
          ack.onObjectChange(kind, current, previous);
          this.#onObjectChange(current, previous);
        },
      },
    });
    this.#engine = engine;
    await engine.start();
    this.#metrics.follow(engine);
    if (flags.shard === DEFAULT_SHARD) await this.#startFleetWork(engine, releases, own);
    const { account, region } = own;
    const { cluster, mode } = settings;
    const shard = { shard: flags.shard, rateShare: ownRateShare(settings.shards, flags.awsRateShare) };
    log.info({ version: manifest.version, ...cluster, ...shard, account, region, mode }, 'controller started');
  }

  /** This work sends few calls or none to AWS, and one shard does it for all. */
  async #startFleetWork(engine: Engine, releases: ReleaseSchedule, own: Scope): Promise<void> {
    const { flags } = this.#setup;
    void releaseWhenDue(engine.runtime, releases);
    if (flags.enableFieldExportReconciler) await this.#startExporter(engine);
    if (flags.enableSecurityGroupPolicies) this.#policyFiller = new PolicyFiller(engine.runtime);
    void this.#policyFiller?.run();
    if (flags.enableIngressHealth) await new IngressWatcher(engine.runtime, engine.runtime.gateways(own)).start();
  }

  /** A replica that stands by is ready too, or a rolling update would never replace the leader. */
  async #listen(): Promise<void> {
    const { flags, log, signal } = this.#setup;
    const ok = { status: 200, body: 'ok\n' };
    const metrics = await serve(flags.metricsAddr, { '/metrics': () => this.#metrics.scrape() });
    const probes = await serve(flags.healthzAddr, {
      '/healthz': () => ok,
      '/readyz': () => (this.#isReady && !signal.aborted ? ok : { status: 503, body: 'starting or stopping\n' }),
    });
    log.info({ metrics, probes }, 'listening');
  }

  /** Tries again for as long as AWS or the API server is away. */
  async #patiently<T>(attempt: () => Promise<T>): Promise<T> {
    const { clock, flags, log, signal } = this.#setup;
    for (let failures = 0; ; failures++) {
      signal.throwIfAborted();
      try {
        return await attempt();
      } catch (error) {
        const isAway =
          error instanceof AwsError ? ['unavailable', 'throttled'].includes(error.failure) : isPassing(error);
        if (!isAway) throw error;
        log.warn(
          { server: error instanceof AwsError ? 'AWS' : 'Kubernetes', error: String(error) },
          'waiting for a server',
        );
      }
      await clock.sleep(backoff(clock, failures, flags.retryBase, flags.retryBase * 10), signal);
    }
  }

  async #checkCrds(): Promise<void> {
    const { clock, flags, kube, signal } = this.#setup;
    const kinds = chosenAdapters(flags).map(({ kind }) => kind);
    this.#crdsCheckedAt = clock.now();
    for (let look = 1; ; look++) {
      const problem = await this.#patiently(() => crdProblem(kube, kinds));
      if (!problem) return;
      if (look === LOOKS_AT_CRDS) throw new Error(problem);
      await clock.sleep(flags.retryBase, signal);
    }
  }

  async #followFleetSettings(settings: Settings): Promise<void> {
    const { flags, kube, log, signal } = this.#setup;
    const fromFlags = { mode: settings.mode, maxDeletionsPerSweep: settings.maxDeletionsPerSweep };
    const address = { namespace: kube.ownNamespace, name: FLEET_CONFIG_MAP };
    const onChange = (current: ConfigMap | undefined): void => {
      const guards = fleetGuards(fromFlags, current?.data ?? {}, log);
      Object.assign(settings, guards);
      log.info(guards, 'fleet settings read');
      this.#engine?.wake(() => true);
    };
    const store = storeOfOne(CONFIG_MAPS, address, { ...this.#setup, retryBaseMs: flags.retryBase, onChange });
    if (!(await isPermitted(store.start(signal))))
      log.warn(address, 'may not read the fleet settings, so only flags count');
  }

  async #lead(): Promise<void> {
    const { log, signal } = this.#setup;
    if (!this.#election) return;
    log.info('waiting for the lease');
    await this.#election.acquire(signal);
    log.info('lease acquired');
    void this.#election.hold().then((isLost) => isLost && this.#fail(new Error('The leader lease was lost.')));
  }

  async #startExporter({ runtime }: Engine): Promise<void> {
    this.#exporter = new Exporter(runtime);
    await this.#exporter.start().catch((error: unknown) => {
      if (!hasStatus(error, 403, 404)) throw error;
      runtime.log.warn({ error: String(error) }, 'cannot list FieldExports, so none is served');
    });
  }

  /** The Lease is given up only after the last write, and kept until it expires if that does not end in time. */
  async #finish(): Promise<void> {
    await this.#engine?.stopped();
    if (this.#election?.isLeading) await this.#election.resign();
  }

  #onSourceChange(current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const { kind, metadata } = (current ?? previous) as KubeObject;
    const says = (source: ConfigMap | undefined): unknown =>
      kind === 'Namespace' ? [source?.metadata.labels, source?.metadata.annotations] : [source?.data, source?.spec];
    if (sameValue(says(current), says(previous))) return;
    this.#engine?.wake((object) => kind !== 'Namespace' || object.metadata.namespace === metadata.name);
  }

  #onObjectChange(current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const { clock, flags, signal } = this.#setup;
    this.#exporter?.onSourceChange((current ?? previous) as KubeObject);
    this.#policyFiller?.onObjectChange((current ?? previous) as KubeObject);
    // If ACK's CRDs come back, as when its chart is synced again, the API server drops our part of each status.
    const isPruned = previous && current?.status?.conditions && current.status.observedGeneration === undefined;
    if (isPruned && clock.now() >= this.#crdsCheckedAt + flags.sweepInterval)
      this.#checkCrds().catch((error: unknown) => signal.aborted || this.#fail(error));
  }
}
