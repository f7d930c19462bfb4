import { asSet, groupedBy, isFields, listed, sortedBy } from '../../core/values.ts';
import type { Named, Report } from '../report.ts';

const FEW_ENVIRONMENTS = 8;

/** What differs between environments without being a difference to a reviewer. */
const INCIDENTAL = new Set(['cluster', 'namespace', 'file', 'line', 'id', 'patch']);

type Place = Partial<Pick<Named, 'cluster' | 'namespace' | 'kind' | 'name'>>;

/**
 * Shows once what happens alike in several environments, which are clusters, or namespaces of one cluster. Such a row
 * names them all where it would name its cluster. The rows in which an environment differs stay beside it.
 */
export function acrossEnvironments(report: Report): Report {
  const lists = Object.entries(report).map(([key, value]: [string, unknown]) => {
    const isOfObjects = Array.isArray(value) && key !== 'applications' && key !== 'awsByCluster';
    return [key, isOfObjects ? gathered(value.filter(isFields), key === 'findings') : value];
  });
  return Object.fromEntries(lists) as Report;
}

function placeOf(row: object): Place {
  return 'object' in row && isFields(row.object) ? row.object : row;
}

function gathered(rows: object[], isRanked: boolean): object[] {
  const places = new Set(rows.map((row) => `${placeOf(row).cluster} ${placeOf(row).namespace}`));
  if (places.size < 2) return rows;
  const namesakes = groupedBy(rows, (row) => `${placeOf(row).kind} ${placeOf(row).name}`);
  // Rows that repeat within one environment are not those of two.
  const occurrences = new Map<string, number>();
  const keyOf = (row: object): string => {
    const text = JSON.stringify(localized(row, true), (key, value: unknown) =>
      INCIDENTAL.has(key) ? undefined : value,
    );
    const own = `${text} ${placeOf(row).cluster} ${placeOf(row).namespace}`;
    occurrences.set(own, (occurrences.get(own) ?? 0) + 1);
    return `${text} ${occurrences.get(own)}`;
  };
  const spansClusters = new Set(rows.map((row) => placeOf(row).cluster)).size > 1;
  const ordered = spansClusters && !isRanked ? [...namesakes.values()].flat() : rows;
  return Array.from(groupedBy(ordered, keyOf).values(), (same) =>
    same.length > 1 ? joined(same) : (same[0] as object),
  );
}

/** The row without what its text says of its own cluster, and of its own namespace. */
function localized(row: object, dropsNamespace: boolean): object {
  const { cluster, namespace } = placeOf(row);
  const own =
    namespace && dropsNamespace
      ? new RegExp(`(?<![\\w./-])${namespace.replace(/\W/g, '\\$&')}/(?=[a-z\\d])`, 'g')
      : undefined;
  const strip = (text: string): string => {
    const here = cluster ? text.replaceAll(` in ${cluster} `, ' ').replace(`In ${cluster}: `, '') : text;
    return own ? here.replace(own, '') : here;
  };
  return JSON.parse(JSON.stringify(row), (_, value: unknown) =>
    typeof value === 'string' ? strip(value) : value,
  ) as object;
}

function joined(same: object[]): object {
  const places = sortedBy(same.map(placeOf), ({ cluster, namespace }) => `${cluster} ${namespace}`);
  const distinct = (field: 'cluster' | 'namespace'): number => asSet(places.map((place) => place[field] ?? '')).length;
  const [byCluster, sharesNamespace] = [distinct('cluster') === places.length, distinct('namespace') === 1];
  const labels = places.map(
    ({ cluster, namespace }) => (byCluster ? cluster : [cluster, namespace].filter(Boolean).join('/')) ?? '',
  );
  const row = localized(same[0] as object, !sharesNamespace);
  const environments = listed(labels, FEW_ENVIRONMENTS);
  if ('message' in row && typeof row.message === 'string')
    return { ...row, message: `In ${environments}: ${row.message}` };
  return { ...row, cluster: environments, ...(!sharesNamespace && { namespace: '' }) };
}
