export interface ScreenSize {
  rows: number;
  columns: number;
}

/**
 * As much of a report as one screen holds. A longer one would scroll, and its most urgent lines, the first, would go.
 * The last `footerLines` always stay.
 */
export function fitted(text: string, { rows, columns }: ScreenSize, footerLines: number): string {
  // A terminal that was given no size reports zero.
  if (!rows || !columns) return text;
  const heightOf = (lines: string[]): number =>
    lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / columns)), 0);
  const lines = text.trimEnd().split('\n');
  // The cursor rests on a row of its own.
  if (heightOf(lines) < rows) return text;
  const footer = ['… Run it without --watch for the rest.', ...lines.splice(lines.length - footerLines)];
  let room = rows - 1 - heightOf(footer);
  const head = lines.filter((line) => (room -= heightOf([line])) >= 0);
  return `${[...head, ...footer].join('\n')}\n`;
}
