import { afterAll, expect, test } from 'vitest';
import {
  allow,
  and,
  block,
  captcha,
  contains,
  count,
  countGroup,
  enforce,
  group,
  header,
  inOrder,
  is,
  label,
  managed,
  not,
  overriding,
  rate,
  site,
  sqli,
  startsWith,
} from '../../test/sandbox/firewall.ts';
import { messageOf, previewOf, risksOf } from '../../test/sandbox/previewing.ts';
import { temporaryDirectory } from '../../test/sandbox/process.ts';
import { COMMON_RULES, endedBy, groupEntry, jsonLines, logRecord, match, wafArn } from '../../test/sandbox/waf-logs.ts';
import { geo, ruleGroup, webAcl } from '../../test/sandbox/waf.ts';
import { formatMarkdown } from '../format/markdown.ts';
import { formatText } from '../format/text.ts';

const scratch = temporaryDirectory();
afterAll(() => scratch.remove());

const replay = (before, after, records, options = {}) =>
  previewOf([before].flat(), [after].flat(), { wafLogs: [scratch.write('log', jsonLines(records))], ...options });

const admin = block('admin', startsWith('/admin'));
const common = (more = {}) => enforce('common', managed(more));
const counting = common(overriding({ X: 'count' }));
const inCommon = (entry, more = {}) => logRecord({}, { ruleGroupList: [groupEntry(COMMON_RULES, entry)], ...more });
const countedX = inCommon({ nonTerminatingMatchingRules: [match('X', 'COUNT', 'BLOCK')] });
const blockedByX = inCommon({ terminatingRule: match('X', 'BLOCK') }, endedBy('common'));
const counted = (name, request = { args: 'a' }) => logRecord(request, { nonTerminatingMatchingRules: [match(name)] });
const BOTS = 'awswaf:managed:aws:core-rule-set:BadBots_Header';
const shared = (action) => ruleGroup('shared', inOrder(action('sql', sqli())));
const usesShared = site(enforce('g', group('shared')));
const BODY = contains('x', { body: {} });
const sample = (Action, more = {}) => ({ Request: { URI: '/admin', Method: 'GET', Headers: [] }, Action, ...more });

test.each([
  ['a managed rule loses its override', site(counting), site(common()), countedX, 'newlyBlocked common/X'],
  [
    'or its exclusion',
    site(common({ excludedRules: [{ name: 'X' }] })),
    site(common()),
    inCommon({ excludedRules: [{ ruleId: 'X' }] }),
    'newlyBlocked common/X',
  ],
  ['which did not match', site(counting), site(common()), inCommon({}), 'unchanged'],
  [
    'a whole group is enforced',
    site(countGroup('common', managed())),
    site(common()),
    inCommon({ terminatingRule: match('X', 'BLOCK') }, { nonTerminatingMatchingRules: [match('common')] }),
    'newlyBlocked common/X',
  ],
  ['in another version', site(counting), site(common({ version: 'Version_2.0' })), countedX, 'unknown common'],
  ['a group is new', site(), site(common()), logRecord(), 'unknown common'],
  ['a managed rule is lifted, and later ones never ran', site(common()), site(counting), blockedByX, 'unknown common'],
  [
    'a scope-down leaves the request out',
    site(common()),
    site(common({ scopeDownStatement: geo('NO') })),
    blockedByX,
    'newlyAllowed common/X',
  ],
  [
    'a scope-down goes',
    site(common({ scopeDownStatement: geo('NO') })),
    site(common()),
    inCommon({}),
    'unknown common',
  ],
  [
    'a counted rate rule blocks under a new name',
    site(count('r', rate(100))),
    site(block('s', rate(100))),
    counted('r'),
    'newlyBlocked s',
  ],
  ['with another limit', site(count('r', rate(100))), site(block('r', rate(200))), counted('r'), 'unknown r'],
  [
    'a counted statement gains an exception',
    site(count('s', sqli())),
    site(block('s', and(sqli(), not(is('/x'))))),
    counted('s'),
    'newlyBlocked s',
  ],
  [
    'a rule of our group blocks',
    [usesShared, shared(count)],
    [usesShared, shared(block)],
    logRecord(
      { args: 'a' },
      { ruleGroupList: [groupEntry(wafArn('rulegroup', 'shared'), { nonTerminatingMatchingRules: [match('sql')] })] },
    ),
    'newlyBlocked g/sql',
  ],
  [
    'a new rule reads a managed label',
    site(counting),
    site(counting, block('bots', label(BOTS))),
    { ...countedX, labels: [{ name: BOTS }] },
    'newlyBlocked bots',
  ],
  ['which is not listed', site(counting), site(counting, block('bots', label(BOTS))), countedX, 'unchanged'],
  [
    'our own labels are computed anew',
    site(count('tag', is('/'), 'x')),
    site(count('tag', is('/y'), 'x'), block('b', label('x'))),
    logRecord({}, { labels: [{ name: 'awswaf:111122223333:webacl:site:x' }] }),
    'unchanged',
  ],
  ['a block is lifted', site(admin), site(), logRecord({ uri: '/admin' }, endedBy('admin')), 'newlyAllowed admin'],
  [
    'ahead of a group that never ran',
    site(admin, common()),
    site(common()),
    logRecord({ uri: '/admin' }, endedBy('admin')),
    'unknown common',
  ],
  [
    'an allow goes',
    site(allow('in', geo('SE')), admin),
    site(admin),
    logRecord({ uri: '/admin' }, endedBy('in', 'ALLOW')),
    'newlyBlocked admin',
  ],
  ['a new rule reads the body', site(), site(block('b', BODY)), logRecord(), 'unknown b'],
  [
    'an old one did not match it',
    site(block('b', BODY)),
    site(block('b', BODY), admin),
    logRecord({ uri: '/admin' }),
    'newlyBlocked admin',
  ],
  [
    'a new rule reads a redacted header',
    site(),
    site(block('b', is('x', header('key')))),
    logRecord({ headers: [{ name: 'Key', value: 'REDACTED' }] }),
    'unknown b',
  ],
  ['a CAPTCHA meets no token', site(), site(captcha('c', is('/'))), logRecord(), 'newlyBlocked c'],
  [
    'a block follows one that was solved',
    site(captcha('c', is('/'))),
    site(captcha('c', is('/')), block('b', is('/'))),
    logRecord(
      { headers: [{ name: 'cookie', value: 'aws-waf-token=a' }] },
      { nonTerminatingMatchingRules: [match('c', 'CAPTCHA')] },
    ),
    'newlyBlocked b',
  ],
  ['a sample was allowed', site(common()), site(common(), admin), sample('ALLOW'), 'newlyBlocked admin'],
  [
    'a sample was blocked in a group',
    site(common()),
    site(common(overriding({ X: 'allow' }))),
    sample('BLOCK', { RuleNameWithinRuleGroup: `${COMMON_RULES}#X` }),
    'newlyAllowed common/X',
  ],
  [
    'a sample meets the same unknown rule on both sides',
    site(common()),
    site(common(), block('b', is('/b'))),
    sample('COUNT'),
    'unchanged',
  ],
])('%s', async (...[, before, after, record, expected]) => {
  const [row] = (await replay(before, after, [record])).replays;
  expect(row.rules.map(({ effect, rule }) => `${effect} ${rule}`).join() || 'unchanged').toBe(expected);
  expect(row).toMatchObject({ records: 1, [expected.split(' ')[0]]: 1 });
  expect([1, null]).toContain(row.agreement);
});

test('a field that data protection hashes is unknown', async () => {
  const dataProtectionConfig = {
    dataProtections: [{ action: 'HASH', field: { fieldType: 'SINGLE_HEADER', fieldKeys: ['Host'] } }],
  };
  const [before, after] = [[], [block('b', is('a', header('host')))]].map((rules) =>
    webAcl('site', { rules, dataProtectionConfig }),
  );
  expect((await replay(before, after, [logRecord()])).replays).toMatchObject([{ unknown: 1 }]);
});

test('it counts by rule, and --fail-on raises what is newly blocked', async () => {
  const records = ['/', '/admin/a', '/admin/b', '/admin/b'].map((uri) => logRecord({ uri }));
  const stranger = logRecord({}, { webaclId: wafArn('webacl', 'theirs') });
  const report = await replay(site(), site(admin), [...records, stranger, {}], { failOn: ['waf-newly-blocked'] });
  expect(report.replays).toMatchObject([
    { webACL: 'site', records: 4, newlyBlocked: 3, newlyAllowed: 0, unchanged: 1, unknown: 0, agreement: 1 },
  ]);
  expect(report.replays[0].rules).toEqual([
    {
      effect: 'newlyBlocked',
      rule: 'admin',
      action: 'block',
      records: 3,
      requests: [
        { method: 'GET', path: '/admin/b', records: 2 },
        { method: 'GET', path: '/admin/a', records: 1 },
      ],
      countries: [{ country: 'SE', records: 3 }],
    },
  ]);
  expect(risksOf(report)).toEqual(['error waf-newly-blocked', 'warning waf-logs-skipped']);
  expect(messageOf(report, 'waf-logs-skipped')).toMatch(/1 record that cannot be read.*log:6\.\n.*theirs \(1\)/);
});

test('it warns when the base disagrees with the log', async () => {
  const report = await replay(site(admin), site(admin), [logRecord(), logRecord({ uri: '/admin' })]);
  expect(report.replays[0].agreement).toBe(0.5);
  expect(messageOf(report, 'waf-logs-disagree')).toContain('only 50%');
});

test('it warns when the log never lists a group that changes, as it may be older than the group', async () => {
  const report = await replay(site(counting), site(common()), [logRecord()]);
  expect(messageOf(report, 'waf-logs-disagree')).toContain('has the rule "common", whose group no record lists');
  expect(risksOf(await replay(site(counting), site(common()), [logRecord(), inCommon({})]))).toEqual([]);
});

test('logs with no record that fits, and a missing file, are errors', async () => {
  expect(risksOf(await replay(webAcl('other'), webAcl('other'), [logRecord()]))).toEqual(['error waf-logs-unusable']);
  expect(messageOf(await replay(site(), site(), [], { wafLogs: ['nowhere'] }), 'waf-logs-unusable')).toContain(
    'nowhere',
  );
});

test('no format shows a secret, and hostile text stays text', async () => {
  const request = {
    uri: '/a/s3cr3t9f8e7d6c/\x1b[2J/|`<img>[x](y)\n# b?secret',
    args: 'key=secret',
    headers: [{ name: 'Cookie', value: 'id=secret' }],
    httpMethod: 'secret',
    country: 'secret',
  };
  const records = [
    logRecord(request, { ruleGroupList: [groupEntry(COMMON_RULES, { terminatingRule: match('a secret', 'BLOCK') })] }),
    logRecord({}, { webaclId: 'a secret' }),
  ];
  const report = await replay(site(countGroup('common', managed())), site(common()), records);
  const [markdown, text] = [formatMarkdown(report), formatText(report, false)];
  for (const output of [markdown, text, JSON.stringify(report)])
    expect(output).not.toMatch(/secret|s3cr3t|192\.0\.2\.9/);
  expect(text).toContain('* /a/*/\\u001b[2J/|`<img>[x](y)\\u000a');
  expect(markdown).toContain('``* /a/*/\\u001b[2J/\\|`<img>[x](y)\\u000a``');
});
