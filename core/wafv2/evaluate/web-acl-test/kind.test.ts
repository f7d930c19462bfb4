import { expect, test } from 'vitest';
import type { Problem } from '../../../../plugin/problems.ts';
import { renderFiles } from '../../../../plugin/render.ts';
import { inventoryOf } from '../../../../plugin/tests/inventory.ts';
import { readTests } from '../../../../plugin/tests/read.ts';
import { runTests } from '../../../../plugin/tests/run.ts';
import {
  block,
  contains,
  count,
  enforce,
  inOrder,
  is,
  label,
  managed,
  overriding,
  rate,
  site,
  startsWith,
} from '../../../../test/sandbox/firewall.ts';
import { geo, inIpSet, ipSet, webAcl } from '../../../../test/sandbox/waf.ts';
import { webAclTest } from './kind.ts';

const BOTS = 'awswaf:managed:aws:core-rule-set:BadBots_Header';
const acl = site(
  count('tag', startsWith('/a'), 'a'),
  block('admin', startsWith('/admin')),
  block('binary', contains('å', { body: {} })),
  block('abroad', rate(100, { scopeDownStatement: geo('US') })),
  enforce('common', managed(overriding({ Size: 'count' }))),
  block('bots', label(BOTS)),
);

function run(expected, webAcl = acl, ...others) {
  const spec = { webACL: 'site', expect: [{ name: 'it', ...expected }] };
  const objects = [
    webAcl,
    ...others,
    { apiVersion: 'ackord/v1alpha1', kind: 'WebACLTest', metadata: { name: 'test' }, spec },
  ];
  const render = renderFiles(
    objects.map((object) => ({ name: 'a.json', text: JSON.stringify(object), role: 'given' })),
  );
  if (!render.ok) throw new Error(JSON.stringify(render.problems));
  const all = [...render.objects, ...render.tests];
  const problems: Problem[] = [];
  const [result] = runTests(readTests(all, problems), inventoryOf(all), problems);
  return { ...result, problems: problems.map(({ field, message, fix }) => `${field} ${message}; ${fix}`).join('\n') };
}

const home = { country: 'SE' };
const calm = { common: 'no-match' };

test.each([
  ['pass', { request: { path: '/admin' }, action: 'block', rule: 'admin' }],
  ['fail', { request: { path: '/admin' }, action: 'block', rule: 'common' }],
  ['pass', { request: { bodyBase64: 'w6U=' }, action: 'block', rule: 'binary' }],
  ['pass', { request: home, assume: calm, action: 'allow', rule: 'Default_Action' }],
  ['unknown', { request: {}, assume: calm, action: 'allow' }],
  ['unknown', { request: home, action: 'allow' }],
  ['fail', { request: home, action: 'captcha' }],
  ['pass', { request: { country: 'US' }, assume: { abroad: 'match' }, action: 'block', rule: 'abroad' }],
  ['pass', { request: home, assume: { common: 'match' }, action: 'block', rule: 'common' }],
  ['pass', { request: home, assume: { 'common/Bots': 'match' }, action: 'block', rule: 'common/Bots' }],
  ['pass', { request: home, assume: { ...calm, 'common/Size': 'match' }, action: 'allow' }],
  ['unknown', { request: home, assume: { 'common/Size': 'match', [BOTS]: 'no-match' }, action: 'allow' }],
  ['pass', { request: home, assume: { ...calm, [BOTS]: 'match' }, action: 'block', rule: 'bots' }],
  ['fail', { request: { path: '/admin' }, assume: { admin: 'no-match' }, action: 'allow' }],
])('the result is %s for %j', (result, expected) => {
  expect(run(expected)).toMatchObject({ result, problems: '' });
});

test('a failure shows the rules that ran, and the one that decided', () => {
  expect(run({ request: { path: '/about', body: 'å' }, action: 'allow' })).toMatchObject({
    detail: 'expected allow, but the verdict is block by rule "binary"',
    trace: [
      'tag: matches, adds the label a, and the request goes on',
      'admin: no match',
      'binary: matches, and decides: block',
    ],
  });
});

test('an unknown result names the missing fact', () => {
  expect(run({ request: {}, assume: calm, action: 'allow' }).detail).toContain(
    `"abroad" may match, as the request's country is not known`,
  );
});

test('what is left to others is unknown', () => {
  const ignoring = (field) => ({ 'services.k8s.aws/ignore-field-drift': field });
  const expected = { request: { clientIP: '192.0.2.9' }, action: 'allow' };
  const fed = ipSet('fed', { addresses: [] }, ignoring('spec.addresses'));
  expect(run(expected, site(block('banned', inIpSet('fed'))), fed).result).toBe('unknown');
  expect(run(expected, webAcl('site', {}, ignoring('spec.rules'))).result).toBe('unknown');
});

test('an empty list of resources does not say how much of a body WAF sees', () => {
  const unused = webAcl('site', { ...inOrder(block('x', contains('x', { body: {} }))), resourceARNs: [] });
  expect(run({ request: { body: `${'a'.repeat(9000)}x` }, action: 'allow' }, unused).result).toBe('unknown');
});

test('the order of headers is known only if it is given', () => {
  const ordered = site(block('order', is('b:a', { headerOrder: { oversizeHandling: 'CONTINUE' } })));
  const headers = { b: '1', a: '2' };
  expect(run({ request: { headers }, action: 'block' }, ordered).result).toBe('unknown');
  expect(run({ request: { headers, headerOrder: ['b', 'a'] }, action: 'block' }, ordered).result).toBe('pass');
});

test.each([
  [{ request: {}, assume: { comon: 'no-match' } }, 'assume.comon is not a rule of the web ACL; did you mean common?'],
  [{ request: { path: '/a?b=1' } }, 'whose query is in the field query'],
  [{ request: { clientIP: '192.0.2.0/24' } }, 'is not an address'],
  [{ request: { body: 'a', bodyBase64: 'YQ==' } }, 'cannot be set together with body'],
])('%j is an error', (expected, message) => {
  expect(run({ ...expected, action: 'allow' }).problems).toContain(message);
});

test.each([
  [{ rule: 'common/Bots' }, true],
  [{ assume: {} }, true],
  [{ rule: undefined }, false],
  [{ assume: { ...calm, abroad: 'no-match' } }, false],
  [{ request: { path: '/b' } }, false],
  [{ action: 'allow' }, false],
])('after the edit %j, that an expectation demands as much is %s', (edit, implies) => {
  const was = { name: 'it', request: { path: '/a' }, assume: calm, action: 'block', rule: 'common' };
  const [now, earlier] = [{ ...was, ...edit }, was].map((expected) => ({
    spec: { webACL: 'site', expect: [] },
    expected,
  }));
  expect(webAclTest.implies(now as never, earlier as never)).toBe(implies);
});
