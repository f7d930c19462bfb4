import { posix } from 'node:path';
import { compact, isFields, type Fields } from '../../../core/values.ts';
import { problemOf, Refusal } from '../../../plugin/problems.ts';
import { compileGlob } from '../../../plugin/sources/glob.ts';
import { decode } from '../../../plugin/sources/text.ts';
import { listAt, stringAt } from '../../../plugin/values.ts';
import { readValue, splitDocuments } from '../../../plugin/yaml/documents.ts';
import type { Tree } from '../../repository/tree.ts';
import { flattened, merged } from './parameters.ts';

/** The directories or files that a Git generator finds. */
export function pathsFor(generator: Fields, tree: Tree): string[] {
  const directories = listAt(generator, 'directories');
  const items = directories.length > 0 ? directories : listAt(generator, 'files');
  if (items.length === 0) throw new Refusal('a Git generator needs directories or files');
  const matchers = (exclude: boolean): ((path: string) => boolean)[] =>
    items
      .filter((item) => isFields(item) && (item.exclude === true) === exclude)
      .map((item) => (directories.length > 0 ? directoryMatcher : fileMatcher)(stringAt(item, 'path') ?? ''));
  const [included, excluded] = [matchers(false), matchers(true)];
  const all = directories.length > 0 ? tree.directories.filter((path) => !/(^|\/)\./.test(path)) : tree.filesAt('.');
  return all.filter((path) => included.some((test) => test(path)) && !excluded.some((test) => test(path))).sort();
}

/** Here `*` stays within one directory. */
function directoryMatcher(pattern: string): (path: string) => boolean {
  const parts = pattern.split('/').map((part) => compileGlob(part));
  return (path) => {
    const segments = path.split('/');
    return segments.length === parts.length && segments.every((segment, index) => parts[index]?.test(segment));
  };
}

/** Argo CD asks `git ls-files`, where `*` also matches `/`. */
function fileMatcher(pattern: string): (path: string) => boolean {
  const normal = posix.normalize(pattern).replace(/\/$/, '');
  const glob = compileGlob(normal);
  return (path) => glob.test(path) || path.startsWith(`${normal}/`);
}

/** The parameters for one directory, or for each entry of one file. */
export function parametersAt(path: string, tree: Tree, generator: Fields, isGo: boolean): Fields[] {
  const isFile = tree.files.has(path);
  const directory = isFile ? posix.dirname(path) : path;
  const names = compact({
    basename: posix.basename(directory),
    basenameNormalized: normalized(posix.basename(directory)),
    filename: isFile ? posix.basename(path) : undefined,
    filenameNormalized: isFile ? normalized(posix.basename(path)) : undefined,
  });
  const segments = directory.split('/');
  const prefix = stringAt(generator, 'pathParamPrefix');
  const entries = isFile ? entriesOf(path, tree) : [{}];
  if (isGo) {
    const place = { path: { path: directory, segments, ...names } };
    return entries.map((entry) => ({ ...entry, ...(prefix ? { [prefix]: place } : place) }));
  }
  const name = prefix ? `${prefix}.path` : 'path';
  const indexed = Object.fromEntries(segments.map((segment, index) => [`${name}[${index}]`, segment]));
  return entries.map((entry) => merged({ [name]: directory, ...flattened(names, name), ...indexed }, flattened(entry)));
}

function entriesOf(path: string, tree: Tree): Fields[] {
  try {
    const [first] = splitDocuments(decode(tree.bytesOf(path)));
    const value = (first && readValue(first.text)) ?? {};
    const entries: unknown[] = Array.isArray(value) ? value : [value];
    if (entries.every(isFields)) return entries;
    throw new Refusal('must hold a mapping, or a list of mappings');
  } catch (error) {
    throw new Refusal(problemOf(error).message, { ...problemOf(error), file: path });
  }
}

function normalized(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^-a-z\d.]/gu, '-')
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, '');
}
