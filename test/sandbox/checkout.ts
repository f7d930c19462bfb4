import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import type { PreviewOptions } from '../../preview/options.ts';
import { preview } from '../../preview/preview.ts';
import { isolatedEnvironment, runCli } from './cli.ts';
import type { KubeObject } from './kube.ts';
import { cidrs, securityGroup, tcp, toYaml, vpc } from './manifests.ts';
import { parseReport } from './previewing.ts';
import { repositoryOf } from './rendering.ts';

export const ORIGIN = 'https://git.example.com/acme/infra.git';
export const FINALIZER = 'resources-finalizer.argocd.argoproj.io';

/** A Git repository with these files committed on main. */
export function checkoutOf(files: Record<string, string>, onFinished = onTestFinished) {
  const directory = repositoryOf(files, onFinished);
  const { path } = directory;
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'protocol.file.allow=always'];
  const git = (...args: string[]) =>
    execFileSync('git', [...identity, ...args], {
      cwd: path,
      env: isolatedEnvironment(),
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  const commit = () => [git('add', '--all'), git('commit', '--allow-empty', '--message=Change')];
  git('init', '--initial-branch=main');
  git('remote', 'add', 'origin', ORIGIN);
  commit();
  const run = (...args: string[]) => runCli(['preview', ...args], { cwd: path });
  return {
    path,
    git,
    commit,
    run,
    write: (name: string, text: string, mode?: number) => directory.write(name, text, mode),
    remove: (name: string) => rmSync(resolve(path, name), { recursive: true }),
    /** From the built CLI. */
    report: async (...args: string[]) => parseReport((await run(...args, '--format=json')).stdout),
    /** In this process: the working tree against main, for the Applications in `apps`. */
    previewApps: async ({ app = ['apps'], generated, ...options }: Partial<PreviewOptions> = {}) => {
      const paths = {
        app: app.map((one) => resolve(path, one)),
        generated: generated?.map((one) => resolve(path, one)),
      };
      return parseReport(JSON.stringify(await preview(path, { base: 'main', ...paths, ...options })));
    },
  };
}

/** A VPC and a group that allows SSH from 10.0.0.0/8 and from these blocks. */
export const network = (...blocks: string[]) =>
  toYaml(vpc(), securityGroup('web', { ingressRules: [tcp(22, cidrs('10.0.0.0/8', ...blocks))] }));

/** An Application that deploys to the namespace of its own name. */
export function application(name: string, source: KubeObject | KubeObject[], more: KubeObject = {}): KubeObject {
  const { destination, ...metadata } = more;
  const sources = [source].flat().map((one) => ({ repoURL: ORIGIN, targetRevision: 'main', ...one }));
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, ...metadata },
    spec: {
      project: 'default',
      ...(Array.isArray(source) ? { sources } : { source: sources[0] }),
      destination: { server: 'https://kubernetes.default.svc', namespace: name, ...destination },
    },
  };
}

export function applicationSet(generators: KubeObject[], { metadata, spec }: KubeObject, more: KubeObject = {}) {
  const template = { metadata, spec };
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'set' },
    spec: { generators, template, ...more },
  };
}

export const chartOf = (directory: string, template: string) => ({
  [`${directory}/Chart.yaml`]: '{apiVersion: v2, name: chart, version: 1.0.0}',
  [`${directory}/templates/all.yaml`]: template,
});

/** Each change as `action namespace/name`, after its cluster if there are several. */
export const changesOf = ({ changes }: { changes: KubeObject[] }) =>
  changes.map(
    ({ cluster, action, namespace, name }) => `${cluster ? `${cluster} ` : ''}${action} ${namespace}/${name}`,
  );
