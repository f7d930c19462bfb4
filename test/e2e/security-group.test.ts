import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { condition } from '../sandbox/kube.ts';
import { cidrs, groups, prefixList, ref, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { eventAbout, rulesOf, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';
import { eventually } from '../sandbox/wait.ts';

const WEB = 'SecurityGroup/web';
const web = (...ingressRules) => securityGroup('web', { ingressRules });

test('every kind of peer and protocol reaches AWS in both directions', async ({ sandbox }) => {
  const { kube, ec2, accountId } = sandbox;
  await sandbox.startController();
  const [network, list, peer] = await kube.converge(vpc(), prefixList('offices'), securityGroup('peer'));
  const [vpcID, listId, peerId] = [network.status.vpcID, list.status.id, peer.status.id];
  const rules = [
    { ipProtocol: 'udp', fromPort: 50, toPort: 53, ipRanges: [{ cidrIP: '10.1.0.0/16', description: 'four' }] },
    { ipProtocol: 'icmp', fromPort: 3, toPort: 4, ...cidrs('10.2.0.0/16') },
    { ipProtocol: '50', ipv6Ranges: [{ cidrIPv6: '2001:db8::/32', description: 'six' }] },
    tcp(1, { prefixListIDs: [{ prefixListID: listId, description: 'list' }] }),
    tcp(2, { prefixListIDs: [{ prefixListRef: ref('offices') }] }),
    tcp(3, { userIDGroupPairs: [{ groupID: peerId, userID: accountId, vpcID, description: 'pair' }] }),
    tcp(4, { userIDGroupPairs: [{ groupName: 'peer', vpcRef: ref('main') }] }),
    tcp(5, { userIDGroupPairs: [{ groupRef: ref('peer'), peeringStatus: 'active', vpcPeeringConnectionID: 'pcx-1' }] }),
    { ipProtocol: '-1', userIDGroupPairs: [{ description: 'self' }] },
  ];
  const spec = { vpcRef: undefined, vpcID, name: 'Web tier', ingressRules: rules, egressRules: rules };
  const [{ status }] = await kube.converge(securityGroup('web', spec));

  const expected = [
    'udp 50..53 10.1.0.0/16 (four)',
    'icmp 3..4 10.2.0.0/16',
    '50 2001:db8::/32 (six)',
    `tcp 1 ${listId} (list)`,
    `tcp 2 ${listId}`,
    `tcp 3 ${peerId} (pair)`,
    `tcp 4 ${peerId}`,
    `tcp 5 ${peerId}`,
    `all ${status.id} (self)`,
  ].flatMap((rule) => [`in ${rule}`, `out ${rule}`]);
  expect(await rulesOf(ec2, status.id)).toEqual(expected.sort());
  const { SecurityGroups } = await ec2.describeSecurityGroups({ GroupIds: [status.id] });
  expect(SecurityGroups).toMatchObject([{ GroupName: 'Web tier', Description: 'web', VpcId: vpcID }]);
  expect(status.rules).toHaveLength(expected.length);
  expect(status.ackResourceMetadata).toMatchObject({
    ownerAccountID: accountId,
    region: 'us-east-1',
    arn: `arn:aws:ec2:us-east-1:${accountId}:security-group/${status.id}`,
  });
  expect(await writesOverSweeps(sandbox)).toEqual([]);
});

test('absent and empty egressRules both mean no egress, in either address family', async ({ sandbox }) => {
  await sandbox.startController();
  await sandbox.kube.converge(vpc({ amazonProvidedIPv6CIDRBlock: true }));
  const rulesWith = async (egressRules?) => {
    const [{ status }] = await sandbox.kube.converge(securityGroup('web', { egressRules }));
    return rulesOf(sandbox.ec2, status.id);
  };
  expect(await rulesWith()).toEqual([]);
  expect(await writesDuring(sandbox, () => rulesWith([]))).toEqual([]);
  expect(await rulesWith([tcp(443, cidrs('0.0.0.0/0'))])).toEqual(['out tcp 443 0.0.0.0/0']);
  expect(await rulesWith()).toEqual([]);
});

test("a rule's description is changed and cleared in place", async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const described = (description?: string) => web(tcp(22, { ipRanges: [{ cidrIP: '10.0.0.0/8', description }] }));
  const [, { status }] = await kube.converge(vpc(), described('old'));
  const writes = await writesDuring(sandbox, async () => {
    await kube.converge(described('new'));
    expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 22 10.0.0.0/8 (new)']);
    await kube.converge(described());
    expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 22 10.0.0.0/8']);
  });
  expect(writes).toEqual(Array(2).fill('UpdateSecurityGroupRuleDescriptionsIngress'));
});

test("an edit of the group's description is refused by name, and heals on revert", async ({ sandbox }) => {
  const { kube } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc(), securityGroup('web'));
  const writes = await writesDuring(sandbox, async () => {
    await kube.apply(securityGroup('web', { description: 'reworded' }));
    expect(await kube.stalled(WEB)).toMatchObject({
      reason: 'FixedFieldChanged',
      message: expect.stringContaining('spec.description'),
    });
    expect(condition(await kube.get(WEB), 'ACK.Terminal').status).toBe('True');
    const [healed] = await kube.converge(securityGroup('web'));
    expect(condition(healed, 'ACK.Terminal')?.status).not.toBe('True');
  });
  expect(writes).toEqual([]);
});

test('a revocation does not wait for a reference, which wakes the group when it resolves', async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController({ 'sweep-interval': '1h', 'retry-base': '1h' });
  const [, { status }] = await kube.converge(vpc(), web(tcp(22, cidrs('0.0.0.0/0'))));

  await kube.apply(web(tcp(443, groups('balancer'))));
  expect((await kube.unready(WEB, 'ReferenceNotFound')).message).toContain('balancer');
  expect(await rulesOf(ec2, status.id)).toEqual([]);

  const [balancer] = await kube.converge(securityGroup('balancer'));
  await kube.synced(WEB);
  expect(await rulesOf(ec2, status.id)).toEqual([`in tcp 443 ${balancer.status.id}`]);
});

test("drift is repaired, but the Load Balancer Controller's rule stays and shows in status", async ({ sandbox }) => {
  const { kube, ec2 } = sandbox;
  await sandbox.startController();
  const [, { status }] = await kube.converge(vpc(), web(tcp(443, cidrs('10.0.0.0/8'))));
  const permission = (port: number, CidrIp: string, Description?: string) => ({
    GroupId: status.id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp, Description }] }],
  });
  const marker = 'elbv2.k8s.aws/targetGroupBinding=shared';
  await ec2.authorizeSecurityGroupIngress(permission(8080, '10.0.0.0/16', marker));
  await ec2.authorizeSecurityGroupIngress(permission(22, '0.0.0.0/0'));
  await ec2.revokeSecurityGroupIngress(permission(443, '10.0.0.0/8'));

  const expected = ['in tcp 443 10.0.0.0/8', `in tcp 8080 10.0.0.0/16 (${marker})`];
  await eventually(async () => expect(await rulesOf(ec2, status.id)).toEqual(expected));
  await eventually(async () =>
    expect((await kube.synced(WEB)).status.keptRules).toEqual([expect.stringContaining(marker)]),
  );
  expect(await writesOverSweeps(sandbox)).toEqual([]);
});

test('a process killed in the middle of a change leaves the shared traffic allowed', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const first = await sandbox.startController();
  const [, { status }] = await kube.converge(vpc(), web(tcp(443, cidrs('10.1.0.0/24'))));
  proxy.after(({ write }) => write && first.kill());
  await kube.apply(web(tcp(443, cidrs('10.1.0.0/16'))));
  await first.exited;
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 443 10.1.0.0/16', 'in tcp 443 10.1.0.0/24']);

  await sandbox.startController();
  await kube.synced(WEB);
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 443 10.1.0.0/16']);
});

test('a full group is changed in place, or else waits for consent to that one plan', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.settings.rulesPerGroup = 2;
  await sandbox.startController();
  const full = (peers) => web(tcp(22, cidrs('10.9.0.0/16')), tcp(443, peers));
  const [, peer, { status }] = await kube.converge(vpc(), securityGroup('peer'), full(cidrs('10.1.0.0/24')));
  const widening = await writesDuring(sandbox, () => kube.converge(full(cidrs('10.1.0.0/16'))));
  expect(widening).toEqual(['ModifySecurityGroupRules']);

  await kube.apply(full(groups('peer')));
  const { reason, message } = await kube.stalled(WEB);
  expect(reason).toBe('DisruptionNotAllowed');
  await kube.annotate(WEB, { 'ackord/allow-disruption': '0badf00d' });
  await writesOverSweeps(sandbox);
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 22 10.9.0.0/16', 'in tcp 443 10.1.0.0/16']);

  await kube.annotate(WEB, { 'ackord/allow-disruption': /allow-disruption: "(.+?)"/.exec(message)[1] });
  await kube.synced(WEB);
  expect(await rulesOf(ec2, status.id)).toEqual(['in tcp 22 10.9.0.0/16', `in tcp 443 ${peer.status.id}`]);
});

const threeRules = () => web(tcp(443, cidrs('10.1.0.0/16', '10.2.0.0/16', '10.3.0.0/16')));

test('the rule quota comes from Service Quotas, and raising it heals the group', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  proxy.settings.rulesPerGroup = 2;
  await sandbox.startController();
  await kube.apply(vpc(), threeRules());
  expect((await kube.stalled(WEB)).message).toContain('The quota is 2 ');
  expect(proxy.writes().filter(({ error }) => error)).toEqual([]);

  proxy.settings.rulesPerGroup = 3;
  expect((await kube.synced(WEB)).status.rules).toHaveLength(3);
});

test('--sg-rule-quota replaces the look-up', async ({ sandbox }) => {
  await sandbox.startController({ 'sg-rule-quota': 2 });
  await sandbox.kube.apply(vpc(), threeRules());
  expect((await sandbox.kube.stalled(WEB)).message).toContain('The quota is 2 ');
  expect(sandbox.proxy.calls.filter(({ operation }) => operation === 'GetServiceQuota')).toEqual([]);
});

test('when Service Quotas is denied, AWS decides, and its refusal is explained and backed off', async ({ sandbox }) => {
  const { kube, proxy } = sandbox;
  proxy.fault({ on: /ServiceQuota/, error: 'denied' });
  proxy.settings.rulesPerGroup = 2;
  await sandbox.startController();
  await kube.converge(vpc(), web(tcp(443, cidrs('10.1.0.0/16'))));

  await kube.apply(threeRules());
  const { reason, message } = await kube.stalled(WEB);
  expect(reason).toBe('QuotaExceeded');
  expect(message).toMatch(/RulesPerSecurityGroupLimitExceeded.*assumed.*holds 1; the change adds 2/);
  await eventAbout(sandbox, WEB, (event) => event.reason === 'QuotaExceeded');
  await eventually(() => {
    const [last, previous] = proxy
      .writes()
      .filter(({ error }) => error)
      .reverse();
    expect(last.time - previous.time).toBeGreaterThan(1500);
  });

  proxy.settings.rulesPerGroup = 3;
  await kube.synced(WEB);
});
