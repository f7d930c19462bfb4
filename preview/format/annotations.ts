import { digest } from '../../core/values.ts';
import { printable } from '../../core/printable.ts';
import type { Severity } from '../codes.ts';
import type { Finding, Report } from '../report.ts';
import { acrossEnvironments } from './environments.ts';

const ON_GITHUB: Record<Severity, string> = { error: 'error', warning: 'warning', note: 'notice' };
const ON_GITLAB: Record<Severity, string> = { error: 'critical', warning: 'major', note: 'info' };

/** Workflow commands, which GitHub shows on the lines of a pull request. `top` leads from the checkout to the files. */
export function formatAnnotations(report: Report, top: string): string {
  const escaped = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);
  const lines = acrossEnvironments(report).findings.map(({ severity, code, message, file, line }) => {
    const properties = Object.entries({ title: `ackord: ${code}`, file: file && top + file, line })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${escaped(printable(String(value)), /[%:,]/g)}`);
    return `::${ON_GITHUB[severity]} ${properties.join(',')}::${message
      .split('\n')
      .map((part) => escaped(printable(part), /%/g))
      .join('%0A')}\n`;
  });
  return lines.join('');
}

/** GitHub runs the workflow commands that it finds in a log, and users' text must not make one. */
export function withoutCommands(text: string): string {
  return text.replace(/^([ \t]*)::/gm, '$1\\u003a:').replaceAll('##[', '##\\u005b');
}

/** GitLab's code quality report. It needs a file for every finding, and tells them apart by fingerprint. */
export function formatCodeQuality(report: Report, top: string): string {
  const issueOf = ({ severity, code, message, file, line = 1 }: Finding): object => ({
    check_name: code,
    description: message,
    fingerprint: digest([code, message, file]),
    severity: ON_GITLAB[severity],
    location: { path: file ? top + file : '.gitlab-ci.yml', lines: { begin: line } },
  });
  return `${JSON.stringify(acrossEnvironments(report).findings.map(issueOf), undefined, 2)}\n`;
}
