import { describe, expect, test } from 'vitest';
import { changesBetween, pathsAt, shiftsOf, type Shift } from '../../core/network/changes.ts';
import { networkOf } from '../../core/network/network.ts';
import { sitesOf } from '../../core/network/sites.ts';
import { sameValue } from '../../core/values.ts';
import { inventoryOf } from '../../plugin/tests/inventory.ts';
import { formatMarkdown } from '../../preview/format/markdown.ts';
import type { Report } from '../../preview/report.ts';
import { cidrs, ec2Object, groups, prefixList, ref, tcp } from '../sandbox/manifests.ts';
import { messageOf, previewOf, risksOf } from '../sandbox/previewing.ts';
import { aclOf, attachmentOf, groupOf, instanceOf, inVpc, natOf, peeringOf, subnetOf, to, vpcOf } from './builders.ts';
import { diceOf, manifestsOf, randomDesign } from './design.ts';
import { networkTestOf, objectsOf } from './judging.ts';

const main = [vpcOf('main', '10.0.0.0/16'), inVpc('main', 'InternetGateway', 'out')];
const outward = to('0.0.0.0/0', { gatewayRef: ref('out') });
const viaNat = to('0.0.0.0/0', { natGatewayRef: ref('nat') });
const front = subnetOf('main/front', '10.0.0.0/24', [outward], { mapPublicIPOnLaunch: true });
const back = (...routes) => subnetOf('main/back', '10.0.1.0/24', routes);
const tiers = [
  ...main,
  ...front,
  ...back(),
  groupOf('main', 'app', []),
  groupOf('main', 'db', [tcp(5432, groups('app'))]),
];
const hosts = {
  app: { subnets: ['front'], securityGroups: ['app'] },
  db: { subnets: ['back'], securityGroups: ['db'] },
};
const query = { name: 'the app reaches its database', from: 'app', to: 'db', ports: ['tcp/5432'], reachable: true };
const pathsOf = ({ paths }: Report) =>
  paths.map(({ effect, from, to: servers, ports }) =>
    `${effect} ${from.join()} > ${servers.join()}: ${ports}`.replaceAll('Subnet default/', ''),
  );

describe('paths', () => {
  test('an ACL edit that only drops replies is caught, with the entry that decides', async () => {
    const guarded = (...entries) => [
      ...tiers,
      networkTestOf([query], hosts),
      aclOf('main', 'back', ...entries, 'in allow 5432 10.0.0.0/16', 'out allow 1024-65535 10.0.0.0/16'),
    ];
    const report = await previewOf(guarded(), guarded('out deny 50000-50010 0.0.0.0/0'));
    expect(risksOf(report)).toEqual([
      'error test-failed',
      'warning traffic-lost',
      'warning path-lost',
      'warning replies-blocked',
    ]);
    const entry = 'NetworkACL default/back: egress 10: deny tcp 50000-50010 to 0.0.0.0/0';
    for (const code of ['test-failed', 'path-lost', 'replies-blocked'])
      expect(messageOf(report, code)).toContain(entry);
    expect(messageOf(report, 'path-lost')).toContain('app no longer reaches db on tcp 5432');
    expect(report.paths).toContainEqual(
      expect.objectContaining({ effect: 'lost', from: ['app'], cause: `for the reply, ${entry}`, file: 'app.yaml' }),
    );
    expect(formatMarkdown(report)).toMatch(/```mermaid\nflowchart LR\n[^`]*"app"[^`]*-\.-x\|"lost#58; tcp 5432"\|/);
  });

  test('a route edit for many subnets is one row', async () => {
    const many = (...routes) => [
      ...main,
      ...front,
      natOf('nat', 'front'),
      inVpc('main', 'RouteTable', 'shared', { routes }),
      ...Array.from({ length: 20 }, (_, i) =>
        subnetOf(`main/s${i}`, `10.0.${i + 1}.0/24`, undefined, { routeTableRefs: [ref('shared')] }),
      ).flat(),
    ];
    const { paths } = await previewOf(many(viaNat), many());
    expect(paths).toMatchObject([
      { effect: 'lost', to: ['the internet'], ports: 'icmp, tcp, udp', cause: expect.stringContaining('has no route') },
    ]);
    expect(paths[0]!.from).toHaveLength(20);
  });

  test("an edit in a NAT gateway's subnet shows on the subnets behind it", async () => {
    const base = [...main, ...front, natOf('nat', 'front'), ...back(viaNat)];
    const report = await previewOf(base, [
      ...base,
      aclOf('main', 'front', 'in allow all 10.0.0.0/16', 'in allow 32768-65535 0.0.0.0/0', 'out allow all 0.0.0.0/0'),
    ]);
    expect(pathsOf(report)).toContain('lost back > the internet: icmp, tcp, udp');
    expect(messageOf(report, 'replies-blocked')).toContain('no ingress entry allows tcp 1024-32767');
  });

  test('an edit that changes no path says nothing of paths', async () => {
    const tagged = tiers.map((object) => ({
      ...object,
      spec: { ...object.spec, tags: [{ key: 'team', value: 'a' }] },
    }));
    expect(await previewOf(tiers, tagged)).toMatchObject({ paths: [], findings: [] });
  });

  test('the pairs that are left out after an edit are those whose paths it does not change', () => {
    const keyOf = ({ effect, from, to: server, family, services }: Shift) =>
      [effect, from.title, from.after.subnet?.id, server.title, server.after.subnet?.id, family, services].join(' ');
    let found = 0;
    for (let seed = 1; seed <= Number(process.env.NETWORKS ?? 6); seed++) {
      const [design, other] = [randomDesign(seed), randomDesign(seed + 1000)];
      const [base, donors] = [manifestsOf(design), manifestsOf(other)];
      const twinOf = ({ kind, metadata }) =>
        donors.find((donor) => donor.kind === kind && donor.metadata.name === metadata.name);
      const edited = diceOf(seed).pick(base.filter((object) => !sameValue(object, twinOf(object))));
      const head = base.flatMap((object) => (object === edited ? (twinOf(object) ?? []) : object));
      const id = (kind: string, name: string) => `<${kind} default/${name}>`;
      const revisions = {
        before: networkOf(inventoryOf(objectsOf(base))),
        after: networkOf(inventoryOf(objectsOf(head))),
        changed: new Set([id(edited.kind, edited.metadata.name)]),
        hosts: design.hosts.map((host) => ({
          name: host.name,
          subnets: [id('Subnet', host.subnet)],
          securityGroups: host.groups.map((one) => id('SecurityGroup', one)),
        })),
      };
      const sites = sitesOf(revisions);
      const all = sites.flatMap((from) =>
        sites
          .filter((server) => server !== from)
          .flatMap((server) =>
            (['IPv4', 'IPv6'] as const).flatMap((family) =>
              shiftsOf({ from, to: server, family }, pathsAt(revisions, from, server, family), 'client'),
            ),
          ),
      );
      const sure = (shifts: Shift[]) =>
        shifts
          .filter(({ certain }) => certain)
          .map(keyOf)
          .sort();
      expect(sure(changesBetween(revisions).shifts), `seed ${seed}`).toEqual(sure(all));
      found += Number(all.length > 0);
    }
    expect(found).toBeGreaterThan(2);
  });
});

describe('openings', () => {
  const open = groupOf('main', 'open', [tcp(22, cidrs('0.0.0.0/0'))]);

  test.each([
    [
      'front',
      'warning',
      'Instance default/box is opened to the internet on tcp 22: SecurityGroup default/open allows tcp 22 from 0.0.0.0/0',
    ],
    ['plain', 'warning', 'Instance default/box may be opened to the internet on tcp 22'],
    ['back', 'note', 'joins a group that is open to the internet on tcp 22, though no path leads there now'],
  ])('an instance in %s that joins an open group is a %s', async (subnet, severity, message) => {
    const rest = [...tiers, open, ...subnetOf('main/plain', '10.0.2.0/24')];
    const report = await previewOf(
      [...rest, instanceOf('box', subnet, ['app'])],
      [...rest, instanceOf('box', subnet, ['app', 'open'])],
    );
    expect(report.findings).toMatchObject([
      { code: 'opened-to-internet', severity, message: expect.stringContaining(message), object: { name: 'box' } },
    ]);
  });

  test('an instance whose paths were unknown already, and that joins an open group, is a warning', async () => {
    const adopting = {
      'services.k8s.aws/adoption-policy': 'adopt',
      'services.k8s.aws/adoption-fields': '{"id":"sg-2"}',
    };
    const box = (...securityGroupIDs: string[]) => [
      ...main,
      ec2Object('SecurityGroup', 'open', open.spec, adopting),
      instanceOf('box', '', undefined, { subnetRef: undefined, subnetID: 'subnet-1', securityGroupIDs }),
    ];
    const report = await previewOf(box('sg-1'), box('sg-1', 'sg-2'));
    expect(risksOf(report)).toEqual(['warning opened-to-internet']);
    expect(messageOf(report, 'opened-to-internet')).toContain('may be opened to the internet on tcp 22: SecurityGroup');
  });

  test('a list that gains the internet while its users are out of sight', async () => {
    const list = (...blocks) => [prefixList('office', { entries: blocks.map((cidr) => ({ cidr })) })];
    expect(
      messageOf(await previewOf(list('192.0.2.0/24'), list('192.0.2.0/24', '0.0.0.0/0')), 'opened-to-internet'),
    ).toContain('None that does is in sight');
    expect(risksOf(await previewOf(list('192.0.2.0/24'), list('192.0.2.0/24', '10.0.0.0/8')))).toEqual([]);
    const listed = { prefixListIDs: [{ prefixListRef: ref('office') }] };
    const user = [...main, groupOf('main', 'web', [tcp(443, listed), tcp(443, cidrs('0.0.0.0/0'))])];
    const report = await previewOf([...user, ...list('192.0.2.0/24')], [...user, ...list('0.0.0.0/0')]);
    expect(messageOf(report, 'opened-to-internet')).toContain('Those in sight are open already');
  });

  test('a list that takes a route to the gateway over the internet makes its subnets public', async () => {
    const routed = (cidr: string) => [
      ...main,
      prefixList('out', { entries: [{ cidr }] }),
      ...back({ destinationPrefixListRef: ref('out'), gatewayRef: ref('out') }),
    ];
    expect(messageOf(await previewOf(routed('192.0.2.0/24'), routed('0.0.0.0/0')), 'subnet-made-public')).toContain(
      'Subnet default/back becomes public',
    );
  });

  test('an endpoint service that allows every principal', async () => {
    const service = (principal: string) => [
      ec2Object('VPCEndpointServiceConfiguration', 'api', {
        networkLoadBalancerARNs: ['arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/net/a/1'],
        allowedPrincipals: [principal],
      }),
    ];
    expect(risksOf(await previewOf(service('arn:aws:iam::111122223333:root'), service('*')))).toEqual([
      'warning service-open-to-all',
    ]);
  });

  const shared = { name: 'back', annotations: { 'services.k8s.aws/ignore-field-drift': 'spec.routes' } };
  test.each([
    ['1024-65535', 'a way to the internet', back(outward), true],
    ['1024-65535', 'a table that is not in Git', subnetOf('main/back', '10.0.1.0/24'), true],
    ['1024-65535', 'routes that are left to others', [back(viaNat)[0], { ...back(viaNat)[1], metadata: shared }], true],
    ['1024-65535', 'a default route to an appliance', back(to('0.0.0.0/0', { networkInterfaceID: 'eni-1' })), true],
    ['1024-65535', 'only a NAT gateway', back(viaNat), false],
    ['22', 'only a NAT gateway', back(viaNat), true],
  ])('an ACL entry for %s from anywhere, on a subnet with %s', async (ports, _, subnet, isOpening) => {
    const guarded = (...entries) => [
      ...main,
      ...front,
      natOf('nat', 'front'),
      ...subnet,
      aclOf('main', 'back', 'out allow all 0.0.0.0/0', 'in allow all 10.0.0.0/16', ...entries),
    ];
    const report = await previewOf(guarded(), guarded(`in allow ${ports} 0.0.0.0/0`));
    expect(risksOf(report)).toEqual(isOpening ? ['warning opened-to-internet'] : []);
  });
});

describe('what cannot work', () => {
  const two = (target, there: boolean, home: boolean) => [
    vpcOf('a', '10.1.0.0/16'),
    vpcOf('b', '10.2.0.0/16'),
    ...subnetOf('a/a', '10.1.0.0/24', there ? [to('10.2.0.0/16', target)] : []),
    ...subnetOf('b/b', '10.2.0.0/24', home ? [to('10.1.0.0/16', target)] : []),
  ];

  test.each([
    ['a peering', { vpcPeeringConnectionRef: ref('ab') }, [peeringOf('ab', 'a', 'b')]],
    [
      'a transit gateway',
      { transitGatewayRef: ref('hub') },
      [ec2Object('TransitGateway', 'hub', {}), attachmentOf('a', 'a'), attachmentOf('b', 'b')],
    ],
  ])('%s with a route on one side only', async (_, target, link) => {
    const [none, half, whole] = [two(target, false, false), two(target, true, false), two(target, true, true)].map(
      (objects) => [...objects, ...link],
    );
    expect(risksOf(await previewOf(none!, half!))).toEqual(['warning one-way-route']);
    expect(risksOf(await previewOf(half!, [...half!, vpcOf('c', '10.3.0.0/16')]))).toEqual([]);
    const mended = await previewOf(half!, whole!);
    expect(risksOf(mended)).toEqual([]);
    expect(pathsOf(mended).sort()).toEqual(['gained a > b: all traffic', 'gained b > a: all traffic']);
  });

  test('a NAT gateway in a subnet with no way out', async () => {
    const base = [...main, ...front, ...back()];
    expect(messageOf(await previewOf(base, [...base, natOf('nat', 'back')]), 'nat-without-exit')).toContain(
      'RouteTable default/back has no route to an internet gateway',
    );
    expect(risksOf(await previewOf(base, [...base, natOf('nat', 'front')]))).toEqual([]);
  });
});

describe('tests in the preview', () => {
  const closed = { name: 'the database is private', from: 'internet', to: 'db', reachable: false };
  const base = [...tiers, networkTestOf([query, closed], hosts)];

  test.each([
    ['a removed test', [], true],
    ['a removed expectation', [networkTestOf([query], hosts)], true],
    ['an exception', [networkTestOf([query, { ...closed, exceptPorts: ['tcp/22'] }], hosts)], true],
    ['one family', [networkTestOf([query, { ...closed, family: 'IPv4' }], hosts)], true],
    ['a narrower host', [networkTestOf([query, closed], { ...hosts, db: { ...hosts.db, address: '10.0.1.9' } })], true],
    [
      'new names',
      [
        networkTestOf(
          [
            { ...query, name: 'a' },
            { ...closed, name: 'b' },
          ],
          hosts,
          'other',
        ),
      ],
      false,
    ],
    ['more client ports', [networkTestOf([{ ...query, clientPorts: '1024-65535' }, closed], hosts)], false],
  ])('%s', async (_, tests, isLoosened) => {
    expect(risksOf(await previewOf(base, [...tiers, ...tests]))).toEqual(isLoosened ? ['warning test-loosened'] : []);
  });

  test('an unknown and a name of nothing are errors', async () => {
    const plain = subnetOf('main/plain', '10.0.2.0/24');
    const withEnd = (from: string) =>
      previewOf(tiers, [...tiers, ...plain, networkTestOf([{ from, to: 'internet', reachable: false }])]);
    expect(risksOf(await withEnd('Subnet/plain'))).toEqual(['error test-unknown']);
    expect(risksOf(await withEnd('Subnet/gone'))).toEqual(['error test-failed']);
  });
});
