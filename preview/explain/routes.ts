import { FAMILIES } from '../../core/cidr.ts';
import { routeTable } from '../../core/ec2/routing/route-table/kind.ts';
import { subnet } from '../../core/ec2/subnet/kind.ts';
import type { SubnetSpec } from '../../core/ec2/subnet/schema.ts';
import type { Table, TableRoute } from '../../core/network/tables.ts';
import { ALL_ADDRESSES, isInternet, PUBLIC } from '../../core/traffic/addresses.ts';
import { union } from '../../core/traffic/ranges.ts';
import { asSet, compact, groupedBy, listed } from '../../core/values.ts';
import type { ChangeSet, Subject, Time } from '../change-set.ts';
import { finding, titleOf, type Topic } from '../findings.ts';
import type { Networks } from '../paths/networks.ts';
import { mergeEffects, type Effects, type Finding, type Route as Row } from '../report.ts';

/** A table is undefined when it is new, or when Git does not have it. */
interface Rerouting extends Record<Time, Table | undefined> {
  topic: Topic;
  /** The subnets in Git that go from the one set of routes to the other. */
  subnets: Subject<SubnetSpec>[];
  label: (id: string) => string;
}

const tableIdOf = (spec: SubnetSpec | undefined): string | undefined => spec?.routeTables?.[0];

/** Where traffic goes instead: for each table that changes, and each subnet that changes its table. */
export function explainRoutes(
  changeSet: ChangeSet,
  networks: Networks,
  changed: ReadonlySet<string>,
): Partial<Effects> {
  const label = (id: string): string => changeSet.label(id);
  const moves = ({ before, after }: Subject<SubnetSpec>): boolean => tableIdOf(before) !== tableIdOf(after);
  const subnets = changeSet.ofKind(subnet).filter(({ after }) => after);
  const staying = groupedBy(
    subnets.filter((one) => !moves(one)),
    ({ after }) => tableIdOf(after) ?? '',
  );
  const edited = changeSet
    .ofKind(routeTable)
    .filter(
      ({ id, after }) =>
        after &&
        [id, ...(after.routes ?? []).map((route) => route.destinationPrefixListID)].some((one) =>
          changed.has(one ?? ''),
        ),
    );
  const ofTables = edited.map((topic) => {
    const users = staying.get(topic.id) ?? [];
    const rerouting = {
      topic,
      subnets: users,
      label,
      before: networks.before.table(topic.id),
      after: networks.after.table(topic.id),
    };
    const note = users.length > 0 ? `used by ${listed(users.map(({ named }) => named.name))}` : undefined;
    return {
      routes: rowsOf(rerouting, note),
      findings: topic.before ? [...exposure(rerouting), ...losses(rerouting)] : [],
    };
  });
  const ofSubnets = subnets.filter(moves).map((topic) => {
    const [before, after] = (['before', 'after'] as const).map((time) => networks[time].table(tableIdOf(topic[time])));
    return explainMove(topic, { topic, subnets: [topic], label, before, after });
  });
  return mergeEffects([...ofTables, ...ofSubnets]);
}

function explainMove(topic: Subject<SubnetSpec>, rerouting: Rerouting): Partial<Effects> {
  if (!topic.before) return { findings: exposure(rerouting, 'note') };
  const [before = '', after = ''] = [topic.before, topic.after]
    .map(tableIdOf)
    .map((id) => (id ? rerouting.label(id) : "the VPC's main route table"));
  if (rerouting.before && rerouting.after) {
    return { routes: rowsOf(rerouting, `now uses ${after}`), findings: [...exposure(rerouting), ...losses(rerouting)] };
  }
  const unseen = rerouting.before ? after : before;
  const row = { ...topic.named, destination: 'all', before, after, note: `the routes of ${unseen} are not in Git` };
  const lost = losses(rerouting)
    .filter(({ code }) => code === 'default-route-lost')
    .map((found) => ({ ...found, message: `${found.message} That is unless ${unseen} has one.` }));
  return { routes: [row], findings: [...exposure(rerouting), ...lost] };
}

function rowsOf({ topic, before, after, label }: Rerouting, note: string | undefined): Row[] {
  const destinations = [before, after].flatMap((table) => table?.routes ?? []).map(({ destination }) => destination);
  return asSet(destinations).flatMap((destination) => {
    const [was, now] = [before?.routeFor(destination), after?.routeFor(destination)];
    if (was?.target === now?.target) return [];
    const describe = (route: TableRoute | undefined): string | undefined =>
      route && label(route.target) + (route.destination === destination ? '' : ` by ${label(route.destination)}`);
    return compact({
      ...topic.named,
      destination: label(destination),
      before: describe(was),
      after: describe(now),
      note,
    });
  });
}

/** The routes that leave addresses with no route at all. */
function losses({ topic, subnets, before, after, label }: Rerouting): Finding[] {
  if (!before) return [];
  const unrouted = after?.lookUp(ALL_ADDRESSES).find(({ route }) => !route)?.addresses ?? (after ? [] : ALL_ADDRESSES);
  const lost = before
    .lookUp(unrouted)
    .flatMap(({ route, addresses }) => (route && route.type !== 'local' ? { route, addresses } : []));
  const isWayOut = isInternet(union(lost.flatMap(({ addresses }) => addresses)));
  const isDefault = ({ route, addresses }: (typeof lost)[number]): boolean =>
    route.destination.endsWith('/0') || (isWayOut && isInternet(addresses));
  const others = subnets.filter((one) => one !== topic).map(({ named }) => titleOf(named));
  const effect = others.length > 0 ? `, which cuts off ${listed(others)}` : '';
  const gone = before.unknownLists.filter(({ destination }) => !after?.routeFor(destination));
  const rest = asSet(
    [...lost.filter((one) => !isDefault(one)).map(({ route }) => route), ...gone].map(({ destination }) =>
      label(destination),
    ),
  );
  return [
    ...[...new Set(lost.filter(isDefault).map(({ route }) => route))].map(({ destination, target }) =>
      finding(
        'default-route-lost',
        topic,
        `loses its default route (${label(destination)} through ${label(target)})${effect}.`,
      ),
    ),
    ...(rest.length > 0 ? [finding('traffic-lost', topic, `no longer has a route to all of ${listed(rest)}.`)] : []),
  ];
}

function exposure({ topic, subnets, before, after, label }: Rerouting, severity?: Finding['severity']): Finding[] {
  const gained = FAMILIES.flatMap((family) => {
    const outward = (table: Table | undefined): TableRoute[] => {
      const routings = (table?.lookUp(PUBLIC[family]) ?? []).filter(({ route }) => route?.type === 'internet');
      return isInternet(union(routings.flatMap(({ addresses }) => addresses)))
        ? routings.flatMap(({ route }) => route ?? [])
        : [];
    };
    return outward(before).length > 0 ? [] : outward(after);
  });
  if (!gained[0]) return [];
  const how = `${listed(asSet(gained.map(({ destination }) => label(destination))))} goes to ${label(gained[0].target)}`;
  if (subnets.length === 0)
    return [finding('subnet-made-public', topic, `makes any subnet that uses it public: ${how}.`)];
  return subnets.map((one) =>
    finding('subnet-made-public', one, `${one.before ? 'becomes' : 'is new, and'} public: ${how}.`, severity),
  );
}
