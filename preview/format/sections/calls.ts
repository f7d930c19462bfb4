import { asSet, listed } from '../../../core/values.ts';
import type { Action, Call, Calls, Report } from '../../report.ts';
import { FEW_ROWS, resource, withoutRepeats, type Cell, type Section, type Tone } from '../section.ts';

const ACTION_TONES: Partial<Record<Action, Tone>> = { create: 'added', delete: 'removed' };

export function callsSection({ changes }: Report): Section {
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

export function driftSection({ drift }: Report): Section {
  const rows = drift.flatMap((row) => callCells(row).map((cells) => [resource(row), ...cells]));
  const columns = ['Resource', 'Call', 'What it does'];
  return { title: 'Drift: calls that are due without this change', columns, rows: withoutRepeats(rows), folded: true };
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
