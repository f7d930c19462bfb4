import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';

const ajv = new Ajv({ strictTypes: false });
const validate = ajv.compile(JSON.parse(readFileSync('schemas/ackord.json', 'utf8')));
const errorsOf = (object: unknown) => (validate(object) ? '' : ajv.errorsText(validate.errors));

const group = (spec: object, kind = 'SecurityGroup') => ({
  apiVersion: 'ec2.services.k8s.aws/v1alpha1',
  kind,
  spec: { name: 'web', description: 'web', ...spec },
});

test('the examples are valid, whatever else their files hold', () => {
  const objects = readdirSync('examples', { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.yaml'))
    .flatMap((name) => [...parseAllDocuments(readFileSync(`examples/${name}`, 'utf8'))].map((one) => one.toJS()));
  expect(objects.length).toBeGreaterThan(20);
  expect(objects.map(errorsOf).filter(Boolean)).toEqual([]);
});

test('a bare number where the render takes text is valid', () => {
  expect(errorsOf(group({ ingressRules: [{ ipProtocol: -1 }] }))).toBe('');
});

test.for([
  [group({ ingressRule: [] }), 'additional properties'],
  [group({ ingressRules: [{ ipProtocol: 'tcp', fromPort: 'https' }] }), 'fromPort must be integer'],
  [group({ vpcRef: { from: {} } }), "required property 'name'"],
  [group({}, 'SecurityGroups'), 'kind must be equal to one of'],
] as const)('a mistake is marked: %j', ([object, message]) => {
  expect(errorsOf(object)).toContain(message);
});
