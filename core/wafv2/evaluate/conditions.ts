import { asSet, digest } from '../../values.ts';
import type { Bytes } from './request.ts';

export type Position = 'EXACTLY' | 'STARTS_WITH' | 'ENDS_WITH' | 'CONTAINS' | 'CONTAINS_WORD';
export type Comparison = 'EQ' | 'NE' | 'LE' | 'LT' | 'GE' | 'GT';
export type MatchScope = 'ALL' | 'KEY' | 'VALUE';

/** How many bytes of a body WAF sees, for each type of resource. */
export type BodyLimits = Record<string, number>;

export type Part =
  | { type: 'method' | 'path' | 'query' | 'fragment' | 'ja3Fingerprint' | 'ja4Fingerprint' | 'headerOrder' }
  | { type: 'header'; name: string }
  | { type: 'arguments'; name?: string; preParse: string[] }
  | { type: 'headers' | 'cookies'; scope: MatchScope; included?: string[]; excluded?: string[] }
  | { type: 'body'; limits: BodyLimits }
  | { type: 'json'; limits: BodyLimits; scope: MatchScope; paths?: string[] };

export type TextTest =
  | { type: 'bytes'; position: Position; bytes: Bytes }
  | { type: 'size'; comparison: Comparison; size: number }
  | { type: 'pattern'; pattern: string }
  | { type: 'sqli'; isSensitive: boolean }
  | { type: 'xss' }
  | { type: 'patternsElsewhere'; set: string };

/** A header that holds the client's address. */
export interface Forwarded {
  header: string;
  position: 'FIRST' | 'LAST' | 'ANY';
}

export interface LabelKey {
  scope: 'LABEL' | 'NAMESPACE';
  name: string;
}

export type Fact =
  | { type: 'text'; part: Part; transformations: string[]; test: TextTest }
  | { type: 'oversize' | 'invalidJson'; part: Part }
  | { type: 'address'; from?: Forwarded; cidrs: readonly string[] }
  | { type: 'malformedAddress'; from: Forwarded }
  | { type: 'country'; from?: Forwarded; codes: readonly string[] }
  /** The requests that meet `scope` and share this one's `aggregation` are over the limit. */
  | { type: 'rate'; limit: number; seconds: number; aggregation: unknown; scope: Condition }
  | { type: 'token'; action: 'captcha' | 'challenge'; seconds: number; domains: readonly string[] }
  /** A label that AWS adds. `cutShort` stands for the overrides of a group that only counts, and so may stop early. */
  | { type: 'label'; label: LabelKey; group?: string; cutShort?: string }
  /** `about` tells one such fact from another. */
  | { type: 'opaque'; why: string; about?: unknown };

type Combination = { type: 'and' | 'or'; operands: Condition[] } | { type: 'not'; operand: Condition };

/**
 * What a statement asks of a request, with its sets, labels and fallbacks written out. Conditions with the same `key`
 * hold for the same requests, whichever rule or revision they come from.
 */
export type Condition = (Fact | Combination) & { key: string };

export type Of<Type extends Condition['type']> = Condition & { type: Type };

export const ALWAYS: Condition = { type: 'and', operands: [], key: 'always' };
export const NEVER: Condition = { type: 'or', operands: [], key: 'never' };

export function fact(what: Fact): Condition {
  return { ...what, key: digest(what.type === 'rate' ? { ...what, scope: what.scope.key } : what) };
}

export function opaque(why: string, about?: unknown): Condition {
  return fact({ type: 'opaque', why, about });
}

export function not(operand: Condition): Condition {
  if (operand === ALWAYS || operand === NEVER) return operand === ALWAYS ? NEVER : ALWAYS;
  return operand.type === 'not' ? operand.operand : { type: 'not', operand, key: `!${operand.key}` };
}

function combine(type: 'and' | 'or', given: Condition[]): Condition {
  const [neutral, decisive] = type === 'and' ? [ALWAYS, NEVER] : [NEVER, ALWAYS];
  if (given.includes(decisive)) return decisive;
  const operands = given.filter((operand) => operand !== neutral);
  if (operands.length < 2) return operands[0] ?? neutral;
  return { type, operands, key: digest([type, asSet(operands.map(({ key }) => key))]) };
}

export function and(...operands: Condition[]): Condition {
  return combine('and', operands);
}

export function or(...operands: Condition[]): Condition {
  return combine('or', operands);
}

export function isPresent(part: Part): Condition {
  return fact({ type: 'text', part, transformations: [], test: { type: 'size', comparison: 'GE', size: 0 } });
}
