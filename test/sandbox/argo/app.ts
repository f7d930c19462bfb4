import type { Kube, KubeObject } from '../kube.ts';
import { until, type WaitOptions } from '../wait.ts';
import { argoRequest } from './api.ts';
import type { Health } from './health.ts';
import type { Files, Repository } from './repository.ts';
import type { ArgoAccess } from './servers.ts';

/** An Application's `status.operationState`, with the result for each resource by `Kind/name`. */
export interface Operation {
  phase: 'Running' | 'Terminating' | 'Succeeded' | 'Failed' | 'Error';
  message: string;
  revision?: string;
  retryCount: number;
  resources: Record<string, KubeObject>;
}

const REFRESH = 'argocd.argoproj.io/refresh';
/** A wait may span a sync with all its retries, on an Argo CD that is busy with other tests. */
const PATIENT: WaitOptions = { timeoutMs: 600_000, intervalMs: 500 };

export function operationOf({ status }: KubeObject): Operation | undefined {
  if (!status?.operationState) return undefined;
  const { phase, message = '', retryCount = 0, syncResult } = status.operationState;
  const results = (syncResult?.resources ?? []).map((result: KubeObject) => [`${result.kind}/${result.name}`, result]);
  return { phase, message, retryCount, revision: syncResult?.revision, resources: Object.fromEntries(results) };
}

/** Argo CD removes `operation` in the write that records how the operation ended. */
const isIdle = (application: KubeObject) => !application.operation;

/** One Application of the real Argo CD. */
export class App {
  readonly name: string;
  readonly repository: Repository;
  readonly #kube: Kube;
  readonly #access: ArgoAccess;

  constructor(name: string, repository: Repository, kube: Kube, access: ArgoAccess) {
    this.name = name;
    this.repository = repository;
    this.#kube = kube;
    this.#access = access;
  }

  get(): Promise<KubeObject> {
    return this.#kube.get(`Application/${this.name}`);
  }

  /** A JSON merge patch of the Application. */
  patch(body: KubeObject): Promise<KubeObject> {
    return this.#kube.patch(`Application/${this.name}`, body);
  }

  waitFor(what: string, accept: (application: KubeObject) => unknown, options?: WaitOptions): Promise<KubeObject> {
    const probe = async () => {
      const application = await this.get();
      if (await accept(application)) return application;
      throw new Error(summaryOf(application));
    };
    return until(`${this.name} ${what}`, probe, { ...PATIENT, ...options });
  }

  /** Does what a webhook would, and waits until Argo CD has compared the application again. */
  async refresh(type: 'normal' | 'hard' = 'normal'): Promise<KubeObject> {
    // A comparison that began earlier also clears the annotation, having seen an older commit.
    await this.waitFor('to be compared', ({ status }) => status?.sync);
    await this.patch({ metadata: { annotations: { [REFRESH]: type } } });
    return this.waitFor('to be refreshed', ({ metadata }) => !metadata.annotations?.[REFRESH]);
  }

  /** Commits and refreshes, and returns the commit's id. Only an automated application then syncs by itself. */
  async push(files: Files, message?: string): Promise<string> {
    const revision = await this.repository.commit(files, message);
    await this.refresh();
    return revision;
  }

  /** Asks for a sync of the newest commit, with pruning, as the Sync button does. */
  async startSync(request: KubeObject = {}): Promise<void> {
    await this.waitFor('to have no operation', isIdle);
    await argoRequest(this.#access, `applications/${this.name}/sync`, { prune: true, ...request });
  }

  /** Commits the files, if any, syncs, and returns how the operation ended. */
  async sync(files?: Files): Promise<Operation> {
    if (files) await this.repository.commit(files);
    await this.startSync();
    return this.finished();
  }

  /** Waits until no operation runs, and returns the last one. */
  async finished(): Promise<Operation> {
    return operationOf(await this.waitFor('to end its operation', (app) => isIdle(app) && operationOf(app)))!;
  }

  /** Waits for the operation, running or ended, to satisfy `accept`. */
  async operation(accept: (operation: Operation) => unknown, options?: WaitOptions): Promise<Operation> {
    const matches = (application: KubeObject) => operationOf(application) && accept(operationOf(application)!);
    return operationOf(await this.waitFor(`to have an operation with ${accept.toString()}`, matches, options))!;
  }

  /** Waits until the application is Synced to the newest commit with this health, and no operation runs. */
  async settled(health = 'Healthy'): Promise<KubeObject> {
    const head = await this.repository.head();
    return this.waitFor(`to be Synced and ${health}`, (application) => {
      const { sync = {}, health: actual = {} } = application.status ?? {};
      const isCurrent = [sync.revision, ...(sync.revisions ?? [])].includes(head);
      return isIdle(application) && isCurrent && sync.status === 'Synced' && actual.status === health;
    });
  }

  /** Waits for a condition such as ComparisonError, and returns its message. */
  async condition(type: string): Promise<string> {
    const find = ({ status }: KubeObject) => status?.conditions?.find((each: KubeObject) => each.type === type);
    return find(await this.waitFor(`to have the condition ${type}`, find)).message;
  }

  /** The nodes of the resource tree, by `Kind/name`. */
  async tree(): Promise<Record<string, KubeObject>> {
    const { nodes = [] } = await argoRequest(this.#access, `applications/${this.name}/resource-tree`);
    return Object.fromEntries(nodes.map((node: KubeObject) => [`${node.kind}/${node.name}`, node]));
  }

  /** Waits until Argo CD shows `Kind/name` with this health, and returns that health with its message. */
  health(resource: string, status: string, message = /(?:)/): Promise<Health> {
    const probe = async () => {
      const health = { message: '', ...(await this.tree())[resource]?.health };
      if (health.status === status && message.test(health.message)) return health;
      throw new Error(`it is ${JSON.stringify(health)}`);
    };
    return until(`${resource} to be ${status}`, probe, PATIENT);
  }

  /** What the repo-server renders for the newest commit, with Argo CD's tracking added. Rejects with its error. */
  async manifests(): Promise<KubeObject[]> {
    const { manifests = [] } = await argoRequest(this.#access, `applications/${this.name}/manifests`);
    return manifests.map((manifest: string) => JSON.parse(manifest));
  }
}

export function summaryOf(application: KubeObject): string {
  const { sync, health, conditions } = application.status ?? {};
  const { phase, message, retryCount, resources = {} } = operationOf(application) ?? {};
  return [
    `${sync?.status} at ${sync?.revision}, ${health?.status}; operation ${phase} after ${retryCount} retries: ${message}`,
    ...(conditions ?? []).map((condition: KubeObject) => `${condition.type}: ${condition.message}`),
    ...Object.entries<KubeObject>(resources).map(([name, result]) => `${name} ${result.hookPhase}: ${result.message}`),
  ].join('\n  ');
}
