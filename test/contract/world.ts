import { expect } from 'vitest';
import { adapters } from '../../aws/adapters.ts';
import { Gateway } from '../../aws/gateway.ts';
import type { Call, Scope, Transport } from '../../aws/transport.ts';
import { API_VERSION, groupOf, type Kind } from '../../core/kind.ts';
import type { KubeAccess } from '../sandbox/kube-client.ts';
import { condition, holds, type KubeObject } from '../sandbox/kube.ts';
import { openAccount, type Account } from './aws.ts';
import { kindNamed, memoryCluster, realCluster, type Cluster } from './clusters.ts';
import { SETTINGS, startController, type Controller, type Fault } from './controller.ts';
import type { Aws, Expected, Fixture, Resource } from './fixture.ts';
import { IoClock } from './io-clock.ts';
import { mapText, mismatches } from './matching.ts';

/** In virtual time. It allows for the backoff after a refusal, and for slow provisioning. */
const PATIENCE_MS = 8 * 60_000;

export const SUBJECT = 'subject';

export interface WorldOptions {
  motoUrl: string;
  /** A real API server. Without it, objects are held in memory. */
  kube?: KubeAccess;
}

/** One account, one namespace and one controller, with what a fixture needs already in place. */
export class World {
  readonly fixture: Fixture;
  readonly kind: Kind;
  readonly clock = new IoClock();
  readonly account: Account;
  readonly aws: Aws;
  /** Every AWS write that the controller has tried, as it gave it. */
  readonly writes: Call[] = [];
  /** Chooses what befalls each write. */
  strike: (operation: string) => Fault | undefined = () => undefined;
  cluster!: Cluster;
  /** The controller's way to AWS. */
  route: { scope: Scope; transport: Transport };
  #controller?: Controller;
  #kindNames: string[];
  readonly #values = new Map<string, string>();
  readonly #errorsLogged: string[] = [];

  constructor(fixture: Fixture, motoUrl: string) {
    this.fixture = fixture;
    this.kind = kindNamed(fixture.kind);
    this.#kindNames = [fixture.kind, ...(fixture.needs ?? []).map(({ kind }) => kind)];
    this.account = openAccount(motoUrl, this.clock);
    this.route = { scope: this.account.scope, transport: this.account.transport };
    const { ec2, wafv2, proxy } = this.account;
    this.aws = { ec2, wafv2, proxy, id: (name) => this.fill(`{{${name}}}`) };
  }

  static async open(fixture: Fixture, { motoUrl, kube }: WorldOptions): Promise<World> {
    const world = new World(fixture, motoUrl);
    world.cluster = kube ? await realCluster(kube) : memoryCluster(world.clock);
    await world.restart();
    const needs = fixture.needs ?? [];
    for (const manifest of needs) await world.apply(manifest);
    for (const manifest of needs) {
      const { id, arn } = await world.synced(manifest);
      world.#values.set(manifest.metadata.name, id).set(`arn:${manifest.metadata.name}`, arn!);
    }
    for (const [name, value] of Object.entries((await fixture.prepare?.(world.aws)) ?? {})) {
      world.#values.set(name, value);
    }
    return world;
  }

  close(): void {
    this.#controller?.kill();
  }

  /** From now on the controller runs only these kinds. Objects of the others stay, and can be referred to. */
  async restart(kindNames = this.#kindNames): Promise<void> {
    this.close();
    this.#kindNames = kindNames;
    this.#controller = await startController(
      adapters.filter(({ kind }) => kindNames.includes(kind.name)),
      {
        clock: this.clock,
        cluster: this.cluster,
        ...this.route,
        onLog: (line) => this.#errorsLogged.push(line),
        onWrite: (write) => {
          if (write.service !== 'kube') this.writes.push(write);
          return this.strike(write.operation);
        },
      },
    );
  }

  /** A gateway whose calls are not recorded. Use it inside `clock.drive`. */
  sideGateway(options: { readOnly: boolean }): Gateway {
    const { clock, account } = this;
    const transport: Transport = (call) => clock.track(account.directTransport(call));
    const { signal } = new AbortController();
    return new Gateway(account.scope, transport, { clock, signal, rateShare: 1, retryBaseMs: 1000, ...options });
  }

  /** Puts values in the place of a fixture's `id()`, `arn()` and `self`. */
  fill<T>(value: T, self?: string): T {
    const valueOf = (_: string, name: string) =>
      (name === 'self' ? self : this.#values.get(name)) ?? expect.fail(`The fixture has no value named ${name}`);
    return mapText(value, (text) => text.replace(/\{\{([\w:.-]+)\}\}/g, valueOf));
  }

  manifest(spec: KubeObject, annotations: KubeObject = {}, name = SUBJECT): KubeObject {
    const apiVersion = `${groupOf(this.kind)}/${API_VERSION}`;
    return { apiVersion, kind: this.kind.name, metadata: { name, annotations }, spec: this.fill(spec) };
  }

  seen(manifest: KubeObject): KubeObject | undefined {
    return this.#controller!.seen(manifest);
  }

  async apply(manifest: KubeObject): Promise<void> {
    const { metadata } = await this.cluster.apply(manifest);
    const hasArrived = () => Number(this.seen(manifest)?.metadata.resourceVersion) >= Number(metadata.resourceVersion);
    await this.#controller!.watched('an edit', hasArrived);
  }

  async converge(manifest: KubeObject): Promise<Resource> {
    await this.apply(manifest);
    return this.synced(manifest);
  }

  /** Returns as soon as the status says so, so that a status that is early shows as a wrong state in AWS. */
  async synced(manifest: KubeObject): Promise<Resource> {
    const { status } = await this.until(manifest, 'synced', (object) => object && holds(object, 'ACK.ResourceSynced'));
    return { id: status[kindNamed(manifest.kind).idField], arn: status.ackResourceMetadata.arn, status };
  }

  /** Returns the `Stalled` condition. */
  async stalled(manifest: KubeObject): Promise<KubeObject> {
    return condition(await this.until(manifest, 'stalled', (object) => object && holds(object, 'Stalled')), 'Stalled');
  }

  watched(what: string, hasArrived: () => boolean): Promise<unknown> {
    return this.#controller!.watched(what, hasArrived);
  }

  async markDeleted(manifest: KubeObject): Promise<void> {
    await this.cluster.delete(manifest);
    const hasArrived = () => !this.seen(manifest) || this.seen(manifest)!.metadata.deletionTimestamp !== undefined;
    await this.#controller!.watched('a delete', hasArrived);
  }

  async delete(manifest: KubeObject): Promise<void> {
    await this.markDeleted(manifest);
    await this.until(manifest, 'gone', (object) => !object);
  }

  /** Lets time pass, and replaces a controller that has crashed. */
  async until(manifest: KubeObject, what: string, accept: (object?: KubeObject) => unknown): Promise<KubeObject> {
    const isDone = () => this.#controller!.isDead() || Boolean(accept(this.seen(manifest)));
    while (await this.clock.run(PATIENCE_MS, isDone)) {
      this.#expectNoBreakdown();
      if (!this.#controller!.isDead()) return this.seen(manifest)!;
      await this.restart();
    }
    this.#expectNoBreakdown();
    const { reason, message } = condition(this.seen(manifest), 'Ready') ?? {};
    return expect.fail(`${manifest.kind} ${manifest.metadata.name} is not ${what}, but ${reason}: ${message}`);
  }

  async sweep(): Promise<void> {
    await this.clock.run(SETTINGS.sweepIntervalMs + 10_000);
    this.#expectNoBreakdown();
  }

  async writesDuring(work: () => Promise<unknown>): Promise<Call[]> {
    const from = this.writes.length;
    await work();
    return this.writes.slice(from);
  }

  async read(resource: Resource): Promise<object | undefined> {
    return this.fixture.read(this.aws, resource).catch((error) => {
      if (!/NotFound|Nonexistent/.test(error.name)) throw error;
      return undefined;
    });
  }

  async differences(resource: Resource, expected: Expected): Promise<string[]> {
    return mismatches(await this.read(resource), this.fill(expected, resource.id));
  }

  async expectInAws(resource: Resource, expected: Expected): Promise<void> {
    const differences = await this.differences(resource, expected);
    if (differences.length > 0) expect.fail(`In AWS, ${differences.join('; ')}`);
  }

  #expectNoBreakdown(): void {
    if (this.account.proxy.failures.length > 0) throw this.account.proxy.failures[0];
    if (this.#errorsLogged.length > 0) expect.fail(`The controller logged ${this.#errorsLogged[0]}`);
  }
}
