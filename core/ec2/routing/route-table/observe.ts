import type { Route as AwsRoute, RouteTable } from '@aws-sdk/client-ec2';
import { canonicalCidr } from '../../../cidr.ts';
import { fromAws } from '../../../schema/from-aws.ts';
import { targetOf } from './routes.ts';
import { canonicalRoute, isKeptByAws, routeField, type Route } from './schema.ts';

export interface RawRouteTable extends RouteTable {
  /** Subnets that are gone, though the table still lists their association. Read only for a delete. */
  vanishedSubnets?: string[];
}

export function routeFromAws(raw: AwsRoute): Route {
  const DestinationCidrBlock = raw.DestinationCidrBlock && canonicalCidr(raw.DestinationCidrBlock);
  const DestinationIpv6CidrBlock = raw.DestinationIpv6CidrBlock && canonicalCidr(raw.DestinationIpv6CidrBlock);
  return canonicalRoute(fromAws(routeField, { ...raw, DestinationCidrBlock, DestinationIpv6CidrBlock }));
}

export function isPropagated({ Origin }: AwsRoute): boolean {
  return Origin === 'EnableVgwRoutePropagation' || Origin === 'Advertisement';
}

/** The routes that a spec answers for. */
export function staticRoutesOf({ Routes = [] }: RouteTable): Route[] {
  return Routes.filter((raw) => !isPropagated(raw))
    .map(routeFromAws)
    .filter((route) => !isKeptByAws(route) && targetOf(route) !== '');
}
