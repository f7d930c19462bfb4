import { existsSync, readdirSync, readFileSync, realpathSync, statSync, type Dirent } from 'node:fs';
import { LIMITS } from '../limits.ts';
import type { SourceFile } from '../manifests.ts';
import type { Parameters } from '../parameters.ts';
import { attempt, Refusal, type Problem } from '../problems.ts';
import { compileGlob } from './glob.ts';
import { isInside, shown, type Place } from './repository.ts';
import { decode, tooLarge } from './text.ts';

const EXTENSION = /\.(yaml|yml|json|jsonnet)$/;
const SKIP_MARKER = '+argocd:skip-file-rendering';

/** The files that Argo CD would read from a plain directory, in its order. */
export function readDirectory(place: Place, parameters: Parameters, problems: Problem[]): SourceFile[] {
  const include = compileGlob(parameters.include || '*');
  const exclude = compileGlob(parameters.exclude ?? '');
  const prefix = place.directory === place.root ? '' : `${shown(place, place.directory)}/`;
  const files: SourceFile[] = [];
  let size = 0;

  for (const [path, entry] of walk(place.directory, '', parameters.recurse === true)) {
    if (!EXTENSION.test(path.toLowerCase()) || exclude.test(path) || !include.test(path)) continue;
    const name = prefix + path;
    if (!EXTENSION.test(path)) {
      problems.push({ severity: 'warning', file: name, message: 'ignored: Argo CD reads only lower-case extensions' });
      continue;
    }
    const location = `${place.directory}/${path}`;
    const length = attempt(problems, () => sizeOfFile(place, location, entry), { file: name });
    if (length === undefined) continue;
    size += length;
    if (size > LIMITS.input) throw tooLarge();
    const text = attempt(problems, () => readText(location), { file: name });
    if (text !== undefined) files.push({ name, text, role: 'found' });
  }
  return files;
}

function* walk(top: string, below: string, recurse: boolean): Generator<[string, Dirent]> {
  const entries = readdirSync(`${top}/${below}`, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (!entry.isDirectory()) yield [below + entry.name, entry];
    else if (recurse && entry.name !== '.git') yield* walk(top, `${below}${entry.name}/`, recurse);
  }
}

/** Undefined for what Argo CD skips: a dangling link, or a link to anything but a file. */
function sizeOfFile({ root }: Place, path: string, entry: Dirent): number | undefined {
  if (entry.isSymbolicLink()) {
    if (!existsSync(path)) return undefined;
    if (!isInside(root, realpathSync(path))) throw new Refusal('is a link to a file outside the repository');
  }
  const stats = statSync(path);
  return stats.isFile() ? stats.size : undefined;
}

function readText(path: string): string | undefined {
  const bytes = readFileSync(path);
  if (bytes.includes(SKIP_MARKER)) return undefined;
  if (!path.endsWith('.jsonnet')) return decode(bytes);
  throw new Refusal('Jsonnet is not supported', {
    fix: 'commit its output instead, or leave it out with the exclude parameter',
  });
}
