import { mkdtempSync } from 'node:fs';
import { join, posix } from 'node:path';
import { digest, type Fields } from '../../core/values.ts';
import { sourcesOf } from '../../plugin/application.ts';
import type { SourceType } from '../../plugin/parameters.ts';
import { hasErrors, problemOf, Refusal, type Problem } from '../../plugin/problems.ts';
import { readSource, render, renderFiles, type Render } from '../../plugin/render.ts';
import { detectSource } from '../../plugin/sources/detect.ts';
import { run } from '../../plugin/sources/program.ts';
import { versionsOf } from '../../plugin/sources/versions.ts';
import { fieldsAt, stringAt } from '../../plugin/values.ts';
import { contentsOf } from './contents.ts';
import { otherPlugin, requestFor, treeOf, type Part, type Request } from './request.ts';
import type { Side } from './side.ts';
import { failedReading, readingOf, Unavailable, type Inputs, type Reading, type Source } from './unit.ts';

/** The sources of an Application that yield manifests, each at its own revision. None is rendered yet. */
export async function applicationSources(application: Fields, side: Side): Promise<Source[]> {
  const all = sourcesOf(application);
  const yielding = all.filter((source) => !source.ref || source.path || source.chart);
  if (yielding.length === 0) return [lacking(application)];
  const requests = await Promise.all(yielding.map((source) => requestFor(source, application, side)));
  return bound(requests.map((request) => sourceOf(request, application, side)));
}

/** Where two sources declare one object the later wins, so those that hold our kinds change together, and with their order. */
function bound(sources: Source[]): Source[] {
  const rivals = sources.filter(({ contents }) => contents.ours && !contents.unknown);
  if (rivals.length < 2) return sources;
  const order = rivals.map(({ fingerprint }) => fingerprint);
  return sources.map((source) =>
    rivals.includes(source) ? { ...source, fingerprint: digest([source.fingerprint, order]) } : source,
  );
}

/** Argo CD prunes nothing for an Application without a source. */
function lacking(application: Fields): Source {
  const reading = failedReading(new Refusal('it has no source'));
  const contents = contentsOf([], '', true);
  return { fingerprint: digest(application), inputs: () => [], contents, read: () => Promise.resolve(reading) };
}

function sourceOf(request: Request, application: Fields, side: Side): Source {
  const { source, app, own, refs, problems } = request;
  const parts = [...(own ? [own] : []), ...refs.values()];
  const settings = JSON.stringify([source.plugin, source.helm, source.kustomize]);
  // Files that may not be the source's at all count only if they look like ours.
  const inputs = parts.flatMap(({ location, finder }): Inputs[] => {
    const tree = treeOf(location);
    if (!tree || !finder) return [];
    const found = { tree, isHere: !location.tree || location.isHere, files: [...finder.files].sort() };
    if (location.tree || refs.size > 0) return [found];
    const { ours, applications } = contentsOf([found], settings, false);
    return ours || applications ? [found] : [];
  });
  const refusal = whyUnavailable(source, parts, inputs);
  const isAbsent = parts.some(({ finder }) => finder?.isAbsent);
  const fetches = own?.finder?.fetches;
  const isPartial = !own || !!refusal || isAbsent || fetches || parts.some(({ finder }) => finder?.isPartial);
  const contents = contentsOf(inputs, settings, isPartial);
  // What Git that is out of reach sends to Argo CD's own namespace is likely to be Applications.
  contents.applications ||=
    !!own && !own.location.tree && app.namespace === (stringAt(application, 'metadata', 'namespace') ?? 'argocd');

  const fingerprint = digest([
    [
      source,
      problems,
      app.name,
      stringAt(application, 'spec', 'project'),
      fieldsAt(application, 'spec', 'destination'),
    ],
    settings.includes('ARGOCD_APP_REVISION') && app.variables,
    Array.from(refs, ([name, { location, address }]) => (location.tree ? name : [name, address])),
    inputs.map(({ tree, files }) => files.map((file) => `${tree.idOf(file)} ${file}`)),
  ]);
  const read = (merged: boolean): Promise<Reading> => {
    if (hasErrors(problems)) return Promise.resolve({ objects: [], problems, failure: 'invalid' });
    if (refusal) return Promise.resolve(failedReading(new Unavailable(refusal.message, refusal.problem)));
    const key = `${fingerprint} ${merged}`;
    const reading =
      side.readings.get(key) ??
      side.inTurn(() => renderRequest(request, { isAbsent, merged }, side)).catch(failedReading);
    side.readings.set(key, reading);
    return reading;
  };
  const path = stringAt(source, 'chart') ?? request.path;
  const revision = stringAt(source, 'targetRevision');
  return { fingerprint, path, revision, inputs: () => inputs, contents, fetches, read };
}

function whyUnavailable(source: Fields, parts: Part[], inputs: Inputs[]): Refusal | undefined {
  const [refusal] = parts.flatMap(({ location }) => (location.tree ? [] : location.refusal));
  if (refusal) return refusal;
  if (otherPlugin(source)) return new Refusal(`it is rendered by the plugin ${otherPlugin(source)}`);
  return missingSubmodule(inputs);
}

export function missingSubmodule(inputs: readonly Inputs[]): Refusal | undefined {
  const [path] = inputs.flatMap(({ tree, files }) =>
    files.filter((file) => tree.files.get(file)?.type === 'submodule'),
  );
  const fix = 'run git submodule update --init, with the whole history';
  return path === undefined ? undefined : new Unavailable(`the submodule ${path} is not at hand`, { fix });
}

async function renderRequest(
  request: Request,
  { isAbsent, merged }: { isAbsent: boolean; merged: boolean },
  side: Side,
): Promise<Reading> {
  const { source, path, app, parameters, own } = request;
  const checkOut = ({ location, finder }: Part): string =>
    location.tree?.checkOut(() => [...(finder?.files ?? [])]) ?? '';
  const root = own ? checkOut(own) : await pullChart(source, side.scratch);
  if (own?.location.tree?.filesAt(path).length === 0 && isAbsent) {
    const message = `${path} does not exist at ${stringAt(source, 'targetRevision') ?? 'HEAD'}`;
    return { ...failedReading(new Refusal(message)), failure: 'absent' };
  }
  const directory = join(root, own ? path : posix.basename(stringAt(source, 'chart') ?? ''));
  const refs = Object.fromEntries(Array.from(request.refs, ([name, part]) => [name, checkOut(part)]));
  const settings = { parameters, app, merged, knownFiles: side.knownFiles };
  const problems: Problem[] = [];
  const result = await (source.plugin
    ? render({ directory, root, ...settings })
    : readSource({ directory, root, refs, ...settings }, problems).then(
        (files) => renderFiles(files, settings, problems),
        (error: unknown): Render => ({ ok: false, problems: [problemOf(error)] }),
      ));
  if (!result.ok && !isAbsent) await requireProgram(detectSource(directory, parameters));
  return readingOf(result, () => isAbsent);
}

/** A source that fails for want of its program is not at fault, and Argo CD has applied it. */
async function requireProgram(type: SourceType): Promise<void> {
  if (type === 'directory') return;
  await versionsOf([type]).catch((error: unknown) => {
    throw new Unavailable(problemOf(error).message, problemOf(error));
  });
}

/** Gives the directory that the chart was unpacked in. A repository without a scheme is an OCI registry. */
async function pullChart(source: Fields, scratch: string): Promise<string> {
  const [repository = '', chart = '', version = ''] = ['repoURL', 'chart', 'targetRevision'].map((field) =>
    stringAt(source, field),
  );
  const directory = mkdtempSync(join(scratch, 'chart-'));
  const address = /^https?:/.test(repository)
    ? [`--repo=${repository}`, '--', chart]
    : ['--', `oci://${repository.replace(/^oci:\/\/|\/$/g, '')}/${chart}`];
  const cache = { HELM_CACHE_HOME: join(directory, '.cache') };
  await run('helm', ['pull', '--untar', `--version=${version}`, ...address], directory, cache).catch(
    (error: unknown) => {
      throw new Unavailable(problemOf(error).message, { fix: `let Helm reach ${repository}, and log in if it must` });
    },
  );
  return directory;
}
