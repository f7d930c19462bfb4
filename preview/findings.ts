import { compact } from '../core/values.ts';
import type { Origin, Problem } from '../plugin/problems.ts';
import { CODES, SEVERITY_OF, type Code, type Severity } from './codes.ts';
import type { Finding, Named } from './report.ts';

const SEVERITIES: readonly Severity[] = ['error', 'warning', 'note'];

/** Something in Git that a finding can be about. */
export interface Topic {
  named: Named;
  origin?: Origin;
}

export function titleOf({ kind, namespace, name, cluster }: Named): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}${cluster ? ` in ${cluster}` : ''}`;
}

/** `predicate` completes a sentence that starts with the object's name. */
export function finding(code: Code, topic: Topic, predicate: string, severity: Severity = SEVERITY_OF[code]): Finding {
  return { severity, code, message: `${titleOf(topic.named)} ${predicate}`, object: topic.named, ...topic.origin };
}

export function generalFinding(code: Code, message: string): Finding {
  return { severity: SEVERITY_OF[code], code, message };
}

export function problemFinding(code: Code, { file, line, object, field, message, fix }: Problem): Finding {
  const place = line === undefined ? file : `${file}:${line}`;
  const text = [place, object, field, message].filter(Boolean).join(': ') + (fix ? `. Fix: ${fix}` : '');
  return compact({ ...generalFinding(code, text), file, line });
}

/** Gravest first, with the codes in `failOn` raised to errors. */
export function ranked(findings: readonly Finding[], failOn: readonly Code[]): Finding[] {
  // A rename deletes, and must not slip past a check on deletions.
  const raised = failOn.includes('resource-deleted') ? [...failOn, 'resource-renamed'] : failOn;
  const rank = ({ severity, code }: Finding): number =>
    SEVERITIES.indexOf(severity) * CODES.length + CODES.indexOf(code);
  return findings
    .map((found): Finding => (raised.includes(found.code) ? { ...found, severity: 'error' } : found))
    .sort((a, b) => rank(a) - rank(b));
}
