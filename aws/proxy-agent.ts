import { Agent, type RequestOptions } from 'node:https';
import { isIP, isIPv6 } from 'node:net';
import type { Duplex } from 'node:stream';
import { HttpsProxyAgent } from 'hpagent';
import { getProxyForUrl } from 'proxy-from-env';

type Connected = (error: Error | null, socket: Duplex) => void;

const POOL = { keepAlive: true, maxSockets: 50 };

/** An agent that honours `HTTPS_PROXY` and `NO_PROXY`, which the SDK does not. Undefined when no proxy is set. */
export function proxyAgent(connectionTimeoutMs: number): Agent | undefined {
  return process.env.https_proxy || process.env.HTTPS_PROXY ? new ProxyAgent(connectionTimeoutMs) : undefined;
}

/** As for Go and the AWS CLI, `amazonaws.com` in `NO_PROXY` also covers the hosts under it. */
export function proxyFor({ host, port }: RequestOptions): string | undefined {
  const name = String(host);
  const labels = isIP(name) ? [isIPv6(name) ? `[${name}]` : name] : name.split('.');
  const domains = labels.map((_, index) => labels.slice(index).join('.'));
  const proxies = domains.map((domain) => getProxyForUrl(`https://${domain}:${port}`));
  return proxies.every(Boolean) ? proxies[0] : undefined;
}

class ProxyAgent extends Agent {
  readonly #timeoutMs: number;

  constructor(timeoutMs: number) {
    super(POOL);
    this.#timeoutMs = timeoutMs;
  }

  override createConnection(options: RequestOptions, done: Connected): Duplex | null | undefined {
    const proxy = proxyFor(options);
    if (!proxy) return super.createConnection(options, done);
    const deadline = new AbortController();
    const tunnels = new HttpsProxyAgent({ ...POOL, proxy, proxyRequestOptions: { signal: deadline.signal } as object });
    const timer = setTimeout(() => deadline.abort(), this.#timeoutMs).unref();
    return tunnels.createConnection(options, (error, socket) => {
      clearTimeout(timer);
      if (!error) return done(null, socket);
      const message = `the proxy ${new URL(proxy).host} opened no tunnel to ${options.host}: ${error.message}`;
      // The code tells that the call never left, so a create may be sent again at once.
      done(Object.assign(new Error(message), { code: 'ECONNREFUSED' }), socket);
    });
  }
}
