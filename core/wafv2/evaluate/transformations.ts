import { createHash } from 'node:crypto';
import { isAscii, oneOf, type Bytes, type Doubt, type Value } from './request.ts';

type Transformation = (bytes: Bytes) => Value;

const byte = (code: number): Bytes => String.fromCharCode(code & 0xff);
const hexByte = (digits: string): Bytes => byte(parseInt(digits, 16));
const undefinedFor = (type: string, input: string): string => `AWS does not define what ${type} does with ${input}`;

/** Full-width ASCII becomes ASCII, and any other character keeps its low byte. */
function narrowed(digits: string): Bytes {
  const code = parseInt(digits, 16);
  return byte(code >= 0xff01 && code <= 0xff5e ? code + 0x20 : code);
}

export function lowercase(bytes: Bytes): Bytes {
  const lowered = bytes.toLowerCase();
  return lowered === bytes || isAscii(bytes) ? lowered : bytes.replace(/[A-Z]+/g, (run) => run.toLowerCase());
}

function urlDecoder(escapes: RegExp): Transformation {
  const why = undefinedFor('URL decoding', 'a plus sign or a stray percent sign');
  return (bytes) => {
    if (!bytes.includes('%') && !bytes.includes('+')) return bytes;
    let hasStray = false;
    const decode = (plus: string, stray: string): Bytes =>
      bytes.replace(escapes, (escape) => {
        if (escape.length > 1) return escape.length === 3 ? hexByte(escape.slice(1)) : narrowed(escape.slice(2));
        hasStray ||= escape === '%';
        return escape === '+' ? plus : stray;
      });
    const readings = [decode(' ', '%')];
    if (bytes.includes('+')) readings.push(decode('+', '%'));
    if (hasStray) readings.push(decode(' ', ''), decode('+', ''), bytes);
    return readings.length === 1 ? (readings[0] as Bytes) : oneOf(readings, why);
  };
}

export const urlDecode = urlDecoder(/%[\da-f]{2}|[%+]/gi);

const CONTROLS: Record<string, Bytes> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function jsDecode(bytes: Bytes): Value {
  const decode = (bell: Bytes): Bytes =>
    bytes.replace(/\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|[0-3][0-7]{0,2}|[4-7][0-7]?|[^])/g, (_, escape: string) => {
      if (/^[0-7]/.test(escape)) return byte(parseInt(escape, 8));
      if (escape.length > 1) return narrowed(escape.slice(1));
      return escape === 'a' ? bell : (CONTROLS[escape] ?? escape);
    });
  const why = undefinedFor('JS_DECODE', 'an escape that is invalid or recent');
  return /\\(u(?![\da-fA-F]{4})|x(?![\da-fA-F]{2})|[\r\n])/.test(bytes)
    ? { why }
    : oneOf([decode('a'), decode('\x07')], why);
}

function cssDecode(bytes: Bytes): Value {
  if (
    /\\(0*[1-9a-f][\da-f]{2}|\r|\n|$)/i.test(bytes.replace(/\\(\\|[\da-f]{1,2}(?![\da-f])|0{1,4}[\da-f]{2})/gi, ''))
  ) {
    return { why: undefinedFor('CSS_DECODE', 'a wide character or an escaped line end') };
  }
  return bytes.replace(/\\(?:([\da-f]{1,6})[ \t\r\n\f]?|([^]))/gi, (_, digits?: string, other?: string) =>
    digits ? hexByte(digits) : (other ?? ''),
  );
}

function escapeSequenceDecode(bytes: Bytes): Value {
  const decode = (octal: string): Bytes =>
    bytes.replace(new RegExp(String.raw`\\(x[\da-fA-F]{2}|${octal}|[abfnrtv\\?'"])`, 'g'), (_, escape: string) => {
      if (/^\d/.test(escape)) return byte(parseInt(escape, 8));
      return escape.length > 1 ? hexByte(escape.slice(1)) : (CONTROLS[escape] ?? escape);
    });
  // The guide writes an octal escape with a leading zero, which C's do not need.
  return oneOf([decode('0[0-7]{3}'), decode('[0-7]{1,3}')], undefinedFor('ESCAPE_SEQ_DECODE', 'an octal escape'));
}

// prettier-ignore
const ENTITIES = new Map(Object.entries({
  quot: '"', amp: '&', lt: '<', gt: '>', nbsp: '\xa0', nonbreakingspace: '\xa0', newline: '\n', tab: '\t', lcub: '{',
  lbrace: '{', verbar: '|', vert: '|', verticalline: '|', rcub: '}', rbrace: '}', excl: '!', num: '#', dollar: '$',
  percent: '%', percnt: '%', apos: "'", lpar: '(', rpar: ')', ast: '*', midast: '*', plus: '+', comma: ',', period: '.',
  sol: '/', colon: ':', semi: ';', equals: '=', quest: '?', tilde: '~', diacriticaltilde: '~', minus: '-', lsqb: '[',
  lbrack: '[', bsol: '\\', rsqb: ']', rbrack: ']', hat: '^', lowbar: '_', underbar: '_', grave: '`', diacriticalgrave: '`',
}));

function htmlEntityDecode(bytes: Bytes): Value {
  let isWide = false;
  const decode = (needsSemicolon: boolean): Bytes =>
    bytes.replace(/&(#x[\da-f]+|#\d+|[a-z]+)(;?)/gi, (whole, name: string, semicolon: string) => {
      if (needsSemicolon && !semicolon) return whole;
      if (!name.startsWith('#')) return ENTITIES.get(name.toLowerCase()) ?? whole;
      const code = Number(`0${name.slice(1)}`);
      isWide ||= code > 0xff;
      return byte(code);
    });
  const readings = [decode(true), decode(false)];
  const why = undefinedFor('HTML_ENTITY_DECODE', 'a wide character or a missing semicolon');
  return isWide ? { why } : oneOf(readings, why);
}

function base64Decode(bytes: Bytes): Value {
  return /^[A-Za-z\d+/]*={0,2}$/.test(bytes)
    ? Buffer.from(bytes, 'base64').toString('latin1')
    : { why: undefinedFor('base64 decoding', 'text that is not base64') };
}

function hexDecode(bytes: Bytes): Value {
  return bytes.length % 2 === 0 && /^[\da-f]*$/i.test(bytes)
    ? Buffer.from(bytes, 'hex').toString('latin1')
    : { why: undefinedFor('HEX_DECODE', 'text that is not pairs of hex digits') };
}

function normalizePath(bytes: Bytes): Value {
  if (!bytes.startsWith('.') && !bytes.includes('/.') && !bytes.includes('//')) return bytes;
  const kept: string[] = [];
  for (const segment of bytes.split('/')) {
    if (segment === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (segment !== '' && segment !== '.') kept.push(segment);
  }
  const root = bytes.startsWith('/') ? '/' : '';
  const stems = root && kept[0] === '..' ? [kept, kept.filter((segment) => segment !== '..')] : [kept];
  const endings = /\/\.\.?$/.test(bytes) ? ['', '/'] : [bytes.endsWith('/') ? '/' : ''];
  return oneOf(
    stems.flatMap((stem) => endings.map((ending) => root + stem.join('/') + (stem.length > 0 ? ending : ''))),
    undefinedFor('path normalizing', 'a path that climbs above its root or ends in a dot'),
  );
}

function commandLine(bytes: Bytes): Value {
  const clean = (spaces: RegExp): Bytes =>
    lowercase(bytes.replace(/[\\"'^]/g, '').replace(spaces, ' ')).replace(/ (?=[/(])/g, '');
  return oneOf([clean(/[ ,;]+/g), clean(/[ ,;\t\r\n]+/g)], undefinedFor('CMD_LINE', 'a tab or a line end'));
}

const TRANSFORMATIONS: Record<string, Transformation> = {
  LOWERCASE: lowercase,
  URL_DECODE: urlDecode,
  URL_DECODE_UNI: urlDecoder(/%u[\da-f]{4}|%[\da-f]{2}|[%+]/gi),
  JS_DECODE: jsDecode,
  CSS_DECODE: cssDecode,
  ESCAPE_SEQ_DECODE: escapeSequenceDecode,
  HTML_ENTITY_DECODE: htmlEntityDecode,
  COMPRESS_WHITE_SPACE: (bytes) => bytes.replace(/[ \t\n\v\f\r\xa0]+/g, ' '),
  CMD_LINE: commandLine,
  BASE64_DECODE: base64Decode,
  BASE64_DECODE_EXT: (bytes) => base64Decode(bytes.replace(/[^A-Za-z\d+/=]/g, '')),
  HEX_DECODE: hexDecode,
  SQL_HEX_DECODE: (bytes) =>
    bytes.replace(/0x((?:[\da-f]{2})+)/gi, (_, digits: string) => Buffer.from(digits, 'hex').toString('latin1')),
  MD5: (bytes) => createHash('md5').update(bytes, 'latin1').digest().toString('latin1'),
  NORMALIZE_PATH: normalizePath,
  NORMALIZE_PATH_WIN: (bytes) => normalizePath(bytes.replaceAll('\\', '/')),
  REMOVE_NULLS: (bytes) => bytes.replaceAll('\0', ''),
  REPLACE_NULLS: (bytes) => bytes.replaceAll('\0', ' '),
  REPLACE_COMMENTS: (bytes) => bytes.replace(/\/\*[^]*?(?:\*\/|$)/g, ' '),
  UTF8_TO_UNICODE: (bytes) =>
    /[\x80-\xff]/.test(bytes) ? { why: undefinedFor('UTF8_TO_UNICODE', 'text that is not ASCII') } : bytes,
  // These two apply to a query before it is split.
  REPLACE_SEMICOLONS_WITH_AMPERSANDS: (bytes) => bytes.replaceAll(';', '&'),
  COMBINE_DUPLICATE_QUERY_ARGS_BY_COMMA(bytes) {
    const combined = new Map<string, string>();
    for (const argument of bytes.split('&')) {
      const [name = ''] = argument.split('=', 1);
      const earlier = combined.get(name);
      const value = argument.slice(name.length + 1);
      combined.set(name, earlier === undefined ? `${name}=${value}` : `${earlier},${value}`);
    }
    return [...combined.values()].join('&');
  },
};

/** Each step can multiply the readings, so that ten steps could otherwise make millions. */
const MOST_READINGS = 32;

export function transformerOf(type: string): (value: Value) => Value {
  const transformation = TRANSFORMATIONS[type];
  if (!transformation) return () => ({ why: `AWS does not define ${type}` });
  // An empty query is the same doubt in most requests.
  let latest: [Doubt, Value] | undefined;
  return (value) => {
    if (typeof value === 'string') return transformation(value);
    if (latest?.[0] !== value) latest = [value, transformReadings(value, transformation)];
    return latest[1];
  };
}

export function transformed(value: Value, type: string): Value {
  return transformerOf(type)(value);
}

function transformReadings(value: Doubt, transformation: Transformation): Value {
  const readings = value.readings?.flatMap((reading): readonly (Bytes | null | undefined)[] => {
    const result = reading === null ? null : transformation(reading);
    return result === null || typeof result === 'string' ? [result] : (result.readings ?? [undefined]);
  });
  return readings?.every((reading) => reading !== undefined) && readings.length <= MOST_READINGS
    ? oneOf(readings, value.why)
    : { why: value.why };
}
