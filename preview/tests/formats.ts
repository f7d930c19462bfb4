import { count } from '../../core/ec2/security-group/tally.ts';
import { groupedBy } from '../../core/values.ts';
import { printable } from '../../core/printable.ts';
import { formatProblem, type Problem } from '../../plugin/problems.ts';
import type { TestResult } from '../../plugin/tests/run.ts';
import { titleOf } from '../findings.ts';

export interface TestRun {
  results: TestResult[];
  problems: Problem[];
}

export const FORMATS = {
  text: formatText,
  json: (run: TestRun): string => `${JSON.stringify({ version: 1, ...run }, undefined, 2)}\n`,
  junit: formatJUnit,
};

function byTest(results: readonly TestResult[]): [string, TestResult[]][] {
  return [...groupedBy(results, (result) => titleOf({ ...result, name: result.test }))];
}

function counted(results: readonly TestResult[], wanted: TestResult['result']): number {
  return results.filter(({ result }) => result === wanted).length;
}

function formatText({ results, problems }: TestRun): string {
  const linesOf = ({ result, name, detail, trace = [], file, line }: TestResult): string[] => {
    if (result === 'pass') return [`  pass     ${name}`];
    const place = line === undefined ? file : `${file}:${line}`;
    const body = [detail, ...trace.map((step) => `  ${step}`)];
    return [`  ${result.toUpperCase().padEnd(8)} ${name} (${place})`, ...body.map((text) => `           ${text}`)];
  };
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const totals = `${counted(results, 'pass')} passed, ${counted(results, 'fail')} failed, ${counted(results, 'unknown')} unknown`;
  const lines = [
    ...byTest(results).flatMap(([title, own]) => [title, ...own.flatMap(linesOf), '']),
    errors > 0 ? `${totals}, ${count(errors, 'error')}` : totals,
  ];
  return `${lines.map(printable).join('\n')}\n`;
}

function escaped(text: string): string {
  return printable(text)
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/[\ufffe\uffff]/g, '?');
}

function element(name: string, attributes: Record<string, string | number | undefined>, content?: string): string {
  const written = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? '' : ` ${key}="${escaped(String(value))}"`,
  );
  return `<${name}${written.join('')}${content ? `>${content}</${name}>` : '/>'}`;
}

/** An unknown is an error there: CI servers take a skipped case for a harmless one. */
function formatJUnit({ results, problems }: TestRun): string {
  const block = (children: string[]): string => `\n${children.join('\n')}\n`;
  const caseOf = (classname: string, { result, name, file, line, detail, trace = [] }: TestResult): string => {
    const steps = [detail, ...trace].map(escaped).join('\n');
    const fault = element(result === 'fail' ? 'failure' : 'error', { type: result, message: detail }, steps);
    return element('testcase', { classname, name, file, line }, result === 'pass' ? undefined : fault);
  };
  const suites = byTest(results).map(([name, own]) => {
    const totals = { tests: own.length, failures: counted(own, 'fail'), errors: counted(own, 'unknown') };
    return element('testsuite', { name, ...totals }, block(own.map((result) => caseOf(name, result))));
  });
  const refusals = problems
    .filter(({ severity }) => severity === 'error')
    .map((problem) => {
      const { file, line, object = 'manifests', message } = problem;
      const fault = element(
        'error',
        { type: 'invalid', message },
        formatProblem(problem).split('\n').map(escaped).join('\n'),
      );
      return element('testcase', { classname: object, name: message, file, line }, fault);
    });
  if (refusals.length > 0) {
    suites.push(
      element(
        'testsuite',
        { name: 'input', tests: refusals.length, failures: 0, errors: refusals.length },
        block(refusals),
      ),
    );
  }
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', { name: 'ackord test' }, block(suites))}\n`;
}
