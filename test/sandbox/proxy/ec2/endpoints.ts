import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { beginTransition, existing, kindOfId, newId, pick, select, type Kind } from './kinds.ts';
import { vpcOf } from './vpcs.ts';

const endpointStore = () => new Map<string, any>();
const serviceStore = () => new Map<string, any>();

const FULL_ACCESS = JSON.stringify({
  Version: '2008-10-17',
  Statement: [{ Effect: 'Allow', Principal: '*', Action: '*', Resource: '*' }],
});

export const endpointKind: Kind = {
  resourceType: 'vpc-endpoint',
  idPrefix: 'vpce',
  id: 'VpcEndpointId',
  notFound: 'InvalidVpcEndpointId.NotFound',
  describe: { operation: 'DescribeVpcEndpoints', ids: 'VpcEndpointIds', list: 'VpcEndpoints' },
  create: { operation: 'CreateVpcEndpoint', result: 'VpcEndpoint' },
  idFilter: 'vpc-endpoint-id',
  filters: {
    'service-name': (endpoint) => endpoint.ServiceName,
    'vpc-endpoint-state': (endpoint) => endpoint.State,
    'vpc-endpoint-type': (endpoint) => endpoint.VpcEndpointType,
    'vpc-id': (endpoint) => endpoint.VpcId,
  },
  load: (context, ids) => pick(context.state(endpointStore), ids),
  pending: { State: 'pending' },
  async twin({ VpcId, ServiceName }, context) {
    const made = await context.moto('CreateVpcEndpoint', {
      VpcId,
      ServiceName,
      VpcEndpointType: 'GatewayLoadBalancer',
    });
    return made.VpcEndpoint.VpcEndpointId;
  },
};

export const serviceKind: Kind = {
  resourceType: 'vpc-endpoint-service',
  idPrefix: 'vpce-svc',
  id: 'ServiceId',
  notFound: 'InvalidVpcEndpointServiceId.NotFound',
  describe: { operation: 'DescribeVpcEndpointServiceConfigurations', ids: 'ServiceIds', list: 'ServiceConfigurations' },
  create: { operation: 'CreateVpcEndpointServiceConfiguration', result: 'ServiceConfiguration' },
  idFilter: 'service-id',
  filters: { 'service-name': (service) => service.ServiceName, 'service-state': (service) => service.ServiceState },
  load: (context, ids) => pick(context.state(serviceStore), ids),
  pending: { ServiceState: 'Pending' },
};

/** A list after a Modify call's `Add…` and `Remove…` members. */
const edited = (current: string[] = [], input: any, name: string) =>
  [...new Set([...current, ...(input[`Add${name}`] ?? [])])].filter((id) => !input[`Remove${name}`]?.includes(id));

export const unsuccessful = (ResourceId: string, Code: string, Message: string) => ({
  ResourceId,
  Error: { Code, Message },
});

const liveEndpoints = async (context: Context) =>
  [...(await select(context.at(), endpointKind)).values()].filter(({ State }) => State !== 'deleted');

/** AWS gives a policy back in its own spelling. */
function respelled(policy: string) {
  try {
    const unwrap = (key, value) =>
      key !== 'Statement' && value?.length === 1 && Array.isArray(value) ? value[0] : value;
    return JSON.stringify({ Version: '2008-10-17', ...JSON.parse(policy) }, unwrap);
  } catch {
    return fail('InvalidPolicyDocument', 'The policy is not valid JSON');
  }
}

/** The members that follow from an endpoint's tables, subnets and groups, once these are known to fit. */
async function attached(context: Context, type: string, ids: Record<'tables' | 'subnets' | 'groups', string[]>) {
  const foreign = type === 'Gateway' ? [...ids.subnets, ...ids.groups] : ids.tables;
  if (foreign.length > 0) fail('InvalidParameter', `${foreign[0]} cannot be used with a ${type} endpoint`);
  if (type === 'Interface' && ids.groups.length === 0) fail('InvalidParameter', 'An endpoint needs a security group');
  const all = (list: string[]) => Promise.all(list.map((id) => existing(context, kindOfId(context, id), id)));
  const zones = (await all(ids.subnets)).map(({ AvailabilityZone }) => AvailabilityZone);
  if (new Set(zones).size < zones.length) fail('DuplicateSubnetsInSameZone', 'Found another subnet in the same zone');
  if (ids.tables.length > 0) await context.call('DescribeRouteTables', { RouteTableIds: ids.tables });
  return {
    RouteTableIds: ids.tables,
    SubnetIds: ids.subnets,
    NetworkInterfaceIds: ids.subnets.map((id) => id.replace('subnet', 'eni')),
    Groups: (await all(ids.groups)).map(({ GroupId, GroupName }) => ({ GroupId, GroupName })),
  };
}

async function defaultGroups(context: Context, { VpcId, VpcEndpointType }: any) {
  if (VpcEndpointType !== 'Interface') return [];
  const Filters = [
    { Name: 'vpc-id', Values: [VpcId] },
    { Name: 'group-name', Values: ['default'] },
  ];
  return (await context.call('DescribeSecurityGroups', { Filters })).SecurityGroups.map(({ GroupId }) => GroupId);
}

function firstState(context: Context, name: string) {
  if (!name || name.startsWith(`com.amazonaws.${context.region}.`)) return 'available';
  const service = context.state(serviceStore).get(name.split('.').at(-1));
  if (!service) fail('InvalidServiceName', `The Vpc Endpoint Service '${name}' does not exist`);
  return service.AcceptanceRequired ? 'pendingAcceptance' : 'available';
}

const INBOUND_ONLY = 'PrivateDnsOnlyForInboundResolverEndpoint';

/** Private DNS for S3 is by default for inbound queries only, which leaves the VPC's own traffic to a gateway endpoint. */
async function withInboundOnly(context: Context, endpoint: any, input: any) {
  const { VpcId, ServiceName, DnsOptions } = endpoint;
  if (endpoint.VpcEndpointType !== 'Interface' || !ServiceName?.endsWith('.s3')) return endpoint;
  const isOn = input.DnsOptions?.[INBOUND_ONLY] ?? (input.PrivateDnsEnabled || (DnsOptions[INBOUND_ONLY] ?? false));
  if (isOn && !endpoint.PrivateDnsEnabled) fail('InvalidParameter', `${INBOUND_ONLY} needs private DNS`);
  const isGateway = (other) =>
    other.VpcEndpointType === 'Gateway' && other.VpcId === VpcId && other.ServiceName === ServiceName;
  if (isOn && !(await liveEndpoints(context)).some(isGateway)) {
    fail(
      'InvalidParameter',
      `To set ${INBOUND_ONLY} to true, the VPC ${VpcId} must have a Gateway endpoint for the service.`,
    );
  }
  return { ...endpoint, DnsOptions: { ...DnsOptions, [INBOUND_ONLY]: isOn } };
}

const decide = (State: string) => (input, context: Context) => {
  const store = context.state(endpointStore);
  for (const id of input.VpcEndpointIds) store.set(id, { ...store.get(id), State });
};

const endpointOperations: Module['operations'] = {
  async CreateVpcEndpoint(input, context) {
    const { VpcId, ServiceName, ServiceNetworkArn, VpcEndpointType = 'Gateway', IpAddressType = 'ipv4' } = input;
    await vpcOf(context, VpcId);
    const VpcEndpointId = newId(context, endpointKind);
    const isGateway = VpcEndpointType === 'Gateway';
    const asked = {
      VpcEndpointId,
      VpcId,
      VpcEndpointType,
      ServiceName,
      ServiceNetworkArn,
      IpAddressType,
      ServiceRegion: input.ServiceRegion ?? context.region,
      State: firstState(context, ServiceName),
      OwnerId: context.account,
      RequesterManaged: false,
      CreationTimestamp: new Date(context.now()),
      PolicyDocument: respelled(input.PolicyDocument ?? FULL_ACCESS),
      PrivateDnsEnabled: input.PrivateDnsEnabled ?? false,
      DnsOptions: { DnsRecordIpType: isGateway ? 'service-defined' : IpAddressType, ...input.DnsOptions },
      DnsEntries: isGateway ? [] : [{ DnsName: `${VpcEndpointId}.vpce.amazonaws.com`, HostedZoneId: 'Z0SANDBOX' }],
      ...(await attached(context, VpcEndpointType, {
        tables: input.RouteTableIds ?? [],
        subnets: input.SubnetIds ?? [],
        groups: input.SecurityGroupIds ?? (await defaultGroups(context, input)),
      })),
    };
    const VpcEndpoint = await withInboundOnly(context, asked, input);
    context.state(endpointStore).set(VpcEndpointId, VpcEndpoint);
    return { VpcEndpoint };
  },

  async ModifyVpcEndpoint(input, context) {
    const { VpcEndpointId: id, ResetPolicy, PolicyDocument = ResetPolicy && FULL_ACCESS } = input;
    const { State } = await existing(context, endpointKind, id);
    if (State !== 'available') fail('InvalidState', `Endpoint ${id} is in state ${State}`);
    const endpoint = context.state(endpointStore).get(id);
    const groups = endpoint.Groups.map(({ GroupId }) => GroupId);
    const changed = {
      ...endpoint,
      PolicyDocument: PolicyDocument ? respelled(PolicyDocument) : endpoint.PolicyDocument,
      IpAddressType: input.IpAddressType ?? endpoint.IpAddressType,
      PrivateDnsEnabled: input.PrivateDnsEnabled ?? endpoint.PrivateDnsEnabled,
      DnsOptions: { ...endpoint.DnsOptions, ...input.DnsOptions },
      ...(await attached(context, endpoint.VpcEndpointType, {
        tables: edited(endpoint.RouteTableIds, input, 'RouteTableIds'),
        subnets: edited(endpoint.SubnetIds, input, 'SubnetIds'),
        groups: edited(groups, input, 'SecurityGroupIds'),
      })),
    };
    context.state(endpointStore).set(id, await withInboundOnly(context, changed, input));
    if (endpoint.VpcEndpointType !== 'Gateway') beginTransition(context, endpointKind, id, endpointKind.pending);
    return { Return: true };
  },

  DeleteVpcEndpoints({ VpcEndpointIds }, context) {
    const store = context.state(endpointStore);
    for (const id of VpcEndpointIds.filter((each) => store.has(each))) {
      const endpoint = store.get(id);
      store.set(id, { ...endpoint, State: 'deleted', RouteTableIds: [], SubnetIds: [], Groups: [] });
      beginTransition(context, endpointKind, id, { ...endpoint, State: 'deleting' });
    }
    const unknown = VpcEndpointIds.filter((id) => !store.has(id));
    return { Unsuccessful: unknown.map((id) => unsuccessful(id, 'InvalidVpcEndpoint.NotFound', `${id} is unknown`)) };
  },

  AcceptVpcEndpointConnections: decide('available'),
  RejectVpcEndpointConnections: decide('rejected'),
};

function withSettings(context: Context, service: any, input: any) {
  const regions = edited(
    service.SupportedRegions.map(({ Region }) => Region),
    input,
    'SupportedRegions',
  );
  if (!regions.includes(context.region)) fail('InvalidParameter', "A service's own region cannot be removed");
  const changed = {
    ...service,
    NetworkLoadBalancerArns: edited(service.NetworkLoadBalancerArns, input, 'NetworkLoadBalancerArns'),
    GatewayLoadBalancerArns: edited(service.GatewayLoadBalancerArns, input, 'GatewayLoadBalancerArns'),
    SupportedIpAddressTypes: edited(service.SupportedIpAddressTypes, input, 'SupportedIpAddressTypes'),
    SupportedRegions: regions.map((Region) => ({ Region, ServiceState: 'Available' })),
    AcceptanceRequired: input.AcceptanceRequired ?? service.AcceptanceRequired,
    PrivateDnsName: input.RemovePrivateDnsName ? undefined : (input.PrivateDnsName ?? service.PrivateDnsName),
  };
  if (changed.NetworkLoadBalancerArns.length > 0 === changed.GatewayLoadBalancerArns.length > 0) {
    fail('InvalidParameter', 'A service needs load balancers of exactly one type');
  }
  return changed;
}

async function storedService(context: Context, id: string) {
  await existing(context, serviceKind, id);
  return context.state(serviceStore).get(id);
}

const isConnected = async (context: Context, serviceId: string) =>
  (await liveEndpoints(context)).some(
    ({ State, ServiceName }) => State !== 'rejected' && ServiceName?.endsWith(serviceId),
  );

/** Load balancers are not modelled, so any ARN will do. */
const serviceOperations: Module['operations'] = {
  CreateVpcEndpointServiceConfiguration(input, context) {
    const ServiceId = newId(context, serviceKind);
    const { NetworkLoadBalancerArns, GatewayLoadBalancerArns, SupportedIpAddressTypes = ['ipv4'] } = input;
    const service = {
      ServiceId,
      ServiceName: `com.amazonaws.vpce.${context.region}.${ServiceId}`,
      ServiceState: 'Available',
      ServiceType: [{ ServiceType: GatewayLoadBalancerArns ? 'GatewayLoadBalancer' : 'Interface' }],
      AcceptanceRequired: true,
      ManagesVpcEndpoints: false,
      NetworkLoadBalancerArns,
      GatewayLoadBalancerArns,
      SupportedIpAddressTypes,
      SupportedRegions: [{ Region: context.region }],
      principals: [],
    };
    const made = withSettings(context, service, { ...input, AddSupportedRegions: input.SupportedRegions });
    context.state(serviceStore).set(ServiceId, made);
    return { ServiceConfiguration: made };
  },

  async ModifyVpcEndpointServiceConfiguration(input, context) {
    const service = await storedService(context, input.ServiceId);
    const removesBalancer = input.RemoveNetworkLoadBalancerArns ?? input.RemoveGatewayLoadBalancerArns;
    if (removesBalancer && (await isConnected(context, input.ServiceId))) {
      fail('ExistingVpcEndpointConnections', 'Service has existing active VPC Endpoint connections');
    }
    context.state(serviceStore).set(input.ServiceId, withSettings(context, service, input));
    return { Return: true };
  },

  async ModifyVpcEndpointServicePermissions(input, context) {
    const service = await storedService(context, input.ServiceId);
    const principals = edited(service.principals, input, 'AllowedPrincipals');
    context.state(serviceStore).set(input.ServiceId, { ...service, principals });
    return { ReturnValue: true };
  },

  async DescribeVpcEndpointServicePermissions({ ServiceId }, context) {
    const seen = (await select(context, serviceKind, { ids: [ServiceId] })).get(ServiceId);
    const { principals } = seen ?? (await storedService(context, ServiceId));
    return { AllowedPrincipals: principals.map((Principal) => ({ Principal, ServiceId })) };
  },

  async DeleteVpcEndpointServiceConfigurations({ ServiceIds }, context) {
    const Unsuccessful = [];
    for (const id of ServiceIds) {
      if (await isConnected(context, id)) {
        Unsuccessful.push(unsuccessful(id, 'ExistingVpcEndpointConnections', 'Service has existing connections'));
      } else if (!context.state(serviceStore).delete(id)) {
        Unsuccessful.push(unsuccessful(id, 'InvalidVpcEndpointService.NotFound', `${id} is unknown`));
      }
    }
    return { Unsuccessful };
  },
};

export const endpoints: Module = {
  service: 'ec2',
  kinds: [endpointKind, serviceKind],
  operations: { ...endpointOperations, ...serviceOperations },
  holders: async (id, context) =>
    (await liveEndpoints(context))
      .filter(({ VpcId, SubnetIds, Groups }) => [VpcId, ...SubnetIds, ...Groups.map((g) => g.GroupId)].includes(id))
      .map(({ VpcEndpointId }) => VpcEndpointId),
};
