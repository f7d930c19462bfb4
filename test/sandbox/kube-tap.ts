import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import type { KubeAccess } from './kube-client.ts';

export interface KubeCall {
  method: string;
  /** With its query. */
  path: string;
  body: string;
  watch: boolean;
  /** What the client was told, once it has been. */
  status?: number;
  /** A watch that the server ended with a 410. */
  expired?: boolean;
}

export interface KubeFault {
  when: (call: KubeCall) => boolean;
  /**
   * A number answers with that status (409 is a conflict). `lose-reply` performs the call and cuts the connection.
   * `hang` neither performs nor answers it. A promise holds it back until that resolves.
   */
  effect: number | 'lose-reply' | 'hang' | Promise<unknown>;
  /** Default 1. */
  times?: number;
}

export type KubeTap = Awaited<ReturnType<typeof startKubeTap>>;

const REASONS: Record<number, string> = { 403: 'Forbidden', 409: 'Conflict', 410: 'Expired', 429: 'TooManyRequests' };

/** Stands between one client and the API server: records its calls and injects faults. */
export async function startKubeTap(upstream: KubeAccess) {
  const calls: KubeCall[] = [];
  const faults = new Set<KubeFault & { hits: number }>();
  const watches = new Map<ServerResponse, IncomingMessage>();
  const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca: upstream.cert }) });

  async function handle(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { method = 'GET', url: path = '/' } = incoming;
    // kubectl, which Argo CD applies with, sends no token over plain HTTP.
    const headers = { authorization: `Bearer ${upstream.token}`, ...incoming.headers };
    const call: KubeCall = { method, path, body: await text(incoming), watch: /[?&]watch=(true|1)/.test(path) };
    calls.push(call);
    const fault = [...faults].find(({ hits, times = 1, when }) => hits < times && when(call));
    if (fault) fault.hits++;
    if (fault?.effect === 'hang') return;
    if (typeof fault?.effect === 'number') return refuse(outgoing, (call.status = fault.effect));
    await fault?.effect;

    const forwarded = request(upstream.server + path, { method, headers, agent }, (reply) => {
      if (fault?.effect === 'lose-reply') return void outgoing.destroy();
      outgoing.writeHead((call.status = reply.statusCode!), reply.headers).flushHeaders();
      reply.on('error', () => outgoing.destroy()).pipe(outgoing);
      if (!call.watch) return;
      watches.set(outgoing, reply);
      reply.on('data', (chunk: Buffer) => (call.expired ||= chunk.includes('"code":410')));
    });
    outgoing.on('close', () => {
      watches.delete(outgoing);
      if (call.watch || !outgoing.writableFinished) forwarded.destroy();
    });
    forwarded.on('error', () => outgoing.destroy()).end(call.body);
  }

  // Plain HTTP, since a controller's thirty handshakes are a fifth of its start. Those that bypass the tap use TLS.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    handle(incoming, outgoing).catch(() => outgoing.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    access: { ...upstream, server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
    calls,
    writes: () => calls.filter(({ method }) => method !== 'GET'),
    inject(fault: KubeFault) {
      const armed = { ...fault, hits: 0 };
      faults.add(armed);
      return { hits: () => armed.hits, clear: () => void faults.delete(armed) };
    },
    /** As a broken connection does. */
    cutWatches: () => watches.forEach((_, outgoing) => outgoing.destroy()),
    /** As the server's timeout does, so that the client resumes from its last resourceVersion. */
    endWatches: () => watches.forEach((reply, outgoing) => (reply.unpipe(outgoing), outgoing.end())),
    close(): void {
      server.close();
      server.closeAllConnections();
      agent.destroy();
    },
  };
}

function refuse(outgoing: ServerResponse, code: number): void {
  const reason = REASONS[code] ?? 'InternalError';
  const status = { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message: `injected ${reason}` };
  outgoing.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(status));
}
