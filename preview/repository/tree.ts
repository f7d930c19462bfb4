import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { groupedBy } from '../../core/values.ts';
import { isInside } from '../../plugin/sources/repository.ts';
import { readBlobs } from './git.ts';
import { filesBelow, listCommit, listDirectory, type Entry, type Listing } from './listing.ts';

const NOTHING: Buffer = Buffer.alloc(0);

/** Where a tree that is a commit is written out, and a directory that saves asking Git for the files that they share. */
interface Stored {
  commit: string;
  scratch: string;
  twin?: Tree;
}

/** The files of a directory, as they are on disk or at one commit. Paths are from its top, which is `.`. */
export class Tree {
  readonly directory: string;
  readonly #stored?: Stored;
  readonly #contents = new Map<string, Buffer>();
  readonly #written = new Set<string>();
  #listing?: Listing;
  #below?: Map<string, string[]>;
  #copy?: string;

  constructor(directory: string, stored?: Stored) {
    this.directory = directory;
    this.#stored = stored;
  }

  /** Files that are no part of the repository, whatever Git says of them: those of a directory, or only one of them. */
  static ofLoose(directory: string, only?: string): Tree {
    const tree = new Tree(directory);
    tree.#listing = new Map((only ? [only] : filesBelow(directory)).map((path) => [path, { type: 'file' }]));
    return tree;
  }

  get commit(): string | undefined {
    return this.#stored?.commit;
  }

  get files(): ReadonlyMap<string, Entry> {
    return (this.#listing ??= this.commit ? listCommit(this.directory, this.commit) : listDirectory(this.directory));
  }

  get directories(): string[] {
    return [...this.#index().keys()];
  }

  /** The file at `path`, or all below it. */
  filesAt(path: string): readonly string[] {
    return this.files.has(path) ? [path] : (this.#index().get(path) ?? []);
  }

  /** Equal for equal contents, in any tree. */
  idOf(path: string): string | undefined {
    const entry = this.files.get(path);
    if (!entry || entry.id) return entry?.id;
    const bytes = this.bytesOf(path);
    return (entry.id = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex'));
  }

  /** A link's contents are its target. A file that is not there has none. */
  bytesOf(path: string): Buffer {
    this.load([path]);
    return this.#contents.get(path) ?? NOTHING;
  }

  /** Reads many files at the cost of one run of Git. */
  load(paths: readonly string[]): void {
    const inGit: (Entry & { path: string })[] = [];
    for (const path of paths) {
      const entry = this.files.get(path);
      if (!entry || entry.type === 'submodule' || this.#contents.has(path)) continue;
      const bytes = this.#onDisk(path, entry);
      if (bytes) this.#contents.set(path, bytes);
      else inGit.push({ ...entry, path });
    }
    for (const [checkout, entries] of groupedBy(inGit, ({ storedIn }) => storedIn ?? this.directory)) {
      const ids = entries.map(({ id = '' }) => id);
      const blobs = readBlobs(checkout, ids);
      for (const [index, { path }] of entries.entries()) this.#contents.set(path, blobs[index] ?? NOTHING);
    }
  }

  /** A directory in which at least these files can be read. The checkout itself is never written to. */
  checkOut(needed: () => readonly string[]): string {
    if (!this.#stored) return this.directory;
    const copy = (this.#copy ??= mkdtempSync(join(this.#stored.scratch, 'commit-')));
    const paths = needed().filter((path) => !this.#written.has(path) && isInside(copy, join(copy, path)));
    this.load(paths);
    for (const folder of new Set(paths.map(dirname))) mkdirSync(join(copy, folder), { recursive: true });
    for (const path of paths) {
      this.#written.add(path);
      const type = this.files.get(path)?.type;
      if (type === 'link') symlinkSync(this.bytesOf(path), join(copy, path));
      if (type === 'file') writeFileSync(join(copy, path), this.bytesOf(path));
    }
    return copy;
  }

  #onDisk(path: string, { type, id }: Entry): Buffer | undefined {
    if (this.#stored && this.#stored.twin?.files.get(path)?.id !== id) return undefined;
    if (this.#stored) return this.#stored.twin?.bytesOf(path);
    const location = join(this.directory, path);
    // A sparse checkout lists files that it has not written.
    if (id && !existsSync(location)) return undefined;
    return type === 'link' ? readlinkSync(location, 'buffer') : readFileSync(location);
  }

  #index(): Map<string, string[]> {
    if (this.#below) return this.#below;
    const below = new Map<string, string[]>();
    for (const file of [...this.files.keys()].sort()) {
      for (let path = file; path !== '.';) {
        path = posix.dirname(path);
        if (!below.get(path)?.push(file)) below.set(path, [file]);
      }
    }
    return (this.#below = below);
  }
}

/** The paths that one tree has and the other lacks, or has with other contents. */
export function changedFiles(base: Tree, head: Tree): Set<string> {
  const paths = new Set([...head.files.keys(), ...base.files.keys()]);
  return new Set([...paths].filter((path) => base.idOf(path) !== head.idOf(path)));
}
