import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Upstream } from '../model.ts';
import { decodeError, decodeOutput, encodeRequest, type Message } from './codec.ts';

export async function forward(
  url: string,
  account: string | undefined,
  message: Message & { method?: string },
): Promise<Message> {
  const { method = 'POST', body } = message;
  const { host: _host, expect: _expect, ...kept } = message.headers;
  const headers = {
    ...kept,
    ...(account && { 'x-moto-account-id': account }),
    'content-length': Buffer.byteLength(body),
  };
  const [response] = await once(httpRequest(url, { method, headers, agent: false }).end(body), 'response');
  const { connection: _connection, 'content-length': _length, ...replyHeaders } = response.headers;
  return { status: response.statusCode, headers: replyHeaders, body: await text(response) };
}

export const motoAt =
  (url: string): Upstream =>
  async (request) => {
    const reply = await forward(url, request.account, encodeRequest(request));
    if (reply.status >= 300) throw decodeError(request, reply);
    return decodeOutput(request, reply);
  };

/** Finds an access key's account: the key itself if it has twelve digits, and otherwise whose moto says it is. */
export function accountsIn(url: string) {
  const known = new Map<string, string>();
  return async (accessKey = 'sandbox') => {
    if (/^\d{12}$/.test(accessKey)) return accessKey;
    if (!known.has(accessKey)) {
      const call = { service: 'sts', operation: 'GetCallerIdentity', input: {}, region: 'us-east-1', accessKey };
      known.set(accessKey, (await motoAt(url)({ ...call, account: undefined })).Account);
    }
    return known.get(accessKey);
  };
}
