import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { impliedSources, type Parameters, type SourceType } from '../parameters.ts';
import { Refusal } from '../problems.ts';

export function kustomizationIn(directory: string): string | undefined {
  return ['kustomization.yaml', 'kustomization.yml', 'Kustomization'].find((name) => existsSync(join(directory, name)));
}

/** Chooses as Argo CD does: by the settings given, else by the files present, with Kustomize ahead of Helm. */
export function detectSource(directory: string, parameters: Parameters): SourceType {
  const [implied, another] = impliedSources(parameters);
  if (another) {
    throw new Refusal(`there are parameters for both a ${implied} and a ${another} source`, { fix: 'keep one set' });
  }
  if (implied) return implied;
  if (kustomizationIn(directory)) return 'kustomize';
  return existsSync(join(directory, 'Chart.yaml')) ? 'helm' : 'directory';
}
