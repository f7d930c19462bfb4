import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { Flags } from './cli.ts';
import { parseManifests, type KubeObject } from './kube.ts';
import { projectPath } from './paths.ts';
import { runProgram, temporaryDirectory, type ProgramOptions } from './process.ts';

/** Runs a program and returns its stdout. A failure throws with its stderr. */
export async function outputOf(program: string, args: string[], options?: ProgramOptions): Promise<string> {
  const { code, stdout, stderr } = await runProgram(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${stderr}${stdout.slice(-2000)}`);
  return stdout;
}

/** Builds a user's overlay, which lies beside a copy of argocd/. */
export async function buildOverlay(kustomization: object, files: Record<string, object[]> = {}): Promise<KubeObject[]> {
  const directory = temporaryDirectory();
  try {
    cpSync(projectPath('argocd'), join(directory.path, 'argocd'), { recursive: true });
    directory.write('kustomization.yaml', JSON.stringify(kustomization));
    for (const [name, items] of Object.entries(files))
      directory.write(name, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    return parseManifests(await outputOf('kustomize', ['build', directory.path]));
  } finally {
    directory.remove();
  }
}

export const REQUIRED_VALUES = {
  clusterID: 'prod',
  region: 'eu-west-1',
  image: { repository: 'registry.example.com/ackord' },
};

export async function renderChart(values: object, namespace = 'ack-system'): Promise<KubeObject[]> {
  const args = ['template', 'ackord', projectPath('argocd'), '--namespace', namespace, '--values', '-'];
  return parseManifests(await outputOf('helm', args, { input: JSON.stringify(values) }));
}

export function ofKind(objects: KubeObject[], kind: string): KubeObject[] {
  return objects.filter((object) => object.kind === kind);
}

/** The arguments and environment that a kubelet would give the controller of an install. */
export function launchOf(objects: KubeObject[]): { args: string[]; env: Record<string, string> } {
  const [{ metadata, spec }] = ofKind(objects, 'Deployment') as [KubeObject];
  const [container] = spec.template.spec.containers;
  const valueOf = ({ value, valueFrom }: KubeObject) => {
    if (!valueFrom) return value;
    if (valueFrom.fieldRef?.fieldPath === 'metadata.namespace') return metadata.namespace;
    const { name, key } = valueFrom.configMapKeyRef;
    const found = ofKind(objects, 'ConfigMap').find((map) => map.metadata.name === name)?.data[key];
    if (found === undefined) throw new Error(`The pod cannot start: ConfigMap ${name} has no ${key}`);
    return found;
  };
  const env = Object.fromEntries(container.env.map((variable: KubeObject) => [variable.name, valueOf(variable)]));
  return { env, args: container.args.map((arg: string) => arg.replace(/\$\((\w+)\)/g, (_, name) => env[name])) };
}

/** A pod's arguments, in the form that the sandbox starts a controller with. */
export function flagsIn(args: string[]): Flags {
  const flags = args.slice(1).map((arg) => /^--([^=]+)(?:=(.*))?$/.exec(arg)!.slice(1));
  return Object.fromEntries(flags.map(([name, value]) => [name, value ?? true]));
}

const emptyDirs = ['tmp', 'var-files', 'plugins', 'ssh-known-hosts', 'tls-certs'].map((name) => ({
  name,
  emptyDir: {},
}));
const labels = { 'app.kubernetes.io/name': 'argocd-repo-server' };

/** The two objects of an Argo CD install that the components touch, with a customization of the user's own. */
export const ARGO_CD: KubeObject[] = [
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'argocd-repo-server' },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          initContainers: [{ name: 'copyutil', image: 'argocd' }],
          containers: [{ name: 'argocd-repo-server', image: 'argocd' }],
          volumes: emptyDirs,
        },
      },
    },
  },
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'argocd-cm' },
    data: {
      'resource.customizations': '"s3.services.k8s.aws/*":\n  health.lua: return {status = "Healthy"}\n',
      'resource.customizations.health.example.com_Widget': 'return {status = "Healthy"}',
    },
  },
];

export const ALL_COMPONENTS = ['plugin', 'ingress-health', 'application-health'].map(
  (name) => `argocd/components/${name}`,
);
