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
  return 'scope' in part && 'scope' in wider && wider.scope === 'ALL' && sameValue({ ...part, scope: 'ALL' }, wider);
}

/** What a text fact says about its value after other transformations, which must begin with its own. */
function carried({ test, transformations: own }: Text, transformations: readonly string[]): TextTest | undefined {
  if (!sameValue(own, transformations.slice(0, own.length))) return undefined;
  return transformations.slice(own.length).reduce<TextTest | undefined>((known, type) => {
    if (known?.type !== 'bytes') return type === 'LOWERCASE' && known?.type === 'size' ? known : undefined;
    if (type === 'LOWERCASE') return { ...known, bytes: lowercase(known.bytes) };
    const bytes = transformed(known.bytes, type);
    if (known.position === 'EXACTLY') return typeof bytes === 'string' ? { ...known, bytes } : undefined;
    const keepsStart = known.position === 'STARTS_WITH' && type.startsWith('URL_DECODE') && !/[%+]/.test(known.bytes);
    return keepsStart ? known : undefined;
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
  if (a.type === 'pattern')
    return b.type === 'pattern' && isSubset(alternativesOf(a.pattern), alternativesOf(b.pattern));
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

/** Spells out a pattern that is plain text around one list of choices, such as `^/(admin|login)`. */
function alternativesOf(pattern: string): string[] {
  const [, flags = '', rest = ''] = /^(\(\?i\))?([^]*)$/.exec(pattern) ?? [];
  const plain = String.raw`(?:[\w/^$.*+?=:, -]|\\[^\dQEcxpPgk])`;
  const bare = new RegExp(`^()((?:${plain}|\\|)*)()$`).exec(rest);
  const grouped = new RegExp(String.raw`^(${plain}*)\((?:\?:)?((?![?*])(?:${plain}|\|)*)\)(?![*+?])(${plain}*)$`).exec(
    rest,
  );
  const [, before, choices, after] = bare ?? grouped ?? [];
  if (choices === undefined || choices.includes('\\|')) return [pattern];
  return choices.split('|').map((choice) => JSON.stringify([flags, before, choice, after]));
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
