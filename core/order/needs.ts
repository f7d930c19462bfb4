import type { InstanceSpec } from '../ec2/compute/instance/schema.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { InternetGatewaySpec } from '../ec2/routing/internet-gateway.ts';
import type { NatGatewaySpec } from '../ec2/routing/nat-gateway.ts';
import type { RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import type { TransitAttachmentSpec } from '../ec2/routing/transit-attachment.ts';
import { groupedBy } from '../values.ts';
import { listedBy } from './attachments.ts';
import { indexed, vpcOf, type Peer, type Peers } from './peers.ts';

// What AWS needs of another object though no reference names that object. Specs have their references resolved.

export interface Need {
  /** What the object that meets the need provides. */
  link: string;
  /** The value in the spec that cannot be used until then. */
  value: string;
}

/** The kinds that can meet the needs of each kind. */
export const PROVIDER_KINDS: Readonly<Record<string, readonly string[]>> = {
  NATGateway: ['InternetGateway'],
  RouteTable: ['TransitGatewayVPCAttachment'],
  VPCEndpoint: ['VPCEndpoint'],
  Instance: ['NetworkACL', 'DHCPOptions'],
};

export function requiredBy(kind: string, spec: object, vpcOfSubnet: (id: string) => string | undefined): Need[] {
  switch (kind) {
    case 'NATGateway': {
      const { connectivityType, subnetID, vpcID = '' } = spec as NatGatewaySpec;
      const vpc = subnetID ? vpcOfSubnet(subnetID) : vpcID;
      return connectivityType === 'private' || !vpc ? [] : [{ link: `internet for ${vpc}`, value: subnetID ?? vpc }];
    }
    case 'RouteTable': {
      const { vpcID, routes = [] } = spec as RouteTableSpec;
      const gateways = new Set(routes.flatMap(({ transitGatewayID }) => transitGatewayID ?? []));
      return [...gateways].map((gateway) => ({ link: `${gateway} attached to ${vpcID}`, value: gateway }));
    }
    case 'VPCEndpoint': {
      // Private DNS for S3 serves only callers from outside by default, and leaves the VPC to a gateway endpoint.
      const { vpcEndpointType, privateDNSEnabled, dnsOptions, serviceName = '', vpcID } = spec as EndpointSpec;
      const isInboundOnly = privateDNSEnabled && dnsOptions?.privateDNSOnlyForInboundResolverEndpoint !== false;
      const needsGateway = vpcEndpointType === 'Interface' && isInboundOnly && serviceName.endsWith('.s3');
      return needsGateway ? [{ link: `${serviceName} gateway in ${vpcID}`, value: serviceName }] : [];
    }
    case 'Instance': {
      // Launched earlier, it would start under the default ACL, and keep the default name servers for its first lease.
      const { subnetID } = spec as InstanceSpec;
      const links = subnetID ? [`NetworkACL of ${subnetID}`, `DHCPOptions of ${vpcOfSubnet(subnetID)}`] : [];
      return links.map((link) => ({ link, value: subnetID as string }));
    }
    default:
      return [];
  }
}

export function providedBy(kind: string, spec: object): string[] {
  switch (kind) {
    case 'InternetGateway':
      return [`internet for ${(spec as InternetGatewaySpec).vpc}`];
    case 'TransitGatewayVPCAttachment': {
      const { transitGatewayID, vpcID } = spec as TransitAttachmentSpec;
      return [`${transitGatewayID} attached to ${vpcID}`];
    }
    case 'VPCEndpoint': {
      const { vpcEndpointType = 'Gateway', serviceName, vpcID } = spec as EndpointSpec;
      return vpcEndpointType === 'Gateway' ? [`${serviceName} gateway in ${vpcID}`] : [];
    }
    default:
      return listedBy(kind, spec).map((id) => `${kind} of ${id}`);
  }
}

/** What the object needs of the peers, each with those that can meet it. */
export function needsAmong(kind: string, spec: object, peers: Peers): (Need & { providers: Peer[] })[] {
  const needs = requiredBy(kind, spec, (id) => {
    const subnet = peers.find<object>('Subnet', id);
    return subnet && vpcOf(subnet);
  });
  if (needs.length === 0) return [];
  const offers = indexed(peers, `offered to ${kind}`, () => {
    const candidates = (PROVIDER_KINDS[kind] ?? []).flatMap((one) => peers.ofKind<object>(one));
    const links = candidates.flatMap((peer) =>
      (peer.wanted ? providedBy(peer.name.kind, peer.wanted) : []).map((link) => ({ link, peer })),
    );
    return groupedBy(links, ({ link }) => link);
  });
  return needs.map((need) => ({ ...need, providers: offers.get(need.link)?.map(({ peer }) => peer) ?? [] }));
}
