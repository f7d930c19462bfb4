import { loadBalancersOf, type LoadBalancer } from '../alb/load-balancers.ts';
import { titleOf, type Resource } from '../analysis/inventory.ts';
import type { InstanceSpec } from '../ec2/compute/instance/schema.ts';
import { instance } from '../ec2/compute/instance/kind.ts';
import { launchTemplate } from '../ec2/compute/launch-template.ts';
import { vpcEndpoint, type EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import { entriesOf } from '../ec2/security-group/entries.ts';
import { securityGroup } from '../ec2/security-group/kind.ts';
import type { TaggedSpec } from '../kind.ts';
import { union, type Ranges } from '../traffic/ranges.ts';
import { servicesOf } from '../traffic/services.ts';
import { valueAt } from '../values.ts';
import { withAddress, type End, type Placement } from './ends.ts';
import { groupOf, unknownGroup, type Group } from './groups.ts';
import { unlessIgnoring, type Network, type Subnet } from './network.ts';
import type { Answer, Hop } from './path.ts';
import { describeServices, GATEWAY_PORTS, TCP } from './ports.ts';

/** What RunInstances and a launch template say of one network interface. */
interface Interface {
  subnetID?: string;
  groups?: string[];
  privateIPAddress?: string;
  associatePublicIPAddress?: boolean;
  ipv6AddressCount?: number;
  ipv6Addresses?: unknown[];
  networkInterfaceID?: string;
}

type Launch = InstanceSpec &
  Pick<Interface, 'ipv6AddressCount' | 'ipv6Addresses'> & { networkInterfaces?: Interface[] };

/** Every end that the manifests place in a subnet by themselves. */
export function membersOf(network: Network): End[] {
  return [
    ...network.inventory.ofKind(instance).map((resource) => instanceEnd(network, resource)),
    ...network.inventory.ofKind(vpcEndpoint).map((resource) => endpointEnd(network, resource)),
    ...loadBalancersOf(network.inventory.ingressObjects).map((balancer) => loadBalancerEnd(network, balancer)),
  ];
}

function only(services: Ranges, text: string, resource?: Resource<unknown>): Hop {
  return { check: 'host', sure: services, possible: services, explain: () => ({ text, resource }) };
}

export function instanceEnd(network: Network, resource: Resource<InstanceSpec>): End {
  const title = titleOf(resource);
  const own = resource.spec;
  const templateId = valueAt(own, 'launchTemplate.launchTemplateID') as string | undefined;
  const template = network.inventory.find(launchTemplate, templateId)?.spec?.data;
  const isComplete = own !== undefined && (!own.launchTemplate || template !== undefined);
  const launch = { ...template, ...own } as Launch;
  const { subnetID, privateIPAddress, securityGroupIDs, ipv6AddressCount, ipv6Addresses } = launch;
  const usual = { subnetID, privateIPAddress, groups: securityGroupIDs, ipv6AddressCount, ipv6Addresses };
  const groupsOn = ({ groups, networkInterfaceID }: Interface, { vpc }: Subnet): Group[] | undefined => {
    const names = launch.securityGroups ?? (isComplete && !networkInterfaceID ? ['default'] : undefined);
    return groups?.map((id) => network.group(id)) ?? names?.map((name) => network.groupNamed(name, vpc));
  };
  const placements = (launch.networkInterfaces ?? [{}]).map((given): Placement => {
    const one: Interface = { ...usual, ...given };
    const subnet = network.subnet(one.subnetID, network.inventory.find(securityGroup, one.groups?.[0])?.spec?.vpcID);
    const groups = unlessIgnoring(resource, 'securityGroupIDs') && groupsOn(one, subnet);
    const published = one.associatePublicIPAddress ?? subnet.spec?.mapPublicIPOnLaunch;
    const addresses = withAddress(subnet, one.privateIPAddress);
    return {
      subnet,
      addresses: isComplete && !hasIpv6(one, subnet) ? { ...addresses, IPv6: [] } : addresses,
      groups: groups ?? [unknownGroup(title, `the groups of ${title}`)],
      isMember: groups ? undefined : (): Answer => 'unknown',
      // No manifest tells of an Elastic IP's association.
      publicAddress: published ? 'yes' : 'unknown',
      published,
    };
  });
  return { title, resource, placements };
}

function hasIpv6({ ipv6AddressCount, ipv6Addresses }: Interface, { spec }: Subnet): boolean {
  return Boolean(!spec || ipv6AddressCount || ipv6Addresses || spec.assignIPv6AddressOnCreation || spec.ipv6Native);
}

export function endpointEnd(network: Network, resource: Resource<EndpointSpec>): End {
  const title = titleOf(resource);
  const { spec } = resource;
  const opens = only([], `${title} opens no connections`, resource);
  if (spec && (spec.vpcEndpointType ?? 'Gateway') === 'Gateway') {
    const addresses = { IPv4: network.internet.IPv4, IPv6: [] };
    return { title, resource, placements: [{ endpoint: resource, addresses, publicAddress: 'no', opens }] };
  }
  const vpc = network.vpc(spec?.vpcID);
  const hasGroups =
    spec && spec.vpcEndpointType !== 'GatewayLoadBalancer' && unlessIgnoring(resource, 'securityGroupIDs');
  const groups = hasGroups
    ? (spec.securityGroupIDs?.map((id) => network.group(id)) ?? [network.groupNamed('default', vpc)])
    : [unknownGroup(title, title)];
  const type = spec?.ipAddressType ?? 'ipv4';
  const placements = (spec?.subnetIDs ?? [undefined]).map((id): Placement => {
    const subnet = network.subnet(id, vpc.id);
    const addresses = {
      IPv4: type === 'ipv6' ? [] : subnet.hosts.IPv4,
      IPv6: type === 'ipv4' ? [] : subnet.hosts.IPv6,
    };
    return { subnet, addresses, groups, publicAddress: 'no', opens };
  });
  return { title, resource, placements };
}

export function loadBalancerEnd(network: Network, balancer: LoadBalancer): End {
  const { members, name, internetFacing } = balancer;
  const title = `${members[0]?.groupName ? 'IngressGroup' : 'Ingress'} ${name}`;
  const ports = members.flatMap(({ listeners }) => listeners.map(({ port }) => port));
  const listening = union(ports.flatMap((port) => servicesOf({ ipProtocol: 'tcp', fromPort: port, toPort: port })));
  const dualStack = members.some((member) => member.dualStack);
  const text = `the Load Balancer Controller may add a rule for ${title}`;
  const common = {
    groups: groupsOf(network, balancer, title),
    publicAddress: internetFacing ? 'yes' : 'no',
    published: internetFacing,
    clientPorts: GATEWAY_PORTS,
    opens: only(TCP, `${title} opens TCP connections only`),
    accepts: only(listening, `${title} listens on ${describeServices(listening)}`),
    addsRule: balancer.entries && { services: TCP, addresses: [], explain: () => ({ text }) },
  } as const;
  const placements = subnetsOf(network, balancer).map((subnet) => ({
    ...common,
    subnet,
    addresses: dualStack ? subnet.hosts : { ...subnet.hosts, IPv6: [] },
  }));
  return { title, placements };
}

function tagOf(spec: TaggedSpec | undefined, key: string): string | undefined {
  const tag = spec?.tags?.find((one) => one.key === key);
  return tag && (tag.value ?? '');
}

/** Annotations name a subnet by its id or its Name tag. Without them the controller goes by a tag for the role. */
function subnetsOf(network: Network, { members, internetFacing }: LoadBalancer): Subnet[] {
  const written = [...new Set(members.flatMap(({ subnets }) => subnets))];
  if (written.length > 0) {
    return written.map((name) => {
      const [found, namesake] = network.subnets.filter(({ spec }) => tagOf(spec, 'Name') === name);
      return found && !namesake ? found : network.subnet(name);
    });
  }
  const role = `kubernetes.io/role/${internetFacing ? 'elb' : 'internal-elb'}`;
  const tagged = network.subnets.filter(({ spec }) => ['', '1'].includes(tagOf(spec, role) ?? 'none'));
  // Git does not say which VPC the cluster is in.
  return new Set(tagged.map(({ vpc }) => vpc)).size === 1 ? tagged : [network.subnet(undefined)];
}

function groupsOf(network: Network, { members, entries }: LoadBalancer, title: string): Group[] {
  if (entries) {
    const all = { ipProtocol: '-1', ipRanges: [{ cidrIP: '0.0.0.0/0' }], ipv6Ranges: [{ cidrIPv6: '::/0' }] };
    const egress = entriesOf({ name: title, description: title, egressRules: [all] }, 'egress', String);
    return [groupOf({ id: `the group of ${title}` }, [...entries, ...egress], network)];
  }
  return [...new Set(members.flatMap(({ groups }) => groups))].map((name) => {
    const [found, namesake] = network.inventory
      .ofKind(securityGroup)
      .filter(({ spec }) => tagOf(spec, 'Name') === name);
    return network.group(found && !namesake ? found.id : name);
  });
}
