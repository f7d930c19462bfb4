import { FAILSAFE_SCHEMA, Type } from 'js-yaml';

export type ScalarValue = string | number | bigint | boolean | null;

const WORDS = new Map<string, ScalarValue>(
  (
    [
      [true, 'y Y yes Yes YES true True TRUE on On ON'],
      [false, 'n N no No NO false False FALSE off Off OFF'],
      [null, '~ null Null NULL'],
      [Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'],
      [-Infinity, '-.inf -.Inf -.INF'],
      [NaN, '.nan .NaN .NAN'],
    ] as const
  ).flatMap(([value, words]) => words.split(' ').map((word) => [word, value] as const)),
);

const LONGEST_WORD = 'false'.length;
/** The signs and the dot come before the digits too. */
const LAST_DIGIT = '9'.charCodeAt(0);
const NUMBER_LIKE = /^[-+.\d][-+.\w]*$/;
/** After a leading dot, and only there, an underscore must stand between digits. */
const STRAY_UNDERSCORE = /^(?=\.).*(\D_|_\D|_$)/;
const SMALL_DECIMAL = /^[1-9]\d{0,14}$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** What an unquoted scalar means to Argo CD and kubectl: YAML 1.1 as Go's parser has it, without dates or base 60. */
export function readPlain(text: string): ScalarValue {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (text.charCodeAt(0) > LAST_DIGIT) return text;
  if (SMALL_DECIMAL.test(text)) return Number(text);
  if (!NUMBER_LIKE.test(text) || STRAY_UNDERSCORE.test(text)) return text;
  const digits = text.replaceAll('_', '');
  const integer = readInteger(digits);
  if (integer !== undefined) return integer;
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : text;
}

function readInteger(digits: string): number | bigint | undefined {
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude === undefined) return undefined;
  const value = BigInt(magnitude.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  if (Number.isSafeInteger(Number(value))) return Number(value);
  if (BigInt.asIntN(64, value) === value) return value;
  return BigInt.asUintN(64, value) === value ? Number(value) : undefined;
}

/** Starts the key that a `Plain` becomes. No YAML file can hold this character unescaped. */
export const PLAIN_KEY = '\0';
export const MERGE = '<<';

let mergesSeen = 0;

/** An unquoted scalar that does not mean its own text. The text is kept for fields that want a string. */
export class Plain {
  readonly text: string;
  readonly value: ScalarValue;
  readonly #key: string;

  constructor(text: string) {
    this.text = text;
    this.value = readPlain(text);
    // A mapping may hold several merge keys, so each gets a key of its own.
    this.#key = PLAIN_KEY + (text === MERGE ? MERGE + mergesSeen++ : text);
  }

  /** Without a tag of its own, js-yaml would turn this into the key `[object Object]`. */
  get [Symbol.toStringTag](): string {
    return 'Plain';
  }

  toString(): string {
    return this.#key;
  }
}

const STANDARD = 'tag:yaml.org,2002:';

/** Leaves scalars as `Plain` and merge keys unapplied, for `expand` to finish. */
export const READ_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('!plain', {
      kind: 'scalar',
      resolve: (text: string | null) => text !== null && (text === MERGE || readPlain(text) !== text),
      construct: (text: string) => new Plain(text),
    }),
  ],
  explicit: [
    ...['int', 'float', 'bool', 'null', 'merge'].map(
      (name) => new Type(STANDARD + name, { kind: 'scalar', construct: (text) => new Plain(text ?? '~') }),
    ),
    new Type(`${STANDARD}binary`, {
      kind: 'scalar',
      construct: (text) => Buffer.from(text ?? '', 'base64').toString(),
    }),
    // Go's parser ignores a tag that it does not know.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});
