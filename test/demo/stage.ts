import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { operationOf, type App, type Operation } from '../sandbox/argo/app.ts';
import type { Argo } from '../sandbox/argo/argo.ts';
import type { Kube } from '../sandbox/kube.ts';
import { projectPath } from '../sandbox/paths.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { quote, say, styled } from './narrate.ts';

export const EXAMPLE = 'examples/three-tier';
const PATH = 'three-tier';

export type Stage = Awaited<ReturnType<typeof setStage>>;
export interface Step {
  title: string;
  run(stage: Stage): Promise<void>;
}

/** What the steps share: the sandbox, and an Application in the example project over a repository with the example. */
export async function setStage(sandbox: Sandbox, argo: Argo) {
  const repository = await argo.repository({ [PATH]: { copyOf: projectPath(EXAMPLE) } });
  const directory = join(repository.path, PATH);
  const { project } = await argo.shippedProject(repository);
  const { spec } = await argo.kube.get(`AppProject/${project}`);
  const namespaceResourceWhitelist = [...spec.namespaceResourceWhitelist, { group: 'apps', kind: 'Deployment' }];
  await argo.kube.patch(`AppProject/${project}`, { spec: { namespaceResourceWhitelist } });
  const app = await argo.application(repository, { name: 'shop', path: PATH, spec: { project } });

  return {
    sandbox,
    argo,
    /** The example, in the repository's work tree. */
    directory,
    app,
    /** The controller as it ships, except that it sweeps often enough to watch. */
    startController: () =>
      sandbox.startController({ 'sweep-interval': '2s', 'retry-base': undefined, 'aws-consistency-window': undefined }),
    /** Changes the work tree, and shows the change. */
    edit(file: string, from: string, to: string): void {
      const path = join(directory, file);
      const text = readFileSync(path, 'utf8');
      if (!text.includes(from)) throw new Error(`${file} does not contain ${from}`);
      writeFileSync(path, text.replace(from, to));
      const [before, after] = [from.split('\n'), to.split('\n')];
      say(styled('dim', file));
      for (const line of before) if (!after.includes(line)) say(styled('red', `  - ${line}`));
      for (const line of after) if (!before.includes(line)) say(styled('green', `  + ${line}`));
    },
    /** Commits the work tree, tells Argo CD as a webhook would, and returns the commit's id. */
    async push(message: string): Promise<string> {
      const revision = await app.push({}, message);
      say(styled('cyan', `${revision.slice(0, 7)} ${message}`));
      return revision;
    },
    follow: (followed = app) => follow(followed),
    /** Waits until the application is Synced and done progressing, and returns its health. */
    async health(of = app): Promise<string> {
      await reportDeploymentsReady(sandbox.kube);
      await of.refresh();
      const { status } = await of.waitFor(
        'to settle',
        ({ status: { sync, health } }) =>
          sync.status === 'Synced' && !['Progressing', 'Missing'].includes(health.status),
      );
      return status.health.status;
    },
    async deployedImage(): Promise<string> {
      return (await sandbox.kube.get('Deployment/storefront')).spec.template.spec.containers[0].image;
    },
  };
}

/** Shows each resource as Argo CD settles it, until a try at the newest commit has succeeded or failed. */
async function follow(app: App): Promise<Operation> {
  const head = await app.repository.head();
  const started = Date.now();
  const shown = new Set<string>();
  let last: Operation | undefined;
  await app.waitFor('to sync', (application) => {
    last = operationOf(application);
    if (last?.revision !== head) return false;
    const hasSucceeded = last.phase === 'Succeeded';
    for (const [name, { group, hookPhase, message }] of Object.entries(last.resources)) {
      if (shown.has(name) || (hookPhase === 'Running' && !hasSucceeded)) continue;
      shown.add(name);
      const hasFailed = hookPhase === 'Failed';
      const outcome = hasFailed ? 'Degraded' : group.endsWith('.k8s.aws') ? 'Healthy' : 'applied';
      const elapsed = styled('dim', `${((Date.now() - started) / 1000).toFixed(0)} s`);
      say(`  ${name.padEnd(44)} ${styled(hasFailed ? 'red' : 'green', outcome.padEnd(9))} ${elapsed}`);
      if (hasFailed) quote(message);
    }
    return last.phase !== 'Running' || Object.values(last.resources).some(({ hookPhase }) => hookPhase === 'Failed');
  });
  return last!;
}

async function reportDeploymentsReady(kube: Kube): Promise<void> {
  for (const deployment of await kube.list('Deployment')) {
    const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await kube.patch(
      deployment,
      { status: { ...counts, observedGeneration: deployment.metadata.generation } },
      'status',
    );
  }
}
