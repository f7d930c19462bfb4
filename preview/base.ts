import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Refusal } from '../plugin/problems.ts';
import { run } from '../plugin/sources/program.ts';
import { findRoot, locate, type Place } from '../plugin/sources/repository.ts';
import { generalFinding } from './findings.ts';
import type { Finding } from './report.ts';

export interface Base extends Place {
  findings: Finding[];
}

/** The counterpart of `head` in a directory, or in a Git revision, which is written out under `scratch`. */
export async function openBase(base: string, head: Place, scratch: string): Promise<Base> {
  const commit = await commitOf(base, head.root);
  const isDirectory = existsSync(base) && statSync(base).isDirectory();
  if (isDirectory && commit) {
    throw new Refusal(`${base} is both a directory and a Git revision`, { fix: `write ./${base} or ${base}^{commit}` });
  }
  if (isDirectory) return { ...locate(base, findRoot(base)), findings: [] };
  if (!commit) throw await missingBase(base, head.root);

  const root = join(scratch, 'base');
  mkdirSync(root);
  // An index of its own leaves the checkout alone, and unlike git archive this obeys no export-ignore.
  const environment = { GIT_INDEX_FILE: join(scratch, 'index') };
  const git = (...args: string[]): Promise<unknown> =>
    run('git', [...args], head.root, { ...environment, ...PLAIN_INDEX });
  const writeOut = async (): Promise<void> => {
    await git('read-tree', commit);
    await git('checkout-index', '--all', `--prefix=${root}/`);
  };
  const [findings] = await Promise.all([checkAncestry(base, commit, head.root), writeOut()]);
  return { root, directory: join(root, relative(head.root, head.directory)), findings };
}

/** A split index would put a file in .git, and a sparse one would leave files out. */
const PLAIN_INDEX = {
  GIT_CONFIG_PARAMETERS:
    `${process.env.GIT_CONFIG_PARAMETERS ?? ''} 'core.splitIndex=false' 'index.sparse=false'`.trim(),
};

/** Git's answer, or undefined when it has none. */
async function ask(root: string, ...args: string[]): Promise<string | undefined> {
  try {
    return (await run('git', args, root)).stdout.trim();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

async function commitOf(revision: string, root: string): Promise<string | undefined> {
  if (!existsSync(join(root, '.git'))) return undefined;
  return ask(root, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`);
}

async function missingBase(base: string, root: string): Promise<Refusal> {
  if (!existsSync(join(root, '.git'))) {
    const fix = 'give --base a directory that holds the earlier manifests, or run in a Git checkout';
    return new Refusal(`the base ${base} is not a directory, and there is no Git checkout to look it up in`, { fix });
  }
  // Not `ask`: when Git is missing or distrusts the checkout, that is the message.
  const { stdout } = await run('git', ['rev-parse', '--is-shallow-repository'], root);
  const branch = base.replace(/^origin\//, '');
  const fetch = /^(HEAD|@|[\da-f]{7,64}$)|[~^]/.test(base)
    ? 'git fetch --unshallow'
    : `git fetch origin ${branch}:refs/remotes/origin/${branch}, then pass --base origin/${branch}`;
  if (stdout.trim() === 'true') {
    const fix = `clone the whole history (fetch-depth: 0 in GitHub Actions, GIT_DEPTH: 0 in GitLab CI), or run ${fetch}`;
    return new Refusal(`the base ${base} is not in this shallow clone`, { fix });
  }
  const fix = `check the spelling, or run ${fetch.replace('--unshallow', 'origin')}`;
  return new Refusal(`the base ${base} is neither a directory nor a revision of this repository`, { fix });
}

async function checkAncestry(base: string, commit: string, root: string): Promise<Finding[]> {
  const fork = await ask(root, 'merge-base', commit, 'HEAD');
  if (!fork || fork === commit) return [];
  const message = `${base} has commits that this checkout lacks, and their changes show here as undone. Merge it first, or pass --base ${fork.slice(0, 12)}.`;
  return [generalFinding('stale-base', message)];
}
