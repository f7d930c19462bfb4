import { setTimeout as sleep } from 'node:timers/promises';
import { kubeconfigText } from '../kube-client.ts';
import type { Kube, KubeObject } from '../kube.ts';
import { runProgram, type TemporaryDirectory } from '../process.ts';
import { assessHealth, type Health } from './health.ts';
import { generateManifests, type PluginParameters } from './plugin.ts';
import { hookDeletePolicies, isHook, planWaves, syncOptions, type Wave } from './tasks.ts';

const TRACKING = 'argocd.argoproj.io/tracking-id';
const BEST_TO_WORST = ['Healthy', 'Suspended', 'Progressing', 'Missing', 'Degraded', 'Unknown'];

export interface ApplicationOptions {
  name?: string;
  parameters?: PluginParameters;
  env?: Record<string, string>;
  /** The Application's own, such as `ServerSideApply=true`. */
  syncOptions?: string[];
}

/** `resource` is `Kind/name`. */
export type ResourceHealth = Health & { resource: string };

export interface SyncOptions {
  onWave?: (wave: Wave) => unknown;
  /** Called at every look at the wave being waited for. */
  onHealth?: (resources: ResourceHealth[]) => unknown;
  /** Argo CD waits for ever by default. Aborting is its "terminate". */
  signal?: AbortSignal;
}

export interface SyncResult {
  phase: 'Succeeded' | 'Failed' | 'Terminated';
  message: string;
  /** The waves that were started. */
  waves: Wave[];
}

export const resourceName = ({ kind, metadata }: KubeObject) => `${kind}/${metadata.name}`;

/** A stand-in for one Argo CD Application that uses the plugin and prunes. */
export class Application {
  readonly #kube: Kube;
  readonly #scratch: TemporaryDirectory;
  readonly #name: string;
  readonly #options: ApplicationOptions;
  readonly #tracked = new Map<string, KubeObject>();

  constructor(kube: Kube, scratch: TemporaryDirectory, options: ApplicationOptions = {}) {
    this.#kube = kube;
    this.#scratch = scratch;
    this.#name = options.name ?? kube.namespace;
    this.#options = options;
  }

  /** Renders a directory through the plugin and syncs it. Rejects, having changed nothing, if the render fails. */
  async sync(directory: string, options?: SyncOptions): Promise<SyncResult> {
    const { parameters, env } = this.#options;
    const source = { app: this.#name, namespace: this.#kube.namespace, directory, parameters, env };
    return this.syncManifests(await generateManifests(source), options);
  }

  /** Syncs manifests as they are, as an Application without the plugin would. */
  async syncManifests(manifests: KubeObject[], options: SyncOptions = {}): Promise<SyncResult> {
    const desired = new Map<string, KubeObject>();
    for (const manifest of manifests) desired.set(...(await this.#withTracking(manifest)));
    const obsolete = (await this.#live()).filter(
      (object) => !desired.has(object.metadata.annotations[TRACKING]) && !syncOptions(object).includes('Prune=false'),
    );
    const waves = planWaves([...desired.values()], obsolete, this.#options.syncOptions ?? []);
    const { signal = AbortSignal.timeout(240_000) } = options;

    const started: Wave[] = [];
    try {
      for (const wave of waves) {
        started.push(wave);
        await options.onWave?.(wave);
        await this.#perform(wave);
        if (wave !== waves.at(-1) || wave.apply.some(isHook)) await this.#await(wave, { ...options, signal });
      }
    } catch (error) {
      return { phase: signal.aborted ? 'Terminated' : 'Failed', message: (error as Error).message, waves: started };
    }
    const hooks = waves.flatMap(({ apply }) => apply.filter(isHook));
    await this.#kube.delete(...hooks.filter((hook) => hookDeletePolicies(hook).includes('HookSucceeded')));
    return { phase: 'Succeeded', message: '', waves: started };
  }

  /** The worst health of the live resources, and each one's own. */
  async health(): Promise<{ status: string; resources: ResourceHealth[] }> {
    const resources = await healthOf(await this.#live());
    const worst = BEST_TO_WORST.findLast((status) => resources.some((resource) => resource.status === status));
    return { status: worst ?? 'Healthy', resources };
  }

  async #withTracking(manifest: KubeObject): Promise<[string, KubeObject]> {
    const object = structuredClone(manifest);
    const { metadata, apiVersion, kind } = object;
    if ((await this.#kube.resource(object))?.namespaced) metadata.namespace ??= this.#kube.namespace;
    const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
    const id = `${this.#name}:${group}/${kind}:${metadata.namespace ?? this.#kube.namespace}/${metadata.name}`;
    metadata.annotations = { ...metadata.annotations, [TRACKING]: id };
    if (!isHook(object)) this.#tracked.set(id, object);
    return [id, object];
  }

  async #live(): Promise<KubeObject[]> {
    const found = await Promise.all([...this.#tracked.values()].map((object) => this.#kube.find(object)));
    return found.filter((object): object is KubeObject => this.#tracked.has(object?.metadata.annotations?.[TRACKING]));
  }

  async #perform({ prune, apply }: Wave): Promise<void> {
    const recreated = apply.filter(isHook).filter((hook) => {
      const policies = hookDeletePolicies(hook);
      return policies.length === 0 || policies.includes('BeforeHookCreation');
    });
    await this.#kube.delete(...prune, ...recreated);

    const onServer = apply.filter((object) => {
      const options = [...(this.#options.syncOptions ?? []), ...syncOptions(object)];
      return options.includes('ServerSideApply=true') && !options.includes('ServerSideApply=false');
    });
    const onClient = apply.filter((object) => !onServer.includes(object));
    await this.#kubectlApply(onClient, []);
    await this.#kubectlApply(onServer, ['--server-side', '--force-conflicts']);
  }

  async #kubectlApply(items: KubeObject[], flags: string[]): Promise<void> {
    if (items.length === 0) return;
    const connection = [
      `--kubeconfig=${this.#scratch.write('argocd.kubeconfig', kubeconfigText(this.#kube.access))}`,
      `--cache-dir=${this.#scratch.path}/kubectl-cache`,
    ];
    const { code, stderr } = await runProgram(
      'kubectl',
      ['apply', ...connection, '--field-manager=argocd-controller', ...flags, '--filename=-'],
      { input: items.map((item) => JSON.stringify(item)).join('\n') },
    );
    if (code !== 0) throw new Error(stderr.trim());
  }

  // A resource's first Healthy or Degraded is final, and a failure is acted on only once its siblings have settled.
  async #await({ apply, prune }: Wave, { onHealth, signal }: SyncOptions): Promise<void> {
    const failures: ResourceHealth[] = [];
    let pending = apply;
    for (;;) {
      const live = await Promise.all(pending.map((object) => this.#kube.get(object)));
      const health = await healthOf(live);
      const lingering = await Promise.all(prune.map((object) => this.#kube.find(object)));
      const terminating = await healthOf(lingering.filter((object) => object !== undefined));
      await onHealth?.([...health, ...terminating]);

      const unsettled = ({ status }: Health) => status !== 'Healthy' && status !== 'Degraded';
      failures.push(...health.filter(({ status }) => status === 'Degraded'));
      pending = pending.filter((_, index) => unsettled(health[index]!));
      if (pending.length + terminating.length === 0) break;
      if (signal?.aborted) throw new Error(summarize([...health.filter(unsettled), ...terminating]));
      await sleep(200);
    }
    if (failures.length > 0) throw new Error(summarize(failures));
  }
}

async function healthOf(objects: KubeObject[]): Promise<ResourceHealth[]> {
  const health = await assessHealth(objects);
  return objects.map((object, index) => ({
    resource: resourceName(object),
    ...(health[index] ?? { status: 'Healthy', message: '' }),
  }));
}

function summarize(resources: ResourceHealth[]): string {
  return resources.map(({ resource, status, message }) => `${resource} is ${status}: ${message}`).join('\n');
}
