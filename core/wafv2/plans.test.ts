import { expect, test } from 'vitest';
import { addShieldRules } from '../../test/sandbox/proxy/wafv2/actors.ts';
import { createMemoryAws } from '../../test/sandbox/proxy/memory/memory.ts';
import { byteMatch, geo, ipSet, rule, ruleGroup, webAcl } from '../../test/sandbox/waf.ts';
import { findKind } from '../kinds.ts';
import { planContext } from '../plan/context.ts';
import { ledgerOf } from '../plan/ledger.ts';
import { assumeLive, planCreate, planUpdate } from '../plan/planner.ts';
import { readSpec } from '../spec.ts';

const kindOf = (object) => findKind(object.apiVersion, object.kind)!;

function specOf(object) {
  const { spec, problems } = readSpec<any>(kindOf(object), object.spec);
  expect(problems).toEqual([]);
  return spec;
}

/** Creates the resource in the model of AWS, which fills in defaults, lower-cases and shuffles. */
async function created(object, meddle = (_aws, _arn) => {}) {
  const aws = createMemoryAws();
  const kind = kindOf(object);
  const { step } = planCreate(kind, specOf(object), planContext(), '');
  const { Summary } = await aws.send('wafv2', step.operation, step.input);
  meddle(aws, Summary.ARN);
  aws.fault({ shuffle: true });
  const output = await aws.send('wafv2', `Get${kind.name}`, { ...Summary, Scope: 'REGIONAL' });
  return kind.observe({ ...output[kind.name], Scope: 'REGIONAL', LockToken: output.LockToken });
}

function planBetween(before, after, given = {}) {
  const context = planContext({ ledger: ledgerOf(kindOf(before), specOf(before)), ...given });
  return planUpdate(kindOf(after), specOf(after), assumeLive(specOf(before), 'id', context), context);
}

const changesBetween = (before, after) => planBetween(before, after).steps.flatMap((step) => step.changes);
const acl = (statement, more = {}) => webAcl('acl', { rules: [rule('r', 1, statement, more)] });
const immunity = (immunityTime) => ({ captchaConfig: { immunityTimeProperty: { immunityTime } } });
const dataProtectionConfig = { dataProtections: [{ field: { fieldType: 'BODY' }, action: 'HASH' }] };
const textTransformations = ['URL_DECODE', 'LOWERCASE', 'TRIM'].map((type, index) => ({ priority: 9 - index, type }));
const balancer = (name) => `arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/${name}/1`;

const elaborate = webAcl('acl', {
  tokenDomains: ['a.example.com', 'b.example.com'],
  customResponseBodies: { no: { contentType: 'TEXT_PLAIN', content: 'No' } },
  dataProtectionConfig,
  rules: [
    rule('rate', 30, {
      rateBasedStatement: {
        limit: 100,
        aggregateKeyType: 'CUSTOM_KEYS',
        customKeys: [{ iP: {} }, { header: { name: 'X-Api-Key', textTransformations } }],
        scopeDownStatement: byteMatch({ searchText: 'Bot' }, { singleHeader: { name: 'User-Agent' } }),
      },
    }),
    rule('injection', 20, {
      orStatement: {
        statements: [
          { sqliMatchStatement: { fieldToMatch: { body: {} }, textTransformations } },
          geo('SE', 'NO', 'DK'),
        ],
      },
    }),
    rule('bots', 10, {
      managedRuleGroupStatement: {
        vendorName: 'AWS',
        name: 'AWSManagedRulesBotControlRuleSet',
        managedRuleGroupConfigs: [{ awsManagedRulesBotControlRuleSet: { inspectionLevel: 'TARGETED' } }],
        ruleActionOverrides: ['B', 'A', 'C'].map((name) => ({ name, actionToUse: { count: {} } })),
      },
    }),
  ],
});

test.each([
  elaborate,
  ruleGroup('group', { rules: [rule('b', 2, geo('SE', 'NO')), rule('a', 1, geo('DK'))] }),
  ipSet('set', { ipAddressVersion: 'IPV6', addresses: ['2001:DB8:0:0::/64', '2001:db8:1::1/128'] }),
  ipSet('empty', { addresses: [] }),
])(
  '$kind $metadata.name plans to nothing as AWS reads it back, and so does the spec that describes it',
  async (object) => {
    const live = await created(
      object,
      (aws, arn) => object.kind === 'WebACL' && addShieldRules(aws, arn, { antiDDoS: true }),
    );
    const described = specOf({ ...object, spec: live.spec });
    expect(described).toEqual(live.spec);
    expect(JSON.stringify(described)).not.toMatch(/Shield|DDoS/);
    for (const spec of [specOf(object), described]) {
      expect(planUpdate(kindOf(object), spec, live, planContext())).toEqual({ steps: [], blocks: [], held: [] });
    }
  },
);

test("a spec that names one of Shield's rules manages it like any other", async () => {
  const live = await created(webAcl('acl'), (aws, arn) => addShieldRules(aws, arn, { antiDDoS: true }));
  const name = 'AWSManagedRulesAntiDDoSRuleSet';
  const own = rule(name, 5, { managedRuleGroupStatement: { vendorName: 'AWS', name } });
  const [step] = planUpdate(kindOf(elaborate), specOf(webAcl('acl', { rules: [own] })), live, planContext()).steps;
  expect((step.input as any).Rules.map(({ Priority }) => Priority)).toEqual([5, 10_000_000]);
});

test('a change names the deepest field that differs, with search strings as text', () => {
  const statement = (searchText) => ({ andStatement: { statements: [geo('SE'), byteMatch({ searchText })] } });
  expect(changesBetween(acl(statement('/admin')), acl(statement('/Admin')))).toEqual([
    {
      field: 'rules[r].statement.andStatement.statements[1].byteMatchStatement.searchText',
      wanted: '/Admin',
      actual: '/admin',
    },
  ]);
});

test('a default hides no change: leaving out a value that is not the default takes effect', () => {
  const rate = (evaluationWindowSec?) =>
    acl({ rateBasedStatement: { limit: 10, aggregateKeyType: 'IP', evaluationWindowSec } });
  expect(changesBetween(rate(300), rate())).toEqual([]);
  expect(changesBetween(rate(60), rate())).toMatchObject([{ wanted: 300, actual: 60 }]);
  expect(changesBetween(webAcl('acl', immunity(300)), webAcl('acl'))).toEqual([]);
  expect(changesBetween(acl(geo('SE'), immunity(300)), acl(geo('SE')))).toMatchObject([
    { field: 'rules[r].captchaConfig' },
  ]);
});

test('the case of a cookie name and the order of logging filters are changes', () => {
  const cookies = (name) => ({
    cookies: { matchPattern: { includedCookies: [name] }, matchScope: 'ALL', oversizeHandling: 'MATCH' },
  });
  const [lower, upper] = ['id', 'ID'].map((name) => acl(byteMatch({ searchText: 'a' }, cookies(name))));
  expect(changesBetween(lower, upper)).toHaveLength(2);
  const filters = ['KEEP', 'DROP'].map((behavior) => ({
    behavior,
    requirement: 'MEETS_ANY',
    conditions: [{ actionCondition: { action: 'BLOCK' } }],
  }));
  const [one, other] = [filters, filters.toReversed()].map((filters) =>
    webAcl('acl', {
      loggingConfiguration: {
        logDestinationConfigs: ['arn:aws:s3:::aws-waf-logs-a'],
        loggingFilter: { defaultBehavior: 'KEEP', filters },
      },
    }),
  );
  expect(changesBetween(one, other)).toHaveLength(2);
});

test('a setting that ACK lacks is carried over, unless a spec has set it', () => {
  const [before, after] = [webAcl('acl', { dataProtectionConfig }), webAcl('acl', { description: 'edited' })];
  expect(planBetween(before, after, { ledger: {} }).steps[0].input).toHaveProperty('DataProtectionConfig');
  expect(planBetween(before, after).steps[0].input).not.toHaveProperty('DataProtectionConfig');
});

test.each([
  [ipSet('a'), { name: 'b' }],
  [ipSet('a'), { scope: 'CLOUDFRONT' }],
  [ipSet('a', { addresses: [] }), { ipAddressVersion: 'IPV6' }],
  [ruleGroup('a'), { capacity: 60 }],
  [webAcl('a'), { applicationConfig: { attributes: [{ name: 'a', values: ['b'] }] } }],
])('an edit that AWS cannot make is refused by name: %#', (object, edit) => {
  const plan = planBetween(object, { ...object, spec: { ...object.spec, ...edit } });
  expect(plan).toMatchObject({ steps: [], blocks: [{ reason: 'FixedFieldChanged' }] });
  expect(plan.blocks[0].message).toContain(`spec.${Object.keys(edit)[0]}`);
});

test("rules that do not fit beside Shield's are not sent", async () => {
  const live = await created(webAcl('acl'), addShieldRules);
  const plan = (capacity) =>
    planUpdate(kindOf(elaborate), specOf(acl(geo('SE'))), live, planContext({ facts: { capacity } }));
  expect(plan(4850)).toMatchObject({ steps: [{ operation: 'UpdateWebACL' }], blocks: [] });
  expect(plan(4851)).toMatchObject({ steps: [], blocks: [{ message: expect.stringMatching(/4851.*150.*5000/) }] });
});

test('new resources are protected before others are let go, and an empty list changes nothing', () => {
  const listing = (...names) => webAcl('acl', { resourceARNs: names.map(balancer) });
  expect(planBetween(listing('a', 'b'), listing())).toEqual({ steps: [], blocks: [], held: [] });
  expect(planBetween(listing('a', 'b'), listing('a', 'c')).steps).toMatchObject([
    { operation: 'AssociateWebACL', input: { ResourceArn: balancer('c') } },
    { operation: 'DisassociateWebACL', input: { ResourceArn: balancer('b') } },
  ]);
});
