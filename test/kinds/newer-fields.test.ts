import { expect, onTestFinished, test } from 'vitest';
import { observe } from '../../aws/adapter.ts';
import { wafAdapters } from '../../aws/wafv2/adapters.ts';
import { planContext } from '../../core/plan/context.ts';
import { planCreate, planUpdate } from '../../core/plan/planner.ts';
import { readSpec } from '../../core/spec.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { startProxy } from '../sandbox/proxy/proxy.ts';
import { objectStore } from '../sandbox/proxy/wafv2/store.ts';
import { byteMatch, geo, ipSet, regexPatternSet, rule, ruleGroup, webAcl } from '../sandbox/waf.ts';
import { gatewayTo } from './sdk.ts';

/** Makes the resource through the real SDK. `held` is AWS's own copy, to which a test adds what the SDK lacks. */
async function made({ kind: kindName, spec: first }: KubeObject) {
  // The proxy answers every WAF call itself.
  const proxy = await startProxy({ upstream: 'http://127.0.0.1:0' });
  onTestFinished(proxy.close);
  const aws = gatewayTo(proxy.url);
  const adapter = wafAdapters.find(({ kind }) => kind.name === kindName)!;
  const { kind } = adapter;
  const specOf = (edit: object) => readSpec(kind, { ...first, ...edit }).spec!;
  const creation = planCreate(kind, specOf({}), planContext(), '');
  const { id, arn } = creation.identify(await aws.write(creation.step, () => {}));

  async function apply(edit: object, allowedDisruption?: string) {
    const spec = specOf(edit);
    const live = await observe(adapter, aws, await adapter.get(aws, { id: id!, arn }), { depth: 'full', spec });
    const plan = planUpdate(kind, spec, live!, planContext({ allowedDisruption }));
    for (const step of plan.steps) await aws.write(step, () => {});
    return plan;
  }
  return { apply, held: () => proxy.context().state(objectStore).get(arn!)! };
}

const FUTURE = { Mode: 'ON', Limits: [1, 2] };

test.for([ipSet('a'), regexPatternSet('a'), ruleGroup('a'), webAcl('a')])(
  'a setting of a $kind that the SDK lacks is no drift, and survives an update',
  async (manifest) => {
    const { apply, held } = await made(manifest);
    held().body.FutureConfig = FUTURE;
    expect((await apply({})).steps).toEqual([]);
    await apply({ description: 'edited' });
    expect(held().body).toMatchObject({ Description: 'edited', FutureConfig: FUTURE });
  },
);

const either = { orStatement: { statements: [geo('SE'), byteMatch({ searchText: '/admin' })] } };
const rules = [rule('either', 1, either), rule('geo', 2, geo('DK'))];

test('so does a field deep in a rule that is left as it is, and one beside the edit in a rule that changes', async () => {
  const { apply, held } = await made(webAcl('a', { rules }));
  const [first, second] = held().body.Rules;
  first.Statement.OrStatement.Statements.reverse();
  for (const operand of first.Statement.OrStatement.Statements) Object.values(operand)[0].FutureOption = 'deep';
  second.Statement.GeoMatchStatement.FutureOption = 'beside';
  held().body.OnSourceDDoSProtectionConfig.FutureOption = 'default';

  expect((await apply({ rules: [rules[0], rule('geo', 2, geo('NO'))] })).blocks).toEqual([]);
  expect(held().body.Rules[0]).toEqual(first);
  expect(held().body.Rules[1].Statement).toEqual({
    GeoMatchStatement: { CountryCodes: ['NO'], FutureOption: 'beside' },
  });
  expect(held().body.OnSourceDDoSProtectionConfig.FutureOption).toBe('default');

  expect((await apply({ rules: [] })).blocks).toEqual([]);
  expect(held().body.Rules).toEqual([]);
});

test('an edit that leaves such a field no place is refused by its name, until it has consent', async () => {
  const { apply, held } = await made(webAcl('a', { rules }));
  held().body.Rules[1].Action.Block.FutureOption = FUTURE;
  const edit = { rules: [rules[0], rule('geo', 2, geo('DK'), { action: { count: {} } })] };
  const { steps, blocks } = await apply(edit);
  expect(steps).toEqual([]);
  expect(blocks).toEqual([
    { reason: 'DisruptionNotAllowed', message: expect.stringContaining('Rules[geo].Action.Block.FutureOption') },
  ]);
  await apply(edit, /"(\w+)"/.exec(blocks[0].message)![1]);
  expect(held().body.Rules[1].Action).toEqual({ Count: {} });
});

test('a statement of a sort that the SDK lacks is not mixed with the one in the spec', async () => {
  const { apply, held } = await made(webAcl('a', { rules }));
  held().body.Rules[1].Statement = { FutureStatement: FUTURE };
  expect((await apply({})).blocks[0].message).toContain('Rules[geo].Statement.FutureStatement');
});

test('a logging setting that the SDK lacks survives a new destination', async () => {
  const loggingTo = (name: string) => ({
    loggingConfiguration: { logDestinationConfigs: [`arn:aws:s3:::aws-waf-logs-${name}`] },
  });
  const { apply, held } = await made(webAcl('a'));
  await apply(loggingTo('first'));
  held().logging.CUSTOMER.FutureFormat = FUTURE;
  await apply(loggingTo('second'));
  expect(held().logging.CUSTOMER).toMatchObject({
    LogDestinationConfigs: [expect.stringContaining('second')],
    FutureFormat: FUTURE,
  });
});
