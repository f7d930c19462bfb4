import type { Call } from '../../../aws/transport.ts';
import { isRead } from '../../sandbox/proxy/model.ts';
import { Rig } from '../rig.ts';

/** A rig whose AWS takes one write at a time, so that the checks see the state after each. */
export class Stage extends Rig {
  /** How long a write spends on its way to AWS. */
  slowness: (call: Call) => number = () => 0;
  /** When the controller sent the write that AWS is performing. */
  sentAt = 0;
  /** Reads lag by seconds here, and five minutes of watching for a lost create would only cost time. */
  protected override readonly settings = { consistencyWindowMs: 40_000 };
  #lastWrite: Promise<unknown> = Promise.resolve();

  get hasFailed(): boolean {
    return this.violations.length + this.aws.failures.length > 0;
  }

  /** Runs until a promise is broken, or `ms` have passed. */
  async run(ms: number): Promise<void> {
    await this.clock.run(ms, () => this.hasFailed);
  }

  /** Also stops once `holds`, which is asked whenever the cluster has changed. */
  async runUntilCluster(ms: number, holds: () => boolean): Promise<void> {
    let seen = -1;
    await this.clock.run(ms, () => this.hasFailed || (seen !== (seen = this.kube.version) && holds()));
  }

  protected override async deliver(call: Call, signal: AbortSignal): Promise<any> {
    if (isRead(call.operation)) return super.deliver(call, signal);
    const sentAt = this.clock.now();
    const delay = this.slowness(call);
    if (delay > 0) await this.clock.sleep(delay);
    // A write that landed long after its controller died would be a change by hand, which nothing can order.
    if (delay > 0 && signal.aborted) return undefined;
    const write = this.#lastWrite.then(() => {
      this.sentAt = sentAt;
      return super.deliver(call, signal);
    });
    this.#lastWrite = write.catch(() => undefined);
    return write;
  }
}
