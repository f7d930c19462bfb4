import type { Reporter } from '../problems.ts';
import * as s from '../schema/schema.ts';
import type { Path } from '../values.ts';
import type { Inventory, KindOf, Resource } from './inventory.ts';

export const TEST_API_VERSION = 'ackord/v1alpha1';

export interface TestSpec {
  expect: { name: string }[];
}

export const expectationName = s.needed(
  s.string({ minLength: 1, maxLength: 255, description: 'What is expected, in words. Unique in the test.' }),
);

/** The result of one expectation. */
export interface Outcome {
  result: 'pass' | 'fail' | 'unknown';
  /** One sentence with the deciding rule, or the missing fact. */
  detail: string;
  /** The steps behind a result that is not a pass, one a line. */
  trace?: string[];
}

export interface TestContext {
  inventory: Inventory;
  /** For bad input. A test with an error has no results. Paths start with `spec`. */
  report: Reporter;
  /**
   * The object that `name` or `namespace/name` stands for. When there is none, the outcomes that need it must be
   * unknown: it has been reported as an error, except in a render, which sees one source only.
   */
  lookUp<Spec>(kind: KindOf<Spec>, name: string, path: Path): Resource<Spec> | undefined;
}

export interface Expectation<Spec extends TestSpec> {
  spec: Spec;
  expected: Spec['expect'][number];
}

/** All that is particular to a kind of test in Git. */
export interface TestKind<Spec extends TestSpec = TestSpec> {
  name: string;
  description: string;
  spec: s.ObjectSchema & s.Of<Spec>;
  /** One outcome for each of `spec.expect`, in order. It is called only with a spec that its schema accepts. */
  run(spec: Spec, context: TestContext): Outcome[];
  /** Whether `now` demands at least all that `was` did, whatever their names. If none does, a test was loosened. */
  implies(now: Expectation<Spec>, was: Expectation<Spec>): boolean;
}
