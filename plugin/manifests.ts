import { isFields, type Fields, type Path } from '../core/values.ts';
import { problemOf, Refusal, type Origin, type Problem } from './problems.ts';
import type { NameHistory } from './sources/name-history.ts';
import type { Program } from './sources/program.ts';
import { stringAt } from './values.ts';
import { readDocument, splitDocuments, type Chunk, type Document } from './yaml/documents.ts';
import { LimitRefusal, type AliasBudget } from './yaml/expand.ts';

export interface SourceFile {
  /** The path to show in messages. */
  name: string;
  text: string;
  /**
   * `found` in a directory, where a YAML file may be something other than manifests; `given` as manifests; or
   * `generated` by a program, so that its lines are not the author's.
   */
  role: 'found' | 'given' | 'generated';
  /** The programs that generated it. */
  programs?: Program[];
  /** Asks Kustomize what it did to the objects' names. */
  readNameHistories?: () => Promise<NameHistory[]>;
}

/** One Kubernetes object as it was read. */
export interface Manifest {
  value: Fields;
  /** It is the output of Helm or Kustomize. */
  generated: boolean;
  originOf: (path?: Path) => Origin;
  /** The text of the unquoted boolean or number at `path`, if one is there. */
  textAt: (path: Path) => string | undefined;
}

export interface Reading {
  budget: AliasBudget;
  problems: Problem[];
  isOurs: (object: Fields) => boolean;
}

export function readManifests(file: SourceFile, reading: Reading): Manifest[] {
  const manifests: Manifest[] = [];
  if (file.role === 'found' && !isWellFormed(file, reading.problems)) return manifests;
  for (const chunk of splitDocuments(file.text)) {
    try {
      for (const manifest of readChunk(file, chunk, reading)) manifests.push(manifest);
    } catch (error) {
      const problem = problemOf(error);
      const origin = originIn(file, problem.line ?? chunk.line);
      if (manifests.length === 0 && !(error instanceof LimitRefusal) && isOtherYaml(file)) {
        reading.problems.push({ severity: 'warning', file: file.name, message: `ignored: ${problem.message}` });
        return [];
      }
      reading.problems.push({ ...problem, line: undefined, ...origin });
      if (error instanceof LimitRefusal) break;
    }
  }
  return manifests;
}

/** The YAML parser reads JSON too, but would take a comment or a stray word in it for part of a value. */
function isWellFormed({ name, text }: SourceFile, problems: Problem[]): boolean {
  try {
    if (name.endsWith('.json')) JSON.parse(text);
    else if (text.trim() === '') problems.push({ severity: 'warning', file: name, message: 'is empty' });
    return true;
  } catch (error) {
    const { message } = error as SyntaxError;
    const position = /at position (\d+)/.exec(message)?.[1];
    const line = position ? text.slice(0, Number(position)).split('\n').length : undefined;
    const fix = 'a .json file holds one object, with no comments';
    problems.push({ severity: 'error', file: name, line, message: `not valid JSON: ${message}`, fix });
    return false;
  }
}

/**
 * Argo CD ignores a YAML file that does not start with an object, unless it looks like a manifest. One that names an
 * ACK group is not ignored either: a slip in its first lines would otherwise prune what it declares.
 */
function isOtherYaml({ name, text, role }: SourceFile): boolean {
  if (role !== 'found' || name.endsWith('.json') || /services\.k8s\.aws\/v1alpha1/.test(text)) return false;
  return !['apiVersion:', 'kind:', 'metadata:'].every((word) => text.includes(word));
}

function originIn(file: SourceFile, line: number): Origin {
  return file.role === 'generated' ? { file: file.name } : { file: file.name, line };
}

function readChunk(file: SourceFile, chunk: Chunk, { budget, problems, isOurs }: Reading): Manifest[] {
  const document = readDocument(chunk, { budget, isOurs });
  const manifests = objectsIn(document).map(({ value, at }): Manifest => {
    if (!isFields(value) || stringAt(value, 'kind') === undefined) throw notAnObject(value, document.lineAt(at));
    return {
      value,
      generated: file.role === 'generated',
      originOf: (path = []) =>
        file.role === 'generated' ? originIn(file, 0) : originIn(file, document.lineAt([...at, ...path])),
      textAt: (path) => document.textAt([...at, ...path]),
    };
  });
  for (const { line, message, fix } of document.oddities) {
    const severity = manifests.some(({ value }) => isOurs(value)) ? 'error' : 'warning';
    problems.push({ severity, ...originIn(file, line), message, fix });
  }
  return manifests;
}

/** Argo CD takes anything with an `items` list for a List, and flattens it one level. */
function objectsIn({ value }: Document): { value: unknown; at: Path }[] {
  if (value === null || value === undefined) return [];
  if (!isFields(value) || stringAt(value, 'kind') === undefined) return [{ value, at: [] }];
  if (Array.isArray(value.items)) return value.items.map((item, index) => ({ value: item, at: ['items', index] }));
  return value.items === null && !('spec' in value || 'status' in value) ? [] : [{ value, at: [] }];
}

function notAnObject(value: unknown, line: number): Refusal {
  if (Array.isArray(value)) {
    return new Refusal('a list is not a Kubernetes object', { line, fix: 'separate objects with ---, or use a List' });
  }
  const fix = 'give it apiVersion, kind and metadata, or leave the file out with the exclude parameter';
  return new Refusal('not a Kubernetes object: it has no kind', { line, fix });
}
