import { displayName } from '../../core/identity.ts';
import type { Change } from '../../core/plan/plan.ts';
import { show } from '../../core/values.ts';
import type { Action, Forecast, ForeseenCall } from './foresee.ts';

const MOST_CHANGES_SHOWN = 20;

const WORDS: Record<Action, string> = {
  none: 'no change',
  claim: 'owner tags only',
  update: 'would change',
  create: 'would be created',
  delete: 'would be deleted',
  release: 'would be let go',
  blocked: 'blocked',
};

export function summaryOf(forecasts: readonly Forecast[]): Record<string, number> {
  return Object.fromEntries(
    Object.keys(WORDS).map((action) => [action, forecasts.filter((one) => one.action === action).length]),
  );
}

function changeLine({ field, actual, wanted }: Change): string {
  const side = (value: unknown): string => (value === undefined ? '(none)' : show(value));
  return `      ${field}: ${side(actual)} -> ${side(wanted)}`;
}

function callLines({ operation, description, disruption, changes, held }: ForeseenCall): string[] {
  const rest = changes.length - MOST_CHANGES_SHOWN;
  return [
    `    ${held ? '(held) ' : ''}${operation}: ${description}`,
    ...changes.slice(0, MOST_CHANGES_SHOWN).map(changeLine),
    ...(rest > 0 ? [`      and ${rest} more; --output json has them all`] : []),
    ...(disruption ? [`      interrupts: ${disruption}`] : []),
  ];
}

function linesOf(forecast: Forecast): string[] {
  const { action, id, calls, blocks, notes } = forecast;
  return [
    `${displayName(forecast)}${id ? ` (${id})` : ''}: ${WORDS[action]}`,
    ...notes.map((note) => `    ${note}`),
    ...blocks.map(({ reason, message }) => `    ${reason}: ${message}`),
    ...(action === 'claim' ? [] : calls.flatMap(callLines)),
  ];
}

export function textOf(forecasts: readonly Forecast[]): string {
  const counts = Object.entries(summaryOf(forecasts)).filter(([, count]) => count > 0);
  const summary = counts.map(([action, count]) => `${WORDS[action as Action]}: ${count}`).join(', ') || 'no objects';
  const lines = [
    ...forecasts.flatMap(linesOf),
    '',
    `Dry run, nothing was written. Of ${forecasts.length} objects, ${summary}.`,
  ];
  // Descriptions and tags are other people's text, and must not steer the terminal.
  return lines.map((line) => `${line.replace(/\p{Cc}/gu, '\uFFFD')}\n`).join('');
}
