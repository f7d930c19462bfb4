import { spawnSync } from 'node:child_process';
import { Refusal } from '../../plugin/problems.ts';

/** What Git prints. A failure is a `Refusal` in Git's own words. */
export function git(directory: string, args: string[], input = ''): Buffer {
  const { error, status, stdout, stderr } = spawnSync('git', args, { cwd: directory, input, maxBuffer: Infinity });
  if (error && status === null) throw new Refusal(`cannot run git: ${error.message}`, { fix: 'install git' });
  if (status !== 0) throw new Refusal(`git ${args[0]} failed: ${stderr.toString().trim()}`);
  return stdout;
}

/** The lines that Git prints, or the records with `-z`. There are none when Git has no answer. */
export function ask(directory: string, ...args: string[]): string[] {
  try {
    const answer = git(directory, args).toString();
    return answer.split(args.includes('-z') ? '\0' : '\n').filter(Boolean);
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

export function commitOf(directory: string, revision: string): string | undefined {
  return ask(directory, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`)[0];
}

/** The contents of many blobs, from one run of Git. */
export function readBlobs(directory: string, ids: readonly string[]): Buffer[] {
  const output = git(directory, ['cat-file', '--batch'], `${ids.join('\n')}\n`);
  let position = 0;
  return ids.map((id) => {
    const start = output.indexOf('\n', position) + 1;
    const size = Number(output.toString('latin1', position, start).split(' ')[2]);
    if (Number.isNaN(size)) throw new Refusal(`the clone lacks the file with the id ${id}`, { fix: 'fetch it again' });
    position = start + size + 1;
    return output.subarray(start, start + size);
  });
}
