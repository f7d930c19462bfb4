import { expect, test } from 'vitest';
import { mergeEffects, type Finding, type Report } from '../report.ts';
import { formatAnnotations, formatCodeQuality } from './annotations.ts';

const reportOf = (...findings: Finding[]): Report => ({
  version: 1,
  mode: 'offline',
  base: 'main',
  ...mergeEffects([{ findings }]),
});

const hostile: Finding = {
  severity: 'error',
  code: 'invalid-manifest',
  message: '100%0A\r\n::add-mask::x',
  file: 'a,line=9::b\n.yaml',
  line: 3,
};
const general: Finding = { severity: 'note', code: 'assumed', message: 'Something is assumed.' };

test("a finding is one workflow command, whatever users' text holds", () => {
  expect(formatAnnotations(reportOf(hostile, general), 'infra/').split('\n')).toEqual([
    '::error title=ackord%3A invalid-manifest,file=infra/a%2Cline=9%3A%3Ab\\u000a.yaml,line=3::100%250A\\u000d%0A::add-mask::x',
    '::notice title=ackord%3A assumed::Something is assumed.',
    '',
  ]);
});

test('every finding has a place and a fingerprint of its own in the code quality report', () => {
  const issues = JSON.parse(formatCodeQuality(reportOf(hostile, general), ''));
  expect(issues).toMatchObject([
    { check_name: 'invalid-manifest', severity: 'critical', location: { path: hostile.file, lines: { begin: 3 } } },
    { description: general.message, severity: 'info', location: { path: '.gitlab-ci.yml', lines: { begin: 1 } } },
  ]);
  expect(issues[0].fingerprint).not.toBe(issues[1].fingerprint);
});
