import { count } from '../../../core/ec2/security-group/tally.ts';
import { groupedBy, listed } from '../../../core/values.ts';
import type { ApplicationReach, Report } from '../../report.ts';
import type { Cell, Section } from '../section.ts';

const FEW_APPLICATIONS = 3;

export function applicationsSection({ applications }: Report): Section {
  const hasClusters = applications.some(({ cluster }) => cluster !== 'in-cluster');
  const destinationOf = ({ name, cluster, namespace }: ApplicationReach): Cell => [
    ...(hasClusters ? [{ code: cluster }] : []),
    ...(hasClusters || namespace !== name ? [{ code: namespace }] : []),
  ];
  const alike = groupedBy(applications, ({ state, before, after, changes }) =>
    JSON.stringify([state, before, after, changes]),
  );
  const rows = [...alike.values()].flatMap((same): Cell[][] => {
    const rowOf = (one: ApplicationReach, name: Cell, destination: Cell): Cell[] => [
      name,
      destination,
      revisionOf(one),
      effectOf(one),
    ];
    const [first] = same;
    if (first && same.length > FEW_APPLICATIONS)
      return [
        rowOf(
          first,
          [
            listed(
              same.map(({ name }) => name),
              FEW_APPLICATIONS,
            ),
          ],
          [],
        ),
      ];
    return same.map((one) => rowOf(one, [{ code: one.name }], destinationOf(one)));
  });
  return { title: 'Applications', columns: ['Application', 'Destination', 'Revision', 'Effect'], rows };
}

function revisionOf({ before, after }: ApplicationReach): Cell {
  if (before === undefined || after === undefined || before === after) return [{ code: after ?? before ?? '' }];
  return [{ code: before }, '→', { code: after }];
}

function effectOf({ state, changes }: ApplicationReach): Cell {
  if (state === 'pinned') return ['none until it is promoted'];
  if (state === 'unknown') return [{ word: 'unknown', tone: 'error' }];
  const effect = changes > 0 ? `${count(changes, 'resource')} to change` : 'none';
  return state === 'changed' ? [effect] : [{ word: state, tone: state }, effect];
}
