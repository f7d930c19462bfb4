import { buffer } from 'node:stream/consumers';
import type { WAFV2Client } from '@aws-sdk/client-wafv2';
import type { Fields } from '../../core/values.ts';
import { isStructure, NEWER, newerFieldsIn } from '../../core/wafv2/newer-fields.ts';

/**
 * The SDK drops the members that it does not know, from replies and from requests. WAF's updates replace everything,
 * so with this a reply keeps them under `NEWER`, and a request sends what it has there.
 */
export function passNewerFields({ middlewareStack }: WAFV2Client): void {
  const replies = new WeakMap<object, string>();

  middlewareStack.add(
    (next) => async (call) => {
      const request = call.request as { body: string | Uint8Array };
      if (newerFieldsIn(call.input).length > 0) {
        const body: unknown = JSON.parse(
          typeof request.body === 'string' ? request.body : new TextDecoder().decode(request.body),
        );
        eachStructure(call.input, body, (given, sent) => Object.assign(sent, given[NEWER]));
        request.body = JSON.stringify(body);
      }
      const result = await next(call);
      const body: unknown = JSON.parse(replies.get(result.response as object) || '{}');
      eachStructure(result.output, body, keepDropped);
      return result;
    },
    // Before the request's length is taken and it is signed.
    { step: 'build', priority: 'high' },
  );

  middlewareStack.add(
    (next) => async (call) => {
      const result = await next(call);
      const response = result.response as { body: AsyncIterable<Uint8Array> | Buffer };
      const body = Buffer.isBuffer(response.body) ? response.body : await buffer(response.body);
      response.body = body;
      replies.set(response, body.toString());
      return result;
    },
    // Before the SDK reads the reply.
    { step: 'deserialize', priority: 'low' },
  );
}

function keepDropped(parsed: Fields, received: Fields): void {
  const dropped = Object.entries(received).filter(([name, value]) => parsed[name] === undefined && value !== null);
  if (dropped.length > 0) parsed[NEWER] = Object.fromEntries(dropped);
}

/** Visits each structure of an SDK value, inner ones first, beside its form on the wire. */
function eachStructure(value: unknown, wire: unknown, visit: (value: Fields, wire: Fields) => unknown): void {
  if (Array.isArray(value) && Array.isArray(wire)) {
    for (const [index, item] of value.entries()) eachStructure(item, wire[index], visit);
  } else if (isStructure(value) && isStructure(wire)) {
    for (const [name, inner] of Object.entries(value)) eachStructure(inner, wire[name], visit);
    visit(value, wire);
  }
}
