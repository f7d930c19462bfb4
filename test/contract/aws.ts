import { COMMANDS } from '../../controller/aws/sdk-transport.ts';
import type { Transport } from '../../controller/aws/transport.ts';
import { newAccount, REGION } from '../sandbox/moto.ts';
import { createMemoryAws } from '../sandbox/proxy/memory/memory.ts';
import { isRead, type Clock, type Upstream } from '../sandbox/proxy/model.ts';
import { motoAt } from '../sandbox/proxy/wire/moto.ts';

/** moto is the slowest part of a run, and its answers change only with a write. */
function rememberingReads(upstream: Upstream): Upstream {
  const answers = new Map<string, Promise<unknown>>();
  return async (request) => {
    if (!isRead(request.operation)) return upstream(request).finally(() => answers.clear());
    const key = JSON.stringify(request);
    if (!answers.has(key)) answers.set(key, upstream(request));
    return structuredClone(await answers.get(key));
  };
}

export type Account = ReturnType<typeof openAccount>;

/** An empty account behind the proxy's corrections, called in this process. */
export function openAccount(motoUrl: string, clock: Clock) {
  const scope = { account: newAccount().id, region: REGION, partition: 'aws' };
  const proxy = createMemoryAws({ clock }, rememberingReads(motoAt(motoUrl)));
  const transportOver =
    (send: typeof proxy.send): Transport =>
    async ({ service, operation, input }) => {
      if (!COMMANDS[service][`${operation}Command`]) proxy.failures.push(new Error(`${operation} is not bundled`));
      return send(service.replace('-', ''), operation, input, scope);
    };
  const client = (service: string): any =>
    new Proxy(
      {},
      {
        get: (_, method: string) => (input: object) =>
          proxy.sendDirect(service, method[0].toUpperCase() + method.slice(1), input, scope),
      },
    );
  return {
    scope,
    proxy: { ...proxy, context: (place = {}) => proxy.context({ ...scope, ...place }) },
    transport: transportOver(proxy.send),
    directTransport: transportOver(proxy.sendDirect),
    ec2: client('ec2'),
    wafv2: client('wafv2'),
  };
}
