import { titleOf, type Resource } from '../analysis/inventory.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import { egressOnlyGateway } from '../ec2/routing/egress-only-gateway.ts';
import { internetGateway } from '../ec2/routing/internet-gateway.ts';
import { natGateway } from '../ec2/routing/nat-gateway.ts';
import { PUBLIC } from '../traffic/addresses.ts';
import { contains, union } from '../traffic/ranges.ts';
import { knowsBlocks, tableIdOf, unlessIgnoring, type Network, type Subnet, type Vpc } from './network.ts';
import { ECHO_REQUEST, ICMP, TCP, UDP } from './ports.ts';
import { LINKS, type TableRoute } from './tables.ts';
import { DIRECT, INDIRECT, TRANSLATED, type Party, type Placed, type Target, type Trace, type Way } from './trace.ts';

const THROUGH_NAT = union([...ICMP.IPv4, ...TCP, ...UDP]);
const THROUGH_ENDPOINT = union([...ECHO_REQUEST, ...TCP]);

/** Whether the internet can carry a packet to the party's address. A server in a VPC has such an address only in IPv6. */
function isOnInternet(trace: Trace, party: Party): boolean {
  const { family } = trace.path;
  return (!party.subnet || family === 'IPv6') && contains(PUBLIC[family], trace.valueOf(party.address));
}

export function routesOf(network: Network, { subnets }: Vpc): TableRoute[] {
  return [...new Set(subnets.map((subnet) => network.tableOf(subnet)))].flatMap((table) => table?.routes ?? []);
}

function needPublicAddress(trace: Trace, { publicAddress }: Party, who: string): void {
  if (trace.path.family === 'IPv6') return;
  const verb = { yes: 'has a', no: 'has no', unknown: 'may have a' }[publicAddress];
  trace.decide('host', publicAddress, () => `the ${who} ${verb} public address`);
}

export function leaveByGateway(
  trace: Trace,
  { id, type, decide }: Target & { type: 'internet' | 'egress-only' },
  from: Placed,
  to: Party,
): Way {
  const { inventory } = trace.network;
  const spec = type === 'internet' ? inventory.find(internetGateway, id)?.spec : undefined;
  const vpcId = spec ? (spec.vpc ?? '') : inventory.find(egressOnlyGateway, id)?.spec?.vpcID;
  if (!isOnInternet(trace, to)) {
    decide('no', ', which drops packets for private addresses');
    return DIRECT;
  }
  if (vpcId !== undefined && vpcId !== from.subnet.vpc.id) {
    decide('no', ', which is not attached to the VPC');
  } else if (type === 'egress-only' && (trace.leg === 'reply' || trace.path.family === 'IPv4')) {
    decide('no', ', which carries only IPv6 connections that start inside');
  } else {
    decide('yes');
  }
  if (trace.leg === 'request') needPublicAddress(trace, from, 'sender');
  return { ...INDIRECT, exit: type };
}

export function leaveByNat(trace: Trace, { id, decide }: Target, from: Placed, to: Party): Way {
  const { network } = trace;
  const resource = network.inventory.find(natGateway, id);
  const spec = resource?.spec;
  if (trace.leg === 'reply' || trace.path.family === 'IPv6') {
    decide('no', ', which carries only IPv4 connections that start behind it');
    return DIRECT;
  }
  decide(spec ? 'yes' : 'unknown', spec ? '' : ', which is not in Git');
  const explain = (): { text: string; resource?: Resource } => ({
    text: `${network.label(id)} carries tcp, udp and icmp`,
    resource,
  });
  trace.add({ check: 'gateway', sure: THROUGH_NAT, possible: THROUGH_NAT, explain });
  if (!spec) return TRANSLATED;
  if (spec.availabilityMode === 'regional') {
    if (isOnInternet(trace, to)) needGateway(trace, from.subnet);
    else trace.decide('route', 'unknown', () => `the route table of ${network.label(id)} is not in Git`, resource);
    return isOnInternet(trace, to) ? { ...INDIRECT, exit: 'nat' } : TRANSLATED;
  }
  const subnet = network.subnet(spec.subnetID, from.subnet.vpc.id);
  const address = { among: subnet.hosts.IPv4, what: `the address of ${network.label(id)}` };
  return {
    ...INDIRECT,
    nat: { isNat: true, subnet, address, publicAddress: spec.connectivityType === 'private' ? 'no' : 'yes' },
  };
}

export function toGatewayEndpoint(trace: Trace, { subnet }: Placed, endpoint: Resource<EndpointSpec>): Way {
  const { network } = trace;
  const title = titleOf(endpoint);
  const tables = endpoint.spec?.routeTableIDs ?? [];
  const own = tableIdOf(subnet);
  const isDeclared = unlessIgnoring(endpoint, 'routeTableIDs') && unlessIgnoring(subnet.resource, 'routeTables');
  const mayBeListed =
    (!subnet.vpc.id || subnet.vpc.id === endpoint.spec?.vpcID) &&
    (!isDeclared || (!own && tables.some((id) => !network.table(id))));
  if (isDeclared && own && tables.includes(own)) {
    const text = `${title} has a route in ${network.label(own)}, and carries tcp and echo requests`;
    trace.add({
      check: 'route',
      sure: THROUGH_ENDPOINT,
      possible: THROUGH_ENDPOINT,
      explain: () => ({ text, resource: endpoint }),
    });
  } else if (mayBeListed) {
    trace.decide(
      'route',
      'unknown',
      () => `whether ${title} has a route in the table of ${subnet.title} is not known`,
      endpoint,
    );
  } else {
    trace.decide(
      'route',
      'no',
      () => `${title} has no route in ${own ? network.label(own) : 'the main route table'}`,
      endpoint,
    );
  }
  return INDIRECT;
}

/** How a request from outside the VPCs gets to a subnet. */
export function enter(trace: Trace, from: Party, to: Party): void {
  const { subnet } = to;
  if (!subnet || from.endpoint) return trace.decide('route', 'no', () => 'a gateway endpoint serves only its own VPC');
  const link = linkTo(trace, subnet, from);
  if (link?.type === 'vpn') return trace.decide('gateway', 'yes', () => `it comes in through ${link.target}`);
  if (!link && isOnInternet(trace, from)) {
    needGateway(trace, subnet);
    returnThroughGateway(trace, to);
    return needPublicAddress(trace, to, 'receiver');
  }
  const vpc = trace.network.label(subnet.vpc.id) || 'the VPC';
  if (link || !trace.network.tableOf(subnet) || hasUnseenNeighbours(trace, subnet.vpc)) {
    return trace.decide('gateway', 'unknown', () => `how that range gets to ${vpc} is not in Git`);
  }
  return trace.decide('gateway', 'no', () => `nothing links ${vpc} to that range`);
}

/** Git does not say where a range outside lies, but a route back to it over a private link does. */
function linkTo(trace: Trace, subnet: Subnet, from: Party): TableRoute | undefined {
  const table = from.outside === 'cidr' ? trace.network.tableOf(subnet) : undefined;
  const back = table && trace.lookUp(table, from.address)?.route;
  if (!back || !LINKS.includes(back.type)) return undefined;
  return back.destination.endsWith('/0') && isOnInternet(trace, from) ? undefined : back;
}

function hasUnseenNeighbours({ network, path: { family } }: Trace, vpc: Vpc): boolean {
  const peers = vpc.peerings.flatMap(({ spec }) => [spec?.vpcID, spec?.peerVPCID]).map((id) => network.vpc(id));
  const isLink = ({ type, target }: TableRoute): boolean =>
    LINKS.includes(type) || (type === 'peering' && !vpc.peerings.some(({ id }) => id === target));
  return (
    vpc.attachments.length > 0 ||
    [vpc, ...peers].some((one) => !knowsBlocks(one, family)) ||
    routesOf(network, vpc).some(isLink)
  );
}

export function needGateway(trace: Trace, subnet: Subnet): void {
  const { network } = trace;
  const { vpc } = subnet;
  const title = network.label(vpc.id) || 'the VPC';
  // AWS takes a route only to a gateway that is attached, so a route tells of one that Git does not declare.
  const id =
    vpc.gateway?.id ??
    routesOf(network, vpc).find(
      ({ type, target }) => type === 'internet' && !network.inventory.find(internetGateway, target)?.spec,
    )?.target;
  if (id) return trace.decide('gateway', 'yes', () => `${network.label(id)} is attached to ${title}`, vpc.gateway);
  if (vpc.spec && network.tableOf(subnet))
    return trace.decide('gateway', 'no', () => `${title} has no internet gateway`);
  return trace.decide('gateway', 'unknown', () => `${title} may have an internet gateway that is not in Git`);
}

/** An internet gateway's own table can send what comes in to an appliance. */
export function returnThroughGateway(trace: Trace, to: Party): void {
  const gateway = to.subnet?.vpc.gateway;
  const [id] = gateway?.spec?.routeTables ?? [];
  if (!gateway || !id) return;
  const table = trace.network.table(id);
  if (table && trace.lookUp(table, to.address)?.route?.type === 'local') return;
  const text = (): string =>
    `${titleOf(gateway)} routes by ${trace.network.label(id)}, ${table ? 'to an appliance' : 'which is not in Git'}`;
  trace.decide('route', 'unknown', text, table?.resource ?? gateway);
}
