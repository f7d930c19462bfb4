import { printable } from '../core/printable.ts';

/** Where something was written. Helm and Kustomize rewrite their input, so what they print has no line. */
export interface Origin {
  file: string;
  line?: number;
}

export interface Problem extends Partial<Origin> {
  severity: 'error' | 'warning';
  /** The object concerned, such as `SecurityGroup web`. */
  object?: string;
  /** The object's. It tells objects of one name apart, and is not printed. */
  namespace?: string;
  field?: string;
  message: string;
  fix?: string;
}

/** A fault that ends the work in hand. `attempt` turns it into a problem, so that other work goes on. */
export class Refusal extends Error {
  readonly problem: Problem;

  constructor(message: string, details: Partial<Problem> = {}) {
    super(message);
    this.problem = { ...details, severity: 'error', message };
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Refusal) return error.problem;
  if (error instanceof Error && 'syscall' in error) return { severity: 'error', message: error.message };
  throw error;
}

export function attempt<T>(problems: Problem[], work: () => T, context?: Partial<Problem>): T | undefined {
  try {
    return work();
  } catch (error) {
    problems.push({ ...context, ...problemOf(error) });
    return undefined;
  }
}

export function hasErrors(problems: readonly Problem[]): boolean {
  return problems.some((problem) => problem.severity === 'error');
}

/** One problem in the `file:line: severity: ...` form that editors and CI logs link. */
export function formatProblem({ file, line, severity, object, field, message, fix }: Problem): string {
  const place = line === undefined ? file : `${file}:${line}`;
  const heading = [place, severity, object, field].filter(Boolean).join(': ');
  const lines = `${printable(heading)}: ${message}${fix ? `\nfix: ${fix}` : ''}`.split('\n');
  return lines.map(printable).join('\n    ');
}
