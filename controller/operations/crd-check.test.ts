import { expect, test } from 'vitest';
import { definitionOf } from '../../core/crd.ts';
import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import { crdProblem } from './crd-check.ts';

function problemWith(alter: (properties) => unknown, plurals = ['securitygroups']) {
  const { spec, status } = structuredClone(definitionOf(securityGroup));
  const served = { properties: { spec, status }, 'x-kubernetes-group-version-kind': [{ kind: 'SecurityGroup' }] };
  alter(served.properties);
  const read = async (path: string) =>
    path.startsWith('/openapi')
      ? { components: { schemas: { served } } }
      : { resources: plurals.map((name) => ({ name })) };
  return crdProblem({ read } as never, [securityGroup]);
}

test('a CRD that would drop a nested field is refused as outdated', async () => {
  expect(await problemWith(({ spec }) => delete spec.properties.ingressRules.items.properties.toPort)).toMatch(
    /^The CRDs of SecurityGroup are from an older version\. Apply ackord's/,
  );
});

test('a CRD from a later version is accepted, so that the controller can be rolled back', async () => {
  expect(await problemWith(({ spec }) => (spec.properties.newField = { type: 'string' }))).toBeUndefined();
});

test('a missing CRD is named', async () => {
  expect(await problemWith(() => {}, [])).toContain('The CRDs of SecurityGroup are not installed.');
});
