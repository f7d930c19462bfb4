import { compareText, type Fields } from '../core/values.ts';
import type { App } from './app.ts';
import { gateFor } from './gate.ts';
import { LIMITS } from './limits.ts';
import { readManifests, type SourceFile } from './manifests.ts';
import { isOurs, readObject, reportDuplicates, type RenderedObject } from './objects.ts';
import { DEFAULTS, type Parameters } from './parameters.ts';
import { hasErrors, problemOf, type Problem } from './problems.ts';
import { detectSource } from './sources/detect.ts';
import { readDirectory } from './sources/directory.ts';
import { locate } from './sources/repository.ts';
import { mergeSyncOptions } from './sync-options.ts';
import { orderWaves } from './waves/waves.ts';

export interface Settings {
  parameters?: Parameters;
  app?: App;
}

export interface RenderRequest extends Settings {
  directory: string;
  /** The top of the repository. Nothing outside it is read, and files are named from it. */
  root: string;
}

/** A render with any error has no objects, because Argo CD prunes whatever a partial one leaves out. */
export type Render =
  | { ok: true; objects: RenderedObject[]; gate: Fields | undefined; problems: Problem[] }
  | { ok: false; problems: Problem[] };

/** Renders a directory, chart or kustomization. It writes nothing in the repository. */
export async function render(request: RenderRequest): Promise<Render> {
  const problems: Problem[] = [];
  try {
    return renderFiles(await readSource(request, problems), request, problems);
  } catch (error) {
    return { ok: false, problems: [...problems, problemOf(error)] };
  }
}

async function readSource(request: RenderRequest, problems: Problem[]): Promise<SourceFile[]> {
  const { parameters = {}, app = {} } = request;
  const place = locate(request.directory, request.root);
  switch (detectSource(place.directory, parameters)) {
    case 'directory':
      return readDirectory(place, parameters, problems);
    case 'helm':
      return (await import('./sources/helm.ts')).runHelm(place, parameters, app, problems);
    case 'kustomize':
      return (await import('./sources/kustomize.ts')).runKustomize(place, parameters, app, problems);
  }
}

/** Renders manifests that are already in memory. */
export function renderFiles(files: readonly SourceFile[], settings: Settings = {}, problems: Problem[] = []): Render {
  const { app = {} } = settings;
  const parameters = { ...DEFAULTS, ...settings.parameters };
  const reading = { budget: { left: LIMITS.aliasGrowth }, problems, isOurs };
  const options = {
    defaultNamespace: app.namespace ?? 'default',
    ackCompatible: parameters['ack-compatible'],
  };
  const objects: RenderedObject[] = [];
  for (const file of files) {
    for (const manifest of readManifests(file, reading)) objects.push(readObject(manifest, options, problems));
    if (reading.budget.left < 0) return { ok: false, problems };
  }

  reportDuplicates(objects, problems);
  orderWaves(objects, parameters.waves, problems);
  for (const object of objects) {
    if (object.managed) mergeSyncOptions(object, parameters['prune-last'], problems);
  }
  problems.sort(byPlace);
  if (hasErrors(problems)) return { ok: false, problems };
  return {
    ok: true,
    objects,
    gate: parameters.gate ? gateFor(objects, app, parameters) : undefined,
    problems,
  };
}

function byPlace(a: Problem, b: Problem): number {
  return compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0);
}
