import { describe, expect, test } from 'vitest';
import { ec2Object, subnet, vpc, wafObject } from '../../test/sandbox/manifests.ts';
import { errorsOf, manifestsOf, messagesOf, renderOf } from '../../test/sandbox/rendering.ts';
import { findKind } from '../kinds.ts';
import { readSpec } from '../spec.ts';
import { searchBytesIn } from '../wafv2/model/search-bytes.ts';

const kindOf = ({ apiVersion, kind }: any) => findKind(apiVersion, kind)!;
const ec2 = (kind: string, usual: object) => (spec: object) => ec2Object(kind, 'x', { ...usual, ...spec });
const flowLog = ec2('FlowLog', { resourceType: 'VPC', resourceID: 'vpc-1', trafficType: 'ALL' });
const toGroup = { logGroupName: 'flows', deliverLogsPermissionARN: 'arn:aws:iam::123456789012:role/flows' };
const toBucket = { logDestinationType: 's3', logDestination: 'arn:aws:s3:::flows' };
const endpoint = ec2('VPCEndpoint', { vpcID: 'vpc-1', serviceName: 'com.amazonaws.us-east-1.s3' });
const instance = ec2('Instance', { imageID: 'ami-1' });
const transit = (options: object) => ec2Object('TransitGateway', 'x', { options });

const visibilityConfig = { metricName: 'aws:waf/edge-1.#_' };
const acl = (spec = {}, annotations?) =>
  wafObject(
    'WebACL',
    'w',
    { name: 'w', scope: 'REGIONAL', defaultAction: { allow: {} }, visibilityConfig, ...spec },
    annotations,
  );
const withRule = (statement: object, annotations?) =>
  acl({ rules: [{ name: 'r', action: { block: {} }, visibilityConfig, statement }] }, annotations);
const not = (statement: object) => ({ notStatement: JSON.stringify({ statement }) });
const search = (what: object) => ({
  byteMatchStatement: {
    ...what,
    fieldToMatch: { method: {} },
    positionalConstraint: 'EXACTLY',
    textTransformations: [{ type: 'NONE' }],
  },
});
const GLOBAL_SET = 'arn:aws:wafv2:us-east-1:123456789012:global/ipset/guests/1';

test.each([
  ['cidrBlocks[1]: 10.0.8.0/24 overlaps 10.0.0.0/16', vpc({ cidrBlocks: ['10.0.0.0/16', '10.0.8.0/24'] })],
  ['instanceTenancy: cannot be host', vpc({ instanceTenancy: 'host' })],
  ['ipv6CIDRBlock: needs ipv6Pool or ipv6IPAMPoolID', vpc({ ipv6CIDRBlock: '2001:db8::/56' })],
  ['assignIPv6AddressOnCreation: needs ipv6CIDRBlock', subnet('a', { assignIPv6AddressOnCreation: true })],
  ['ipv6CIDRBlock: must be between /44 and /64', subnet('a', { ipv6CIDRBlock: '2001:db8::/80' })],
  [
    'hostnameType: must be resource-name',
    subnet('a', { cidrBlock: null, ipv6Native: true, ipv6CIDRBlock: '2001:db8::/64', hostnameType: 'ip-name' }),
  ],
  [
    'routes[0].destinationCIDRBlock: is IPv4',
    ec2Object('RouteTable', 'x', {
      vpcID: 'vpc-1',
      routes: [{ destinationCIDRBlock: '0.0.0.0/0', egressOnlyInternetGatewayID: 'eigw-1' }],
    }),
  ],
  ['amazonSideASN: 65535 is not a private number', transit({ amazonSideASN: 65_535 })],
  ['transitGatewayCIDRBlocks[0]: must be /24 or larger', transit({ transitGatewayCIDRBlocks: ['10.0.0.0/25'] })],
  ['privateDNSEnabled: does not apply to an endpoint of type Gateway', endpoint({ privateDNSEnabled: true })],
  [
    'securityGroupIDs: does not apply',
    endpoint({ vpcEndpointType: 'GatewayLoadBalancer', securityGroupIDs: ['sg-1'] }),
  ],
  ['destinationOptions: does not apply', flowLog({ ...toGroup, destinationOptions: { fileFormat: 'parquet' } })],
  ['deliverLogsPermissionARN: is required', flowLog({ logGroupName: 'flows' })],
  ['deliverLogsPermissionARN: does not apply', flowLog({ ...toGroup, ...toBucket, logGroupName: null })],
  ['set logDestinationType to s3', flowLog({ ...toBucket, logDestinationType: null })],
  [
    'must be 60 for a transit gateway',
    flowLog({
      ...toBucket,
      resourceType: 'TransitGateway',
      resourceID: 'tgw-1',
      trafficType: null,
      maxAggregationInterval: 600,
    }),
  ],
  [
    'networkInterfaces: cannot be set together with ipv6AddressCount',
    instance({ ipv6AddressCount: 1, networkInterfaces: [{ deviceIndex: 0 }] }),
  ],
  [
    'enclaveOptions.enabled: cannot be set',
    instance({ hibernationOptions: { configured: true }, enclaveOptions: { enabled: true } }),
  ],
  ['tags[0].value: "a,b" is not a tag value', acl({ tags: [{ key: 'teams', value: 'a,b' }] })],
  ['tags[1].key: "R&D" is not a tag key', acl({ tags: [{ key: 'Größe 1', value: 'a@b.c/d' }, { key: 'R&D' }] })],
  ['metricName: "my acl" must be', acl({ visibilityConfig: { metricName: 'my acl' } })],
  ['metricName: "All" must be', acl({ visibilityConfig: { metricName: 'All' } })],
  ['key: "bad.bot" must be', withRule(not({ labelMatchStatement: { scope: 'LABEL', key: 'bad.bot' } }))],
  [
    'has the scope CLOUDFRONT, and this object has REGIONAL',
    withRule(not({ ipSetReferenceStatement: { arn: GLOBAL_SET } })),
  ],
  ['searchText: "POST"', withRule(search({ searchString: 'POST' }))],
  ['searchText: "cmd="', withRule(not(search({ searchString: 'cmd=' })))],
])('new manifests are refused, and merged or stored ones are not: %s', (said, object) => {
  expect(errorsOf(renderOf([object]))).toEqual([expect.stringContaining(said)]);
  expect(messagesOf(renderOf([object], { merged: true }))).toEqual([]);
  expect(readSpec(kindOf(object), object.spec, { stored: true }).problems).toEqual([]);
});

const ipv6Only = { cidrBlock: null, ipv6Native: true, ipv6CIDRBlock: '2001:db8::/64' };
const toStream = {
  logDestinationType: 'kinesis-data-firehose',
  logDestination: 'arn:aws:firehose:us-east-1:123456789012:deliverystream/flows',
};

test.each([
  ['ipv6IPAMPoolID: contradicts ipv6Pool', vpc({ ipv6Pool: 'a', ipv6IPAMPoolID: 'b' })],
  ['ipv6NetmaskLength: applies only', vpc({ ipv6NetmaskLength: 56 })],
  ['mapPublicIPOnLaunch: contradicts ipv6Native', subnet('a', { ...ipv6Only, mapPublicIPOnLaunch: true })],
  ['destinationOptions: is meant for an s3', flowLog({ ...toStream, destinationOptions: { fileFormat: 'parquet' } })],
  [
    'availabilityZone: is not set',
    ec2Object('CapacityReservation', 'x', {
      instanceType: 't3.small',
      instancePlatform: 'Linux/UNIX',
      instanceCount: 1,
    }),
  ],
  [
    'customKeys: applies only with',
    withRule({ rateBasedStatement: { limit: 100, aggregateKeyType: 'IP', customKeys: [{ httpMethod: {} }] } }),
  ],
])('what AWS is not known to refuse is only a warning: %s', (said, object) => {
  expect(messagesOf(renderOf([object]))).toEqual([expect.stringMatching(new RegExp(`warning.*${said}`))]);
});

test('what is off or empty excludes nothing, and an adopted resource was made already', () => {
  const adopted = { 'services.k8s.aws/adoption-policy': 'adopt-or-create' };
  const objects = [
    endpoint({ privateDNSEnabled: false }),
    flowLog({ ...toGroup, destinationOptions: {} }),
    instance({ hibernationOptions: { configured: false }, enclaveOptions: { enabled: true } }),
    subnet('a', { assignIPv6AddressOnCreation: true }, adopted),
  ];
  expect(messagesOf(renderOf(objects))).toEqual([]);
});

describe('files as people write them', () => {
  test('bytes that are listed as meant pass, also a second time, and cover no others', () => {
    const meant = { 'ackord/search-bytes': 'AAEC, /w==' };
    const rendered = manifestsOf(renderOf([withRule(not(search({ searchString: '/w==' })), meant)]));
    expect(manifestsOf(renderOf(rendered))).toEqual(rendered);
    expect(searchBytesIn(kindOf(rendered[0]), rendered[0].spec)).toEqual(['/w==']);
    expect(errorsOf(renderOf([withRule(search({ searchString: 'POST' }), meant)]))).toHaveLength(1);
  });

  test('domain: vpc on an address is dropped with a warning, and no other domain is', () => {
    const result = renderOf([ec2Object('ElasticIPAddress', 'x', { domain: 'vpc' })]);
    expect(messagesOf(result)).toEqual([expect.stringMatching(/warning.*spec.domain: has no effect/)]);
    expect(manifestsOf(result)[0].spec).toEqual({});
    expect(errorsOf(renderOf([ec2Object('ElasticIPAddress', 'x', { domain: 'standard' })]))).toHaveLength(1);
  });

  test("the Namespace's key for the deletion policy retains an object, with a warning", () => {
    const result: any = renderOf([vpc({}, { 'ec2.services.k8s.aws/deletion-policy': 'retain' })]);
    expect(result.objects[0].managed.directives.deletionPolicy).toBe('retain');
    expect(messagesOf(result)).toEqual([expect.stringContaining('write services.k8s.aws/deletion-policy')]);
  });

  test('a deletion policy among the labels is refused', () => {
    const metadata = { name: 'main', labels: { 'services.k8s.aws/deletion-policy': 'retain' } };
    expect(errorsOf(renderOf([{ ...vpc(), metadata }]))).toEqual([expect.stringContaining('move it to annotations')]);
  });
});
