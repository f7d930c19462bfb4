import { posix } from 'node:path';
import { isFields, type Fields } from '../../core/values.ts';
import { expandVariables, type App } from '../../plugin/app.ts';
import { appOf, mergePatch, overrideFilesOf, parametersOfSource, sourcesOf } from '../../plugin/application.ts';
import type { Parameters } from '../../plugin/parameters.ts';
import { attempt, type Problem } from '../../plugin/problems.ts';
import { decode } from '../../plugin/sources/text.ts';
import { fieldsAt, stringAt } from '../../plugin/values.ts';
import { readValue } from '../../plugin/yaml/documents.ts';
import type { Address, Location } from '../repository/repositories.ts';
import type { Tree } from '../repository/tree.ts';
import { InputFinder, pathFrom, valueFilesOf } from './inputs.ts';
import type { Side } from './side.ts';

/** Stands for the commit that the change will become. */
const NEXT_COMMIT = 'f'.repeat(40);

/** Files of one repository that a source reads: its own, or those of a `$ref`. */
export interface Part {
  /** Its repository and revision, as they are written. */
  address: Address;
  location: Location;
  finder?: InputFinder;
}

export interface Request {
  source: Fields;
  path: string;
  app: App;
  parameters: Parameters;
  problems: Problem[];
  /** Undefined for a chart from a Helm repository. */
  own?: Part;
  refs: Map<string, Part>;
}

async function partFor(source: Fields, side: Side): Promise<Part> {
  const [repoURL, revision, path] = ['repoURL', 'targetRevision', 'path'].map((field) => stringAt(source, field));
  const address = { repoURL, revision, path: path && pathFrom('.', path) };
  const location = await side.repositories.locate(address, side.tree);
  const tree = treeOf(location);
  return { address, location, finder: tree && new InputFinder(tree) };
}

export function treeOf(location: Location): Tree | undefined {
  return location.tree ?? location.maybe;
}

/** Works out what a source renders, with which settings, and which files that reads. */
export async function requestFor(written: Fields, application: Fields, side: Side): Promise<Request> {
  const own = written.chart ? undefined : await partFor(written, side);
  const path = pathFrom('.', stringAt(written, 'path') ?? '.');
  const app = appOf(application, written, own?.location.tree?.commit ?? NEXT_COMMIT);
  const problems: Problem[] = [];
  const source = overridden(
    written,
    own && treeOf(own.location),
    overrideFilesOf(app.name).map((name) => posix.join(path, name)),
    problems,
  );
  const parameters = (!otherPlugin(source) && attempt(problems, () => parametersOfSource(source, problems))) || {};
  attempt(problems, () => (otherPlugin(source) ? own?.finder?.add(path) : own?.finder?.addSource(path, parameters)));

  const request = { source, path, app, parameters, problems, own, refs: new Map<string, Part>() };
  await addValueFiles(request, application, side);
  const referred = [...request.refs.values()].flatMap(({ location, finder }) =>
    Array.from(finder?.files ?? [], (file) => treeOf(location)?.bytesOf(file).toString()),
  );
  own?.finder?.addChartFiles([...referred, JSON.stringify(parameters)].join('\n'));
  return request;
}

async function addValueFiles(request: Request, application: Fields, side: Side): Promise<void> {
  const { path, app, parameters, own, refs } = request;
  const isOptional = parameters['helm-ignore-missing-value-files'] === true;
  for (const file of valueFilesOf(parameters)) {
    const referred = sourcesOf(application).find(({ ref }) => typeof ref === 'string' && file.startsWith(`$${ref}/`));
    const [name = '', ...below] = file.slice(1).split('/');
    if (referred && !refs.has(name)) refs.set(name, await partFor(referred, side));
    if (referred) refs.get(name)?.finder?.addValues(pathFrom('.', expandVariables(below.join('/'), app)), isOptional);
    else own?.finder?.addValues(pathFrom(path, expandVariables(file, app)), isOptional);
  }
}

function overridden(source: Fields, tree: Tree | undefined, files: string[], problems: Problem[]): Fields {
  const { repoURL, path, chart, targetRevision } = source;
  const patches = files
    .filter((file) => tree?.files.has(file))
    .map((file) => attempt(problems, () => tree && readValue(decode(tree.bytesOf(file))), { file }) ?? {});
  return { ...fieldsAt(patches.reduce(mergePatch, source)), repoURL, path, chart, targetRevision };
}

/** The name of the plugin, if the source has one that is not ours. */
export function otherPlugin({ plugin }: Fields): string | undefined {
  const name = stringAt(plugin, 'name') ?? 'that Argo CD discovers';
  return isFields(plugin) && !name.includes('ackord') ? name : undefined;
}
