import { compareText, type Fields } from '../core/values.ts';
import type { App } from './app.ts';
import { gateFor } from './gate.ts';
import type { KnownFiles } from './known-files.ts';
import { LIMITS } from './limits.ts';
import { readManifests, type SourceFile } from './manifests.ts';
import { isMemberList, listMembers } from './members.ts';
import {
  isOurs,
  readObject,
  reportDuplicates,
  reportMisfits,
  type ObjectOptions,
  type RenderedObject,
} from './objects.ts';
import { DEFAULTS, type Parameters } from './parameters.ts';
import { hasErrors, problemOf, type Problem } from './problems.ts';
import { detectSource } from './sources/detect.ts';
import { readDirectory } from './sources/directory.ts';
import type { Program } from './sources/program.ts';
import { locate } from './sources/repository.ts';
import { mergeSyncOptions } from './sync-options.ts';
import { isTest } from './tests/recognize.ts';
import { orderWaves } from './waves/waves.ts';
import { checkWorkloads } from './workloads/check.ts';
import { isFilledPolicy, setApartFromPasted } from './workloads/policies.ts';

export interface Settings {
  parameters?: Parameters;
  app?: App;
}

export interface RenderSettings extends Settings {
  /** The manifests are merged already, as a preview's base is. What AWS would refuse passes, so a fix can be compared. */
  merged?: boolean;
  /** Shared between renders, so that none reads a file that another has read. */
  knownFiles?: KnownFiles;
}

export interface RenderRequest extends Settings {
  directory: string;
  /** The top of the repository. Nothing outside it is read, and files are named from it. */
  root: string;
}

export interface SourceRequest extends RenderRequest, RenderSettings {
  /** The checkouts that `$ref/` paths lead to, by `ref`. Only a native source has them. */
  refs?: Readonly<Record<string, string>>;
}

/** A render with any error has no objects, because Argo CD prunes whatever a partial one leaves out. */
export type Render =
  | {
      ok: true;
      objects: RenderedObject[];
      /** The tests in Git, which no cluster sees. They have not been run. */
      tests: RenderedObject[];
      /** The programs that generated the manifests. */
      programs: Program[];
      /** The ConfigMaps that list our objects. */
      members: Fields[];
      gate: Fields | undefined;
      problems: Problem[];
    }
  | { ok: false; problems: Problem[] };

/** Renders a directory, chart or kustomization. It writes nothing in the repository. */
export async function render(request: SourceRequest): Promise<Render> {
  const problems: Problem[] = [];
  try {
    const files = await readSource(request, problems);
    const objects = readObjects(files, request, problems);
    const readNameHistories = files[0]?.readNameHistories;
    if (objects && readNameHistories) {
      const { followRenames } = await import('./sources/renames.ts');
      await followRenames(objects, readNameHistories, { defaultNamespace: defaultNamespaceOf(request), problems });
    }
    return assemble(files, objects, request, problems);
  } catch (error) {
    return { ok: false, problems: [...problems, problemOf(error)] };
  }
}

/** The manifests that Argo CD would get from the source without the plugin. */
export async function readSource(request: SourceRequest, problems: Problem[]): Promise<SourceFile[]> {
  const { parameters = {}, app = {}, refs } = request;
  const place = locate(request.directory, request.root);
  switch (detectSource(place.directory, parameters)) {
    case 'directory':
      return readDirectory(place, parameters, problems);
    case 'helm':
      return (await import('./sources/helm.ts')).runHelm({ place, app, refs }, parameters, problems);
    case 'kustomize':
      return (await import('./sources/kustomize.ts')).runKustomize(place, parameters, app, problems);
  }
}

/** Renders manifests that are already in memory. Their references stay as they are written. */
export function renderFiles(
  files: readonly SourceFile[],
  settings: RenderSettings = {},
  problems: Problem[] = [],
): Render {
  return assemble(files, readObjects(files, settings, problems), settings, problems);
}

function defaultNamespaceOf({ app }: Settings): string {
  return app?.namespace ?? 'default';
}

/** Undefined when the input went past a limit. */
function readObjects(
  files: readonly SourceFile[],
  settings: RenderSettings,
  problems: Problem[],
): RenderedObject[] | undefined {
  const budget = { left: LIMITS.aliasGrowth };
  const reading = { budget, isOurs: (object: Fields): boolean => isOurs(object) || isTest(object) };
  const options = {
    defaultNamespace: defaultNamespaceOf(settings),
    merged: settings.merged,
    ackCompatible: settings.parameters?.['ack-compatible'] ?? DEFAULTS['ack-compatible'],
  };
  const objects: RenderedObject[] = [];
  for (const file of files) {
    const read = (how: ObjectOptions, found: Problem[]): RenderedObject[] =>
      readManifests(file, { ...reading, problems: found }).map((manifest) => readObject(manifest, how, found));
    const known = settings.knownFiles?.objectsOf(file, options, budget, read);
    for (const object of known ?? read(options, problems)) objects.push(object);
    if (budget.left < 0) return undefined;
  }
  return objects;
}

function assemble(
  files: readonly SourceFile[],
  read: RenderedObject[] | undefined,
  settings: RenderSettings,
  problems: Problem[],
): Render {
  if (!read) return { ok: false, problems };
  const { app = {} } = settings;
  const parameters = { ...DEFAULTS, ...settings.parameters };
  const tests = read.filter(({ manifest }) => isTest(manifest));
  // A second render replaces the lists of members that the first one added.
  const objects = read.filter((object) => !isTest(object.manifest) && !isMemberList(object));
  objects.filter(isFilledPolicy).forEach(setApartFromPasted);
  reportDuplicates(objects, problems);
  if (!settings.merged) reportMisfits(objects, problems);
  orderWaves(objects, parameters.waves, problems);
  if (!settings.merged) checkWorkloads(objects, parameters['ack-compatible'], problems);
  const listsMembers = parameters.waves && parameters.gate && !parameters['ack-compatible'];
  const members = listsMembers ? listMembers(objects, app, parameters) : [];
  for (const object of objects) {
    if (object.managed || isFilledPolicy(object)) mergeSyncOptions(object, parameters['prune-last'], problems);
  }
  problems.sort(byPlace);
  if (hasErrors(problems)) return { ok: false, problems };
  return {
    ok: true,
    objects,
    tests,
    members,
    programs: files[0]?.programs ?? [],
    gate: parameters.gate ? gateFor(objects, app, parameters) : undefined,
    problems,
  };
}

function byPlace(a: Problem, b: Problem): number {
  return compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0);
}
