import { describe, expect, it } from 'vitest';
import { groupedBy } from '../core/values.ts';
import type { KubeObject } from '../test/sandbox/kube.ts';
import { cidrs, ec2Object, prefixList, ref, securityGroup, subnet, tcp, vpc } from '../test/sandbox/manifests.ts';
import { messageOf, previewOf, risksOf } from '../test/sandbox/previewing.ts';
import { errorsOf, renderOf } from '../test/sandbox/rendering.ts';
import { dhcpOptions, internetGateway, natGateway, networkAcl, route, routeTable } from '../test/sandbox/routing.ts';
import { BALANCER, TAKEOVERS } from '../test/sandbox/takeovers.ts';
import { geo, rule, ruleGroup, webAcl } from '../test/sandbox/waf.ts';
import type { Report } from './report.ts';

const preview = (before: KubeObject[], after: KubeObject[]) =>
  previewOf([vpc(), internetGateway(), ...before], [vpc(), internetGateway(), ...after]);

/** Prunes come last. */
function roundsOf({ changes }: Report): string[][] {
  const calls = changes.flatMap(({ name, calls: all }) =>
    all.map(({ operation, round = 99 }) => ({ round, text: `${name} ${operation}` })),
  );
  const rounds = groupedBy(
    calls.toSorted((a, b) => a.round - b.round),
    ({ round }) => String(round),
  );
  return Array.from(rounds.values(), (same) => same.map(({ text }) => text));
}

const stallsOf = (report: Report) => risksOf(report).filter((risk) => /wave-stalls|gap-unavoidable/.test(risk));
const group = (name: string, ...ports: number[]) =>
  securityGroup(name, { ingressRules: ports.map((port) => tcp(port, cidrs('203.0.113.0/24'))) });
const annotated = (object: KubeObject, annotations: object) => ({
  ...object,
  metadata: { ...object.metadata, annotations },
});

it.each(Object.entries(TAKEOVERS))('makes before it breaks: %s', async (_, { before, after, rounds }) => {
  const report = await preview(before, after);
  expect(roundsOf(report)).toEqual(rounds);
  expect(stallsOf(report)).toEqual([]);
});

it('revokes at once what only a group of another VPC, or on another port, gains', async () => {
  const other = ec2Object('VPC', 'other', { cidrBlocks: ['10.1.0.0/16'] });
  const far = (...ports: number[]) => ({
    ...group('far'),
    spec: { ...group('far', ...ports).spec, vpcRef: ref('other') },
  });
  const report = await preview(
    [other, group('a', 22), group('b'), far()],
    [other, group('a'), group('b', 80), far(22)],
  );
  expect(roundsOf(report)).toHaveLength(1);
});

it('makes a NAT gateway after the internet gateway that no reference names', async () => {
  const report = await previewOf(
    [vpc(), subnet('public')],
    [vpc(), subnet('public'), ...natGateway('nat'), internetGateway()],
  );
  expect(roundsOf(report).at(-1)).toEqual(['nat CreateNatGateway']);
});

it('launches an instance after the ACL and the options that it will start under', async () => {
  const instance = ec2Object('Instance', 'host', { imageID: 'ami-12c6146b', subnetRef: ref('s') });
  const report = await previewOf(
    [vpc(), subnet('s')],
    [vpc(), subnet('s'), instance, networkAcl('acl', ['s']), dhcpOptions('dns', 'main')],
  );
  expect(roundsOf(report).at(-1)).toEqual(['host RunInstances']);
});

it.each([[[]], [[BALANCER.replace('shop', 'blog')]]])(
  'moves a load balancer off an ACL that keeps %j',
  async (kept) => {
    const acls = (old: string[], next: string[]) => [
      webAcl('old', { resourceARNs: old }),
      webAcl('new', { resourceARNs: next }),
    ];
    const report = await preview(acls([BALANCER, ...kept], []), acls(kept, [BALANCER]));
    expect([roundsOf(report), stallsOf(report)]).toEqual([[['new AssociateWebACL']], []]);
  },
);

it('removes the route to a wide list before the narrower one that hides a part of it', async () => {
  const list = prefixList('wide', { entries: [{ cidr: '172.16.0.0/12' }] });
  const toList = { destinationPrefixListRef: ref('wide'), gatewayID: 'vgw-0000000a' };
  const before = routeTable(
    'table',
    route('0.0.0.0/0', { gatewayID: 'vgw-0000000c' }),
    route('172.17.0.0/16', { gatewayID: 'vgw-0000000b' }),
    toList,
  );
  const report = await preview([list, before], [list, routeTable('table', before.spec.routes[0])]);
  expect(report.changes[0].calls.map(({ description }) => description.split(' via ')[1])).toEqual([
    'vgw-0000000a',
    'vgw-0000000b',
  ]);
  expect(stallsOf(report)).toEqual([]);
});

it('swaps allowing rules between a web ACL and its group by having both for a while', async () => {
  const allowing = (country: string) => rule('allowed', 1, geo(country), { action: { allow: {} } });
  const objects = (own: string, shared: string) => [
    ruleGroup('shared', { rules: [allowing(shared)] }),
    webAcl('acl', {
      defaultAction: { block: {} },
      rules: [allowing(own), rule('shared', 2, { ruleGroupReferenceStatement: { ruleGroupRef: ref('shared') } })],
    }),
  ];
  const report = await preview(objects('NO', 'SE'), objects('SE', 'NO'));
  expect(roundsOf(report).map((round) => round.toSorted())).toEqual(
    Array(2).fill(['acl UpdateWebACL', 'shared UpdateRuleGroup']),
  );
  expect(stallsOf(report)).toEqual([]);
});

describe('a gap that cannot be avoided', () => {
  const table = (name: string, target: string) => routeTable(name, route('0.0.0.0/0', { gatewayID: target }));
  const user = (name: string, octet: number, of: string) =>
    subnet(name, { cidrBlock: `10.0.${octet}.0/24`, routeTableRefs: [ref(of)] });
  const before = [table('one', 'vgw-0000000a'), table('two', 'vgw-0000000b'), user('a', 1, 'one'), user('b', 2, 'two')];
  const after = [table('one', 'vgw-0000000b'), table('two', 'vgw-0000000a'), user('a', 1, 'two'), user('b', 2, 'one')];

  it('is an error when objects hold each other back, and the hash that it names is consent', async () => {
    const report = await preview(before, after);
    expect(risksOf(report)).toContain('error gap-unavoidable');
    expect(roundsOf(report)).toEqual([]);

    const [, hash] = /RouteTable default\/one cannot.*?allow-disruption: "(\w+)"/.exec(
      messageOf(report, 'gap-unavoidable'),
    );
    const allowed = await preview(before, [
      annotated(after[0], { 'ackord/allow-disruption': hash }),
      ...after.slice(1),
    ]);
    expect(stallsOf(allowed)).toEqual([]);
    expect(roundsOf(allowed)[0]).toEqual(['one ReplaceRoute']);
  });

  it('is an error when explicit waves put the removal first', async () => {
    const late = (object: KubeObject) => annotated(object, { 'argocd.argoproj.io/sync-wave': '-5' });
    const report = await preview([group('a', 22), late(group('b'))], [group('a'), late(group('b', 22))]);
    expect(messageOf(report, 'gap-unavoidable')).toMatch(
      /^SecurityGroup default\/a changes before SecurityGroup default\/b/,
    );
  });
});

describe('letting go with no successor', () => {
  it.each([
    ['a subnet is dropped from its ACL', [subnet('s'), networkAcl('acl', ['s'])], [subnet('s'), networkAcl('acl', [])]],
    ['an ACL is removed', [subnet('s'), networkAcl('acl', ['s'])], [subnet('s')]],
    ['DHCP options are removed', [dhcpOptions('dns', 'main')], []],
    ['a web ACL is removed', [webAcl('acl', { resourceARNs: [BALANCER] })], []],
  ])('waits when %s', async (_, before, after) => {
    const report = await preview(before, after);
    expect(roundsOf(report)).toEqual([]);
    expect(messageOf(report, 'wave-stalls')).toMatch(/AwaitingTakeover.*allow-disruption/);
  });

  it('holds nothing when the whole network goes', async () => {
    const network = [vpc(), subnet('a'), networkAcl('acl', ['a']), dhcpOptions('dns', 'main')];
    expect(stallsOf(await previewOf(network, [ec2Object('ElasticIPAddress', 'other', {})]))).toEqual([]);
  });

  it('needs no consent when the subnet goes too', async () => {
    const report = await preview([subnet('s'), networkAcl('acl', ['s'])], [networkAcl('acl', [])]);
    expect([roundsOf(report), stallsOf(report)]).toEqual([[['s DeleteSubnet']], []]);
  });
});

it.each([
  ['Subnet default/s can have one NetworkACL', [subnet('s'), networkAcl('a', ['s']), networkAcl('b', ['s'])]],
  ['VPC default/main can have one DHCPOptions', [dhcpOptions('a', 'main'), dhcpOptions('b', 'main')]],
  [`${BALANCER} can have one WebACL`, ['a', 'b'].map((name) => webAcl(name, { resourceARNs: [BALANCER] }))],
])('a render refuses two objects that list one resource: %s', (message, objects) => {
  expect(errorsOf(renderOf([vpc(), ...objects]))).toEqual([expect.stringContaining(message)]);
});
