import { inventoryOf } from '../../plugin/tests/inventory.ts';
import { readTests } from '../../plugin/tests/read.ts';
import { runTests } from '../../plugin/tests/run.ts';
import { formatProblem, type Problem } from '../../plugin/problems.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { messagesOf, renderOf } from '../sandbox/rendering.ts';

export const networkTestOf = (expect: KubeObject[], hosts?: KubeObject, name = 'intent'): KubeObject => ({
  apiVersion: 'ackord/v1alpha1',
  kind: 'NetworkTest',
  metadata: { name },
  spec: { hosts, expect: expect.map((one, index) => ({ name: `case ${index}`, ...one })) },
});

/** The objects and the tests of a file. The checks across objects are off, as a test may hide some on purpose. */
export function objectsOf(input: string | KubeObject[]) {
  const render = renderOf(input, { merged: true });
  if (!render.ok) throw new Error(messagesOf(render).join('\n'));
  return [...render.objects, ...render.tests];
}

/** What `ackord test` finds in a file. */
export function judge(input: string | KubeObject[]) {
  const objects = objectsOf(input);
  const problems: Problem[] = [];
  const results = runTests(readTests(objects, problems), inventoryOf(objects), problems);
  return { results, problems: problems.map(formatProblem) };
}
