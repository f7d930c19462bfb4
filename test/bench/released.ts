import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf } from '../sandbox/installs.ts';
import { projectPath } from '../sandbox/paths.ts';
import { cacheDirectory } from '../sandbox/tools.ts';

export const RELEASE = '77635b9';
/** The sandbox's default flags that the release does not know. Spread this into a released controller's flags. */
export const WITHOUT_NEWER_FLAGS = { 'release-delay': undefined };

let building: Promise<string> | undefined;

/** The path of the release's cli.js, for the `cli` option of `runCli`, `run` and `startController`. */
export function releasedCli(): Promise<string> {
  return (building ??= buildOnce());
}

async function buildOnce(): Promise<string> {
  // The build holds bytecode, which another version of Node would reject.
  const dist = join(cacheDirectory(), `release-${RELEASE}-node-${process.versions.node}`);
  const cli = join(dist, 'cli.js');
  if (existsSync(cli)) return cli;
  mkdirSync(cacheDirectory(), { recursive: true });
  const cwd = mkdtempSync(`${dist}.`);
  try {
    await outputOf('git', ['archive', '--output', join(cwd, 'source.tar'), RELEASE], { cwd: projectPath('.') });
    await outputOf('tar', ['-xf', 'source.tar'], { cwd });
    // With today's libraries on both sides, a difference is our own code's.
    symlinkSync(projectPath('node_modules'), join(cwd, 'node_modules'));
    await outputOf(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { cwd });
    renameSync(join(cwd, 'dist'), dist);
    return cli;
  } catch (error) {
    // Another scenario may have built it meanwhile.
    if (existsSync(cli)) return cli;
    throw error;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
