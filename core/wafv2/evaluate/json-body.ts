import { bytesOf, oneOf, textOf, type Bytes, type Value } from './request.ts';
import type { Truth } from './truth.ts';

export interface JsonElement {
  isKey: boolean;
  /** The JSON Pointer of a value, or of the object that has a key. */
  pointer: string;
  value: Value;
}

export interface JsonReading {
  /** Those before the first fault. */
  elements: JsonElement[];
  isInvalid: Truth;
  /** Whether WAF may find more elements. */
  hasMore: boolean;
}

export const LENIENT_PARSER = { why: "AWS does not define how WAF reads this body's invalid JSON" };

const MAX_DEPTH = 200;
const TOKENS =
  /[ \t\r\n]*("(?:[ !#-[\]-\xff]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"|[{}[\]:,]|true|false|null|-?\d[\d.eE+-]*)/gy;

/** Unlike `JSON.parse`, this keeps numbers as they are written, notices a repeated key, and gives what precedes a fault. */
export function readJson(body: Bytes): JsonReading {
  if (!/^[ \t\r\n]*[{[]/.test(body)) return { elements: [], isInvalid: true, hasMore: false };
  const matches = [...body.matchAll(TOKENS)];
  const tokens = matches.map(([, token = '']) => token);
  const rest = body.slice(matches.reduce((length, [whole]) => length + whole.length, 0)).trim();
  const elements: JsonElement[] = [];
  let at = 0;

  function take(token: string): boolean {
    if (tokens[at] !== token) return false;
    at++;
    return true;
  }

  function readItems(close: string, readItem: (index: number) => boolean): boolean {
    if (take(close)) return true;
    for (let index = 0; readItem(index); index++) if (!take(',')) return take(close);
    return false;
  }

  function readMember(pointer: string, depth: number, keys: Set<string>): boolean {
    const token = tokens[at];
    if (!token?.startsWith('"') || keys.has(unquoted(token))) return false;
    at++;
    keys.add(unquoted(token));
    elements.push({ isKey: true, pointer, value: scalarOf(token) });
    const segment = unquoted(token).replaceAll('~', '~0').replaceAll('/', '~1');
    return take(':') && readValue(`${pointer}/${segment}`, depth + 1);
  }

  function readValue(pointer: string, depth: number): boolean {
    if (depth > MAX_DEPTH) return false;
    const keys = new Set<string>();
    if (take('{')) return readItems('}', () => readMember(pointer, depth, keys));
    if (take('[')) return readItems(']', (index) => readValue(`${pointer}/${index}`, depth + 1));
    const token = tokens[at];
    if (token === undefined || /^[}\]:,]/.test(token)) return false;
    at++;
    elements.push({ isKey: false, pointer, value: scalarOf(token) });
    return true;
  }

  const isWhole = readValue('', 0);
  const isAllRead = at === tokens.length;
  if (isWhole && isAllRead && rest === '') return { elements, isInvalid: false, hasMore: false };
  // WAF forgives some faults, such as a missing comma, but a body that ends early cannot be parsed whole.
  const isTruncated = !isWhole && isAllRead && /^("[^"]*)?$/.test(rest);
  return { elements, isInvalid: isTruncated || LENIENT_PARSER, hasMore: !isTruncated || rest !== '' };
}

function unquoted(token: Bytes): string {
  return JSON.parse(textOf(token)) as string;
}

function scalarOf(token: Bytes): Value {
  if (token === 'null') return oneOf([token, '', null], 'AWS does not define how WAF inspects a JSON null');
  if (!token.startsWith('"')) return token;
  const written = token.slice(1, -1);
  return written.includes('\\')
    ? oneOf([written, bytesOf(unquoted(token))], "AWS does not define whether WAF undoes JSON's escapes")
    : written;
}
