import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { compareText } from '../../core/values.ts';
import { expandVariables, type App } from '../app.ts';
import type { Parameters } from '../parameters.ts';
import { Refusal } from '../problems.ts';
import { compileGlob } from './glob.ts';
import { isInside, resolveInside, type Place } from './repository.ts';

/** What a path in a Helm parameter is read against. */
export interface PathContext {
  place: Place;
  app: App;
  /** The checkouts of an Application's other sources, by `ref`. Argo CD gives none to a plugin. */
  refs?: Readonly<Record<string, string>>;
}

const GLOB = /[*?[]/;

/** The file that a Helm parameter names, whether or not it exists. */
export function fileNamed(written: string, context: PathContext): string {
  const { place, path } = interpret(written, context);
  return resolveInside(place, path);
}

/** The values files in Argo CD's order. Each counts once, and one that is named keeps its place against a glob. */
export function valueFilesOf(parameters: Parameters, context: PathContext): string[] {
  const entries = (parameters['helm-value-files'] ?? []).map((written) => {
    const { place, path } = interpret(written, context);
    const isGlob = GLOB.test(path);
    const files = isGlob ? filesMatching(place, path) : [resolveInside(place, path)].filter(existsSync);
    if (files.length === 0 && !parameters['helm-ignore-missing-value-files']) {
      const fault = isGlob ? 'matches no file' : 'does not exist';
      throw new Refusal(`the values file ${written} ${fault}`, { fix: 'give its path from the chart' });
    }
    return { isGlob, files };
  });
  const named = new Set(entries.flatMap(({ isGlob, files }) => (isGlob ? [] : files)));
  return [...new Set(entries.flatMap(({ isGlob, files }) => files.filter((file) => !isGlob || !named.has(file))))];
}

function interpret(written: string, { place, app, refs = {} }: PathContext): { place: Place; path: string } {
  if (/^[a-z]+:\/\//i.test(written)) {
    throw new Refusal(`${written} is not in this repository`, { fix: 'commit the file beside the chart' });
  }
  const [, ref, rest = ''] = /^\$(?![{$]|ARGOCD_APP_|KUBE_)([^/]*)\/?(.*)$/s.exec(written) ?? [];
  if (ref === undefined) return { place, path: withinCopy(expandVariables(written, app), place, app) };
  const checkout = Object.hasOwn(refs, ref) ? refs[ref] : undefined;
  if (checkout === undefined) {
    throw new Refusal(`${written} is not in this repository: a plugin is given no other source`, {
      fix:
        `if the chart is in the file's repository, write /${rest}. ` +
        "If not, commit a chart there that has it as a dependency, and put the values under that dependency's name",
    });
  }
  const root = realpathSync(checkout);
  return { place: { root, directory: root }, path: expandVariables(rest, app) };
}

/**
 * With `manifest-generate-paths`, Argo CD may copy only a subtree for the plugin. A path from the repository's top would
 * then miss its file, which ignore-missing would hide. From the chart it finds the file, or is refused as outside.
 */
function withinCopy(path: string, { root, directory }: Place, { variables }: App): string {
  const source = resolve('/', variables?.ARGOCD_APP_SOURCE_PATH ?? '');
  const copied = resolve('/', relative(root, directory));
  const isSubtree = source !== copied && (copied === '/' || source.endsWith(copied));
  return isSubtree && path.startsWith('/') ? relative(source, path) : path;
}

/** Expands one segment at a time, which gives Argo CD's order: a directory's own files before its subdirectories'. */
function filesMatching({ root, directory }: Place, pattern: string): string[] {
  const whole = join(pattern.startsWith('/') ? root : directory, pattern);
  if (!isInside(root, whole)) throw new Refusal(`${pattern} is outside the repository`);
  const confined = (path: string): string => {
    if (isInside(root, realpathSync(path))) return path;
    throw new Refusal(`${pattern} leads to ${relative(root, path)}, a link that goes outside the repository`);
  };
  const entriesOf = (path: string): string[] =>
    statSync(path).isDirectory() ? readdirSync(confined(path)).sort(compareText) : [];
  const treeOf = (path: string, above: string[]): string[] => {
    if (!existsSync(path) || !statSync(path).isDirectory()) return [];
    const real = realpathSync(path);
    if (above.includes(real)) throw new Refusal(`${pattern} leads to ${relative(root, path)}, a link in a loop`);
    return [path, ...entriesOf(path).flatMap((name) => treeOf(join(path, name), [...above, real]))];
  };

  let matches = [root];
  for (const segment of relative(root, whole).split(sep)) {
    // Here, unlike in `include`, a class is negated by ^ as well as by !.
    const wanted = compileGlob(segment.replace(/(?<!\\)\[\^/g, '[!'));
    matches = matches.flatMap((parent) => {
      if (segment === '**') return treeOf(parent, []);
      return entriesOf(parent)
        .filter((name) => wanted.test(name))
        .map((name) => join(parent, name))
        .filter(existsSync);
    });
  }
  return matches.map(confined);
}
