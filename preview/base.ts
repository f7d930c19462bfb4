import { existsSync, statSync } from 'node:fs';
import { Refusal } from '../plugin/problems.ts';
import { generalFinding } from './findings.ts';
import type { Finding } from './report.ts';
import { ask, commitOf, git } from './repository/git.ts';
import { isInCheckout } from './repository/listing.ts';

export interface Base {
  /** Undefined when the base is a directory. */
  commit?: string;
  findings: Finding[];
}

/** Tells whether `--base` is a directory, or a revision of the checkout at `root`. */
export function findBase(base: string, root: string): Base {
  const commit = isInCheckout(root) ? commitOf(root, base) : undefined;
  const isDirectory = existsSync(base) && statSync(base).isDirectory();
  if (isDirectory && commit) {
    throw new Refusal(`${base} is both a directory and a Git revision`, { fix: `write ./${base} or ${base}^{commit}` });
  }
  if (!isDirectory && !commit) throw missingBase(base, root);
  return { commit, findings: commit ? checkAncestry(base, commit, root) : [] };
}

function missingBase(base: string, root: string): Refusal {
  if (!isInCheckout(root)) {
    const fix = 'give --base a directory that holds the earlier manifests, or run in a Git checkout';
    return new Refusal(`the base ${base} is not a directory, and there is no Git checkout to look it up in`, { fix });
  }
  // Not `ask`: when Git is missing or distrusts the checkout, that is the message.
  const isShallow = git(root, ['rev-parse', '--is-shallow-repository']).includes('true');
  const branch = base.replace(/^origin\//, '');
  const fetch = /^(HEAD|@|[\da-f]{7,64}$)|[~^]/.test(base)
    ? 'git fetch --unshallow'
    : `git fetch origin ${branch}:refs/remotes/origin/${branch}, then pass --base origin/${branch}`;
  if (isShallow) {
    const fix = `clone the whole history (fetch-depth: 0 in GitHub Actions, GIT_DEPTH: 0 in GitLab CI), or run ${fetch}`;
    return new Refusal(`the base ${base} is not in this shallow clone`, { fix });
  }
  const fix = `check the spelling, or run ${fetch.replace('--unshallow', 'origin')}`;
  return new Refusal(`the base ${base} is neither a directory nor a revision of this repository`, { fix });
}

function checkAncestry(base: string, commit: string, root: string): Finding[] {
  const [fork] = ask(root, 'merge-base', commit, 'HEAD');
  if (!fork || fork === commit) return [];
  const message = `${base} has commits that this checkout lacks, and their changes show here as undone. Merge it first, or pass --base ${fork.slice(0, 12)}.`;
  return [generalFinding('stale-base', message)];
}
