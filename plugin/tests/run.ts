import type { Inventory } from '../../core/analysis/inventory.ts';
import { Names, type Author } from '../../core/analysis/names.ts';
import type { Outcome, TestContext } from '../../core/analysis/test-kind.ts';
import { Reporter } from '../../core/problems.ts';
import { compact } from '../../core/values.ts';
import { problemIn, type RenderedObject } from '../objects.ts';
import type { Origin, Problem } from '../problems.ts';
import { inventoryOf } from './inventory.ts';
import { readTests, type Test } from './read.ts';

/** The result of one expectation, as `ackord test --format json` prints it. */
export interface TestResult extends Outcome, Origin {
  kind: string;
  namespace: string;
  test: string;
  name: string;
  cluster?: string;
}

/** How the names that an object holds are looked up, and where its faults go. */
export function contextOf(object: Author | undefined, names: Names): TestContext {
  const { inventory } = names;
  const report = new Reporter();
  const lookUp: TestContext['lookUp'] = (wanted, name, path) => {
    const lookup = names.find(wanted, name, object);
    if (!lookup.found && (lookup.ambiguous || !inventory.oneSource)) report.error(path, lookup.message, lookup.fix);
    return lookup.found;
  };
  return { inventory, report, lookUp };
}

export function runTests(tests: readonly Test[], inventory: Inventory, problems: Problem[]): TestResult[] {
  const names = new Names(inventory);
  return tests.flatMap(({ object, kind, spec }) => {
    const context = contextOf(object, names);
    const outcomes = kind.run(spec, context);
    const { report } = context;
    for (const problem of report.problems) problems.push(problemIn(object, problem));
    if (report.errors.length > 0) return [];
    return spec.expect.map(({ name }, index) =>
      compact({
        kind: kind.name,
        namespace: object.namespace,
        test: object.name,
        name,
        ...(outcomes[index] as Outcome),
        ...object.originOf(['spec', 'expect', index]),
      }),
    );
  });
}

/** What the tests of one source mean for its render: a failure is an error, and an unknown is a warning. */
export function problemsOfTests(objects: readonly RenderedObject[]): Problem[] {
  const problems: Problem[] = [];
  const results = runTests(readTests(objects, problems), inventoryOf(objects, { oneSource: true }), problems);
  for (const { result, file, line, kind, test, name, detail } of results) {
    if (result === 'pass') continue;
    const place = { file, line, object: `${kind} ${test}` };
    const fix = 'mend the manifests or the test; in an emergency, the parameter tests=false skips the tests';
    problems.push(
      result === 'fail'
        ? { severity: 'error', ...place, message: `"${name}" fails: ${detail}`, fix }
        : { severity: 'warning', ...place, message: `"${name}" is unknown: ${detail}` },
    );
  }
  return problems;
}
