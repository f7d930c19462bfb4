import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo, ListenOptions } from 'node:net';
import type { ListenAddress } from '../flags.ts';

export interface Reply {
  status: number;
  body: string;
  contentType?: string;
}

/**
 * As in Go, `0.0.0.0` means every address: in an IPv6 cluster the kubelet probes the pod's IPv6 one. With no host,
 * Node listens on both families, or on IPv4 alone where IPv6 is off.
 */
export function listenOptions({ host, port }: Exclude<ListenAddress, 'off'>): ListenOptions {
  return host === '0.0.0.0' ? { port } : { host, port };
}

/** Serves the paths until the process ends, and returns the address that it bound. */
export async function serve(
  address: ListenAddress,
  routes: Record<string, () => Reply | Promise<Reply>>,
): Promise<string> {
  if (address === 'off') return address;
  const answer = async (url = ''): Promise<Reply> => {
    const route = Object.entries(routes).find(([path]) => path === url.split('?')[0])?.[1];
    return route ? route() : { status: 404, body: 'not found\n' };
  };
  const server = createServer((request, response) => {
    void answer(request.url)
      .catch((error: unknown): Reply => ({ status: 500, body: `${String(error)}\n` }))
      .then(({ status, body, contentType = 'text/plain' }) =>
        response.writeHead(status, { 'Content-Type': contentType }).end(body),
      );
  });
  await once(server.listen(listenOptions(address)), 'listening');
  const bound = server.address() as AddressInfo;
  return `${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`;
}
