import type { CreateVpcEndpointServiceConfigurationResult, ServiceConfiguration } from '@aws-sdk/client-ec2';
import type { Live } from '../../kind.ts';
import type { Step } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { tagsField } from '../../tags.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind, phaseIn } from '../declare.ts';
import { difference, setOrAbsent } from '../difference.ts';
import { edit, modification } from '../edits.ts';
import { ec2Target, statusColumn } from '../fields.ts';

const LOAD_BALANCER: s.Target = {
  group: 'elbv2.services.k8s.aws',
  kind: 'LoadBalancer',
  plural: 'loadbalancers',
  field: 'status.ackResourceMetadata.arn',
};

const serviceSpec = s.object({
  networkLoadBalancerARNs: s.set(s.string()),
  networkLoadBalancerRefs: s.set(s.reference(LOAD_BALANCER, 'networkLoadBalancerARNs')),
  gatewayLoadBalancerARNs: s.set(s.string()),
  gatewayLoadBalancerRefs: s.set(s.reference(LOAD_BALANCER, 'gatewayLoadBalancerARNs')),
  acceptanceRequired: s.boolean(),
  allowedPrincipals: s.set(s.string(), { description: 'The ARNs that may connect, or *. Any other is removed.' }),
  privateDNSName: s.string(),
  supportedIPAddressTypes: s.set(s.oneOf(['ipv4', 'ipv6'])),
  supportedRegions: s.set(s.string(), { description: "The service's own region is always supported." }),
  tags: tagsField,
});

export type ServiceSpec = s.Infer<typeof serviceSpec>;

export interface RawService extends ServiceConfiguration {
  allowedPrincipals?: string[];
}

type LiveService = Live<ServiceSpec, RawService>;

const STATES = { ready: ['Available'], failed: ['Failed'], deleting: ['Deleting'], gone: ['Deleted'] };

const STILL_CONNECTED =
  'AWS removes no load balancer from a service while endpoints are connected to it. ' +
  'Keep the load balancer in the list, or move the endpoints to a new service first.';

function checkService(spec: ServiceSpec, report: Reporter): ServiceSpec {
  const network = spec.networkLoadBalancerARNs ?? spec.networkLoadBalancerRefs;
  const gateway = spec.gatewayLoadBalancerARNs ?? spec.gatewayLoadBalancerRefs;
  const path = ['spec', 'networkLoadBalancerARNs'];
  if (!network && !gateway) report.error(path, 'is required unless a load balancer is named in another field');
  if (network && gateway) report.error(path, 'a service has network or gateway load balancers, never both');
  return spec;
}

/** AWS lists the service's own region whether or not it was asked for, and refuses to remove it. */
function otherRegions(regions: readonly (string | undefined)[] = [], raw?: RawService): string[] | undefined {
  const own = raw?.ServiceName?.split('.').at(-2);
  return setOrAbsent(regions.filter((region) => region !== own));
}

/** A call of their own, because AWS may refuse it for long, which must not hold back the other settings. */
function balancerSteps(spec: ServiceSpec, { id, spec: actual }: LiveService): Step[] {
  const network = difference('networkLoadBalancerARNs', spec.networkLoadBalancerARNs, actual.networkLoadBalancerARNs);
  const gateway = difference('gatewayLoadBalancerARNs', spec.gatewayLoadBalancerARNs, actual.gatewayLoadBalancerARNs);
  const input = {
    ServiceId: id,
    AddNetworkLoadBalancerArns: network.added,
    RemoveNetworkLoadBalancerArns: network.removed,
    AddGatewayLoadBalancerArns: gateway.added,
    RemoveGatewayLoadBalancerArns: gateway.removed,
  };
  const refusalNote = (network.removed ?? gateway.removed) ? STILL_CONNECTED : undefined;
  return modification('ModifyVpcEndpointServiceConfiguration', input, [network, gateway], {
    lane: 'balancers',
    refusalNote,
  });
}

function configurationSteps(spec: ServiceSpec, { id, spec: actual, raw }: LiveService): Step[] {
  const actualTypes = actual.supportedIPAddressTypes ?? ['ipv4'];
  const types = difference('supportedIPAddressTypes', spec.supportedIPAddressTypes ?? actualTypes, actualTypes);
  const wantedRegions = otherRegions(spec.supportedRegions ?? actual.supportedRegions, raw);
  const regions = difference('supportedRegions', wantedRegions, actual.supportedRegions);
  const acceptance = edit('acceptanceRequired', spec.acceptanceRequired, actual.acceptanceRequired ?? true);
  const name = edit('privateDNSName', spec.privateDNSName, actual.privateDNSName ?? '');
  const input = {
    ServiceId: id,
    AddSupportedIpAddressTypes: types.added,
    RemoveSupportedIpAddressTypes: types.removed,
    AddSupportedRegions: regions.added,
    RemoveSupportedRegions: regions.removed,
    AcceptanceRequired: acceptance.value,
    ...(name.value === '' ? { RemovePrivateDnsName: true } : { PrivateDnsName: name.value }),
  };
  const edits = [types, regions, acceptance, name];
  return modification('ModifyVpcEndpointServiceConfiguration', input, edits);
}

function permissionSteps(spec: ServiceSpec, { id, spec: actual }: LiveService): Step[] {
  const principals = difference('allowedPrincipals', spec.allowedPrincipals, actual.allowedPrincipals);
  const input = { ServiceId: id, AddAllowedPrincipals: principals.added, RemoveAllowedPrincipals: principals.removed };
  // A revocation never waits. A grant does, since the same edit may be turning acceptanceRequired on.
  const lane = principals.added ? undefined : 'revocations';
  return modification('ModifyVpcEndpointServicePermissions', input, [principals], { lane });
}

export const endpointService = ec2Kind<ServiceSpec, RawService>({
  target: ec2Target('VPCEndpointServiceConfiguration', 'vpcendpointserviceconfigurations', 'serviceID'),
  description: 'A service behind load balancers, to which other VPCs connect through endpoints.',
  spec: serviceSpec,
  status: s.object({
    serviceID: s.string(),
    serviceName: s.string(),
    serviceState: s.string(),
    serviceType: s.set(s.object({ serviceType: s.string() })),
    availabilityZones: s.set(s.string()),
    baseEndpointDNSNames: s.set(s.string()),
    managesVPCEndpoints: s.boolean(),
    payerResponsibility: s.string(),
    privateDNSNameConfiguration: s.object({
      name: s.string(),
      state: s.string(),
      type_: s.string(),
      value: s.string(),
    }),
  }),
  columns: [statusColumn('ServiceID', 'serviceID'), statusColumn('ServiceState', 'serviceState')],

  canonicalize: checkService,
  resets: { acceptanceRequired: true, privateDNSName: '', supportedIPAddressTypes: ['ipv4'], supportedRegions: [] },
  fixed: [],
  plansAroundUnresolved: true,

  see(raw) {
    const regions = raw.SupportedRegions?.filter(({ ServiceState = '' }) => !/^(delet|closed)/i.test(ServiceState));
    return {
      id: raw.ServiceId,
      phase: phaseIn(STATES, raw.ServiceState),
      spec: {
        privateDNSName: raw.PrivateDnsName || undefined,
        supportedRegions: otherRegions(
          regions?.map(({ Region }) => Region),
          raw,
        ),
      },
    };
  },
  create: (spec, { tags, clientToken }) => ({
    step: ec2Step(
      'CreateVpcEndpointServiceConfiguration',
      {
        NetworkLoadBalancerArns: spec.networkLoadBalancerARNs,
        GatewayLoadBalancerArns: spec.gatewayLoadBalancerARNs,
        AcceptanceRequired: spec.acceptanceRequired,
        PrivateDnsName: spec.privateDNSName || undefined,
        SupportedIpAddressTypes: spec.supportedIPAddressTypes,
        SupportedRegions: spec.supportedRegions,
        ClientToken: clientToken,
        TagSpecifications: tagSpecifications('vpc-endpoint-service', tags),
      },
      { description: 'create an endpoint service' },
    ),
    repeatable: true,
    identify: (output: CreateVpcEndpointServiceConfigurationResult) => ({ id: output.ServiceConfiguration?.ServiceId }),
    initial: { ...spec, allowedPrincipals: undefined },
  }),
  update: (spec, live) => [
    ...balancerSteps(spec, live),
    ...configurationSteps(spec, live),
    ...permissionSteps(spec, live),
  ],
  remove: ({ id }) => [
    ec2Step('DeleteVpcEndpointServiceConfigurations', { ServiceIds: [id] }, { description: `delete service ${id}` }),
  ],
});
