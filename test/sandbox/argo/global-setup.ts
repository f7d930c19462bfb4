import type { TestProject } from 'vitest/node';
import startServers from '../global-setup.ts';
import { startArgoCd } from './servers.ts';

/** Argo CD watches every object of its cluster, so it gets one that only its own tests use. */
export default async function setup(project: TestProject) {
  const stopServers = await startServers(project);
  const argoCd = await startArgoCd(project.getProvidedContext().servers.kube);
  project.provide('argoCd', argoCd.access);
  return () => argoCd.stop().then(stopServers);
}
