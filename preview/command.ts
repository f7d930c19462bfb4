import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { asSet } from '../core/values.ts';
import { attempt, formatProblem, problemOf, type Problem } from '../plugin/problems.ts';
import { findRoot } from '../plugin/sources/repository.ts';
import { preventsPreview } from './codes.ts';
import { Forbidden, postComment } from './comment.ts';
import { formatAnnotations, formatCodeQuality, withoutCommands } from './format/annotations.ts';
import { formatMarkdown } from './format/markdown.ts';
import { formatText } from './format/text.ts';
import type { PreviewOptions } from './options.ts';
import { preview } from './preview.ts';
import { print, printProblems } from './print.ts';
import { hasChanges, type Report } from './report.ts';

export interface PreviewFlags extends PreviewOptions {
  format: 'text' | 'markdown' | 'json';
  comment?: boolean;
  githubAnnotations?: boolean;
  codeQuality?: string;
  detailedExitcode?: boolean;
}

/** Runs `ackord preview` and gives its exit code. The report is printed whatever happens. */
export async function runPreview(directory: string | undefined, flags: PreviewFlags): Promise<number> {
  const report = await preview(directory, flags);
  await print(withoutCommands(format(report, flags.format)));
  const errors = report.findings.filter(({ severity }) => severity === 'error');
  // A log must say why the step failed, also when the report goes to a file.
  if (!process.stdout.isTTY) {
    const told = flags.format === 'text' ? errors.filter(({ code }) => preventsPreview(code)) : errors;
    for (const { code, message } of told)
      console.error(withoutCommands(formatProblem({ severity: 'error', field: code, message })));
  }
  const path = pathInCheckout(directory ?? '.');
  // With --app, files are named from the directory, and a forge names them from the top of the checkout.
  const top = flags.app && directory !== undefined && path ? `${path}/` : '';
  if (flags.githubAnnotations) process.stderr.write(formatAnnotations(report, top));
  const { codeQuality } = flags;
  const unwritten: Problem[] = [];
  if (codeQuality) attempt(unwritten, () => writeFileSync(codeQuality, formatCodeQuality(report, top)));
  printProblems(unwritten);
  const posted = !flags.comment || (await comment(report, path, flags));
  if (errors.length + unwritten.length > 0 || !posted) return 1;
  return flags.detailedExitcode && hasChanges(report) ? 2 : 0;
}

function format(report: Report, name: PreviewFlags['format']): string {
  if (name === 'json') return `${JSON.stringify(report, undefined, 2)}\n`;
  if (name === 'markdown') return formatMarkdown(report);
  const { FORCE_COLOR = '0' } = process.env;
  return formatText(report, FORCE_COLOR !== '0' || (process.stdout.isTTY && process.stdout.hasColors()));
}

function pathInCheckout(directory: string): string {
  return existsSync(directory) ? relative(findRoot(directory), realpathSync(directory)) : directory;
}

async function comment(report: Report, path: string, flags: PreviewFlags): Promise<boolean> {
  // Jobs that preview different things on one pull request each keep a comment of their own.
  // A glob gives other files once the pull request adds an Application, but the same directories.
  const apps = flags.app && flags.app.length > 1 ? asSet(flags.app.map((file) => dirname(file))) : flags.app;
  const key = [path, report.mode, flags.appName, flags.namespace, flags.param, flags.clusterId, apps];
  try {
    await postComment(formatMarkdown(report), key, process.env);
    return true;
  } catch (error) {
    const severity = error instanceof Forbidden ? 'warning' : 'error';
    console.error(formatProblem({ ...problemOf(error), severity, field: 'no comment was posted' }));
    return severity === 'warning';
  }
}
