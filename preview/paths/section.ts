import { listed } from '../../core/values.ts';
import { optional, type Cell, type Section } from '../format/section.ts';
import type { PathChange } from './rows.ts';

const FEW_ENDS = 4;
const FEW_ARROWS = 10;

export function pathsSection({ paths }: { paths: readonly PathChange[] }): Section {
  const rows = paths.map((row): Cell[] => [
    [...(row.certain ? [] : ['perhaps']), { word: row.effect, tone: row.effect === 'gained' ? 'added' : 'removed' }],
    [listed(row.from, FEW_ENDS)],
    [listed(row.to, FEW_ENDS)],
    [portsOf(row)],
    [row.cause],
    optional(row.cluster),
  ]);
  return {
    title: 'Paths',
    columns: ['Effect', 'From', 'To', 'Ports', 'Because', 'Cluster'],
    rows,
    diagram: diagramOf(paths),
  };
}

function portsOf({ ports, family }: PathChange): string {
  return family === 'IPv6' ? `${ports} over IPv6` : ports;
}

/** An arrow for each of the first rows: thick for a path that is gained, and dotted with a cross for one that is lost. */
function diagramOf(paths: readonly PathChange[]): string {
  const nodes = new Map<string, string>();
  const node = (ends: string[]): string => {
    const text = [...ends.slice(0, 2), ...(ends.length > 2 ? [`and ${ends.length - 2} more`] : [])]
      .map(label)
      .join('<br>');
    const id = nodes.get(text) ?? `n${nodes.size}`;
    nodes.set(text, id);
    return id;
  };
  const arrows = paths.slice(0, FEW_ARROWS).map((row) => {
    const text = label(`${row.certain ? '' : 'perhaps '}${row.effect}: ${listed(portsOf(row).split(', '), 3)}`);
    return `  ${node(row.from)} ${row.effect === 'gained' ? '==>' : '-.-x'}|"${text}"| ${node(row.to)}`;
  });
  return ['flowchart LR', ...Array.from(nodes, ([text, id]) => `  ${id}["${text}"]`), ...new Set(arrows)].join('\n');
}

/** Names come from Git. As entity codes they cannot end a label, or be read as HTML or Markdown. */
function label(text: string): string {
  return text.replace(/[^a-z\d ,./-]/giu, (character) => `#${character.codePointAt(0)};`);
}
