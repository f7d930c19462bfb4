import { isolatedEnvironment } from '../cli.ts';
import { startKubeTap, type KubeTap } from '../kube-tap.ts';
import type { Kube, KubeObject } from '../kube.ts';
import { runProgram, type Program } from '../process.ts';
import type { Sandbox } from '../sandbox.ts';
import { until } from '../wait.ts';
import { argoRequest } from './api.ts';
import { App, summaryOf } from './app.ts';
import { Repository, type Files } from './repository.ts';
import { LOOPBACK, startComponent, type ArgoAccess } from './servers.ts';
import { ARGO_NAMESPACE, shippedExample } from './settings.ts';

export type PluginParameters = Record<string, string | string[] | Record<string, string>>;

export interface AppOptions {
  /** The default is unique, and begins with the sandbox's namespace. */
  name?: string;
  /** In the repository. The default is its top. */
  path?: string;
  parameters?: PluginParameters;
  /** Replaces fields of the source. `{ plugin: undefined }` gives Argo CD's own rendering. */
  source?: KubeObject;
  /** Takes the shipped example's sync policy: automated, with pruning, self-heal and retries. */
  automated?: boolean;
  /** Replaces fields of the spec, such as `syncPolicy`, `project` or `sources`. */
  spec?: KubeObject;
  metadata?: KubeObject;
  /** From `tap()`. Argo CD then reaches the namespace through it. */
  through?: KubeTap;
}

/** The `plugin` block of a source. */
export function pluginWith(parameters: PluginParameters = {}): KubeObject {
  const entries = Object.entries(parameters).map(([name, value]) => {
    if (typeof value === 'string') return { name, string: value };
    return Array.isArray(value) ? { name, array: value } : { name, map: value };
  });
  return { name: 'ackord', ...(entries.length > 0 && { parameters: entries }) };
}

/** One sandbox's use of a running Argo CD. Its Applications deploy to the sandbox's namespace. */
export class Argo {
  readonly access: ArgoAccess;
  /** A client for Argo CD's own namespace. */
  readonly kube: Kube;
  readonly #sandbox: Sandbox;
  readonly #apps: App[] = [];
  readonly #cleanUps: (() => unknown)[] = [];
  #names = 0;

  constructor(access: ArgoAccess, sandbox: Sandbox) {
    this.access = access;
    this.kube = sandbox.kube.in(ARGO_NAMESPACE);
    this.#sandbox = sandbox;
  }

  /** A new repository whose first commit holds these files. */
  async repository(files: Files = {}): Promise<Repository> {
    const repository = await Repository.create(files);
    this.#cleanUps.push(() => repository.remove());
    return repository;
  }

  /** Creates an Application over a repository, or over a new one with these files. */
  async application(from: Repository | Files = {}, options: AppOptions = {}): Promise<App> {
    const repository = from instanceof Repository ? from : await this.repository(from);
    const [{ metadata }] = (await this.kube.apply(this.manifest(repository, options))) as [KubeObject];
    // The API server answers from an informer, which must have seen the Application.
    await until('Argo CD to know the Application', () => argoRequest(this.access, `applications/${metadata.name}`));
    return this.follow(metadata.name, repository);
  }

  /** The shipped example Application, pointed at the repository and the sandbox. */
  manifest(repository: Repository, options: AppOptions = {}): KubeObject {
    const { namespace } = this.#sandbox;
    const { name = `${namespace}-${++this.#names}`, path = '.', parameters, automated, through } = options;
    const example = shippedExample('application');
    const source = { repoURL: repository.url, targetRevision: 'main', path, plugin: pluginWith(parameters) };
    return {
      ...example,
      metadata: { ...example.metadata, name, ...options.metadata },
      spec: {
        project: 'default',
        ...(!options.spec?.sources && { source: { ...source, ...options.source } }),
        destination: { server: through?.access.server ?? example.spec.destination.server, namespace },
        ...(automated && { syncPolicy: example.spec.syncPolicy }),
        ...options.spec,
      },
    };
  }

  /** The shipped example project, opened to the repository and the sandbox, with a token of its on-call role. */
  async shippedProject(repository: Repository): Promise<{ project: string; onCall: string }> {
    const { namespace } = this.#sandbox;
    const example = shippedExample('project');
    const text = JSON.stringify(example).replaceAll(/\bnetwork\b/g, namespace);
    await this.kube.apply(text.replace(example.spec.sourceRepos[0], repository.url));
    const { token } = await argoRequest(this.access, `projects/${namespace}/roles/on-call/token`, {});
    await until('the token to count', () => argoRequest({ ...this.access, token }, `projects/${namespace}`));
    return { project: namespace, onCall: token };
  }

  /** An Application that something else creates, such as a parent or an ApplicationSet. */
  follow(name: string, repository: Repository): App {
    const app = new App(name, repository, this.kube, this.access);
    this.#apps.push(app);
    return app;
  }

  /** The namespace as a cluster of its own, behind a tap that records Argo CD's calls and can hold them back. */
  async tap(): Promise<KubeTap> {
    const { namespace, kube } = this.#sandbox;
    const tap = await startKubeTap(kube.access);
    const name = `${namespace}-${++this.#names}`;
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, labels: { 'argocd.argoproj.io/secret-type': 'cluster' } },
      stringData: { name, server: tap.access.server, namespaces: namespace, config: '{}' },
    };
    await this.kube.apply(secret);
    this.#cleanUps.push(() => this.kube.delete(secret).finally(() => tap.close()));
    await until('Argo CD to know the cluster', () => argoRequest(this.access, `clusters/${name}?id.type=name`));
    return tap;
  }

  /** What points the argocd CLI at this Argo CD. */
  cliEnvironment(token = this.access.token): NodeJS.ProcessEnv {
    return isolatedEnvironment({
      HOME: this.#sandbox.scratch.path,
      ARGOCD_SERVER: this.access.server,
      ARGOCD_AUTH_TOKEN: token,
      ARGOCD_OPTS: '--plaintext',
    });
  }

  /** Runs the argocd CLI, as the administrator unless another token is given. */
  cli(args: string[], token?: string) {
    return runProgram('argocd', args, { env: this.cliEnvironment(token) });
  }

  /** Runs the ApplicationSet controller until the test ends. It serves every ApplicationSet, so start only one. */
  startApplicationSets(): Program {
    const addresses = ['metrics', 'probe', 'webhook'].map((server) => `--${server}-addr=${LOOPBACK}:0`);
    const repoServer = [`--argocd-repo-server=${this.access.repoServer}`, '--repo-server-plaintext'];
    const args = [...addresses, ...repoServer, `--namespace=${ARGO_NAMESPACE}`];
    const program = startComponent('applicationset-controller', args, this.access.env);
    this.#cleanUps.push(program.kill);
    return program;
  }

  /** The state of each Application, for a failed test's report. */
  async evidence(): Promise<string> {
    const lines = this.#apps.map(async (app) => `${app.name}: ${await app.get().then(summaryOf, String)}`);
    return (await Promise.all(lines)).join('\n');
  }

  /** Removes the Applications and leaves their objects, so that Argo CD spends nothing more on them. */
  async close(): Promise<void> {
    for (const app of this.#apps) {
      const target = `Application/${app.name}`;
      if (await this.kube.find(target)) await app.patch({ metadata: { finalizers: null } });
      await this.kube.delete(target);
    }
    for (const cleanUp of this.#cleanUps.toReversed()) await cleanUp();
  }
}
