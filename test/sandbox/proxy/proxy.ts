import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { createCloud, type CloudOptions } from './cloud.ts';
import { throughTwins } from './ec2/twins.ts';
import { ConnectionDropped } from './errors.ts';
import { decodeError, decodeOutput, decodeRequest, encodeError, encodeOutput, type Message } from './wire/codec.ts';
import { accountsIn, forward, motoAt } from './wire/moto.ts';
import { shapesOf } from './wire/shapes.ts';

export interface ProxyOptions extends CloudOptions {
  /** moto's URL. */
  upstream: string;
  /** Correct nothing: calls and replies pass as they are. */
  plain?: boolean;
}

async function listen(serve: (request: IncomingMessage, response: ServerResponse) => Promise<void>) {
  // Closing an idle connection can race with a client's next call, which would be a fault that no test asked for.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch((error) => response.writeHead(500).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    return closed;
  };
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

/** Serves a corrected, recorded and fallible AWS in front of moto. */
export async function startProxy({ upstream, plain = false, ...options }: ProxyOptions) {
  const { controls, answer } = createCloud(motoAt(upstream), options);
  const accountOf = accountsIn(upstream);

  async function replyTo(message: Message & { method: string; path: string }, direct: boolean) {
    const decoded = decodeRequest(message);
    const request = { ...decoded, account: await accountOf(decoded.accessKey) };
    const known = shapesOf(request.service, request.operation) !== undefined;
    let untouched: Message | undefined;
    const passOn = async () => {
      const send = (body) => forward(upstream + message.path, request.account, { ...message, body });
      const ec2 = controls.context({ ...request, service: 'ec2' });
      untouched = await (plain ? send(message.body) : throughTwins(ec2, message.body, send));
      if (untouched.status >= 300) throw decodeError(request, untouched);
      return known ? decodeOutput(request, untouched) : undefined;
    };

    const { call, output, error } = await answer(request, direct, plain || !known ? passOn : undefined);
    if (error instanceof ConnectionDropped) return undefined;
    const reply = untouched ?? (error ? encodeError(call, error) : encodeOutput(call, output));
    return { ...reply, headers: { ...reply.headers, 'x-amzn-requestid': call.requestId } };
  }

  const serve = (direct: boolean) => async (request: IncomingMessage, response: ServerResponse) => {
    const { method, url: path, headers } = request;
    const reply = await replyTo({ method, path, headers, body: await text(request) }, direct);
    if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    else response.destroy();
  };
  const [recorded, direct] = await Promise.all([listen(serve(false)), listen(serve(true))]);

  return {
    ...controls,
    /** For the program under test. */
    url: recorded.url,
    /** For the test's own clients: the same state, never recorded, faulted or stale. */
    directUrl: direct.url,
    /** Throws what hooks threw, so that a broken invariant cannot pass unseen. */
    close: async () => {
      controls.clearFaults();
      await Promise.all([recorded.close(), direct.close()]);
      if (controls.failures.length > 0) throw controls.failures[0];
    },
  };
}

export type AwsProxy = Awaited<ReturnType<typeof startProxy>>;
