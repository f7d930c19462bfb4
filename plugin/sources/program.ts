import { execFile } from 'node:child_process';
import { LIMITS } from '../limits.ts';
import { Refusal } from '../problems.ts';
import { tooLarge } from './text.ts';

export type Program = 'helm' | 'kustomize';

export interface Output {
  stdout: string;
  stderr: string;
}

/** Runs a program from PATH with these arguments exactly, and no shell. A failure is a `Refusal` in its own words. */
export function run(program: Program | 'git', args: string[], cwd: string, env?: NodeJS.ProcessEnv): Promise<Output> {
  const options = {
    cwd,
    env: { ...process.env, ...env },
    maxBuffer: LIMITS.input,
    timeout: LIMITS.programSeconds * 1000,
  };
  if (args.some((arg) => arg.includes('\0'))) throw new Refusal('a parameter holds a zero byte');
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) resolve({ stdout, stderr });
      else if (error.code === 'ENOENT') reject(notInstalled(program));
      else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') reject(tooLarge());
      else if (error.killed) reject(new Refusal(`${program} ran past the limit of ${LIMITS.programSeconds} s`));
      else reject(new Refusal(`${program} ${args[0]} failed: ${stderr.trim() || (error.signal ?? error.code)}`));
    });
    child.stdin?.end();
  });
}

function notInstalled(program: Program | 'git'): Refusal {
  const fix =
    program === 'git'
      ? 'install git'
      : 'install the version that your Argo CD ships; the sidecar gets it from the init container ackord-tools';
  return new Refusal(`${program} is not on PATH`, { fix });
}
