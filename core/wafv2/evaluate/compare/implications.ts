import { sameValue } from '../../../values.ts';
import type { Condition, Of, Part, Position, TextTest } from '../conditions.ts';
import { COMPARISONS, testerOf } from '../text-tests.ts';
import { lowercase, transformed } from '../transformations.ts';

type Text = Of<'text'>;
type BytesTest = TextTest & { type: 'bytes' };

const isSubset = (part: readonly string[], whole: readonly string[]): boolean =>
  part.every((item) => whole.includes(item));

/** Whether `b` holds for every request for which `a` does. False also when that cannot be shown. */
export function implies(a: Condition, b: Condition): boolean {
  if (a.type === 'token' && b.type === 'token') {
    // A token from a solved CAPTCHA has passed the challenge too.
    return (
      (a.action === b.action || a.action === 'captcha') && a.seconds <= b.seconds && isSubset(a.domains, b.domains)
    );
  }
  if (a.type === 'oversize' && b.type === 'oversize') return selectsMore(b.part, a.part);
  if (a.type !== 'text' || b.type !== 'text' || !isWithin(a, b.part)) return false;
  if (isAnyLength(b.test)) return true;
  const known = carried(a, b.transformations);
  return known !== undefined && testImplies(known, b.test);
}

/** Whether no request meets both. */
export function excludes(a: Condition, b: Condition): boolean {
  if (a.type !== 'text' || b.type !== 'text' || !hasOneValue(a.part) || !sameValue(a.part, b.part)) return false;
  const known = carried(a, b.transformations);
  return known !== undefined && testExcludes(known, b.test);
}

/** A header can be repeated, and WAF may then match one value in one statement and another in the next. */
function hasOneValue({ type }: Part): boolean {
  return ['method', 'path', 'query', 'fragment', 'ja3Fingerprint', 'ja4Fingerprint'].includes(type);
}

function isItems(part: Part): part is Part & { type: 'headers' | 'cookies' } {
  return part.type === 'headers' || part.type === 'cookies';
}

function isAnyLength(test: TextTest): boolean {
  return test.type === 'size' && test.comparison === 'GE' && test.size === 0;
}

/** Whether `wider` inspects the value that made a text fact true, or a longer one that would too. */
function isWithin({ part, test, transformations }: Text, wider: Part): boolean {
  if (sameValue(part, wider)) return true;
  if (part.type === 'arguments' && wider.type === 'arguments') {
    return wider.name === undefined && sameValue(part.preParse, wider.preParse);
  }
  if (part.type === 'body' && wider.type === 'body') {
    const survivesMore =
      test.type === 'bytes' ? ['CONTAINS', 'STARTS_WITH'].includes(test.position) : ['sqli', 'xss'].includes(test.type);
    const seesMore = Object.entries(part.limits).every(([type, limit]) => limit <= (wider.limits[type] ?? 0));
    return survivesMore && seesMore && transformations.every((type) => /^(LOWERCASE|URL_DECODE)/.test(type));
  }
  return 'scope' in part && 'scope' in wider && ['ALL', part.scope].includes(wider.scope) && selectsMore(wider, part);
}

/** Whether `wider` has all the headers, cookies or JSON paths that `part` has. */
function selectsMore(wider: Part, part: Part): boolean {
  if (wider.type === 'json' && part.type === 'json') {
    const hasPaths = !wider.paths || (part.paths !== undefined && isSubset(part.paths, wider.paths));
    return hasPaths && sameValue(part.limits, wider.limits);
  }
  if (!isItems(wider) || !isItems(part) || wider.type !== part.type) return false;
  const { included, excluded = [] } = wider;
  if (!part.included) return !included && isSubset(excluded, part.excluded ?? []);
  return part.included.every((name) => included?.includes(name) ?? !excluded.includes(name));
}

/** Whether a transformation decodes URLs, and leaves the text that a test found where it is, in any case of letters. */
function survivesDecoding(test: TextTest, type: string): boolean {
  if (test.type !== 'bytes' || !type.startsWith('URL_DECODE') || /[%+]/.test(test.bytes)) return false;
  if (test.position === 'EXACTLY' || test.position === 'STARTS_WITH') return true;
  // A percent sign before the text could take its first bytes for an escape, or decode to a letter that joins a word.
  return test.position !== 'CONTAINS_WORD' && !/^([\da-f]|u[\da-f]{4})/i.test(test.bytes.padEnd(5, '0'));
}

/** What a text fact says about its value after other transformations, which must include its own. */
function carried({ test, transformations: own }: Text, all: readonly string[]): TextTest | undefined {
  const transformations = sameValue(own, ['LOWERCASE']) && survivesDecoding(test, all[0] ?? '') ? all.slice(1) : all;
  if (!sameValue(own, transformations.slice(0, own.length))) return undefined;
  return transformations.slice(own.length).reduce<TextTest | undefined>((known, type) => {
    if (known?.type !== 'bytes') return type === 'LOWERCASE' && known?.type === 'size' ? known : undefined;
    if (type === 'LOWERCASE') return { ...known, bytes: lowercase(known.bytes) };
    const bytes = transformed(known.bytes, type);
    if (known.position === 'EXACTLY') return typeof bytes === 'string' ? { ...known, bytes } : undefined;
    return survivesDecoding(known, type) ? known : undefined;
  }, test);
}

/** The positions at which a text is found whenever a longer one is, if the longer one has it there. */
const FOLLOWS: Record<Position, Position[]> = {
  EXACTLY: [],
  STARTS_WITH: ['STARTS_WITH', 'CONTAINS'],
  ENDS_WITH: ['ENDS_WITH', 'CONTAINS'],
  CONTAINS: ['CONTAINS'],
  CONTAINS_WORD: ['CONTAINS', 'CONTAINS_WORD'],
};

function testImplies(a: TextTest, b: TextTest): boolean {
  if (sameValue(a, b)) return true;
  if (a.type === 'sqli') return b.type === 'sqli' && b.isSensitive;
  if (b.type === 'size' && a.type !== 'bytes')
    return a.type === 'size' && lengthsOf(a, b).every((length) => fits(b, length));
  if (a.type === 'pattern') return b.type === 'pattern' && patternImplies(a.pattern, b.pattern);
  if (a.type !== 'bytes') return false;
  if (a.position === 'EXACTLY') return testerOf(b)(a.bytes) === true;
  if (b.type === 'size') return ['GT', 'GE'].includes(b.comparison) && fits(b, a.bytes.length);
  return b.type === 'bytes' && FOLLOWS[a.position].includes(b.position) && testerOf(b)(a.bytes) === true;
}

function testExcludes(a: TextTest, b: TextTest): boolean {
  if (a.type === 'size' && b.type === 'size') return !lengthsOf(a, b).some((length) => fits(b, length));
  if (a.type !== 'bytes') return false;
  if (a.position === 'EXACTLY') return testerOf(b)(a.bytes) === false;
  const holds = (test: BytesTest, { bytes }: BytesTest): boolean => testerOf(test)(bytes) === true;
  const isAnchored = a.position === 'STARTS_WITH' || a.position === 'ENDS_WITH';
  return isAnchored && b.type === 'bytes' && a.position === b.position && !holds(a, b) && !holds(b, a);
}

type SizeTest = TextTest & { type: 'size' };

function fits({ comparison, size }: SizeTest, length: number): boolean {
  return COMPARISONS[comparison](length, size);
}

/** The lengths that meet `a`, of those at which either comparison can change its answer. */
function lengthsOf(a: SizeTest, b: SizeTest): number[] {
  return [a.size, b.size]
    .flatMap((size) => [size - 1, size, size + 1])
    .filter((length) => length >= 0 && fits(a, length));
}

const ANY_CASE = '(?i)';

function patternImplies(a: string, b: string): boolean {
  if (a.startsWith(ANY_CASE) && !b.startsWith(ANY_CASE)) return false;
  const [own, others] = [a, b].map((pattern) => alternativesOf(pattern.replace(/^\(\?i\)/, '')));
  return own !== undefined && others !== undefined && isSubset(own, others);
}

/** Spells out a pattern that is plain text around one list of choices, such as `^/(admin|login)`. */
function alternativesOf(pattern: string): string[] | undefined {
  const plain = String.raw`(?:[\w/^$.*+?=:, -]|\\[^\dQEcxpPgk])`;
  const bare = new RegExp(`^()((?:${plain}|\\|)*)()$`).exec(pattern);
  const grouped = new RegExp(String.raw`^(${plain}*)\((?:\?:)?((?![?*])(?:${plain}|\|)*)\)(?![*+?])(${plain}*)$`).exec(
    pattern,
  );
  const [, before, choices, after] = bare ?? grouped ?? [];
  if (choices === undefined || choices.includes('\\|')) return undefined;
  return choices.split('|').map((choice) => JSON.stringify([before, choice, after]));
}

/** Whether no request meets a fact, because it looks for capitals in text that was just put in lower case. */
export function isImpossible(condition: Condition): boolean {
  if (condition.type !== 'text') return false;
  const { test, transformations } = condition;
  if (test.type === 'size') return test.comparison === 'LT' && test.size === 0;
  return (
    test.type === 'bytes' && /^(LOWERCASE|CMD_LINE)$/.test(transformations.at(-1) ?? '') && /[A-Z]/.test(test.bytes)
  );
}
