import { cidrField } from '../../../cidr.ts';
import type { Reporter } from '../../../problems.ts';
import * as s from '../../../schema/schema.ts';
import { tagsField } from '../../../tags.ts';
import { compact, sameValue, stableJson, type Path } from '../../../values.ts';
import { setOrAbsent } from '../../difference.ts';
import {
  EGRESS_ONLY_GATEWAY,
  idField,
  INSTANCE,
  INTERNET_GATEWAY,
  inVpc,
  NAT_GATEWAY,
  PEERING_CONNECTION,
  PREFIX_LIST,
  TRANSIT_GATEWAY,
  VPC_ENDPOINT,
} from '../../fields.ts';

const addition = true;

const destinationFields = {
  destinationCIDRBlock: cidrField('IPv4'),
  destinationIPv6CIDRBlock: cidrField('IPv6'),
  destinationPrefixListID: idField('pl'),
  destinationPrefixListRef: s.reference(PREFIX_LIST, 'destinationPrefixListID', { addition }),
};

const targetFields = {
  gatewayID: s.string({
    description: 'An internet gateway or a virtual private gateway.',
    // AWS takes other ids here, but reads them back in their own fields.
    pattern: { regex: /^(local|VpcLattice|(igw|vgw|vpce)-[\da-z]+)$/, means: 'an id that starts with igw- or vgw-' },
  }),
  gatewayRef: s.reference(INTERNET_GATEWAY, 'gatewayID'),
  natGatewayID: idField('nat'),
  natGatewayRef: s.reference(NAT_GATEWAY, 'natGatewayID'),
  egressOnlyInternetGatewayID: idField('eigw'),
  egressOnlyInternetGatewayRef: s.reference(EGRESS_ONLY_GATEWAY, 'egressOnlyInternetGatewayID', { addition }),
  transitGatewayID: idField('tgw'),
  transitGatewayRef: s.reference(TRANSIT_GATEWAY, 'transitGatewayID'),
  vpcPeeringConnectionID: idField('pcx'),
  vpcPeeringConnectionRef: s.reference(PEERING_CONNECTION, 'vpcPeeringConnectionID'),
  vpcEndpointID: idField('vpce', { description: 'A Gateway Load Balancer endpoint.' }),
  vpcEndpointRef: s.reference(VPC_ENDPOINT, 'vpcEndpointID'),
  networkInterfaceID: idField('eni'),
  instanceID: idField('i'),
  instanceRef: s.reference(INSTANCE, 'instanceID', { addition }),
  carrierGatewayID: idField('cagw'),
  localGatewayID: idField('lgw'),
  coreNetworkARN: s.string({ minLength: 1 }),
};

export const routeField = s.object({ ...destinationFields, ...targetFields });

export const routeTableSpec = s.object({
  ...inVpc,
  routes: s.set(routeField, {
    maxItems: 1100,
    description: 'Each has one destination and one target. Local, propagated and endpoint routes are left alone.',
  }),
  tags: tagsField,
});

export type Route = s.Infer<typeof routeField>;
export type RouteTableSpec = s.Infer<typeof routeTableSpec>;

const texts = (...names: string[]): Record<string, s.Schema> =>
  Object.fromEntries(names.map((name) => [name, s.string()]));
const plainFields = Object.keys(routeField.fields).filter((name) => !/Ref$|^vpcEndpoint/.test(name));

export const routeTableStatus = s.object({
  ...texts('routeTableID', 'ownerID'),
  associations: s.set(
    s.object({
      ...texts('routeTableAssociationID', 'routeTableID', 'subnetID', 'gatewayID'),
      main: s.boolean(),
      associationState: s.object(texts('state', 'statusMessage')),
    }),
  ),
  propagatingVGWs: s.set(s.object(texts('gatewayID'))),
  routeStatuses: s.set(s.object(texts(...plainFields, 'instanceOwnerID', 'origin', 'state')), { awsName: 'Routes' }),
});

/** Whether AWS itself adds and removes such a route: a local one, VPC Lattice's, or a gateway endpoint's. */
export function isKeptByAws(route: Route): boolean {
  const toEndpoint = route.vpcEndpointID ?? route.vpcEndpointRef;
  const toList = route.destinationPrefixListID ?? route.destinationPrefixListRef;
  return route.gatewayID === 'local' || route.gatewayID === 'VpcLattice' || Boolean(toEndpoint && toList);
}

/** AWS reads an endpoint back as a gateway, and an interface together with its instance. */
export function canonicalRoute(route: Route): Route {
  const isEndpoint = route.gatewayID?.startsWith('vpce-');
  return compact({
    ...route,
    ...(isEndpoint && { gatewayID: undefined, vpcEndpointID: route.gatewayID }),
    ...(route.networkInterfaceID && { instanceID: undefined }),
  });
}

export function canonicalRouteTable(spec: RouteTableSpec, report: Reporter): RouteTableSpec {
  const byDestination = new Map<string, Route>();
  for (const [index, written] of (spec.routes ?? []).entries()) {
    const path = ['spec', 'routes', index];
    const route = canonicalRoute(written);
    if (isKeptByAws(route)) {
      const fix = 'remove it, and list the table in the routeTableRefs of the VPCEndpoint';
      if (!route.gatewayID) report.warn(path, 'is a route that a gateway endpoint adds by itself', fix);
      continue;
    }
    if (written.instanceID && written.networkInterfaceID) {
      report.warn([...path, 'instanceID'], 'has no effect beside networkInterfaceID', 'remove one of them');
    }
    checkExactlyOne('destination', destinationFields, route, { path, report });
    checkExactlyOne('target', targetFields, route, { path, report });
    const { destinationCIDRBlock, destinationIPv6CIDRBlock, destinationPrefixListRef, destinationPrefixListID } = route;
    const key = stableJson(
      destinationCIDRBlock ?? destinationIPv6CIDRBlock ?? destinationPrefixListRef ?? destinationPrefixListID ?? index,
    );
    if (!sameValue(byDestination.get(key) ?? route, route)) {
      report.error(path, `is a second route to ${key}`, 'keep one');
    }
    byDestination.set(key, route);
  }
  return compact({ ...spec, routes: setOrAbsent([...byDestination.values()]) });
}

function checkExactlyOne(
  noun: string,
  fields: Record<string, s.Schema>,
  route: Route,
  { path, report }: { path: Path; report: Reporter },
): void {
  const given = Object.entries(fields).filter(([name]) => name in route);
  const distinct = new Set(given.map(([name, field]) => s.referenceIn(field)?.fills ?? name));
  if (distinct.size === 0) report.error(path, `has no ${noun}`, `set one of ${Object.keys(fields).join(', ')}`);
  if (distinct.size > 1) {
    report.error(path, `has more than one ${noun}`, `keep one of ${given.map(([name]) => name).join(', ')}`);
  }
}
