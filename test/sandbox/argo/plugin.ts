import { readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { CLI, isolatedEnvironment } from '../cli.ts';
import { parseManifests, type KubeObject } from '../kube.ts';
import { projectPath } from '../paths.ts';
import { runProgram, temporaryDirectory } from '../process.ts';

export type PluginParameters = Record<string, string | string[] | Record<string, string>>;

export interface Source {
  app: string;
  namespace: string;
  directory: string;
  parameters?: PluginParameters;
  /** The Application's `plugin.env`. */
  env?: Record<string, string>;
}

/** Runs the generate command of argocd/plugin.yaml as the sidecar does, and reads its output as Argo CD does. */
export async function generateManifests(source: Source): Promise<KubeObject[]> {
  const [plugin] = parseManifests(readFileSync(projectPath('argocd/plugin.yaml'), 'utf8'));
  const [command, ...args] = [...plugin!.spec.generate.command, ...(plugin!.spec.generate.args ?? [])];
  const bin = temporaryDirectory();
  bin.write('ackord', '#!/bin/sh\nexec "$SANDBOX_NODE" "$SANDBOX_CLI" "$@"\n', 0o755);
  const env = isolatedEnvironment({
    ...pluginEnvironment(source),
    PATH: bin.path + delimiter + process.env.PATH,
    HOME: bin.path,
    SANDBOX_NODE: process.execPath,
    SANDBOX_CLI: CLI,
  });
  const { code, stdout, stderr } = await runProgram(command, args, { cwd: source.directory, env });
  bin.remove();
  if (code !== 0) throw new Error(stderr.trim());
  return decode(stdout);
}

function pluginEnvironment({ app, namespace, parameters = {}, env = {} }: Source): NodeJS.ProcessEnv {
  const revision = '0123456789abcdef0123456789abcdef01234567';
  const announced = Object.entries(parameters).map(([name, value]) => {
    if (typeof value === 'string') return { name, string: value };
    return Array.isArray(value) ? { name, array: value } : { name, map: value };
  });
  const flattened = Object.entries(parameters).flatMap(([name, value]) =>
    typeof value === 'string' ? [[name, value]] : Object.entries(value).map(([key, item]) => [`${name}_${key}`, item]),
  );
  return {
    ARGOCD_APP_NAME: app,
    ARGOCD_APP_NAMESPACE: namespace,
    ARGOCD_APP_PROJECT_NAME: 'default',
    ARGOCD_APP_REVISION: revision,
    ARGOCD_APP_REVISION_SHORT: revision.slice(0, 7),
    ARGOCD_APP_REVISION_SHORT_8: revision.slice(0, 8),
    ARGOCD_APP_SOURCE_REPO_URL: 'https://git.example.com/infrastructure.git',
    ARGOCD_APP_SOURCE_PATH: '.',
    ARGOCD_APP_SOURCE_TARGET_REVISION: 'HEAD',
    ARGOCD_APP_PARAMETERS: JSON.stringify(announced.length > 0 ? announced : null),
    KUBE_VERSION: '1.34.3',
    KUBE_API_VERSIONS: 'v1,apps/v1,ec2.services.k8s.aws/v1alpha1,wafv2.services.k8s.aws/v1alpha1',
    ...Object.fromEntries(Object.entries(env).map(([name, value]) => [`ARGOCD_ENV_${name}`, value])),
    ...Object.fromEntries(
      flattened.map(([name, value]) => [`PARAM_${name!.toUpperCase().replace(/[^A-Z0-9_]/g, '_')}`, value]),
    ),
  };
}

function decode(output: string): KubeObject[] {
  const documents: KubeObject[] = output.trimStart().startsWith('{')
    ? output.split(/(?<=\})\s*\n(?=\{)/).map((json) => JSON.parse(json))
    : parseManifests(output);
  for (const document of documents) {
    if (typeof document.kind !== 'string')
      throw new Error(`A rendered document has no kind: ${JSON.stringify(document)}`);
  }
  return documents.flatMap((document) => (Array.isArray(document.items) ? document.items : document));
}
