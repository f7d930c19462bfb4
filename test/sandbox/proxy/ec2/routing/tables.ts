import { contains, parseCidr } from '../../cidr.ts';
import { fail } from '../../errors.ts';
import type { Context, Module } from '../../model.ts';
import { existing, kindOfId, prefixOf, select, type Kind } from '../kinds.ts';
import { allLists } from '../prefix-list-store.ts';
import { subnetKind } from '../subnets.ts';
import { vpcOf } from '../vpcs.ts';
import { internetGatewayKind } from './gateways.ts';
import { attachmentKind } from './transit.ts';

// moto keeps each table and its local routes. The proxy holds the other routes and the associations.
const routeStore = () => new Map<string, any[]>();
const associationStore = () => new Map<string, any>();
const endpointUse = () => ({ seen: false });

const DESTINATIONS = ['DestinationCidrBlock', 'DestinationIpv6CidrBlock', 'DestinationPrefixListId'];
const destinationOf = (route) => DESTINATIONS.map((member) => route[member]).find(Boolean);
const storedRoutes = (context: Context, id: string) => context.state(routeStore).get(id) ?? [];
const associated = { State: 'associated' };

async function endpointRoutes(context: Context) {
  if (!context.state(endpointUse).seen) return [];
  const { VpcEndpoints = [] } = await context.call('DescribeVpcEndpoints');
  const lists = [...allLists(context).values()];
  return VpcEndpoints.filter(({ State }) => /^(available|pending)$/i.test(State)).flatMap((endpoint) =>
    (endpoint.RouteTableIds ?? []).map((table) => ({
      table,
      DestinationPrefixListId: lists.find((list) => list.PrefixListName === endpoint.ServiceName)?.PrefixListId,
      GatewayId: endpoint.VpcEndpointId,
      Origin: 'CreateRoute',
      State: 'active',
    })),
  );
}

async function load(context: Context) {
  const [{ RouteTables = [] }, ofEndpoints] = await Promise.all([
    context.moto('DescribeRouteTables'),
    endpointRoutes(context),
  ]);
  return RouteTables.map(({ Routes = [], Associations = [], ...table }) => {
    const stored = storedRoutes(context, table.RouteTableId);
    const isRedirected = (local) => stored.some((route) => destinationOf(route) === destinationOf(local));
    return {
      ...table,
      Routes: [
        ...Routes.filter((route) => route.GatewayId === 'local' && !isRedirected(route)),
        ...stored,
        ...ofEndpoints.filter((each) => each.table === table.RouteTableId).map(({ table: _table, ...route }) => route),
      ],
      Associations: [
        ...Associations.filter(({ Main }) => Main),
        ...[...context.state(associationStore).values()].filter((each) => each.RouteTableId === table.RouteTableId),
      ],
    };
  });
}

const ofRoutes = (member: string) => (table) => table.Routes.map((route) => route[member]);
const ofAssociations = (member: string) => (table) => table.Associations.map((each) => each[member]);

const tableKind: Kind = {
  resourceType: 'route-table',
  idPrefix: 'rtb',
  id: 'RouteTableId',
  notFound: 'InvalidRouteTableID.NotFound',
  describe: { operation: 'DescribeRouteTables', ids: 'RouteTableIds', list: 'RouteTables', pageSizes: [5, 100] },
  create: { operation: 'CreateRouteTable', result: 'RouteTable' },
  idFilter: 'route-table-id',
  filters: {
    'association.gateway-id': ofAssociations('GatewayId'),
    'association.main': ofAssociations('Main'),
    'association.subnet-id': ofAssociations('SubnetId'),
    'route.destination-prefix-list-id': ofRoutes('DestinationPrefixListId'),
    'route.gateway-id': ofRoutes('GatewayId'),
    'route.nat-gateway-id': ofRoutes('NatGatewayId'),
    'vpc-id': (table) => table.VpcId,
  },
  load,
  changedBy: /^(DisassociateRouteTable|ReplaceRouteTableAssociation)$/,
};

function destinationIn(input: any) {
  const [member, ...others] = DESTINATIONS.filter((name) => input[name]);
  if (!member || others.length > 0) fail('InvalidParameterCombination', 'A route has exactly one destination');
  if (member === 'DestinationPrefixListId') return { [member]: input[member] };
  return { [member]: parseCidr(input[member])?.network ?? fail('InvalidParameterValue', `${member} is not a CIDR`) };
}

async function checkAttached(context: Context, gateway: string, vpcId: string) {
  const matches = (each) => each.TransitGatewayId === gateway && each.VpcId === vpcId;
  const attachments = [...(await select(context.at(), attachmentKind, { matches })).values()];
  if (!attachments.some(({ State }) => State === 'available' || State === 'modifying')) {
    fail('InvalidTransitGatewayID.NotFound', `The transitGateway ID '${gateway}' does not exist.`);
  }
}

const networkOf = ({ Attachments, VpcId }) => (Attachments ? (Attachments[0]?.VpcId ?? 'none') : VpcId);

/** The target as AWS reads it back. */
async function targetIn(context: Context, input: any, table: any) {
  const members = Object.keys(input).filter((name) => input[name] && !/^(Destination|RouteTableId)/.test(name));
  if (members.length !== 1) fail('InvalidParameterCombination', 'A route has exactly one target');
  const [member] = members;
  const id = input[member];
  const kind = kindOfId(context, id);
  const target = kind && (await existing(context, kind, id));
  if (/^(failed|delet)/i.test(target?.State)) fail(kind.notFound, `The ID '${id}' does not exist`);
  if (member === 'TransitGatewayId') await checkAttached(context, id, table.VpcId);
  const vpcId = target && networkOf(target);
  if (vpcId && vpcId !== table.VpcId) {
    fail('InvalidParameterValue', `route table ${table.RouteTableId} and ${id} belong to different networks`);
  }
  if (member === 'InstanceId')
    return { InstanceId: id, NetworkInterfaceId: target?.NetworkInterfaces[0].NetworkInterfaceId };
  return { [member === 'VpcEndpointId' ? 'GatewayId' : member]: id };
}

async function locate(context: Context, input: any) {
  const table = await existing(context, tableKind, input.RouteTableId);
  const destination = destinationIn(input);
  const isThere = (route) => destinationOf(route) === destinationOf(destination) && !/Propagation/.test(route.Origin);
  const present = table.Routes.find(isThere);
  if (present?.DestinationPrefixListId && present.GatewayId?.startsWith('vpce-')) {
    fail('InvalidParameterValue', 'The route of a VPC endpoint cannot be changed');
  }
  const others = storedRoutes(context, table.RouteTableId).filter((route) => !isThere(route));
  const store = (...routes: any[]) => void context.state(routeStore).set(table.RouteTableId, [...others, ...routes]);
  return { table, destination, present, others, store };
}

function associate(context: Context, RouteTableId: string, user: object) {
  const AssociationId = `rtbassoc-0${context.hex(16)}`;
  const association = { ...user, RouteTableId, Main: false, AssociationState: associated };
  context.state(associationStore).set(AssociationId, { ...association, RouteTableAssociationId: AssociationId });
  return AssociationId;
}

const associationsWith = (context: Context, id: string) =>
  [...context.state(associationStore).values()].filter((each) => (each.SubnetId ?? each.GatewayId) === id);

const associationNamed = (context: Context, id: string) =>
  context.state(associationStore).get(id) ??
  fail('InvalidAssociationID.NotFound', `The association ID '${id}' does not exist`);

/** Routes outlive their target, and then drop their traffic. */
function setRouteState(context: Context, target: string, State: string, applies = (_table: string) => true) {
  for (const [id, routes] of context.state(routeStore)) {
    const mark = (route) => (applies(id) && Object.values(route).includes(target) ? { ...route, State } : route);
    context.state(routeStore).set(id, routes.map(mark));
  }
}

const blackholing = (member: string) => async (input, context: Context, next) => {
  const output = await next(input);
  setRouteState(context, input[member], 'blackhole');
  return output;
};

/** Plays a virtual private gateway that propagates a route. */
export function propagateRoute(context: Context, table: string, DestinationCidrBlock: string, GatewayId: string) {
  const route = { DestinationCidrBlock, GatewayId, Origin: 'EnableVgwRoutePropagation', State: 'active' };
  context.state(routeStore).set(table, [...storedRoutes(context, table), route]);
}

export const routeTables: Module = {
  service: 'ec2',
  kinds: [tableKind],
  holders(id, context) {
    if (prefixOf(id) !== 'pl') return [];
    return [...context.state(routeStore)]
      .filter(([, routes]) => routes.map(destinationOf).includes(id))
      .map(([table]) => table);
  },
  operations: {
    async CreateRouteTable(input, context, next) {
      await vpcOf(context, input.VpcId);
      return next(input);
    },

    async DeleteRouteTable(input, context, next) {
      const { RouteTableId, Associations } = await existing(context, tableKind, input.RouteTableId);
      if (Associations.length > 0) {
        fail('DependencyViolation', `The routeTable '${RouteTableId}' has dependencies and cannot be deleted.`);
      }
      context.state(routeStore).delete(RouteTableId);
      return next(input);
    },

    async CreateRoute(input, context) {
      const { table, destination, present, others, store } = await locate(context, input);
      const named = destinationOf(destination);
      if (present) fail('RouteAlreadyExists', `The route identified by ${named} already exists.`);
      if (input.DestinationPrefixListId) await existing(context, kindOfId(context, named), named);
      const isInVpc = (route) => route.Origin === 'CreateRouteTable' && contains(destinationOf(route), named);
      const inspects = input.VpcEndpointId || input.NetworkInterfaceId || input.InstanceId || input.NatGatewayId;
      if (!input.DestinationPrefixListId && !inspects && table.Routes.some(isInVpc)) {
        fail('InvalidParameterValue', `The destination ${named} is more specific than one of this VPC's CIDR blocks.`);
      }
      if (others.length >= context.settings.routesPerTable) {
        fail('RouteLimitExceeded', 'The maximum number of routes has been reached.');
      }
      store({ ...destination, ...(await targetIn(context, input, table)), Origin: 'CreateRoute', State: 'active' });
      return { Return: true };
    },

    async ReplaceRoute(input, context) {
      const { table, destination, present, store } = await locate(context, input);
      if (!present) fail('InvalidParameterValue', `There is no route defined for '${destinationOf(destination)}'.`);
      const { Origin } = present;
      if (input.LocalTarget && Origin === 'CreateRouteTable') store();
      else store({ ...destination, ...(await targetIn(context, input, table)), Origin, State: 'active' });
    },

    async DeleteRoute(input, context) {
      const { destination, present, store } = await locate(context, input);
      if (!present) fail('InvalidRoute.NotFound', `no route with destination ${destinationOf(destination)}`);
      if (present.Origin === 'CreateRouteTable') fail('InvalidParameterValue', 'cannot remove local route');
      store();
    },

    async AssociateRouteTable({ RouteTableId, SubnetId, GatewayId }, context) {
      const table = await existing(context, tableKind, RouteTableId);
      const user = await existing(context, SubnetId ? subnetKind : internetGatewayKind, SubnetId ?? GatewayId);
      if ((user.VpcId ?? user.Attachments?.[0]?.VpcId) !== table.VpcId) {
        fail('InvalidParameterValue', `${RouteTableId} and ${SubnetId ?? GatewayId} belong to different networks`);
      }
      const [present] = associationsWith(context, SubnetId ?? GatewayId);
      if (present && present.RouteTableId !== RouteTableId) {
        fail('Resource.AlreadyAssociated', `the association for ${RouteTableId} conflicts with an existing one`);
      }
      const AssociationId =
        present?.RouteTableAssociationId ?? associate(context, RouteTableId, { SubnetId, GatewayId });
      return { AssociationId, AssociationState: associated };
    },

    async ReplaceRouteTableAssociation({ AssociationId, RouteTableId }, context) {
      const { SubnetId, GatewayId } = associationNamed(context, AssociationId);
      await existing(context, tableKind, RouteTableId);
      context.state(associationStore).delete(AssociationId);
      return {
        NewAssociationId: associate(context, RouteTableId, { SubnetId, GatewayId }),
        AssociationState: associated,
      };
    },

    DisassociateRouteTable({ AssociationId }, context) {
      associationNamed(context, AssociationId);
      context.state(associationStore).delete(AssociationId);
    },

    async DeleteSubnet(input, context, next) {
      await next(input);
      for (const each of associationsWith(context, input.SubnetId)) {
        context.state(associationStore).delete(each.RouteTableAssociationId);
      }
    },

    CreateVpcEndpoint(input, context, next) {
      context.state(endpointUse).seen = true;
      return next(input);
    },

    async AttachInternetGateway(input, context, next) {
      await next(input);
      const tables = await select(context.at(), tableKind, { matches: ({ VpcId }) => VpcId === input.VpcId });
      setRouteState(context, input.InternetGatewayId, 'active', (id) => tables.has(id));
    },
    DetachInternetGateway: blackholing('InternetGatewayId'),
    DeleteEgressOnlyInternetGateway: blackholing('EgressOnlyInternetGatewayId'),
    DeleteNatGateway: blackholing('NatGatewayId'),
    DeleteVpcPeeringConnection: blackholing('VpcPeeringConnectionId'),
  },
};
