import { randomBytes } from 'node:crypto';
import { runCli, spawnController, type CliOptions, type Controller, type Flags } from './cli.ts';
import { startCluster, type Cluster, type ClusterOptions } from './cluster.ts';
import { kubeconfigText, type KubeAccess } from './kube-client.ts';
import { startKubeTap } from './kube-tap.ts';
import { Kube } from './kube.ts';
import { awsClients, awsEnvironment, newAccount, startMoto } from './moto.ts';
import { temporaryDirectory } from './process.ts';
import { startProxy } from './proxy/proxy.ts';
import { controllerAccount } from './rbac.ts';

/** Servers that are already running, and that several sandboxes can share. */
export interface Servers {
  kube: KubeAccess;
  motoUrl: string;
}

export interface SandboxOptions {
  /** Plain moto: calls are recorded, and nothing is corrected. */
  plain?: boolean;
  /** A cluster that nothing else uses, for restarts and cluster-wide objects. It costs several seconds. */
  ownCluster?: boolean | ClusterOptions;
  /** Without them, the sandbox starts its own. */
  servers?: Servers;
  namespace?: string;
}

export interface ControllerOptions {
  env?: NodeJS.ProcessEnv;
  /** Who the controller is to Kubernetes. The default has the shipped RBAC, and goes through `kubeTap`. */
  access?: KubeAccess;
  /** Another build's cli.js, to run in place of ours. */
  cli?: string;
}

export type Sandbox = Awaited<ReturnType<typeof startSandbox>>;

/** A namespace, an empty AWS account, and a recording proxy in front of each API. */
export async function startSandbox({ plain = false, ownCluster, servers, ...options }: SandboxOptions = {}) {
  const [cluster, moto] = await Promise.all([
    servers && !ownCluster ? undefined : startCluster(typeof ownCluster === 'object' ? ownCluster : {}),
    servers ? undefined : startMoto(),
  ]);
  const motoUrl = moto?.url ?? servers!.motoUrl;
  const { namespace = `test-${randomBytes(4).toString('hex')}` } = options;
  const kube = new Kube(cluster?.access ?? servers!.kube, namespace);
  await kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });

  const account = newAccount();
  const proxy = await startProxy({ upstream: motoUrl, plain });
  const { access: controllerAccess, grant } = await controllerAccount(kube);
  const kubeTap = await startKubeTap(controllerAccess);
  const scratch = temporaryDirectory();
  const controllers: Controller[] = [];

  const kubeconfig = (access = kube.access) =>
    scratch.write(`kubeconfig-${randomBytes(4).toString('hex')}`, kubeconfigText(access, namespace));
  const environment = (access = kubeTap.access) => ({
    ...awsEnvironment(proxy.url, account.credentials),
    KUBECONFIG: kubeconfig(access),
    K8S_NAMESPACE: namespace,
  });

  function spawn(flags: Flags = {}, { env, access, cli }: ControllerOptions = {}): Controller {
    const defaults = {
      'cluster-id': 'sandbox',
      'watch-namespace': cluster ? undefined : namespace,
      'metrics-addr': '127.0.0.1:0',
      'healthz-addr': '127.0.0.1:0',
      'retry-base': '100ms',
      'sweep-interval': '1s',
      'aws-consistency-window': '2s',
      'release-delay': '0s',
    };
    const controller = spawnController({ ...defaults, ...flags }, { ...environment(access), ...env }, cli);
    controllers.push(controller);
    return controller;
  }

  return {
    namespace,
    accountId: account.id,
    credentials: account.credentials,
    kube,
    kubeTap,
    /** Gives the controller more than the shipped RBAC does. */
    grant,
    proxy,
    /** The test's own clients: their calls are neither recorded nor faulted. */
    ...awsClients(proxy.directUrl, account.credentials),
    scratch,
    controllers,
    kubeconfig,
    environment,
    ownCluster(): Cluster {
      if (!cluster) throw new Error('This sandbox shares its cluster; open it with { ownCluster: true }');
      return cluster;
    },
    spawnController: spawn,
    async startController(flags?: Flags, controllerOptions?: ControllerOptions): Promise<Controller> {
      const controller = spawn(flags, controllerOptions);
      await controller.logged(/controller started/i);
      return controller;
    },
    /** Runs the CLI with access to this sandbox's cluster and account. */
    run: (args: string[], { env, ...rest }: CliOptions = {}) =>
      runCli(args, { ...rest, env: { ...environment(), ...env } }),
    async close(): Promise<void> {
      await Promise.all(controllers.map((controller) => controller.kill()));
      kubeTap.close();
      scratch.remove();
      await proxy.close().finally(() => Promise.all([cluster?.stop(), moto?.stop()]));
    },
  };
}
