import { compact } from '../../core/values.ts';
import { hasErrors, type Problem } from '../../plugin/problems.ts';
import { inventoryOf } from '../../plugin/tests/inventory.ts';
import { readTests } from '../../plugin/tests/read.ts';
import { runTests, type TestResult } from '../../plugin/tests/run.ts';
import type { SelectionFlags } from '../options.ts';
import { print, printProblems } from '../print.ts';
import { renderSelection } from '../selection.ts';
import { FORMATS, type TestRun } from './formats.ts';

export interface TestFlags extends SelectionFlags {
  format: keyof typeof FORMATS;
}

/** Runs `ackord test` and gives its exit code. */
export async function runTestCommand(directory: string | undefined, flags: TestFlags): Promise<number> {
  const run = await testSelection(directory, flags);
  printProblems(run.problems);
  await print(FORMATS[flags.format](run));
  return hasErrors(run.problems) || run.results.some(({ result }) => result !== 'pass') ? 1 : 0;
}

export async function testSelection(directory: string | undefined, flags: SelectionFlags): Promise<TestRun> {
  const { clusters, problems: ofRender } = await renderSelection(directory, flags);
  if (hasErrors(ofRender)) return { results: [], problems: ofRender };
  const problems: Problem[] = [...ofRender];
  const results = clusters.flatMap(({ cluster, objects }) =>
    runTests(readTests(objects, problems), inventoryOf(objects), problems).map((result): TestResult =>
      compact({ ...result, cluster }),
    ),
  );
  if (results.length === 0 && !hasErrors(problems)) {
    const fix = 'add a NetworkTest or a WebACLTest; for files in subdirectories pass --param recurse=true';
    problems.push({ severity: 'error', message: 'no tests were found', fix });
  }
  return { results, problems };
}
