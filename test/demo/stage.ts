import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resourceName, type ResourceHealth } from '../sandbox/argo/application.ts';
import type { Wave } from '../sandbox/argo/tasks.ts';
import { projectPath } from '../sandbox/paths.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { quote, say, styled } from './narrate.ts';

export const EXAMPLE = 'examples/three-tier';

export type Stage = ReturnType<typeof setStage>;
export interface Step {
  title: string;
  run(stage: Stage): Promise<void>;
}

const COLOURS = { Healthy: 'green', Degraded: 'red' } as const;

/** What the steps share: the sandbox, and an Application that follows a working copy of the example. */
export function setStage(sandbox: Sandbox) {
  const directory = join(sandbox.scratch.path, 'three-tier');
  cpSync(projectPath(EXAMPLE), directory, { recursive: true });
  const app = sandbox.application();

  return {
    sandbox,
    directory,
    app,
    /** The controller as it ships, except that it sweeps often enough to watch. */
    startController: () =>
      sandbox.startController({ 'sweep-interval': '2s', 'retry-base': undefined, 'aws-consistency-window': undefined }),
    /** Changes the working copy, and shows the change. */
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
    /** Syncs the working copy, and shows each wave and each resource as it settles. */
    sync() {
      const started = Date.now();
      const onHealth = (resources: ResourceHealth[]) => {
        for (const { resource, status, message } of resources.filter((each) => each.status in COLOURS)) {
          const elapsed = styled('dim', `${((Date.now() - started) / 1000).toFixed(1)} s`);
          // Nothing runs pods here, so the most that can be said of a workload is that it was applied.
          const outcome = /^(Deployment|ConfigMap)\//.test(resource) ? 'applied' : status;
          say(`  ${resource.padEnd(36)} ${styled(COLOURS[status], outcome.padEnd(9))} ${elapsed}`);
          if (status === 'Degraded') quote(message);
        }
      };
      return app.sync(directory, { onWave: (wave) => say(styled('cyan', waveName(wave))), onHealth });
    },
    async deployedImage(): Promise<string> {
      return (await sandbox.kube.get('Deployment/storefront')).spec.template.spec.containers[0].image;
    },
  };
}

export const waveName = ({ phase, wave }: Wave) => (phase === 'Sync' ? `wave ${wave}` : `${phase} hook`);
export const waveMembers = ({ apply }: Wave) => apply.map(resourceName).join(', ');
