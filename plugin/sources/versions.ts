import { tmpdir } from 'node:os';
import { run, type Program } from './program.ts';

const ASK: Record<Program, string[]> = { helm: ['version', '--template={{.Version}}'], kustomize: ['version'] };

/** The versions of the programs that some renders ran, such as `{ helm: 'v3.19.0' }`. Their output depends on them. */
export async function versionsOf(programs: Iterable<Program>): Promise<Partial<Record<Program, string>>> {
  const versions = [...new Set(programs)].sort().map(async (program) => {
    const { stdout } = await run(program, ASK[program], tmpdir());
    return [program, /v?\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? stdout.trim()];
  });
  return Object.fromEntries(await Promise.all(versions));
}
