import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LIMITS } from '../limits.ts';
import { readDocument, readValue, splitDocuments } from './documents.ts';
import { writeJson, writeYaml } from './write.ts';

const HEAD = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n';

/** kubectl decodes manifests with the same library as Argo CD. */
function readByKubectl(text: string) {
  const args = ['label', '--local', '--kubeconfig=/dev/null', '--filename=-', '--output=json', 'read=yes'];
  return JSON.parse(execFileSync('kubectl', args, { input: text, encoding: 'utf8' })).data;
}

const readByUs = (text: string) => JSON.parse(writeJson([readValue(text) as any])).items[0].data;
const documentOf = (text: string) =>
  readDocument({ text, line: 1 }, { budget: { left: LIMITS.aliasGrowth }, isOurs: () => false });

const WORDS =
  `y N yes NO On off True fALSE null ~ 0 -0 -0.0 +1 017 0o17 09 012345678901 0x1F -0X1f 0b11 1_000 _1 1_ 1. .5
  -.5 ._5 1e3 1E+3 1e400 1:30 2001-01-01 2001-01-01T00:00:00Z 1.2.3 9223372036854775807 18446744073709551616 = <<`.split(
    /\s+/,
  );
const numberLike = fc.string({ unit: fc.constantFrom(...'00112789abeEoxX_.+-'.split('')), minLength: 1, maxLength: 6 });

describe('reading as Argo CD does', () => {
  it('gives every unquoted scalar the value that kubectl gives it', () => {
    const scalars = [...WORDS, ...fc.sample(numberLike, { numRuns: 5000, seed: 1 }).filter((text) => text !== '-')];
    const text = `${HEAD}data:\n${scalars.map((scalar) => `  - - "${scalar}"\n    - ${scalar}\n`).join('')}`;
    expect(readByUs(text)).toEqual(readByKubectl(text));
  });

  it('agrees with kubectl on keys, merges, tags, repeats and loose indentation', () => {
    const text = `${HEAD}data:
  keys: {on: 1, n: 2, 010: 3, 1.50: 4, "yes": 5, __proto__: 6, "<<": 7}
  base: &base {a: 1, b: 2}
  other: &other {b: 3, c: 4}
  after: {<<: *base, a: 9}
  before: {a: 9, <<: *base}
  list: {<<: [*base, *other]}
  twice:
    <<: *base
    <<: *other
  repeated: {a: 1, a: 2}
  tags: [!!str 1, !!int "3", !!float 3, !!bool yes, !Ref 12, !!binary aGk=, !Custom {a: 1}]
  bracket: [
    1, 2
  ]
  folded: "one
  two"
  empty:
  block: |
    line
`;
    expect(readByUs(text)).toEqual(readByKubectl(text));
  });

  it('writes strings that kubectl and we read back unchanged', () => {
    const pieces = fc.constantFrom(
      ...WORDS,
      '---',
      '...',
      '\n',
      '\r',
      ' ',
      '\t',
      '#',
      ': ',
      '"',
      '\u0085',
      '\u2028',
      'é',
      '😀',
    );
    const strings = fc.oneof(numberLike, fc.string({ unit: pieces, maxLength: 4 }), fc.string());
    const data = fc.sample(strings, { numRuns: 3000, seed: 2 }).map((text) => ({ [text]: text }));
    const text = writeYaml([{ apiVersion: 'example.com/v1', kind: 'Sample', metadata: { name: 'sample' }, data }]);
    expect(splitDocuments(text)).toHaveLength(1);
    expect(readByKubectl(text)).toEqual(data);
    expect(readByUs(text)).toEqual(data);
  });

  it('keeps every digit of a 64-bit integer', () => {
    const object = readValue('big: [9223372036854775807]') as any;
    expect(writeJson([object])).toContain('{"big":[9223372036854775807]}');
    expect(writeYaml([object])).toContain('- 9223372036854775807\n');
  });

  it('refuses a number that JSON cannot hold', () => {
    expect(() => readValue('a: .inf')).toThrow('.inf is a number that JSON cannot hold');
  });
});

describe('splitting', () => {
  const linesOf = (text: string) => splitDocuments(text).map(({ line }) => line);

  it('drops empty documents, and counts lines across separators with comments and CRLF', () => {
    expect(linesOf('%YAML 1.1\r\n---\r\na: 1\r\n--- # next\r\n# nothing\r\n---\r\nb: 2\r\n---\r\n')).toEqual([2, 6]);
  });

  it('splits concatenated JSON, whatever its strings hold', () => {
    const chunks = splitDocuments('{"a":"}\\"{"}\n{"b":{"c":"\\\\"}}{"d":1}\n');
    expect(chunks.map(({ text }) => readValue(text))).toEqual([{ a: '}"{' }, { b: { c: '\\' } }, { d: 1 }]);
  });

  it('takes JSON objects between separators as YAML', () => {
    expect(linesOf('{"a":1}\n---\n{"b":2}\n')).toEqual([1, 2]);
  });
});

describe('positions and written text', () => {
  const document = documentOf(`# A comment
shared: &shared
  country: NO
rules:
  - port: 0443
    peers: [a,
      b]
  # Another
  - <<: *shared
    "quoted key": 1
`);

  it.each([
    [[], 2],
    [['rules'], 4],
    [['rules', 0, 'port'], 5],
    [['rules', 0, 'peers', 1], 7],
    [['rules', 0, 'absent', 'deeper'], 5],
    [['rules', 1], 9],
    [['rules', 1, 'quoted key'], 10],
    [['rules', 1, 'country'], 3],
  ])('finds %j on line %i', (path, line) => expect(document.lineAt(path)).toBe(line));

  it('remembers how a boolean or number was written, also through a merge', () => {
    expect(document.textAt(['rules', 0, 'port'])).toBe('0443');
    expect(document.textAt(['rules', 1, 'country'])).toBe('NO');
    expect(document.textAt(['rules', 0, 'peers', 0])).toBeUndefined();
  });
});

describe('limits', () => {
  const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);

  it('accepts nesting up to the limit, and refuses more', () => {
    expect(JSON.stringify(readValue(nested(LIMITS.nesting)))).toBe(nested(LIMITS.nesting));
    for (const levels of [LIMITS.nesting + 1, 100_000]) {
      expect(() => readValue(nested(levels))).toThrow('limit of 200 levels');
    }
  });

  it('refuses an alias that contains itself', () => {
    expect(() => readValue('a: &a [*a]')).toThrow('an alias contains itself');
  });

  it.each([
    ['lists', (level: number) => `[${Array(9).fill(`*a${level}`).join(',')}]`],
    ['merges', (level: number) => `{<<: [${Array(9).fill(`*a${level}`).join(',')}]}`],
  ])('refuses aliases that multiply through %s', (_, repeat) => {
    const levels = Array.from({ length: 12 }, (_item, level) => `a${level + 1}: &a${level + 1} ${repeat(level)}`);
    expect(() => readValue(['a0: &a0 {key: some text}', ...levels].join('\n'))).toThrow('limit of 1000000 values');
  });

  it('accepts thousands of ordinary aliases', () => {
    const value = readValue(`a: &a {cidrIP: 10.0.0.0/8}\nb: [${Array(5000).fill('*a').join(',')}]`) as any;
    expect(value.b).toHaveLength(5000);
  });
});
