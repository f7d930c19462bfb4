import type { ReservationSpec } from '../ec2/compute/capacity-reservation.ts';
import type { InstanceSpec } from '../ec2/compute/instance/schema.ts';
import type { EndpointSpec } from '../ec2/connectivity/endpoint.ts';
import type { NatGatewaySpec } from '../ec2/routing/nat-gateway.ts';
import type { RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import { byKind, createsResource, linksOf, type Link, type Member } from './declared.ts';

/** Only of a resource that its object makes does an unset field tell the value. */
function isMade({ target }: Link): boolean {
  const { directives, spec } = target.declared;
  return spec !== undefined && createsResource(directives) && directives.ignoredFields.length === 0;
}

/** References to a sort of target that cannot do what is asked of it. */
export const checkCapabilities = byKind({
  RouteTable: (table: Member<RouteTableSpec>) =>
    linksOf<EndpointSpec>(table, 'vpcEndpointRef')
      .filter((link) => isMade(link) && link.target.spec.vpcEndpointType !== 'GatewayLoadBalancer')
      .map(({ path, target }) => ({
        path,
        message: `${target.title} is not of the type GatewayLoadBalancer, so no route can lead to it`,
        fix: 'for a gateway endpoint, list the table in its routeTableRefs',
      })),

  FlowLog: (flowLog: Member) =>
    linksOf<NatGatewaySpec>(flowLog, 'natGatewayRef')
      .filter((link) => isMade(link) && link.target.spec.availabilityMode !== 'regional')
      .map(({ path, target }) => ({
        path,
        message: `${target.title} is zonal, and only a regional one has flow logs`,
        fix: 'log its subnet',
      })),

  Instance(instance: Member<InstanceSpec>) {
    const { instanceType } = instance.spec;
    return linksOf<ReservationSpec>(instance, 'capacityReservationRef')
      .filter(({ target }) => instanceType && (target.spec.instanceType ?? instanceType) !== instanceType)
      .map(({ path, target }) => ({
        path,
        message: `${target.title} holds ${target.spec.instanceType}, and this Instance is ${instanceType}`,
      }));
  },
});
