import { groupOf, type Kind } from '../../core/kind.ts';
import type { Block, Service } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { sameValue } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import { conditionOf, idOf, SYNCED } from '../engine/objects.ts';
import type { Setup } from '../setup.ts';

const LEASES = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' };
const SERVICES: readonly Service[] = ['ec2', 'wafv2'];
/** How many sweeps a status write of ACK's counts for. */
const SWEEPS_OF_SILENCE = 10;
/** In retry bases: how long a running ACK takes at most to write the status of a new object. */
const FIRST_WRITE = 5;

interface Lease {
  spec?: { holderIdentity?: string; renewTime?: string; leaseDurationSeconds?: number };
}

interface Signs {
  /** The Lease that is being renewed. */
  lease?: string;
  wroteAt?: number;
  /** Some object has borne a status of ACK's since this process started. */
  wasSeen?: boolean;
  /** What the objects were last told. */
  evidence?: string;
}

/** Notices ACK's own controllers. Two controllers on one object would each make a resource for it. */
export class AckWatch {
  readonly #setup: Setup;
  readonly #onChange: (service: Service) => void;
  readonly #signs: Record<Service, Signs> = { ec2: {}, wafv2: {} };

  constructor(setup: Setup, onChange: (service: Service) => void) {
    this.#setup = setup;
    this.#onChange = onChange;
  }

  /** Resolves after the first look at the Leases, and goes on looking until the signal aborts. */
  async start(): Promise<void> {
    const { clock, flags, signal } = this.#setup;
    const follow = async (): Promise<void> => {
      await clock.sleep(flags.sweepInterval / 4, signal);
      while (!signal.aborted) await Promise.all([this.#look(), clock.sleep(flags.sweepInterval / 4, signal)]);
    };
    await this.#look();
    void follow();
  }

  /** Why nothing may be written to AWS for this object now. */
  blockFor(kind: Kind, object: KubeObject): Block | undefined {
    const { clock, flags } = this.#setup;
    const { evidence, wasSeen } = this.#signs[kind.service];
    if (evidence) {
      const message = `ACK's ${kind.service} controller is running: ${evidence}. Nothing is written for ${groupOf(kind)} until it stops. Scale it to zero.`;
      return { reason: 'AnotherControllerRunning', message };
    }
    // Without leader election, which is its default, an idle ACK gives no sign until it has made the resource.
    const age = clock.now() - Date.parse(object.metadata.creationTimestamp ?? '');
    if (!wasSeen || idOf(kind, object) || !(age < FIRST_WRITE * flags.retryBase)) return undefined;
    return {
      reason: 'AwaitingConsistency',
      message: "Waiting to see whether ACK's controller still acts on new objects.",
    };
  }

  onObjectChange({ service }: Kind, current: KubeObject | undefined, previous: KubeObject | undefined): void {
    const synced = current && conditionOf(current, SYNCED);
    // ACK's reasons are empty, or the text of an error.
    if (!synced || synced.reason === 'Synced' || Object.hasOwn(SEVERITY_OF, synced.reason ?? '')) return;
    const signs = this.#signs[service];
    signs.wasSeen = true;
    if (!previous || sameValue(synced, conditionOf(previous, SYNCED))) return;
    signs.wroteAt = this.#setup.clock.now();
    this.#weigh(service);
  }

  async #look(): Promise<void> {
    const { clock, flags, kube } = this.#setup;
    for (const service of SERVICES) {
      const name = `ack-${groupOf({ service })}`;
      const held: string[] = [];
      for (const namespace of new Set([flags.systemNamespace, kube.ownNamespace])) {
        // A Lease that cannot be read leaves the status writes to go by.
        const { spec } = (await kube.get<Lease>(LEASES, { namespace, name }).catch(() => undefined)) ?? {};
        const expiry = Date.parse(spec?.renewTime ?? '') + (spec?.leaseDurationSeconds ?? 0) * 1000;
        if (spec?.holderIdentity && clock.now() < expiry) held.push(`${namespace}/${name}`);
      }
      this.#signs[service].lease = held[0];
      this.#weigh(service);
    }
  }

  #weigh(service: Service): void {
    const { clock, flags, log } = this.#setup;
    const signs = this.#signs[service];
    const isWriting = clock.now() < (signs.wroteAt ?? -Infinity) + SWEEPS_OF_SILENCE * flags.sweepInterval;
    const writing = `it has written a status within the last ${SWEEPS_OF_SILENCE} sweeps`;
    const evidence = signs.lease ? `it holds the Lease ${signs.lease}` : isWriting ? writing : undefined;
    if (evidence === signs.evidence) return;
    signs.evidence = evidence;
    log[evidence ? 'warn' : 'info'](
      { service, evidence },
      evidence ? "ACK's controller is running" : "ACK's controller has stopped",
    );
    this.#onChange(service);
  }
}
