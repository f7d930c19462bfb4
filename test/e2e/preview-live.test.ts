import fc from 'fast-check';
import { expect } from 'vitest';
import { groupedBy } from '../../core/values.ts';
import { TAG_WRITES } from '../contract/by-hand.ts';
import { test } from '../sandbox/fixture.ts';
import {
  cidrs,
  ec2Object,
  groups,
  prefixList,
  ref,
  securityGroup,
  subnet,
  tcp,
  toYaml,
  vpc,
} from '../sandbox/manifests.ts';
import { operations } from '../sandbox/observe.ts';
import { callsOf, messageOf, parseReport, previewOf, risksOf, trafficOf } from '../sandbox/previewing.ts';
import { configMap, renderOf } from '../sandbox/rendering.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { geo, inIpSet, ipSet, rule, webAcl } from '../sandbox/waf.ts';

/** Runs the CLI, and checks that it writes nothing. */
async function previewLive(sandbox: Sandbox, base, head, flags: string[] = []) {
  const { scratch, namespace } = sandbox;
  scratch.write('base/app.yaml', toYaml(...base, configMap('unrelated')));
  scratch.write('head/app.yaml', toYaml(...head, configMap('unrelated')));
  const [start, kubeWrites] = [sandbox.proxy.calls.length, sandbox.kubeTap.writes().length];
  const args = ['preview', 'head', '--base=base', '--live', '--format=json', `--namespace=${namespace}`, ...flags];
  const { stdout, stderr } = await sandbox.run(args, { cwd: scratch.path });
  expect(stdout, stderr).not.toBe('');
  expect(sandbox.proxy.writes(start)).toEqual([]);
  if (!sandbox.controllers.some((controller) => controller.isRunning()))
    expect(sandbox.kubeTap.writes()).toHaveLength(kubeWrites);
  return parseReport(stdout);
}

/** Applies wave by wave and then prunes, as Argo CD does. Gives the writes of each step that had any. */
async function sync({ kube, proxy }: Sandbox, base, head): Promise<Record<string, string[]>> {
  const writes = {};
  const record = async (wave, action) => {
    const start = proxy.calls.length;
    await action();
    if (proxy.writes(start).length > 0) writes[wave] = operations(proxy.writes(start));
  };
  const objects = renderOf(head).objects.toSorted((a, b) => a.wave - b.wave);
  for (const [wave, same] of groupedBy(objects, ({ wave }) => String(wave))) {
    await record(wave, () => kube.converge(same.map(({ manifest }) => manifest)));
  }
  const pruned = base.filter(
    ({ kind, metadata }) => !objects.some((one) => one.kind === kind && one.name === metadata.name),
  );
  await record(null, () => kube.delete(...pruned).then(() => kube.gone(...pruned)));
  return writes;
}

/** These make their change in one call or in two, as the objects that take over from them are quick or slow. */
const TIMED = /^RevokeSecurityGroup|^ModifyManagedPrefixList|^Update(WebACL|IPSet)/;
const counted = (names: string[]) =>
  [...new Set(names.filter((name) => TIMED.test(name))), ...names.filter((name) => !TIMED.test(name))].sort();

/** Objects of one wave are reconciled side by side, so each one's calls must come in order among the wave's. */
function expectCallsToBe({ changes }, writes: Record<string, string[]>, what: string) {
  const sending = changes.filter(({ calls }) => calls.length > 0);
  const previewed = [...groupedBy(sending, ({ wave }) => String(wave))].map(([wave, same]) => [
    wave,
    counted(operations(same.flatMap(({ calls }) => calls))),
  ]);
  const sent = Object.entries(writes).map(([wave, names]) => [wave, counted(names)]);
  expect(Object.fromEntries(previewed), what).toEqual(Object.fromEntries(sent));
  // Tags and each direction of a group have a lane of their own, and go ahead while the rest waits for a reference.
  const laneOf = (name: string) => /Ingress$|Egress$|Descriptions\w+$/.exec(name)?.[0] ?? '';
  for (const { wave, calls } of sending) {
    const ordered = operations(calls).filter((name) => !TAG_WRITES.test(name) && !TIMED.test(name));
    for (const lane of groupedBy(ordered, laneOf).values())
      expect(`${writes[wave].join(' ')} `, what).toMatch(new RegExp(lane.join(' .*')));
  }
}

const some = (...items) => fc.subarray(items);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 4 });
const tags = some('team', 'cost').chain((keys) =>
  fc.constantFrom('a', 'b').map((value) => keys.map((key) => ({ key, value }))),
);
const blocks = some('10.0.0.0/8', '10.1.0.0/16', '192.0.2.0/24', '192.0.2.0/25');
const peers = fc.oneof(
  fc
    .constantFrom('10.0.0.0/8', '10.1.0.0/16', '0.0.0.0/0')
    .chain((cidrIP) => fc.constantFrom(undefined, 'a').map((description) => ({ ipRanges: [{ cidrIP, description }] }))),
  fc.constantFrom(
    groups('web'),
    groups('db'),
    { ipv6Ranges: [{ cidrIPv6: '::/0' }] },
    { prefixListIDs: [{ prefixListRef: ref('office') }] },
  ),
);
const ports = fc.constantFrom(
  tcp(22, {}),
  tcp(443, {}),
  { ipProtocol: 'tcp', fromPort: 0, toPort: 1024 },
  { ipProtocol: '-1' },
);
const rules = fc
  .uniqueArray(fc.tuple(ports, peers), {
    maxLength: 4,
    selector: ([port, peer]) => JSON.stringify([port, peer.ipRanges?.[0].cidrIP ?? peer]),
  })
  .map((pairs) => pairs.map(([port, peer]) => ({ ...port, ...peer })));
const group = (name) =>
  fc.record({ ingressRules: rules, egressRules: rules, tags }).map((spec) => securityGroup(name, spec));
const aclEntry = fc.record({
  ruleNumber: fc.constantFrom(100, 110, 120),
  ruleAction: fc.constant('allow'),
  protocol: fc.constant('-1'),
  cidrBlock: fc.constantFrom('10.0.0.0/8', '192.0.2.0/24'),
});

/** Every object but the optional ones is always there, so each reference resolves. */
const stack = fc.tuple(
  fc
    .record({ enableDNSHostnames: fc.boolean(), tags })
    .map((spec) => vpc({ ...spec, amazonProvidedIPv6CIDRBlock: true })),
  fc
    .record({ maxEntries: fc.constantFrom(4, 6), entries: blocks.map((all) => all.map((cidr) => ({ cidr }))) })
    .map((spec) => prefixList('office', spec)),
  fc.constant(ec2Object('InternetGateway', 'out', { vpcRef: ref('main') })),
  some('0.0.0.0/0', '192.0.2.0/24').map((all) =>
    ec2Object('RouteTable', 'routes', {
      vpcRef: ref('main'),
      routes: all.map((destinationCIDRBlock) => ({ destinationCIDRBlock, gatewayRef: ref('out') })),
    }),
  ),
  maybe(
    fc
      .record({ mapPublicIPOnLaunch: fc.boolean(), routeTableRefs: some(ref('routes')) })
      .map((spec) => subnet('a', spec)),
  ),
  maybe(
    fc
      .uniqueArray(aclEntry, { maxLength: 3, selector: ({ ruleNumber }) => ruleNumber })
      .map((entries) => ec2Object('NetworkACL', 'acl', { vpcRef: ref('main'), entries })),
  ),
  group('web'),
  group('db'),
  maybe(group('batch')),
  blocks.map((addresses) => ipSet('office', { addresses })),
  maybe(
    fc
      .record({ rules: some(rule('a', 1, geo('SE')), rule('b', 2, inIpSet('office'))), tags })
      .map((spec) => webAcl('site', spec)),
  ),
);

test.for([1, 2])(
  'over random edits, the previewed calls are the writes that the controller sends (seed %i)',
  async (seed, { sandbox }) => {
    await sandbox.startController({ 'aws-rate-share': 1, 'sweep-interval': '60s' });
    let base = [];
    for (const [round, objects] of fc.sample(stack, { seed, numRuns: 4 }).entries()) {
      const head = objects.filter(Boolean);
      const [offline, live] = await Promise.all([previewOf(base, head), previewLive(sandbox, base, head)]);
      const writes = await sync(sandbox, base, head);
      expect(Object.values(writes).flat().length).toBeGreaterThan(3);
      expectCallsToBe(offline, writes, `offline, round ${round}`);
      expectCallsToBe(live, writes, `live, round ${round}`);
      expect(live.drift).toEqual([]);
      base = head;
    }
  },
);

const web = (...ingressRules) => securityGroup('web', { ingressRules });
const https = tcp(443, cidrs('10.0.0.0/8'));

test('drift is told from what the change causes, in a few reads', async ({ sandbox }) => {
  const base = [vpc(), web(https), securityGroup('db'), securityGroup('gone')];
  const controller = await sandbox.startController();
  const [, ...ids] = (await sandbox.kube.converge(base)).map(({ status }) => status.id);
  await controller.stop();
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
  for (const GroupId of ids.slice(0, 2)) await sandbox.ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
  await sandbox.ec2.deleteSecurityGroup({ GroupId: ids[2] });

  const start = sandbox.proxy.calls.length;
  const report = await previewLive(sandbox, base, base.with(1, web(https, tcp(80, groups('db')))));
  expect(report.changes).toMatchObject([{ name: 'web', id: ids[0] }]);
  expect(report.changes[0].calls.map(({ description, drift }) => [description, drift])).toEqual([
    ['revoke tcp 22 from 0.0.0.0/0', true],
    [`allow tcp 80 from ${ids[1]}`, undefined],
  ]);
  expect(report.drift.map(({ name, calls }) => `${name} ${calls[0].operation}`)).toEqual([
    'db RevokeSecurityGroupIngress',
    'gone CreateSecurityGroup',
    'web RevokeSecurityGroupIngress',
  ]);
  expect(trafficOf(report)).toEqual([`web opens ingress tcp 80: SecurityGroup ${sandbox.namespace}/db`]);
  expect(report.aws).toMatchObject({
    account: sandbox.accountId,
    clusterId: 'sandbox',
    calls: sandbox.proxy.calls.length - start,
  });
  expect(report.aws.calls).toBeLessThanOrEqual(10);
});

test("resources are found by one cluster's tags, or by the cluster's objects when they have none", async ({
  sandbox,
}) => {
  const { ec2, kube, namespace } = sandbox;
  const create = async (clusterId) => {
    const Tags = [{ Key: 'ackord/owner', Value: `${clusterId}/${namespace}/VPC/main` }];
    const TagSpecifications = clusterId && [{ ResourceType: 'vpc', Tags }];
    return (await ec2.createVpc({ CidrBlock: '10.0.0.0/16', TagSpecifications })).Vpc.VpcId;
  };
  const sides = [[vpc()], [vpc({ enableDNSHostnames: true })]] as const;
  const idOf = async (...flags) => (await previewLive(sandbox, ...sides, flags)).changes[0].id;
  const [, green] = [await create('blue'), await create('green')];
  expect(messageOf(await previewLive(sandbox, ...sides), 'preview-failed')).toMatch(/blue, green.*--cluster-id/);
  expect(await idOf('--cluster-id=green')).toBe(green);

  const fromAck = await create(undefined);
  await kube.apply(vpc());
  await kube.patch('VPC/main', { status: { vpcID: fromAck } }, 'status');
  expect(await idOf('--cluster-id=new')).toBe(fromAck);
});

test('quotas, list costs, strangers and other applications are looked up', async ({ sandbox }) => {
  const { ec2, kube, proxy } = sandbox;
  const controller = await sandbox.startController();
  const [{ status }] = await kube.converge(vpc());
  await controller.stop();
  proxy.settings.rulesPerGroup = 100;
  const stranger = await ec2.createSubnet({ VpcId: status.vpcID, CidrBlock: '10.0.0.0/23' });
  const { PrefixLists } = await ec2.describeManagedPrefixLists({});
  const cloudFront = PrefixLists.find(
    ({ PrefixListName }) => PrefixListName === 'com.amazonaws.global.cloudfront.origin-facing',
  );
  const annotations = {
    'alb.ingress.kubernetes.io/listen-ports': '[{"HTTP": 80}, {"HTTPS": 443}]',
    'alb.ingress.kubernetes.io/security-group-prefix-lists': cloudFront.PrefixListId,
  };
  const ingress = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name: 'shop', annotations } };

  const report = await previewLive(sandbox, [], [subnet('a'), ingress], ['--cluster-id=sandbox']);
  expect(risksOf(report)).toEqual(['error quota-exceeded', 'error subnets-overlap']);
  expect(messageOf(report, 'quota-exceeded')).toContain(
    'needs 110 ingress IPv4 rules, and the quota is 100: 2 rules × 55',
  );
  expect(messageOf(report, 'subnets-overlap')).toContain(stranger.Subnet.SubnetId);
  expect(callsOf(report)).toEqual(['create a']);

  proxy.fault({ on: 'DescribeSubnets', error: 'denied' });
  expect(messageOf(await previewLive(sandbox, [], [subnet('a')]), 'preview-failed')).toContain(
    'cannot read AWS: DescribeSubnets',
  );
});
