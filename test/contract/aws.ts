import { COMMANDS } from '../../aws/sdk-transport.ts';
import type { Transport } from '../../aws/transport.ts';
import { newAccount, REGION } from '../sandbox/moto.ts';
import { clientOver, createMemoryAws } from '../sandbox/proxy/memory/memory.ts';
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

export interface Answered {
  time: number;
  service: string;
  operation: string;
  input: object;
  output: object;
}

export type Account = ReturnType<typeof openAccount>;

/** An empty account behind the proxy's corrections, called in this process. */
export function openAccount(motoUrl: string, clock: Clock) {
  const scope = { account: newAccount().id, region: REGION, partition: 'aws' };
  const proxy = createMemoryAws({ clock }, rememberingReads(motoAt(motoUrl)));
  const answered: Answered[] = [];
  const noting = (send: typeof proxy.send) => async (service: string, operation: string, input: object) => {
    const time = clock.now();
    const output = await send(service, operation, input, scope);
    answered.push({ time, service, operation, input, output });
    return output;
  };
  const [send, sendDirect] = [noting(proxy.send), noting(proxy.sendDirect)];
  const transportOver =
    (sender: typeof send): Transport =>
    async ({ service, operation, input }) => {
      if (!COMMANDS[service][`${operation}Command`]) proxy.failures.push(new Error(`${operation} is not bundled`));
      return sender(service.replace('-', ''), operation, input);
    };
  return {
    scope,
    proxy: { ...proxy, context: (place = {}) => proxy.context({ ...scope, ...place }) },
    /** Every call that succeeded, the test's own included. */
    answered,
    sendDirect,
    transport: transportOver(send),
    directTransport: transportOver(sendDirect),
    ec2: clientOver(sendDirect, 'ec2'),
    wafv2: clientOver(sendDirect, 'wafv2'),
  };
}
