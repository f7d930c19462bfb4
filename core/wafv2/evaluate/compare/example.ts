import { cidrsOf, PUBLIC } from '../../../traffic/addresses.ts';
import { intersect } from '../../../traffic/ranges.ts';
import { groupedBy, show, stableJson } from '../../../values.ts';
import type { Of, Part, TextTest } from '../conditions.ts';
import { Matcher } from '../matcher.ts';
import { textOf, type Bytes, type WebRequest } from '../request.ts';
import { memberships, membersOf, type Claim } from './formula.ts';

const BLANK: WebRequest = { method: 'GET', path: '/', query: '', fragment: null, headers: [], body: null };
const USUAL_ADDRESS = [[0xc0000201n, 0xc0000201n]] as const;
const SOME_COUNTRIES = ['US', 'DE', 'BR', 'JP', 'AQ'];
const LONGEST_SHOWN = 80;
const LONGEST_MADE = 100_000;

/** A request that is meant to meet the claims. Whoever shows it must judge it first, as it may well not. */
export function exampleOf(claims: readonly Claim[]): WebRequest {
  const matcher = new Matcher();
  const texts = claims.filter((claim): claim is Claim<Of<'text'>> => claim.fact.type === 'text');
  let request = withAddresses(BLANK, claims);
  for (const same of groupedBy(texts, ({ fact }) => stableJson(fact.part)).values()) {
    const { part } = (same[0] as Claim<Of<'text'>>).fact;
    const wanted = same.filter(({ holds }) => holds).map(({ fact }) => fact.test);
    const candidates = [request, ...valuesFor(wanted, part).map((value) => withValue(request, part, value))];
    const misses = candidates.map((candidate) => {
      const trial = { request: candidate };
      return same.filter(({ fact, holds }) => matcher.testOf(fact)(trial) !== holds).length;
    });
    request = candidates[misses.indexOf(Math.min(...misses))] ?? request;
  }
  const hasToken = claims.some(({ fact, holds }) => holds && fact.type === 'token');
  return hasToken ? { ...request, validToken: true } : request;
}

function withAddresses(blank: WebRequest, claims: readonly Claim[]): WebRequest {
  const request = { ...blank };
  for (const same of memberships(claims)) {
    const { fact } = same[0] as (typeof same)[number];
    if (fact.type === 'country') {
      const codes = same.flatMap((claim) => (claim.holds && 'codes' in claim.fact ? claim.fact.codes : []));
      const meets = (code: string): boolean =>
        same.every((claim) => 'codes' in claim.fact && claim.fact.codes.includes(code) === claim.holds);
      if (!fact.from) request.country = [...codes, ...SOME_COUNTRIES].find(meets);
      continue;
    }
    const all = membersOf(same);
    const [range] = [intersect(all, USUAL_ADDRESS), intersect(all, PUBLIC.IPv4), all].flat();
    const address = range && cidrsOf([[range[1], range[1]]])[0]?.replace(/\/\d+$/, '');
    if (fact.from) request.headers = [...request.headers, { name: fact.from.header, value: address }];
    else request.clientIP = address;
  }
  return request;
}

/** Text that the first choices of a simple pattern match. */
function sampleOf(pattern: string): string {
  return pattern
    .replace(/\(\?[a-z]+\)|\\b/g, '')
    .replace(/\((?:\?:)?([^()|]*)[^()]*\)/g, '$1')
    .replace(/\|.*/, '')
    .replace(/\\d|\[(?:0-9|\\d)[^\]]*\]/g, '1')
    .replace(/\\w|\[[^\]]*\]/g, 'a')
    .replace(/(.)\{(\d{1,3})[\d,]*\}/g, (_, repeated: string, times: string) => repeated.repeat(Number(times)))
    .replace(/\\s|\\(.)|[$^*+?]/g, (whole, escaped?: string) => escaped ?? (whole === '\\s' ? ' ' : ''));
}

function valuesFor(tests: readonly TextTest[], part: Part): Bytes[] {
  const at = (position: string): Bytes[] =>
    tests
      .flatMap((test) => (test.type === 'bytes' && test.position.startsWith(position) ? [test.bytes] : []))
      .sort((a, b) => b.length - a.length);
  const samples = tests.flatMap((test) => (test.type === 'pattern' ? [sampleOf(test.pattern)] : []));
  const root = part.type === 'path' ? '/' : '';
  const [start = root] = at('STARTS_WITH');
  const [end = ''] = at('ENDS_WITH');
  const middle = [...at('CONTAINS'), ...samples].join('-');
  const plain = start + middle + end;
  const sizes = tests.flatMap((test) =>
    test.type === 'size' && test.size < LONGEST_MADE ? [test.size, test.size + 1] : [],
  );
  return [
    ...at('EXACTLY'),
    ...samples,
    middle + end,
    plain,
    `${start}${middle}x${end}`,
    `${start}x${middle}${end}`,
    ...sizes.map((size) => (start + middle).padEnd(size - end.length, 'x') + end),
    plain.toUpperCase(),
    plain.replace(/[a-z]/i, percentEncoded),
    ...(part.type === 'method' ? ['POST', 'PUT'] : []),
  ].filter((value) => value.startsWith(root));
}

function percentEncoded(character: string): string {
  return `%${character.charCodeAt(0).toString(16)}`;
}

function withValue(request: WebRequest, part: Part, bytes: Bytes): WebRequest {
  const value = textOf(bytes);
  const withHeader = (name: string, text: string): WebRequest => ({
    ...request,
    headers: [...request.headers, { name, value: text }],
  });
  switch (part.type) {
    case 'header':
      return withHeader(part.name, value);
    case 'headers':
      return part.scope === 'KEY' ? withHeader(value, 'x') : withHeader(part.included?.[0] ?? 'x-example', value);
    case 'cookies':
      return withHeader('cookie', part.scope === 'KEY' ? `${value}=x` : `${part.included?.[0] ?? 'example'}=${value}`);
    case 'arguments':
      return { ...request, query: [request.query, `${part.name ?? 'q'}=${value}`].filter(Boolean).join('&') };
    case 'body':
      return { ...request, body: bytes };
    case 'json':
      return { ...request, body: part.scope === 'KEY' ? `{"${bytes}":1}` : `["${bytes}"]` };
    case 'headerOrder':
      return request;
    default:
      return { ...request, [part.type]: value };
  }
}

function short(text: string): string {
  return text.length > LONGEST_SHOWN ? `${text.slice(0, 20)}…(${text.length} bytes)` : text;
}

/** Such as `GET /admin from 192.0.2.1 in SE, with header user-agent "curl"`. */
export function describeRequest(request: WebRequest): string {
  const { method, path = '', query, clientIP, country, headers, body, ja3Fingerprint, ja4Fingerprint } = request;
  const extras = [
    ...headers.map(({ name, value = '' }) => `header ${name} ${show(short(value))}`),
    body && `body ${show(short(textOf(body)))}`,
    ...[ja3Fingerprint, ja4Fingerprint].map((fingerprint) => fingerprint && `fingerprint ${fingerprint}`),
    request.validToken && 'a valid token',
  ].filter(Boolean);
  return [
    method,
    short(path) + (query ? `?${short(query)}` : ''),
    clientIP && `from ${clientIP}`,
    country && `in ${country}`,
    extras.length > 0 && `with ${extras.join(' and ')}`,
  ]
    .filter(Boolean)
    .join(' ');
}
