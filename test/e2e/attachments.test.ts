// A subnet has one ACL and one table, a VPC one set of options, and a load balancer one web ACL.
import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { ec2Object, ref, subnet, vpc } from '../sandbox/manifests.ts';
import { operations, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { dhcpOptions, networkAcl, routeTable } from '../sandbox/routing.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { BALANCER } from '../sandbox/takeovers.ts';
import { arnOf, visibilityConfig, webAcl } from '../sandbox/waf.ts';

const consentIn = (message: string) => ({ 'ackord/allow-disruption': /allow-disruption: "(.+?)"/.exec(message)[1] });
const associations = ({ proxy }: Sandbox, start: number) =>
  operations(proxy.writes(start)).filter((name) => /ssociat/.test(name));
const OTHER_BALANCER = BALANCER.replace('shop', 'blog');

async function aclOf({ ec2 }: Sandbox, subnetId: string) {
  const Filters = [{ Name: 'association.subnet-id', Values: [subnetId] }];
  const [acl] = (await ec2.describeNetworkAcls({ Filters })).NetworkAcls;
  return {
    ...acl,
    association: acl.Associations.find(({ SubnetId }) => SubnetId === subnetId).NetworkAclAssociationId,
  };
}

const optionsOf = async ({ ec2 }: Sandbox, id: string) =>
  (await ec2.describeVpcs({ VpcIds: [id] })).Vpcs[0].DhcpOptionsId;
const webAclOf = async ({ wafv2 }: Sandbox) =>
  (await wafv2.getWebACLForResource({ ResourceArn: BALANCER })).WebACL?.ARN;

test('what is in use is let go of only with consent, and what is empty at once', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  await sandbox.startController();
  const [main, used, empty, acl, options, waf] = await kube.converge(
    vpc(),
    subnet('used'),
    subnet('empty', { cidrBlock: '10.0.2.0/24' }),
    networkAcl('acl', ['used', 'empty']),
    dhcpOptions('dns', 'main'),
    webAcl('waf', { resourceARNs: [BALANCER] }),
  );
  await ec2.createNetworkInterface({ SubnetId: used.status.subnetID });
  const start = proxy.calls.length;
  await kube.apply(networkAcl('acl', []));
  await kube.delete(options, waf);
  const holds = [];
  for (const object of [acl, options, waf]) holds.push([object, await kube.unready(object, 'AwaitingTakeover')]);
  await writesOverSweeps(sandbox);
  expect(associations(sandbox, start)).toEqual(['ReplaceNetworkAclAssociation']);
  expect((await aclOf(sandbox, empty.status.subnetID)).IsDefault).toBe(true);
  expect((await aclOf(sandbox, used.status.subnetID)).NetworkAclId).toBe(acl.status.id);
  expect(await optionsOf(sandbox, main.status.vpcID)).toBe(options.status.dhcpOptionsID);
  expect(await webAclOf(sandbox)).toBe(arnOf(waf));

  for (const [object, { message }] of holds) await kube.annotate(object, consentIn(message));
  await kube.synced(acl);
  await kube.gone(options, waf);
  expect((await aclOf(sandbox, used.status.subnetID)).IsDefault).toBe(true);
  expect(await optionsOf(sandbox, main.status.vpcID)).not.toBe(options.status.dhcpOptionsID);
  expect(await webAclOf(sandbox)).toBeUndefined();
});

test('the first object that lists a resource keeps it until it lets go', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  const listing = (name: string) => [
    networkAcl(name, ['web']),
    dhcpOptions(name, 'main'),
    webAcl(name, { resourceARNs: [BALANCER] }),
  ];
  // The second ones are older, so only what AWS holds can tell who was first.
  await kube.converge(networkAcl('a-second', []), dhcpOptions('a-second'), webAcl('a-second'), vpc());
  const [web] = await kube.converge(subnet('web'), listing('first'));
  const start = proxy.calls.length;
  const seconds = await kube.apply(listing('a-second'));
  for (const second of seconds) {
    const { reason, message } = await kube.stalled(second);
    expect([reason, message]).toEqual([
      'OwnedByAnother',
      expect.stringContaining(`${second.kind} ${sandbox.namespace}/first`),
    ]);
  }
  await writesOverSweeps(sandbox);
  expect(associations(sandbox, start)).toEqual([]);

  await kube.apply(networkAcl('first', []), dhcpOptions('first'), webAcl('first', { resourceARNs: [OTHER_BALANCER] }));
  const [acl, , waf] = await Promise.all(seconds.map((second) => kube.synced(second)));
  for (const first of listing('first')) await kube.synced(first);
  expect(associations(sandbox, start).sort()).toEqual([
    'AssociateDhcpOptions',
    'AssociateWebACL',
    'AssociateWebACL',
    'ReplaceNetworkAclAssociation',
  ]);
  expect([(await aclOf(sandbox, web.status.subnetID)).NetworkAclId, await webAclOf(sandbox)]).toEqual([
    acl.status.id,
    arnOf(waf),
  ]);
});

test("a stranger's ACL, options, web ACL or table is replaced only with consent", async ({ sandbox }) => {
  const { kube, ec2, wafv2, proxy } = sandbox;
  await sandbox.startController();
  const [main, web, table] = await kube.converge(vpc(), subnet('web'), routeTable('ours'));
  const VpcId = main.status.vpcID;
  const { NetworkAclId } = (await ec2.createNetworkAcl({ VpcId })).NetworkAcl;
  await ec2.replaceNetworkAclAssociation({
    NetworkAclId,
    AssociationId: (await aclOf(sandbox, web.status.subnetID)).association,
  });
  const DhcpConfigurations = [{ Key: 'domain-name-servers', Values: ['10.0.0.53'] }];
  const { DhcpOptionsId } = (await ec2.createDhcpOptions({ DhcpConfigurations })).DhcpOptions;
  await ec2.associateDhcpOptions({ DhcpOptionsId, VpcId });
  const VisibilityConfig = {
    SampledRequestsEnabled: false,
    CloudWatchMetricsEnabled: false,
    MetricName: visibilityConfig.metricName,
  };
  const { ARN } = (
    await wafv2.createWebACL({ Name: 'theirs', Scope: 'REGIONAL', DefaultAction: { Allow: {} }, VisibilityConfig })
  ).Summary;
  await wafv2.associateWebACL({ WebACLArn: ARN, ResourceArn: BALANCER });
  const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: '10.0.9.0/24' })).Subnet;
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
  await ec2.associateRouteTable({ SubnetId, RouteTableId });

  const start = proxy.calls.length;
  const adoption = {
    'services.k8s.aws/adoption-policy': 'adopt',
    'services.k8s.aws/adoption-fields': JSON.stringify({ subnetID: SubnetId }),
  };
  const takers = await kube.apply(
    networkAcl('acl', ['web']),
    dhcpOptions('dns', 'main'),
    webAcl('waf', { resourceARNs: [BALANCER] }),
    subnet('adopted', { cidrBlock: '10.0.9.0/24', routeTableRefs: [ref('ours')] }, adoption),
  );
  const stalls = await Promise.all(takers.map((taker) => kube.stalled(taker)));
  expect(stalls.map(({ reason, message }) => [reason, /taken from (\S+),/.exec(message)?.[1]])).toEqual(
    [NetworkAclId, DhcpOptionsId, ARN, RouteTableId].map((id) => ['DisruptionNotAllowed', id]),
  );
  expect(associations(sandbox, start)).toEqual([]);

  for (const [index, taker] of takers.entries()) await kube.annotate(taker, consentIn(stalls[index].message));
  for (const taker of takers) await kube.synced(taker);
  expect(associations(sandbox, start)).toHaveLength(4);
  expect(proxy.writes(start).find(({ operation }) => operation === 'ReplaceRouteTableAssociation').input).toMatchObject(
    {
      RouteTableId: table.status.routeTableID,
    },
  );
});

test("an id does not attach to another namespace's resource when references may not", async ({ sandbox }) => {
  const { kube, namespace } = sandbox;
  const other = kube.in(`${namespace}-other`);
  await kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: `${namespace}-other` } });
  await sandbox.startController({
    'enable-cross-namespace': 'false',
    'watch-namespace': `${namespace},${namespace}-other`,
  });
  const [main, web, table] = await kube.converge(vpc(), subnet('web'), routeTable('table'));
  const { vpcID } = main.status;
  const intruders: KubeObject[] = [
    ec2Object('NetworkACL', 'acl', { vpcID, associations: [{ subnetID: web.status.subnetID }] }),
    { ...dhcpOptions('dns'), spec: { ...dhcpOptions('dns').spec, vpc: [vpcID], vpcRefs: undefined } },
    ec2Object('InternetGateway', 'out', { vpc: vpcID }),
    ec2Object('VPCEndpoint', 's3', {
      vpcID,
      serviceName: 'com.amazonaws.us-east-1.s3',
      routeTableIDs: [table.status.routeTableID],
    }),
  ];
  const writes = await writesDuring(sandbox, async () => {
    for (const object of await other.apply(intruders))
      expect((await other.stalled(object)).reason).toBe('ReferenceNotAllowed');
  });
  expect(writes.sort()).toEqual(['CreateDhcpOptions', 'CreateInternetGateway', 'CreateNetworkAcl']);
});
