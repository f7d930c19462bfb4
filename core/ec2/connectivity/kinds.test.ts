import { describe, expect, test } from 'vitest';
import type { Kind } from '../../kind.ts';
import { planContext, type PlanContext } from '../../plan/context.ts';
import { planUpdate } from '../../plan/planner.ts';
import { describeProblem } from '../../problems.ts';
import { readSpec } from '../../spec.ts';
import { endpointService } from './endpoint-service.ts';
import { vpcEndpoint } from './endpoint.ts';
import { flowLog } from './flow-log.ts';
import { peeringConnection } from './peering.ts';
import { meaningOf } from './policy.ts';

function plan(kind: Kind, written: object, raw: object, context: Partial<PlanContext> = {}) {
  const { spec, problems } = readSpec(kind, written, { stored: true });
  expect(problems).toEqual([]);
  return planUpdate(kind, spec ?? {}, kind.observe(raw), planContext(context));
}

const policy = (...Statement: object[]) => JSON.stringify({ Version: '2012-10-17', Statement });
const allow = (Action: unknown) => ({ Effect: 'Allow', Principal: '*', Action, Resource: '*' });

const sqs = { vpcID: 'vpc-1', serviceName: 'com.amazonaws.us-east-1.sqs', vpcEndpointType: 'Interface' };
const rawSqs = {
  VpcEndpointId: 'vpce-1',
  VpcId: 'vpc-1',
  ServiceName: sqs.serviceName,
  ServiceRegion: 'us-east-1',
  VpcEndpointType: 'Interface',
  State: 'available',
  IpAddressType: 'ipv4',
  PrivateDnsEnabled: true,
  DnsOptions: { DnsRecordIpType: 'ipv4', PrivateDnsOnlyForInboundResolverEndpoint: false },
  PolicyDocument: policy(allow('*')),
  Groups: [{ GroupId: 'sg-1', GroupName: 'clients' }],
};
const rawService = {
  ServiceId: 'vpce-svc-1',
  ServiceName: 'com.amazonaws.vpce.us-east-1.vpce-svc-1',
  ServiceState: 'Available',
  AcceptanceRequired: true,
  NetworkLoadBalancerArns: ['arn:b', 'arn:a'],
  SupportedIpAddressTypes: ['ipv4'],
  SupportedRegions: [
    { Region: 'us-east-1', ServiceState: 'Available' },
    { Region: 'eu-west-1', ServiceState: 'Deleted' },
  ],
  allowedPrincipals: ['*'],
};
const log = { resourceType: 'VPC', resourceID: 'vpc-1', trafficType: 'ALL', logGroupName: 'flows' };

describe('a spec that ACK rewrote needs no write', () => {
  const off = {
    allowDNSResolutionFromRemoteVPC: false,
    allowEgressFromLocalClassicLinkToRemoteVPC: false,
    allowEgressFromLocalVPCToRemoteClassicLink: false,
  };
  test.each<[string, Kind, object, object]>([
    [
      'an endpoint',
      vpcEndpoint,
      {
        ...sqs,
        serviceRegion: 'us-east-1',
        serviceNetworkARN: '',
        routeTableIDs: [],
        ipAddressType: 'ipv4',
        privateDNSEnabled: true,
        dnsOptions: { dnsRecordIPType: 'ipv4' },
        policyDocument: JSON.stringify({ Statement: [allow('*')] }, null, 2),
      },
      rawSqs,
    ],
    [
      'a service',
      endpointService,
      { networkLoadBalancerARNs: ['arn:a', 'arn:b'], supportedRegions: ['us-east-1'], allowedPrincipals: ['*'] },
      rawService,
    ],
    [
      'a peering',
      peeringConnection,
      {
        vpcID: 'vpc-1',
        peerVPCID: 'vpc-2',
        accepterPeeringConnectionOptions: off,
        requesterPeeringConnectionOptions: off,
      },
      { Status: { Code: 'active' }, RequesterVpcInfo: { VpcId: 'vpc-1' }, AccepterVpcInfo: { VpcId: 'vpc-2' } },
    ],
  ])('%s', (_name, kind, written, raw) => {
    expect(plan(kind, written, raw)).toEqual({ steps: [], blocks: [], held: [] });
  });
});

test.each<[Kind, object, string]>([
  [vpcEndpoint, { vpcID: 'vpc-1' }, 'spec.serviceName: is required'],
  [vpcEndpoint, { ...sqs, policyDocument: '{"Statement": }' }, 'spec.policyDocument: is not valid JSON'],
  [vpcEndpoint, { ...sqs, policyDocument: '[]' }, 'spec.policyDocument: must be a JSON object'],
  [vpcEndpoint, { ...sqs, routeTableIDs: ['rtb-1'] }, 'spec.routeTableIDs: does not apply'],
  [vpcEndpoint, { ...sqs, vpcEndpointType: null, subnetIDs: ['subnet-1'] }, 'spec.subnetIDs: does not apply'],
  [endpointService, {}, 'spec.networkLoadBalancerARNs: is required'],
  [endpointService, { networkLoadBalancerARNs: ['a'], gatewayLoadBalancerARNs: ['b'] }, 'never both'],
  [flowLog, { ...log, resourceID: null }, 'spec.resourceID: is required'],
  [flowLog, { ...log, resourceType: 'Subnet' }, 'spec.resourceID: is not the id of a Subnet'],
  [flowLog, { ...log, resourceID: null, subnetRef: { from: { name: 'a' } } }, 'spec.subnetRef: needs resourceType'],
  [flowLog, { ...log, maxAggregationInterval: 300 }, 'must be 60 or 600'],
  [
    peeringConnection,
    {
      vpcID: 'vpc-1',
      peerVPCID: 'vpc-2',
      accepterPeeringConnectionOptions: { allowEgressFromLocalVPCToRemoteClassicLink: true },
    },
    'retired ClassicLink',
  ],
])('mistake %# is named', (kind, written, message) => {
  expect(readSpec(kind, written).problems.map(describeProblem)).toEqual([expect.stringContaining(message)]);
});

test('policies are equal whatever their order and wrapping, and differ in what they allow', () => {
  const meaning = meaningOf(policy(allow(['s3:Get*', 's3:List*']), allow(['sqs:*'])));
  expect(meaningOf(policy(allow('sqs:*'), allow(['s3:List*', 's3:Get*'])))).toBe(meaning);
  expect(meaningOf(policy(allow('sqs:*'), allow('s3:Get*')))).not.toBe(meaning);
  expect(meaningOf(policy({ ...allow('*'), Condition: { Bool: { a: true } } }))).not.toBe(meaningOf(undefined));
});

test("an endpoint's last group is not removed, and the object says so", () => {
  const { steps, blocks } = plan(vpcEndpoint, sqs, rawSqs, { ledger: { fields: ['securityGroupIDs'] } });
  expect([steps, blocks]).toMatchObject([[], [{ reason: 'InvalidSpec', message: expect.stringContaining('sg-1') }]]);
});

test('a change of DNS records keeps the option that the spec does not model', () => {
  expect(plan(vpcEndpoint, { ...sqs, dnsOptions: { dnsRecordIPType: 'ipv6' } }, rawSqs).steps).toMatchObject([
    { input: { DnsOptions: { DnsRecordIpType: 'ipv6', PrivateDnsOnlyForInboundResolverEndpoint: false } } },
  ]);
});

test("a service's principal is revoked while its load balancer cannot be resolved", () => {
  const standIn = '<LoadBalancer default/api>';
  const unresolved = new Map([[standIn, { reason: 'ReferenceNotFound', message: 'missing' } as const]]);
  const { steps } = plan(endpointService, { networkLoadBalancerARNs: [standIn] }, rawService, { unresolved });
  expect(steps).toMatchObject([{ input: { RemoveAllowedPrincipals: ['*'] } }]);
});
