import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative, sep } from 'node:path';
import { Refusal } from '../problems.ts';
import { isInside, shown, type Place } from './repository.ts';

export async function withScratch<T>(work: (scratch: string) => Promise<T>): Promise<T> {
  const scratch = mkdtempSync(join(tmpdir(), 'ackord-'));
  const remove = (): void => rmSync(scratch, { recursive: true, force: true });
  // Argo CD ends a render that it no longer wants with SIGTERM, and the sidecar's volume outlives many renders.
  const abandon = (): void => {
    remove();
    process.kill(process.pid, 'SIGTERM');
  };
  process.once('SIGTERM', abandon);
  try {
    return await work(scratch);
  } finally {
    process.off('SIGTERM', abandon);
    remove();
  }
}

/**
 * Copies the directory into `scratch`, for a program that writes to its input. The rest of the repository is linked
 * in around the copy, so that `../base` still resolves.
 */
export function writableCopy({ root, directory }: Place, scratch: string): string {
  let original = root;
  let copy = join(scratch, 'repository');
  for (const segment of relative(root, directory).split(sep).filter(Boolean)) {
    mkdirSync(copy);
    for (const name of readdirSync(original).filter((sibling) => sibling !== segment)) {
      symlinkSync(join(original, name), join(copy, name));
    }
    original = join(original, segment);
    copy = join(copy, segment);
  }
  cpSync(directory, copy, { recursive: true, verbatimSymlinks: true, filter: (path) => basename(path) !== '.git' });
  return copy;
}

/** Helm follows links wherever they lead, and would print what it finds. */
export function refuseOutwardLinks(place: Place, directory: string, seen = new Set<string>()): void {
  if (seen.has(directory)) return;
  seen.add(directory);
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const path = join(directory, entry.name);
    if (entry.isFile() || entry.name === '.git' || !existsSync(path)) continue;
    const real = realpathSync(path);
    if (!isInside(place.root, real)) {
      throw new Refusal('is a link to a file outside the repository', { file: shown(place, path) });
    }
    if (existsSync(`${real}/.`)) refuseOutwardLinks(place, real, seen);
  }
}
