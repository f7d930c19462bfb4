import { expect } from 'vitest';
import { test } from '../sandbox/argo/fixture.ts';
import { QUIET, SUCCEEDED } from '../sandbox/argo/workloads.ts';
import { defineRdsKinds, defineSecurityGroupPolicy, idsIn, policy as policyOf } from '../sandbox/foreign-kinds.ts';
import { condition, type KubeObject } from '../sandbox/kube.ts';
import { securityGroup, vpc } from '../sandbox/manifests.ts';
import { rulesOf } from '../sandbox/observe.ts';
import { projectPath } from '../sandbox/paths.ts';
import { shippedRules } from '../sandbox/rbac.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

const EXAMPLE = projectPath('examples/workloads');
const POLICY = 'SecurityGroupPolicy/storefront-ackord';
const INGRESS = 'Ingress/storefront';
const AFTER_INGRESS = ['Deployment/storefront', 'Service/order-feed', 'DBInstance/orders'];

/** As the AWS Load Balancer Controller looks for the groups in an annotation. */
async function groupsNamed({ ec2, kube }: Sandbox, names: string): Promise<string[]> {
  const Filters = [
    { Name: 'tag:Name', Values: names.split(',') },
    { Name: 'vpc-id', Values: [(await kube.get('VPC/shop')).status.vpcID] },
  ];
  return (await ec2.describeSecurityGroups({ Filters })).SecurityGroups!.map(({ GroupId }) => GroupId!);
}

/** As an ACK controller follows a reference. */
async function follow({ kube }: Sandbox, kind: string, { from }: KubeObject, field: string): Promise<string> {
  const target = await kube.get(`${kind}/${from.name}`);
  expect(condition(target, 'ACK.ResourceSynced').status).toBe('True');
  expect(condition(target, 'ACK.Terminal')?.status).not.toBe('True');
  return target.status[field];
}

/** As the AWS Load Balancer Controller ends a deploy, once the web ACL is associated. */
async function finishDeploy({ kube }: Sandbox) {
  await kube.waitFor(INGRESS, ({ metadata }) => metadata.annotations['ackord/ingress-outcome']);
  const status = { loadBalancer: { ingress: [{ hostname: 'alb.example.com' }] } };
  const { namespace, name, uid, resourceVersion } = (await kube.patch(INGRESS, { status }, 'status')).metadata;
  const involvedObject = { kind: 'Ingress', namespace, name, uid, resourceVersion };
  await kube.apply({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name },
    involvedObject,
    reason: 'SuccessfullyReconciled',
  });
}

test('each workload of examples/workloads is applied only once its groups and web ACL are in force', async ({
  sandbox,
  argo,
}) => {
  const { kube, kubeTap, ec2, wafv2, proxy } = sandbox;
  await defineSecurityGroupPolicy(kube);
  await defineRdsKinds(kube);
  await sandbox.grant(shippedRules('security-group-policies'));
  await sandbox.grant(shippedRules('ingress-health'), 'ClusterRole');
  await sandbox.startController({ ...QUIET, 'enable-security-group-policies': true, 'enable-ingress-health': true });
  const app = await argo.application({ 'README.md': 'The shop' });
  await app.repository.commit({ '.': { copyOf: EXAMPLE } });
  const preview = await sandbox.run(['preview', app.repository.path, '--base=HEAD~', '--format=json']);
  expect([preview.code, JSON.parse(preview.stdout).findings]).toMatchObject([0, [{ code: 'no-egress' }]]);

  const waitsOnlyFor = (what: string) => app.operation(({ message }) => message.endsWith(`/${what}`));
  const present = async (...targets: string[]) =>
    (await Promise.all(targets.map((one) => kube.find(one)))).filter(Boolean);
  const noAcl = proxy.fault({ on: 'CreateWebACL', error: 'throttle' });
  let letIdsIn = () => {};
  kubeTap.inject({
    when: ({ path, body }) => path.includes('securitygrouppolicies') && body.includes('Filled'),
    effect: new Promise<void>((resolve) => (letIdsIn = resolve)),
  });
  await app.startSync();
  await app.health('SecurityGroup/storefront', 'Healthy');
  expect(await present(INGRESS, ...AFTER_INGRESS)).toEqual([]);
  noAcl.remove();
  await waitsOnlyFor(POLICY);
  expect(idsIn(await kube.get(POLICY))).toEqual(['sg-not-ready']);
  expect(await present(INGRESS, ...AFTER_INGRESS)).toEqual([]);
  const inForceAt = proxy.calls.length;
  letIdsIn();
  await waitsOnlyFor(INGRESS);
  expect(await present(...AFTER_INGRESS)).toEqual([]);
  await finishDeploy(sandbox);
  expect(await app.finished()).toMatchObject(SUCCEEDED);
  expect(await present(...AFTER_INGRESS)).toHaveLength(3);
  expect(proxy.writes(inForceAt)).toEqual([]);

  const alb = (await kube.get(INGRESS)).metadata.annotations;
  const nlb = (await kube.get('Service/order-feed')).metadata.annotations;
  const albGroups = await groupsNamed(sandbox, alb['alb.ingress.kubernetes.io/security-groups']);
  const nlbGroups = await groupsNamed(sandbox, nlb['service.beta.kubernetes.io/aws-load-balancer-security-groups']);
  const policy = await kube.get(POLICY);
  const database = (await kube.get('DBInstance/orders')).spec;
  const dbGroup = await follow(sandbox, 'SecurityGroup', database.vpcSecurityGroupRefs[0], 'id');
  const pods = (await kube.get('SecurityGroup/storefront')).status.id;
  const rulesIn = async (ids: string[]) => (await Promise.all(ids.map((id) => rulesOf(ec2, id)))).flat().sort();
  expect(await rulesIn(albGroups)).toEqual(['in tcp 443 10.0.0.0/8', `out tcp 8080 ${pods}`]);
  expect(await rulesIn(nlbGroups)).toEqual(['in tcp 9000 10.40.0.0/16 (Warehouse)', `out tcp 9000 ${pods}`]);
  expect(await rulesIn([dbGroup])).toEqual([`in tcp 5432 ${pods}`]);
  expect(await rulesIn(idsIn(policy)!)).toEqual([
    `in tcp 8080 ${albGroups[0]}`,
    `in tcp 9000 ${nlbGroups[0]}`,
    'out tcp 53 10.30.0.0/16',
    `out tcp 5432 ${dbGroup}`,
    'out udp 53 10.30.0.0/16',
  ]);
  const { subnetRefs } = (await kube.get('DBSubnetGroup/orders')).spec;
  const SubnetIds = await Promise.all(subnetRefs.map((one) => follow(sandbox, 'Subnet', one, 'subnetID')));
  expect((await ec2.describeSubnets({ SubnetIds })).Subnets).toHaveLength(2);
  const { WebACLs } = await wafv2.listWebACLs({ Scope: 'REGIONAL' });
  const { Name, Id } = WebACLs!.find((one) => one.Name === alb['alb.ingress.kubernetes.io/wafv2-acl-name'])!;
  expect((await wafv2.getWebACL({ Name, Id, Scope: 'REGIONAL' })).WebACL!.Rules).toMatchObject([
    { Name: 'common-attacks' },
  ]);

  // The ids are no difference to Argo CD, and neither way of applying takes them out.
  expect((await app.refresh()).status.sync.status).toBe('Synced');
  const resources = [{ group: 'vpcresources.k8s.aws', kind: 'SecurityGroupPolicy', name: 'storefront-ackord' }];
  for (const items of [[], ['ServerSideApply=true']]) {
    await app.startSync({ resources, syncOptions: { items } });
    expect(await app.finished()).toMatchObject({ ...SUCCEEDED, resources: { [POLICY]: { status: 'Synced' } } });
  }
  expect((await kube.get(POLICY)).metadata.generation).toBe(policy.metadata.generation);

  await app.patch({ spec: { syncPolicy: { automated: { selfHeal: true } } } });
  await kube.delete(POLICY);
  const healed = await kube.waitFor(POLICY, idsIn, { timeoutMs: 300_000 });
  expect(idsIn(healed)).toEqual(idsIn(policy));
});

test('a policy with pasted ids keeps them until its converted form is filled, and a revert brings it back', async ({
  sandbox,
  argo,
}) => {
  const { kube } = sandbox;
  await defineSecurityGroupPolicy(kube);
  await sandbox.grant(shippedRules('security-group-policies'));
  const withoutFlag = await sandbox.startController(QUIET);
  const groupIds = ['sg-01234567'];
  const pasted = { 'policy.yaml': [policyOf('app', undefined, { securityGroups: { groupIds } })] };
  const app = await argo.application({ 'network.yaml': [vpc(), securityGroup('web')], ...pasted });
  const held = async () =>
    Object.fromEntries((await kube.list('SecurityGroupPolicy')).map((one) => [one.metadata.name, idsIn(one)]));
  expect(await app.sync()).toMatchObject(SUCCEEDED);

  await app.repository.commit({ 'policy.yaml': [policyOf('app', 'web')] });
  await app.startSync();
  await app.operation(({ message }) => message.endsWith('/SecurityGroupPolicy/app-ackord'));
  expect(await held()).toEqual({ app: groupIds, 'app-ackord': undefined });
  await withoutFlag.stop();
  await sandbox.startController({ ...QUIET, 'enable-security-group-policies': true });
  expect(await app.finished()).toMatchObject(SUCCEEDED);
  await kube.gone('SecurityGroupPolicy/app');
  expect(await held()).toEqual({ 'app-ackord': [(await kube.get('SecurityGroup/web')).status.id] });

  expect(await app.sync(pasted)).toMatchObject(SUCCEEDED);
  await kube.gone('SecurityGroupPolicy/app-ackord');
  expect(await held()).toEqual({ app: groupIds });
});
