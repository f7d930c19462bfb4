import { parseCidr, type Cidr } from '../../../cidr.ts';
import type { Live } from '../../../kind.ts';
import type { Step } from '../../../plan/plan.ts';
import { PrefixTable } from '../../../traffic/prefixes.ts';
import { groupedBy, sortedBy } from '../../../values.ts';
import { ec2Step } from '../../calls.ts';
import { isPropagated, routeFromAws, type RawRouteTable } from './observe.ts';
import { destinationOf, DESTINATIONS, membersOf, targetOf, TARGETS } from './routes.ts';
import type { Route, RouteTableSpec } from './schema.ts';

type LiveRouteTable = Live<RouteTableSpec, RawRouteTable>;

interface Edit {
  destination: string;
  /** Undefined for a prefix list. */
  cidr: Cidr | undefined;
  removes: boolean;
  step: Step;
}

/** A prefix list's entries are not known here, so it counts as more specific than any CIDR. */
const specificity = ({ cidr }: Edit): number => cidr?.prefixLength ?? 129;

/**
 * Sets routes from the most specific to the least, then removes routes from the least specific to the most. Under
 * longest-prefix match, every address then has either its old target or its new one at every step.
 */
export function updateRoutes(spec: RouteTableSpec, live: LiveRouteTable): Step[] {
  const edits = sortedBy(editsOf(spec, live), (edit) => edit.destination);
  const ordered = [
    ...edits.filter((edit) => !edit.removes).sort((a, b) => specificity(b) - specificity(a)),
    ...edits.filter((edit) => edit.removes).sort((a, b) => specificity(a) - specificity(b)),
  ];
  const laneOf = lanesOf(edits);
  const awaited = new Set(edits.filter((edit) => !edit.removes).map(laneOf));
  // A removal that no addition bears on goes first, and leaves room in the quota.
  const groups = groupedBy(ordered, (edit) => (awaited.has(laneOf(edit)) ? 'rest' : 'first'));
  return [...(groups.get('first') ?? []), ...(groups.get('rest') ?? [])].map((edit) => ({
    ...edit.step,
    lane: laneOf(edit),
  }));
}

/** Edits under different widest destinations share no address, so that one never has to wait for the other. */
function lanesOf(edits: readonly Edit[]): (edit: Edit) => string {
  const ofList = edits.find(({ cidr }) => !cidr);
  const table = new PrefixTable(edits.flatMap((edit) => (edit.cidr ? [[edit.cidr, edit] as const] : [])));
  return (edit) => `routes ${(ofList ?? (edit.cidr && table.covering(edit.cidr).at(-1)) ?? edit).destination}`;
}

function editsOf(spec: RouteTableSpec, live: LiveRouteTable): Edit[] {
  const byDestination = (routes: Route[] = []): Map<string, Route> =>
    new Map(routes.map((route) => [destinationOf(route), route]));
  const [wanted, actual] = [byDestination(spec.routes), byDestination(live.spec.routes)];
  const described = groupedBy(live.raw?.Routes ?? [], (raw) => destinationOf(routeFromAws(raw)));
  return [...new Map([...actual, ...wanted])].flatMap(([destination, route]) => {
    const [to, from] = [wanted.get(destination), actual.get(destination)].map((side) => side && targetOf(side));
    const listed = described.get(destination) ?? [];
    // A spec may name the instance behind an interface, and ACK wrote propagated routes into specs.
    const isServed = listed.some((raw) =>
      isPropagated(raw) ? !from && raw.GatewayId === to : raw.InstanceId === to && raw.State !== 'blackhole',
    );
    if (to === from || (to && isServed)) return [];
    const isLocal = listed.some((raw) => raw.Origin === 'CreateRouteTable');
    const step = stepFor(live.id, route, { to, from, isLocal });
    return [{ destination, cidr: parseCidr(destination), removes: !to && !isLocal, step }];
  });
}

function stepFor(
  id: string,
  route: Route,
  { to, from, isLocal }: { to?: string; from?: string; isLocal: boolean },
): Step {
  const destination = destinationOf(route);
  const place = { RouteTableId: id, ...membersOf(route, DESTINATIONS) };
  const input = { ...place, ...membersOf(route, TARGETS) };
  const changes = [
    { field: 'routes', wanted: to && `${destination} via ${to}`, actual: from && `${destination} via ${from}` },
  ];
  // The route to the VPC's own range always exists. It can be redirected and put back, never added or removed.
  if (isLocal || (to && from)) {
    const description = `route ${destination} via ${to ?? 'local'}, in place of ${from ?? 'local'}`;
    return ec2Step('ReplaceRoute', to ? input : { ...place, LocalTarget: true }, { description, changes });
  }
  if (!to) return ec2Step('DeleteRoute', place, { description: `remove route ${destination} via ${from}`, changes });
  const quotaNote =
    'New routes are added before the old ones that they overlap are removed, and a prefix list counts as its maxEntries. Raise the quota, or remove routes in a change of their own.';
  return ec2Step('CreateRoute', input, { description: `route ${destination} via ${to}`, changes, quotaNote });
}
