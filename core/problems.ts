import { closest, distance } from 'fastest-levenshtein';
import { formatPath, type Path } from './values.ts';

/** Something wrong with a manifest. The path starts at the object's root. */
export interface Problem {
  severity: 'error' | 'warning';
  path: Path;
  message: string;
  fix?: string;
}

/** Collects every problem of one object, so that all are reported at once. */
export class Reporter {
  readonly problems: Problem[] = [];

  error(path: Path, message: string, fix?: string): undefined {
    this.problems.push({ severity: 'error', path, message, fix });
  }

  warn(path: Path, message: string, fix?: string): undefined {
    this.problems.push({ severity: 'warning', path, message, fix });
  }

  get errors(): Problem[] {
    return this.problems.filter((problem) => problem.severity === 'error');
  }
}

export function describeProblem({ path, message, fix }: Problem): string {
  return `${formatPath(path)}: ${message}${fix ? `; ${fix}` : ''}`;
}

/** The candidate that `word` is probably a misspelling of. */
export function likelyMeant(word: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0) return undefined;
  const lowered = candidates.map((candidate) => candidate.toLowerCase());
  const nearest = closest(word.toLowerCase(), lowered);
  const isNear = distance(word.toLowerCase(), nearest) <= Math.max(2, word.length / 3);
  const index = isNear ? lowered.indexOf(nearest) : lowered.findIndex((name) => name.startsWith(word.toLowerCase()));
  return candidates[index];
}
