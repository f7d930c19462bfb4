import { posix } from 'node:path';
import { groupedBy } from '../../core/values.ts';
import type { Origin } from '../../plugin/problems.ts';
import type { Finding, Named } from '../report.ts';
import type { Tree } from '../repository/tree.ts';
import type { Member, Renders } from './side-render.ts';
import { lineOf, once, type Source } from './unit.ts';

/** Gives the source that declares an object: the head's, or else the base's. */
export function declarerOf({ base, head }: Renders): (named: Named) => Member | undefined {
  const index = once(() => {
    const all = [head, base].flatMap((side) =>
      side.members.flatMap((member) => (side.outcomeOf(member)?.objects ?? []).map((object) => ({ object, member }))),
    );
    return groupedBy(all, ({ object }) => `${object.kind} ${object.namespace} ${object.name}`);
  });
  return ({ kind, namespace, name, cluster }) =>
    index()
      .get(`${kind} ${namespace} ${name}`)
      ?.find(({ member }) => cluster === undefined || member.unit.cluster === cluster)?.member;
}

/**
 * Puts each finding on a line that the reviewer can see. What Helm or Kustomize prints has no lines, and the lines of
 * a tag are not those of the change, so such a finding goes to the edit that brings it about.
 */
export function withPlaces(findings: readonly Finding[], renders: Renders): Finding[] {
  const declarer = declarerOf(renders);
  const editsOf = editFinder(renders.base.side.tree, renders.head.side.tree);
  return findings.map((found) => {
    const member = found.object && declarer(found.object);
    if (!member || !found.object) return found;
    const { source, unit } = member;
    const isInSight = unit.kind === 'path' || source.inputs().every(({ tree }) => tree === renders.head.side.tree);
    if (found.line !== undefined && isInSight) return found;
    const own = editsOf(source);
    const inherited = [...lineOf(unit.parent)].flatMap(({ sources }) => sources).map(editsOf);
    const edits = [own, ...inherited].find((some) => some.length > 0) ?? [];
    const clues = edits === own ? [found.object.name] : cluesTo(member);
    return { ...found, ...(placeAmong(edits, clues) ?? (isInSight && found.file ? {} : unit.declaration?.originOf())) };
  });
}

/** What may stand near the line that made or promoted an Application, the most telling first. */
function cluesTo({ source, unit: { name = '' } }: Member): string[] {
  return [name, posix.basename(source.path ?? ''), ...name.split('-').reverse(), source.revision ?? ''].filter(Boolean);
}

interface Edit {
  file: string;
  /** The lines after the change, or before it for a file that is deleted. */
  lines: string[];
  /** The indexes of those that are new, and of the first that differs. */
  edited: number[];
}

function editFinder(base: Tree, head: Tree): (source: Source) => Edit[] {
  const known = new Map<Source, Edit[]>();
  const linesOf = (tree: Tree, file: string): string[] =>
    tree.files.has(file) ? tree.bytesOf(file).toString().split(/\r?\n/) : [];
  const editOf = (file: string): Edit => {
    const [before, after] = [linesOf(base, file), linesOf(head, file)];
    if (after.length === 0) return { file, lines: before, edited: [...before.keys()] };
    const old = new Set(before);
    const firstDifference = after.findIndex((line, index) => line !== before[index]);
    return {
      file,
      lines: after,
      edited: [...after.keys()].filter((index) => index === firstDifference || !old.has(after[index] ?? '')),
    };
  };
  return (source) => {
    const files = (): readonly string[] =>
      source.inputs().flatMap(({ tree, files: own }) => (tree === base || tree === head ? own : []));
    const edits =
      known.get(source) ??
      files()
        .filter((file) => base.idOf(file) !== head.idOf(file))
        .map(editOf);
    known.set(source, edits);
    return edits;
  };
}

/** The first edited line from where the best clue stands as a value. */
function placeAmong(edits: Edit[], clues: string[]): Origin | undefined {
  for (const clue of clues) {
    const pattern = new RegExp(`: *["']?${clue.replace(/\W/g, '\\$&')}(?![\\w.-])`);
    for (const { file, lines, edited } of edits) {
      const start = lines.findIndex((line) => pattern.test(line));
      if (start >= 0) return { file, line: (edited.find((index) => index >= start) ?? edited.at(-1) ?? start) + 1 };
    }
  }
  const [first] = edits;
  return first && { file: first.file, line: (first.edited[0] ?? 0) + 1 };
}
