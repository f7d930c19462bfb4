import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kubeRequest, type KubeAccess } from './kube-client.ts';
import { Kube, parseManifests } from './kube.ts';
import { projectPath } from './paths.ts';
import { freePort, SPARE_GO_CPU, startProgram, temporaryDirectory, type TemporaryDirectory } from './process.ts';
import { sandboxTools, useTools } from './tools.ts';
import { until } from './wait.ts';

export interface ClusterOptions {
  /** Without the watch cache, watches read from etcd, so `compact` makes an old resourceVersion a 410. */
  watchCache?: boolean;
  /** False leaves the cluster without ackord's CRDs. */
  crds?: boolean;
}
export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** A real etcd and kube-apiserver with RBAC. No pod runs and nothing collects garbage. */
export async function startCluster({ watchCache = true, crds = true }: ClusterOptions = {}) {
  useTools(sandboxTools);
  const directory = temporaryDirectory();
  const etcd = await startEtcd(directory);
  const port = await freePort();
  const token = randomUUID();
  const flags = [
    ...serverFlags(directory, token),
    `--etcd-servers=${etcd.url}`,
    `--secure-port=${port}`,
    `--watch-cache=${watchCache}`,
  ];
  const pem = (name: string) => readFileSync(join(directory.path, name), 'utf8');

  const startApiServer = () => startProgram('kube-apiserver', flags, { env: { ...process.env, ...SPARE_GO_CPU } });
  let apiServer = startApiServer();
  const ready = () =>
    apiServer.until('the API server to be ready', async (): Promise<KubeAccess> => {
      const access = {
        server: `https://127.0.0.1:${port}`,
        cert: pem('apiserver.crt'),
        token,
      };
      await kubeRequest(access, '/readyz');
      await kubeRequest(access, '/api/v1/namespaces/kube-system');
      return access;
    });
  const access = await ready();
  if (crds) await installCrds(new Kube(access));

  return {
    /** An administrator's. */
    access,
    compact: etcd.compact,
    /** Kills the API server and starts it again on the same port. */
    async restart(whileDown?: () => unknown): Promise<void> {
      await apiServer.kill();
      await whileDown?.();
      apiServer = startApiServer();
      await ready();
    },
    async stop(): Promise<void> {
      await Promise.all([apiServer.kill(), etcd.kill()]);
      directory.remove();
    },
  };
}

export async function installCrds(kube: Kube, directory = projectPath('argocd/crds')): Promise<void> {
  const files = existsSync(directory) ? readdirSync(directory).filter((name) => name.endsWith('.yaml')) : [];
  const crds = parseManifests(files.map((name) => readFileSync(join(directory, name), 'utf8'))).filter(
    ({ kind }) => kind === 'CustomResourceDefinition',
  );
  await kube.apply(crds);
  for (const { spec } of crds) await until(`${spec.names.kind} to be served`, () => kube.list(spec.names.kind));
}

function serverFlags(directory: TemporaryDirectory, token: string): string[] {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = directory.write('signing.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  return [
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--cert-dir=${directory.path}`,
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
    '--service-account-issuer=https://sandbox.invalid',
    '--service-cluster-ip-range=10.96.0.0/16',
    `--token-auth-file=${directory.write('tokens.csv', `${token},admin,admin,system:masters\n`)}`,
    '--authorization-mode=RBAC',
    '--disable-admission-plugins=ServiceAccount',
    '--enable-priority-and-fairness=false',
  ];
}

async function startEtcd(directory: TemporaryDirectory) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const { kill, until: untilEtcd } = startProgram('etcd', [
    `--data-dir=${join(directory.path, 'etcd')}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    '--heartbeat-interval=20',
    '--election-timeout=200',
    '--unsafe-no-fsync',
  ]);
  const call = async (path: string, body: object): Promise<any> => {
    const response = await fetch(`${url}/v3/kv/${path}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd ${path}: ${await response.text()}`);
    return response.json();
  };
  const revision = async (): Promise<string> => (await call('range', { key: btoa('any') })).header.revision;
  await untilEtcd('etcd to answer', revision);
  return {
    url,
    kill,
    compact: async (): Promise<unknown> => call('compaction', { revision: await revision(), physical: true }),
  };
}
