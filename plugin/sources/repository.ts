import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { Refusal } from '../problems.ts';

/** The directory to render and the repository around it, both with symbolic links resolved. */
export interface Place {
  directory: string;
  root: string;
}

export function isInside(root: string, path: string): boolean {
  return path === root || path.startsWith(root.endsWith(sep) ? root : root + sep);
}

export function locate(directory: string, root: string): Place {
  for (const path of [directory, root]) {
    if (!existsSync(path)) throw new Refusal(`${path} does not exist`);
    if (statSync(path).isDirectory()) continue;
    throw new Refusal(`${path} is not a directory`, { fix: `to render one file: ackord render - < ${path}` });
  }
  const place = { directory: realpathSync(directory), root: realpathSync(root) };
  if (!isInside(place.root, place.directory)) throw new Refusal(`${directory} is outside the repository ${root}`);
  return place;
}

/** The Git checkout that holds `directory`; without one, the working directory if that holds it. */
export function findRoot(directory: string): string {
  const start = existsSync(directory) ? realpathSync(directory) : resolve(directory);
  for (let path = start; path !== dirname(path); path = dirname(path)) {
    if (existsSync(join(path, '.git'))) return path;
  }
  return isInside(process.cwd(), start) ? process.cwd() : start;
}

/**
 * The top of the copy that Argo CD made for the plugin. That copy may have no `.git`, and may start part of the way
 * down the source path.
 */
export function rootAbove(directory: string, sourcePath: string): string {
  let root = resolve(directory);
  for (const segment of join('/', sourcePath).split(sep).filter(Boolean).reverse()) {
    if (!root.endsWith(sep + segment)) break;
    root = dirname(root);
  }
  return root;
}

/** A path for messages: from the repository's top, as a pull request shows it. */
export function shown({ root }: Place, path: string): string {
  return relative(root, path) || '.';
}

/** Resolves a path from a parameter. As in Argo CD, one that starts with `/` is from the repository's top. */
export function resolveInside(place: Place, path: string): string {
  const named = join(path.startsWith('/') ? place.root : place.directory, path);
  const real = existsSync(named) ? realpathSync(named) : named;
  if (!isInside(place.root, real)) throw new Refusal(`${path} is outside the repository`);
  return real;
}
