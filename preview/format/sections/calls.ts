import { asSet, groupedBy, listed } from '../../../core/values.ts';
import type { Action, Call, Calls, Change, Report } from '../../report.ts';
import { FEW_ROWS, resource, withoutRepeats, type Cell, type Section, type Tone } from '../section.ts';

const ACTION_TONES: Partial<Record<Action, Tone>> = { create: 'added', delete: 'removed' };

export function callsSection({ changes }: Report): Section {
  const waves = groupedBy(changes, ({ wave }) => String(wave ?? 'prune'));
  const hasRounds = changes.some(({ calls }) => calls.some(({ round = 1 }) => round > 1));
  const rows = [...waves].flatMap(([wave, inWave]) =>
    inWave
      .flatMap(rowsOf)
      .sort((a, b) => a.round - b.round)
      .map(({ round, cells }): Cell[] => [[wave], hasRounds ? [String(round)] : [], ...cells]),
  );
  const columns = ['Wave', 'Round', 'Resource', 'Call', 'What it does'];
  return { title: 'AWS calls', columns, rows: withoutRepeats(rows, 3), folded: rows.length > FEW_ROWS };
}

function rowsOf(change: Change): { round: number; cells: Cell[] }[] {
  const subject: Cell = [{ word: change.action, tone: ACTION_TONES[change.action] ?? 'changed' }, ...resource(change)];
  const calls = [...change.calls, ...change.held];
  const last = change.calls.at(-1)?.round ?? 1;
  return callCells(change).map((cells, index) => ({ round: calls[index]?.round ?? last, cells: [subject, ...cells] }));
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
