import { hostCidr, overlaps, parseCidr } from '../cidr.ts';
import type { InstanceSpec } from '../ec2/compute/instance/schema.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { PrefixListSpec } from '../ec2/prefix-list/schema.ts';
import type { Route, RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import type { TransitAttachmentSpec } from '../ec2/routing/transit-attachment.ts';
import type { SubnetSpec } from '../ec2/subnet/schema.ts';
import type { VpcSpec } from '../ec2/vpc/schema.ts';
import { listed } from '../values.ts';
import { byKind, createsResource, linksOf, type Member, type Misfit } from './declared.ts';

function within(inner: string, outer: string): boolean {
  const [part, whole] = [parseCidr(inner), parseCidr(outer)];
  return !!part && part.family === whole?.family && whole.first <= part.first && part.last <= whole.last;
}

/** An unset IPv6 field leaves AWS's blocks alone, so only a resource that the object makes is sure to have none. */
function lacks<Spec>({ declared, spec }: Member<Spec>, ...fields: (keyof Spec & string)[]): boolean {
  const { directives } = declared;
  return (
    createsResource(directives) && fields.every((field) => !spec[field] && !directives.ignoredFields.includes(field))
  );
}

function subnetInVpc(subnet: Member<SubnetSpec>): Misfit[] {
  const { cidrBlock, ipv6CIDRBlock } = subnet.spec;
  return linksOf<VpcSpec>(subnet, 'vpcRef').flatMap(({ target: vpc }) => {
    const { cidrBlocks = [] } = vpc.spec;
    const misfits: Misfit[] = [];
    if (cidrBlock && cidrBlocks.length > 0 && !cidrBlocks.some((block) => within(cidrBlock, block))) {
      const message = `${cidrBlock} is outside ${vpc.title}, which has ${listed(cidrBlocks)}`;
      misfits.push({
        path: ['spec', 'cidrBlock'],
        message,
        fix: 'choose a range inside it, or add a block to the VPC',
      });
    }
    if (!ipv6CIDRBlock || !lacks(vpc, 'amazonProvidedIPv6CIDRBlock')) return misfits;
    const path = ['spec', 'ipv6CIDRBlock'];
    if (lacks(vpc, 'ipv6Pool', 'ipv6IPAMPoolID')) {
      // A block from a pool may have been associated later, and the pool fields of a VPC are fixed.
      const fix = 'set its amazonProvidedIPv6CIDRBlock, unless it was given a block in AWS';
      misfits.push({ severity: 'warning', path, message: `${vpc.title} declares no IPv6 block`, fix });
    } else if (vpc.spec.ipv6CIDRBlock && !within(ipv6CIDRBlock, vpc.spec.ipv6CIDRBlock)) {
      // A spec can name only the first of a VPC's own IPv6 blocks.
      const message = `${ipv6CIDRBlock} is outside ${vpc.title}, which declares ${vpc.spec.ipv6CIDRBlock}`;
      misfits.push({ severity: 'warning', path, message });
    }
    return misfits;
  });
}

function peersApart(peering: Member): Misfit[] {
  const [own] = linksOf<VpcSpec>(peering, 'vpcRef');
  return linksOf<VpcSpec>(peering, 'peerVPCRef').flatMap(({ path, target: peer }) =>
    (own?.target.spec.cidrBlocks ?? []).flatMap((block) =>
      (peer.spec.cidrBlocks ?? [])
        .filter((other) => overlaps(block, other))
        .map((other) => ({
          path,
          message: `${other} of ${peer.title} overlaps ${block} of ${own?.target.title}, so they cannot be peered`,
        })),
    ),
  );
}

/** Inside its own VPC, a route may lead only to an interface, an instance, a NAT gateway or an endpoint. */
function leavesVpc(route: Route): boolean {
  const toGateway = route.gatewayRef ?? route.gatewayID;
  const toNetwork = route.transitGatewayRef ?? route.transitGatewayID;
  return Boolean(toGateway ?? toNetwork ?? route.vpcPeeringConnectionRef ?? route.vpcPeeringConnectionID);
}

function routesFit(table: Member<RouteTableSpec>): Misfit[] {
  const { routes = [] } = table.spec;
  const inward = linksOf<VpcSpec>(table, 'vpcRef').flatMap(({ target: vpc }) =>
    routes
      .flatMap((route) => (leavesVpc(route) && route.destinationCIDRBlock) || [])
      .filter((destination) => vpc.spec.cidrBlocks?.some((block) => within(destination, block)))
      .map((destination) => ({
        path: ['spec', 'routes'],
        message: `${destination} is inside ${vpc.title}, so it cannot be routed to a gateway or a peer`,
      })),
  );
  const ofIPv4 = linksOf<PrefixListSpec>(table, 'destinationPrefixListRef')
    .filter(({ path, target }) => {
      const route = routes[Number(path[2])];
      return (
        target.spec.addressFamily === 'IPv4' &&
        (route?.egressOnlyInternetGatewayRef ?? route?.egressOnlyInternetGatewayID)
      );
    })
    .map(({ path, target }) => ({
      path,
      message: `${target.title} is IPv4, and an egress-only gateway carries only IPv6`,
    }));
  return [...inward, ...ofIPv4];
}

function subnetsHave(member: Member, needs: { ipv4: boolean; ipv6: boolean }): Misfit[] {
  return linksOf<SubnetSpec>(member, 'subnetRefs').flatMap(({ path, target }) => {
    const lacking = (family: string): Misfit => ({
      path,
      message: `${target.title} has no ${family} block, which this ${member.kind} needs`,
      fix: family === 'IPv6' ? 'set its ipv6CIDRBlock' : 'name a subnet that is not ipv6Native',
    });
    return [
      ...(needs.ipv4 && target.spec.ipv6Native ? [lacking('IPv4')] : []),
      ...(needs.ipv6 && lacks(target, 'ipv6CIDRBlock') ? [lacking('IPv6')] : []),
    ];
  });
}

/** AWS keeps the first four addresses of a subnet, and the last. */
function addressInSubnet(instance: Member<InstanceSpec>): Misfit[] {
  const { privateIPAddress: address = '' } = instance.spec;
  const host = parseCidr(hostCidr(address));
  const subnet = linksOf<SubnetSpec>(instance, 'subnetRef').find(({ path }) => path.length === 2)?.target;
  const block = parseCidr(subnet?.spec.cidrBlock ?? '');
  if (!host || !block || (host.first >= block.first + 4n && host.first < block.last)) return [];
  const message = `${address} is not a usable address of ${subnet?.title}, which has ${block.text}`;
  return [
    { path: ['spec', 'privateIPAddress'], message, fix: 'choose one inside it, but not the first four or the last' },
  ];
}

export const checkAddresses = byKind({
  Subnet: subnetInVpc,
  VPCPeeringConnection: peersApart,
  RouteTable: routesFit,
  Instance: addressInSubnet,
  VPCEndpoint(endpoint: Member<EndpointSpec>) {
    const type = endpoint.spec.ipAddressType;
    return subnetsHave(endpoint, {
      ipv4: type === 'ipv4' || type === 'dualstack',
      ipv6: type === 'ipv6' || type === 'dualstack',
    });
  },
  TransitGatewayVPCAttachment: (attachment: Member<TransitAttachmentSpec>) =>
    subnetsHave(attachment, { ipv4: true, ipv6: attachment.spec.options?.ipv6Support === 'enable' }),
});
