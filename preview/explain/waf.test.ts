import { expect, test } from 'vitest';
import { callsOf, messageOf, previewOf, risksOf } from '../../test/sandbox/previewing.ts';
import { byteMatch, geo, inIpSet, ipSet, rule, webAcl } from '../../test/sandbox/waf.ts';

const acl = (...rules) => [webAcl('site', { rules }, { 'ackord/search-bytes': 'HEAD' }), ipSet('office')];
const managed = (more = {}) => ({ managedRuleGroupStatement: { vendorName: 'AWS', name: 'Common', ...more } });
const inspect = {
  fieldToMatch: { body: {} },
  textTransformations: [
    { priority: 1, type: 'LOWERCASE' },
    { priority: 0, type: 'URL_DECODE' },
  ],
};
const not = (statement) => ({ notStatement: { statement } });

test.each([
  [byteMatch({ searchString: 'VFJBQ0U=' }, { method: {} }), 'method is "TRACE"'],
  [byteMatch({ searchString: 'HEAD' }, { singleHeader: { name: 'X-Mode' } }), 'header "x-mode" is the bytes 0x1c4003'],
  [
    { sqliMatchStatement: { ...inspect, sensitivityLevel: 'HIGH' } },
    'lowercase(url_decode(body)) has SQL injection {sensitivity level: HIGH}',
  ],
  [
    { sizeConstraintStatement: { ...inspect, comparisonOperator: 'GT', size: 8192 } },
    'lowercase(url_decode(body)) has > 8192 bytes',
  ],
  [
    { andStatement: { statements: [{ orStatement: { statements: [geo('SE'), geo('NO')] } }, not(inIpSet('office'))] } },
    '(country in [SE] or country in [NO]) and not (IP in IPSet default/office)',
  ],
  [
    { rateBasedStatement: { limit: 100, aggregateKeyType: 'IP', scopeDownStatement: geo('SE') } },
    'more than 100 requests in 300 s per IP where country in [SE]',
  ],
  [
    managed({ ruleActionOverrides: [{ name: 'Size', actionToUse: { count: {} } }] }),
    'managed group AWS/Common {overrides: [Size → count]}',
  ],
])('a statement reads as an expression: %#', async (statement, expression) => {
  const { waf } = await previewOf(acl(), acl(rule('new', 1, statement)));
  expect(waf).toMatchObject([{ rule: 'new', change: 'added' }]);
  expect(waf[0].fields.at(-1)).toEqual({ field: 'statement', after: expression });
});

test('only changed rules show, matched by name', async () => {
  const [a, b] = [rule('a', 1, geo('SE')), rule('b', 2, geo('NO'))];
  const report = await previewOf(acl(a, b), acl({ ...b, action: { count: {} } }, a));
  expect(report.waf).toMatchObject([{ rule: 'b', change: 'changed' }]);
  expect(report.waf[0].fields[0]).toEqual({ field: 'action', before: 'block', after: 'count' });
  expect(messageOf(report, 'waf-weakened')).toContain('rule "b" goes from block to count');
  expect(callsOf(report)).toEqual(['update site UpdateWebACL']);
});

test("ACK's spelling of a nested statement, and a default written out, have no effect", async () => {
  const rate = { limit: 100, aggregateKeyType: 'IP' };
  const asString = {
    ...rate,
    evaluationWindowSec: 300,
    scopeDownStatement: 'GeoMatchStatement: {CountryCodes: [SE, DK]}',
  };
  const report = await previewOf(
    acl(rule('a', 1, { rateBasedStatement: { ...rate, scopeDownStatement: geo('DK', 'SE') } })),
    acl(rule('a', 1, { rateBasedStatement: asString })),
  );
  expect(report).toMatchObject({ changes: [], waf: [], findings: [] });
});

test('a renamed rule and a stricter one weaken nothing, but a laxer default does', async () => {
  const counting = rule('b', 2, geo('NO'), { action: { count: {} } });
  expect(
    risksOf(
      await previewOf(acl(rule('a', 1, geo('SE')), counting), acl(rule('z', 1, geo('SE')), rule('b', 2, geo('NO')))),
    ),
  ).toEqual([]);
  const report = await previewOf([webAcl('site', { defaultAction: { block: {} } })], [webAcl('site')]);
  expect(report.waf[0].fields).toEqual([{ field: 'default action', before: 'block', after: 'allow' }]);
  expect(risksOf(report)).toEqual(['warning waf-weakened']);
});

test('an IP set shows the addresses that come and go', async () => {
  const set = (...addresses) => [ipSet('office', { addresses })];
  const { entries } = await previewOf(set('192.0.2.0/24', '203.0.113.1/32'), set('203.0.113.2/32', '192.0.2.0/24'));
  expect(entries).toMatchObject([{ added: ['203.0.113.2/32'], removed: ['203.0.113.1/32'] }]);
});
