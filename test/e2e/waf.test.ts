import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { ref, toYaml } from '../sandbox/manifests.ts';
import { operations, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { addShieldRules } from '../sandbox/proxy/wafv2/actors.ts';
import {
  arnOf,
  byteMatch,
  changeInAws,
  geo,
  inAws,
  inIpSet,
  ipSet,
  regexPatternSet,
  rule,
  ruleGroup,
  wafTagsOf,
  webAcl,
} from '../sandbox/waf.ts';

/** WAF's rates are low, and nothing else uses these accounts. */
const FAST = { 'aws-rate-share': 1 };

const CAMEL_CASE = `statements:
  - byteMatchStatement:
      searchString: L2FkbWlu
      positionalConstraint: STARTS_WITH
      fieldToMatch: {singleHeader: {name: X-Original-Path}}
      textTransformations: [{priority: 1, type: LOWERCASE}, {priority: 0, type: URL_DECODE}]
  - notStatement:
      statement:
        geoMatchStatement: {countryCodes: [SE, NO]}
`;

const GO_DUMP = `Statements:
- AndStatement: null
  ByteMatchStatement:
    FieldToMatch: {Body: null, SingleHeader: {Name: x-original-path}}
    PositionalConstraint: STARTS_WITH
    SearchString: L2FkbWlu
    TextTransformations: [{Priority: 0, Type: URL_DECODE}, {Priority: 1, Type: LOWERCASE}]
- NotStatement:
    Statement:
      GeoMatchStatement: {CountryCodes: ["NO", SE], ForwardedIPConfig: null}
`;

test('an ACL with statements in strings takes one write, and none through respelling, shuffling and a restart', async ({
  sandbox,
}) => {
  const { kube, proxy, wafv2 } = sandbox;
  const acl = (andStatement: string) =>
    webAcl('shop', {
      rules: [
        rule('rate', 2, {
          rateBasedStatement: { limit: 100, aggregateKeyType: 'IP', scopeDownStatement: JSON.stringify(geo('DK')) },
        }),
        rule('admin', 1, { andStatement }),
      ],
    });
  proxy.fault({ shuffle: true });
  const controller = await sandbox.startController(FAST);
  const [shop] = await kube.converge(acl(CAMEL_CASE));
  const held = await inAws(wafv2, shop);
  const [match, not] = held.Rules[0].Statement.AndStatement.Statements;
  expect(Buffer.from(match.ByteMatchStatement.SearchString).toString()).toBe('/admin');
  expect(not.NotStatement.Statement.GeoMatchStatement.CountryCodes.sort()).toEqual(['NO', 'SE']);
  expect(shop.status).toMatchObject({ lockToken: held.LockToken, capacity: held.Capacity });

  await kube.converge(acl(GO_DUMP));
  await controller.stop();
  await sandbox.startController(FAST);
  await writesOverSweeps(sandbox);
  expect(operations(proxy.writes())).toEqual(['CreateWebACL']);

  proxy.fault({ on: 'UpdateWebACL', stale: { ms: 1500 } });
  const [edited] = await kube.converge(acl(CAMEL_CASE.replace('[SE', '[FI')));
  const [, update, ...more] = proxy.writes();
  expect(more).toEqual([]);
  expect(update.input.LockToken).toBe(held.LockToken);
  expect(edited.status.lockToken).toBe(update.output.NextLockToken);
});

test("Shield's rules and another's data protection survive an edit, and a field that the spec drops does not", async ({
  sandbox,
}) => {
  const { kube, proxy, wafv2 } = sandbox;
  await sandbox.startController(FAST);
  const [acl] = await kube.converge(
    webAcl('shop', { description: 'first', tokenDomains: ['example.com'], rules: [rule('geo', 1, geo('SE'))] }),
  );
  const DataProtectionConfig = { DataProtections: [{ Field: { FieldType: 'BODY' }, Action: 'HASH' }] };
  await changeInAws(wafv2, acl, () => ({ DataProtectionConfig }));
  addShieldRules(proxy, arnOf(acl), { antiDDoS: true });
  await kube.waitFor(acl, ({ status }) => status.keptRules?.length === 2);
  expect(operations(proxy.writes())).toEqual(['CreateWebACL']);

  await kube.converge(webAcl('shop', { rules: [rule('geo', 1, geo('DK'))] }));
  const held = await inAws(wafv2, acl);
  expect(held.Rules.map(({ Priority }) => Priority)).toEqual([1, 9_999_999, 10_000_000]);
  expect(held).toMatchObject({
    DataProtectionConfig,
    Rules: { 0: { Statement: { GeoMatchStatement: { CountryCodes: ['DK'] } } } },
  });
  expect([held.Description || undefined, held.TokenDomains?.[0]]).toEqual([undefined, undefined]);
});

test('addresses that another writer adds between the read and the update survive when their drift is ignored', async ({
  sandbox,
}) => {
  const { kube, proxy, wafv2 } = sandbox;
  const annotations = { 'services.k8s.aws/ignore-field-drift': 'spec.addresses' };
  await sandbox.startController(FAST);
  const [set] = await kube.converge(ipSet('fed', {}, annotations));
  let hasMeddled = false;
  proxy.before(async ({ operation }) => {
    if (operation !== 'UpdateIPSet' || hasMeddled) return;
    hasMeddled = true;
    await changeInAws(wafv2, set, ({ Addresses }) => ({ Addresses: [...Addresses, '203.0.113.9/32'] }));
  });
  await kube.converge(ipSet('fed', { description: 'fed by a function' }, annotations));
  expect(proxy.writes().map(({ error }) => error)).toEqual([undefined, 'WAFOptimisticLockException', undefined]);
  const { Addresses, Description } = await inAws(wafv2, set);
  expect([Description, Addresses.sort()]).toEqual(['fed by a function', ['192.0.2.0/24', '203.0.113.9/32']]);
});

test('all four kinds are created, changed and deleted on plain moto', async ({ openSandbox }) => {
  const sandbox = await openSandbox({ plain: true });
  const { kube, wafv2, accountId } = sandbox;
  const balancer = `arn:aws:elasticloadbalancing:us-east-1:${accountId}:loadbalancer/app/shop/1`;
  const inPatterns = {
    regexPatternSetRef: ref('paths'),
    fieldToMatch: { uriPath: {} },
    textTransformations: [{ priority: 0, type: 'NONE' }],
  };
  const objects = (round: number, tags = [{ key: `round${round}`, value: 'yes' }]) => [
    ipSet('office', { addresses: [`192.0.2.${round}/32`], tags }),
    regexPatternSet('paths', { regularExpressionList: [{ regexString: `^/v${round}` }], tags }),
    ruleGroup('shared', {
      rules: [
        rule('either', round, {
          orStatement: JSON.stringify({
            statements: [inIpSet('office'), { regexPatternSetReferenceStatement: inPatterns }],
          }),
        }),
      ],
      tags,
    }),
    webAcl('shop', {
      rules: [rule('shared', round, { ruleGroupReferenceStatement: { ruleGroupRef: ref('shared') } })],
      loggingConfiguration: { logDestinationConfigs: [`arn:aws:s3:::aws-waf-logs-${round}`] },
      resourceARNs: [balancer],
      tags,
    }),
    ipSet('edge-set', { scope: 'CLOUDFRONT', addresses: [`192.0.2.${round}/32`], tags }),
    regexPatternSet('edge-paths', {
      scope: 'CLOUDFRONT',
      regularExpressionList: [{ regexString: `^/v${round}` }],
      tags,
    }),
    webAcl('edge', { scope: 'CLOUDFRONT', rules: [rule('path', round, byteMatch({ searchText: '/' }))], tags }),
  ];
  await sandbox.startController(FAST);
  await kube.converge(objects(1));
  const synced = await kube.converge(objects(2));
  const [office, paths, shared, shop] = await Promise.all(synced.map((object) => inAws(wafv2, object)));
  expect([office.Addresses, paths.RegularExpressionList]).toEqual([['192.0.2.2/32'], [{ RegexString: '^/v2' }]]);
  expect(shop.Rules).toMatchObject([{ Priority: 2, Statement: { RuleGroupReferenceStatement: { ARN: shared.ARN } } }]);
  expect((await wafv2.getWebACLForResource({ ResourceArn: balancer })).WebACL!.ARN).toBe(shop.ARN);
  for (const object of synced) {
    expect(Object.keys(await wafTagsOf(wafv2, object)).filter((key) => key.startsWith('round'))).toEqual(['round2']);
  }
  expect(await writesOverSweeps(sandbox)).toEqual([]);

  // Plain moto cannot list an ACL's users, and without that an ACL that lists resources is not deleted.
  await kube.converge([webAcl('shop', { ...objects(2)[3].spec, resourceARNs: undefined })]);
  await wafv2.disassociateWebACL({ ResourceArn: balancer });
  const writes = await writesDuring(sandbox, async () => {
    await kube.delete(...synced);
    await kube.gone(...synced);
  });
  expect(writes.filter((operation) => operation.startsWith('Delete'))).toHaveLength(synced.length);
  for (const object of synced)
    await expect(inAws(wafv2, object)).rejects.toMatchObject({ name: 'WAFNonexistentItemException' });
});

test('render names the line of a search string or an address that is not what it seems', async ({ sandbox }) => {
  const render = (...objects) => sandbox.run(['render', '-'], { input: toYaml(...objects) });
  const searching = (searchString: string) =>
    webAcl('shop', { rules: [rule('method', 1, byteMatch({ searchString }))] });
  const refused = await render(searching('TRACE'), ipSet('office', { addresses: ['198.51.100.77/24'] }));
  expect(refused).toMatchObject({ code: 1, stdout: '' });
  expect(refused.stderr).toMatch(/:2\b.*searchString.*VFJBQ0U=/s);
  expect(refused.stderr).toMatch(/:4\b.*addresses\[0\].*198\.51\.100\.0\/24.*198\.51\.100\.77\/32/s);
  expect(await render(searching('HEAD'))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/error.*searchText/s),
  });
});
