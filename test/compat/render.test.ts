import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { groupOf } from '../../core/kind.ts';
import { kinds } from '../../core/kinds.ts';
import { parseManifests } from '../sandbox/kube.ts';
import { ref, securityGroup, tcp } from '../sandbox/manifests.ts';
import { projectPath } from '../sandbox/paths.ts';
import { manifestsOf, renderOf } from '../sandbox/rendering.ts';

const filesIn = (directory: string, extension: string) =>
  readdirSync(projectPath(directory), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(extension))
    .map((name) => join(projectPath(directory), name));

const crds = filesIn('../shared/ack-crds', '.yaml').map((path) => load(readFileSync(path, 'utf8')) as any);
const ajv = new Ajv({ strict: false, validateFormats: false, allErrors: true });

/** The API server drops a field that a schema lacks. Here that is a fault. */
function closed(schema) {
  if (schema.items) return { ...schema, items: closed(schema.items) };
  if (schema.additionalProperties) return { ...schema, additionalProperties: closed(schema.additionalProperties) };
  if (!schema.properties) return schema;
  const properties = Object.entries(schema.properties).map(([name, child]) => [name, closed(child)]);
  return { ...schema, properties: Object.fromEntries(properties), additionalProperties: false };
}

function faultsUnderAck(manifest): string[] {
  const crd = crds.find(({ spec }) => spec.names.kind === manifest.kind);
  const validate = ajv.compile((crd.closed ??= closed(crd.spec.versions[0].schema.openAPIV3Schema)));
  return validate(manifest)
    ? []
    : validate.errors!.map((error) => `${manifest.kind}${error.instancePath} ${error.message}`);
}

/** The examples, and the first spec of each story in the kinds' contract fixtures. */
async function samples() {
  const objects = filesIn('examples', '.yaml').flatMap((path) => parseManifests(readFileSync(path, 'utf8')));
  for (const path of filesIn('test/contract/fixtures', '.ts')) {
    const { fixture } = await import(path);
    const kind = kinds.find(({ name }) => name === fixture?.kind);
    if (!kind) continue;
    const head = { apiVersion: `${groupOf(kind)}/v1alpha1`, kind: kind.name, metadata: { name: 'sample' } };
    objects.push(...fixture.stories.map(({ spec }) => ({ ...head, spec })));
  }
  return objects.filter((object) => kinds.some(({ name }) => name === object.kind));
}

test("what an ACK-compatible render prints is valid under ACK's CRDs, and loses no field there", async () => {
  const results = (await samples()).map((object) => renderOf([object], { parameters: { 'ack-compatible': true } }));
  const accepted = results.filter(({ ok }) => ok).flatMap(manifestsOf);
  expect(accepted.length).toBeGreaterThan(results.length / 2);
  expect(accepted.flatMap(faultsUnderAck)).toEqual([]);
});

test('an addition is a field that ACK would drop', () => {
  const group = securityGroup('web', { ingressRules: [tcp(443, { prefixListIDs: [{ prefixListRef: ref('cdn') }] })] });
  expect(manifestsOf(renderOf([group])).flatMap(faultsUnderAck)).toEqual([
    'SecurityGroup/spec/ingressRules/0/prefixListIDs/0 must NOT have additional properties',
  ]);
});
