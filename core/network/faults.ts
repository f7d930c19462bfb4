import type { Resource } from '../analysis/inventory.ts';
import { peeringConnection } from '../ec2/connectivity/peering.ts';
import { natGateway } from '../ec2/routing/nat-gateway.ts';
import { servicesOf } from '../traffic/services.ts';
import { contains, intersect, sizeOf, subtract, union, type Range, type Ranges } from '../traffic/ranges.ts';
import type { Network, Vpc } from './network.ts';
import { delivered, stepsWhere, type Path, type Step } from './path.ts';
import { TCP } from './ports.ts';
import type { Time } from './sites.ts';

/** Something that cannot work, whoever uses it. `predicate` completes a sentence that starts with the object. */
export interface Fault {
  code: 'one-way-route' | 'nat-without-exit';
  resource: Resource<unknown>;
  predicate: string;
}

const tcp = (fromPort: number, toPort: number): Ranges => servicesOf({ ipProtocol: 'tcp', fromPort, toPort });
const [HIGH_PORTS, CLIENT_PORTS] = [tcp(1024, 65_535), tcp(32_768, 65_535)];

/** An entry for a wide range of high ports is there for replies. That requests fit through it is an accident. */
export function isForReplies(range: Range): boolean {
  return contains(HIGH_PORTS, [range]) && sizeOf(intersect([range], CLIENT_PORTS)) > 1000n;
}

/** The TCP requests that arrive on purpose, and whose replies nothing but an ACL stops. */
function unansweredOn(path: Path): Ranges {
  const stops = (isAcl: boolean): boolean =>
    path.replies.some(({ ports, hops }) =>
      hops.some(({ check, possible }) => (check === 'acl') === isAcl && !contains(possible, ports.tcp)),
    );
  if (!stops(true) || stops(false)) return [];
  return intersect(delivered(path, 'sure'), TCP).filter((range) => !isForReplies(range));
}

/** Such requests on the paths after a change, unless it was so before. */
export function newlyUnanswered({ before, after }: Record<Time, Path[]>): { services: Ranges; blocker: Step }[] {
  return after.flatMap((path) => {
    const all = unansweredOn(path);
    const services = all.length > 0 ? subtract(all, union(before.flatMap(unansweredOn))) : all;
    const [blocker] =
      services.length > 0 ? stepsWhere(({ answer }) => answer === 'no', { path, services, sender: 'client' }) : [];
    return blocker ? { services, blocker } : [];
  });
}

export function faultsOf(network: Network): Fault[] {
  return [...strandedGateways(network), ...oneWayPeerings(network), ...oneWayAttachments(network)];
}

function strandedGateways(network: Network): Fault[] {
  return network.inventory.ofKind(natGateway).flatMap((resource): Fault | [] => {
    const { subnetID, connectivityType } = resource.spec ?? {};
    const subnet = network.subnet(subnetID);
    const table = connectivityType === 'private' ? undefined : network.tableOf(subnet);
    if (!table || table.routes.some(({ type }) => type === 'internet' || type === 'appliance')) return [];
    const why = `${network.label(table.resource.id)} has no route to an internet gateway`;
    return { code: 'nat-without-exit', resource, predicate: `has no way out: it is in ${subnet.title}, and ${why}.` };
  });
}

/** Undefined when none that is in sight does, and Git does not have the table of every subnet. */
function routesTo(network: Network, { subnets }: Vpc, target: string | undefined): boolean | undefined {
  const tables = [...new Set(subnets.map((subnet) => network.tableOf(subnet)))];
  if (tables.some((table) => table?.routes.some((route) => route.target === target))) return true;
  return tables.length === 0 || tables.includes(undefined) ? undefined : false;
}

function oneWayPeerings(network: Network): Fault[] {
  return network.inventory.ofKind(peeringConnection).flatMap((resource): Fault | [] => {
    const sides = [resource.spec?.vpcID, resource.spec?.peerVPCID].map((id) => network.vpc(id));
    const [routed, silent] = [true, false].map((answer) =>
      sides.find((vpc) => routesTo(network, vpc, resource.id) === answer),
    );
    if (!routed || !silent) return [];
    const predicate = `has a route in ${network.label(routed.id)} and none in ${network.label(silent.id)}, so no connection over it completes.`;
    return { code: 'one-way-route', resource, predicate };
  });
}

function oneWayAttachments(network: Network): Fault[] {
  return network.vpcs.flatMap((vpc) =>
    vpc.attachments.flatMap((resource): Fault | [] => {
      const gateway = resource.spec?.transitGatewayID;
      if (routesTo(network, vpc, gateway) !== false) return [];
      const sender = network.subnets.find(
        (subnet) => network.tableOf(subnet)?.routedTo(vpc.addresses, ({ target }) => target === gateway).length,
      );
      if (!sender) return [];
      const predicate = `gets packets from ${network.label(sender.vpc.id)}, but no subnet of ${network.label(vpc.id)} has a route back.`;
      return { code: 'one-way-route', resource, predicate };
    }),
  );
}
