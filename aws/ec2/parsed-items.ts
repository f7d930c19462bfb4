import { hash } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { DescribeVpcsCommand } from '@aws-sdk/client-ec2';

const [OPEN, CLOSE] = ['<item>', '</item>'];
const EMPTY_ITEM = Buffer.from(OPEN + CLOSE);
/** Comments, CDATA, instructions and other spellings of the tag. EC2 sends none, and they would mislead `itemsIn`. */
const UNUSUAL_XML = /<(?:!|\?(?!xml )|\/?item[\s/])/;

interface Span {
  start: number;
  end: number;
}

/**
 * The items of one listing, by a digest of their XML. Parsing is most of what a listing costs, and from one sweep to the
 * next few items change. AWS is always asked: only the parsing of the very same bytes is spared.
 */
export class ParsedItems {
  readonly #items = new Map<string, unknown>();
  #earlier: Map<string, unknown> | undefined;

  constructor(earlier?: ParsedItems) {
    this.#earlier = earlier && earlier.#items;
  }

  /** Takes the items that are known out of the command's reply before the SDK reads it, and puts them into its output. */
  attachTo({ middlewareStack }: Pick<DescribeVpcsCommand, 'middlewareStack'>): void {
    let digests: string[] = [];
    middlewareStack.add(
      (next) => async (call) => {
        const result = await next(call);
        const response = result.response as { statusCode: number; body: Readable | Buffer };
        if (response.statusCode !== 200) return result;
        const body = Buffer.isBuffer(response.body) ? response.body : Buffer.concat(await response.body.toArray());
        const spans = itemsIn(body.toString('latin1'));
        digests = spans.map(({ start, end }) => hash('sha256', body.subarray(start, end), 'base64'));
        response.body = emptied(
          body,
          spans.filter((_, index) => this.#earlier?.has(digests[index] as string)),
        );
        return result;
      },
      { step: 'deserialize', priority: 'low' },
    );
    middlewareStack.add(
      (next) => async (call) => {
        const result = await next(call);
        this.#fillIn(result.output, digests);
        return result;
      },
      { step: 'build' },
    );
  }

  /** Once the last page is in, lets go of the items that have changed or gone. */
  finish(): void {
    this.#earlier = undefined;
  }

  #fillIn(output: object, digests: string[]): void {
    const [list, another] = Object.values(output).filter((value) => Array.isArray(value) && value.length > 0);
    if (another || list?.length !== digests.length) {
      if (digests.some((digest) => this.#earlier?.has(digest))) throw new Error('The reply has an unexpected form');
      return;
    }
    for (const [index, digest] of digests.entries()) {
      // The parser builds each string a character at a time, and a copy takes a fraction of the memory.
      list[index] = this.#earlier?.get(digest) ?? structuredClone(list[index]);
      this.#items.set(digest, list[index]);
    }
  }
}

/** Where the outermost items are. None, unless they plainly form one list. */
function itemsIn(xml: string): Span[] {
  if (UNUSUAL_XML.test(xml)) return [];
  const spans: Span[] = [];
  let [depth, start] = [0, 0];
  for (let at = xml.indexOf('item>'); at >= 0; at = xml.indexOf('item>', at + 1)) {
    if (xml.startsWith(OPEN, at - 1) && depth++ === 0) start = at - 1;
    else if (xml.startsWith(CLOSE, at - 2) && --depth === 0) spans.push({ start, end: at - 2 + CLOSE.length });
  }
  const isOneList = spans.every((span, index) => !xml.slice(spans[index - 1]?.end ?? span.start, span.start).trim());
  return depth === 0 && isOneList ? spans : [];
}

/** An empty item keeps the place of each, so that the SDK's list lines up with the reply's. */
function emptied(body: Buffer, spans: Span[]): Buffer {
  if (spans.length === 0) return body;
  const parts = spans.flatMap(({ start }, index) => [body.subarray(spans[index - 1]?.end ?? 0, start), EMPTY_ITEM]);
  return Buffer.concat([...parts, body.subarray(spans.at(-1)?.end)]);
}
