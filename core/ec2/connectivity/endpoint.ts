import type {
  CreateVpcEndpointResult,
  DnsOptionsSpecification,
  DnsRecordIpType,
  VpcEndpoint,
} from '@aws-sdk/client-ec2';
import type { Live } from '../../kind.ts';
import { fixedFieldChanged } from '../../plan/fixed.ts';
import type { PlanItem } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { unless } from '../../values.ts';
import { lastGroupRemoved } from '../attached-groups.ts';
import { withoutBlanks } from '../blanks.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind, phaseIn } from '../declare.ts';
import { difference, setOrAbsent } from '../difference.ts';
import { edit, modification, type Edit } from '../edits.ts';
import {
  ec2Target,
  idField,
  inVpc,
  ROUTE_TABLE,
  SECURITY_GROUP,
  statusColumn,
  SUBNET,
  VPC_ENDPOINT,
} from '../fields.ts';
import { meaningOf, policyField } from './policy.ts';

const SERVICE_NAME = ec2Target('VPCEndpointServiceConfiguration', 'vpcendpointserviceconfigurations', 'serviceName');

const endpointSpec = s.object({
  ...inVpc,
  serviceName: s.string({ description: 'Fixed.' }),
  serviceRef: s.reference(SERVICE_NAME, 'serviceName', { description: 'Fixed.' }),
  serviceRegion: s.string({ description: 'Fixed.' }),
  serviceNetworkARN: s.string({ description: 'Fixed.' }),
  vpcEndpointType: s.oneOf(['Gateway', 'Interface', 'GatewayLoadBalancer', 'Resource', 'ServiceNetwork'], {
    description: 'Default Gateway. Fixed.',
  }),
  // A route table may route to this endpoint, and a subnet may use that table.
  routeTableIDs: s.set(idField('rtb')),
  routeTableRefs: s.set(s.reference(ROUTE_TABLE, 'routeTableIDs', { needs: 'id' })),
  subnetIDs: s.set(idField('subnet')),
  subnetRefs: s.set(s.reference(SUBNET, 'subnetIDs', { needs: 'id' })),
  securityGroupIDs: s.set(idField('sg'), { description: "With none, AWS attaches the VPC's default group." }),
  securityGroupRefs: s.set(s.reference(SECURITY_GROUP, 'securityGroupIDs')),
  ipAddressType: s.oneOf(['ipv4', 'dualstack', 'ipv6']),
  privateDNSEnabled: s.boolean(),
  dnsOptions: s.object({
    dnsRecordIPType: s.oneOf(['ipv4', 'dualstack', 'ipv6', 'service-defined']),
    privateDNSOnlyForInboundResolverEndpoint: s.boolean({
      addition: true,
      description: "For S3 with private DNS. True, which is AWS's default, needs a Gateway endpoint in the VPC.",
    }),
    privateDNSPreference: s.string({ description: 'Fixed.' }),
    privateDNSSpecifiedDomains: s.set(s.string(), { description: 'Fixed.' }),
  }),
  policyDocument: policyField,
  tags: tagsField,
});

export type EndpointSpec = s.Infer<typeof endpointSpec>;

const INBOUND_ONLY = 'privateDNSOnlyForInboundResolverEndpoint';

const STATES = {
  ready: ['Available', 'Partial'],
  failed: ['Rejected', 'Failed', 'Expired'],
  deleting: ['Deleting'],
  gone: ['Deleted'],
};

function checkEndpoint(spec: EndpointSpec, report: Reporter): EndpointSpec {
  if (!spec.serviceName && !spec.serviceRef && !spec.serviceNetworkARN) {
    report.error(['spec', 'serviceName'], 'is required unless serviceRef or serviceNetworkARN is set');
  }
  const type = spec.vpcEndpointType ?? 'Gateway';
  const foreign =
    type === 'Gateway'
      ? (['subnetIDs', 'subnetRefs', 'securityGroupIDs', 'securityGroupRefs'] as const)
      : (['routeTableIDs', 'routeTableRefs'] as const);
  for (const field of foreign.filter((name) => spec[name])) {
    report.error(['spec', field], `does not apply to an endpoint of type ${type}`, 'remove it or set vpcEndpointType');
  }
  if (spec.dnsOptions?.[INBOUND_ONLY] && !spec.privateDNSEnabled) {
    report.error(['spec', 'dnsOptions', INBOUND_ONLY], 'can be true only with privateDNSEnabled');
  }
  return withoutBlanks(spec);
}

/** One call for all, so that a swap leaves no gap, and because AWS allows this call only once in three seconds. */
function updateEndpoint(spec: EndpointSpec, { id, spec: actual, raw }: Live<EndpointSpec, VpcEndpoint>): PlanItem[] {
  const tables = difference('routeTableIDs', spec.routeTableIDs, actual.routeTableIDs);
  const subnets = difference('subnetIDs', spec.subnetIDs, actual.subnetIDs);
  const wantedGroups = setOrAbsent(spec.securityGroupIDs) ?? actual.securityGroupIDs;
  const groups = difference('securityGroupIDs', wantedGroups, actual.securityGroupIDs);
  const addresses = edit('ipAddressType', spec.ipAddressType, actual.ipAddressType ?? 'ipv4');
  const privateDns = edit('privateDNSEnabled', spec.privateDNSEnabled, actual.privateDNSEnabled ?? false);
  const records = recordEdit(spec, actual);
  const inboundOnly = inboundOnlyEdit(spec, actual);
  const wantedPolicy = spec.policyDocument === undefined ? undefined : meaningOf(spec.policyDocument);
  const policy = edit('policyDocument', wantedPolicy, meaningOf(actual.policyDocument, spec.policyDocument));
  if (records.value && actual.vpcEndpointType === 'ServiceNetwork') {
    return records.changes.map((change) => fixedFieldChanged(change.field, change.wanted, change.actual));
  }
  const input = {
    VpcEndpointId: id,
    AddRouteTableIds: tables.added,
    RemoveRouteTableIds: tables.removed,
    AddSubnetIds: subnets.added,
    RemoveSubnetIds: subnets.removed,
    AddSecurityGroupIds: groups.added,
    RemoveSecurityGroupIds: groups.removed,
    IpAddressType: addresses.value,
    PrivateDnsEnabled: privateDns.value,
    DnsOptions: dnsOptionsFor(records, inboundOnly, actual),
    ...(policy.value && (spec.policyDocument ? { PolicyDocument: spec.policyDocument } : { ResetPolicy: true })),
  };
  const edits = [tables, subnets, groups, addresses, privateDns, records, inboundOnly, policy];
  return [
    ...modification('ModifyVpcEndpoint', input, edits, { settles: true }),
    ...(spec.securityGroupIDs?.length === 0 ? lastGroupRemoved(actual.securityGroupIDs, raw?.Groups) : []),
  ];
}

/** AWS could reset the inbound option if a call left it out. */
function dnsOptionsFor(
  records: Edit<DnsRecordIpType>,
  inboundOnly: Edit<boolean>,
  actual: EndpointSpec,
): DnsOptionsSpecification | undefined {
  if (records.changes.length + inboundOnly.changes.length === 0) return undefined;
  return {
    DnsRecordIpType: records.value,
    PrivateDnsOnlyForInboundResolverEndpoint: inboundOnly.value ?? actual.dnsOptions?.[INBOUND_ONLY],
  };
}

function recordEdit(spec: EndpointSpec, actual: EndpointSpec): Edit<DnsRecordIpType> {
  return edit('dnsOptions.dnsRecordIPType', spec.dnsOptions?.dnsRecordIPType, actual.dnsOptions?.dnsRecordIPType);
}

function inboundOnlyEdit(spec: EndpointSpec, actual: EndpointSpec): Edit<boolean> {
  const field = `dnsOptions.${INBOUND_ONLY}`;
  const wanted = spec.dnsOptions?.[INBOUND_ONLY];
  const present = actual.dnsOptions?.[INBOUND_ONLY] ?? false;
  if (spec.privateDNSEnabled === false) return edit(field, actual.privateDNSEnabled ? false : undefined, present);
  // Whatever it is now, AWS turns the option on along with private DNS, unless the call says otherwise.
  const isTurningOn = spec.privateDNSEnabled && !actual.privateDNSEnabled;
  return edit(field, wanted, isTurningOn ? undefined : present);
}

function isS3({ serviceName }: EndpointSpec): boolean {
  return serviceName?.endsWith('.s3') ?? false;
}

export const vpcEndpoint = ec2Kind<EndpointSpec, VpcEndpoint>({
  target: VPC_ENDPOINT,
  description: 'A private connection from a VPC to a service.',
  spec: endpointSpec,
  status: s.object({
    vpcEndpointID: s.string(),
    state: s.string(),
    ownerID: s.string(),
    creationTimestamp: s.string({ format: 'date-time' }),
    requesterManaged: s.boolean(),
    // The regional name comes first, and users pick it by position.
    dnsEntries: s.list(s.object({ dnsName: s.string(), hostedZoneID: s.string() })),
    groups: s.set(s.object({ groupID: s.string(), groupName: s.string() })),
    networkInterfaceIDs: s.set(s.string()),
    lastError: s.object({ code: s.string(), message: s.string() }),
  }),
  columns: [statusColumn('ID', 'vpcEndpointID'), statusColumn('state', 'state')],
  progressDeadlineMs: 20 * 60_000,

  canonicalize: checkEndpoint,
  defaults: () => ({ vpcEndpointType: 'Gateway' }),
  resets: { policyDocument: '', privateDNSEnabled: false, ipAddressType: 'ipv4', securityGroupIDs: [] },
  fixed: [
    'vpcID',
    'serviceName',
    'serviceRegion',
    'serviceNetworkARN',
    'vpcEndpointType',
    'dnsOptions.privateDNSPreference',
    'dnsOptions.privateDNSSpecifiedDomains',
  ],

  see: (raw) => ({
    id: raw.VpcEndpointId,
    phase: phaseIn(STATES, raw.State),
    notice: raw.FailureReason || raw.LastError?.Message || noticeOf(raw.State),
    spec: {
      serviceName: raw.ServiceName || undefined,
      policyDocument: raw.PolicyDocument || undefined,
      securityGroupIDs: setOrAbsent(raw.Groups?.map((group) => group.GroupId)),
    },
  }),
  create(spec, { tags, clientToken }) {
    const { dnsOptions } = spec;
    const input = {
      VpcId: spec.vpcID,
      VpcEndpointType: spec.vpcEndpointType ?? 'Gateway',
      ServiceName: spec.serviceName,
      ServiceRegion: spec.serviceRegion,
      ServiceNetworkArn: spec.serviceNetworkARN,
      RouteTableIds: spec.routeTableIDs,
      SubnetIds: spec.subnetIDs,
      SecurityGroupIds: spec.securityGroupIDs,
      IpAddressType: spec.ipAddressType,
      PrivateDnsEnabled: spec.privateDNSEnabled,
      DnsOptions: dnsOptions && {
        DnsRecordIpType: dnsOptions.dnsRecordIPType,
        PrivateDnsOnlyForInboundResolverEndpoint: dnsOptions[INBOUND_ONLY],
        PrivateDnsPreference: dnsOptions.privateDNSPreference,
        PrivateDnsSpecifiedDomains: dnsOptions.privateDNSSpecifiedDomains,
      },
      PolicyDocument: spec.policyDocument,
      ClientToken: clientToken,
      TagSpecifications: tagSpecifications('vpc-endpoint', tags),
    };
    const description = `create an endpoint for ${spec.serviceName ?? spec.serviceNetworkARN}`;
    return {
      step: ec2Step('CreateVpcEndpoint', input, { description }),
      repeatable: true,
      identify: (output: CreateVpcEndpointResult) => ({ id: output.VpcEndpoint?.VpcEndpointId }),
      initial: spec,
    };
  },
  update: updateEndpoint,
  imported: ({ spec }, { region }) => ({
    spec: {
      dnsOptions:
        isS3(spec) && spec.privateDNSEnabled ? spec.dnsOptions : { ...spec.dnsOptions, [INBOUND_ONLY]: undefined },
      serviceRegion: unless(spec.serviceRegion, region),
      policyDocument: meaningOf(spec.policyDocument) === meaningOf(undefined) ? undefined : spec.policyDocument,
    },
  }),
  remove: ({ id }) => [
    ec2Step('DeleteVpcEndpoints', { VpcEndpointIds: [id] }, { description: `delete endpoint ${id}` }),
  ],
});

function noticeOf(state = ''): string | undefined {
  if (/^available$/i.test(state)) return undefined;
  return /^pendingAcceptance$/i.test(state) ? "the service's owner has yet to accept it" : `its state is ${state}`;
}
