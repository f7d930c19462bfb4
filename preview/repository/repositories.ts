import { problemOf, Refusal } from '../../plugin/problems.ts';
import { locate } from '../../plugin/sources/repository.ts';
import { argument } from '../shell.ts';
import { Clone } from './clone.ts';
import { isInCheckout } from './listing.ts';
import { TargetBranch, type Merge } from './target-branch.ts';
import type { Tree } from './tree.ts';
import { canonicalUrl } from './url.ts';

/** Where a source or a generator points. */
export interface Address {
  repoURL?: string;
  revision?: string;
  path?: string;
}

export type Location =
  | { tree: Tree; isHere: boolean }
  /** With `maybe`, the address may in truth lead to that tree, so a change there cannot be passed over. */
  | { tree?: undefined; refusal: Refusal; maybe?: Tree };

/** Finds the files that Argo CD would fetch for an address, in this checkout and in those given with `--repo`. */
export class Repositories {
  readonly #here: Clone;
  readonly #others = new Map<string, Clone>();
  readonly #merge: Merge;
  readonly #isHere = new Map<string, boolean>();
  #target?: TargetBranch;

  constructor(here: Clone, merge: Merge, checkouts: Readonly<Record<string, string>>, scratch: string) {
    this.#here = here;
    this.#merge = merge;
    for (const [url, given] of Object.entries(checkouts)) {
      const { directory } = locate(given, given);
      this.#others.set(
        canonicalUrl(url, '.'),
        directory === here.working.directory ? here : new Clone(directory, scratch),
      );
    }
  }

  /** `side` is what the target branch holds on the side in hand. What is still a template may be that branch. */
  async locate({ repoURL = '', revision, path }: Address, side: Tree): Promise<Location> {
    revision ||= 'HEAD';
    const clone = this.#others.get(canonicalUrl(repoURL, '.')) ?? this.#cloneOf(repoURL, path, side);
    this.#target ??= new TargetBranch(this.#here, this.#merge, process.env);
    const moves = revision.includes('{{') ? 'yes' : this.#target.isNamedBy(revision);
    // The report is posted in more places than the repository is read.
    const shown = repoURL.replace(/^(https?:\/\/)[^/]*@/, '$1');
    if (!clone) {
      const fix = `pass --repo ${argument(shown)}=DIR with a checkout of it, which is . if it is this one`;
      const refusal = new Refusal(`${shown} is not a remote of this checkout`, { fix });
      return { refusal, maybe: moves === 'no' ? undefined : side };
    }
    const isHere = clone === this.#here;
    if (!isHere || moves === 'no') return pinned(clone, revision, isHere ? undefined : shown);
    if (moves === 'yes') return { tree: side, isHere };
    const fix = 'pass --branch with the branch that it merges into, and fetch every branch and tag';
    return { refusal: new Refusal(`the change may or may not merge into ${revision}`, { fix }), maybe: side };
  }

  #cloneOf(repoURL: string, path: string | undefined, side: Tree): Clone | undefined {
    const here = this.#here;
    if (!this.#isHere.has(repoURL)) {
      const urls = [here.working.directory, ...here.remoteUrls];
      this.#isHere.set(repoURL, /^$|\{\{/.test(repoURL) || urls.includes(canonicalUrl(repoURL, '.')));
    }
    if (this.#isHere.get(repoURL)) return here;
    // A checkout without remotes has only its paths to be known by.
    const hasPath = path === undefined || [side, here.working].some((tree) => tree.filesAt(path).length > 0);
    return here.remoteUrls.length === 0 && hasPath ? here : undefined;
  }
}

/** `otherURL` is set for a clone of another repository than the one of the change. */
async function pinned(clone: Clone, revision: string, otherURL: string | undefined): Promise<Location> {
  const [{ working }, isHere] = [clone, otherURL === undefined];
  if (!isHere && !isInCheckout(working.directory) && /^(HEAD|main|master)$/.test(revision))
    return { tree: working, isHere };
  try {
    const commit = await clone.commitOf(revision);
    return commit ? { tree: clone.treeAt(commit), isHere } : missing(revision, otherURL);
  } catch (error) {
    return { refusal: new Refusal(problemOf(error).message, problemOf(error)) };
  }
}

function missing(revision: string, repoURL?: string): { refusal: Refusal } {
  const fix = `push ${revision} if it is new, and fetch every branch and tag (fetch-depth: 0 in GitHub Actions)`;
  return {
    refusal: new Refusal(`the revision ${revision} is not in the clone${repoURL ? ` of ${repoURL}` : ''}`, { fix }),
  };
}
