import { expect } from 'vitest';
import { installCrds } from './cluster.ts';
import { kubeRequest } from './kube-client.ts';
import { condition, type KubeObject } from './kube.ts';
import { cidrs, ec2Object, ref, securityGroup, subnet, tcp, vpc, wafObject } from './manifests.ts';
import { operations, rulesOf, tagsOf, writesOverSweeps } from './observe.ts';
import type { Sandbox } from './sandbox.ts';
import { until } from './wait.ts';

const ACK_TAGS = [
  { Key: 'services.k8s.aws/controller-version', Value: 'ec2-1.20.0' },
  { Key: 'app.kubernetes.io/managed-by', Value: 'Helm' },
];
const tagged = (ResourceType) => ({ TagSpecifications: [{ ResourceType, Tags: ACK_TAGS }] });
const visibility = (name) => ({ cloudWatchMetricsEnabled: false, sampledRequestsEnabled: false, metricName: name });
const Visibility = (Name) => ({ CloudWatchMetricsEnabled: false, SampledRequestsEnabled: false, MetricName: Name });

/** Stores an object as ACK leaves it: with its finalizer, its conditions, and no observedGeneration. */
async function leave(
  { kube, accountId }: Sandbox,
  manifest: KubeObject,
  { arn, finalizer = true, ...status }: KubeObject,
) {
  const finalizers = finalizer ? [`finalizers.${manifest.apiVersion.split('/')[0]}/${manifest.kind}`] : [];
  await kube.apply({ ...manifest, metadata: { ...manifest.metadata, finalizers } });
  const conditions = ['ACK.ResourceSynced', 'Ready'].map((type) => ({ type, status: 'True' }));
  const ackResourceMetadata = { arn, ownerAccountID: accountId, region: 'us-east-1' };
  return kube.patch(manifest, { status: { ...status, ackResourceMetadata, conditions } }, 'status');
}

async function leaveNetwork(sandbox: Sandbox) {
  const { ec2 } = sandbox;
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16', ...tagged('vpc') })).Vpc;
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: '10.0.1.0/24', ...tagged('subnet') })).Subnet;
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId, ...tagged('route-table') })).RouteTable;
  await ec2.associateRouteTable({ RouteTableId, SubnetId });
  const { GroupId } = await ec2.createSecurityGroup({
    VpcId,
    GroupName: 'web',
    Description: 'web',
    ...tagged('security-group'),
  });
  await ec2.revokeSecurityGroupEgress({
    GroupId,
    IpPermissions: [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
  });
  const peers = { IpRanges: [{ CidrIp: '10.0.0.0/8' }], UserIdGroupPairs: [{ GroupId }] };
  await ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 443, ToPort: 443, ...peers }],
  });

  const writtenBack = { instanceTenancy: 'default', enableNetworkAddressUsageMetrics: false };
  const routes = [{ destinationCIDRBlock: '10.0.0.0/16', gatewayID: 'local' }];
  const ingressRules = [tcp(443, { ...cidrs('10.0.0.0/8'), userIDGroupPairs: [{ userID: sandbox.accountId }] })];
  return [
    await leave(sandbox, vpc(writtenBack), { vpcID: VpcId }),
    await leave(sandbox, ec2Object('RouteTable', 'private', { vpcID: VpcId, vpcRef: ref('main'), routes }), {
      routeTableID: RouteTableId,
    }),
    await leave(sandbox, subnet('a', { routeTableRefs: [ref('private')] }), { subnetID: SubnetId, finalizer: false }),
    await leave(sandbox, securityGroup('web', { ingressRules }), { id: GroupId }),
  ];
}

async function leaveFirewall(sandbox: Sandbox) {
  const { wafv2 } = sandbox;
  const Scope = 'REGIONAL';
  const addresses = ['192.0.2.0/24', '198.51.100.7/32'];
  const { Summary: set } = await wafv2.createIPSet({
    Name: 'office',
    Scope,
    IPAddressVersion: 'IPV4',
    Addresses: addresses,
  });
  const Statement = { NotStatement: { Statement: { IPSetReferenceStatement: { ARN: set.ARN } } } };
  const Rules = [
    { Name: 'outside', Priority: 1, Action: { Block: {} }, Statement, VisibilityConfig: Visibility('outside') },
  ];
  const { Summary: acl } = await wafv2.createWebACL({
    Name: 'edge',
    Scope,
    DefaultAction: { Allow: {} },
    Rules,
    VisibilityConfig: Visibility('edge'),
  });

  const notStatement = `Statement:\n  AndStatement: null\n  IPSetReferenceStatement:\n    ARN: ${set.ARN}\n    IPSetForwardedIPConfig: null\n`;
  const rules = [
    {
      name: 'outside',
      priority: 1,
      action: { block: {} },
      statement: { notStatement },
      visibilityConfig: visibility('outside'),
    },
  ];
  const setSpec = { name: 'office', description: '', scope: Scope, ipAddressVersion: 'IPV4', addresses };
  const aclSpec = {
    name: 'edge',
    description: '',
    scope: Scope,
    defaultAction: { allow: {} },
    rules,
    visibilityConfig: visibility('edge'),
  };
  return [
    await leave(sandbox, wafObject('IPSet', 'office', setSpec), { id: set.Id, arn: set.ARN, lockToken: set.LockToken }),
    await leave(sandbox, wafObject('WebACL', 'edge', aclSpec), { id: acl.Id, arn: acl.ARN, lockToken: acl.LockToken }),
  ];
}

async function lookFirst(sandbox: Sandbox, objects: KubeObject[]) {
  const { ec2, proxy, kubeTap } = sandbox;
  const { id: GroupId } = objects.find(({ kind }) => kind === 'SecurityGroup').status;
  const hidden = {
    GroupId,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
  };
  await ec2.authorizeSecurityGroupIngress(hidden);
  const text = await sandbox.run(['controller', '--dry-run', '--cluster-id=sandbox']);
  expect(text.code, text.stderr).toBe(0);
  expect(text.stdout).toMatch(
    new RegExp(`web \\(${GroupId}\\): would change\\n +RevokeSecurityGroupIngress: .*0\\.0\\.0\\.0/0`),
  );
  expect(text.stdout).toContain('Of 6 objects, owner tags only: 5, would change: 1.');

  await ec2.revokeSecurityGroupIngress(hidden);
  const json = await sandbox.run(['controller', '--dry-run', '--cluster-id=sandbox', '--output=json']);
  const forecast = JSON.parse(json.stdout);
  expect(forecast.summary).toMatchObject({ claim: 6, update: 0 });
  expect([...proxy.writes(), ...kubeTap.writes()]).toEqual([]);
  return forecast.objects.flatMap(({ calls }) => calls.map(({ operation }) => operation));
}

/** The migration from start to end and back, in a cluster that has no CRDs yet. */
export async function migrate(sandbox: Sandbox, ackCrdDirectory: string): Promise<void> {
  const { kube, ec2, wafv2, proxy } = sandbox;
  await installCrds(kube, ackCrdDirectory);
  const objects = [...(await leaveNetwork(sandbox)), ...(await leaveFirewall(sandbox))];
  const refused = sandbox.spawnController();
  const foreseen = await lookFirst(sandbox, objects);
  expect(await refused.exited).toMatchObject({ code: 1 });
  expect(refused.logs().at(-1).error).toMatch(/are ACK's\..*kubectl apply --server-side/);

  await installCrds(kube);
  await until('the new schemas to be published', async () => {
    const paths = ['ec2', 'wafv2'].map((service) => `/openapi/v3/apis/${service}.services.k8s.aws/v1alpha1`);
    const documents = await Promise.all(paths.map((path) => kubeRequest(kube.access, path)));
    const schemas: any[] = documents.flatMap(({ components }) => Object.values(components.schemas));
    return schemas.every(
      ({ properties }) => !properties?.spec || !properties.status?.properties || properties.status.properties.ackord,
    );
  });
  const controller = await sandbox.startController();
  for (const before of objects) {
    const after = await kube.synced(before);
    expect([after.spec, after.metadata.generation]).toEqual([before.spec, before.metadata.generation]);
    expect(after.metadata.finalizers).toEqual([`finalizers.${after.apiVersion.split('/')[0]}/${after.kind}`]);
    const { conditions: _conditions, lockToken: _lockToken, ...identity } = before.status;
    expect(after.status).toMatchObject(identity);
  }
  expect(await writesOverSweeps(sandbox)).toEqual([]);
  const sent = operations(proxy.writes()).sort();
  expect(sent).toEqual([...Array(4).fill('CreateTags'), 'TagResource', 'TagResource']);
  expect(sent).toEqual(foreseen.sort());
  const keys = proxy.writes().flatMap(({ input }) => input.Tags.map(({ Key }) => Key));
  expect([...new Set(keys)].sort()).toEqual(['ackord/holder', 'ackord/owner']);
  const { id: group } = objects[3].status;
  expect(await tagsOf(ec2, group)).toMatchObject({ 'services.k8s.aws/controller-version': 'ec2-1.20.0' });
  expect(await rulesOf(ec2, group)).toEqual(['in tcp 443 10.0.0.0/8', `in tcp 443 ${group}`]);

  // The way back: ACK sends the lock token that it finds in the status.
  await kube.patch('IPSet/office', { spec: { addresses: ['192.0.2.0/24'] } });
  await kube.synced('IPSet/office');
  await controller.stop();
  await installCrds(kube, ackCrdDirectory);
  const set = await kube.waitFor('IPSet/office', ({ status }) => status.observedGeneration === undefined);
  expect(condition(set, 'ACK.ResourceSynced').status).toBe('True');
  await wafv2.updateIPSet({
    Name: 'office',
    Scope: 'REGIONAL',
    Id: set.status.id,
    LockToken: set.status.lockToken,
    Addresses: [],
  });
}
