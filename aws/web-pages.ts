import { buffer } from 'node:stream/consumers';
import type { STSClient } from '@aws-sdk/client-sts';
import { NOT_FROM_AWS } from './classify.ts';

interface Response {
  statusCode: number;
  headers: Record<string, string | undefined>;
  body: AsyncIterable<Uint8Array> | Buffer;
}

const MOST_CHARACTERS_SHOWN = 200;

/**
 * A proxy or a load balancer may answer in AWS's place. The SDK would report such a page as a fault in its parser, or,
 * if the page is well formed and its status is 200, as a list with nothing in it.
 */
export function refuseWebPages({ middlewareStack }: Pick<STSClient, 'middlewareStack'>): void {
  middlewareStack.add(
    (next) => async (call) => {
      const result = await next(call);
      const response = result.response as Response;
      if (/^(text|application)\/(xml|json|x-amz-json)/.test(response.headers['content-type'] ?? '')) return result;
      response.body = Buffer.isBuffer(response.body) ? response.body : await buffer(response.body);
      const text = response.body.toString().trim();
      // The content type alone does not tell: some servers that speak AWS's protocols call their answers HTML.
      if (/^(\{|<\?xml(?![^]*<html)|<\w*(Response|Result)\b)/.test(text)) return result;
      throw pageError(response.statusCode, text);
    },
    // Before the SDK reads the reply.
    { step: 'deserialize', priority: 'low' },
  );
}

function pageError(httpStatusCode: number, text: string): Error {
  const start = text.slice(0, 4096);
  // The rest of a page often holds the time or an id, which would make every retry look like news.
  const summary = /<title>([^<]*)/i.exec(start)?.[1] ?? (start.startsWith('<') ? '' : start);
  const shown = summary.replace(/\s+/g, ' ').trim().slice(0, MOST_CHARACTERS_SHOWN);
  const message = `The answer, HTTP ${httpStatusCode}${shown && ` "${shown}"`}, is not from the AWS API`;
  return Object.assign(new Error(message), { code: NOT_FROM_AWS, $metadata: { httpStatusCode } });
}
