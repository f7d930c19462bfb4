import { expect, test } from 'vitest';
import { ref } from '../sandbox/manifests.ts';
import { arnOf, changeInAws, geo, inAws, inIpSet, ipSet, rule, ruleGroup, wafTagsOf, webAcl } from '../sandbox/waf.ts';
import { MINUTE, wafAccount } from './waf-account.ts';

const balancer = (name: string) => `arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/${name}/1`;
const protecting = (name: string, ...balancers: string[]) => webAcl(name, { resourceARNs: balancers.map(balancer) });
const aclOf = async (wafv2, name: string) =>
  (await wafv2.getWebACLForResource({ ResourceArn: balancer(name) })).WebACL?.Name;
const logs = (name: string) => `arn:aws:s3:::aws-waf-logs-${name}`;
const logging = (name: string) => ({ loggingConfiguration: { logDestinationConfigs: [logs(name)] } });
const byHand = (wafv2, Name: string) =>
  wafv2.createIPSet({ Name, Scope: 'REGIONAL', IPAddressVersion: 'IPV4', Addresses: ['203.0.113.0/24'] });

test('logging is set, changed, repaired and removed, and logging that no spec set is left alone', async () => {
  const { clock, wafv2, converge, writesDuring } = wafAccount();
  const [acl] = await converge(webAcl('shop', logging('first')));
  const ResourceArn = arnOf(acl);
  const destinations = async () =>
    (await wafv2.getLoggingConfiguration({ ResourceArn })).LoggingConfiguration.LogDestinationConfigs;
  expect(await destinations()).toEqual([logs('first')]);
  expect(await writesDuring(() => converge(webAcl('shop', logging('second'))))).toEqual(['PutLoggingConfiguration']);

  await wafv2.deleteLoggingConfiguration({ ResourceArn });
  await clock.run(11 * MINUTE);
  expect(await destinations()).toEqual([logs('second')]);
  expect(await writesDuring(() => converge(webAcl('shop')))).toEqual(['DeleteLoggingConfiguration']);

  await wafv2.putLoggingConfiguration({
    LoggingConfiguration: { ResourceArn, LogDestinationConfigs: [logs('theirs')] },
  });
  expect(await writesDuring(() => clock.run(30 * MINUTE))).toEqual([]);
});

test('a failed logging call after the create loses no ACL and holds back no rule', async () => {
  const { aws, wafv2, apply, converge, find, unready, clock } = wafAccount();
  const fault = aws.fault({ on: 'PutLoggingConfiguration', error: 'WAFLogDestinationPermissionIssueException' });
  const acl = webAcl('shop', { ...logging('all'), rules: [rule('geo', 1, geo('SE'))] });
  apply(webAcl('shop', logging('all')));
  await unready(acl, 'AwsRejected');
  apply(acl);
  await clock.run(MINUTE);
  expect((await inAws(wafv2, find(acl))).Rules).toHaveLength(1);
  fault.remove();
  await converge(acl);
  expect(aws.writes().filter(({ operation }) => operation === 'CreateWebACL')).toHaveLength(1);
});

test("drift in rules is repaired within a sweep, and drift in tags at the next full read, keeping others' tags", async () => {
  const { clock, wafv2, converge } = wafAccount();
  const [acl] = await converge(
    webAcl('shop', { rules: [rule('geo', 1, geo('SE'))], tags: [{ key: 'team', value: 'web' }] }),
  );
  await changeInAws(wafv2, acl, () => ({ Rules: [] }));
  await clock.run(1.2 * MINUTE);
  expect((await inAws(wafv2, acl)).Rules).toHaveLength(1);
  await wafv2.tagResource({
    ResourceARN: arnOf(acl),
    Tags: [
      { Key: 'team', Value: 'x' },
      { Key: 'cost', Value: '7' },
    ],
  });
  await clock.run(11 * MINUTE);
  expect(await wafTagsOf(wafv2, acl)).toMatchObject({ team: 'web', cost: '7' });
});

test('a resource that moves between ACLs is never without one, even when its new ACL comes later', async () => {
  const { aws, clock, wafv2, apply, converge, unready } = wafAccount();
  await converge(protecting('old', 'stays', 'moves'));
  apply(protecting('old', 'stays'));
  expect(await unready(protecting('old'), 'AwaitingTakeover')).toContain(balancer('moves'));
  await clock.run(3 * MINUTE);
  expect(await aclOf(wafv2, 'moves')).toBe('old');
  await converge(protecting('new', 'moves'), protecting('old', 'stays'));
  expect([await aclOf(wafv2, 'stays'), await aclOf(wafv2, 'moves')]).toEqual(['old', 'new']);
  expect(aws.writes().map(({ operation }) => operation)).not.toContain('DisassociateWebACL');
});

test('with consent a resource is let go, but not when another ACL has taken it since the read', async () => {
  const { aws, wafv2, apply, converge, unready } = wafAccount();
  const [, other] = await converge(protecting('shop', 'stays', 'leaves', 'taken'), webAcl('other'));
  const edited = protecting('shop', 'stays');
  apply(edited);
  const [, consent] = /allow-disruption: "([\w-]+)"/.exec(await unready(edited, 'AwaitingTakeover'))!;
  aws.after(
    ({ operation }) =>
      operation === 'DisassociateWebACL' &&
      wafv2.associateWebACL({ WebACLArn: arnOf(other), ResourceArn: balancer('taken') }),
  );
  await converge({ ...edited, metadata: { name: 'shop', annotations: { 'ackord/allow-disruption': consent } } });
  expect([await aclOf(wafv2, 'leaves'), await aclOf(wafv2, 'taken')]).toEqual([undefined, 'other']);
});

test('a resource that AWS refuses is reported, holds back no rule, and is forgotten once it is corrected', async () => {
  const { wafv2, apply, converge, unready } = wafAccount();
  const [acl] = await converge(webAcl('shop'));
  const elsewhere = balancer('shop').replace('us-east-1', 'eu-west-1');
  apply(webAcl('shop', { resourceARNs: [elsewhere], rules: [rule('geo', 1, geo('SE'))] }));
  expect(await unready(acl, 'AwsRejected')).toContain(elsewhere);
  expect((await inAws(wafv2, acl)).Rules).toHaveLength(1);
  await converge(protecting('shop', 'shop'));
  expect(await aclOf(wafv2, 'shop')).toBe('shop');
});

test.each([[['ours']], [[]]])(
  'an ACL that lists %j is not deleted from under a resource that it did not list',
  async (ours) => {
    const account = wafAccount();
    const { clock, wafv2, converge, gone, unready, writesDuring } = account;
    const [acl] = await converge(protecting('shop', ...ours));
    const stage = 'arn:aws:apigateway:us-east-1::/restapis/a1/stages/live';
    await wafv2.associateWebACL({ WebACLArn: arnOf(acl), ResourceArn: stage });
    expect(await writesDuring(() => clock.run(20 * MINUTE))).toEqual([]);

    account.delete(acl);
    await clock.run(2 * MINUTE);
    expect(await unready(acl, 'InUse')).toContain(stage);
    for (const name of ours) expect(await aclOf(wafv2, name)).toBe('shop');
    await wafv2.disassociateWebACL({ ResourceArn: stage });
    if (ours.length > 0) await account.consent(acl);
    await gone(acl);
    await expect(inAws(wafv2, acl)).rejects.toMatchObject({ name: 'WAFNonexistentItemException' });
  },
);

test.each(['denied', 'internal'])('a delete lets go of nothing while listing the users fails (%s)', async (error) => {
  const { aws, clock, wafv2, consent, converge, gone, unready, delete: remove } = wafAccount();
  const [acl] = await converge(protecting('shop', 'ours'));
  const fault = aws.fault({ on: 'ListResourcesForWebACL', error });
  remove(acl);
  await clock.run(3 * MINUTE);
  expect(await aclOf(wafv2, 'ours')).toBe('shop');
  expect(await unready(acl, error === 'denied' ? 'AccessDenied' : 'AwsUnavailable')).toContain('ListResources');
  fault.remove();
  await consent(acl);
  await gone(acl);
});

test('an ACL that is deleted keeps protecting a resource until the ACL that lists it has taken it', async () => {
  const { aws, wafv2, apply, converge, gone, unready, delete: remove } = wafAccount();
  const [old] = await converge(protecting('old', 'moves'));
  const fault = aws.fault({ on: 'CreateWebACL', error: 'throttle' });
  apply(protecting('new', 'moves'));
  remove(old);
  expect(await unready(old, 'AwaitingTakeover')).toContain('WebACL default/new');
  fault.remove();
  await gone(old);
  expect(await aclOf(wafv2, 'moves')).toBe('new');
  expect(aws.writes().map(({ operation }) => operation)).not.toContain('DisassociateWebACL');
});

test('a delete does not wait for a takeover by an object that only reads', async () => {
  const { apply, consent, converge, gone, unready, delete: remove } = wafAccount();
  const [old] = await converge(protecting('old', 'shop'));
  const annotations = { 'services.k8s.aws/read-only': 'true' };
  apply({ ...protecting('reader', 'shop'), metadata: { name: 'reader', annotations } });
  remove(old);
  expect(await unready(old, 'AwaitingTakeover')).not.toContain('reader');
  await consent(old);
  await gone(old);
});

test.each(['GetLoggingConfiguration', 'GetWebACLForResource'])(
  'a denied %s is reported, and holds back no rule',
  async (on) => {
    const { aws, apply, converge, unready, writesDuring } = wafAccount();
    const spec = { ...logging('all'), resourceARNs: [balancer('shop')] };
    await converge(webAcl('shop', spec));
    const fault = aws.fault({ on, error: 'denied' });
    const edited = webAcl('shop', { ...spec, rules: [rule('geo', 1, geo('SE'))] });
    apply(edited);
    const reported = async () => expect(await unready(edited, 'AccessDenied')).toContain(on);
    expect(await writesDuring(reported)).toEqual(['UpdateWebACL']);
    fault.remove();
    expect(await writesDuring(() => converge(edited))).toEqual([]);
  },
);

test('a set in use is kept, with the rule that holds it named, and all go when deleted together', async () => {
  const account = wafAccount();
  const objects = await account.converge(
    ipSet('office'),
    ruleGroup('shared', {
      rules: [rule('outside', 1, { notStatement: JSON.stringify({ statement: inIpSet('office') }) })],
    }),
    webAcl('shop', { rules: [rule('shared', 1, { ruleGroupReferenceStatement: { ruleGroupRef: ref('shared') } })] }),
  );
  account.delete(objects[0]);
  await account.clock.run(MINUTE);
  expect(await account.unready(objects[0], 'InUse')).toContain('rule outside of RuleGroup shared');
  objects.forEach(account.delete);
  await account.gone(...objects);
  expect((await account.wafv2.listIPSets({ Scope: 'REGIONAL' })).IPSets).toEqual([]);
});

test("rules beyond a group's capacity are not sent, and what fits is reported", async () => {
  const { aws, apply, converge, unready } = wafAccount();
  const group = (rules: number) =>
    ruleGroup('small', { capacity: 2, rules: Array.from({ length: rules }, (_, n) => rule(`r${n}`, n, geo('SE'))) });
  apply(group(3));
  expect(await unready(group(3), 'QuotaExceeded')).toMatch(/need 3 capacity units.*spec\.capacity is 2/);
  expect((await converge(group(1)))[0].status.usedCapacity).toBe(1);
  apply(group(4));
  expect(await unready(group(4), 'QuotaExceeded')).toContain('need 4');
  expect(aws.writes().map(({ operation }) => operation)).toEqual(['CreateRuleGroup']);
});

test('a role that may not check capacity still converges', async () => {
  const { aws, converge } = wafAccount();
  const fault = aws.fault({ on: 'CheckCapacity', error: 'denied' });
  await converge(ruleGroup('group', { rules: [rule('geo', 1, geo('SE'))] }));
  expect(fault.hits).toHaveLength(1);
});

test('the CLOUDFRONT scope goes to us-east-1 from any region', async () => {
  const { aws, clock, converge } = wafAccount('eu-west-1');
  await converge(ipSet('edge', { scope: 'CLOUDFRONT' }), ipSet('local'));
  await clock.run(3 * MINUTE);
  expect(
    aws
      .writes()
      .map(({ input, region }) => `${input.Name} ${region}`)
      .sort(),
  ).toEqual(['edge us-east-1', 'local eu-west-1']);
  expect(aws.calls.filter(({ error }) => error)).toEqual([]);
});

test.each([
  [{ name: 'renamed' }, false],
  [{ scope: 'CLOUDFRONT' }, false],
  [{ name: 'renamed' }, true],
])('the edit %j is refused and makes nothing (status lost: %s)', async (edit, losesStatus) => {
  const { aws, kube, apply, converge, restart, unready } = wafAccount();
  await converge(ipSet('office'));
  apply(ipSet('office', edit));
  if (losesStatus) {
    kube.setStatus('ipsets', { name: 'office' }, undefined);
    restart();
  }
  expect(await unready(ipSet('office'), 'FixedFieldChanged')).toContain(`spec.${Object.keys(edit)[0]}`);
  await converge(ipSet('office'));
  expect(aws.writes()).toHaveLength(1);
});

test('a create whose reply is lost, and which lists show late, is not sent again', async () => {
  const { aws, converge } = wafAccount();
  aws.fault({ on: 'CreateIPSet', loseReply: true, stale: { ms: 90_000 } });
  await converge(ipSet('office'));
  expect(aws.writes()).toHaveLength(1);
});

test("a stranger's set of the same name is named and left alone, and can be adopted by id alone", async () => {
  const { aws, wafv2, apply, converge, unready } = wafAccount();
  const { Summary } = await byHand(wafv2, 'office');
  apply(ipSet('office'));
  expect(await unready(ipSet('office'), 'NameConflict')).toContain(Summary.Id);
  expect(aws.writes()).toEqual([]);
  const adopt = {
    'services.k8s.aws/adoption-policy': 'adopt',
    'services.k8s.aws/adoption-fields': `{"id": "${Summary.Id}"}`,
  };
  const [set] = await converge(ipSet('office', {}, adopt));
  expect(await inAws(wafv2, set)).toMatchObject({ Id: Summary.Id, Addresses: ['192.0.2.0/24'] });
});
