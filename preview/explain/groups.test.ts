import { describe, expect, test } from 'vitest';
import { cidrs, groups, prefixList, ref, securityGroup, tcp, vpc } from '../../test/sandbox/manifests.ts';
import { callsOf, messageOf, previewOf, risksOf, trafficOf } from '../../test/sandbox/previewing.ts';

const web = (...ingressRules) => securityGroup('web', { ingressRules });
const edit = (before, after, ...others) =>
  previewOf([vpc(), web(...before), ...others], [vpc(), web(...after), ...others]);
const all = (peers) => ({ ipProtocol: '-1', ...peers });
const range = (fromPort, toPort, peers) => ({ ipProtocol: 'tcp', fromPort, toPort, ...peers });
const office = { prefixListIDs: [{ prefixListRef: ref('office') }] };
const list = (maxEntries, ...blocks) => prefixList('office', { maxEntries, entries: blocks.map((cidr) => ({ cidr })) });

describe('traffic', () => {
  test.each([
    [
      'a narrowed CIDR only closes',
      [tcp(22, cidrs('10.0.0.0/8'))],
      [tcp(22, cidrs('10.1.0.0/16'))],
      ['web closes ingress tcp 22: 10.0.0.0/8 except 10.1.0.0/16'],
    ],
    [
      'a widened CIDR opens only what is new',
      [tcp(22, cidrs('10.0.0.0/24'))],
      [tcp(22, cidrs('10.0.0.0/23'))],
      ['web opens ingress tcp 22: 10.0.1.0/24'],
    ],
    [
      'a split CIDR opens nothing',
      [tcp(22, cidrs('10.0.0.0/23'))],
      [tcp(22, cidrs('10.0.0.0/24', '10.0.1.0/24'))],
      ['web none ingress tcp 22: 10.0.0.0/24', 'web none ingress tcp 22: 10.0.1.0/24'],
    ],
    [
      'a widened range opens only the new ports',
      [range(80, 90, cidrs('10.0.0.0/8'))],
      [range(70, 95, cidrs('10.0.0.0/8'))],
      ['web opens ingress tcp 70-79, tcp 91-95: 10.0.0.0/8'],
    ],
    [
      'all traffic narrowed to a port closes the rest',
      [all(cidrs('10.0.0.0/8'))],
      [tcp(443, cidrs('10.0.0.0/8'))],
      ['web closes ingress all traffic except tcp 443: 10.0.0.0/8'],
    ],
    [
      'one ICMP type of all',
      [{ ipProtocol: 'icmp', fromPort: 8, toPort: -1, ...cidrs('10.0.0.0/8') }],
      [{ ipProtocol: 'icmp', fromPort: -1, toPort: -1, ...cidrs('10.0.0.0/8') }],
      ['web opens ingress icmp except icmp type 8: 10.0.0.0/8'],
    ],
    [
      'the families do not cover each other',
      [tcp(22, cidrs('0.0.0.0/0'))],
      [tcp(22, { ipv6Ranges: [{ cidrIPv6: '::/0' }] })],
      ['web opens ingress tcp 22: ::/0', 'web closes ingress tcp 22: 0.0.0.0/0'],
    ],
    [
      'a group in place of everyone only closes',
      [tcp(22, cidrs('0.0.0.0/0'))],
      [tcp(22, groups('web'))],
      ['web closes ingress tcp 22: 0.0.0.0/0'],
    ],
    [
      'a group in place of a CIDR may be anywhere',
      [tcp(22, cidrs('10.0.0.0/8'))],
      [tcp(22, groups('web'))],
      ['web opens ingress tcp 22: SecurityGroup default/web', 'web closes ingress tcp 22: 10.0.0.0/8'],
    ],
  ])('%s', async (_, before, after, rows) => {
    expect(trafficOf(await edit(before, after))).toEqual(rows);
  });

  test('a change of spelling or order has no effect', async () => {
    const before = [tcp(443, cidrs('10.0.0.0/8', '192.0.2.0/24')), tcp(22, groups('web'))];
    const after = [
      tcp(22, { userIDGroupPairs: [{}] }),
      { ...tcp(443, cidrs('192.0.2.0/24')), ipProtocol: '6' },
      { ...tcp(443, cidrs('10.0.0.0/8')), ipProtocol: 'TCP' },
    ];
    const report = await previewOf([vpc(), web(...before)], [web(...after), vpc({ enableDNSSupport: true })]);
    expect(report).toMatchObject({ changes: [], findings: [], traffic: [], quotas: [] });
  });

  test.each([
    [['0.0.0.0/0'], ['warning opened-to-internet']],
    [['0.0.0.0/1', '128.0.0.0/1'], ['warning opened-to-internet']],
    [['10.0.0.0/8', '172.16.0.0/12', '198.51.100.0/24'], []],
  ])('opening %j gives %j', async (blocks, risks) => {
    expect(risksOf(await edit([], [tcp(22, cidrs(...blocks))]))).toEqual(risks);
  });

  test.each([
    ['58 public /9 blocks', cidrs(...Array.from({ length: 58 }, (_, i) => `${11 + i}.0.0.0/9`))],
    ['32 IPv6 /17s', { ipv6Ranges: Array.from({ length: 32 }, (_, i) => ({ cidrIPv6: `${2400 + i}::/17` })) }],
  ])('%s are the internet by their total', async (_, peers) => {
    expect(risksOf(await edit([], [tcp(22, peers)]))).toEqual(['warning opened-to-internet']);
  });

  test('the block that takes the total to the size of the internet opens it, but not on another port', async () => {
    const half = tcp(22, cidrs('11.0.0.0/9'));
    expect(risksOf(await edit([half], [half, tcp(22, cidrs('13.0.0.0/9'))]))).toEqual(['warning opened-to-internet']);
    expect(risksOf(await edit([half], [half, tcp(23, cidrs('13.0.0.0/9'))]))).toEqual([]);
  });

  test('a small range beside the whole internet is not called the internet', async () => {
    const { traffic } = await edit([], [tcp(22, cidrs('0.0.0.0/0', '198.51.100.0/24'))]);
    expect(traffic.map(({ peer, internet }) => [peer, internet])).toEqual([
      ['0.0.0.0/0', true],
      ['198.51.100.0/24', false],
    ]);
  });

  test('what was open already is not opened again', async () => {
    const report = await edit([all(cidrs('0.0.0.0/0'))], [tcp(443, cidrs('0.0.0.0/0'))]);
    expect(risksOf(report)).toEqual(['warning traffic-lost']);
  });

  test('an edit of a prefix list shows on each group that uses it', async () => {
    const users = [
      vpc(),
      web(tcp(22, office)),
      securityGroup('db', { ingressRules: [tcp(5432, office), tcp(5432, cidrs('192.0.2.0/24'))] }),
    ];
    const report = await previewOf([...users, list(5, '192.0.2.0/25')], [...users, list(5, '203.0.113.0/24')]);
    expect(trafficOf(report)).toEqual([
      'db opens ingress tcp 5432: 203.0.113.0/24 in ManagedPrefixList default/office',
      'web opens ingress tcp 22: 203.0.113.0/24 in ManagedPrefixList default/office',
      'web closes ingress tcp 22: 192.0.2.0/25 in ManagedPrefixList default/office',
    ]);
    expect(report.entries).toMatchObject([{ name: 'office', added: ['203.0.113.0/24'], removed: ['192.0.2.0/25'] }]);
    expect(callsOf(report)).toEqual(['update office ModifyManagedPrefixList']);
  });

  test('a rule that moves between groups shows on both', async () => {
    const rule = tcp(22, cidrs('10.0.0.0/8'));
    const report = await previewOf(
      [vpc(), web(rule), securityGroup('admin')],
      [vpc(), web(), securityGroup('admin', { ingressRules: [rule] })],
    );
    expect(trafficOf(report)).toEqual([
      'admin opens ingress tcp 22: 10.0.0.0/8',
      'web closes ingress tcp 22: 10.0.0.0/8',
    ]);
  });

  test('absent and empty egress both mean none, and the preview says so', async () => {
    const withEgress = (egressRules) => [vpc(), securityGroup('web', { egressRules })];
    const one = [tcp(443, cidrs('10.0.0.0/8'))];
    expect((await previewOf(withEgress(undefined), withEgress([]))).changes).toEqual([]);
    expect(messageOf(await previewOf([vpc()], withEgress([])), 'no-egress')).toContain('absent or empty mean none');
    expect(messageOf(await previewOf(withEgress([]), withEgress(one)), 'no-egress')).toBe('');
    const dropped = await previewOf(withEgress(one), withEgress(undefined));
    expect(risksOf(dropped)).toEqual(['warning traffic-lost', 'warning no-egress']);
    expect(callsOf(dropped)).toEqual(['update web RevokeSecurityGroupEgress']);
  });
});

describe('quota', () => {
  test('each direction and family is counted apart, and a group counts in both families', async () => {
    const rules = [
      tcp(22, { ...cidrs('10.0.0.0/8'), ...office, ...groups('web'), ipv6Ranges: [{ cidrIPv6: '2001:db8::/32' }] }),
    ];
    const head = [
      vpc(),
      list(20),
      securityGroup('web', { ingressRules: rules, egressRules: [tcp(443, cidrs('10.0.0.0/8'))] }),
    ];
    const { quotas } = await previewOf([vpc(), list(20), web()], head);
    expect(
      quotas.map(({ direction, family, after, arithmetic }) => `${direction} ${family} ${after} = ${arithmetic}`),
    ).toEqual([
      'ingress IPv4 22 = 1 rule × 20 for <ManagedPrefixList default/office> + 1 CIDR + 1 group',
      'ingress IPv6 2 = 1 CIDR + 1 group',
      'egress IPv4 1 = 1 CIDR',
    ]);
  });

  test('additions past the quota are an error, and are held back', async () => {
    const sides = [
      [vpc(), web()],
      [vpc(), web(tcp(22, cidrs('10.0.0.0/24', '10.0.2.0/24', '10.0.4.0/24')))],
    ] as const;
    const report = await previewOf(...sides, { sgRuleQuota: 2 });
    expect(risksOf(report)).toEqual(['error quota-exceeded']);
    expect(report.changes).toMatchObject([{ calls: [], held: [{ operation: 'AuthorizeSecurityGroupIngress' }] }]);
    expect(risksOf(await previewOf(...sides, { sgRuleQuota: 3 }))).toEqual([]);
  });

  test('a list that grows can push an unchanged group over', async () => {
    const group = web(tcp(22, office), tcp(443, office));
    const report = await previewOf([vpc(), list(30), group], [vpc(), list(31), group]);
    expect(messageOf(report, 'quota-exceeded')).toContain('web needs 62 ingress IPv4 rules, and the quota is 60');
  });

  test('a list may grow as its group sheds a rule', async () => {
    const report = await previewOf(
      [vpc(), list(30), web(tcp(22, office), tcp(443, office))],
      [vpc(), list(40), web(tcp(22, office))],
    );
    expect(risksOf(report)).toEqual([]);
  });
});

describe('ALB Ingresses', () => {
  const ingress = (name, ports, settings = {}) => {
    const own = {
      scheme: 'internet-facing',
      'listen-ports': JSON.stringify(ports.map((HTTP) => ({ HTTP }))),
      ...settings,
    };
    const annotations = Object.fromEntries(
      Object.entries(own).map(([key, value]) => [`alb.ingress.kubernetes.io/${key}`, value]),
    );
    return { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name, annotations } };
  };
  const cloudFront = { 'security-group-prefix-lists': 'pl-3b927c52', 'group.name': 'edge' };
  const sides = [
    [ingress('a', [443], cloudFront)],
    [ingress('a', [443], cloudFront), ingress('b', [80], cloudFront)],
  ] as const;

  test('a second port behind CloudFront shows the arithmetic that AWS would refuse', async () => {
    const report = await previewOf(...sides, { prefixListWeight: { 'pl-3b927c52': { cost: 55, family: 'IPv4' } } });
    expect(risksOf(report)).toEqual(['error quota-exceeded']);
    expect(messageOf(report, 'quota-exceeded')).toContain(
      'IngressGroup edge needs 110 ingress IPv4 rules, and the quota is 60: 2 rules × 55 for pl-3b927c52. It has 55 now.',
    );
    expect(report.loadBalancers).toMatchObject([
      { ingresses: ['default/a', 'default/b'], rules: ['tcp 80 from pl-3b927c52', 'tcp 443 from pl-3b927c52'] },
    ]);
  });

  test('a cost that is unknown is said to be', async () => {
    const report = await previewOf(...sides);
    expect(messageOf(report, 'quota-cost-unknown')).toContain('the cost of pl-3b927c52 is unknown');
    expect(report.quotas).toMatchObject([{ after: 2, exact: false }]);
  });

  test('dropping the CIDRs opens a load balancer to the internet, unless it is internal', async () => {
    const opened = (scheme) =>
      previewOf([ingress('a', [80], { scheme, 'inbound-cidrs': '10.0.0.0/8' })], [ingress('a', [80], { scheme })]);
    expect(messageOf(await opened('internet-facing'), 'opened-to-internet')).toContain(
      'tcp 80 from 0.0.0.0/0 except 10.0.0.0/8',
    );
    expect(risksOf(await opened('internal'))).toEqual([]);
  });

  test('members that disagree are an error, and an unchanged group is not mentioned', async () => {
    const member = (name, block) => ingress(name, [80], { 'group.name': 'g', 'inbound-cidrs': block });
    const base = [member('a', '10.0.0.0/8'), ingress('other', [80])];
    expect(risksOf(await previewOf(base, [...base, member('b', '10.0.0.0/9')]))).toEqual([
      'error load-balancer-invalid',
    ]);
    expect(await previewOf(base, [...base, member('b', '10.0.0.0/8')])).toMatchObject({
      loadBalancers: [],
      findings: [],
    });
  });
});
