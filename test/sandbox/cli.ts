import { projectPath } from './paths.ts';
import { runProgram, startProgram, type ProgramOptions } from './process.ts';

export const CLI = projectPath('dist/cli.js');

export type Flags = Record<string, string | number | boolean | undefined>;
/** `cli` is another build's cli.js, to run in place of ours. */
export type CliOptions = ProgramOptions & { cli?: string };
export type Controller = ReturnType<typeof spawnController>;

/** Nothing of the user's environment but PATH reaches the product, so no test can find real credentials. */
export function isolatedEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  return { PATH: process.env.PATH, HOME: '/nonexistent', AWS_EC2_METADATA_DISABLED: 'true', ...extra };
}

/** Runs the built CLI to its end. */
export function runCli(args: string[], { cli = CLI, ...options }: CliOptions = {}) {
  return runProgram(process.execPath, [cli, ...args], { ...options, env: isolatedEnvironment(options.env) });
}

/** Starts the built controller. A flag set to true has no value; one set to undefined or false is left out. */
export function spawnController(flags: Flags, env: NodeJS.ProcessEnv, cli = CLI) {
  const args = Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `--${name}` : `--${name}=${value}`;
  });
  const program = startProgram(process.execPath, [cli, 'controller', ...args], { env: isolatedEnvironment(env) });
  const logs = (): Record<string, any>[] =>
    [program.output.stdout, program.output.stderr]
      .flatMap((stream) => stream.split('\n').slice(0, -1))
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  return {
    ...program,
    logs,
    /** Waits for a log record whose message matches. */
    logged: (message: RegExp) =>
      program.until(`a log of ${message}`, () => logs().find(({ msg }) => message.test(msg))),
  };
}
