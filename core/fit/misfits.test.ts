import { expect, test } from 'vitest';
import { ec2Object, prefixList, ref, securityGroup, subnet, vpc, wafObject } from '../../test/sandbox/manifests.ts';
import { renderOf } from '../../test/sandbox/rendering.ts';

const problemsOf = (objects) =>
  renderOf(objects).problems.map(
    ({ severity, object, field, message }) => `${severity} ${object} ${field}: ${message}`,
  );

const inRegion = (region: string) => ({ 'services.k8s.aws/region': region });
const adopting = (vpcID: string) => ({
  'services.k8s.aws/adoption-policy': 'adopt',
  'services.k8s.aws/adoption-fields': JSON.stringify({ vpcID }),
});
const inVpc = (name = 'main') => ({ vpcRef: ref(name) });
const other = (block = '10.1.0.0/16', annotations?) => ec2Object('VPC', 'other', { cidrBlocks: [block] }, annotations);
const BLOCKS = { main: '10.0.1.0/24', other: '10.1.1.0/24' };
const subnetOf = (name: string) => subnet('a', { ...inVpc(name), cidrBlock: BLOCKS[name] });
const zoned = (name: string, zone: string) => subnet(name, { availabilityZone: `us-east-1${zone}` });
const table = (route?, name = 'main') =>
  ec2Object('RouteTable', 't', { ...inVpc(name), routes: route && [{ destinationCIDRBlock: '0.0.0.0/0', ...route }] });
const endpoint = (spec) =>
  ec2Object('VPCEndpoint', 'e', { ...inVpc(), serviceName: 'service', vpcEndpointType: 'Interface', ...spec });
const attachment = (spec) =>
  ec2Object('TransitGatewayVPCAttachment', 'x', {
    ...inVpc(),
    transitGatewayID: 'tgw-1',
    subnetRefs: [ref('a')],
    ...spec,
  });
const instance = (spec) => ec2Object('Instance', 'i', { imageID: 'ami-1', subnetRef: ref('a'), ...spec });
const nat = (name: string, spec = {}) =>
  ec2Object('NATGateway', name, { subnetRef: ref('a'), allocationID: 'eipalloc-1', ...spec });
const peering = (spec = {}, annotations?) =>
  ec2Object('VPCPeeringConnection', 'p', { ...inVpc(), peerVPCRef: ref('other'), ...spec }, annotations);
const ipSet = (scope: string) =>
  wafObject('IPSet', 'guests', { name: 'guests', scope, ipAddressVersion: 'IPV4', addresses: [] });
const acl = (spec, annotations?) => {
  const visibilityConfig = { metricName: 'm' };
  const statement = { notStatement: { statement: { ipSetReferenceStatement: { ipSetRef: ref('guests') } } } };
  const rules = [{ name: 'r', action: { block: {} }, visibilityConfig, statement }];
  return wafObject(
    'WebACL',
    'w',
    { name: 'w', defaultAction: { allow: {} }, visibilityConfig, rules, ...spec },
    annotations,
  );
};
const reservation = (spec) =>
  ec2Object('CapacityReservation', 'c', {
    instanceType: 't3.small',
    instancePlatform: 'Linux/UNIX',
    instanceCount: 1,
    availabilityZone: 'us-east-1a',
    ...spec,
  });
const reserved = {
  capacityReservationSpecification: { capacityReservationTarget: { capacityReservationRef: ref('c') } },
};
const IPV6 = '2001:db8::/64';

/** The objects as a function of one value, a value that fits, one that does not, and what is said of that one. */
const CASES: [(value: any) => object[], unknown, unknown, string][] = [
  [
    (scope) => [ipSet('REGIONAL'), acl({ scope })],
    'REGIONAL',
    'CLOUDFRONT',
    'error WebACL w spec.rules: IPSet guests has the scope REGIONAL, and this WebACL has CLOUDFRONT',
  ],

  [
    (region) => [vpc({}, inRegion('eu-west-1')), subnet('a', {}, inRegion(region))],
    'eu-west-1',
    'eu-west-2',
    'VPC main is in eu-west-1, not in eu-west-2',
  ],
  [
    (availabilityZone) => [subnet('a', { availabilityZone }, inRegion('us-west-2'))],
    'us-west-2-lax-1a',
    'us-east-1a',
    "us-east-1a is not in this object's region",
  ],
  [
    (peerRegion) => [other(undefined, inRegion('eu-west-2')), peering({ peerRegion }, inRegion('eu-west-1'))],
    'eu-west-2',
    undefined,
    'VPC other is in eu-west-2, not in eu-west-1',
  ],
  [
    (region) => [
      acl(
        {
          scope: 'REGIONAL',
          resourceARNs: ['arn:aws:elasticloadbalancing:eu-west-1:123456789012:loadbalancer/app/a/1'],
        },
        inRegion(region),
      ),
    ],
    'eu-west-1',
    'eu-west-2',
    "not in this object's region",
  ],

  [
    (name) => [vpc(), other(), table(undefined, name), subnet('a', { routeTableRefs: [ref('t')] })],
    'main',
    'other',
    'error Subnet a spec.routeTableRefs: RouteTable t is in VPC other, and this Subnet in VPC main',
  ],
  [
    (name) => [vpc(), other(), subnetOf(name), nat('n'), table({ natGatewayRef: ref('n') })],
    'main',
    'other',
    'NATGateway n is in VPC other',
  ],
  [(name) => [vpc(), other(), subnetOf(name), attachment({})], 'main', 'other', 'Subnet a is in VPC other'],
  [
    (vpcID) => [
      ec2Object('InternetGateway', 'g', { vpc: vpcID }),
      vpc({}, adopting('vpc-1')),
      table({ gatewayRef: ref('g') }),
    ],
    'vpc-1',
    'vpc-2',
    'InternetGateway g is in vpc-2',
  ],
  [
    (id) => [
      vpc({}, adopting('vpc-1')),
      other(undefined, adopting(id)),
      subnetOf('other'),
      ec2Object('NetworkACL', 'n', { ...inVpc(), associations: [{ subnetRef: ref('a') }] }),
    ],
    'vpc-1',
    'vpc-2',
    'Subnet a is in VPC other',
  ],
  [
    (name) => [
      vpc(),
      other(),
      subnetOf('main'),
      securityGroup('g', inVpc(name)),
      instance({ securityGroupRefs: [ref('g')] }),
    ],
    'main',
    'other',
    'warning Instance i spec.securityGroupRefs: SecurityGroup g is in VPC other',
  ],
  [
    (name) => [
      vpc(),
      other(),
      ec2Object('VPC', 'third', { cidrBlocks: ['10.2.0.0/16'] }),
      peering(),
      table({ vpcPeeringConnectionRef: ref('p') }, name),
    ],
    'other',
    'third',
    'has neither end in VPC third',
  ],

  [
    (zone) => [zoned('a', 'a'), zoned('b', zone), endpoint({ subnetRefs: [ref('a'), ref('b')] })],
    'b',
    'a',
    'Subnet a and Subnet b are both in us-east-1a',
  ],
  [
    (availabilityZone) => [zoned('a', 'a'), instance({ placement: { availabilityZone } })],
    'us-east-1a',
    'us-east-1b',
    'Subnet a is in us-east-1a, and spec.placement in us-east-1b',
  ],
  [(zone) => [zoned('a', zone), reservation({}), instance(reserved)], 'a', 'b', 'Subnet a'],

  [
    (cidrBlock) => [vpc({ cidrBlocks: ['10.0.0.0/20', '10.2.0.0/16'] }), subnet('a', { cidrBlock })],
    '10.2.255.0/24',
    '10.0.0.0/19',
    '10.0.0.0/19 is outside VPC main',
  ],
  [(block) => [vpc(), other(block), peering()], '10.1.0.0/16', '10.0.128.0/17', 'overlaps 10.0.0.0/16 of VPC main'],
  [
    (destinationCIDRBlock) => [vpc(), table({ destinationCIDRBlock, transitGatewayID: 'tgw-1' })],
    '10.0.0.0/8',
    '10.0.1.0/24',
    '10.0.1.0/24 is inside VPC main',
  ],
  [
    (privateIPAddress) => [subnet('a'), instance({ privateIPAddress })],
    '10.0.1.4',
    '10.0.1.3',
    'not a usable address of Subnet a',
  ],
  [
    (privateIPAddress) => [subnet('a'), instance({ privateIPAddress })],
    '10.0.1.254',
    '10.0.1.255',
    'not a usable address of Subnet a',
  ],

  [
    (amazonProvidedIPv6CIDRBlock) => [vpc({ amazonProvidedIPv6CIDRBlock }), subnet('a', { ipv6CIDRBlock: IPV6 })],
    true,
    undefined,
    'warning Subnet a spec.ipv6CIDRBlock: VPC main declares no IPv6 block',
  ],
  [
    (ipv6CIDRBlock) => [vpc({ ipv6Pool: 'pool', ipv6CIDRBlock }), subnet('a', { ipv6CIDRBlock: IPV6 })],
    '2001:db8::/56',
    '2001:db8:1::/56',
    'warning Subnet a',
  ],
  [
    (ipv6CIDRBlock) => [
      subnet('a', { ipv6CIDRBlock }),
      endpoint({ subnetRefs: [ref('a')], ipAddressType: 'dualstack' }),
    ],
    IPV6,
    undefined,
    'Subnet a has no IPv6 block',
  ],
  [
    (spec) => [subnet('a', { ipv6CIDRBlock: IPV6, ...spec }), attachment({})],
    {},
    { ipv6Native: true, cidrBlock: undefined },
    'Subnet a has no IPv4 block',
  ],
  [
    (addressFamily) => [
      prefixList('l', { addressFamily }),
      table({
        destinationCIDRBlock: undefined,
        destinationPrefixListRef: ref('l'),
        egressOnlyInternetGatewayID: 'eigw-1',
      }),
    ],
    'IPv6',
    'IPv4',
    'ManagedPrefixList l is IPv4',
  ],

  [
    (vpcEndpointType) => [endpoint({ vpcEndpointType }), table({ vpcEndpointRef: ref('e') })],
    'GatewayLoadBalancer',
    'Interface',
    'no route can lead to it',
  ],
  [
    (instanceType) => [reservation({}), instance({ ...reserved, instanceType })],
    't3.small',
    't3.large',
    'holds t3.small',
  ],
  [
    (spec) => [
      ec2Object('NATGateway', 'n', spec),
      ec2Object('FlowLog', 'f', {
        resourceType: 'RegionalNatGateway',
        natGatewayRef: ref('n'),
        trafficType: 'ALL',
        logDestinationType: 's3',
        logDestination: 'arn:aws:s3:::logs',
      }),
    ],
    { availabilityMode: 'regional', ...inVpc() },
    nat('n').spec,
    'is zonal',
  ],
  [
    (second) =>
      ['one', 'two'].flatMap((name, index) => [
        ec2Object('ElasticIPAddress', name, {}),
        nat(name, { allocationID: undefined, allocationRef: ref(index ? second : name) }),
      ]),
    'two',
    'one',
    'ElasticIPAddress one can have one NATGateway, and NATGateway one also names it',
  ],
  [
    (kind) => [vpc(), ec2Object('InternetGateway', 'g', inVpc()), ec2Object(kind, 'h', inVpc())],
    'EgressOnlyInternetGateway',
    'InternetGateway',
    'VPC main can have one InternetGateway',
  ],
];

test.each(CASES.map(([objectsWith, fitting, unfit, said]) => ({ objectsWith, fitting, unfit, said })))(
  '$unfit does not fit where $fitting does: $said',
  ({ objectsWith, fitting, unfit, said }) => {
    expect(problemsOf(objectsWith(fitting))).toEqual([]);
    expect(problemsOf(objectsWith(unfit))).toEqual([expect.stringContaining(said)]);
  },
);

const outside = subnet('a', { cidrBlock: '10.9.0.0/24' });

test('manifests that are merged already pass', () => {
  expect(renderOf([vpc(), outside], { merged: true }).problems).toEqual([]);
});

test.each([
  ['the target is out of sight', [outside]],
  ['the target is only read', [vpc({}, { ...adopting('vpc-1'), 'services.k8s.aws/read-only': 'true' }), outside]],
  ['the field is left to others', [vpc({}, { 'services.k8s.aws/ignore-field-drift': 'spec.cidrBlocks' }), outside]],
  ['IPAM chooses the block', [vpc({ cidrBlocks: [], ipv4IPAMPoolID: 'ipam-pool-1' }), outside]],
  ['an adopted VPC may have an IPv6 block', [vpc({}, adopting('vpc-1')), subnet('a', { ipv6CIDRBlock: IPV6 })]],
  [
    'an id may be that of the VPC object',
    [vpc(), ec2Object('InternetGateway', 'g', { vpc: 'vpc-1' }), table({ gatewayRef: ref('g') })],
  ],
  ['two VPCs out of sight may be one', [subnetOf('other'), attachment({})]],
  [
    'the accepter adopts a peering connection in its own region',
    [
      vpc({}, inRegion('eu-west-1')),
      other(undefined, inRegion('eu-west-2')),
      peering(
        { acceptRequest: true },
        { ...inRegion('eu-west-2'), 'services.k8s.aws/adoption-policy': 'adopt-or-create' },
      ),
    ],
  ],
  [
    'a CLOUDFRONT web ACL protects an Amplify app of another region',
    [acl({ scope: 'CLOUDFRONT', resourceARNs: ['arn:aws:amplify:eu-west-1:123456789012:apps/d1'] })],
  ],
  ['only one region is stated', [vpc({}, inRegion('eu-west-1')), subnet('a')]],
])('nothing is refused when %s', (_, objects) => {
  expect(problemsOf(objects)).toEqual([]);
});
