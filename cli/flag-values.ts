import { InvalidArgumentError } from 'commander';
import { isRegion } from '../core/directives.ts';
import { parseDuration } from '../core/duration.ts';

export type Parser<T> = (text: string) => T;

/** A longer timer fires at once in Node. */
const LONGEST_DURATION_MS = 7 * 24 * 3_600_000;

export function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

export function matching(pattern: RegExp, advice: string): Parser<string> {
  return (text) => (pattern.test(text) ? text : refuse(advice));
}

export function oneOf<const T extends string>(...choices: T[]): Parser<T> {
  return (text) => choices.find((choice) => choice === text.toLowerCase()) ?? refuse(`Use ${choices.join(', ')}.`);
}

export function listOf<T>(parse: Parser<T>): Parser<T[]> {
  return (text) => [...new Set(text.split(',').map((item) => item.trim()))].filter(Boolean).map(parse);
}

/** Reads `name=value`. */
export function pair<Name, Value>(name: Parser<Name>, value: Parser<Value>): Parser<[Name, Value]> {
  return (text) => {
    const at = text.indexOf('=');
    if (at < 1) refuse(`${JSON.stringify(text)} is not name=value.`);
    return [name(text.slice(0, at).trim()), value(text.slice(at + 1).trim())];
  };
}

export function wholeNumber(least: number): Parser<number> {
  return (text) =>
    /^\d{1,9}$/.test(text) && Number(text) >= least ? Number(text) : refuse(`Give a whole number, at least ${least}.`);
}

export function share(text: string): number {
  return Number(text) > 0 && Number(text) <= 1 ? Number(text) : refuse('Give a number above 0, at most 1.');
}

/** The spellings that Go's flags take. */
export function boolean(text: string): boolean {
  return /^(1|t|true)$/i.test(matching(/^([01tf]|true|false)$/i, 'Use true or false.')(text));
}

export function duration(text: string): number {
  const ms = parseDuration(text) ?? 0;
  return ms >= 1 && ms <= LONGEST_DURATION_MS ? ms : refuse('Write it like 500ms, 90s or 10m, from 1ms to 168h.');
}

export function region(text: string): string {
  return isRegion(text) ? text : refuse('Write it like eu-west-1.');
}

export function url(text: string): string {
  const parsed = URL.parse(text);
  if (parsed?.protocol !== 'https:' && parsed?.protocol !== 'http:') refuse('Give an https:// or http:// URL.');
  return parsed.username || parsed.password ? refuse('Leave out the user name and password.') : text;
}

export const namespace = matching(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/, 'That is not the name of a namespace.');

/** As in ACK, no host means every interface, and `0` alone serves nothing. */
export function listenAddress(text: string): { host?: string; port: number } | 'off' {
  if (text === '0') return 'off';
  const [, host, bracketed, port] = /^(?:([\w.-]+)|\[([\da-f:]+)\])?:(\d{1,5})$/i.exec(text) ?? [];
  if (!port || Number(port) > 65_535) refuse('Write it like 0.0.0.0:8080 or :8080, or 0 for none.');
  return { host: host ?? bracketed, port: Number(port) };
}
