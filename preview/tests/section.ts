import type { TestResult } from '../../plugin/tests/run.ts';
import { resource, withoutRepeats, type Cell, type Section } from '../format/section.ts';

/** What does not pass has a finding with its detail, so this only shows what was checked. */
export function testsSection({ tests }: { tests: readonly TestResult[] }): Section {
  const rows = tests
    .toSorted((a, b) => Number(a.result === 'pass') - Number(b.result === 'pass'))
    .map((row): Cell[] => [
      resource({ ...row, name: row.test }),
      [row.result === 'pass' ? 'pass' : { word: row.result, tone: 'error' }],
      [row.name],
    ]);
  const failing = tests.filter(({ result }) => result !== 'pass').length;
  // A terminal cannot fold, so there a long list of passes would bury the rest of the report.
  const summary: Cell[] = [[failing > 0 ? 'The others' : 'All'], ['pass'], [`${tests.length - failing} in all`]];
  return {
    title: 'Tests',
    columns: ['Test', 'Result', 'Expectation'],
    rows: [...withoutRepeats(rows.slice(0, failing)), ...(tests.length > failing ? [summary] : [])],
  };
}
