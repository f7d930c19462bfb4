import { posix } from 'node:path';
import { FAILSAFE_SCHEMA, loadAll } from 'js-yaml';
import { impliedSources, type Parameters } from '../../plugin/parameters.ts';
import { compileGlob } from '../../plugin/sources/glob.ts';
import { listAt, stringAt } from '../../plugin/values.ts';
import type { Tree } from '../repository/tree.ts';
import { contentsOf } from './contents.ts';

const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const CHART_PARTS =
  `Chart.yaml Chart.lock requirements.yaml requirements.lock values.yaml values.schema.json .helmignore
  templates charts crds`.split(/\s+/);
const REMOTE_BASE = /:\/\/|^git@|^github\.com\/|\?ref=/;

/** The path from the top of the tree. As in Argo CD, one that starts with `/` is from there already. */
export function pathFrom(directory: string, path: string): string {
  return posix.join(path.startsWith('/') ? '.' : directory, path).replace(/\/$/, '');
}

export function valueFilesOf(parameters: Parameters): string[] {
  return [...(parameters['helm-value-files'] ?? []), ...Object.values(parameters['helm-set-file'] ?? {})];
}

/** Whether the file makes its directory a chart or a kustomization. */
export function isPackageFile(path: string): boolean {
  return ['Chart.yaml', ...KUSTOMIZATIONS].includes(posix.basename(path));
}

/** Collects the files of one tree that a render could read. It may find too many, and never too few. */
export class InputFinder {
  readonly files = new Set<string>();
  /** The render names something that is not in the tree. */
  isPartial = false;
  /** It fetches a dependency or a base, so it may fail here and not in Argo CD. */
  fetches = false;
  /** Its directory, its chart or one of its values files is not there. */
  isAbsent = false;
  readonly #tree: Tree;
  readonly #seen = new Set<string>();
  readonly #charts = new Set<string>();

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  addSource(path: string, parameters: Parameters): void {
    const directory = this.#follow(path);
    const hasChart = this.#has(posix.join(directory, 'Chart.yaml'));
    const hasKustomization = this.#kustomizationIn(directory) !== undefined;
    const [type = hasKustomization ? 'kustomize' : hasChart ? 'helm' : 'directory'] = impliedSources(parameters);
    this.isAbsent ||= !{ helm: hasChart, kustomize: hasKustomization, directory: this.#has(directory) }[type];
    if (type === 'helm') this.#addChart(directory);
    else if (type === 'directory') this.#addManifests(directory, parameters);
    else {
      this.#addKustomization(directory);
      for (const component of parameters['kustomize-components'] ?? [])
        this.#addComponents(pathFrom(directory, component));
      // Then a transformer's or a plugin's own configuration can name any file.
      if (/None|plugins/.test(process.env.ACKORD_KUSTOMIZE_BUILD_OPTIONS ?? '')) this.add('.');
    }
  }

  /** A values file, or a pattern for several. */
  addValues(path: string, isOptional: boolean): void {
    const stem = path.replace(/[*?[].*/s, '');
    if (stem === path) {
      this.isAbsent ||= !isOptional && !this.#has(this.#follow(path));
      return this.add(path);
    }
    const ending = /[^*?\]/]*$/.exec(path)?.[0] ?? '';
    const below = this.#tree.filesAt(this.#follow(posix.dirname(`${stem}_`)));
    for (const file of below.filter((name) => name.endsWith(ending))) this.add(file);
  }

  /**
   * The values files of other environments often lie in the chart, and are not read unless something asks for `.Files`.
   * A template, a library or a value can, so this comes last, with the values that are not in this tree's files.
   */
  addChartFiles(otherValues: string): void {
    if (this.#charts.size === 0) return;
    const { text } = contentsOf([{ tree: this.#tree, isHere: true, files: [...this.files] }], otherValues, false);
    if (this.fetches || /[."]Files\b/.test(text)) for (const chart of this.#charts) this.add(chart);
  }

  /** A file, or all below a directory, and whatever links among them lead to. */
  add(path: string): void {
    const real = this.#follow(path);
    if (!this.#isNew('path', real)) return;
    for (const file of this.#tree.filesAt(real)) {
      this.files.add(file);
      if (this.#tree.files.get(file)?.type !== 'file') this.add(file);
    }
  }

  #addManifests(directory: string, { recurse, include, exclude }: Parameters): void {
    const [included, excluded] = [compileGlob(include || '*'), compileGlob(exclude ?? '')];
    for (const file of this.#tree.filesAt(directory)) {
      const name = directory === '.' ? file : file.slice(directory.length + 1);
      if (!recurse && name.includes('/')) continue;
      const isManifest = /\.(ya?ml|json|jsonnet)$/i.test(name) && included.test(name) && !excluded.test(name);
      if (isManifest || (recurse && this.#tree.files.get(file)?.type === 'submodule')) this.add(file);
      if (isManifest && name.endsWith('.jsonnet')) this.add(directory);
    }
  }

  #addChart(directory: string): void {
    if (this.#charts.has(directory)) return;
    this.#charts.add(directory);
    for (const part of CHART_PARTS) this.add(posix.join(directory, part));
    const vendored = this.#tree.filesAt(this.#follow(posix.join(directory, 'charts')));
    const dependencies = ['Chart.yaml', 'requirements.yaml'].flatMap((name) =>
      listAt(this.#yamlAt(posix.join(directory, name)), 'dependencies'),
    );
    for (const dependency of dependencies) {
      const local = /^file:\/\/(.*)/.exec(stringAt(dependency, 'repository') ?? '')?.[1];
      if (local !== undefined) this.#addChart(this.#follow(pathFrom(directory, local)));
      else this.fetches ||= !vendored.some((file) => file.includes(`charts/${stringAt(dependency, 'name')}`));
    }
  }

  /** Any text in a kustomization that is the path of something may be read, whichever field holds it. */
  #addKustomization(directory: string): void {
    const name = this.#kustomizationIn(directory);
    if (!name || !this.#isNew('kustomization', directory)) return;
    this.add(directory);
    const kustomization = this.#yamlAt(name);
    for (const text of stringsIn(kustomization)) {
      // A generator names a file as `key=path`.
      for (const path of new Set([text, text.replace(/^[^=]*=/, '')])) {
        if (path && !path.startsWith('/')) this.#addNamed(pathFrom(directory, path));
      }
    }
    const parts = ['resources', 'bases', 'components'].flatMap((field) => stringsIn(listAt(kustomization, field)));
    const lacking = parts.filter((part) => !this.#has(this.#follow(pathFrom(directory, part))));
    this.isPartial ||= lacking.length > 0;
    this.fetches ||=
      lacking.some((part) => REMOTE_BASE.test(part)) ||
      listAt(kustomization, 'helmCharts').some((chart) => stringAt(chart, 'repo'));
  }

  /** The template of a set that cannot be expanded names components by a pattern. */
  #addComponents(pattern: string): void {
    const glob = pattern.includes('*') && compileGlob(pattern);
    for (const path of glob ? this.#tree.directories.filter((one) => glob.test(one)) : [pattern]) this.#addNamed(path);
  }

  #addNamed(path: string): void {
    this.add(path);
    this.#addKustomization(this.#follow(path));
  }

  #kustomizationIn(directory: string): string | undefined {
    return KUSTOMIZATIONS.map((name) => posix.join(directory, name)).find((path) => this.#has(path));
  }

  /** The path with its links resolved. They are inputs themselves. */
  #follow(path: string, hops = 0): string {
    const segments = path.split('/');
    for (let length = 1; length <= segments.length && hops < 40; length++) {
      const start = segments.slice(0, length).join('/');
      const type = this.#tree.files.get(start)?.type;
      if (type === 'link' || type === 'submodule') this.files.add(start);
      if (type !== 'link') continue;
      const target = posix.join(posix.dirname(start), this.#tree.bytesOf(start).toString(), ...segments.slice(length));
      return this.#follow(pathFrom('.', target), hops + 1);
    }
    return path;
  }

  #yamlAt(path: string): unknown {
    try {
      return loadAll(this.#tree.bytesOf(this.#follow(path)).toString(), null, {
        schema: FAILSAFE_SCHEMA,
        json: true,
      })[0];
    } catch {
      this.isPartial = true;
      return undefined;
    }
  }

  #has(path: string): boolean {
    return this.#tree.filesAt(path).length > 0;
  }

  #isNew(role: string, path: string): boolean {
    return this.#seen.size < this.#seen.add(`${role} ${path}`).size;
  }
}

/** Aliases can make a small document repeat its parts without end, so each is visited once. */
function stringsIn(value: unknown, seen = new Set<unknown>()): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null || seen.has(value)) return [];
  seen.add(value);
  return Object.values(value).flatMap((inner) => stringsIn(inner, seen));
}
