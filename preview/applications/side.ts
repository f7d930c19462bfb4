import type { Fields } from '../../core/values.ts';
import type { KnownFiles } from '../../plugin/known-files.ts';
import type { Repositories } from '../repository/repositories.ts';
import type { Tree } from '../repository/tree.ts';
import type { FilledTemplates } from './sets/templates.ts';
import type { Reading, Unit } from './unit.ts';

/** The repository at one moment: the base, the head, or a commit before the base. */
export interface Side extends Shared {
  tree: Tree;
  /** It is not the head. */
  isMerged: boolean;
  /** The Applications that ApplicationSets have generated, for those that Git alone does not decide. */
  generated: () => Promise<{ applications: Fields[]; from: 'file' | 'cluster' }>;
  /** For the head: the units of the base, by key. */
  earlier?: ReadonlyMap<string, Unit>;
}

/** What the sides have in common, so that no work is done twice. */
export interface Shared {
  repositories: Repositories;
  scratch: string;
  /** Each render, under its source's fingerprint. */
  readings: Map<string, Promise<Reading>>;
  /** The keys of units that have turned out to make Applications, although their text does not say so. */
  parents: Set<string>;
  knownFiles: KnownFiles;
  templates: FilledTemplates;
  /** Runs the work when a processor is free. */
  inTurn: <T>(work: () => Promise<T>) => Promise<T>;
}

/** Gives each piece of work to the next of `width` queues. */
export function takingTurns(width: number): Shared['inTurn'] {
  const queues = Array.from({ length: width }, (): Promise<unknown> => Promise.resolve());
  let next = 0;
  return (work) => {
    const index = next++ % width;
    const done = (queues[index] as Promise<unknown>).then(work, work);
    queues[index] = done;
    return done;
  };
}
