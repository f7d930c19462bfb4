import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';
import { cidrs, securityGroup, tcp, vpc } from '../../test/sandbox/manifests.ts';
import { previewOf } from '../../test/sandbox/previewing.ts';
import { mergeEffects, type Report } from '../report.ts';
import { formatMarkdown } from './markdown.ts';
import { formatText } from './text.ts';

const toHtml = (markdown) =>
  micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
const outsideCode = (html) => html.replace(/<code>.*?<\/code>(<!-- -->)?/gs, '');
const tagsIn = (html) => outsideCode(html).match(/<[^>]*>/g);

/** A report with this text in each place that can hold a user's. */
function reportSaying(text: string, times = 1): Report {
  const named = { kind: 'WebACL', namespace: 'shop', name: text };
  const effects = {
    findings: [{ severity: 'error', code: 'wave-stalls', message: text }],
    traffic: [{ ...named, effect: 'opens', direction: 'ingress', ports: 'tcp 22', peer: text, note: text }],
    waf: [{ ...named, rule: text, change: 'added', fields: [{ field: text, after: text }] }],
    entries: [{ ...named, added: [text], removed: [] }],
    changes: [
      {
        ...named,
        action: 'update',
        wave: 0,
        held: [],
        blocks: [],
        calls: [{ operation: 'UpdateWebACL', description: text }],
      },
    ],
  };
  return { version: 1, mode: 'offline', base: text, ...mergeEffects(Array(times).fill(effects)) };
}

const pieces = [
  'a',
  ' ',
  '`',
  '``',
  '|',
  '\\',
  '*',
  '_',
  '~~',
  '\n',
  '\n\n# ',
  '<img src=x>',
  '<!--',
  '</details>',
  '[a](b)',
  '"',
  '(',
  ')',
  '.',
  ':',
  '@team',
  '#1',
  ':tada:',
  'www.example.com',
  'a@example.com',
  '$x$',
  '&amp;',
  '\u001b[2J',
  '\u202e',
];
const hostile = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 8 }).map((parts) => parts.join(''));

test("users' text adds nothing to the Markdown's structure, and can mention or link nothing", () => {
  const plain = tagsIn(toHtml(formatMarkdown(reportSaying('a'))));
  const property = fc.property(hostile, (text) => {
    const html = toHtml(formatMarkdown(reportSaying(text)));
    expect(tagsIn(html)).toEqual(plain);
    expect(outsideCode(html)).not.toMatch(/[@#$]|:\w+:/);
  });
  fc.assert(property, { seed: 1, numRuns: 150, examples: [['a\\|b'], ['`'], ['(@team).']] });
});

test("users' text reads in the Markdown as it was written", () => {
  expect(toHtml(formatMarkdown(reportSaying('a|b `c` <d>')))).toContain('<code>a|b `c` &lt;d&gt;</code>');
});

test("users' text cannot drive a terminal", () => {
  const lines = formatText(reportSaying('a'), false).split('\n').length;
  const property = fc.property(hostile, (text) => {
    const printed = formatText(reportSaying(text), false).split('\n');
    expect(printed).toHaveLength(lines);
    expect(printed.join('')).not.toMatch(/[\p{Cc}\u202e]/u);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['many rows', '😀 row', 3000],
  ['long text', '😀`'.repeat(20_000), 40],
])('Markdown with %s fits a comment, keeps every section and says what it left out', (_, text, times) => {
  const markdown = formatMarkdown(reportSaying(text, times));
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
  for (const part of ['Findings', 'Traffic', 'WAF rules', 'AWS calls', 'more do not fit here'])
    expect(markdown).toContain(part);
  expect(markdown.split('<details>').length).toBe(markdown.split('</details>').length);
});

test('text leads with the verdict, the mode and the risks, and colour changes nothing else', async () => {
  const web = (...ingressRules) => [vpc(), securityGroup('web', { ingressRules })];
  const report = await previewOf(web(), web(tcp(22, cidrs('0.0.0.0/0'))));
  expect(formatText(report, false).split('\n').slice(0, 6)).toEqual([
    'ackord preview: 1 warning',
    '1 to update: 1 AWS call.',
    'Offline: assumes that AWS matches main',
    '',
    'Findings',
    '  warning opened-to-internet: SecurityGroup default/web is opened to the internet: tcp 22 from 0.0.0.0/0.',
  ]);
  expect(formatText(report, true)).toContain('\u001b[33m');
  expect(stripVTControlCharacters(formatText(report, true))).toBe(formatText(report, false));
  expect(formatText(await previewOf(web(), web()), false)).toContain('no effect in AWS');
});
