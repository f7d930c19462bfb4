import { expect, test } from 'vitest';
import {
  allow,
  and,
  block,
  captcha,
  closedSite,
  contains,
  count,
  countGroup,
  enforce,
  firewallIn,
  group,
  inOrder,
  is,
  label,
  managed,
  overriding,
  site,
  sqli,
  startsWith,
  verdictOn,
} from '../../../test/sandbox/firewall.ts';
import { geo, rule, ruleGroup, webAcl } from '../../../test/sandbox/waf.ts';
import { matchesInFull } from './labels.ts';

const ALL = startsWith('/');
const DEFAULT = 'allow by the default action';
const verdictOf = (objects, request = {}) => verdictOn(firewallIn(...objects), request);

test("rules run by priority, and a group's in its place, as in AWS's guide", () => {
  const groupOf = (name) => ruleGroup(name, { rules: [rule(`${name}2`, 200, ALL), rule(`${name}1`, 10, ALL)] });
  const rules = [
    rule('B', 5000, group('b')),
    rule('Rule2', 101, ALL),
    rule('A', 100, group('a')),
    rule('Rule1', 0, ALL),
  ];
  const { steps } = firewallIn(webAcl('site', { rules }), groupOf('a'), groupOf('b'));
  expect(steps.map(({ name }) => name)).toEqual(['Rule1', 'A/a1', 'A/a2', 'Rule2', 'B/b1', 'B/b2']);
});

test.each([
  ['count goes on', site(count('a', ALL), block('b', ALL)), {}, 'block by b'],
  ['allow ends the run', closedSite(allow('a', ALL), block('b', ALL)), {}, 'allow by a'],
  ['the default comes last', closedSite(allow('a', is('/x'))), {}, 'block by the default action'],
  ['a CAPTCHA ends a request with no token', site(captcha('a', ALL)), {}, 'captcha by a'],
  ['and counts one with a valid token', site(captcha('a', ALL)), { validToken: true }, DEFAULT],
  ['which only AWS can check', site(captcha('a', ALL)), { headers: { cookie: 'aws-waf-token=x' } }, 'unknown'],
  ['an unknown count does not matter', site(count('a', sqli())), { query: 'a' }, DEFAULT],
  ['nor an unknown block before a sure one', site(enforce('a', managed()), block('b', ALL)), {}, 'block by b'],
  [
    "but another vendor's group may allow",
    site(enforce('a', managed({ vendorName: 'Acme' })), block('b', ALL)),
    {},
    'unknown',
  ],
  ['as may an override', site(enforce('a', managed(overriding({ X: 'allow' }))), block('b', ALL)), {}, 'unknown'],
  ['a scope-down skips its group', site(enforce('a', managed({ scopeDownStatement: is('/x') }))), {}, DEFAULT],
])('%s', (_, acl, request, verdict) => {
  expect(verdictOf([acl], request)).toBe(verdict);
});

const shared = ruleGroup(
  'shared',
  inOrder(block('first', contains('1'), 'one'), block('second', contains('2'), 'two')),
);
const hasTwo = block('reader', label('awswaf:111122223333:rulegroup:shared:two'));

test.each([
  [[enforce('g', group('shared'))], '/12', 'block by g/first'],
  [[enforce('g', group('shared', overriding({ first: 'allow' })))], '/12', 'allow by g/first'],
  [[enforce('g', group('shared', { excludedRules: [{ name: 'first' }] }))], '/12', 'block by g/second'],
  [[enforce('g', group('shared', overriding({ first: 'count', second: 'count' }))), hasTwo], '/12', 'block by reader'],
  [[countGroup('g', group('shared')), hasTwo], '/2', 'block by reader'],
  [[countGroup('g', group('shared')), hasTwo], '/12', DEFAULT],
])('overrides change single rules, and a group that counts stops at its first match: %#', (rules, path, verdict) => {
  expect(verdictOf([site(...rules), shared], { path })).toBe(verdict);
});

test.each([
  ['LABEL', 'header:encoding:utf8', 'header:encoding:utf8', true],
  ['LABEL', 'header:encoding:utf8', 'testNS1:testNS2:header:encoding:utf8', true],
  ['LABEL', 'header:encoding:utf8', 'header:encoding2:utf8', false],
  ['LABEL', 'coding:utf8', 'header:encoding:utf8', false],
  ['LABEL', 'UTF8', 'utf8', false],
  ['LABEL', 'awswaf:111122223333:webacl:site:a:b', 'a:b', true],
  ['LABEL', 'awswaf:111122223333:webacl:site:b', 'a:b', false],
  ['NAMESPACE', 'header:encoding:', 'header:encoding:utf8', true],
  ['NAMESPACE', 'encoding:', 'header:encoding:utf8', true],
  ['NAMESPACE', 'utf8:', 'header:encoding:utf8', false],
])("after AWS's guide, the %s key %s against the label %s is %s", (scope, key, name, matches) => {
  expect(verdictOf([site(count('a', ALL, name), block('b', label(key, scope)))])).toBe(
    matches ? 'block by b' : DEFAULT,
  );
});

test("a managed namespace matches as in AWS's guide", () => {
  const prefix = 'awswaf:managed:aws:managed-rule-set:';
  const labels = ['header:encoding:utf8', 'header:encoding:unicode', 'query:badstring'];
  const key = { scope: 'NAMESPACE', name: `${prefix}header:` } as const;
  expect(labels.map((name) => matchesInFull(key, prefix + name))).toEqual([true, true, false]);
});

const BOTS = 'awswaf:managed:aws:core-rule-set:BadBots_Header';
const SWEDEN = 'awswaf:clientip:geo:country:SE';

test.each([
  ['only later rules see a label', [block('b', label('x')), count('a', ALL, 'x')], DEFAULT],
  ["a bare key misses a group's label", [countGroup('g', group('shared')), block('b', label('one'))], DEFAULT],
  ['an unknown rule adds an unknown label', [count('a', sqli(), 'x'), block('b', label('x'))], 'unknown'],
  ["a managed group's labels are unknown", [countGroup('a', managed()), block('b', label(BOTS))], 'unknown'],
  ['and absent without the group', [block('b', label(BOTS))], DEFAULT],
  ['a geo statement labels what it does not match', [count('a', geo('NO')), block('b', label(SWEDEN))], 'block by b'],
  ['unless it may be skipped', [count('a', and(is('/x'), geo('NO'))), block('b', label(SWEDEN))], 'unknown'],
  [
    'only AWS knows the region',
    [count('a', geo('NO')), block('b', label('awswaf:clientip:geo:region:SE-AB'))],
    'unknown',
  ],
  [
    'but not of another country',
    [count('a', geo('NO')), block('b', label('awswaf:clientip:geo:region:US-OR'))],
    DEFAULT,
  ],
])('%s', (_, rules, verdict) => {
  expect(verdictOf([site(...rules), shared], { path: '/1', query: 'a', country: 'SE' })).toBe(verdict);
});
