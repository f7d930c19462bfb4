import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { asSet, type Fields } from '../core/values.ts';
import type { App } from '../plugin/app.ts';
import { requestsFor } from '../plugin/application.ts';
import { readManifests, type SourceFile } from '../plugin/manifests.ts';
import { LIMITS } from '../plugin/limits.ts';
import type { Parameters } from '../plugin/parameters.ts';
import { attempt, Refusal, type Problem } from '../plugin/problems.ts';
import { render, type RenderRequest } from '../plugin/render.ts';
import { readDirectory } from '../plugin/sources/directory.ts';
import { isInside, locate, shown, type Place } from '../plugin/sources/repository.ts';
import { decode } from '../plugin/sources/text.ts';
import { listAt, stringAt } from '../plugin/values.ts';
import type { SideObject, Sides } from './pairs.ts';

export interface Selection {
  /** Files or directories that hold Argo CD Applications. With none, the directory itself is the application. */
  applications: string[];
  parameters: Parameters;
  app: App;
}

export interface Rendered {
  clusters: Sides[];
  problems: Record<'base' | 'head', Problem[]>;
}

interface Source extends RenderRequest {
  cluster: string;
  /** Deleting its Application deletes its objects. */
  cascades: boolean;
}

/** Renders both sides as the plugin would, and sorts the objects by the cluster that they go to. */
export async function renderSides(places: Record<'base' | 'head', Place>, selection: Selection): Promise<Rendered> {
  const problems: Rendered['problems'] = { base: [], head: [] };
  const files = selection.applications.map((path) => pathInside(places.head, path));
  const nowhere = files.find(
    (file) => ![places.base, places.head].some(({ directory }) => existsSync(resolve(directory, file))),
  );
  if (nowhere !== undefined) throw new Refusal(`${nowhere} does not exist`);
  const [baseSources = [], headSources = []] = (['base', 'head'] as const).map((side): Source[] =>
    files.length > 0
      ? applicationSources(places[side], files, problems[side])
      : [{ ...places[side], ...selection, cluster: '', cascades: true }],
  );
  if (baseSources.length + headSources.length === 0 && problems.head.length === 0) {
    throw new Refusal(`no Argo CD Application with a path was found in ${files.join(', ')}`);
  }

  const isElsewhere = ({ directory, root }: Source): boolean =>
    files.length > 0 && !existsSync(directory) && !existsSync(join(places.base.directory, relative(root, directory)));
  for (const { app } of headSources.filter(isElsewhere)) {
    const message = `left out: ${app?.variables?.ARGOCD_APP_SOURCE_PATH} is not in this repository`;
    problems.head.push({ severity: 'warning', object: `Application ${app?.name}`, message });
  }
  const remaining = new Set(headSources.map(({ app }) => app?.name));
  const [base, head] = await Promise.all([
    renderAll(
      baseSources.filter(({ directory }) => existsSync(directory)),
      problems.base,
      remaining,
    ),
    renderAll(
      headSources.filter((source) => !isElsewhere(source)),
      problems.head,
      remaining,
    ),
  ]);
  const names = asSet([...base.keys(), ...head.keys()]);
  const clusters = names.map((name) => ({
    cluster: names.length > 1 ? name : undefined,
    base: base.get(name) ?? [],
    head: head.get(name) ?? [],
  }));
  return { clusters, problems };
}

async function renderAll(
  sources: Source[],
  problems: Problem[],
  remaining: ReadonlySet<string | undefined>,
): Promise<Map<string, SideObject[]>> {
  const byCluster = new Map<string, SideObject[]>();
  for (const source of sources) {
    const result = await render(source);
    for (const problem of result.problems) problems.push(problem);
    const app = source.app?.name;
    const orphaned = !source.cascades && !remaining.has(app);
    const objects = result.ok
      ? [...result.objects, ...result.tests].map((object) => ({ ...object, app, orphaned }))
      : [];
    byCluster.set(source.cluster, [...(byCluster.get(source.cluster) ?? []), ...objects]);
  }
  return byCluster;
}

/** The path from the top of the repository, which names the same file on both sides. */
function pathInside({ directory }: Place, path: string): string {
  let known = resolve(path);
  while (!existsSync(known)) known = dirname(known);
  const real = join(realpathSync(known), relative(known, resolve(path)));
  return isInside(directory, real) ? relative(directory, real) || '.' : real;
}

function applicationSources({ directory: root }: Place, paths: string[], problems: Problem[]): Source[] {
  const reading = { budget: { left: LIMITS.aliasGrowth }, problems, isOurs: () => false };
  const applications = paths
    .map((path) => resolve(root, path))
    .filter((path) => existsSync(path))
    .flatMap((path) => attempt(problems, () => filesAt(path, root, problems), { file: relative(root, path) }) ?? [])
    .flatMap((file) => readManifests(file, reading))
    .filter(({ value }) => stringAt(value, 'apiVersion')?.startsWith('argoproj.io/'));
  return applications.flatMap(({ value, originOf }) => {
    if (value.kind === 'ApplicationSet') {
      const fix = 'pass the Applications that argocd appset generate prints';
      problems.push({ severity: 'warning', ...originOf(), message: 'an ApplicationSet is left out', fix });
    }
    if (value.kind !== 'Application') return [];
    const cascades = listAt(value, 'metadata', 'finalizers').some((name) =>
      String(name).startsWith('resources-finalizer.'),
    );
    return requestsFor(value, root, problems).map((request) => ({
      ...request,
      cluster: destinationOf(value),
      cascades,
    }));
  });
}

function filesAt(path: string, root: string, problems: Problem[]): SourceFile[] {
  if (statSync(path).isDirectory()) return readDirectory(locate(path, root), { recurse: true }, problems);
  return [{ name: shown({ directory: root, root }, path), text: decode(readFileSync(path)), role: 'given' }];
}

function destinationOf(application: Fields): string {
  const server = stringAt(application, 'spec', 'destination', 'server');
  const name = stringAt(application, 'spec', 'destination', 'name') ?? server ?? 'in-cluster';
  return name === 'https://kubernetes.default.svc' ? 'in-cluster' : name;
}
