import { RE2JS, RE2JSException } from 're2js';
import { remembered } from '../../remembered.ts';
import type { Comparison, Position, TextTest } from './conditions.ts';
import { bytesOf, type Bytes, type Value } from './request.ts';
import type { Truth } from './truth.ts';

export type Tester = (bytes: Bytes) => Truth;

function containsWord(bytes: Bytes, word: Bytes): boolean {
  for (let at = bytes.indexOf(word); at >= 0; at = bytes.indexOf(word, at + 1)) {
    if (!/\w/.test(bytes.charAt(at - 1) + bytes.charAt(at + word.length))) return true;
  }
  return false;
}

const POSITIONS: Record<Position, (sought: Bytes) => Tester> = {
  EXACTLY: (sought) => (bytes) => bytes === sought,
  STARTS_WITH: (sought) => (bytes) => bytes.lastIndexOf(sought, 0) === 0,
  ENDS_WITH: (sought) => (bytes) => bytes.endsWith(sought),
  CONTAINS: (sought) => (bytes) => bytes.includes(sought),
  CONTAINS_WORD: (sought) => (bytes) => containsWord(bytes, sought),
};

export const COMPARISONS: Record<Comparison, (length: number, size: number) => boolean> = {
  EQ: (length, size) => length === size,
  NE: (length, size) => length !== size,
  LE: (length, size) => length <= size,
  LT: (length, size) => length < size,
  GE: (length, size) => length >= size,
  GT: (length, size) => length > size,
};

function compiled(pattern: string): RE2JS | undefined {
  // RE2 reads these escapes, but not as PCRE does on bytes.
  if (/\\[vpP]/.test(pattern.replaceAll('\\\\', ''))) return undefined;
  try {
    return RE2JS.compile(bytesOf(pattern));
  } catch (error) {
    if (error instanceof RE2JSException) return undefined;
    throw error;
  }
}

/** WAF's patterns are PCRE's. RE2 reads nearly all of them alike, and in linear time. */
function patternTester(pattern: string): Tester {
  const regex = compiled(pattern);
  const doubt = { why: `only AWS can judge the pattern /${pattern}/${regex ? ' on such text' : ''}` };
  if (!regex) return () => doubt;
  const hasEnd = pattern.includes('$');
  const hasSpace = /\\s/i.test(pattern);
  const foldsHighBytes = /\(\?[a-z]*i/.test(pattern) && /[\u0080-\uffff]|\\x[89a-f{]/i.test(pattern);
  return (bytes) => {
    // PCRE counts a vertical tab as a space, folds only ASCII, and lets `$` match before a final newline.
    if ((hasSpace && bytes.includes('\v')) || (foldsHighBytes && /[\x80-\xff]/.test(bytes))) return doubt;
    const matches = regex.test(bytes);
    return !matches && hasEnd && bytes.endsWith('\n') && regex.test(bytes.slice(0, -1)) ? doubt : matches;
  };
}

const patternTesters = new WeakMap<TextTest, Tester>();

function undecided(why: string): Tester {
  const doubt = { why };
  return () => doubt;
}

export function testerOf(test: TextTest): Tester {
  switch (test.type) {
    case 'bytes':
      return POSITIONS[test.position](test.bytes);
    case 'size':
      return (bytes) => COMPARISONS[test.comparison](bytes.length, test.size);
    case 'pattern':
      return remembered(patternTesters, test, () => patternTester(test.pattern));
    case 'sqli':
      return undecided('only AWS can detect SQL injection');
    case 'xss':
      return undecided('only AWS can detect cross-site scripting');
    case 'patternsElsewhere':
      return undecided(`the patterns of ${test.set} are not in these manifests`);
  }
}

export function testValue(value: Value, tester: Tester): Truth {
  if (typeof value === 'string') return tester(value);
  let shared: Truth | undefined;
  for (const reading of value.readings ?? []) {
    const truth = reading !== null && tester(reading);
    if (truth !== (shared ??= truth)) return value;
  }
  return shared ?? value;
}
