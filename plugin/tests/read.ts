import { TEST_API_VERSION, type TestKind, type TestSpec } from '../../core/analysis/test-kind.ts';
import { testKinds } from '../../core/analysis/test-kinds.ts';
import { likelyMeant, Reporter } from '../../core/problems.ts';
import { readValue } from '../../core/schema/read.ts';
import { show } from '../../core/values.ts';
import { problemIn, reportDuplicates, type RenderedObject } from '../objects.ts';
import type { Problem } from '../problems.ts';
import { isTest } from './recognize.ts';

export interface Test {
  object: RenderedObject;
  kind: TestKind;
  spec: TestSpec;
}

const TOP_LEVEL = ['apiVersion', 'kind', 'metadata', 'spec'];

/** The tests among some objects. One that is not valid is left out, with an error. */
export function readTests(objects: readonly RenderedObject[], problems: Problem[]): Test[] {
  const written = objects.filter(({ manifest }) => isTest(manifest));
  reportDuplicates(written, problems);
  return written.flatMap((object) => {
    const report = new Reporter();
    const kind = kindOf(object, report);
    const spec = kind && specOf(kind, object, report);
    for (const problem of report.problems) problems.push(problemIn(object, problem));
    return kind && spec && report.errors.length === 0 ? { object, kind, spec } : [];
  });
}

function kindOf({ manifest, kind: name }: RenderedObject, report: Reporter): TestKind | undefined {
  if (manifest.apiVersion !== TEST_API_VERSION) {
    report.error(['apiVersion'], 'is not that of a test', `write ${TEST_API_VERSION}`);
  }
  const names = testKinds.map((kind) => kind.name);
  const meant = likelyMeant(name, names);
  const fix = meant ? `did you mean ${meant}?` : `use one of ${names.join(', ')}`;
  return testKinds.find((kind) => kind.name === name) ?? report.error(['kind'], 'is not a kind of test', fix);
}

function specOf(kind: TestKind, { manifest, name, textAt }: RenderedObject, report: Reporter): TestSpec | undefined {
  if (!name) report.error(['metadata', 'name'], 'is required');
  for (const key of Object.keys(manifest).filter((field) => !TOP_LEVEL.includes(field))) {
    const fix = Object.hasOwn(kind.spec.fields, key) ? 'indent it under spec' : `use only ${TOP_LEVEL.join(', ')}`;
    report.error([key], 'is not a known field', fix);
  }
  const reading = { report, additions: [], sourceText: textAt };
  const spec = readValue(kind.spec, manifest.spec ?? {}, ['spec'], reading) as TestSpec | undefined;
  if (!spec || report.errors.length > 0) return undefined;
  if (spec.expect.length === 0) report.error(['spec', 'expect'], 'is empty', 'add an expectation, or remove the test');
  const seen = new Set<string>();
  for (const [index, expected] of spec.expect.entries()) {
    const path = ['spec', 'expect', index, 'name'];
    if (seen.has(expected.name)) report.error(path, `${show(expected.name)} is used twice`, 'give each its own name');
    seen.add(expected.name);
  }
  return spec;
}
