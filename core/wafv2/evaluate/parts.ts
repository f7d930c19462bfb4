import type { BodyLimits, MatchScope, Part } from './conditions.ts';
import { LENIENT_PARSER, readJson } from './json-body.ts';
import { bytesOf, headersNamed, oneOf, type Bytes, type Header, type Value, type WebRequest } from './request.ts';
import { lowercase, transformed, urlDecode } from './transformations.ts';
import { agreed, type Truth, type Unknown } from './truth.ts';

type PartOf<Type extends Part['type']> = Part & { type: Type };

const MOST_BYTES = 8192;
const MOST_ITEMS = 200;
/** The most that a header's colon, space and line end can add to its size. */
const PUNCTUATION = 4;

const NEAR_LIMIT = { why: 'AWS does not define how headers and cookies count towards the limit of 8 KB' };
const EMPTY = oneOf(['', null], 'AWS does not define whether WAF inspects an empty part');
const RESOURCE_TYPE = { why: 'how much of the body WAF sees depends on the type of the protected resource' };

function notKnown(what: string): Unknown {
  return { why: `the request's ${what} is not known` };
}

/** All that a statement inspects in a part of the request. The statement matches if any one value does. */
export function valuesOf(part: Part, request: WebRequest): Value[] {
  switch (part.type) {
    case 'header':
      return headerValues(part.name, request);
    case 'arguments':
      return argumentValues(part, request);
    case 'headers':
    case 'cookies':
      return itemValues(part, request);
    case 'headerOrder':
      return [isOversize(part, request) === false ? headerOrder(request) : NEAR_LIMIT];
    case 'body':
      return bodyValues(part.limits, request);
    case 'json':
      return jsonValues(part, request);
    default: {
      const text = request[part.type];
      if (text === null) return [];
      return [text === undefined ? notKnown(part.type) : emptyOrAbsent(bytesOf(text))];
    }
  }
}

function emptyOrAbsent(bytes: Bytes): Value {
  return bytes || EMPTY;
}

function headerOrder({ headers, isUnordered }: WebRequest): Value {
  if (isUnordered) return notKnown('headerOrder');
  const names = bytesOf(headers.map(({ name }) => name).join(':'));
  return oneOf([names, lowercase(names)], 'AWS does not define the case of the names in the header order');
}

export function headerValues(name: string, request: WebRequest): Value[] {
  const values: Bytes[] = [];
  for (const { value } of headersNamed(request, name)) {
    if (value === undefined) return [notKnown(`${name} header`)];
    values.push(bytesOf(value));
  }
  if (values.length < 2) return values;
  const readings = [...values, values.join(','), values.join(', ')];
  return [oneOf(readings, `AWS does not define how WAF reads a repeated ${name} header`)];
}

function readingsOf(value: Value): readonly (Bytes | null)[] {
  return typeof value === 'string' ? [value] : (value.readings ?? []);
}

function splitPair(pair: string): [name: string, value: string] {
  const at = pair.indexOf('=');
  return at < 0 ? [pair, ''] : [pair.slice(0, at), pair.slice(at + 1)];
}

function argumentValues({ name: wanted, preParse }: PartOf<'arguments'>, request: WebRequest): Value[] {
  if (request.query === undefined) return [notKnown('query')];
  if (request.query === '') return [];
  const query = preParse.reduce<Value>(transformed, bytesOf(request.query));
  if (typeof query !== 'string') return [{ why: query.why }];
  const values: Value[] = [];
  for (const pair of query.split('&')) {
    const [name, value] = splitPair(pair);
    const isNamed = wanted === undefined || lowercase(name) === wanted;
    const decoded = urlDecode(name);
    const mayBeNamed = decoded !== name && readingsOf(decoded).some((read) => lowercase(read ?? '') === wanted);
    if (!pair || !(isNamed || mayBeNamed)) continue;
    const readings = [value, ...readingsOf(urlDecode(value)), ...(isNamed && pair !== name ? [] : [null])];
    values.push(oneOf(readings, 'AWS does not define how WAF reads an argument that is encoded or has no value'));
  }
  return values;
}

function cookiesOf(request: WebRequest): Header[] | undefined {
  const cookies: Header[] = [];
  for (const header of headersNamed(request, 'cookie')) {
    if (header.value === undefined) return undefined;
    for (const pair of header.value.split(';')) {
      const [name, value] = splitPair(pair.trim());
      if (name || value) cookies.push({ name, value });
    }
  }
  return cookies;
}

interface Item extends Header {
  isSelected: boolean;
  fits: Truth;
}

/** The headers or cookies. One surely fits if all up to it do, and surely does not if the selected ones are too many. */
function itemsOf(part: Part, request: WebRequest): Item[] | undefined {
  const { included, excluded } = part.type === 'headers' || part.type === 'cookies' ? part : ({} as PartOf<'headers'>);
  let least = 0;
  let most = 0;
  let selected = 0;
  return (part.type === 'cookies' ? cookiesOf(request) : request.headers)?.map(({ name, value }, index) => {
    const spelt = part.type === 'cookies' || !(included ?? excluded) ? name : name.toLowerCase();
    const isSelected = included?.includes(spelt) ?? !excluded?.includes(spelt);
    const size = name.length + (value === undefined ? 0 : bytesOf(value).length);
    most += value === undefined ? Infinity : size + PUNCTUATION;
    least += isSelected ? size : 0;
    selected += Number(isSelected);
    const isPast = least > MOST_BYTES || selected > MOST_ITEMS;
    return { name, value, isSelected, fits: (most <= MOST_BYTES && index < MOST_ITEMS) || (!isPast && NEAR_LIMIT) };
  });
}

function inScope<T>(scope: MatchScope, key: T, value: T): T[] {
  return scope === 'ALL' ? [key, value] : [scope === 'KEY' ? key : value];
}

function itemValues(part: PartOf<'headers' | 'cookies'>, request: WebRequest): Value[] {
  const items = itemsOf(part, request);
  if (!items) return [notKnown('cookie header')];
  const values: Value[] = [];
  for (const [index, { name, value, isSelected, fits }] of items.entries()) {
    if (!isSelected) continue;
    // The limit falls inside the first item that does not fit, and WAF may see the start of it.
    if (fits === false) return index < MOST_ITEMS ? [...values, NEAR_LIMIT] : values;
    for (const text of inScope<string | undefined>(part.scope, name, value)) {
      if (text === undefined) values.push(notKnown('redacted header'));
      else values.push(fits === true ? bytesOf(text) : { ...NEAR_LIMIT, readings: [bytesOf(text), null] });
    }
  }
  return values;
}

function limitsFor(limits: BodyLimits, { resourceType = '' }: WebRequest): number[] {
  const limit = limits[resourceType];
  return limit === undefined ? Object.values(limits) : [limit];
}

function bodyValues(limits: BodyLimits, request: WebRequest): Value[] {
  const { body } = request;
  if (body === null) return [];
  if (!body) return [body === undefined ? notKnown('body') : emptyOrAbsent(body)];
  const readings = limitsFor(limits, request).map((limit) => body.slice(0, limit));
  return [oneOf(readings, RESOURCE_TYPE.why)];
}

function jsonValues({ limits, scope, paths }: PartOf<'json'>, request: WebRequest): Value[] {
  return bodyValues(limits, request).flatMap((body): Value[] => {
    if (typeof body !== 'string') return [{ why: body.why }];
    const { elements, hasMore } = readJson(body);
    const selected = elements.filter(
      ({ isKey, pointer }) =>
        inScope(scope, true, false).includes(isKey) &&
        (paths?.some((path) => `${pointer}/`.startsWith(`${path}/`)) ?? true),
    );
    return [...selected.map(({ value }) => value), ...(hasMore ? [LENIENT_PARSER] : [])];
  });
}

export function isInvalidJson(part: Part, request: WebRequest): Truth {
  const [body] = valuesOf(part, request);
  if (body === undefined) return false;
  return typeof body === 'string' ? readJson(body).isInvalid : { why: body.why };
}

export function isOversize(part: Part, request: WebRequest): Truth {
  if (part.type !== 'body') {
    const items = itemsOf(part, request);
    const fits = items ? (items.at(-1)?.fits ?? true) : notKnown('cookie header');
    return typeof fits === 'boolean' ? !fits : fits;
  }
  const { body } = request;
  if (body === undefined) return notKnown('body');
  const truths = limitsFor(part.limits, request).map((limit) => (body?.length ?? 0) > limit);
  return agreed(truths, RESOURCE_TYPE);
}
