import type { Unknown } from './truth.ts';

/** Bytes held in a string, one to a character, because V8 searches and slices strings far faster than buffers. */
export type Bytes = string;

export function isAscii(text: string): boolean {
  return !/[\u0080-\uffff]/.test(text);
}

export function bytesOf(text: string): Bytes {
  return isAscii(text) ? text : Buffer.from(text).toString('latin1');
}

export function textOf(bytes: Bytes): string {
  return Buffer.from(bytes, 'latin1').toString();
}

/** Bytes that are in doubt. With `readings`, WAF sees one of those, and null means that it sees nothing. */
export interface Doubt extends Unknown {
  readings?: readonly (Bytes | null)[];
}

/** One thing that a statement inspects. */
export type Value = Bytes | Doubt;

export function oneOf(readings: readonly (Bytes | null)[], why: string): Value {
  const [first] = readings;
  return first != null && readings.every((reading) => reading === first)
    ? first
    : { why, readings: [...new Set(readings)] };
}

export interface Header {
  name: string;
  value: string | undefined;
}

/** An HTTP request. A part that is undefined is not known, and one that is null is known to be absent. */
export interface WebRequest {
  method?: string;
  path?: string;
  query?: string;
  fragment?: string | null;
  headers: readonly Header[];
  /** The order of `headers` is not the order in which they were sent. */
  isUnordered?: boolean;
  body?: Bytes | null;
  clientIP?: string;
  country?: string;
  ja3Fingerprint?: string | null;
  ja4Fingerprint?: string | null;
  /** What the web ACL protects, which decides how much of a body it sees. */
  resourceType?: string;
  /** Whether its token passes CAPTCHA and challenge rules. */
  validToken?: boolean;
}

/** The headers of a name, which must be in lower case. */
export function headersNamed({ headers }: WebRequest, name: string): Header[] {
  return headers.filter((header) => header.name.length === name.length && header.name.toLowerCase() === name);
}
