import fc from 'fast-check';
import jsonPatch from 'json-patch';
import { describe, expect, test } from 'vitest';
import { cidrs, ec2Object, groups, ref, securityGroup, subnet, tcp, vpc } from '../test/sandbox/manifests.ts';
import { callsOf, messageOf, previewOf, risksOf } from '../test/sandbox/previewing.ts';
import { manifestsOf, renderOf } from '../test/sandbox/rendering.ts';
import { ipSet } from '../test/sandbox/waf.ts';
import { patchBetween } from './changes.ts';

const ssh = (block) => ({ ingressRules: [tcp(22, cidrs(block))] });
const web = (spec = {}, annotations?) => securityGroup('web', spec, annotations);
const renamed = (object, name, annotations?) => ({ ...object, metadata: { name, annotations } });

describe('calls', () => {
  test('come in wave order, with prunes last and users before what they use', async () => {
    const old = [renamed(vpc(), 'old'), subnet('old', { vpcRef: ref('old') })];
    const report = await previewOf(old, [web(ssh('10.0.0.0/8')), vpc({ cidrBlocks: ['10.1.0.0/16'] })]);
    expect(callsOf(report)).toEqual([
      'create main CreateVpc',
      'create web CreateSecurityGroup RevokeSecurityGroupEgress AuthorizeSecurityGroupIngress',
      'delete old DeleteSubnet',
      'delete old DeleteVpc',
    ]);
    expect(report.changes.map(({ wave }) => wave)).toEqual([-100, -100, null, null]);
  });

  test('groups that name each other are untied before they are deleted', async () => {
    const tied = (name, other) => securityGroup(name, { ingressRules: [tcp(80, groups(other))] });
    expect(callsOf(await previewOf([vpc(), tied('a', 'b'), tied('b', 'a')], [vpc()]))).toEqual([
      'delete a RevokeSecurityGroupIngress DeleteSecurityGroup',
      'delete b RevokeSecurityGroupIngress DeleteSecurityGroup',
    ]);
  });

  test('only a tag that the base set is removed', async () => {
    const report = await previewOf([vpc({ tags: [{ key: 'a', value: '1' }] })], [vpc({ tags: [{ key: 'b' }] })]);
    expect(report.changes[0].calls.map(({ description }) => description)).toEqual(['set tags b', 'remove tags a']);
  });
});

describe('patches', () => {
  const replay = (before, patch) => jsonPatch.apply(structuredClone(before), structuredClone(patch));

  test('lead from one canonical spec to the other', async () => {
    const addresses = (from) =>
      Array.from({ length: 9000 }, (_, i) => `10.${(i + from) >> 8}.${(i + from) & 255}.0/24`);
    const base = [vpc(), web(ssh('10.0.0.0/8')), subnet('gone'), ipSet('big', { addresses: addresses(0) })];
    const head = [
      vpc(),
      web({ egressRules: [tcp(1, groups('web'))] }),
      securityGroup('new'),
      ipSet('big', { addresses: addresses(2) }),
    ];
    const specIn = (side, name) =>
      manifestsOf(renderOf(side)).find(({ metadata }) => metadata.name === name)?.spec ?? {};
    const { changes } = await previewOf(base, head);
    expect(changes.map(({ name }) => name)).toEqual(['big', 'new', 'web', 'gone']);
    for (const { name, patch } of changes) expect(replay(specIn(base, name), patch)).toEqual(specIn(head, name));
    expect(changes[0].patch).toHaveLength(4);
  });

  test('hold for lists of any length and order', () => {
    const spec = fc.record({
      'a/~b': fc.array(fc.oneof(fc.nat(30), fc.record({ x: fc.nat(3) })), { maxLength: 90, size: 'max' }),
    });
    const property = fc.property(spec, spec, (before, after) => {
      expect(replay(before, patchBetween(before, after))).toEqual(after);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe('findings', () => {
  test('an edit of a fixed field is refused by name, and holds back the rest', async () => {
    const report = await previewOf([vpc(), web()], [vpc(), web({ description: 'other', ...ssh('10.0.0.0/8') })]);
    expect(risksOf(report)).toEqual(['error fixed-field-changed']);
    expect(messageOf(report, 'fixed-field-changed')).toContain('spec.description cannot be changed in place');
    expect(report.changes).toMatchObject([{ calls: [], held: [{ operation: 'AuthorizeSecurityGroupIngress' }] }]);
  });

  test('a fixed field that AWS may already have is only a warning', async () => {
    const byId = subnet('a', { vpcRef: undefined, vpcID: 'vpc-1' });
    expect(risksOf(await previewOf([vpc(), byId], [vpc(), subnet('a')]))).toEqual(['warning fixed-field-changed']);
    expect(risksOf(await previewOf([byId], [vpc(), subnet('a')]))).toEqual(['error fixed-field-changed']);
    const zoned = await previewOf([vpc(), subnet('a')], [vpc(), subnet('a', { availabilityZone: 'eu-west-1a' })]);
    expect(risksOf(zoned)).toEqual(['warning fixed-field-changed']);
  });

  test('a rename deletes, and stalls when the new resource needs the name of the old', async () => {
    expect(risksOf(await previewOf([vpc()], [renamed(vpc(), 'core')]))).toEqual(['warning resource-renamed']);
    const report = await previewOf([vpc(), web()], [vpc(), renamed(web(), 'site')]);
    expect(risksOf(report)).toEqual(['error wave-stalls', 'warning resource-renamed']);
    expect(messageOf(report, 'resource-renamed')).toContain('ackord/moved-from: web');
  });

  test('a deleted object that is still referred to is an error at the reference', async () => {
    const user = securityGroup('db', { ingressRules: [tcp(5432, groups('web'))] });
    const report = await previewOf([vpc(), web(), user], [vpc(), user]);
    expect(risksOf(report)).toEqual(['error deleted-but-referenced', 'warning resource-deleted']);
    expect(report.findings[0]).toMatchObject({ object: { name: 'db' }, file: 'app.yaml', line: 4 });
  });

  test('a reference to an object out of sight is a warning only when it is new', async () => {
    expect(risksOf(await previewOf([], [web()]))).toEqual(['warning reference-not-found']);
    expect(risksOf(await previewOf([subnet('a')], [subnet('a'), web()]))).toEqual([]);
  });

  test('subnets overlap only within one VPC', async () => {
    const base = [vpc(), renamed(vpc(), 'other'), subnet('a')];
    const report = await previewOf(base, [...base, subnet('b', { cidrBlock: '10.0.0.0/23' })]);
    expect(messageOf(report, 'subnets-overlap')).toContain('10.0.0.0/23 overlaps 10.0.1.0/24 of Subnet default/a');
    expect(risksOf(await previewOf(base, [...base, subnet('b', { vpcRef: ref('other') })]))).toEqual([]);
  });

  test('a change of region stalls', async () => {
    const inRegion = (region) => [vpc({}, { 'services.k8s.aws/region': region })];
    expect(risksOf(await previewOf(inRegion('eu-west-1'), inRegion('us-east-1')))).toEqual(['error wave-stalls']);
    expect(risksOf(await previewOf([vpc()], inRegion('us-east-1'), { awsRegion: 'us-east-1' }))).toEqual([]);
  });

  test('a head that does not render gives an error and no changes', async () => {
    const broken = [web(ssh('10.0.0.1'))];
    expect(await previewOf([vpc()], broken)).toMatchObject({
      changes: [],
      findings: [{ code: 'invalid-manifest', file: 'app.yaml' }],
    });
  });

  test('a base that does not render lets the change through, as all creates', async () => {
    const report = await previewOf([vpc(), web(ssh('10.0.0.1'))], [vpc(), web(ssh('0.0.0.0/0'))]);
    expect(risksOf(report)).toEqual(['warning opened-to-internet', 'warning invalid-base']);
    expect(report.changes.map(({ action }) => action)).toEqual(['create', 'create']);
  });

  test("the render's warnings show only when they are new", async () => {
    const sloppy = [vpc(), web(ssh('10.0.0.1/8'))];
    expect(risksOf(await previewOf([vpc(), web(ssh('10.0.0.0/8'))], sloppy))).toEqual(['warning manifest-warning']);
    expect(risksOf(await previewOf(sloppy, sloppy))).toEqual([]);
  });

  test('--fail-on resource-deleted catches a rename too', async () => {
    const report = await previewOf([vpc()], [renamed(vpc(), 'core')], { failOn: ['resource-deleted'] });
    expect(risksOf(report)).toEqual(['error resource-renamed']);
  });
});

describe('guards', () => {
  test.each([
    [{ 'services.k8s.aws/deletion-policy': 'retain' }, 'stays in AWS: its deletion policy is retain'],
    [{ 'services.k8s.aws/read-only': 'true' }, 'stays in AWS: it was only observed'],
    [{ 'ackord/deletion-protection': 'true' }, 'stays in the cluster and in AWS: it has ackord/deletion-protection'],
    [
      { 'argocd.argoproj.io/sync-options': 'Prune=false' },
      'stays in the cluster and in AWS: it has the sync option Prune=false',
    ],
  ])('removing an object with %j deletes nothing', async (annotations, reason) => {
    const report = await previewOf([vpc({}, annotations)], []);
    expect([callsOf(report), risksOf(report)]).toEqual([['retain main'], []]);
    expect(messageOf(report, 'guard')).toContain(reason);
  });

  test("the deletion policy is the object's, then its Namespace's, then the controller's", async () => {
    const namespace = (policy) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: 'default', annotations: { 'ec2.services.k8s.aws/deletion-policy': policy } },
    });
    const actionOf = async (base, deletionPolicy) => (await previewOf(base, [], { deletionPolicy })).changes[0].action;
    expect(await actionOf([vpc()], 'retain')).toBe('retain');
    expect(await actionOf([vpc(), namespace('delete')], 'retain')).toBe('delete');
    expect(
      await actionOf([vpc({}, { 'services.k8s.aws/deletion-policy': 'delete' }), namespace('retain')], 'retain'),
    ).toBe('delete');
  });

  test('lifting a guard is a warning, though it sends nothing', async () => {
    const report = await previewOf([vpc({}, { 'ackord/deletion-protection': 'true' })], [vpc()]);
    expect([callsOf(report), risksOf(report)]).toEqual([[], ['warning guard-removed']]);
  });

  test('a move only retags, and its users do not change', async () => {
    const moved = renamed(vpc(), 'core', { 'ackord/moved-from': 'main' });
    const report = await previewOf([vpc(), web()], [moved, web({ vpcRef: ref('core') })]);
    expect([callsOf(report), risksOf(report)]).toEqual([['move core CreateTags'], []]);
    expect(risksOf(await previewOf([vpc(), web()], [moved, web()]))).toEqual(['error deleted-but-referenced']);
    expect(risksOf(await previewOf([vpc()], [vpc(), moved]))).toEqual(['error wave-stalls']);
  });

  test('a paused object holds its calls and changes no traffic', async () => {
    const report = await previewOf([vpc(), web()], [vpc(), web(ssh('0.0.0.0/0'), { 'ackord/paused': 'true' })]);
    expect(report).toMatchObject({ traffic: [], changes: [{ calls: [], held: [{}], blocks: [{ reason: 'Paused' }] }] });
    expect(risksOf(report)).toEqual(['warning wave-stalls']);
  });

  test.each([
    [{ 'services.k8s.aws/ignore-field-drift': 'spec.ingressRules' }, 'edits spec.ingressRules, which is not sent'],
    [{ 'services.k8s.aws/read-only': 'true' }, 'only observes its resource'],
  ])('an edit under %j is not sent', async (annotations, reason) => {
    const report = await previewOf([vpc(), web({}, annotations)], [vpc(), web(ssh('0.0.0.0/0'), annotations)]);
    expect(report).toMatchObject({ changes: [], traffic: [] });
    expect(messageOf(report, 'guard')).toContain(reason);
  });

  test('an adoption creates nothing, and its id is known to what refers to it', async () => {
    const adopting = {
      'services.k8s.aws/adoption-policy': 'adopt',
      'services.k8s.aws/adoption-fields': '{"vpcID": "vpc-1"}',
    };
    const report = await previewOf([web({ vpcRef: undefined, vpcID: 'vpc-1' })], [vpc({}, adopting), web()]);
    expect([callsOf(report), risksOf(report)]).toEqual([['adopt main CreateTags'], []]);
    expect(messageOf(report, 'adoption')).toContain('takes over the existing vpc-1');
    expect(callsOf(await previewOf([], [ec2Object('VPC', 'main', undefined, adopting)]))).toEqual(['observe main']);
  });

  test('a change with a gap waits for the consent that the preview names', async () => {
    const after = (annotations) => [vpc(), web({ ingressRules: [tcp(22, groups('web'))] }, annotations)];
    const preview = (annotations) => previewOf([vpc(), web(ssh('10.0.0.0/8'))], after(annotations), { sgRuleQuota: 1 });
    const [, hash] = /allow-disruption: "(.+?)"/.exec(messageOf(await preview(), 'wave-stalls'));
    const allowed = await preview({ 'ackord/allow-disruption': hash });
    expect(callsOf(allowed)).toEqual(['update web RevokeSecurityGroupIngress AuthorizeSecurityGroupIngress']);
    expect(risksOf(allowed)).toEqual(['warning traffic-lost', 'warning disruption-allowed']);
  });
});
