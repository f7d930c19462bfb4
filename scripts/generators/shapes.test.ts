import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shapeFiles } from './shapes.ts';

test('the committed shapes are those of the installed SDK', { timeout: 60_000 }, () => {
  const stale = Object.entries(shapeFiles()).filter(([path, text]) => readFileSync(path, 'utf8') !== text);
  expect(stale.map(([path]) => path)).toEqual([]);
});
