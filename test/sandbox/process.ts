import { spawn, type SpawnOptions } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Hopeless, until } from './wait.ts';

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}
export type Program = ReturnType<typeof startProgram>;
export type ProgramOptions = Pick<SpawnOptions, 'cwd' | 'env'> & { input?: string };

/** For servers written in Go, which decode large schemas and would spend much of their time collecting garbage. */
export const SPARE_GO_CPU = { GOGC: '400', GOMEMLIMIT: '1GiB' };

/** Starts a child that cannot outlive this process, and collects its output. */
export function startProgram(command: string, args: string[], { input, ...options }: ProgramOptions = {}) {
  const child = spawn(command, args, { ...options, stdio: 'pipe' });
  const dismiss = child.pid ? whenThisProcessDies('kill', '-9', String(child.pid)) : undefined;
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  child.on('error', (error) => (output.stderr += error.message));
  // A program may exit without reading its input; its exit code then tells the story.
  child.stdin.on('error', () => {}).end(input);

  let running = true;
  const exited = new Promise<Exit>((resolve) =>
    child.on('close', (code, signal) => {
      running = false;
      dismiss?.();
      resolve({ code, signal });
    }),
  );
  const signal = (name: NodeJS.Signals) => (child.kill(name), exited);

  return {
    pid: child.pid,
    output,
    exited,
    isRunning: () => running,
    stop: () => signal('SIGTERM'),
    kill: () => signal('SIGKILL'),
    /** Like `until`, but patient enough for a start on a busy machine, and over at once if the program exits. */
    until: <T>(what: string, probe: () => T | Promise<T>) =>
      until(
        what,
        () => {
          if (running) return probe();
          const tail = (output.stdout + output.stderr).slice(-4000);
          throw new Hopeless(`${command} exited while waiting for ${what}:\n${tail}`);
        },
        { timeoutMs: 180_000 },
      ),
  };
}

export async function runProgram(command: string, args: string[], options?: ProgramOptions) {
  const program = startProgram(command, args, options);
  return { ...(await program.exited), ...program.output };
}

export function temporaryDirectory() {
  const path = mkdtempSync(join(tmpdir(), 'ackord-'));
  const dismiss = whenThisProcessDies('rm', '-rf', path);
  return {
    path,
    /** Writes a file below the directory and returns its path. */
    write(name: string, content: string, mode?: number): string {
      const file = join(path, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, { mode });
      return file;
    },
    remove(): void {
      rmSync(path, { recursive: true, force: true });
      dismiss();
    },
  };
}
export type TemporaryDirectory = ReturnType<typeof temporaryDirectory>;

// Exit handlers do not run on SIGKILL, but a pipe closes however its writer ends.
function whenThisProcessDies(...command: string[]): () => void {
  const watcher = spawn('sh', ['-c', 'read -r dismissed || "$@"', 'sh', ...command], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watcher.unref();
  (watcher.stdin as Socket).on('error', () => {}).unref();
  return () => void watcher.stdin.end('\n');
}

/** A free loopback port below the ephemeral range, so that no outgoing connection takes it during a restart. */
export async function freePort(): Promise<number> {
  const port = randomInt(15_000, 32_000);
  const free = await new Promise<boolean>((resolve) => {
    const server = createServer().on('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
  return free ? port : freePort();
}
