import { formatProblem, type Problem } from '../plugin/problems.ts';

export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    // A reader such as `head` may leave early, which changes nothing about the verdict.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EPIPE' ? resolve() : reject(error)));
    process.stdout.write(text, (error) => error ?? resolve());
  });
}

export function printProblems(problems: readonly Problem[]): void {
  for (const problem of problems) console.error(formatProblem(problem));
}
