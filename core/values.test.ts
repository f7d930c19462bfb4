import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sameValue, stableJson } from './values.ts';

// So few names and leaves that equal and nearly equal pairs are common.
const leaf = fc.constantFrom(undefined, null, 0, '0', new Date(0), new Date(0).toJSON(), Uint8Array.of(0));
const name = fc.constantFrom('0', 'a', 'constructor', '__proto__');
const nestedIn = (inner) =>
  fc.oneof(leaf, fc.array(inner, { maxLength: 2 }), fc.dictionary(name, inner, { maxKeys: 2 }));
const value = nestedIn(nestedIn(leaf));

test('two values are the same exactly when their stable JSON is', () => {
  const verdicts = new Set();
  fc.assert(
    fc.property(value, value, (a, b) => {
      if (a !== b) verdicts.add(sameValue(a, b));
      return sameValue(a, b) === (stableJson(a) === stableJson(b));
    }),
    { seed: 1, numRuns: 5000 },
  );
  expect(verdicts.size).toBe(2);
});
