import type { Severity } from '../codes.ts';
import type { Named } from '../report.ts';

export type Tone = Severity | 'added' | 'removed' | 'changed';

/** A plain string is prose, which may hold users' text. Only a `word` is trusted. */
export type Span = string | { code: string } | { word: string; tone?: Tone };
export type Cell = Span[];

/** A part of the report, in every format that people read. One without rows is left out. */
export interface Section {
  title: string;
  /** Without them, it is a list. */
  columns?: string[];
  rows: Cell[][];
  /** Detail that a reviewer opens when they want it. */
  folded?: boolean;
  /** A Mermaid diagram, which Markdown shows under the rows if there is room. Its author escapes users' text. */
  diagram?: string;
}

/** How many rows a reviewer takes in at once. Markdown folds the rest away. */
export const FEW_ROWS = 15;
/** How many addresses, names or patterns one cell lists. */
export const FEW_ENTRIES = 20;

export function resource({ kind, namespace, name, cluster }: Named): Cell {
  return [kind, { code: namespace ? `${namespace}/${name}` : name }, ...(cluster ? ['in', { code: cluster }] : [])];
}

/** Leaves a row's leading cells blank where they repeat the row above, except after a fold. */
export function withoutRepeats(rows: Cell[][], width = 1): Cell[][] {
  const lead = (row: Cell[] | undefined, length: number): string => JSON.stringify(row?.slice(0, length));
  return rows.map((row, index) => {
    const above = index === FEW_ROWS ? undefined : rows[index - 1];
    return row.map((cell, column) => (column < width && lead(row, column + 1) === lead(above, column + 1) ? [] : cell));
  });
}

export function optional(text: string | undefined): Cell {
  return text === undefined ? [] : [text];
}
