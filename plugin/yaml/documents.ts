import { load, YAMLException } from 'js-yaml';
import type { Fields, Path } from '../../core/values.ts';
import { LIMITS } from '../limits.ts';
import { Refusal } from '../problems.ts';
import { Expansion, tooDeep, type AliasBudget } from './expand.ts';
import { indexLines } from './lines.ts';
import { READ_SCHEMA } from './scalars.ts';

/** The text of one document, and the line of its file at which that text starts. */
export interface Chunk {
  text: string;
  line: number;
}

/** YAML that Argo CD accepts although it drops something that the author wrote. */
export interface Oddity {
  line: number;
  message: string;
  fix: string;
}

export interface Document {
  value: unknown;
  oddities: Oddity[];
  lineAt(path: Path): number;
  textAt(path: Path): string | undefined;
}

export interface ReadOptions {
  budget: AliasBudget;
  /** Picks the objects of our kinds, in which a key such as `NO` stays text. */
  isOurs: (object: Fields) => boolean;
}

const SEPARATOR = /^---[ \t]*(?:#.*)?$/gm;
const CONTENT = /^[ \t]*[^\s#%]/m;

/** Splits a stream where Kubernetes does: between concatenated JSON objects, or else at `---` lines. */
export function splitDocuments(text: string): Chunk[] {
  const pieces = splitJson(text) ?? text.split(SEPARATOR);
  let line = 1;
  return pieces
    .map((piece) => {
      const chunk = { text: piece, line };
      if (pieces.length > 1) line += countLines(piece);
      return chunk;
    })
    .filter((chunk) => CONTENT.test(chunk.text));
}

function splitJson(text: string): string[] | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const pieces: string[] = [];
  let start = 0;
  let depth = 0;
  let quoted = false;
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
    if (token === '"') quoted = !quoted;
    if (quoted) continue;
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) {
      pieces.push(text.slice(start, index + 1));
      start = index + 1;
    }
  }
  const onlyObjects = pieces.every((piece) => /^\s*\{/.test(piece)) && text.slice(start).trim() === '';
  return onlyObjects ? pieces : undefined;
}

function countLines(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

/** Reads one document as Argo CD would, or throws a `Refusal`. */
export function readDocument(chunk: Chunk, { budget, isOurs }: ReadOptions): Document {
  const oddities: Oddity[] = [];
  // Concatenating files that were saved with a byte order mark leaves marks in the middle of the stream.
  const text = chunk.text.replace(/^([\r\n]*)\ufeff/, '$1');
  const firstLine = chunk.line + countLines(text.slice(0, text.search(CONTENT) + 1));
  const tree = parse({ text, line: chunk.line }, oddities);

  const expansion = new Expansion(budget, isOurs);
  const left = budget.left;
  // A document has at most as many values of its own as characters.
  budget.left += text.length + 1;
  const value = expansion.expand(tree);
  budget.left = Math.min(budget.left, left);
  for (const key of new Set(expansion.overridden)) {
    oddities.push({
      line: firstLine,
      message: `"${key}" comes before a merge key (<<) that also sets it, and Argo CD lets the merged value win`,
      fix: 'move the << line to the top of its mapping',
    });
  }

  let lineOf: ((path: Path) => number) | undefined;
  return {
    value,
    oddities,
    textAt: (path) => expansion.textAt(value, path),
    lineAt(path) {
      if (path.length === 0) return firstLine;
      lineOf ??= indexLines(text);
      return Math.max(firstLine, chunk.line + lineOf(path));
    },
  };
}

/** The data in a text of one document. */
export function readValue(text: string): unknown {
  return readDocument({ text, line: 1 }, { budget: { left: LIMITS.aliasGrowth }, isOurs: () => false }).value;
}

function parse(chunk: Chunk, oddities: Oddity[], lastKeyWins = false): unknown {
  try {
    const options = { schema: READ_SCHEMA, json: lastKeyWins, maxDepth: 2 * LIMITS.nesting };
    return load(chunk.text, options);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.startsWith('nesting exceeded')) throw tooDeep();
    const line = chunk.line + (error.mark?.line ?? 0);
    const source = chunk.text.split(/\r\n?|\n/)[line - chunk.line] ?? '';
    if (error.reason !== 'duplicated mapping key') {
      throw new Refusal(`not valid YAML: ${error.reason}`, { line, fix: likelyFix(chunk.text, source, error.reason) });
    }
    const key = /^\s*([^:]*)/.exec(source.slice(error.mark.column))?.[1];
    oddities.push({ line, message: `the key ${key} is repeated, which drops its first value`, fix: 'keep one' });
    return parse(chunk, oddities, true);
  }
}

function likelyFix(text: string, line: string, reason: string): string | undefined {
  if (/^(<{7}|>{7}) /m.test(text)) return 'resolve the merge conflict';
  if (/^ *\t/.test(line)) return 'indent with spaces, not tabs';
  if (/^```/m.test(text)) return 'remove the Markdown fence';
  if (/(^ *|[:-])\u00a0/m.test(text)) return 'replace the no-break spaces with plain ones';
  if (reason.startsWith('unidentified alias')) return 'quote a value that starts with *; an anchor ends at ---';
  if (reason.includes('single document')) return 'put --- on a line of its own';
  return text.includes('{{') ? 'if this is a Helm template, render the directory that holds Chart.yaml' : undefined;
}
