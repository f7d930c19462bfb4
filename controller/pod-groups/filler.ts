import { backoff } from '../../aws/clock.ts';
import type { Block } from '../../core/plan/plan.ts';
import { POD_GROUPS, POLICY, readPodGroups } from '../../core/pod-groups.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { sameValue } from '../../core/values.ts';
import { hasStatus, type KubeObject } from '../../kube/api.ts';
import { keyOf, nameOf, nameOfKey } from '../engine/objects.ts';
import type { Runtime } from '../engine/pass.ts';
import { Queue } from '../engine/queue.ts';
import { Store } from '../kube/store.ts';
import { blocked, resolve, type Request, type Resolution } from './resolve.ts';
import { namespacesToWatch } from '../engine/settings.ts';

const POLICIES = { apiVersion: `${POLICY.group}/v1beta1`, plural: 'securitygrouppolicies' };

/** A policy has no status, and a health script can read no other object, so the outcome is in annotations. */
const RECORD = { version: 'ackord/policy-version', outcome: 'ackord/policy-outcome', message: 'ackord/policy-message' };

const MAY_NOT_PATCH: Block = {
  reason: 'ReferenceNotAllowed',
  message: 'The controller may not write this policy, so its pods do not get their groups. Grant it patch on this one.',
};

interface Policy extends KubeObject {
  spec?: { securityGroups?: { groupIds?: string[] } };
}

/**
 * Keeps the ids of SecurityGroups in the SecurityGroupPolicies that ask for them. The request is on the policy itself,
 * so nobody can change a policy through the controller who could not change it directly.
 */
export class PolicyFiller {
  readonly #runtime: Runtime;
  readonly #store: Store<Policy>;
  readonly #queue: Queue;
  readonly #failures = new Map<string, number>();

  constructor(runtime: Runtime) {
    const { labelSelector, retryBaseMs } = runtime.settings;
    const namespaces = namespacesToWatch(runtime.settings);
    this.#runtime = runtime;
    this.#queue = new Queue({ ...runtime, concurrency: 4, laneOf: () => '', work: (key) => this.#work(key) });
    this.#store = new Store(POLICIES, {
      ...runtime,
      retryBaseMs,
      selections: namespaces.map((namespace) => ({ namespace, labelSelector })),
      onChange: (current, previous) => this.#queue.add(keyOf(nameOf((current ?? previous) as Policy)), 'urgent'),
    });
  }

  /** Call it once the engine has listed its objects. A missing grant or CRD stops nothing else, and may come later. */
  async run(): Promise<void> {
    const { clock, log, settings, signal } = this.#runtime;
    while (!signal.aborted) {
      try {
        return await this.#store.start(signal);
      } catch (error) {
        if (!signal.aborted) log.warn({ error: String(error) }, 'cannot list SecurityGroupPolicies, so none is filled');
      }
      await clock.sleep(settings.sweepIntervalMs, signal);
    }
  }

  onObjectChange(object: KubeObject): void {
    if (object.kind !== 'SecurityGroup') return;
    const changed = keyOf(nameOf(object));
    for (const policy of this.#store.values()) {
      const request = requestOf(policy);
      const reading = request && readPodGroups(request.asked, request.namespace);
      const groups = reading && 'groups' in reading ? reading.groups : [];
      if (groups.some((group) => typeof group !== 'string' && keyOf(group) === changed))
        this.#queue.add(keyOf(nameOf(policy)), 'urgent');
    }
  }

  async #work(key: string): Promise<void> {
    const { clock, events, log, settings } = this.#runtime;
    const policy = this.#store.get(nameOfKey(key));
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.delete(key);
    if (!policy) return;
    try {
      // No watch tells of the end of a pause.
      if (await this.#fill(policy)) this.#queue.addAfter(key, settings.sweepIntervalMs);
    } catch (error) {
      if (!hasStatus(error, 404, 409)) log.warn({ ...nameOf(policy), error: String(error) }, 'policy not filled');
      if (hasStatus(error, 403) && failures === 0) events.record(policy, { type: 'Warning', ...MAY_NOT_PATCH });
      this.#failures.set(key, failures + 1);
      this.#queue.addAfter(key, backoff(clock, failures, settings.retryBaseMs, settings.sweepIntervalMs));
    }
  }

  /** Gives what keeps the policy from its ids, if anything does. */
  async #fill(policy: Policy): Promise<Block | undefined> {
    const request = requestOf(policy);
    if (!request) return this.#forget(policy);
    const resolution = resolve(request, this.#runtime);
    try {
      return await this.#write(policy, request, resolution);
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      const message = `The policy refused the ids: ${(error as Error).message}`;
      return this.#write(policy, request, blocked(request, { reason: 'InvalidSpec', message }));
    }
  }

  async #write(policy: Policy, request: Request, { ids, block }: Resolution): Promise<Block | undefined> {
    const { events, kube } = this.#runtime;
    const isStalled = block && ['stalled', 'terminal'].includes(SEVERITY_OF[block.reason]);
    const { reason, message } = block ?? { reason: 'Synced', message: `New pods get ${ids.join(', ')}.` };
    const annotations = {
      // The health script builds the same text, and so sees when the request or the ids have changed since.
      [RECORD.version]: `${request.asked} = ${ids.join()}`,
      [RECORD.outcome]: isStalled ? 'Stalled' : block ? 'Waiting' : 'Filled',
      [RECORD.message]: message,
    };
    const { resourceVersion, annotations: present = {} } = policy.metadata;
    if (sameValue({ ...present, ...annotations }, present) && sameValue(ids, request.held)) return block;
    const patch = { metadata: { resourceVersion, annotations }, spec: { securityGroups: { groupIds: ids } } };
    this.#store.remember(await kube.patch<Policy>(POLICIES, policy.metadata, patch));
    events.record(policy, { type: isStalled ? 'Warning' : 'Normal', reason, message });
    return block;
  }

  /** The ids stay, since a policy without any would leave new pods with the node's groups. */
  async #forget({ metadata }: Policy): Promise<undefined> {
    const keys = Object.values(RECORD).filter((key) => metadata.annotations?.[key] !== undefined);
    if (keys.length === 0) return;
    const annotations = Object.fromEntries(keys.map((key) => [key, null]));
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations } };
    this.#store.remember(await this.#runtime.kube.patch<Policy>(POLICIES, metadata, patch));
  }
}

function requestOf({ metadata: { namespace = '', annotations }, spec }: Policy): Request | undefined {
  const asked = annotations?.[POD_GROUPS];
  return asked === undefined ? undefined : { namespace, asked, held: spec?.securityGroups?.groupIds ?? [] };
}
