import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatedFiles } from './all.ts';

test('the committed files are what `npm run generate` writes', () => {
  const stale = Object.entries(generatedFiles()).filter(([path, text]) => readFileSync(path, 'utf8') !== text);
  expect(stale.map(([path]) => path)).toEqual([]);
});
