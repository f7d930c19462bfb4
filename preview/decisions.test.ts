import { expect, test } from 'vitest';
import { ec2Object, securityGroup, subnet, vpc } from '../test/sandbox/manifests.ts';
import { callsOf, messageOf, previewOf, risksOf } from '../test/sandbox/previewing.ts';
import { renderOf } from '../test/sandbox/rendering.ts';
import { webAcl } from '../test/sandbox/waf.ts';
import { previewOffline } from './offline.ts';

const ACK = 'services.k8s.aws';
const RETAIN = { [`${ACK}/deletion-policy`]: 'retain' };
const address = (name, annotations?, namespace?) => {
  const object = ec2Object('ElasticIPAddress', name, {}, annotations);
  return { ...object, metadata: { ...object.metadata, namespace } };
};
const namespace = (annotations) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: 'default', annotations },
});

test('a name that a leftover moved-from reserves is no clean create, and the remedy frees it', async () => {
  const renamed = address('b', { 'ackord/moved-from': 'a' });
  const report = await previewOf([renamed], [address('a'), renamed]);
  expect([callsOf(report), risksOf(report)]).toEqual([['create a'], ['error wave-stalls']]);
  expect(messageOf(report, 'wave-stalls')).toContain('remove ackord/moved-from from that one');
  const freed = await previewOf([renamed], [address('a'), address('b')]);
  expect([callsOf(freed), risksOf(freed)]).toEqual([['create a AllocateAddress'], []]);
});

test('a move between Applications is an error unless the base retains', () => {
  const errorsOf = (before, after) => {
    const side = (annotations, app) => renderOf([vpc({}, annotations)]).objects.map((object) => ({ ...object, app }));
    const { findings } = previewOffline({ base: side(before, 'red'), head: side(after, 'blue') }, { base: '' });
    return findings.filter(({ severity }) => severity === 'error').map(({ code }) => code);
  };
  expect([errorsOf({}, {}), errorsOf({}, RETAIN), errorsOf(RETAIN, RETAIN)]).toEqual([
    ['moved-between-apps'],
    ['moved-between-apps'],
    [],
  ]);
});

test('a move between namespaces shows the deletion that it causes without retention', async () => {
  const moved = address('a', { 'ackord/moved-from': 'red/a' }, 'blue');
  const report = await previewOf([address('a', {}, 'red')], [moved]);
  expect(callsOf(report)).toContain('delete a ReleaseAddress');
  expect(messageOf(report, 'wave-stalls')).toContain('deletion-policy: retain');
});

test('a namespace that loses its role stalls, unless an operator has allowed that', async () => {
  const sides = [
    [namespace({ [`${ACK}/owner-account-id`]: '111122223333' }), vpc()],
    [namespace({}), vpc()],
  ] as const;
  expect(messageOf(await previewOf(...sides), 'wave-stalls')).toContain('RoleNotAvailable');
  expect(risksOf(await previewOf(...sides, { ownCredentialsNamespaces: ['default'] }))).toEqual([
    'warning wave-stalls',
  ]);
});

test.each([
  ['retain', 'delete', 'retain'],
  ['delete', 'retain', 'retain'],
])("%s under an object's key on a Namespace, with the default %s, gives %s", async (policy, deletionPolicy, action) => {
  const report = await previewOf([namespace({ [`${ACK}/deletion-policy`]: policy }), vpc()], [], { deletionPolicy });
  expect(report.changes[0].action).toBe(action);
});

test("the controller's limit on adoption holds in the preview", async () => {
  const adopting = vpc({}, { [`${ACK}/adoption-policy`]: 'adopt', [`${ACK}/adoption-fields`]: '{"vpcID": "vpc-1"}' });
  expect(messageOf(await previewOf([], [adopting], { adoptionNamespaces: ['platform'] }), 'wave-stalls')).toContain(
    'AdoptionNotAllowed',
  );
});

test.each([
  ['10.0.0.0/16', true],
  ['10.0.1.128/25', true],
  ['10.0.2.0/24', false],
])('whether a new subnet %s overlaps a new 10.0.1.0/24 is %s', async (cidrBlock, overlaps) => {
  const report = await previewOf([vpc()], [vpc(), subnet('a'), subnet('b', { cidrBlock }), securityGroup('a')]);
  expect(risksOf(report)).toEqual(overlaps ? ['error subnets-overlap'] : []);
});

test('a load balancer that moves between WebACLs is no stall', async () => {
  const [shop, other] = ['shop', 'other'].map(
    (name) => `arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/${name}/1`,
  );
  const base = [webAcl('old', { resourceARNs: [shop, other] }), webAcl('new')];
  const report = await previewOf(base, [
    webAcl('old', { resourceARNs: [other] }),
    webAcl('new', { resourceARNs: [shop] }),
  ]);
  expect(messageOf(report, 'wave-stalls')).toBe('');
  expect(report.changes.flatMap(({ calls, held }) => [...calls, ...held]).map(({ operation }) => operation)).toEqual([
    'AssociateWebACL',
  ]);
});

test('user data shows only as a digest', async () => {
  const [first, second] = ['password=one', 'password=two'].map((text) => Buffer.from(text).toString('base64'));
  const side = (userData) => [
    ec2Object('LaunchTemplate', 'web', { name: 'web', data: { userData } }),
    ec2Object('Instance', 'web', { imageID: 'ami-12345678', instanceType: 't3.micro', userData }),
  ];
  for (const report of [await previewOf([], side(first)), await previewOf(side(first), side(second))]) {
    expect(report.changes.map(({ patch }) => JSON.stringify(patch))).toEqual([
      expect.stringContaining('sha256:'),
      expect.stringContaining('sha256:'),
    ]);
    for (const secret of [first, second, 'password']) expect(JSON.stringify(report)).not.toContain(secret);
  }
});
