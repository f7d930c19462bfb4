import { expect, test } from 'vitest';
import { fitted } from './screen.ts';

const CUT = '… Run it without --watch for the rest.';
const WRAPS = 'x'.repeat(81);
const REPORT = ['cause', WRAPS, 'a', '', 'b', 'summary', ''].join('\n');

test.for([
  [8, 1, REPORT],
  [0, 1, REPORT],
  [7, 1, `cause\n${WRAPS}\na\n${CUT}\nsummary\n`],
  [5, 1, `cause\n${CUT}\nsummary\n`],
  [5, 0, `cause\n${WRAPS}\n${CUT}\n`],
] as const)('a screen of %d rows keeps the first lines, and %d last', ([rows, footerLines, shown]) => {
  expect(fitted(REPORT, { rows, columns: 80 }, footerLines)).toBe(shown);
});
