import { expect, test } from 'vitest';
import { adapters } from '../../aws/adapters.ts';
import { ANNOTATION } from '../../core/directives.ts';
import { OWNER_TAG } from '../../core/identity.ts';
import { timestamp } from '../../core/timestamp.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { cidrs, ec2Object, groups, prefixList, ref, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { rulesOf } from '../sandbox/observe.ts';
import { clientOver } from '../sandbox/proxy/memory/memory.ts';
import { changeInAws, geo, ipSet, rule, webAcl } from '../sandbox/waf.ts';
import { MINUTE, wafAccount } from './waf-account.ts';

function account(...kinds: string[]) {
  const world = wafAccount(
    'us-east-1',
    adapters.filter(({ kind }) => kinds.includes(kind.name)),
  );
  const ec2 = clientOver(world.aws.sendDirect, 'ec2');
  const permissions = (port: number, Description?: string) => [
    { IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp: '10.0.0.0/8', Description }] },
  ];
  return {
    ...world,
    ec2,
    allow: (GroupId: string, port: number, description?: string) =>
      ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions: permissions(port, description) }),
    revoke: (GroupId: string, port: number) =>
      ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions: permissions(port) }),
    undone: (object: KubeObject): string[] =>
      (world.find(object).status.ackord.repairedDrift ?? []).flatMap(({ undone }) => undone).sort(),
    warnings: () => world.kube.events.filter(({ reason }) => reason === 'DriftRepaired'),
  };
}

const web = (...ports: number[]) =>
  securityGroup('web', { ingressRules: ports.map((port) => tcp(port, cidrs('10.0.0.0/8'))) });

test('a repair warns with the whole rule, and the status keeps the last five that differ', async () => {
  const { aws, clock, converge, find, allow, undone, warnings } = account('VPC', 'SecurityGroup');
  const [, { status }] = await converge(vpc(), web(443));
  await allow(status.id, 22, 'INC-7 Dana');
  await clock.run(2 * MINUTE);
  const line = 'removed from ingressRules: tcp 22 from 10.0.0.0/8, described as "INC-7 Dana"';
  expect(warnings()).toMatchObject([{ type: 'Warning', message: expect.stringContaining(line) }]);
  expect(find(web()).status.ackord.repairedDrift).toMatchObject([
    { operation: 'RevokeSecurityGroupIngress', requestId: aws.writes().at(-1)!.requestId, undone: [line] },
  ]);

  for (const port of [1, 2, 3, 4, 5, 5, 5]) {
    await allow(status.id, port);
    await clock.run(2 * MINUTE);
  }
  expect(undone(web())).toEqual([1, 2, 3, 4, 5].map((n) => `removed from ingressRules: tcp ${n} from 10.0.0.0/8`));
  expect(find(web()).status.ackord.repairedDrift[0].times).toBe(3);
  expect(find(web()).status.ackord.recentChanges).toHaveLength(5);
});

test('what was changed by hand is told from what a commit takes away, across a restart', async () => {
  const { clock, converge, restart, find, allow, revoke, undone, warnings } = account('VPC', 'SecurityGroup');
  const [, { status }] = await converge(vpc(), web(80, 443, 8080));
  await converge(web(80, 443));
  expect(warnings()).toEqual([]);
  restart();
  await clock.run(MINUTE / 4);
  await allow(status.id, 22, 'by hand');
  await revoke(status.id, 443);
  await converge(web(443, 8443));
  expect(undone(web())).toEqual([
    'added to ingressRules: tcp 443 from 10.0.0.0/8',
    'removed from ingressRules: tcp 22 from 10.0.0.0/8, described as "by hand"',
  ]);
  expect(find(web()).status.ackord.recentChanges).toContainEqual(
    expect.objectContaining({ cause: 'generation 3', replaced: ['removed from ingressRules: tcp 80 from 10.0.0.0/8'] }),
  );
});

test('a change by hand is reported though a commit changes the same part', async () => {
  const { ec2, converge, undone } = account('VPC', 'SecurityGroup');
  const tagged = (value: string) => securityGroup('web', { tags: [{ key: 'team', value }] });
  const [, { status }] = await converge(vpc(), tagged('blue'));
  await ec2.createTags({ Resources: [status.id], Tags: [{ Key: 'team', Value: 'red' }] });
  await converge(tagged('green'));
  expect(undone(web())).toEqual(['changed tags.team from "red" to "green"']);
});

test('the revert of an unfinished commit and a group that is made again are no drift', async () => {
  const { aws, ec2, clock, apply, converge, find, warnings } = account('VPC', 'SecurityGroup');
  const [, { status }] = await converge(vpc(), web(443));
  const stop = aws.after(({ operation }) => operation === 'AuthorizeSecurityGroupIngress' && (stop(), apply(web(443))));
  apply(web(22, 443));
  await clock.run(2 * MINUTE);
  expect(find(web()).status.ackord.recentChanges.slice(0, 2)).toMatchObject([
    { description: 'revoke tcp 22 from 10.0.0.0/8', cause: 'generation 3' },
    { description: 'allow tcp 22 from 10.0.0.0/8', cause: 'generation 2' },
  ]);
  await ec2.deleteSecurityGroup({ GroupId: status.id });
  await clock.run(10 * MINUTE);
  expect(find(web()).status.id).not.toBe(status.id);
  expect(warnings()).toEqual([]);
});

test('a rule that follows its peer to a new id blames nobody, unlike one added by hand meanwhile', async () => {
  const { clock, converge, find, allow, undone, ...world } = account('VPC', 'SecurityGroup');
  const front = securityGroup('web', { ingressRules: [tcp(80, groups('peer'))] });
  const retained = securityGroup('peer', {}, { 'services.k8s.aws/deletion-policy': 'retain' });
  const [, first, { status }] = await converge(vpc(), retained, front);
  world.delete(retained);
  await world.gone(retained);
  await world.ec2.deleteTags({ Resources: [first.status.id], Tags: [{ Key: OWNER_TAG }] });
  const [second] = await converge(securityGroup('peer', { name: 'successor' }));
  await allow(status.id, 22);
  await clock.run(3 * MINUTE);
  expect(await rulesOf(world.ec2, status.id)).toEqual([`in tcp 80 ${second.status.id}`]);
  expect(undone(front)).toEqual(['removed from ingressRules: tcp 22 from 10.0.0.0/8']);
  expect(find(front).status.ackord.recentChanges.flatMap(({ replaced = [] }) => replaced)).toContain(
    `removed from ingressRules: tcp 80 from ${first.status.id}`,
  );
});

test('an edit that was ignored for a time is no drift when it applies at last', async () => {
  const { ec2, clock, converge, warnings } = account('VPC', 'SecurityGroup');
  const ignoring = (fields: string, port: number) =>
    securityGroup('web', web(port).spec, { [ANNOTATION.ignoreFieldDrift]: fields });
  const [, { status }] = await converge(vpc(), web(80));
  await converge(ignoring('spec.ingressRules', 443));
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 80 10.0.0.0/8']);
  await converge(ignoring('spec.tags', 443));
  await clock.run(2 * MINUTE);
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 443 10.0.0.0/8']);
  expect(warnings()).toEqual([]);
});

test('an ACL that takes a subnet which was made again reports no drift', async () => {
  const { ec2, clock, converge, warnings, ...world } = account('VPC', 'Subnet', 'NetworkACL');
  const acl = ec2Object('NetworkACL', 'acl', { vpcRef: ref('main'), associations: [{ subnetRef: ref('a') }] });
  const [, first, { status }] = await converge(vpc(), subnet('a'), acl);
  await ec2.deleteSubnet({ SubnetId: first.status.subnetID });
  await clock.run(15 * MINUTE);
  const { NetworkAcls } = await ec2.describeNetworkAcls({ NetworkAclIds: [status.id] });
  expect(NetworkAcls[0].Associations).toMatchObject([{ SubnetId: world.find(first).status.subnetID }]);
  expect(warnings()).toEqual([]);
});

test('the log has the whole rule before the call that removes it leaves', async () => {
  const { aws, clock, converge, allow, logs } = account('VPC', 'SecurityGroup');
  const [, { status }] = await converge(vpc(), web(443));
  let logged;
  aws.after(({ operation }) => operation === 'RevokeSecurityGroupIngress' && (logged = [...logs]));
  await allow(status.id, 22, 'INC-7');
  await clock.run(2 * MINUTE);
  const undone = ['removed from ingressRules: tcp 22 from 10.0.0.0/8, described as "INC-7"'];
  expect(logged).toMatchObject([{ msg: 'repairing drift', name: 'web', undone }]);
});

test('a rule that was kept through one commit is reported when the next ends the keeping', async () => {
  const { clock, converge, allow, undone } = account('VPC', 'SecurityGroup');
  const annotations = { 'ackord/keep-drift-until': timestamp(clock.now() + 60 * MINUTE) };
  const keeping = (group: KubeObject) => ({ ...group, metadata: { ...group.metadata, annotations } });
  const [, { status }] = await converge(vpc(), keeping(web(80)));
  await allow(status.id, 22);
  await converge(keeping(web(443)));
  expect(undone(web())).toEqual([]);
  await converge({ ...web(8443), metadata: { name: 'web', annotations: { 'ackord/keep-drift-until': '' } } });
  expect(undone(web())).toEqual(['removed from ingressRules: tcp 22 from 10.0.0.0/8']);
});

test('a repair whose reply is lost is recorded all the same', async () => {
  const { aws, clock, converge, find, allow } = account('VPC', 'SecurityGroup');
  const [, { status }] = await converge(vpc(), web(443));
  aws.fault({ on: 'RevokeSecurityGroupIngress', nth: 1, loseReply: true });
  await allow(status.id, 22);
  await clock.run(3 * MINUTE);
  expect(find(web()).status.ackord.repairedDrift).toMatchObject([
    { unconfirmed: true, undone: ['removed from ingressRules: tcp 22 from 10.0.0.0/8'] },
  ]);
});

test.for([false, true])('each sort of change can be put back from its record (with a commit: %s)', async (edits) => {
  const kinds = ['VPC', 'InternetGateway', 'RouteTable', 'NetworkACL', 'ManagedPrefixList', 'IPSet', 'WebACL'];
  const { ec2, wafv2, clock, converge, undone } = account(...kinds);
  const vpcRef = ref('main');
  const manifests = (version: number) => {
    const [cidr, tags] = [`10.${version}.0.0/16`, [{ key: 'team', value: 'blue' }]];
    const entry = { ruleNumber: version, ruleAction: 'allow', protocol: '-1', cidrBlock: cidr, egress: false };
    const route = { destinationCIDRBlock: `172.${version}.0.0/16`, gatewayRef: ref('out') };
    return [
      ec2Object('RouteTable', 'table', { vpcRef, routes: [route], tags }),
      ec2Object('NetworkACL', 'acl', { vpcRef, entries: [entry] }),
      prefixList('list', { entries: [{ cidr }] }),
      ipSet('set', { addresses: [cidr] }),
      webAcl('shop', { rules: [rule('geo', version, geo('AQ'))] }),
    ];
  };
  const [, gateway] = await converge(vpc(), ec2Object('InternetGateway', 'out', { vpcRef }));
  const [table, acl, list, set, shop] = await converge(...manifests(1));
  const [GatewayId, RouteTableId] = [gateway.status.internetGatewayID, table.status.routeTableID];
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', GatewayId });
  await ec2.createTags({ Resources: [RouteTableId], Tags: [{ Key: 'team', Value: 'red' }] });
  const denial = { RuleNumber: 9, Egress: false, RuleAction: 'deny', Protocol: '-1', CidrBlock: '192.0.2.0/24' };
  await ec2.createNetworkAclEntry({ NetworkAclId: acl.status.id, ...denial });
  const AddEntries = [{ Cidr: '192.0.2.0/24', Description: 'vendor' }];
  await ec2.modifyManagedPrefixList({ PrefixListId: list.status.id, CurrentVersion: 1, AddEntries });
  await changeInAws(wafv2, set, ({ Addresses }) => ({ Addresses: [...Addresses, '192.0.2.7/32'] }));
  await changeInAws(wafv2, shop, ({ Rules }) => ({ Rules: [...Rules, { ...Rules[0], Name: 'urgent', Priority: 9 }] }));
  await (edits ? converge(...manifests(2)) : clock.run(12 * MINUTE));

  expect([table, acl, list, set].map(undone)).toEqual([
    ['changed tags.team from "red" to "blue"', `removed from routes: 0.0.0.0/0 via ${GatewayId}`],
    ['removed from entries: ingress 9: deny all traffic from 192.0.2.0/24'],
    ['removed from entries: 192.0.2.0/24, described as "vendor"'],
    ['removed from addresses: 192.0.2.7/32'],
  ]);
  const rules = undone(shop).map((line) => JSON.parse(line.replace('removed rules[urgent]: ', '')));
  expect(rules).toEqual([rule('urgent', 9, geo('AQ'))]);
});

test('a status from before these records is not rewritten while idle, and its drift is still reported', async () => {
  const { clock, kube, converge, restart, find, allow, undone } = account('VPC', 'SecurityGroup');
  const [, { metadata, status }] = await converge(vpc(), web(443));
  const { baseline: _, recentChanges: __, ...ackord } = status.ackord;
  kube.setStatus('securitygroups', metadata, { ...status, ackord });
  const { resourceVersion } = find(web()).metadata;
  restart();
  await clock.run(5 * MINUTE);
  expect(find(web()).metadata.resourceVersion).toBe(resourceVersion);
  await allow(status.id, 22);
  await clock.run(2 * MINUTE);
  expect(undone(web())).toEqual(['removed from ingressRules: tcp 22 from 10.0.0.0/8']);
});

test('a rule that a status from before these records kept through a commit is reported in the end', async () => {
  const { clock, kube, converge, allow, undone } = account('VPC', 'SecurityGroup');
  const keep = { [ANNOTATION.keepDriftUntil]: timestamp(clock.now() + 10 * MINUTE) };
  const [, { metadata, status }] = await converge(vpc(), securityGroup('web', web(80).spec, keep));
  kube.setStatus('securitygroups', metadata, { ...status, ackord: { ...status.ackord, baseline: undefined } });
  await allow(status.id, 22);
  await converge(securityGroup('web', web(443).spec, keep));
  await clock.run(12 * MINUTE);
  expect(undone(web())).toEqual(['removed from ingressRules: tcp 22 from 10.0.0.0/8']);
});

test('a large repair is cut to size, and says how much is left out', async () => {
  const { wafv2, clock, converge, find } = account('IPSet');
  const [set] = await converge(ipSet('set'));
  const added = Array.from({ length: 2000 }, (_, n) => `10.0.${n >> 8}.${n % 256}/32`);
  await changeInAws(wafv2, set, ({ Addresses }) => ({ Addresses: [...Addresses, ...added] }));
  await clock.run(12 * MINUTE);
  const { ackord } = find(set).status;
  const [{ undone }] = ackord.repairedDrift;
  expect(undone.at(-1)).toBe(`and ${2001 - undone.length} more`);
  expect(JSON.stringify(ackord).length).toBeLessThan(5000);
});

test('the calls that a stalled object has left are stored once, and go when it heals', async () => {
  const { aws, clock, apply, converge, unready, find } = account('VPC', 'SecurityGroup');
  await converge(vpc(), web(80));
  const denial = aws.fault({ on: 'AuthorizeSecurityGroupIngress', error: 'UnauthorizedOperation' });
  apply(web(443));
  await unready(web(), 'AccessDenied');
  const stalled = find(web());
  expect(stalled.status.ackord.pending).toEqual({
    count: 1,
    calls: [{ operation: 'AuthorizeSecurityGroupIngress', description: 'allow tcp 443 from 10.0.0.0/8' }],
  });
  await clock.run(10 * MINUTE);
  expect(find(web()).metadata.resourceVersion).toBe(stalled.metadata.resourceVersion);
  denial.remove();
  expect((await converge(web(443)))[0].status.ackord.pending).toBeUndefined();
});
