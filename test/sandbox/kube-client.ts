import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

/** How to reach an API server as one user. Plain data, so it can cross from the global set-up to a test. */
export interface KubeAccess {
  server: string;
  /** The server's self-signed certificate, in PEM. */
  cert: string;
  token: string;
}

export class KubeError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

export interface KubeRequest {
  method?: string;
  body?: unknown;
  contentType?: string;
  accept?: string;
}

const agent = new Agent({ keepAlive: true });

export function kubeRequest(access: KubeAccess, path: string, options: KubeRequest = {}): Promise<any> {
  const { method = 'GET', body, contentType = 'application/json', accept = 'application/json' } = options;
  const headers = { authorization: `Bearer ${access.token}`, 'content-type': contentType, accept };
  return new Promise((resolve, reject) => {
    request(access.server + path, { method, headers, agent, ca: access.cert }, (response) => {
      text(response)
        .then((reply) => {
          const parsed = response.headers['content-type']?.includes('json') ? JSON.parse(reply) : reply;
          if (response.statusCode! < 300) return parsed;
          throw new KubeError(response.statusCode!, `${method} ${path}: ${parsed.message ?? reply}`);
        })
        .then(resolve, reject);
    })
      .on('error', reject)
      .end(body === undefined ? undefined : JSON.stringify(body));
  });
}

export function kubeconfigText({ server, cert, token }: KubeAccess, namespace = 'default'): string {
  const cluster = server.startsWith('http:')
    ? { server, 'insecure-skip-tls-verify': true }
    : { server, 'certificate-authority-data': Buffer.from(cert).toString('base64') };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'sandbox', cluster }],
    users: [{ name: 'sandbox', user: { token } }],
    contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user: 'sandbox', namespace } }],
    'current-context': 'sandbox',
  });
}

export interface ApiResource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

const DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

/** Every kind that the server knows, the core group first. */
export async function discover(access: KubeAccess): Promise<ApiResource[]> {
  const lists = await Promise.all(['/api', '/apis'].map((path) => kubeRequest(access, path, { accept: DISCOVERY })));
  return lists
    .flatMap((list) => list.items)
    .flatMap((group) =>
      group.versions.flatMap(({ version, resources = [] }: any) =>
        resources.map((resource: any) => ({
          apiVersion: group.metadata.name ? `${group.metadata.name}/${version}` : version,
          kind: resource.responseKind?.kind,
          plural: resource.resource,
          namespaced: resource.scope === 'Namespaced',
        })),
      ),
    );
}
