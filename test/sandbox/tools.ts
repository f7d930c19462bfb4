import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export interface ToolSet {
  name: string;
  /** conda-forge packages, pinned. */
  packages: string[];
  programs: string[];
}

export const sandboxTools: ToolSet = {
  name: 'sandbox',
  packages: [
    'kubernetes-server=1.34.3',
    'kubernetes-client=1.34.3',
    'etcd=3.4.16',
    'moto=5.1.22',
    'flask=3.1.3',
    'flask-cors=6.0.2',
    'kustomize=5.8.1',
    'kubernetes-helm=3.19.0',
    'lua=5.1.5',
    'argocd-cli=3.4.3',
    'redis-server=8.8.0',
  ],
  programs: [
    'etcd',
    'kube-apiserver',
    'kubectl',
    'moto_server',
    'kustomize',
    'helm',
    'lua',
    'argocd',
    'redis-server',
    'kube-controller-manager',
  ],
};

/** Makes a set's programs runnable by name, in this process and its children. Installs them if it has to. */
export function useTools(tools: ToolSet): void {
  const prefix = cachedPrefix(tools);
  if (!existsSync(prefix)) {
    const missing = tools.programs.filter((program) => !findProgram(program));
    if (missing.length === 0) return;
    if (!findProgram('micromamba')) throw new Error(howToInstall(tools, missing));
    install(tools, prefix);
  }
  const bin = join(prefix, 'bin');
  if (!searchPath().includes(bin)) process.env.PATH = [bin, ...searchPath()].join(delimiter);
}

export function findProgram(program: string): string | undefined {
  return searchPath()
    .map((directory) => join(directory, program))
    .find((path) => existsSync(path));
}

function searchPath(): string[] {
  return (process.env.PATH ?? '').split(delimiter);
}

export function cacheDirectory(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ackord');
}

function cachedPrefix({ name, packages }: ToolSet): string {
  const pins = createHash('sha256').update(packages.join(' ')).digest('hex').slice(0, 12);
  return join(cacheDirectory(), `${name}-${pins}`);
}

// A conda prefix cannot be moved. Each installer fills a directory of its own and publishes it with one atomic
// symlink, so an interrupted or concurrent install is never mistaken for a finished one.
function install({ name, packages }: ToolSet, prefix: string): void {
  console.error(`Installing the ${name} tools from conda-forge into ${prefix} (first run only)`);
  mkdirSync(cacheDirectory(), { recursive: true });
  const own = mkdtempSync(`${prefix}.`);
  const environment = join(own, 'env');
  try {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    execFileSync('micromamba', ['create', '--yes', '--quiet', '--prefix', environment, ...channel, ...packages], {
      stdio: ['ignore', 2, 2],
    });
    symlinkSync(environment, prefix);
  } catch (error) {
    rmSync(own, { recursive: true, force: true });
    if (!existsSync(prefix)) throw error;
  }
}

function howToInstall({ packages }: ToolSet, missing: string[]): string {
  return [
    `These programs are needed and are not on PATH: ${missing.join(', ')}.`,
    'Install micromamba (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and run',
    'this command again: it then fetches them by itself. Or put them on PATH yourself; the tested versions are',
    `conda-forge's ${packages.join(' ')}.`,
  ].join('\n');
}
