import { realpathSync, existsSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { asSet } from '../core/values.ts';
import { formatProblem, problemOf } from '../plugin/problems.ts';
import { findRoot } from '../plugin/sources/repository.ts';
import { preventsPreview } from './codes.ts';
import { Forbidden, postComment } from './comment.ts';
import { formatMarkdown } from './format/markdown.ts';
import { formatText } from './format/text.ts';
import type { PreviewOptions } from './options.ts';
import { preview } from './preview.ts';
import { hasChanges, type Report } from './report.ts';

export interface PreviewFlags extends PreviewOptions {
  format: 'text' | 'markdown' | 'json';
  comment?: boolean;
  detailedExitcode?: boolean;
}

/** Runs `ackord preview` and gives its exit code. The report is printed whatever happens. */
export async function runPreview(directory: string | undefined, flags: PreviewFlags): Promise<number> {
  const report = await preview(directory, flags);
  await print(format(report, flags.format));
  const errors = report.findings.filter(({ severity }) => severity === 'error');
  // A log must say why the step failed, also when the report goes to a file.
  if (!process.stdout.isTTY) {
    const told = flags.format === 'text' ? errors.filter(({ code }) => preventsPreview(code)) : errors;
    for (const { code, message } of told) console.error(formatProblem({ severity: 'error', field: code, message }));
  }
  const posted = !flags.comment || (await comment(report, directory ?? '.', flags));
  if (errors.length > 0 || !posted) return 1;
  return flags.detailedExitcode && hasChanges(report) ? 2 : 0;
}

function format(report: Report, name: PreviewFlags['format']): string {
  if (name === 'json') return `${JSON.stringify(report, undefined, 2)}\n`;
  if (name === 'markdown') return formatMarkdown(report);
  const { FORCE_COLOR = '0' } = process.env;
  return formatText(report, FORCE_COLOR !== '0' || (process.stdout.isTTY && process.stdout.hasColors()));
}

function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    // A reader such as `head` may leave early, which changes nothing about the verdict.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EPIPE' ? resolve() : reject(error)));
    process.stdout.write(text, (error) => error ?? resolve());
  });
}

async function comment(report: Report, directory: string, flags: PreviewFlags): Promise<boolean> {
  // Jobs that preview different things on one pull request each keep a comment of their own.
  const path = existsSync(directory) ? relative(findRoot(directory), realpathSync(directory)) : directory;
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
