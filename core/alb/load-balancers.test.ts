import { expect, test } from 'vitest';
import { tally } from '../ec2/security-group/tally.ts';
import { loadBalancersOf } from './load-balancers.ts';

const ingress = (name, settings = {}, ingressClassName = 'alb') => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: {
    name,
    namespace: 'shop',
    annotations: Object.fromEntries(
      Object.entries(settings).map(([key, v]) => [`alb.ingress.kubernetes.io/${key}`, v]),
    ),
  },
  spec: { ingressClassName },
});
const ingressClass = (name, spec) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'IngressClass',
  metadata: { name },
  spec,
});
const rulesOf = (...objects) => loadBalancersOf(objects).map(({ entries }) => entries?.map(({ key }) => key));
const BOTH_PORTS = '[{"HTTP": 80}, {"HTTPS": 443}]';

test.each([
  [{}, ['tcp 80 from 0.0.0.0/0']],
  [{ 'certificate-arn': 'arn' }, ['tcp 443 from 0.0.0.0/0']],
  [{ 'create-acm-cert': 'true' }, ['tcp 443 from 0.0.0.0/0']],
  [{ 'create-acm-cert': 'false' }, ['tcp 80 from 0.0.0.0/0']],
  [{ 'ip-address-type': 'dualstack' }, ['tcp 80 from 0.0.0.0/0', 'tcp 80 from ::/0']],
  [{ 'inbound-cidrs': '10.0.0.0/8, 2001:db8::/32' }, ['tcp 80 from 10.0.0.0/8']],
  [{ 'security-group-prefix-lists': 'pl-1', 'listen-ports': BOTH_PORTS }, ['tcp 80 from pl-1', 'tcp 443 from pl-1']],
  [{ 'security-groups': 'sg-1' }, undefined],
])('an Ingress with %j needs %j', (settings, rules) => {
  expect(rulesOf(ingress('web', settings))).toEqual([rules]);
});

test('members of a group are merged port by port', () => {
  const office = ingress('a', { 'group.name': 'g', 'inbound-cidrs': '10.0.0.0/8' });
  const open = ingress('b', { 'group.name': 'g', 'listen-ports': BOTH_PORTS });
  expect(rulesOf(office, open)).toEqual([['tcp 80 from 10.0.0.0/8', 'tcp 443 from 0.0.0.0/0']]);
});

test('members that disagree on a port, or cannot be read, fail the whole group', () => {
  const [{ problems }] = loadBalancersOf([
    ingress('a', { 'group.name': 'g', 'inbound-cidrs': '10.0.0.0/8' }),
    ingress('b', { 'group.name': 'g', 'inbound-cidrs': '10.0.0.0/9,nowhere' }),
    ingress('c', { 'group.name': 'g', 'listen-ports': '80' }),
  ]);
  expect(problems).toEqual([
    'shop/b: inbound-cidrs has "nowhere", which is not a CIDR',
    expect.stringContaining('shop/c: listen-ports is "80"'),
    'shop/a and shop/b set different inbound-cidrs for port 80',
  ]);
});

test("a class's parameters win over annotations, and another controller's class is left out", () => {
  const classes = [
    ingressClass('edge', { controller: 'ingress.k8s.aws/alb', parameters: { name: 'office' } }),
    ingressClass('nginx', { controller: 'k8s.io/ingress-nginx' }),
    {
      apiVersion: 'elbv2.k8s.aws/v1beta1',
      kind: 'IngressClassParams',
      metadata: { name: 'office' },
      spec: { inboundCIDRs: ['192.0.2.0/24'] },
    },
  ];
  const settings = { 'inbound-cidrs': '0.0.0.0/0' };
  expect(rulesOf(...classes, ingress('a', settings, 'edge'), ingress('b', settings, 'nginx'))).toEqual([
    ['tcp 80 from 192.0.2.0/24'],
  ]);
});

const albClassWith = (spec) => [
  ingressClass('alb', { controller: 'ingress.k8s.aws/alb', parameters: { name: 'office' } }),
  { apiVersion: 'elbv2.k8s.aws/v1beta1', kind: 'IngressClassParams', metadata: { name: 'office' }, spec },
];

test.each([
  ['alb', undefined, [['tcp 80 from 0.0.0.0/0']]],
  ['alb', 'alb', [['tcp 80 from 0.0.0.0/0']]],
  ['alb', 'nginx', [['tcp 80 from 0.0.0.0/0']]],
  ['nginx', 'alb', []],
])(
  'the class annotation %s beats the class name %s, and turns parameters off',
  (annotated, ingressClassName, rules) => {
    const web = { ...ingress('web'), spec: { ingressClassName } };
    web.metadata.annotations['kubernetes.io/ingress.class'] = annotated;
    expect(rulesOf(...albClassWith({ inboundCIDRs: ['192.0.2.0/24'] }), web)).toEqual(rules);
  },
);

test.each([
  [{ PrefixListsIDs: ['pl-1'] }, 'pl-1'],
  [{ PrefixListsIDs: ['pl-1'], prefixListsIDs: ['pl-2'] }, 'pl-2'],
])('the parameters %j give the list %s', (spec, list) => {
  expect(rulesOf(...albClassWith(spec), ingress('web'))).toEqual([[`tcp 80 from ${list}`]]);
});

test('a prefix list costs its weight on each port', () => {
  const settings = {
    'listen-ports': BOTH_PORTS,
    'security-group-prefix-lists': 'pl-1,pl-2',
    'inbound-cidrs': '10.0.0.0/8',
  };
  const [{ entries }] = loadBalancersOf([ingress('web', settings)]);
  expect(tally(entries, 'IPv4', { prefixLists: { 'pl-1': { family: 'IPv4', cost: 55 } } })).toEqual({
    total: 114,
    arithmetic: '2 rules × 55 for pl-1 + 2 rules × an unknown cost for pl-2 + 2 CIDRs',
    unknown: ['pl-2'],
  });
});
