import { expect, onTestFinished } from 'vitest';
import { formatProblem } from '../../plugin/problems.ts';
import { renderFiles, type Render, type Settings } from '../../plugin/render.ts';
import type { KubeObject } from './kube.ts';
import { toYaml } from './manifests.ts';
import { temporaryDirectory } from './process.ts';

/** Renders one file in memory, given as its text or as its objects. */
export function renderOf(input: string | KubeObject[], settings?: Settings): Render {
  const text = typeof input === 'string' ? input : toYaml(...input);
  return renderFiles([{ name: 'app.yaml', text, role: 'found' }], settings);
}

/** The manifests of a render that must have succeeded, without the gate. */
export function manifestsOf(result: Render): KubeObject[] {
  if (!result.ok) throw new Error(messagesOf(result).join('\n'));
  return result.objects.map(({ manifest }) => manifest);
}

export const messagesOf = (result: Render) => result.problems.map(formatProblem);

/** The errors of a render that must have failed. */
export function errorsOf(result: Render): string[] {
  expect(result.ok).toBe(false);
  return result.problems.filter(({ severity }) => severity === 'error').map(formatProblem);
}

export const configMap = (name: string, data?: KubeObject): KubeObject => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  ...(data && { data }),
});

/** A directory of these files that lasts for the current test. Tests that run concurrently pass their own hook. */
export function repositoryOf(files: Record<string, string>, onFinished = onTestFinished) {
  const directory = temporaryDirectory();
  onFinished(() => directory.remove());
  for (const [name, text] of Object.entries(files)) directory.write(name, text);
  return directory;
}
