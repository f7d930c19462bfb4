import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ec2Object, groups, ref, securityGroup, subnet, tcp, vpc } from '../../test/sandbox/manifests.ts';
import { configMap, errorsOf, manifestsOf, messagesOf, renderOf } from '../../test/sandbox/rendering.ts';

const WAVE = 'argocd.argoproj.io/sync-wave';
const at = (wave: number) => ({ [WAVE]: String(wave) });

const other = (apiVersion: string, kind: string, name: string, spec?: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...(spec && { spec }),
});
const annotated = (object: any, annotations: object) => ({ ...object, metadata: { ...object.metadata, annotations } });
const namespace = (name = 'default') => other('v1', 'Namespace', name);
const selector = (name: string, spec = {}) =>
  other('services.k8s.aws/v1alpha1', 'IAMRoleSelector', name, { arn: 'arn:aws:iam::111122223333:role/a', ...spec });
const group = (name: string, peers: string[], annotations?: Record<string, string>) =>
  securityGroup(name, { ingressRules: peers.map((peer) => tcp(443, groups(peer))) }, annotations);

/** The wave annotation of each object, by name. */
function wavesOf(objects: object[], parameters = {}): Record<string, number | undefined> {
  const manifests = manifestsOf(renderOf(objects, { parameters }));
  return Object.fromEntries(
    manifests.map(({ metadata }) => [
      metadata.name,
      metadata.annotations?.[WAVE] && Number(metadata.annotations[WAVE]),
    ]),
  );
}

describe('derived waves', () => {
  it('gives our objects one wave, and leaves workloads alone', () => {
    const ring = [group('a', ['b']), group('b', ['c']), group('c', ['a', 'c'])];
    const objects = [configMap('app'), group('d', ['a']), ...ring, subnet('private'), vpc()];
    expect(wavesOf(objects)).toEqual({ main: -100, private: -100, a: -100, b: -100, c: -100, d: -100, app: undefined });
  });

  it('takes a reference to something outside the render for granted', () => {
    const elsewhere = subnet('private', { vpcRef: ref('main', 'shared') });
    expect(wavesOf([vpc(), elsewhere])).toEqual({ main: -100, private: -100 });
  });

  it('brings Namespaces and role grants forward without renumbering anything', () => {
    const roleMap = {
      ...configMap('ack-role-account-map'),
      metadata: { name: 'ack-role-account-map', namespace: 'ack-system' },
    };
    const objects = [vpc(), namespace(), namespace('ack-system'), namespace('shop'), roleMap, selector('all')];
    expect(wavesOf(objects)).toEqual({
      default: -102,
      'ack-system': -102,
      shop: undefined,
      'ack-role-account-map': -101,
      all: -101,
      main: -100,
    });
  });

  it.each([
    [{ namespaceSelector: { names: ['shop'] } }, undefined],
    [{ namespaceSelector: { names: ['default'] } }, -101],
    [{ resourceTypeSelector: [{ group: 's3.services.k8s.aws', version: '', kind: '' }] }, undefined],
    [{ resourceTypeSelector: [{ group: '', version: '', kind: 'VPC' }] }, -101],
    [{ resourceLabelSelector: { matchLabels: { team: 'shop' } } }, undefined],
  ])('moves a role selector only if it may apply: %j', (spec, wave) => {
    expect(wavesOf([vpc(), selector('role', spec)]).role).toBe(wave);
  });

  it('derives none when turned off', () => {
    expect(wavesOf([vpc(), subnet('private'), namespace()], { waves: false })).toEqual({});
  });
});

describe('explicit waves', () => {
  it.each([
    ['joins a later explicit target', [vpc({}, at(-5)), subnet('s')], { main: -5, s: -5 }],
    ['stays behind an earlier one', [vpc({}, at(-300)), subnet('s')], { main: -300, s: -100 }],
    ['keeps a role before its user', [vpc({}, at(-200)), selector('role')], { main: -200, role: -201 }],
    ['joins an earlier explicit referrer', [vpc(), subnet('s', {}, at(-200))], { main: -200, s: -200 }],
    ['fits between two', [vpc({}, at(1)), group('a', []), group('b', ['a'], at(2))], { main: 1, a: 1, b: 2 }],
    ['joins the explicit member of its cycle', [group('a', ['b']), group('b', ['a'], at(-7))], { a: -7, b: -7 }],
    [
      'leaves a Namespace to be pulled forward by Argo CD',
      [annotated(namespace(), at(-1)), vpc()],
      { default: -1, main: -100 },
    ],
    ["counts Helm's hook weight as a wave", [vpc({}, { 'helm.sh/hook-weight': '-9' }), subnet('s')], { s: -9 }],
  ])('%s', (_, objects, waves) => expect(wavesOf(objects)).toEqual(waves));

  it('warns when one pushes an object past the workloads', () => {
    const result = renderOf([vpc({}, at(0)), subnet('s')]);
    expect(messagesOf(result)).toEqual([expect.stringMatching(/warning: Subnet s: .*is wave 0, to join VPC main/)]);
  });

  it('reports a deadlock with the chain that causes it', () => {
    const objects = [
      vpc({}, at(2)),
      group('a', []),
      securityGroup('b', { vpcRef: ref('shared'), egressRules: [tcp(1, groups('a'))] }, at(1)),
    ];
    expect(errorsOf(renderOf(objects))).toEqual([
      expect.stringMatching(
        /^app.yaml:6: .*wave 1 would never finish: it needs VPC main \(through SecurityGroup a\), which is in wave 2/,
      ),
    ]);
  });

  it.each([
    ['a cycle split between waves', [group('a', ['b'], at(1)), group('b', ['a'], at(2))], 'needs SecurityGroup b'],
    [
      'a role selector that comes later',
      [vpc({}, at(1)), annotated(selector('role'), at(2))],
      'needs IAMRoleSelector role',
    ],
    [
      'a target that is a PostSync hook',
      [vpc({}, { 'argocd.argoproj.io/hook': 'PostSync' }), subnet('s')],
      'a PostSync hook',
    ],
    ['a wave that is no number', [vpc({}, { [WAVE]: 'first' })], '"first" is not a whole number'],
  ])('refuses %s', (_, objects, message) => {
    expect(errorsOf(renderOf(objects))).toEqual([expect.stringContaining(message)]);
  });

  it('only warns of a deadlock when waves are turned off', () => {
    const result = renderOf([vpc({}, at(1)), subnet('s')], { parameters: { waves: false } });
    expect(result.ok).toBe(true);
    expect(messagesOf(result)).toEqual([expect.stringContaining('wave 0 would never finish')]);
  });
});

describe("other controllers' objects", () => {
  const database = other('rds.services.k8s.aws/v1alpha1', 'DBInstance', 'db', { vpcSecurityGroupRefs: [ref('a')] });

  it('share our wave when ours refer to them, and bring what they refer to', () => {
    const iam = 'iam.services.k8s.aws/v1alpha1';
    const flowLog = ec2Object('FlowLog', 'log', {
      resourceID: 'vpc-0123456789abcdef0',
      resourceType: 'VPC',
      trafficType: 'ALL',
      logGroupName: 'flows',
      deliverLogsPermissionRef: ref('delivery'),
    });
    const role = other(iam, 'Role', 'delivery', { policyRefs: [ref('write')], permissionsBoundaryRef: ref('limit') });
    const policies = ['write', 'limit', 'unused'].map((name) => other(iam, 'Policy', name));
    expect(wavesOf([flowLog, role, ...policies])).toEqual({ write: -100, limit: -100, delivery: -100, log: -100 });
    const late = annotated(role, at(1));
    expect(errorsOf(renderOf([annotated(flowLog, at(0)), late]))).toEqual([
      expect.stringContaining('needs Role delivery'),
    ]);
  });

  it('stay where they are when nothing of ours needs them', () => {
    expect(wavesOf([database, group('a', [])])).toEqual({ a: -100 });
  });

  it('keep what they refer to from moving behind them', () => {
    expect(wavesOf([database, group('a', []), vpc({}, at(0))])).toEqual({ main: 0, a: 0 });
  });
});

it('never puts an object before what it needs, and a second render changes nothing', () => {
  const wave = fc.constantFrom(...Array(10).fill({}), at(-150), at(-1), at(0), at(2));
  const peers = fc.subarray(['g0', 'g1', 'g2', 'g3', 'absent'], { maxLength: 2 });
  const worlds = fc.record({
    waves: fc.array(wave, { minLength: 7, maxLength: 7 }),
    peers: fc.tuple(peers, peers, peers, peers),
  });
  let rendered = 0;
  const property = fc.property(worlds, (world) => {
    const others = [vpc(), selector('role'), configMap('ack-role-team-map')];
    const objects = [...world.peers.map((names, index) => group(`g${index}`, names)), ...others].map((object, index) =>
      annotated(object, world.waves[index]),
    );
    const first = renderOf([...objects, namespace()]);
    if (!first.ok) return errorsOf(first).forEach((error) => expect(error).toContain('would never finish'));
    rendered++;
    const waves = Object.fromEntries(first.objects.map(({ name, wave: number }) => [name, number]));
    world.peers.forEach((names, index) => {
      const needed = [...names, 'main', 'role', 'ack-role-team-map', 'default'].filter((name) => name !== 'absent');
      for (const name of needed) expect(waves[`g${index}`]).toBeGreaterThanOrEqual(waves[name]);
    });
    expect(manifestsOf(renderOf(manifestsOf(first)))).toEqual(manifestsOf(first));
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
  expect(rendered).toBeGreaterThan(100);
});

it('refuses a NAT gateway in a wave before the internet gateway that AWS needs for it', () => {
  const gateway = ec2Object('InternetGateway', 'out', { vpcRef: ref('main') }, at(2));
  const nat = ec2Object('NATGateway', 'nat', { subnetRef: ref('s'), allocationRef: ref('address') }, at(1));
  expect(errorsOf(renderOf([vpc(), subnet('s'), gateway, nat]))).toEqual([
    expect.stringContaining('it needs InternetGateway out, which is in wave 2'),
  ]);
});
