import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node';
import { compact } from '../core/values.ts';
import {
  KubeError,
  type Address,
  type KubeApi,
  type KubeObject,
  type Resource,
  type Selection,
  type WatchEvent,
} from './api.ts';

/** The library makes this context up when it finds no configuration, and then refuses to use it. */
const NO_CONFIG_CONTEXT = 'loaded-context';
const REQUEST_TIMEOUT_MS = 30_000;
/** The server ends each watch after this long, so a longer silence shows a connection that died without a word. */
const WATCH_SECONDS = 30;
const WATCH_SILENCE_MS = (WATCH_SECONDS + 10) * 1000;
const PAGE_SIZE = 250;

type Pool = 'shared' | 'own' | 'watches';

interface Request {
  method?: string;
  path: string;
  query?: object;
  body?: object;
  signal?: AbortSignal;
  timeoutMs?: number;
  pool?: Pool;
}

interface Page {
  kind: string;
  items: KubeObject[];
  metadata: { resourceVersion: string; continue?: string };
}

class MissingObject extends KubeError {}

function requestFor(resource: Resource, { namespace, name }: Partial<Address>, subresource?: string): Request {
  const { apiVersion, plural, hasOwnConnections } = resource;
  const parts = [namespace && 'namespaces', namespace, plural, name, subresource].flatMap((part) => part || []);
  const path = `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/${parts.map(encodeURIComponent).join('/')}`;
  return { path, pool: hasOwnConnections ? 'own' : 'shared' };
}

/**
 * The client library supplies configuration and credentials. Requests are our own, because its client opens a new TLS
 * connection for each one and ends every watch after 30 seconds.
 */
export class HttpKubeApi implements KubeApi {
  readonly #config = new KubeConfig();
  readonly #server: string;
  readonly #agents: Record<Pool, http.Agent>;

  /** With no file, it reads the standard kubeconfig, or the pod's service account. */
  constructor(context?: string, file?: string) {
    if (file) this.#config.loadFromFile(file);
    else this.#config.loadFromDefault();
    if (!file && this.#config.getCurrentContext() === NO_CONFIG_CONTEXT)
      throw new KubeError(0, 'there is no kubeconfig: KUBECONFIG is not set, and ~/.kube/config does not exist');
    if (context) this.#config.setCurrentContext(context);
    const cluster = this.#config.getCurrentCluster();
    if (!cluster) throw new KubeError(0, `the kubeconfig has no ${context ? `context ${context}` : 'current cluster'}`);
    this.#server = cluster.server.replace(/\/$/, '');
    const pool = (maxFreeSockets: number): http.Agent =>
      new (this.#protocol().Agent)({ keepAlive: true, maxFreeSockets, timeout: 20_000 });
    // Watches end together, and each one whose connection was not kept would cost a TLS handshake twice a minute.
    this.#agents = { shared: pool(16), own: pool(1), watches: pool(Infinity) };
  }

  /** The namespace of the kubeconfig's context, or of the pod. */
  get ownNamespace(): string {
    return this.#config.getContextObject(this.#config.getCurrentContext())?.namespace ?? 'default';
  }

  async get<T>(resource: Resource, address: Address): Promise<T | undefined> {
    try {
      return await this.#json<T>(requestFor(resource, address));
    } catch (error) {
      if (error instanceof MissingObject) return undefined;
      throw error;
    }
  }

  async list(
    resource: Resource,
    { namespace, ...selectors }: Selection,
    onItem: (item: KubeObject) => void,
  ): Promise<string> {
    for (let next: string | undefined; ;) {
      const query = { ...selectors, limit: PAGE_SIZE, continue: next };
      const page: Page = await this.#json({ ...requestFor(resource, { namespace }), query });
      // The items of a built-in list come without their type.
      const type = { apiVersion: resource.apiVersion, kind: page.kind.replace(/List$/, '') };
      for (const item of page.items) onItem(Object.assign(item, type));
      next = page.metadata.continue;
      if (!next) return page.metadata.resourceVersion;
    }
  }

  async watch(
    resource: Resource,
    { namespace, ...from }: Selection & { resourceVersion: string },
    onEvent: (event: WatchEvent) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const query = { ...from, watch: true, allowWatchBookmarks: true, timeoutSeconds: WATCH_SECONDS };
    const request: Request = {
      ...requestFor(resource, { namespace }),
      pool: 'watches',
      query,
      signal,
      timeoutMs: WATCH_SILENCE_MS,
    };
    await this.#send(request, async (response, timer) => {
      const lines = createInterface({ input: response });
      try {
        for await (const line of lines) {
          timer.refresh();
          const event = JSON.parse(line) as WatchEvent | { type: 'ERROR'; object: { code: number; message: string } };
          if (event.type === 'ERROR') throw new KubeError(event.object.code, event.object.message);
          onEvent(event);
        }
      } finally {
        // Left open, it would pass on the abort of the response as an unhandled error, which ends the process.
        lines.close();
      }
    });
  }

  create<T extends { metadata: Address }>(resource: Resource, body: T): Promise<T> {
    return this.#json({ method: 'POST', ...requestFor(resource, { namespace: body.metadata.namespace }), body });
  }

  replace<T extends { metadata: Address }>(resource: Resource, body: T, subresource?: 'status'): Promise<T> {
    const request = requestFor(resource, body.metadata, subresource);
    return this.#json({ method: 'PUT', ...request, query: { fieldManager: 'ackord' }, body });
  }

  patch<T>(resource: Resource, address: Address, body: object): Promise<T> {
    return this.#json({ method: 'PATCH', ...requestFor(resource, address), query: { fieldManager: 'ackord' }, body });
  }

  read<T>(path: string): Promise<T> {
    return this.#json({ path });
  }

  #protocol(): typeof http | typeof https {
    return this.#server.startsWith('http:') ? http : https;
  }

  #json<T>(request: Request): Promise<T> {
    return this.#send(request, async (response) => JSON.parse(await text(response)) as T);
  }

  async #send<T>(
    request: Request,
    consume: (response: IncomingMessage, timer: NodeJS.Timeout) => Promise<T>,
  ): Promise<T> {
    const { method = 'GET', path, query = {}, body, signal, timeoutMs = REQUEST_TIMEOUT_MS } = request;
    const search = new URLSearchParams(compact(query) as Record<string, string>).toString();
    let outgoing: http.ClientRequest | undefined;
    const timer = setTimeout(() => outgoing?.destroy(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
    try {
      const options = { ...(await this.#options(request)), method, signal };
      outgoing = this.#protocol().request(`${this.#server}${path}${search && `?${search}`}`, options);
      // After the response has begun, a failure reaches its reader instead.
      outgoing.on('error', () => {}).end(body && JSON.stringify(body));
      const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
      if ((response.statusCode ?? 0) >= 300) throw await refusalOf(response);
      return await consume(response, timer);
    } catch (error) {
      outgoing?.destroy();
      throw error instanceof KubeError ? error : new KubeError(0, `${method} ${path}: ${(error as Error).message}`);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Made anew for each request, since tokens rotate. */
  async #options({ method, pool = 'shared' }: Request): Promise<RequestOptions> {
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const options: RequestOptions = { headers: { 'Content-Type': contentType, 'User-Agent': 'ackord' } };
    await this.#config.applyToHTTPSOptions(options);
    const agent = this.#agents[pool];
    return this.#config.getCurrentCluster()?.proxyUrl ? options : { ...options, agent };
  }
}

async function refusalOf(response: IncomingMessage): Promise<KubeError> {
  const body = await text(response);
  const status = response.statusCode ?? 0;
  if (!response.headers['content-type']?.includes('json')) return new KubeError(status, body.trim().slice(0, 500));
  const { message = body, details } = JSON.parse(body) as { message?: string; details?: { name?: string } };
  return new (status === 404 && details?.name ? MissingObject : KubeError)(status, message);
}
