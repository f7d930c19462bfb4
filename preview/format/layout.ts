import { count } from '../../core/ec2/security-group/tally.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { asSet, groupedBy, listed } from '../../core/values.ts';
import { preventsPreview, type Severity } from '../codes.ts';
import {
  hasChanges,
  type Action,
  type Call,
  type Calls,
  type Named,
  type Quota,
  type Report,
  type Traffic,
  type WafRule,
} from '../report.ts';

export type Tone = Severity | 'added' | 'removed' | 'changed';

/** A plain string is prose, which may hold users' text. Only a `word` is trusted. */
export type Span = string | { code: string } | { word: string; tone?: Tone };
export type Cell = Span[];

export interface Section {
  title: string;
  /** Without them, it is a list. */
  columns?: string[];
  rows: Cell[][];
  /** Detail that a reviewer opens when they want it. */
  folded?: boolean;
}

/** A report as people read it, risks first, whatever it is then written in. */
export interface Layout {
  verdict: string;
  tone?: Tone;
  summary?: string;
  mode: Cell;
  sections: Section[];
  legend?: Cell;
}

/** How many rows a reviewer takes in at once. Markdown folds the rest away. */
export const FEW_ROWS = 15;
const FEW_ENTRIES = 20;
const ACTION_TONES: Partial<Record<Action, Tone>> = { create: 'added', delete: 'removed' };

export function layOut(report: Report): Layout {
  const sections = [
    findingsSection(report),
    trafficSection(report),
    routesSection(report),
    wafSection(report),
    entriesSection(report),
    loadBalancersSection(report),
    quotasSection(report),
    callsSection(report),
    driftSection(report),
  ].filter(({ rows }) => rows.length > 0);
  const hasStandIns = /<[A-Z]\w+ [\w./-]+>/.test(JSON.stringify(sections));
  const legend = [{ code: '<Kind namespace/name>' }, 'stands for an id that is not known yet.'];
  return { ...verdictOf(report), mode: modeOf(report), sections, legend: hasStandIns ? legend : undefined };
}

function verdictOf(report: Report): Pick<Layout, 'verdict' | 'tone' | 'summary'> {
  const { findings, changes, loadBalancers } = report;
  if (findings.some(({ code }) => preventsPreview(code))) {
    return { verdict: 'no preview could be made', tone: 'error' };
  }
  const risks = groupedBy(
    findings.filter(({ severity }) => severity !== 'note'),
    ({ severity }) => severity,
  );
  const counts = Array.from(risks, ([severity, same]) => count(same.length, severity)).join(', ');
  const tone = [...risks.keys()][0] as Tone | undefined;
  if (!hasChanges(report)) return { verdict: counts ? `no calls to AWS, ${counts}` : 'no effect in AWS', tone };
  const calls = changes.reduce((sum, change) => sum + change.calls.length, 0);
  const held = changes.reduce((sum, change) => sum + change.held.length, 0);
  const actions = Array.from(
    groupedBy(changes, ({ action }) => action),
    ([action, same]) => `${same.length} to ${action}`,
  );
  const stalled = changes.find(
    ({ blocks, wave }) => wave !== null && blocks.some(({ reason }) => SEVERITY_OF[reason] !== 'waiting'),
  );
  const summary = [
    changes.length > 0 &&
      `${actions.join(', ')}: ${count(calls, 'AWS call')}${held > 0 ? `, and ${held} held back` : ''}.`,
    loadBalancers.length > 0 && `${count(loadBalancers.length, 'load balancer')} to change.`,
    stalled && `The sync would stop at wave ${stalled.wave}.`,
  ];
  return { verdict: counts || 'no errors or warnings', tone, summary: summary.filter(Boolean).join(' ') };
}

function modeOf({ mode, base, aws }: Report): Cell {
  if (mode === 'offline') return [{ word: 'Offline:' }, 'assumes that AWS matches', { code: base }];
  const place = aws ? `account ${aws.account} in ${aws.regions.join(', ')}` : 'AWS';
  const cluster = aws?.clusterId ? ['for cluster', { code: aws.clusterId }] : [];
  return [{ word: 'Live:' }, `reads ${place}`, ...cluster, 'and compares with', { code: base }];
}

function resource({ kind, namespace, name, cluster }: Named): Cell {
  return [kind, { code: namespace ? `${namespace}/${name}` : name }, ...(cluster ? ['in', { code: cluster }] : [])];
}

/** Leaves a row's leading cells blank where they repeat the row above, except after a fold. */
function withoutRepeats(rows: Cell[][], width = 1): Cell[][] {
  const lead = (row: Cell[] | undefined, length: number): string => JSON.stringify(row?.slice(0, length));
  return rows.map((row, index) => {
    const above = index === FEW_ROWS ? undefined : rows[index - 1];
    return row.map((cell, column) => (column < width && lead(row, column + 1) === lead(above, column + 1) ? [] : cell));
  });
}

function optional(text: string | undefined): Cell {
  return text === undefined ? [] : [text];
}

function findingsSection({ findings }: Report): Section {
  const rows = findings.map(({ severity, code, message }) => [
    [{ word: severity, tone: severity }, { word: code }],
    [message],
  ]);
  return { title: 'Findings', rows };
}

function trafficSection({ traffic }: Report): Section {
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

function routesSection({ routes }: Report): Section {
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

function wafSection({ waf }: Report): Section {
  const linesOf = ({ field, before, after }: WafRule['fields'][number]): Cell[] => {
    if (before === undefined || after === undefined || before === after) {
      return [[field, ...(after === undefined ? ['was'] : []), { code: before ?? after ?? '' }]];
    }
    if (before.length + after.length <= 60) return [[field, { code: before }, '→', { code: after }]];
    return [
      [field, 'was', { code: before }],
      [field, 'now', { code: after }],
    ];
  };
  const rows = waf.flatMap((row) => {
    const rule: Cell = row.rule === undefined ? [] : [{ word: row.change, tone: row.change }, { code: row.rule }];
    return row.fields.flatMap(linesOf).map((line) => [resource(row), rule, line]);
  });
  return { title: 'WAF rules', columns: ['Resource', 'Rule', 'Change'], rows: withoutRepeats(rows, 2) };
}

function entriesSection({ entries }: Report): Section {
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

function loadBalancersSection({ loadBalancers }: Report): Section {
  const rows = loadBalancers.map((row) => [
    resource(row),
    [listed(row.ingresses) || 'none left'],
    [row.rules ? listed(row.rules, FEW_ENTRIES) || 'none' : 'none: it brings its own security groups'],
  ]);
  return { title: 'Load balancers', columns: ['Load balancer', 'Ingresses', 'Rules needed'], rows };
}

function quotasSection({ quotas }: Report): Section {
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

function callCells(calls: Calls): Cell[][] {
  const cells = ({ operation, description, drift }: Call, isHeld: boolean): Cell[] => [
    [operation],
    [
      ...(isHeld ? [{ word: 'held', tone: 'warning' as const }] : []),
      ...(drift ? [{ word: 'drift' }] : []),
      description,
    ],
  ];
  const rows = [...calls.calls.map((call) => cells(call, false)), ...calls.held.map((call) => cells(call, true))];
  const reasons = listed(asSet(calls.blocks.map(({ reason }) => reason)));
  return rows.length > 0 ? rows : [[['none'], reasons ? [{ word: 'blocked', tone: 'error' }, reasons] : []]];
}

function callsSection({ changes }: Report): Section {
  const rows = changes.flatMap((change) => {
    const subject: Cell = [
      { word: change.action, tone: ACTION_TONES[change.action] ?? 'changed' },
      ...resource(change),
    ];
    return callCells(change).map((cells) => [[String(change.wave ?? 'prune')], subject, ...cells]);
  });
  const columns = ['Wave', 'Resource', 'Call', 'What it does'];
  return { title: 'AWS calls', columns, rows: withoutRepeats(rows, 2), folded: rows.length > FEW_ROWS };
}

function driftSection({ drift }: Report): Section {
  const rows = drift.flatMap((row) => callCells(row).map((cells) => [resource(row), ...cells]));
  const columns = ['Resource', 'Call', 'What it does'];
  return { title: 'Drift: calls that are due without this change', columns, rows: withoutRepeats(rows), folded: true };
}
