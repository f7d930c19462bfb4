import type { RenderedObject } from '../../plugin/objects.ts';
import { problemOf, Refusal, type Problem } from '../../plugin/problems.ts';
import type { Render } from '../../plugin/render.ts';
import type { Program } from '../../plugin/sources/program.ts';
import type { Tree } from '../repository/tree.ts';
import type { Contents } from './contents.ts';

export const IN_CLUSTER = 'in-cluster';

/** An Application, an ApplicationSet, or a path on the command line: something that yields manifests. */
export interface Unit {
  kind: 'Application' | 'ApplicationSet' | 'path';
  /** The same on both sides. */
  key: string;
  name?: string;
  /** Where its manifests go. */
  cluster: string;
  namespace?: string;
  /** Its manifest, and what that came from. A path has neither. */
  declaration?: RenderedObject;
  parent?: Unit;
  sources: Source[];
}

export interface Source {
  /** Equal on both sides only if the source gives the same manifests on both. */
  fingerprint: string;
  /** Its directory or its chart, and its `targetRevision`. */
  path?: string;
  revision?: string;
  /** The files that it reads. */
  inputs: () => Inputs[];
  contents: Contents;
  /** Its render fetches a dependency or a base. */
  fetches?: boolean;
  /** What is merged already is not held to what AWS would refuse, so that the fix can be compared with it. */
  read: (isMerged: boolean) => Promise<Reading>;
  /** Of an ApplicationSet: a digest of all that Git says of the Applications that it generates. */
  recipe?: string;
}

export interface Inputs {
  tree: Tree;
  /** They are files of this repository, at whatever revision. */
  isHere: boolean;
  files: readonly string[];
}

export interface Reading {
  objects: RenderedObject[];
  problems: Problem[];
  programs?: Program[];
  /**
   * Argo CD fails too on a source that is `invalid`, or whose directory, chart or values file is `absent`. One that is
   * `unavailable` is out of the preview's reach only.
   */
  failure?: 'invalid' | 'absent' | 'unavailable';
}

/** What Argo CD can fetch or run, and the preview cannot. */
export class Unavailable extends Refusal {}

export function failedReading(error: unknown): Reading {
  return {
    objects: [],
    problems: [problemOf(error)],
    failure: error instanceof Unavailable ? 'unavailable' : 'invalid',
  };
}

export function readingOf(result: Render, isAbsent: () => boolean): Reading {
  const { problems } = result;
  if (result.ok) return { objects: [...result.objects, ...result.tests], problems, programs: result.programs };
  return { objects: [], problems, failure: isAbsent() ? 'absent' : 'invalid' };
}

export function titleOfUnit({ kind, name }: Unit): string {
  return kind === 'path' ? 'The directory' : `${kind} ${name}`;
}

export function isDeclaration({ group, kind }: RenderedObject): boolean {
  return group === 'argoproj.io' && (kind === 'Application' || kind === 'ApplicationSet');
}

export function* lineOf(unit: Unit | undefined): Generator<Unit> {
  for (let ancestor = unit; ancestor; ancestor = ancestor.parent) yield ancestor;
}

export function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}
