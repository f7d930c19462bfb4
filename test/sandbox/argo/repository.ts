import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isolatedEnvironment } from '../cli.ts';
import { outputOf } from '../installs.ts';
import type { KubeObject } from '../kube.ts';
import { toYaml } from '../manifests.ts';
import { temporaryDirectory } from '../process.ts';

/** By path: a file's text, its manifests, a directory to copy there, or null to delete it. */
export type Files = Record<string, string | KubeObject[] | { copyOf: string } | null>;

const AUTHOR = ['-c', 'user.name=Sandbox', '-c', 'user.email=sandbox@example.com'];

/** A Git repository with one branch, `main`, that Argo CD fetches from the disk. */
export class Repository {
  readonly #directory = temporaryDirectory();
  /** The work tree. */
  readonly path = this.#directory.path;
  readonly url = pathToFileURL(this.path).href;

  static async create(files: Files): Promise<Repository> {
    const repository = new Repository();
    await repository.git('init', '--initial-branch=main');
    await repository.commit(files);
    return repository;
  }

  async git(...args: string[]): Promise<string> {
    return (await outputOf('git', [...AUTHOR, ...args], { cwd: this.path, env: isolatedEnvironment() })).trim();
  }

  head(): Promise<string> {
    return this.git('rev-parse', 'HEAD');
  }

  /** Changes these files, commits all that has changed in the work tree, and returns the commit's id. */
  async commit(files: Files = {}, message = 'Change the manifests'): Promise<string> {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) rmSync(join(this.path, name), { recursive: true });
      else if (typeof content === 'string') this.#directory.write(name, content);
      else if (Array.isArray(content)) this.#directory.write(name, toYaml(...content));
      else cpSync(content.copyOf, join(this.path, name), { recursive: true });
    }
    await this.git('add', '--all');
    await this.git('commit', '--allow-empty', '--message', message);
    return this.head();
  }

  /** Reverts the last commit with a new one, and returns that one's id. */
  async revert(): Promise<string> {
    await this.git('revert', '--no-edit', 'HEAD');
    return this.head();
  }

  remove(): void {
    this.#directory.remove();
  }
}
