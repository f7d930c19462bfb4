import { printable } from '../../core/printable.ts';
import type { Report } from '../report.ts';
import { layOut, type Layout } from './layout.ts';
import { FEW_ROWS, type Cell, type Section, type Span, type Tone } from './section.ts';

/** GitHub's limit on a comment, less room for the marker that --comment adds. */
const MOST_BYTES = 65_536 - 256;
const LONGEST_SPAN = 1500;

const ICONS: Partial<Record<Tone, string>> = { error: '❌', warning: '⚠️', note: 'ℹ️', added: '➕', removed: '➖' };

export function formatMarkdown(report: Report): string {
  const { sections, ...frame } = layOut(report);
  const written = sections.map(writeRows);
  const total = written.reduce((sum, { lines, diagram }) => sum + sizeOf([...lines, diagram]), 0);
  // Each section gets an equal share of the room, and what one leaves goes to the rest.
  for (let share = Math.min(total, MOST_BYTES); ; share = Math.floor(share * 0.9)) {
    const text = assemble(
      frame,
      written.map((section) => writeSection(section, share)),
    );
    if (Buffer.byteLength(text) <= MOST_BYTES) return text;
  }
}

function assemble({ verdict, tone, summary, mode, legend }: Omit<Layout, 'sections'>, sections: string[]): string {
  const heading = `### ${(tone && ICONS[tone]) ?? '✅'} ackord preview: ${verdict}`;
  const paragraphs = [heading, summary && `**${summary}**`, write(mode), ...sections, legend && write(legend)];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

interface Written extends Pick<Section, 'title' | 'folded'> {
  header: string[];
  lines: string[];
  diagram: string;
}

function writeRows({ title, columns, rows, folded, diagram: source }: Section): Written {
  const diagram = source ? ['```mermaid', source.trimEnd(), '```'].join('\n') : '';
  if (!columns) return { title, diagram, header: [], lines: rows.map((row) => `- ${row.map(write).join(': ')}`) };
  const used = [...columns.keys()].filter((column) => rows.some((row) => row[column]?.length));
  // A table is split at its pipes before anything else is parsed, code spans included.
  const line = (cellAt: (column: number) => string): string =>
    `| ${used.map((column) => cellAt(column).replaceAll('|', '\\|')).join(' | ')} |`;
  const header = [line((column) => columns[column] ?? ''), line(() => '---')];
  return { title, folded, diagram, header, lines: rows.map((row) => line((column) => write(row[column] ?? []))) };
}

function writeSection({ title, folded, header, lines, diagram }: Written, room: number): string {
  let left = room;
  const kept = lines.filter((line) => (left -= sizeOf([line])) >= 0);
  const block = (some: string[]): string => [...header, ...some].join('\n');
  const fold = (label: string, body: string[]): string =>
    [`<details><summary>${label}</summary>`, ...body, '</details>'].join('\n\n');
  const lost = lines.length - kept.length;
  const apology = lost > 0 ? [`_${lost} more do not fit here. The text and JSON formats have them all._`] : [];
  const picture = diagram && sizeOf([diagram]) <= left ? [diagram] : [];
  if (folded) return fold(`<b>${title}</b> (${lines.length})`, [block(kept), ...apology, ...picture]);
  const rest = kept.slice(FEW_ROWS);
  const more = rest.length > 0 ? [fold(`${lines.length - FEW_ROWS} more`, [block(rest), ...apology])] : apology;
  return [`#### ${title}`, block(kept.slice(0, FEW_ROWS)), ...more, ...picture].join('\n\n');
}

function sizeOf(lines: string[]): number {
  return lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);
}

function write(cell: Cell): string {
  const spell = (span: Span): string => {
    if (typeof span === 'string') return prose(shortened(span));
    if ('code' in span) return code(shortened(span.code));
    const icon = span.tone && ICONS[span.tone];
    if (icon && /^(error|warning|note)$/.test(span.word)) return icon;
    return icon ? `${icon}&nbsp;**${span.word}**` : `**${span.word}**`;
  };
  return cell.map(spell).join(' ');
}

function shortened(text: string): string {
  return printable(text.length > LONGEST_SPAN ? `${text.slice(0, LONGEST_SPAN).replace(/\p{Cs}$/u, '')}…` : text);
}

/** A quoted string, a stand-in or a run of other characters, between the punctuation of the sentence. */
const TOKEN = /(\(?)("(?:[^"\\]|\\.)*"|<\w+ [^<>\s]+>|\S+?)([.,:;)]*)(?=\s|$)/g;
const HARMLESS = /^(?:[a-z][a-z\d']*(?:-[a-z]+)*|-?\d+(?:-\d+)?|[+×→])$/i;

/**
 * Escaping stops Markdown, but not the mentions, links and emoji that GitHub and GitLab find afterwards. A code span
 * stops both, so all but plain words go in one.
 */
function prose(text: string): string {
  return text.replace(TOKEN, (whole, open: string, token: string, close: string) =>
    HARMLESS.test(token) ? whole : open + code(token) + close,
  );
}

/** Parsers disagree on whether a pipe after a backslash ends a table's cell, so the two never meet. */
function code(text: string): string {
  return text
    .split(/(?<=\\)(?=\|)/)
    .map(codeSpan)
    .join('<!-- -->');
}

function codeSpan(text: string): string {
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const padding = text === '' || /^[` ]|[` ]$/.test(text) ? ' ' : '';
  return fence + padding + text + padding + fence;
}
