import { annotate, annotationOf } from './annotations.ts';
import type { RenderedObject } from './objects.ts';
import { formatProblem, type Problem } from './problems.ts';

/** Outside `ackord/`, where a controller that does not know the key would refuse the object. */
export const WARNINGS = 'render.ackord/warnings';

const MOST_WARNINGS = 10;
const MOST_CHARACTERS = 500;

/**
 * Argo CD shows nothing of a successful render's stderr, so each warning goes into an annotation of its object, which
 * health.lua repeats. One that concerns no object, such as a skipped file, goes to the first object of ours.
 */
export function annotateWarnings(objects: readonly RenderedObject[], warnings: readonly Problem[]): void {
  if (warnings.length === 0) return;
  const byTitle = new Map(objects.map((object) => [`${object.namespace}/${object.kind} ${object.name}`, object]));
  const first = objects.find(({ managed }) => managed);
  for (const warning of warnings) {
    const subject = byTitle.get(`${warning.namespace}/${warning.object}`);
    const manifest = (subject ?? first)?.manifest;
    if (!manifest) continue;
    // The input may be an earlier render's output, which has some of these lines already.
    const lines = new Set(annotationOf(manifest, WARNINGS)?.split('\n'));
    if (lines.size < MOST_WARNINGS) lines.add(lineOf(warning, subject !== undefined));
    annotate(manifest, WARNINGS, [...lines].join('\n'));
  }
}

/** With no line number, or an edit further up in the file would put the object out of sync. */
function lineOf(warning: Problem, isOnItsObject: boolean): string {
  const text = formatProblem({ ...warning, line: undefined, ...(isOnItsObject && { file: '', object: '' }) });
  return Array.from(text.replaceAll('\n    ', '; ')).slice(0, MOST_CHARACTERS).join('');
}
