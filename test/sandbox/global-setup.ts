import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { TestProject } from 'vitest/node';
import { startCluster } from './cluster.ts';
import { startMoto } from './moto.ts';
import { projectPath } from './paths.ts';

/** Builds the CLI, and starts the one API server and the one moto that the tests share. */
export default async function setup(project: TestProject) {
  const [cluster, moto] = await Promise.all([
    startCluster(),
    startMoto(),
    promisify(execFile)('npm', ['run', 'build'], { cwd: projectPath('') }),
  ]);
  project.provide('servers', { kube: cluster.access, motoUrl: moto.url });
  return () => Promise.all([cluster.stop(), moto.stop()]);
}
