import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findRoot } from '../../plugin/sources/repository.ts';
import { ask, commitOf, git } from './git.ts';

export interface Entry {
  /** A `submodule` is one whose files are not at hand. Those of any other are listed in its place. */
  type: 'file' | 'link' | 'submodule';
  /** Git's id of the contents. A file that Git has not stored has none until it is read. */
  id?: string;
  /** The directory of the checkout that stores the contents. */
  storedIn?: string;
}

/** Files by their path from the top. */
export type Listing = Map<string, Entry>;

const TYPE_OF_MODE: Record<string, Entry['type']> = { '120000': 'link', '160000': 'submodule' };

export function isInCheckout(directory: string): boolean {
  return existsSync(join(findRoot(directory), '.git'));
}

/** What a commit has at and below `directory` of its checkout. */
export function listCommit(directory: string, commit: string): Listing {
  const records = git(directory, ['ls-tree', '-r', '-z', commit]).toString().split('\0').filter(Boolean);
  return listRecords(directory, records, 2, (submodule, id) =>
    commitOf(submodule, id) ? listCommit(submodule, id) : undefined,
  );
}

/** What is on disk. In a checkout, that leaves out what Git ignores, and files that match the index are not read. */
export function listDirectory(directory: string): Listing {
  const inCheckout = isInCheckout(directory);
  const staged = inCheckout ? ask(directory, 'ls-files', '-z', '--stage') : [];
  const edited = inCheckout ? ask(directory, 'ls-files', '-z', '--modified', '--others', '--exclude-standard') : [];
  const listing = listRecords(directory, staged, 1, listDirectory);
  for (const path of staged.length + edited.length > 0 ? edited : filesBelow(directory)) {
    const stats = lstatSync(join(directory, path), { throwIfNoEntry: false });
    if (stats?.isFile() || stats?.isSymbolicLink()) listing.set(path, { type: stats.isFile() ? 'file' : 'link' });
    else if (listing.get(path)?.type !== 'submodule') listing.delete(path);
  }
  return listing;
}

function listRecords(
  directory: string,
  records: string[],
  idColumn: number,
  listSubmodule: (directory: string, commit: string) => Listing | undefined,
): Listing {
  const listing: Listing = new Map();
  for (const record of records) {
    const tab = record.indexOf('\t');
    const [path, columns] = [record.slice(tab + 1), record.slice(0, tab).split(' ')];
    const [type = 'file', id = ''] = [TYPE_OF_MODE[columns[0] ?? ''], columns[idColumn]];
    const isCloned = type === 'submodule' && existsSync(join(directory, path, '.git'));
    const inner = isCloned ? listSubmodule(join(directory, path), id) : undefined;
    if (!inner) listing.set(path, { type, id, storedIn: directory });
    for (const [below, entry] of inner ?? []) listing.set(`${path}/${below}`, entry);
  }
  return listing;
}

export function filesBelow(top: string, below = ''): string[] {
  return readdirSync(join(top, below), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === '.git') return [];
    return entry.isDirectory() ? filesBelow(top, `${below}${entry.name}/`) : below + entry.name;
  });
}
