import type { Clock } from '../../aws/clock.ts';
import { KubeError, type Address, type KubeApi, type Resource } from '../../kube/api.ts';

type Stored = Record<string, any>;

export interface KubeCall {
  verb: 'get' | 'list' | 'create' | 'status' | 'patch';
  plural: string;
  name?: string;
  write: boolean;
}

export interface Connection {
  /** Wraps each call, to delay it, refuse it or lose its reply. */
  around?: <T>(call: KubeCall, perform: () => T) => Promise<T>;
  /** How long the next watch event takes to arrive. Order is kept. */
  watchLag?: () => number;
}

/** As through JSON, but without the text. */
function copy(value: any): any {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => copy(item) ?? null);
  if (value.toJSON) return value.toJSON();
  const result = {};
  for (const key in value) if (value[key] !== undefined) result[key] = copy(value[key]);
  return result;
}

function merged(target: any, patch: any): any {
  if (typeof patch !== 'object' || patch === null || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

/** The API server's rules for custom resources: versions, generations, finalizers, the status subresource, watches. */
export class MemoryKube {
  readonly events: Stored[] = [];
  /** Called after every change, with the object before and after. */
  onChange: (current: Stored | undefined, previous: Stored | undefined) => void = () => {};
  readonly #clock: Clock;
  readonly #objects = new Map<string, Stored>();
  readonly #history: { plural: string; type: string; object: Stored }[] = [];
  readonly #watchers = new Set<(entry: { plural: string; type: string; object: Stored }) => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Rises with every change. */
  get version(): number {
    return this.#history.length;
  }

  find(plural: string, { namespace = 'default', name }: Address): Stored | undefined {
    return this.#objects.get(`${plural}/${namespace}/${name}`);
  }

  all(): Stored[] {
    return [...this.#objects.values()];
  }

  /** As a user would: creates the object, or replaces its spec or data and merges its annotations (null removes one). */
  apply(plural: string, manifest: Stored): void {
    const stored = this.find(plural, manifest.metadata);
    const fresh = {
      namespace: 'default',
      uid: `uid-${this.#history.length}`,
      generation: 1,
      creationTimestamp: this.#time(),
    };
    const metadata = merged(stored?.metadata ?? fresh, manifest.metadata);
    if (stored && JSON.stringify(stored.spec) !== JSON.stringify(manifest.spec)) metadata.generation += 1;
    if (JSON.stringify(stored?.data) !== JSON.stringify(manifest.data)) {
      metadata.managedFields = [
        { manager: 'user', operation: 'Update', time: this.#time(), fieldsV1: { 'f:data': {} } },
      ];
    }
    this.#save(plural, { ...manifest, metadata, status: stored?.status });
  }

  delete(plural: string, address: Address): void {
    const stored = this.find(plural, address);
    if (!stored || stored.metadata.deletionTimestamp) return;
    const deletionTimestamp = this.#time();
    this.#save(plural, merged(stored, { metadata: { deletionTimestamp, generation: stored.metadata.generation + 1 } }));
  }

  setStatus(plural: string, address: Address, status: Stored | undefined): void {
    const stored = this.find(plural, address);
    if (stored) this.#save(plural, { ...stored, status });
  }

  connect({ around = async (_call, perform) => perform(), watchLag = () => 0 }: Connection = {}): KubeApi {
    const call = (verb: KubeCall['verb'], { plural }: Resource, name: string | undefined, perform: () => any) =>
      around({ verb, plural, name, write: verb !== 'get' && verb !== 'list' }, perform);
    return {
      get: (resource, address) =>
        call('get', resource, address.name, () => {
          if (resource.plural === 'customresourcedefinitions') return { metadata: address };
          const stored = this.find(resource.plural, address);
          return stored && copy(stored);
        }),
      list: async (resource, { namespace }, onItem) => {
        const { items, version } = await call('list', resource, undefined, () => ({
          items: [...this.#objects].filter(([key]) =>
            key.startsWith(`${resource.plural}/${namespace ? `${namespace}/` : ''}`),
          ),
          version: String(this.#history.length),
        }));
        for (const [, item] of items) onItem(copy(item));
        return version;
      },
      watch: (resource, from, onEvent, signal) => this.#watch({ ...resource, ...from }, onEvent, signal, watchLag),
      create: (resource, object) =>
        call('create', resource, object.metadata.name, () => this.events.push(object) && object),
      replace: (resource, { metadata, status }: any) =>
        call('status', resource, metadata.name, () =>
          this.#update(resource, metadata, (stored) => ({ ...stored, status })),
        ),
      patch: (resource, address, patch: any) =>
        call('patch', resource, address.name, () =>
          this.#update(resource, { ...patch.metadata, ...address }, (stored) => merged(stored, patch)),
        ),
      read: (path) => Promise.reject(new KubeError(404, `${path} is not served`)),
    };
  }

  /** The API server keeps whole seconds. */
  #time(): string {
    return new Date(this.#clock.now()).toISOString().replace(/\.\d+/, '');
  }

  #update({ plural }: Resource, metadata: Address & { resourceVersion?: string }, change: (stored: Stored) => Stored) {
    const stored = this.find(plural, metadata);
    if (!stored) throw new KubeError(404, `${metadata.name} not found`);
    if ((metadata.resourceVersion ?? stored.metadata.resourceVersion) !== stored.metadata.resourceVersion) {
      throw new KubeError(409, 'the object has been modified');
    }
    return copy(this.#save(plural, change(stored)));
  }

  #save(plural: string, changed: Stored): Stored {
    const object = copy(changed);
    const { namespace, name, deletionTimestamp, finalizers = [] } = object.metadata;
    const key = `${plural}/${namespace}/${name}`;
    const previous = this.#objects.get(key);
    const isGone = deletionTimestamp !== undefined && finalizers.length === 0;
    object.metadata.resourceVersion = String(this.#history.length + 1);
    if (isGone) this.#objects.delete(key);
    else this.#objects.set(key, object);
    const entry = { plural, type: isGone ? 'DELETED' : 'MODIFIED', object };
    this.#history.push(entry);
    for (const watcher of this.#watchers) watcher(entry);
    this.onChange(isGone ? undefined : object, previous);
    return object;
  }

  async #watch(
    from: Resource & { namespace?: string; resourceVersion: string },
    onEvent: (event: any) => void,
    signal: AbortSignal,
    lag: () => number,
  ): Promise<void> {
    let line = Promise.resolve();
    const watcher = ({ plural, type, object }: { plural: string; type: string; object: Stored }) => {
      if (plural !== from.plural || (from.namespace ?? object.metadata.namespace) !== object.metadata.namespace) return;
      const arrival = this.#clock.sleep(lag());
      line = line
        .then(() => arrival)
        .then(() => (signal.aborted ? undefined : onEvent({ type, object: copy(object) })));
    };
    this.#history.slice(Number(from.resourceVersion)).forEach(watcher);
    this.#watchers.add(watcher);
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
    this.#watchers.delete(watcher);
  }
}
