import { ANNOTATION } from '../../core/directives.ts';
import { formatDuration } from '../../core/duration.ts';
import type { Gateway } from '../../aws/gateway.ts';
import type { Runtime } from '../engine/pass.ts';
import { Queue } from '../engine/queue.ts';
import { namespacesToWatch } from '../engine/settings.ts';
import { EVENTS, hasStatus, type KubeObject } from '../../kube/api.ts';
import { Store } from '../kube/store.ts';
import { explainRuleQuota } from './quota.ts';
import {
  annotationsOf,
  currentRecord,
  hasRecord,
  isOptedIn,
  versionOf,
  type DeployRecord,
  type Verdict,
} from './record.ts';
import { isReport, latestReport, orderOf, verdictOf, type Report } from './reports.ts';

const INGRESSES = { apiVersion: 'networking.k8s.io/v1', plural: 'ingresses' };

/** In retry bases. An outcome must stand this long: a deploy of the previous version may still have been under way. */
const SETTLE = 5;
/** In retry bases. Each write makes the load balancer controller deploy again, so rewording a record waits this long. */
const REWRITE = 300;
const RETRY = 5;

const PENDING: Verdict = {
  outcome: 'Pending',
  message: 'Waiting for the AWS Load Balancer Controller to deploy this.',
};

function keyOf({ namespace, name }: { namespace?: string; name?: string }): string {
  return `${namespace}/${name}`;
}

/**
 * Turns the AWS Load Balancer Controller's Events into a record on each Ingress that opts in. A new version is first
 * marked Pending. That write makes the other controller deploy once more, so an Event always follows it.
 */
export class IngressWatcher {
  readonly #runtime: Runtime;
  readonly #aws: Gateway;
  readonly #ingresses: Store;
  readonly #events: Store<Report>;
  readonly #queue: Queue;
  /** What the reports on each Ingress say, and since when. */
  readonly #claims = new Map<string, { claim: string; since: number }>();
  #isStarted = false;

  constructor(runtime: Runtime, aws: Gateway) {
    const { retryBaseMs } = runtime.settings;
    const namespaces = namespacesToWatch(runtime.settings);
    const options = { ...runtime, retryBaseMs };
    this.#runtime = runtime;
    this.#aws = aws;
    this.#queue = new Queue({ ...runtime, concurrency: 4, laneOf: () => '', work: (key) => this.#work(key) });
    this.#ingresses = new Store(INGRESSES, {
      ...options,
      selections: namespaces.map((namespace) => ({ namespace })),
      onChange: (current, previous) => this.#wake(((current ?? previous) as KubeObject).metadata),
    });
    this.#events = new Store<Report>(EVENTS, {
      ...options,
      selections: namespaces.map((namespace) => ({ namespace, fieldSelector: 'involvedObject.kind=Ingress' })),
      onChange: (event) => event && isReport(event) && this.#wake(event.involvedObject),
    });
  }

  async start(): Promise<void> {
    await Promise.all([this.#ingresses, this.#events].map((store) => store.start(this.#runtime.signal)));
    this.#isStarted = true;
    for (const { metadata } of this.#ingresses.values()) this.#wake(metadata);
  }

  #wake(address: { namespace?: string; name?: string }): void {
    if (this.#isStarted) this.#queue.add(keyOf(address), 'urgent');
  }

  async #work(key: string): Promise<void> {
    const { log, settings } = this.#runtime;
    const [namespace, name = ''] = key.split('/');
    const ingress = this.#ingresses.get({ namespace, name });
    try {
      if (ingress && isOptedIn(ingress)) return await this.#follow(ingress);
      this.#claims.delete(key);
      if (ingress && hasRecord(ingress)) await this.#write(ingress, undefined);
    } catch (error) {
      if (!hasStatus(error, 404, 409)) log.warn({ namespace, name, error: String(error) }, 'ingress not updated');
      this.#queue.addAfter(key, RETRY * settings.retryBaseMs);
    }
  }

  async #follow(ingress: KubeObject): Promise<void> {
    const { clock, settings } = this.#runtime;
    const now = clock.now();
    const reports = [...this.#events.values()].filter(
      (event) => event.involvedObject.uid === ingress.metadata.uid && isReport(event),
    );
    const record = currentRecord(ingress);
    if (!record) {
      const cursor = { ingress: orderOf(ingress), event: Math.max(0, ...reports.map(orderOf)), seenAt: now };
      return this.#write(ingress, { ...PENDING, version: versionOf(ingress), cursor: { ...cursor, writtenAt: now } });
    }
    const report = latestReport(reports, record.cursor);
    if (!report) return this.#awaitReport(ingress, record);

    const verdict = verdictOf(report);
    const isNews = verdict.outcome !== record.outcome;
    const settledAt = this.#firstClaimed(ingress, verdict) + SETTLE * settings.retryBaseMs;
    if (!isNews && record.message === verdict.message) return;
    if (!this.#isDue(ingress, isNews ? settledAt : record.cursor.writtenAt + REWRITE * settings.retryBaseMs)) return;
    if (verdict.outcome === 'QuotaExceeded') {
      const sums = await explainRuleQuota({ ...this.#runtime, aws: this.#aws }, ingress, this.#ingresses.values());
      verdict.message = `${sums} ${verdict.message}`;
    }
    if (verdict.message === record.message) return;
    await this.#write(ingress, { ...record, ...verdict, cursor: { ...record.cursor, event: orderOf(report) } });
  }

  /** Kubernetes drops the Events of an object that has had many, so silence is met by asking again. */
  async #awaitReport(ingress: KubeObject, record: DeployRecord): Promise<void> {
    if (record.outcome !== 'Pending' && record.outcome !== 'NoOutcome') return;
    const { clock, settings } = this.#runtime;
    const deadline = record.cursor.seenAt + settings.progressDeadlineMs;
    const askAt = record.cursor.writtenAt + REWRITE * settings.retryBaseMs;
    if (!this.#isDue(ingress, record.outcome === 'Pending' ? Math.min(deadline, askAt) : askAt)) return;
    const message =
      `The AWS Load Balancer Controller reported nothing within ${formatDuration(settings.progressDeadlineMs)}. ` +
      `Check that it runs and serves this Ingress's class, then set ${ANNOTATION.reconcileAt} to a new value.`;
    await this.#write(ingress, clock.now() < deadline ? record : { ...record, outcome: 'NoOutcome', message });
  }

  /** Since when the reports on this version have given this outcome without a break. */
  #firstClaimed(ingress: KubeObject, { outcome }: Verdict): number {
    const [key, claim] = [keyOf(ingress.metadata), `${outcome} ${versionOf(ingress)}`];
    const known = this.#claims.get(key);
    const since = known?.claim === claim ? known.since : this.#runtime.clock.now();
    this.#claims.set(key, { claim, since });
    return since;
  }

  /** If the time has not come, the Ingress is looked at again when it has. */
  #isDue({ metadata }: KubeObject, time: number): boolean {
    const wait = time - this.#runtime.clock.now();
    if (wait > 0) this.#queue.addAfter(keyOf(metadata), wait);
    return wait <= 0;
  }

  async #write(ingress: KubeObject, record: DeployRecord | undefined): Promise<void> {
    const { clock, events, kube } = this.#runtime;
    const earlier = currentRecord(ingress);
    const annotations = annotationsOf(record && { ...record, cursor: { ...record.cursor, writtenAt: clock.now() } });
    const metadata = { resourceVersion: ingress.metadata.resourceVersion, annotations };
    this.#ingresses.remember(await kube.patch(INGRESSES, ingress.metadata, { metadata }));
    if (!record || record.outcome === 'Pending' || record.message === earlier?.message) return;
    const { outcome: reason, message } = record;
    events.record(ingress, { type: reason === 'Deployed' ? 'Normal' : 'Warning', reason, message });
  }
}
