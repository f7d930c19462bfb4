import { digest, isFields, type Fields } from '../../../core/values.ts';
import { sourcesOf } from '../../../plugin/application.ts';
import type { RenderedObject } from '../../../plugin/objects.ts';
import { compileGlob } from '../../../plugin/sources/glob.ts';
import { fieldsAt, listAt, stringAt } from '../../../plugin/values.ts';
import type { Tree } from '../../repository/tree.ts';
import { applicationSources } from '../application-source.ts';
import { contentsOf, couldMatter, type Contents } from '../contents.ts';
import { pathFrom } from '../inputs.ts';
import type { Side } from '../side.ts';
import { failedReading, Unavailable, type Inputs, type Reading, type Source } from '../unit.ts';
import { expand, templatesOf } from './expand.ts';
import { typeOf } from './generators.ts';
import { pathsFor } from './git-generator.ts';
import { asPattern, fillerFor, mapTemplates } from './templates.ts';

/** An ApplicationSet as a source whose manifests are Applications. `earlier` is the same set in the base. */
export async function setSource(set: RenderedObject, side: Side, earlier: Source | undefined): Promise<Source> {
  const spec = fieldsAt(set.manifest, 'spec');
  const { inputs, found } = await generatorInputs(spec, side);
  const recipe = digest([spec, found]);
  const sourceOf = (fingerprint: string, reading: Reading, contents: Contents, more: Inputs[] = []): Source => {
    return { fingerprint, recipe, contents, inputs: () => [...inputs, ...more], read: () => Promise.resolve(reading) };
  };
  try {
    const generating = {
      isGo: spec.goTemplate === true,
      fill: fillerFor(spec, side.templates),
      treeOf: (generator: Fields) => treeOf(generator, side),
    };
    const applications = await expand(set.manifest, generating).catch((error: unknown) => {
      if (error instanceof Unavailable) return takeGenerated(set, side, error, { recipe, earlier });
      throw error;
    });
    const objects = applications.map((manifest) => ({ ...set, manifest, kind: 'Application', name: nameOf(manifest) }));
    const contents = { ours: false, applications: true, unknown: false, text: '' };
    return sourceOf(fingerprintOf(applications), { objects, problems: [] }, contents);
  } catch (error) {
    // Its Applications are unknown, so it changes with anything that one of them could read.
    const possible = (await possibleSources(set.manifest, side)).filter(({ contents }) => couldMatter(contents));
    const any = (fact: 'ours' | 'applications' | 'unknown'): boolean => possible.some(({ contents }) => contents[fact]);
    const contents = { ours: any('ours'), applications: any('applications'), unknown: any('unknown'), text: '' };
    const fingerprint = digest([recipe, possible.map((source) => source.fingerprint)]);
    return sourceOf(
      fingerprint,
      failedReading(error),
      contents,
      possible.flatMap((source) => source.inputs()),
    );
  }
}

async function treeOf(generator: Fields, side: Side): Promise<Tree> {
  const address = { repoURL: stringAt(generator, 'repoURL'), revision: stringAt(generator, 'revision') };
  const location = await side.repositories.locate(address, side.tree);
  if (location.tree) return location.tree;
  throw new Unavailable(location.refusal.message, location.refusal.problem);
}

/** The files that its Git generators could read, and all that they could find. */
async function generatorInputs(spec: Fields, side: Side): Promise<{ inputs: Inputs[]; found: string[] }> {
  const inputs: Inputs[] = [];
  const found: string[] = [];
  for (const generator of gitGeneratorsIn(spec)) {
    const address = { repoURL: stringAt(generator, 'repoURL'), revision: stringAt(generator, 'revision') };
    const location = await side.repositories.locate(address, side.tree);
    const tree = location.tree ?? location.maybe;
    if (!tree || !(generator.files ?? generator.directories)) continue;
    const paths = pathsFor(mapTemplates(generator, asPattern), tree);
    inputs.push({
      tree,
      isHere: !location.tree || location.isHere,
      files: paths.filter((path) => tree.files.has(path)),
    });
    found.push(...paths.map((path) => `${tree.idOf(path)} ${path}`));
  }
  return { inputs, found };
}

function gitGeneratorsIn(holder: Fields): Fields[] {
  return listAt(holder, 'generators').flatMap((generator) => {
    const settings = fieldsAt(generator, typeOf(generator));
    return typeOf(generator) === 'git' ? [settings] : gitGeneratorsIn(settings);
  });
}

/** The set's Applications among those that were given. They must be from after the change, if the set changes. */
async function takeGenerated(
  set: RenderedObject,
  side: Side,
  reason: Unavailable,
  { recipe, earlier }: { recipe: string; earlier: Source | undefined },
): Promise<Fields[]> {
  const { applications, from } = await side.generated();
  const names = templatesOf(set.manifest).map((template) => compileGlob(asPattern(nameOf(template))));
  const own = applications.filter((application) => {
    const owner = listAt(application, 'metadata', 'ownerReferences').find((one) => stringAt(one, 'kind') === set.kind);
    if (owner || from === 'cluster') return stringAt(owner, 'name') === set.name;
    return names.some((pattern) => pattern.test(nameOf(application)));
  });
  if (own.length === 0) throw reason;
  const isOld = from === 'cluster' || earlier?.fingerprint === fingerprintOf(own);
  if (!side.earlier || earlier?.recipe === recipe || !isOld) return own;
  const fix = 'pass --generated with what argocd appset generate prints for it; without --live, commit that file';
  throw new Unavailable(`${reason.message}, and the Applications at hand are from before this change to it`, { fix });
}

/** A source for each directory that the template could name. */
async function possibleSources(
  set: Fields,
  side: Side,
): Promise<Pick<Source, 'fingerprint' | 'contents' | 'inputs'>[]> {
  const movesSources =
    /\bsources?\b/.test(stringAt(set, 'spec', 'templatePatch') ?? '') &&
    /\b(path|valueFiles)\b/.test(stringAt(set, 'spec', 'templatePatch') ?? '');
  const at = (pattern: string, source: Fields): Fields[] => {
    const glob = compileGlob(pathFrom('.', pattern));
    return side.tree.directories.filter((directory) => glob.test(directory)).map((path) => ({ ...source, path }));
  };
  const applications = templatesOf(set).flatMap((template) => {
    const sources = sourcesOf(template).map(
      (source) =>
        ({
          ...source,
          helm: mapTemplates(source.helm, asPattern),
          plugin: mapTemplates(source.plugin, asPattern),
          kustomize: mapTemplates(source.kustomize, asPattern),
        }) as Fields,
    );
    const spread = sources.flatMap((source) => {
      const { repoURL, targetRevision } = source;
      if (movesSources)
        return [{ repoURL, targetRevision, path: '.', directory: { recurse: true } }, ...at('*', source)];
      const path = stringAt(source, 'path') ?? '';
      return path.includes('{{') ? at(asPattern(path), source) : [source];
    });
    return {
      ...template,
      spec: { ...fieldsAt(template, 'spec'), source: undefined, sources: spread.filter(isFields) },
    };
  });
  const sources = (await Promise.all(applications.map((application) => applicationSources(application, side)))).flat();
  return sources.length > 0 ? sources : [{ fingerprint: '', inputs: () => [], contents: contentsOf([], '', true) }];
}

function nameOf(manifest: Fields): string {
  return stringAt(manifest, 'metadata', 'name') ?? '';
}

function fingerprintOf(applications: Fields[]): string {
  return digest(applications.map((one) => [nameOf(one), one.spec, listAt(one, 'metadata', 'finalizers')]));
}
