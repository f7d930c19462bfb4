import { expect, test } from 'vitest';
import { cidrs, securityGroup, tcp, vpc } from '../test/sandbox/manifests.ts';
import { configMap, manifestsOf, renderOf } from '../test/sandbox/rendering.ts';
import { annotateWarnings, WARNINGS } from './warnings.ts';

const REPLACE = { 'argocd.argoproj.io/sync-options': 'Replace=true' };
const inNamespace = (object, namespace: string) => ({ ...object, metadata: { ...object.metadata, namespace } });
const warningsOf = (manifests) => manifests.map(({ metadata }) => metadata.annotations?.[WARNINGS]);

function annotated(input: object[], more = []) {
  const result = renderOf(input);
  annotateWarnings(result.objects, [...result.problems, ...more]);
  return manifestsOf(result);
}

test('a warning goes on its object, and not on a namesake', () => {
  const found = warningsOf(annotated([inNamespace(vpc(), 'a'), inNamespace(vpc({}, REPLACE), 'b')]));
  expect(found).toEqual([undefined, expect.stringMatching(/^warning: metadata\S+ Replace=true .*; fix: remove it$/)]);
});

test('a warning about a file goes on the first object of ours', () => {
  const skipped = { severity: 'warning', file: 'a.YAML', line: 3, message: 'ignored' };
  expect(warningsOf(annotated([configMap('a'), vpc()], [skipped]))).toEqual([undefined, 'a.YAML: warning: ignored']);
});

test('neither a move in the file nor a second render changes the annotation', () => {
  const web = securityGroup('web', { ingressRules: [tcp(443, cidrs('10.0.0.7/8'))] }, REPLACE);
  const first = annotated([web, vpc()]);
  expect(warningsOf(first)[0].split('\n')).toHaveLength(2);
  expect(warningsOf(annotated([vpc(), web]))).toEqual(warningsOf(first).toReversed());
  expect(annotated(first)).toEqual(first);
});

test('many long warnings stay far below the limit on annotations', () => {
  const many = Array.from({ length: 500 }, (_, n) => ({ severity: 'warning', message: `${n} ${'x'.repeat(9000)}` }));
  expect(warningsOf(annotated([vpc()], many))[0].length).toBeLessThan(6000);
});
