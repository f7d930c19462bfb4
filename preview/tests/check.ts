import type { Expectation, TestSpec } from '../../core/analysis/test-kind.ts';
import { compact, groupedBy, listed } from '../../core/values.ts';
import type { Problem } from '../../plugin/problems.ts';
import { inventoryOf } from '../../plugin/tests/inventory.ts';
import { readTests, type Test } from '../../plugin/tests/read.ts';
import { runTests, type TestResult } from '../../plugin/tests/run.ts';
import type { ChangeSet } from '../change-set.ts';
import { finding, problemFinding, type Topic } from '../findings.ts';
import { standInOf } from '../knowledge.ts';
import type { Sides } from '../pairs.ts';
import type { Finding } from '../report.ts';

/** Runs the head's tests, and names each expectation of the base that they no longer make. */
export function checkTests(
  { base, head, cluster }: Sides,
  { subjects }: ChangeSet,
): { declared: Test[]; tests: TestResult[]; findings: Finding[] } {
  const problems: Problem[] = [];
  const declared = readTests(head, problems);
  const isReadable = problems.every(({ severity }) => severity !== 'error');
  const knownIds = new Map(declared.length > 0 ? subjects.map((subject) => [standInOf(subject), subject.id]) : []);
  const results = declared.length > 0 ? runTests(declared, inventoryOf(head, { knownIds }), problems) : [];
  const topicOf = ({ kind, namespace, test, file, line }: TestResult): Topic => ({
    named: compact({ kind, namespace, name: test, cluster }),
    origin: compact({ file, line }),
  });
  const findings = [
    ...problems.map((problem) =>
      problemFinding(problem.severity === 'error' ? 'test-failed' : 'manifest-warning', problem),
    ),
    ...results.flatMap((one) => {
      const [{ result, name, detail }, topic] = [one, topicOf(one)];
      if (result === 'pass') return [];
      return result === 'fail'
        ? finding('test-failed', topic, `fails at "${name}": ${detail}.`)
        : finding('test-unknown', topic, `cannot tell whether "${name}": ${detail}.`);
    }),
    ...refusals(head, results, knownIds).map((result) => {
      const cause = `fails at "${result.name}" in the render of its own source, so Argo CD would apply nothing: ${result.detail}`;
      return finding('test-failed', topicOf(result), `${cause}. Move it to the source that has what it relies on.`);
    }),
    ...(isReadable ? loosened(readTests(base, []), declared, cluster) : []),
  ];
  return { declared, tests: results.map((result) => compact({ ...result, cluster })), findings };
}

/** The expectations that fail only as a render judges them, which is without other sources and without ids from AWS. */
function refusals(head: Sides['head'], results: readonly TestResult[], ids: ReadonlyMap<string, string>): TestResult[] {
  const apps = [...groupedBy(head, ({ app }) => app ?? '').values()];
  if (results.length === 0 || (apps.length === 1 && [...ids].every(([standIn, id]) => standIn === id))) return [];
  const keyOf = ({ kind, namespace, test, name }: TestResult): string => [kind, namespace, test, name].join('\n');
  const unfailing = new Set(results.filter(({ result }) => result !== 'fail').map(keyOf));
  return apps
    .flatMap((objects) => runTests(readTests(objects, []), inventoryOf(objects, { oneSource: true }), []))
    .filter((alone) => alone.result === 'fail' && unfailing.has(keyOf(alone)));
}

function loosened(base: readonly Test[], head: readonly Test[], cluster: string | undefined): Finding[] {
  const scopeOf = ({ kind, object }: Test): string => `${kind.name} ${object.namespace}`;
  const made = head.flatMap((test) => test.spec.expect.map((expected) => ({ test, spec: test.spec, expected })));
  const inScope = groupedBy(made, ({ test }) => scopeOf(test));
  const byName = groupedBy(made, ({ test, expected }) => `${scopeOf(test)} ${expected.name}`);
  return base.flatMap((test) => {
    const { kind, spec, object } = test;
    const isKept = (was: Expectation<TestSpec>): boolean =>
      [byName.get(`${scopeOf(test)} ${was.expected.name}`), inScope.get(scopeOf(test))].some((some) =>
        some?.some((now) => kind.implies(now, was)),
      );
    const dropped = spec.expect.filter((expected) => !isKept({ spec, expected })).map(({ name }) => `"${name}"`);
    if (dropped.length === 0) return [];
    const heir = head.find((other) => scopeOf(other) === scopeOf(test) && other.object.name === object.name);
    const topic: Topic = {
      named: compact({ kind: kind.name, namespace: object.namespace, name: object.name, cluster }),
      origin: heir?.object.originOf(),
    };
    return finding(
      'test-loosened',
      topic,
      `${heir ? 'no longer demands all of' : 'is removed, and with it'} ${listed(dropped)}.`,
    );
  });
}
