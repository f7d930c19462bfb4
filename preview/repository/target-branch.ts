import { existsSync, readFileSync } from 'node:fs';
import { stringAt } from '../../plugin/values.ts';
import { isVersionRange, type Clone } from './clone.ts';

const USUAL_DEFAULTS = ['main', 'master'];

export interface Merge {
  /** As given to `--branch`. */
  branch?: string;
  /** As given to `--base`, and its commit. */
  base?: string;
  commit?: string;
}

/** Tells which `targetRevision`s name the branch that the change merges into, and so move from the base to the head. */
export class TargetBranch {
  readonly #clone: Clone;
  readonly #baseCommit?: string;
  readonly #name?: string;
  readonly #default?: string;

  constructor(clone: Clone, { branch, base = '', commit }: Merge, environment: NodeJS.ProcessEnv) {
    this.#clone = clone;
    this.#baseCommit = commit;
    this.#name =
      branch ||
      environment.GITHUB_BASE_REF ||
      environment.CI_MERGE_REQUEST_TARGET_BRANCH_NAME ||
      (commit && clone.branchIn(base)) ||
      undefined;
    this.#default = environment.CI_DEFAULT_BRANCH || defaultOnGitHub(environment) || clone.defaultBranch;
  }

  isNamedBy(revision: string): 'yes' | 'no' | 'maybe' {
    if (revision === 'HEAD') return this.#default && this.#name ? this.isNamedBy(this.#default) : 'yes';
    const branch = revision.replace(/^refs\/heads\//, '');
    if (this.#name) return branch === this.#name ? 'yes' : 'no';
    return this.#guess(branch);
  }

  /** For a base such as `HEAD^1` or a directory, which names no branch. */
  #guess(branch: string): 'yes' | 'no' | 'maybe' {
    const clone = this.#clone;
    const likely = [...clone.ask('branch', '--show-current'), ...(this.#default ? [this.#default] : USUAL_DEFAULTS)];
    if (likely.includes(branch)) return 'yes';
    if (clone.hasTag(branch) || isVersionRange(branch) || /^[\da-f]{7,64}$/.test(branch)) return 'no';
    const [tip, base] = [clone.tipOf(branch), this.#baseCommit];
    return tip && base && clone.ask('merge-base', base, tip)[0] !== base ? 'no' : 'maybe';
  }
}

function defaultOnGitHub({ GITHUB_EVENT_PATH: event }: NodeJS.ProcessEnv): string | undefined {
  if (!event || !existsSync(event)) return undefined;
  return stringAt(JSON.parse(readFileSync(event, 'utf8')), 'repository', 'default_branch');
}
