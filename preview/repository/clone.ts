import { Refusal } from '../../plugin/problems.ts';
import { fillGoTemplates } from '../applications/sets/go-templates.ts';
import { ask, commitOf } from './git.ts';
import { isInCheckout } from './listing.ts';
import { Tree } from './tree.ts';
import { canonicalUrl } from './url.ts';

const VERSION = /^v?\d+(?:\.\d+){0,2}(?:-[\da-z.-]+)?(?:\+[\da-z.-]+)?$/i;
const VERSION_RANGE = /^[~^<>=!]|\*|\.x\b|\|\|| - /i;

/** Helm has the library with which Argo CD compares versions. */
const HIGHEST_IN_RANGE = `{{ $best := "" }}{{ range .tags }}{{ if semverCompare $.range . }}
  {{- if or (not $best) (gt ((semver .).Compare (semver $best)) 0) }}{{ $best = . }}{{ end }}
  {{- end }}{{ end }}{{ $best }}`;

/** What a local checkout knows of its repository. A directory outside Git knows nothing. */
export class Clone {
  readonly working: Tree;
  readonly #scratch: string;
  readonly #answers = new Map<string, string[]>();
  readonly #trees = new Map<string, Tree>();
  readonly #commits = new Map<string, Promise<string | undefined>>();

  constructor(directory: string, scratch: string) {
    this.working = new Tree(directory);
    this.#scratch = scratch;
  }

  /** Canonical, and both before and after Git's `insteadOf`. */
  get remoteUrls(): string[] {
    const lines = [...this.ask('remote', '--verbose'), ...this.ask('config', '--get-regexp', '^remote\\..*url$')];
    return lines.map((line) => canonicalUrl(line.replace(/^\S+\s|\s\(\w+\).*$/g, ''), this.working.directory));
  }

  get defaultBranch(): string | undefined {
    const [target] = this.ask('for-each-ref', '--format=%(symref)', 'refs/remotes/*/HEAD');
    return target && this.branchIn(target);
  }

  /** The branch that a name such as `origin/main` or `refs/heads/main` stands for, if the clone has it. */
  branchIn(name: string): string | undefined {
    const ref = ['', 'refs/heads/', 'refs/remotes/']
      .map((prefix) => prefix + name)
      .find((full) => this.#refs.has(full));
    const branch = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref ?? '')?.[1];
    return branch === 'HEAD' ? this.defaultBranch : branch;
  }

  /** Argo CD sees the remote's branch, so that counts before a local one. */
  tipOf(branch: string): string | undefined {
    const remotes = ['upstream', 'origin', ...this.ask('remote')];
    const names = [...remotes.map((remote) => `refs/remotes/${remote}/${branch}`), `refs/heads/${branch}`];
    return names.map((name) => this.#refs.get(name)).find(Boolean);
  }

  hasTag(name: string): boolean {
    return this.#refs.has(`refs/tags/${name.replace(/^refs\/tags\//, '')}`);
  }

  /** The commit of a `targetRevision`: a branch, a tag, a commit, or the highest tag in a range of versions. */
  commitOf(revision: string): Promise<string | undefined> {
    const commit = this.#commits.get(revision) ?? this.#resolve(revision);
    this.#commits.set(revision, commit);
    return commit;
  }

  treeAt(commit: string): Tree {
    const { working } = this;
    const tree =
      this.#trees.get(commit) ?? new Tree(working.directory, { commit, scratch: this.#scratch, twin: working });
    this.#trees.set(commit, tree);
    return tree;
  }

  ask(...args: string[]): string[] {
    const { directory } = this.working;
    const answer = this.#answers.get(args.join(' ')) ?? (isInCheckout(directory) ? ask(directory, ...args) : []);
    this.#answers.set(args.join(' '), answer);
    return answer;
  }

  #knownRefs?: Map<string, string>;

  get #refs(): Map<string, string> {
    const lines = (): string[] => this.ask('for-each-ref', '--format=%(refname) %(objectname)');
    return (this.#knownRefs ??= new Map(lines().map((line) => line.split(' ') as [string, string])));
  }

  async #resolve(revision: string): Promise<string | undefined> {
    const { directory } = this.working;
    if (!isInCheckout(directory)) return undefined;
    const branch = revision === 'HEAD' ? this.defaultBranch : revision.replace(/^refs\/heads\//, '');
    const tip = branch && this.tipOf(branch);
    if (tip) return tip;
    if (!isVersionRange(revision)) return commitOf(directory, revision);
    const tags = this.ask('tag', '--list').filter((tag) => VERSION.test(tag));
    const [[highest] = []] = await fillGoTemplates([
      { texts: [HIGHEST_IN_RANGE], parameters: { tags, range: revision } },
    ]);
    if (!highest) throw new Refusal(`no tag of the clone is in the range ${revision}`, { fix: 'run git fetch --tags' });
    return commitOf(directory, `refs/tags/${highest}`);
  }
}

export function isVersionRange(revision: string): boolean {
  return VERSION_RANGE.test(revision);
}
