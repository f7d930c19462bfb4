import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, relative, resolve } from 'node:path';
import { asSet, digest } from '../../core/values.ts';
import { LIMITS } from '../../plugin/limits.ts';
import { readManifests } from '../../plugin/manifests.ts';
import { readObject } from '../../plugin/objects.ts';
import { attempt, hasErrors, Refusal, type Problem } from '../../plugin/problems.ts';
import { render, type RenderSettings } from '../../plugin/render.ts';
import { isInside } from '../../plugin/sources/repository.ts';
import { decode } from '../../plugin/sources/text.ts';
import { Tree } from '../repository/tree.ts';
import { missingSubmodule } from './application-source.ts';
import { contentsOf } from './contents.ts';
import { InputFinder, isPackageFile, pathFrom, valueFilesOf } from './inputs.ts';
import {
  failedReading,
  IN_CLUSTER,
  isDeclaration,
  once,
  readingOf,
  type Reading,
  type Source,
  type Unit,
} from './unit.ts';

/** A path from the command line. One inside the repository is read on each side, and any other is the same on all. */
export interface GivenPath {
  path: string;
  outside?: Tree;
}

const ANYTHING = { ours: true, applications: true, unknown: false, text: '' };

/** `sides` starts with the working tree. */
export function findGiven(given: string, sides: readonly [Tree, ...Tree[]]): GivenPath {
  let known = resolve(given);
  while (!existsSync(known)) known = dirname(known);
  const real = join(realpathSync(known), relative(known, resolve(given)));
  const top = sides[0].directory;
  const path = isInside(top, real) ? relative(top, real) || '.' : real;
  if (!isAbsolute(path) && sides.some((tree) => tree.filesAt(path).length > 0)) return { path };
  if (!existsSync(real)) throw new Refusal(`${path} does not exist`);
  const isDirectory = existsSync(`${real}/.`);
  const only = isDirectory ? undefined : posix.basename(real);
  return { path: only ?? '.', outside: Tree.ofLoose(isDirectory ? real : dirname(real), only) };
}

/** A directory that is rendered as one Application, with settings from the command line. */
export function directoryUnit(tree: Tree, path: string, settings: RenderSettings): Unit {
  const { parameters = {}, app = {} } = settings;
  const found = once(() => {
    const finder = new InputFinder(tree);
    finder.addSource(path, parameters);
    for (const file of valueFilesOf(parameters)) {
      finder.addValues(
        pathFrom(path, file.replace(/\$\{?\w+\}?/g, '*')),
        parameters['helm-ignore-missing-value-files'] === true,
      );
    }
    finder.addChartFiles(JSON.stringify(parameters));
    return finder;
  });
  const inputs: Source['inputs'] = () => [{ tree, isHere: true, files: [...found().files] }];
  const read = async (merged: boolean): Promise<Reading> => {
    const refusal = tree.commit && missingSubmodule(inputs());
    if (refusal) throw refusal;
    const root = tree.checkOut(() => [...found().files]);
    return readingOf(await render({ directory: join(root, path), root, ...settings, merged }), () => found().isAbsent);
  };
  const source = {
    fingerprint: `${tree.commit ?? tree.directory} ${path}`,
    path,
    inputs,
    contents: ANYTHING,
    read: (merged: boolean) => read(merged).catch(failedReading),
  };
  return {
    kind: 'path',
    key: 'directory',
    name: app.name,
    cluster: IN_CLUSTER,
    namespace: app.namespace,
    sources: [source],
  };
}

/**
 * What `--app` names: files of Applications, and charts and kustomizations that make them. Such a package is to be
 * rendered with its defaults only if no Application renders it.
 */
export function applicationUnits({ path, outside }: GivenPath, side: Tree): { files: Unit[]; packages: Unit[] } {
  const tree = outside ?? side;
  const all = tree.filesAt(path);
  if (tree.files.has(path)) return { files: [fileUnit(tree, path, 'given')], packages: [] };
  const packages = asSet(all.filter(isPackageFile).map((file) => posix.dirname(file)));
  const packaged = new Set(packages.flatMap((directory) => tree.filesAt(directory)));
  const files = all.filter((file) => /\.(ya?ml|json)$/.test(file) && !packaged.has(file));
  const makesApplications = (unit: Unit): boolean =>
    unit.sources.some(({ inputs }) => contentsOf(inputs(), '', false).applications);
  tree.load(files);
  return {
    files: files
      .filter((file) => !tree.bytesOf(file).includes('+argocd:skip-file-rendering'))
      .map((file) => fileUnit(tree, file, 'found')),
    packages: packages.map((directory) => packageUnit(tree, directory)).filter(makesApplications),
  };
}

function packageUnit(tree: Tree, path: string): Unit {
  const unit = directoryUnit(tree, path, {});
  const sources = unit.sources.map((source) => ({
    ...source,
    read: (merged: boolean) =>
      source.read(merged).then((reading) => ({ ...reading, objects: reading.objects.filter(isDeclaration) })),
  }));
  return { ...unit, key: `package ${path}`, sources };
}

function fileUnit(tree: Tree, name: string, role: 'given' | 'found'): Unit {
  const finder = new InputFinder(tree);
  finder.add(name);
  const files = [...finder.files];
  const target = files.find((file) => tree.files.get(file)?.type === 'file') ?? name;
  const read = (): Promise<Reading> => {
    const problems: Problem[] = [];
    const text = attempt(problems, () => decode(tree.bytesOf(target)), { file: name }) ?? '';
    const reading = { budget: { left: LIMITS.aliasGrowth }, problems, isOurs: () => false };
    const manifests =
      role === 'given' || text.includes('argoproj.io') ? readManifests({ name, text, role }, reading) : [];
    const objects = manifests
      .filter(({ value }) => String(value.apiVersion).startsWith('argoproj.io/'))
      .map((manifest) => readObject(manifest, { defaultNamespace: 'argocd', ackCompatible: false }, problems));
    return Promise.resolve(hasErrors(problems) ? { objects: [], problems, failure: 'invalid' } : { objects, problems });
  };
  const source = {
    fingerprint: digest([name, tree.idOf(target)]),
    path: name,
    inputs: () => [{ tree, isHere: true, files }],
    contents: ANYTHING,
    read,
  };
  return { kind: 'path', key: `file ${name}`, cluster: IN_CLUSTER, sources: [source] };
}
