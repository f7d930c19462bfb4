import { expect, test } from 'vitest';
import { requestOf } from '../../../../test/sandbox/firewall.ts';
import { fact, type Position } from '../conditions.ts';
import { Matcher } from '../matcher.ts';
import { excludes, implies } from './implications.ts';

const POSITIONS: Position[] = ['EXACTLY', 'STARTS_WITH', 'ENDS_WITH', 'CONTAINS', 'CONTAINS_WORD'];
const STEPS = [[], ['LOWERCASE'], ['URL_DECODE'], ['URL_DECODE', 'LOWERCASE'], ['URL_DECODE_UNI', 'LOWERCASE']];
const PIECES = ['', 'a', 'x', 'X', 'u', '/', '%', '%2', '%4', '%41', '%u004', '0041', '+'];

test('no path breaks what is said to follow from a match on text, however it is encoded', () => {
  const facts = ['a', 'x', 'u', '/', '%'].flatMap((bytes) =>
    POSITIONS.flatMap((position) =>
      STEPS.map((transformations) =>
        fact({ type: 'text', part: { type: 'path' }, transformations, test: { type: 'bytes', position, bytes } }),
      ),
    ),
  );
  const related = (relation) => facts.flatMap((a, i) => facts.flatMap((b, j) => (relation(a, b) ? [[i, j]] : [])));
  const [implied, excluded] = [related(implies), related(excludes)];
  expect(implied.length).toBeGreaterThan(2 * facts.length);
  const matcher = new Matcher();
  const paths = new Set(PIECES.flatMap((a) => PIECES.flatMap((b) => PIECES.map((c) => a + b + c))));
  const broken = [...paths].filter((path) => {
    const trial = { request: requestOf({ path }) };
    const truths = facts.map((one) => matcher.testOf(one)(trial));
    return (
      implied.some(([a, b]) => truths[a] === true && truths[b] !== true) ||
      excluded.some(([a, b]) => truths[a] === true && truths[b] === true)
    );
  });
  expect(broken).toEqual([]);
});
