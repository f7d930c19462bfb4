import type { Resource } from '../analysis/inventory.ts';
import type { Family } from '../cidr.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { GroupSpec } from '../ec2/security-group/schema.ts';
import { addressesOf, ALL_OF, PUBLIC } from '../traffic/addresses.ts';
import { intersect, overlap, subtract, union, type Ranges } from '../traffic/ranges.ts';
import type { Group, GroupRule } from './groups.ts';
import type { Network, Subnet } from './network.ts';
import type { Answer, Hop } from './path.ts';
import type { ClientPorts } from './ports.ts';

/** One place where an end can be. */
export interface Placement {
  /** Undefined outside the VPCs. */
  subnet?: Subnet;
  outside?: 'internet' | 'cidr';
  /** The gateway endpoint that it is the service of. */
  endpoint?: Resource<EndpointSpec>;
  /** It stands for each of these addresses, or with no subnet in Git for one of them. */
  addresses: Record<Family, Ranges>;
  /** Undefined when groups are left aside. */
  groups?: readonly Group[];
  /** Whether a rule that names a group matches it. By default, those that name one of `groups` do. */
  isMember?: (group: string) => Answer;
  publicAddress: Answer;
  /** Others can connect to its public address, so a path may go round by the internet. */
  published?: boolean;
  clientPorts?: ClientPorts;
  /** What it can open, and accept, whatever the network allows. */
  opens?: Hop;
  accepts?: Hop;
  /** A rule that its controller may add to the groups of what it connects to. */
  addsRule?: GroupRule;
}

/** A client or a server, as a test or a reviewer names it. */
export interface End {
  title: string;
  resource?: Resource<unknown>;
  placements: Placement[];
}

/** A workload as a test declares it, with ids for names. */
export interface Host {
  name: string;
  subnets: string[];
  securityGroups?: string[];
  address?: string;
  publicAddress?: boolean;
}

function byFamily(addresses: Ranges): Record<Family, Ranges> {
  return { IPv4: intersect(addresses, ALL_OF.IPv4), IPv6: intersect(addresses, ALL_OF.IPv6) };
}

/** Any host in a subnet. `publicAddress` is the answer for a subnet that hands none out. */
export function anywhereIn(subnet: Subnet, publicAddress: Answer): Placement {
  const unlessGiven = !subnet.spec && publicAddress === 'no' ? 'unknown' : publicAddress;
  return { subnet, addresses: subnet.hosts, publicAddress: subnet.spec?.mapPublicIPOnLaunch ? 'yes' : unlessGiven };
}

/** The subnet's addresses, of which one family is narrowed to an address that is known. */
export function withAddress({ hosts }: Subnet, address: string | undefined): Record<Family, Ranges> {
  if (!address) return hosts;
  return address.includes(':')
    ? { ...hosts, IPv6: addressesOf([`${address}/128`]) }
    : { ...hosts, IPv4: addressesOf([`${address}/32`]) };
}

export function internetEnd(network: Network): End {
  return {
    title: 'the internet',
    placements: [{ outside: 'internet', addresses: network.internet, publicAddress: 'yes' }],
  };
}

export function subnetEnd(subnet: Subnet, publicAddress: Answer): End {
  return { title: subnet.title, resource: subnet.resource, placements: [anywhereIn(subnet, publicAddress)] };
}

/** A member of the group, in any subnet of its VPC. `unsaid` tells whether it has what Git leaves open. */
export function groupEnd(network: Network, resource: Resource<GroupSpec>, unsaid: Answer): End {
  const group = network.group(resource.id);
  const { id, spec, subnets } = network.vpc(resource.spec?.vpcID);
  // A VPC that is not in Git has subnets that are not either, and one member there is enough to be reached.
  const hasOthers = subnets.length === 0 || (!spec && unsaid !== 'no');
  const places = hasOthers ? [...subnets, network.subnet(undefined, id)] : subnets;
  const groups = [group];
  return {
    title: group.title,
    resource,
    placements: places.map((subnet) => ({ ...anywhereIn(subnet, unsaid), groups })),
  };
}

export function hostEnd(network: Network, host: Host): End {
  const groups = host.securityGroups?.map((id) => network.group(id));
  const placements = host.subnets.map((id): Placement => {
    const subnet = network.subnet(id);
    const published = host.publicAddress ?? subnet.spec?.mapPublicIPOnLaunch ?? false;
    const isTold = host.publicAddress !== undefined || subnet.spec !== undefined;
    return {
      subnet,
      addresses: withAddress(subnet, host.address),
      groups,
      publicAddress: published ? 'yes' : isTold ? 'no' : 'unknown',
      published,
    };
  });
  return { title: host.name, placements };
}

/** Any host in the part of each subnet that the CIDR covers, and its addresses outside the VPCs. */
export function cidrEnd(network: Network, cidr: string, publicAddress: Answer): End {
  const addresses = addressesOf([cidr]);
  const vpcs = network.vpcs.filter((vpc) => overlap(vpc.addresses, addresses));
  const inside = vpcs.flatMap(({ id, subnets }) => {
    const covered = subnets.filter(({ hosts }) => overlap(addresses, [...hosts.IPv4, ...hosts.IPv6]));
    return (covered.length > 0 ? covered : [network.subnet(undefined, id)]).map((subnet) => ({
      ...anywhereIn(subnet, publicAddress),
      addresses: byFamily(intersect(addresses, [...subnet.hosts.IPv4, ...subnet.hosts.IPv6])),
    }));
  });
  const rest = subtract(addresses, union(vpcs.flatMap((vpc) => vpc.addresses)));
  const everyPublic = [...PUBLIC.IPv4, ...PUBLIC.IPv6];
  const outside = [intersect(rest, everyPublic), subtract(rest, everyPublic)]
    .filter((part) => part.length > 0)
    .map((part): Placement => ({ outside: 'cidr', addresses: byFamily(part), publicAddress: 'yes' }));
  return { title: cidr, placements: [...inside, ...outside] };
}
