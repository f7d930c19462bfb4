// Builds the Dockerfile on a stand-in base, and runs the sidecar's command and the controller from the image.
import assert from 'node:assert/strict';
import { chmodSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { isolatedEnvironment } from '../sandbox/cli.ts';
import { launchOf, outputOf, renderChart, REQUIRED_VALUES } from '../sandbox/installs.ts';
import { parseManifests, type KubeObject } from '../sandbox/kube.ts';
import { vpc } from '../sandbox/manifests.ts';
import { vpcIds } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';
import { startProgram, temporaryDirectory } from '../sandbox/process.ts';
import { startSandbox, type Sandbox } from '../sandbox/sandbox.ts';
import { findProgram, sandboxTools, useTools } from '../sandbox/tools.ts';
import { buildStandIn, type Buildah } from './stand-in.ts';

const work = temporaryDirectory();
chmodSync(work.path, 0o755);
const storage = ['--root', join(work.path, 'images'), '--runroot', join(work.path, 'run'), '--storage-driver', 'vfs'];
const buildah: Buildah = async (...args) => (await outputOf('buildah', [...storage, ...args])).trim();
const RUN = ['run', '--isolation', 'chroot'];

async function buildImage(): Promise<string> {
  await buildStandIn(buildah, 'stand-in');
  console.log('Built the stand-in base');
  const base = '--build-arg=NODE_IMAGE=localhost/stand-in';
  await buildah('build', '--isolation', 'chroot', '--pull-never', base, '--tag', 'ackord', projectPath(''));
  const container = await buildah('from', '--pull-never', 'localhost/ackord');
  const versions = 'id -u && node --version && git --version && ssh -V 2>&1 && ackord --version';
  const [user, node, ...others] = (await buildah(...RUN, container, 'sh', '-c', versions)).split('\n');
  assert.equal(user, '999');
  assert.match(node!, /^v24\./);
  // This prints the settings without connecting, and fails for a user who has no name.
  assert.match(await buildah(...RUN, container, 'ssh', '-T', '-G', '127.0.0.1'), /^user argocd$/m);
  assert.match(await buildah(...RUN, container, 'cat', '/opt/ackord/THIRD-PARTY-NOTICES.txt'), /Apache License/);
  console.log(`Built the image: user ${user}, Node ${node}, ${others.join(', ')}`);
  return container;
}

async function checkSidecar(container: string): Promise<void> {
  const config = await buildah(...RUN, container, 'cat', '/home/argocd/cmp-server/config/plugin.yaml');
  const { command, args } = parseManifests(config)[0]!.spec.generate;
  const manifest = readFileSync(projectPath('examples/three-tier/vpc.yaml'), 'utf8');
  const files = {
    'directory/vpc.yaml': manifest,
    'kustomize/vpc.yaml': manifest,
    'kustomize/kustomization.yaml': 'resources: [vpc.yaml]',
    'helm/templates/vpc.yaml': manifest,
    'helm/Chart.yaml': '{apiVersion: v2, name: network, version: 1.0.0}',
  };
  for (const [name, text] of Object.entries(files)) work.write(`tmp/repository/${name}`, text);
  chmodSync(join(work.path, 'tmp'), 0o1777);
  // As the init container would, from Argo CD's image.
  useTools(sandboxTools);
  for (const tool of ['helm', 'kustomize'])
    cpSync(findProgram(tool)!, join(work.path, 'tools', tool), { dereference: true });
  const [{ value: sidecar }] = load(
    readFileSync(projectPath('argocd/components/plugin/repo-server.yaml'), 'utf8'),
  ) as any;
  const tools = sidecar.volumeMounts.find(({ name }: KubeObject) => name === 'ackord-tools').mountPath;
  for (const source of ['directory', 'kustomize', 'helm']) {
    const options = [
      `--volume=${work.path}/tmp:/tmp`,
      `--volume=${work.path}/tools:${tools}:ro`,
      `--workingdir=/tmp/repository/${source}`,
      '--env=ARGOCD_APP_NAME=network',
    ];
    const { items } = JSON.parse(await buildah(...RUN, ...options, container, ...command, ...args));
    assert.deepEqual(new Set(items.map(({ kind }: KubeObject) => kind)), new Set(['ConfigMap', 'VPC']));
    console.log(`The sidecar's command rendered a ${source} source`);
  }
}

/** As a pod has it: the chart's arguments and RBAC, and a mounted service account in place of a kubeconfig. */
async function checkController(container: string, { kube, ec2, namespace, environment }: Sandbox): Promise<void> {
  const installed = await renderChart({ ...REQUIRED_VALUES, region: 'us-east-1' }, namespace);
  await kube.apply(installed);
  const { server, cert, token } = await kube.serviceAccount('ackord');
  for (const [name, text] of Object.entries({ 'ca.crt': cert, namespace, token }))
    work.write(`pod-run/secrets/kubernetes.io/serviceaccount/${name}`, text);
  const { args, env } = launchOf(installed);
  const { hostname: KUBERNETES_SERVICE_HOST, port: KUBERNETES_SERVICE_PORT } = new URL(server);
  const { KUBECONFIG: _, ...aws } = environment();
  const variables = Object.entries<string>({ ...aws, ...env, KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT });
  const options = [`--volume=${work.path}/pod-run:/run`, ...variables.map(([name, value]) => `--env=${name}=${value}`)];
  const loopback = ['--metrics-addr=127.0.0.1:0', '--healthz-addr=127.0.0.1:0'];
  const command = [...storage, ...RUN, ...options, container, 'ackord', ...args, ...loopback];
  const controller = startProgram('buildah', command, { env: isolatedEnvironment() });
  const said = () => controller.output.stdout + controller.output.stderr;
  try {
    await controller.until('the controller to start', () => said().includes('controller started'));
    const [{ status }] = await kube.converge(vpc());
    assert.deepEqual(await vpcIds(ec2), [status.vpcID]);
    console.log(`The controller created ${status.vpcID}`);
  } finally {
    await controller.stop();
  }
}

try {
  const container = await buildImage();
  await checkSidecar(container);
  const sandbox = await startSandbox();
  await checkController(container, sandbox).finally(() => sandbox.close());
  const root = await buildah('mount', container);
  // The sidecar's /tmp is a volume, under which buildah makes each working directory for the user.
  assert.equal(await outputOf('find', [root, '-uid', '999', '-not', '-path', `${root}/tmp/repository*`]), '');
  console.log('Neither wrote to the root file system');
} finally {
  work.remove();
}
