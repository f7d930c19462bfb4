import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { CLI, isolatedEnvironment } from '../cli.ts';
import { kubeconfigText, type KubeAccess } from '../kube-client.ts';
import { Kube } from '../kube.ts';
import { projectPath } from '../paths.ts';
import {
  freePort,
  SPARE_GO_CPU,
  startProgram,
  temporaryDirectory,
  type Program,
  type TemporaryDirectory,
} from '../process.ts';
import { ARGO_NAMESPACE, installSettings } from './settings.ts';

/** How to reach a running Argo CD. Plain data, so it can cross from the global set-up to a test. */
export interface ArgoAccess {
  /** `host:port` of the API server, which speaks plain HTTP. */
  server: string;
  repoServer: string;
  /** The administrator's. */
  token: string;
  /** What each component is started with. */
  env: NodeJS.ProcessEnv;
}

export const LOOPBACK = '127.0.0.1';

/** Argo CD is one binary, and a variable picks the component. */
export function startComponent(name: string, args: string[], env: NodeJS.ProcessEnv): Program {
  return startProgram('argocd', [...args, '--loglevel=warn'], {
    env: { ...env, ARGOCD_BINARY_NAME: `argocd-${name}` },
  });
}

/** The real Argo CD with the shipped plugin and components, and with more keys in argocd-cm if any are given. */
export async function startArgoCd(cluster: KubeAccess, settings: Record<string, string> = {}) {
  const directory = temporaryDirectory();
  const env = environmentIn(directory, cluster);
  const kube = new Kube(cluster, ARGO_NAMESPACE);
  const [redisPort, repoPort, apiPort, unusedPort] = await Promise.all([
    freePort(),
    freePort(),
    freePort(),
    freePort(),
  ]);
  const [repoServer, server] = [`${LOOPBACK}:${repoPort}`, `${LOOPBACK}:${apiPort}`];
  // Dex and the commit server do not run, but their default addresses are names that would be looked up.
  const nowhere = `${LOOPBACK}:${unusedPort}`;
  const cache = `--redis=${LOOPBACK}:${redisPort}`;
  const listening = (port: number) => [
    `--address=${LOOPBACK}`,
    `--port=${port}`,
    `--metrics-address=${LOOPBACK}`,
    '--metrics-port=0',
  ];
  const asClient = [cache, `--namespace=${ARGO_NAMESPACE}`, `--repo-server=${repoServer}`, '--repo-server-plaintext'];

  const redis = startProgram('redis-server', ['--bind', LOOPBACK, '--port', String(redisPort), '--save', ''], {
    cwd: directory.path,
  });
  const plugin = startComponent('cmp-server', [`--config-dir-path=${projectPath('argocd')}`], env);
  await redis.until('Redis to listen', () => redis.output.stdout.includes('Ready to accept connections'));
  const repos = startComponent('repo-server', [cache, ...listening(repoPort), '--disable-tls'], env);
  await installSettings(kube, settings);
  // The controller has no option for the address of its read-only metrics, and serves them on every interface.
  const controllerArgs = [...asClient, `--commit-server=${nowhere}`, '--metrics-port=0'];
  const controller = startComponent('application-controller', controllerArgs, env);
  const api = startComponent(
    'server',
    [
      ...asClient,
      ...listening(apiPort),
      `--repo-server-redis=${LOOPBACK}:${redisPort}`,
      `--dex-server=${nowhere}`,
      '--insecure',
    ],
    env,
  );
  const garbageCollector = startProgram('kube-controller-manager', [
    `--kubeconfig=${env.KUBECONFIG}`,
    '--controllers=garbagecollector,namespace',
    '--leader-elect=false',
    '--secure-port=0',
  ]);

  await plugin.until('the plugin to listen', () => existsSync(join(env.ARGOCD_PLUGINSOCKFILEPATH!, 'ackord.sock')));
  const token = await api.until('Argo CD to accept a login', () => logIn(kube, server));
  const programs = { redis, plugin, repos, controller, api, garbageCollector };
  for (const [name, { exited, output }] of Object.entries(programs)) {
    // Tests would only time out, and they run in other processes, which cannot see this output.
    void exited.then(
      ({ signal }) => signal || console.error(`Argo CD's ${name} exited:\n${output.stderr.slice(-2000)}`),
    );
  }
  return {
    access: { server, repoServer, token, env } satisfies ArgoAccess,
    /** Variables are how argocd-cmd-params-cm reaches the application controller. */
    async restartController(variables: NodeJS.ProcessEnv): Promise<void> {
      await programs.controller.kill();
      programs.controller = startComponent('application-controller', controllerArgs, { ...env, ...variables });
    },
    /** The plugin renders with this cli.js from now on. */
    renderWith: (cli: string) => installCli(directory, cli),
    async stop(): Promise<void> {
      await Promise.all(Object.values(programs).map((program) => program.kill()));
      directory.remove();
    },
  };
}

function installCli(directory: TemporaryDirectory, cli: string): void {
  directory.write('bin/ackord', `#!/bin/sh\nexec '${process.execPath}' '${cli}' "$@"\n`, 0o755);
}

function environmentIn(directory: TemporaryDirectory, cluster: KubeAccess): NodeJS.ProcessEnv {
  const folder = (name: string) => {
    mkdirSync(join(directory.path, name), { recursive: true });
    return join(directory.path, name);
  };
  installCli(directory, CLI);
  return isolatedEnvironment({
    PATH: folder('bin') + delimiter + process.env.PATH,
    HOME: folder('home'),
    TMPDIR: folder('tmp'),
    KUBECONFIG: directory.write('kubeconfig', kubeconfigText(cluster, ARGO_NAMESPACE)),
    // The destination https://kubernetes.default.svc then means the server in KUBECONFIG.
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ...SPARE_GO_CPU,
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_PLUGINSOCKFILEPATH: folder('plugins'),
    ARGOCD_CMP_WORKDIR: folder('work'),
    ARGOCD_ASK_PASS_SOCK: join(folder('askpass'), 'socket'),
    ARGOCD_TLS_DATA_PATH: folder('tls'),
    ARGOCD_SSH_DATA_PATH: folder('ssh'),
  });
}

async function logIn(kube: Kube, server: string): Promise<string> {
  const { data } = await kube.get('Secret/argocd-initial-admin-secret');
  const response = await fetch(`http://${server}/api/v1/session`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ username: 'admin', password: atob(data.password) }),
  });
  return ((await response.json()) as { token: string }).token;
}
