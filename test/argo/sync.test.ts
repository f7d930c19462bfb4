import { expect } from 'vitest';
import { test } from '../sandbox/argo/fixture.ts';
import { QUIET, SUCCEEDED, web } from '../sandbox/argo/workloads.ts';
import { groups, prefixList, ref, securityGroup, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { groupIds, operations, rulesOf } from '../sandbox/observe.ts';
import { arnOf, inAws, inIpSet, ipSet, rule, webAcl } from '../sandbox/waf.ts';

test('a stall in the last wave fails the sync, and the fixing commit passes', async ({ sandbox, argo }) => {
  await sandbox.startController({ ...QUIET, 'sg-rule-quota': 1 });
  const app = await argo.application({ 'all.yaml': [vpc(), web([80, 443])] });
  expect(await app.sync()).toMatchObject({
    phase: 'Failed',
    resources: { 'SecurityGroup/web': { message: expect.stringContaining('quota is 1') } },
  });
  expect(await app.sync({ 'all.yaml': [vpc(), web([80])] })).toMatchObject(SUCCEEDED);
});

test('one commit removes a ring of groups, a prefix list and the rules that used them', async ({ sandbox, argo }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController(QUIET);
  const ingressRules = [tcp(80, groups('a')), tcp(22, { prefixListIDs: [{ prefixListRef: ref('offices') }] })];
  const admitting = (name: string, peer: string) => securityGroup(name, { ingressRules: [tcp(80, groups(peer))] });
  const app = await argo.application({
    'kept.yaml': [vpc(), securityGroup('web', { ingressRules })],
    'removed.yaml': [admitting('a', 'b'), admitting('b', 'a'), prefixList('offices')],
  });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  const { id } = (await kube.get('SecurityGroup/web')).status;
  expect(await rulesOf(ec2, id)).toHaveLength(2);

  expect(await app.sync({ 'kept.yaml': [vpc(), web([])], 'removed.yaml': null })).toMatchObject(SUCCEEDED);
  await kube.gone('SecurityGroup/a', 'SecurityGroup/b', 'ManagedPrefixList/offices');
  expect(await rulesOf(ec2, id)).toEqual([]);
  expect(await groupIds(ec2, (await kube.get('VPC/main')).status.vpcID)).toEqual([id]);
});

test('a commit with one malformed file prunes nothing', async ({ sandbox, argo }) => {
  await sandbox.startController(QUIET);
  const app = await argo.application({ 'vpc.yaml': [vpc()], 'web.yaml': [web([80])] }, { automated: true });
  await app.settled();

  await app.push({ 'web.yaml': null, 'broken.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [\n' });
  expect(await app.condition('ComparisonError')).toContain('broken.yaml');
  expect((await app.get()).operation).toBeUndefined();
  expect((await sandbox.kube.get('SecurityGroup/web')).metadata.deletionTimestamp).toBeUndefined();
});

test("a render's warning is in its object's health message until its cause is gone", async ({ sandbox, argo }) => {
  await sandbox.startController(QUIET);
  const replaced = web([80], { 'argocd.argoproj.io/sync-options': 'Replace=true' });
  const app = await argo.application({ 'all.yaml': [vpc(), replaced] });
  expect(await app.sync()).toMatchObject(SUCCEEDED);
  await app.health('SecurityGroup/web', 'Healthy', /^warning: .*Replace=true can drop the finalizer/);
  await app.health('VPC/main', 'Healthy', /^$/);

  expect(await app.sync({ 'all.yaml': [vpc(), web([80])] })).toMatchObject(SUCCEEDED);
  await app.health('SecurityGroup/web', 'Healthy', /^$/);
});

test('the plugin takes its parameters and names from the Application', async ({ argo }) => {
  const tags = [{ key: 'release', value: '{{ .Release.Name }}' }];
  const chart = {
    'Chart.yaml': 'apiVersion: v2\nname: network\nversion: 1.0.0\n',
    'templates/vpc.yaml': toYaml(vpc({ cidrBlocks: ['{{ .Values.cidr }}'], tags })),
  };
  const app = await argo.application(chart, { parameters: { 'helm-set': { cidr: '10.9.0.0/16' }, waves: 'false' } });
  const manifests = await app.manifests();
  const network = manifests.find(({ kind }) => kind === 'VPC');
  expect(network.spec).toEqual({ cidrBlocks: ['10.9.0.0/16'], tags: [{ key: 'release', value: app.name }] });
  expect(Object.keys(network.metadata.annotations)).not.toContain('argocd.argoproj.io/sync-wave');
  expect(manifests.at(-1).metadata.name).toMatch(`ackord-gate-${app.name}-`);
});

test('10,000 addresses, too many for a client-side apply, sync, and so does their removal', async ({
  sandbox,
  argo,
}) => {
  const { kube, proxy, wafv2 } = sandbox;
  await sandbox.startController({ 'aws-rate-share': 1, 'sweep-interval': '60s' });
  const address = (n: number) => `2001:db8:1234:5678:9abc:def0:1234:${(n + 1).toString(16)}/128`;
  const addresses = Array.from({ length: 10_000 }, (_, n) => address(n));
  const app = await argo.application(
    {
      'set/set.yaml': [ipSet('blocklist', { ipAddressVersion: 'IPV6', addresses })],
      'acl.yaml': [webAcl('shop', { rules: [rule('block', 1, inIpSet('blocklist'))] })],
    },
    { parameters: { recurse: 'true' } },
  );
  const native = await argo.application(app.repository, { path: 'set', source: { plugin: undefined } });
  expect(await native.sync()).toMatchObject({ phase: 'Failed', message: expect.stringContaining('Too long') });

  expect(await app.sync()).toMatchObject(SUCCEEDED);
  const [set, acl] = [await kube.get('IPSet/blocklist'), await kube.get('WebACL/shop')];
  expect((await inAws(wafv2, set)).Addresses).toHaveLength(10_000);
  expect((await inAws(wafv2, acl)).Rules[0].Statement.IPSetReferenceStatement.ARN).toBe(arnOf(set));

  expect(await app.sync({ 'set/set.yaml': null, 'acl.yaml': [webAcl('shop')] })).toMatchObject(SUCCEEDED);
  await kube.gone(set);
  expect(operations(proxy.writes())).toEqual(['CreateIPSet', 'CreateWebACL', 'UpdateWebACL', 'DeleteIPSet']);
});
