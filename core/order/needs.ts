import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { InternetGatewaySpec } from '../ec2/routing/internet-gateway.ts';
import type { NatGatewaySpec } from '../ec2/routing/nat-gateway.ts';
import type { RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import type { TransitAttachmentSpec } from '../ec2/routing/transit-attachment.ts';

// What AWS needs of another object though no reference names that object. Specs have their references resolved.

export interface Need {
  /** What the object that meets the need provides. */
  link: string;
  /** The value in the spec that cannot be used until then. */
  value: string;
}

/** The kind that can meet the needs of each kind. */
export const PROVIDER_KIND: Readonly<Record<string, string>> = {
  NATGateway: 'InternetGateway',
  RouteTable: 'TransitGatewayVPCAttachment',
  VPCEndpoint: 'VPCEndpoint',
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
      const { vpcEndpointType, privateDNSEnabled, serviceName = '', vpcID } = spec as EndpointSpec;
      const needsGateway = vpcEndpointType === 'Interface' && privateDNSEnabled && serviceName.endsWith('.s3');
      return needsGateway ? [{ link: `${serviceName} gateway in ${vpcID}`, value: serviceName }] : [];
    }
    default:
      return [];
  }
}

export function providedBy(kind: string, spec: object): string | undefined {
  switch (kind) {
    case 'InternetGateway':
      return `internet for ${(spec as InternetGatewaySpec).vpc}`;
    case 'TransitGatewayVPCAttachment': {
      const { transitGatewayID, vpcID } = spec as TransitAttachmentSpec;
      return `${transitGatewayID} attached to ${vpcID}`;
    }
    case 'VPCEndpoint': {
      const { vpcEndpointType = 'Gateway', serviceName, vpcID } = spec as EndpointSpec;
      return vpcEndpointType === 'Gateway' ? `${serviceName} gateway in ${vpcID}` : undefined;
    }
    default:
      return undefined;
  }
}
