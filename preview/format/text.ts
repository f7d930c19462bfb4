import { styleText } from 'node:util';
import { printable } from '../../core/printable.ts';
import type { Report } from '../report.ts';
import { layOut } from './layout.ts';
import type { Cell, Section, Span, Tone } from './section.ts';

type Style = Parameters<typeof styleText>[0];
type Paint = (style: Style, text: string) => string;

const COLOURS: Record<Tone, Style> = {
  error: 'red',
  warning: 'yellow',
  note: 'cyan',
  added: 'green',
  removed: 'red',
  changed: 'yellow',
};

/** A longer cell pushes the rest of its own row along, and widens no other. */
const WIDEST_COLUMN = 56;

export function formatText(report: Report, coloured: boolean): string {
  const paint: Paint = (style, text) => (coloured ? styleText(style, text, { validateStream: false }) : text);
  const { verdict, tone, summary, mode, sections, legend } = layOut(report);
  const heading = paint('bold', `ackord preview: ${paint(COLOURS[tone ?? 'added'], verdict)}`);
  const paragraphs = [
    [heading, ...(summary ? [summary] : []), write(mode, paint)],
    ...sections.map((section) => [paint('bold', section.title), ...linesOf(section, paint)]),
    ...(legend ? [[write(legend, paint)]] : []),
  ];
  return `${paragraphs.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function write(cell: Cell, paint: Paint = (_, text) => text): string {
  const spell = (span: Span): string => {
    if (typeof span === 'string') return printable(span);
    if ('code' in span) return printable(span.code);
    return paint(span.tone ? COLOURS[span.tone] : 'bold', span.word);
  };
  return cell.map(spell).join(' ');
}

function linesOf({ columns, rows }: Section, paint: Paint): string[] {
  if (!columns) return rows.map((row) => `  ${row.map((cell) => write(cell, paint)).join(': ')}`);
  const used = [...columns.keys()].filter((column) => rows.some((row) => row[column]?.length));
  const table = [columns.map((name): Cell => [name.toUpperCase()]), ...rows].map((row) =>
    used.map((column) => row[column] ?? []),
  );
  const lengths = table.map((row) => row.map((cell) => write(cell).length));
  const widths = used.map((_, column) =>
    lengths.reduce(
      (widest, { [column]: length = 0 }) => (length > WIDEST_COLUMN ? widest : Math.max(widest, length)),
      0,
    ),
  );
  return table.map((row, index) => {
    const padding = (column: number): string =>
      ' '.repeat(Math.max(0, (widths[column] ?? 0) - (lengths[index]?.[column] ?? 0)));
    const line = `  ${row.map((cell, column) => write(cell, paint) + padding(column)).join('  ')}`.trimEnd();
    return index === 0 ? paint('dim', line) : line;
  });
}
