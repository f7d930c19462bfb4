import { parseAllDocuments } from 'yaml';
import { discover, KubeError, kubeRequest, type ApiResource, type KubeAccess } from './kube-client.ts';
import { until, type WaitOptions } from './wait.ts';

export type KubeObject = Record<string, any>;
/** Objects, lists of them, or YAML text. */
export type Manifests = KubeObject | string | Manifests[];
/** `'SecurityGroup/web'`, or a manifest. */
export type Target = string | KubeObject;

export function parseManifests(manifests: Manifests): KubeObject[] {
  if (Array.isArray(manifests)) return manifests.flatMap(parseManifests);
  if (typeof manifests !== 'string') return [manifests];
  return [...parseAllDocuments(manifests, { version: '1.1' })].flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? [];
  });
}

export function condition(object: KubeObject | undefined, type: string) {
  return object?.status?.conditions?.find((candidate: KubeObject) => candidate.type === type);
}

/** Whether a condition is True and describes the object's present generation. */
export function holds(object: KubeObject, type: string): boolean {
  return isCurrent(object) && condition(object, type)?.status === 'True';
}

function isCurrent(object: KubeObject): boolean {
  return object.status?.observedGeneration === object.metadata.generation;
}

function identify(target: Target): KubeObject {
  if (typeof target !== 'string') return target;
  const [kind, name] = target.split('/');
  return { kind, metadata: { name } };
}

function label(target: Target): string {
  const { kind, metadata } = identify(target);
  return `${kind}/${metadata.name}`;
}

/** A small client for tests. Targets without a namespace are in this client's namespace. */
export class Kube {
  readonly access: KubeAccess;
  readonly namespace: string;
  #resources: ApiResource[] = [];

  constructor(access: KubeAccess, namespace = 'default') {
    this.access = access;
    this.namespace = namespace;
  }

  in(namespace: string): Kube {
    return new Kube(this.access, namespace);
  }

  /** Server-side apply, in order: a field that an earlier apply set and this one omits is removed. */
  async apply(...manifests: Manifests[]): Promise<KubeObject[]> {
    const applied = [];
    for (const body of parseManifests(manifests)) {
      const path = `${await this.#path(body)}?fieldManager=test&force=true`;
      const contentType = 'application/apply-patch+yaml';
      applied.push(await kubeRequest(this.access, path, { method: 'PATCH', body, contentType }));
    }
    return applied;
  }

  async get(target: Target): Promise<KubeObject> {
    return kubeRequest(this.access, await this.#path(target));
  }

  find(target: Target): Promise<KubeObject | undefined> {
    return this.get(target).catch(ignoreNotFound);
  }

  async list(kind: string): Promise<KubeObject[]> {
    const { items, apiVersion } = await kubeRequest(this.access, await this.#path({ kind, metadata: {} }));
    return items.map((item: KubeObject) => ({ apiVersion, kind, ...item }));
  }

  /** A JSON merge patch: null removes a key. */
  async patch(target: Target, body: KubeObject, subresource?: 'status'): Promise<KubeObject> {
    const path = (await this.#path(target)) + (subresource ? `/${subresource}` : '');
    return kubeRequest(this.access, path, { method: 'PATCH', body, contentType: 'application/merge-patch+json' });
  }

  annotate(target: Target, annotations: Record<string, string | null>): Promise<KubeObject> {
    return this.patch(target, { metadata: { annotations } });
  }

  /** Asks for deletion; `gone` waits for it. */
  async delete(...targets: Target[]): Promise<void> {
    for (const target of targets) {
      await kubeRequest(this.access, await this.#path(target), { method: 'DELETE' }).catch(ignoreNotFound);
    }
  }

  /** The Events about one object. */
  async events(target: Target): Promise<KubeObject[]> {
    const { kind, metadata } = identify(target);
    const events = await this.in(metadata.namespace ?? this.namespace).list('Event');
    return events.filter(({ involvedObject: about }) => about.kind === kind && about.name === metadata.name);
  }

  waitFor(target: Target, accept: (object: KubeObject) => unknown, options?: WaitOptions): Promise<KubeObject> {
    const probe = async () => {
      const object = await this.get(target);
      if (accept(object)) return object;
      throw new Error(`generation ${object.metadata.generation} has status ${JSON.stringify(object.status)}`);
    };
    return until(label(target), probe, options);
  }

  synced(target: Target): Promise<KubeObject> {
    return this.waitFor(target, (object) => holds(object, 'ACK.ResourceSynced'));
  }

  /** Waits until the object needs a person, and returns the `Stalled` condition. */
  async stalled(target: Target): Promise<KubeObject> {
    return condition(await this.waitFor(target, (object) => holds(object, 'Stalled')), 'Stalled');
  }

  /** Waits until the object is not ready for this reason, and returns the `Ready` condition. */
  async unready(target: Target, reason: string): Promise<KubeObject> {
    const hasReason = (object: KubeObject) => isCurrent(object) && condition(object, 'Ready')?.reason === reason;
    return condition(await this.waitFor(target, hasReason), 'Ready');
  }

  async gone(...targets: Target[]): Promise<void> {
    for (const target of targets) {
      await until(`${label(target)} to go`, async () => {
        const object = await this.find(target);
        if (object) throw new Error(`it has status ${JSON.stringify(object.status)}`);
        return true;
      });
    }
  }

  /** Applies objects of ours and returns them once all are synced. */
  async converge(...manifests: Manifests[]): Promise<KubeObject[]> {
    const synced = [];
    for (const object of await this.apply(manifests)) synced.push(await this.synced(object));
    return synced;
  }

  /** Access as a ServiceAccount of this namespace, which is created if need be. It has only what RBAC grants it. */
  async serviceAccount(name: string): Promise<KubeAccess> {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } };
    await this.apply(account);
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
    const { status } = await kubeRequest(this.access, `${await this.#path(account)}/token`, { method: 'POST', body });
    return { ...this.access, token: status.token };
  }

  async resource({ kind, apiVersion }: KubeObject): Promise<ApiResource | undefined> {
    const matches = (known: ApiResource) => known.kind === kind && (!apiVersion || known.apiVersion === apiVersion);
    if (!this.#resources.some(matches)) this.#resources = await discover(this.access);
    return this.#resources.find(matches);
  }

  async #path(target: Target): Promise<string> {
    const object = identify(target);
    const resource = await this.resource(object);
    if (!resource) throw new Error(`The API server does not know the kind ${object.kind}`);
    const { name, namespace = this.namespace } = object.metadata;
    const scope = resource.namespaced ? ['namespaces', namespace] : [];
    const root = resource.apiVersion === 'v1' ? '/api' : '/apis';
    return [root, resource.apiVersion, ...scope, resource.plural, ...(name ? [name] : [])].join('/');
  }
}

function ignoreNotFound(error: unknown): undefined {
  if (error instanceof KubeError && error.code === 404) return undefined;
  throw error;
}
