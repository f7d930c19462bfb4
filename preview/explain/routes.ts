import { parseCidr } from '../../core/cidr.ts';
import { routeTable } from '../../core/ec2/routing/route-table/kind.ts';
import { destinationOf, targetOf } from '../../core/ec2/routing/route-table/routes.ts';
import type { Route } from '../../core/ec2/routing/route-table/schema.ts';
import { subnet } from '../../core/ec2/subnet/kind.ts';
import type { SubnetSpec } from '../../core/ec2/subnet/schema.ts';
import { addressesOf, isInternet } from '../../core/traffic/addresses.ts';
import { PrefixTable } from '../../core/traffic/prefixes.ts';
import { subtract } from '../../core/traffic/ranges.ts';
import { asSet, compact, groupedBy, listed } from '../../core/values.ts';
import { finding, titleOf, type Topic } from '../findings.ts';
import { mergeEffects, type Effects, type Finding, type Route as Row } from '../report.ts';
import type { Scene, Subject, Time } from '../scene.ts';

const DEFAULTS = ['0.0.0.0/0', '::/0'];

interface Rerouting extends Record<Time, Route[]> {
  topic: Topic;
  /** The subnets in Git that go from the one set of routes to the other. */
  subnets: Subject<SubnetSpec>[];
  note?: string;
}

/** Where traffic goes instead: for each table that changes, and each subnet that changes its table. */
export function explainRoutes(scene: Scene): Partial<Effects> {
  const tableOf = (spec: SubnetSpec | undefined): string | undefined => spec?.routeTables?.[0];
  const subnets = scene.ofKind(subnet);
  const staying = groupedBy(
    subnets.filter(({ before, after }) => tableOf(before) === tableOf(after)),
    ({ after }) => tableOf(after) ?? '',
  );
  const ofTables = scene.changed(routeTable).flatMap((topic) => {
    if (!topic.after) return [];
    const users = staying.get(topic.id) ?? [];
    const note = users.length > 0 ? `used by ${listed(users.map(({ named }) => named.name))}` : undefined;
    const rerouting = {
      topic,
      subnets: users,
      note,
      before: topic.before?.routes ?? [],
      after: topic.after.routes ?? [],
    };
    return { routes: rowsOf(rerouting, scene), findings: topic.before ? findingsOf(rerouting, scene) : [] };
  });

  const switched = subnets.filter(({ before, after }) => after && tableOf(before) !== tableOf(after));
  const ofSubnets = switched.map((topic): Partial<Effects> => {
    const [was, now] = (['before', 'after'] as const).map((time) => {
      const id = tableOf(topic[time]);
      const table = scene.find(routeTable, id)?.[time];
      return { name: id ? scene.label(id) : "the VPC's main route table", routes: table && (table.routes ?? []) };
    }) as [Table, Table];
    const rerouting = {
      topic,
      subnets: [topic],
      note: `now uses ${now.name}`,
      before: was.routes ?? [],
      after: now.routes ?? [],
    };
    if (!topic.before) return { findings: exposure(rerouting, scene, 'note') };
    if (was.routes && now.routes) return { routes: rowsOf(rerouting, scene), findings: findingsOf(rerouting, scene) };
    const unseen = (was.routes ? now : was).name;
    const row = {
      ...topic.named,
      destination: 'all',
      before: was.name,
      after: now.name,
      note: `the routes of ${unseen} are not in Git`,
    };
    const loss = defaultsLost(rerouting, scene).map((found) => ({
      ...found,
      message: `${found.message} That is unless ${unseen} has one.`,
    }));
    return { routes: [row], findings: [...exposure(rerouting, scene), ...loss] };
  });
  return mergeEffects([...ofTables, ...ofSubnets]);
}

interface Table {
  name: string;
  /** Undefined when Git does not have the table. */
  routes: Route[] | undefined;
}

/** Finds the route that traffic to a destination takes, which may be a wider one. */
function routerOf(routes: readonly Route[]): (destination: string) => Route | undefined {
  const exact = new Map(routes.map((route) => [destinationOf(route), route]));
  const table = new PrefixTable(
    routes.flatMap((route) => {
      const cidr = parseCidr(destinationOf(route));
      return cidr ? [[cidr, route] as const] : [];
    }),
  );
  return (destination) => {
    const cidr = exact.has(destination) ? undefined : parseCidr(destination);
    return cidr ? table.covering(cidr)[0] : exact.get(destination);
  };
}

function rowsOf({ topic, before, after, note }: Rerouting, scene: Scene): Row[] {
  const [earlier, later] = [routerOf(before), routerOf(after)];
  return asSet([...before, ...after].map(destinationOf)).flatMap((destination) => {
    const [was, now] = [earlier(destination), later(destination)];
    if ((was && targetOf(was)) === (now && targetOf(now))) return [];
    const describe = (route: Route | undefined): string | undefined =>
      route &&
      scene.label(targetOf(route)) + (destinationOf(route) === destination ? '' : ` by ${destinationOf(route)}`);
    return compact({
      ...topic.named,
      destination: scene.label(destination),
      before: describe(was),
      after: describe(now),
      note,
    });
  });
}

function findingsOf(rerouting: Rerouting, scene: Scene): Finding[] {
  const { topic, before, after } = rerouting;
  const reachable = addressesOf(after.map(destinationOf));
  const lost = before
    .map(destinationOf)
    .filter(
      (destination) => !DEFAULTS.includes(destination) && subtract(addressesOf([destination]), reachable).length > 0,
    );
  const loss = `no longer has a route to all of ${listed(lost.map((destination) => scene.label(destination)))}.`;
  return [
    ...exposure(rerouting, scene),
    ...defaultsLost(rerouting, scene),
    ...(lost.length > 0 ? [finding('traffic-lost', topic, loss)] : []),
  ];
}

function defaultsLost({ topic, subnets, before, after }: Rerouting, scene: Scene): Finding[] {
  const reachable = addressesOf(after.map(destinationOf));
  return before
    .filter(
      (route) =>
        DEFAULTS.includes(destinationOf(route)) && subtract(addressesOf([destinationOf(route)]), reachable).length > 0,
    )
    .map((route) => {
      const others = subnets.filter((one) => one !== topic).map(({ named }) => titleOf(named));
      const effect = others.length > 0 ? `, which cuts off ${listed(others)}` : '';
      const loss = `loses its default route (${destinationOf(route)} through ${scene.label(targetOf(route))})${effect}.`;
      return finding('default-route-lost', topic, loss);
    });
}

function exposure(
  { topic, subnets, before, after }: Rerouting,
  scene: Scene,
  severity?: Finding['severity'],
): Finding[] {
  const gained = ['IPv4', 'IPv6'].flatMap((family) => {
    const outward = (routes: Route[]): Route[] => {
      const viaGateway = routes.filter(
        (route) =>
          /^(igw-|<InternetGateway )/.test(route.gatewayID ?? '') && parseCidr(destinationOf(route))?.family === family,
      );
      return isInternet(addressesOf(viaGateway.map(destinationOf))) ? viaGateway : [];
    };
    return outward(before).length > 0 ? [] : outward(after);
  });
  if (gained.length === 0) return [];
  const how = `${listed(gained.map(destinationOf))} goes to ${scene.label(targetOf(gained[0] ?? {}))}`;
  if (subnets.length === 0)
    return [finding('subnet-made-public', topic, `makes any subnet that uses it public: ${how}.`)];
  return subnets.map((one) =>
    finding('subnet-made-public', one, `${one.before ? 'becomes' : 'is new, and'} public: ${how}.`, severity),
  );
}
