import { resource, withoutRepeats, type Cell, type Section, type Span } from '../format/section.ts';
import { percent, type Effect, type Replay } from './report.ts';

const EFFECTS: Record<Effect, Span> = {
  newlyBlocked: { word: 'newly blocked', tone: 'removed' },
  newlyAllowed: { word: 'newly allowed', tone: 'added' },
  unknown: { word: 'unknown', tone: 'warning' },
};

export function replaySections({ replays }: { replays: readonly Replay[] }): Section[] {
  const totals = replays.map((row): Cell[] => [
    resource(row),
    ...[row.records, row.newlyBlocked, row.newlyAllowed, row.unchanged, row.unknown].map((count) => [String(count)]),
    [row.agreement === null ? 'not known' : { word: percent(row.agreement) }],
  ]);
  const byRule = replays.flatMap((replay) =>
    replay.rules.flatMap(({ effect, rule, action, reason, records, requests, countries }) =>
      requests.map(({ method, path, records: times }, index): Cell[] => [
        resource(replay),
        [EFFECTS[effect], String(records)],
        [{ code: rule }, ...(action ? [`(${action})`] : [])],
        [`${times} ×`, { code: `${method} ${path}` }],
        index === 0 ? [countries.map((row) => `${row.country} ${row.records}`).join(', ')] : [],
        index === 0 && reason ? [reason] : [],
      ]),
    ),
  );
  return [
    {
      title: 'Logged requests',
      columns: [
        'Resource',
        'Records',
        'Newly blocked',
        'Newly allowed',
        'Unchanged',
        'Unknown',
        'Base agrees with log',
      ],
      rows: totals,
    },
    {
      title: 'Logged requests by rule',
      columns: ['Resource', 'Effect', 'Rule', 'Commonest requests', 'Countries', 'Note'],
      rows: withoutRepeats(byRule, 3),
    },
  ];
}
