import { groupedBy, listed } from '../../../core/values.ts';
import type { Quota, Report, Traffic } from '../../report.ts';
import { FEW_ENTRIES, optional, resource, withoutRepeats, type Cell, type Section } from '../section.ts';

export function trafficSection({ traffic }: Report): Section {
  const isExposure = (row: Traffic): boolean => row.effect === 'opens' && row.internet && row.direction === 'ingress';
  const rank = (row: Traffic): number => (isExposure(row) ? -1 : ['closes', 'opens', 'none'].indexOf(row.effect));
  const byResource = [...groupedBy(traffic, (row) => JSON.stringify(resource(row))).values()]
    .map((same) => same.toSorted((a, b) => rank(a) - rank(b)))
    .sort(([a], [b]) => rank(a as Traffic) - rank(b as Traffic));
  const effects = {
    opens: { word: 'opens', tone: 'added' },
    closes: { word: 'closes', tone: 'removed' },
    none: 'no effect',
  } as const;
  const rows = byResource
    .flat()
    .map((row): Cell[] => [
      resource(row),
      [effects[row.effect]],
      [row.direction],
      [row.ports],
      [
        listed(row.peer.split(', '), FEW_ENTRIES),
        ...(isExposure(row) ? [{ word: '(the internet)', tone: 'warning' as const }] : []),
      ],
      optional(row.note),
    ]);
  return {
    title: 'Traffic',
    columns: ['Resource', 'Effect', 'Direction', 'Ports', 'Peer', 'Note'],
    rows: withoutRepeats(rows),
  };
}

export function routesSection({ routes }: Report): Section {
  const rows = routes.map((row) => [
    resource(row),
    [row.destination],
    [row.before ?? 'no route'],
    [row.after ?? 'no route'],
    optional(row.note),
  ]);
  return {
    title: 'Routes',
    columns: ['Resource', 'Destination', 'Before', 'After', 'Note'],
    rows: withoutRepeats(rows),
  };
}

export function entriesSection({ entries }: Report): Section {
  const rows = entries.flatMap((row) =>
    (['added', 'removed'] as const)
      .filter((change) => row[change].length > 0)
      .map((change): Cell[] => {
        const rest = row[change].length - FEW_ENTRIES;
        const shown = row[change].slice(0, FEW_ENTRIES).map((code) => ({ code }));
        return [
          resource(row),
          [{ word: change, tone: change }, String(row[change].length)],
          [...shown, ...(rest > 0 ? [`and ${rest} more`] : [])],
        ];
      }),
  );
  return { title: 'Lists and sets', columns: ['Resource', 'Change', 'Entries'], rows: withoutRepeats(rows) };
}

export function loadBalancersSection({ loadBalancers }: Report): Section {
  const rows = loadBalancers.map((row) => [
    resource(row),
    [listed(row.ingresses) || 'none left'],
    [row.rules ? listed(row.rules, FEW_ENTRIES) || 'none' : 'none: it brings its own security groups'],
  ]);
  return { title: 'Load balancers', columns: ['Load balancer', 'Ingresses', 'Rules needed'], rows };
}

export function quotasSection({ quotas }: Report): Section {
  const share = ({ after, limit }: Quota): number => after / limit;
  const rows = quotas
    .toSorted((a, b) => share(b) - share(a))
    .map((row): Cell[] => {
      const used = `${row.before} → ${row.exact ? '' : 'at least '}${row.after} of ${row.limit}`;
      return [
        resource(row),
        [`${row.direction} ${row.family}`],
        [share(row) > 1 ? { word: used, tone: 'error' } : used],
        [row.arithmetic],
      ];
    });
  const folded = quotas.every((row) => share(row) < 0.8 && row.exact);
  return { title: 'Rule quota', columns: ['Resource', 'Rules', 'Used', 'Made of'], rows, folded };
}
