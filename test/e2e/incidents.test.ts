import { describe, expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { cidrs, groups, prefixList, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { eventAbout, groupIds, rulesOf, tagsOf, writesDuring, writesOverSweeps } from '../sandbox/observe.ts';

describe('restart storm', () => {
  test('a restart sends no write, whatever AWS filled in and however it orders its lists', async ({ sandbox }) => {
    const { kube, proxy, kubeTap } = sandbox;
    const first = await sandbox.startController();
    const [, , , balancer] = await kube.converge(
      vpc({ cidrBlocks: ['10.0.0.0/16', '10.2.0.0/16', '10.1.0.0/16'] }),
      subnet('a'),
      prefixList('offices', { entries: [{ cidr: '203.0.113.0/24' }, { cidr: '198.51.100.0/24' }] }),
      securityGroup('balancer'),
    );
    // No userID, which AWS adds to each pair, and spellings that AWS reads back in another form.
    const ingressRules = [
      tcp(8080, { userIDGroupPairs: [{ groupID: balancer.status.id }] }),
      { ...tcp(8080, cidrs('10.0.3.7/24', '10.0.1.0/24')), ipProtocol: '6' },
      { ipProtocol: '58', ipv6Ranges: [{ cidrIPv6: '2001:DB8:0:0::/32' }] },
      { ipProtocol: '-1', fromPort: 0, toPort: 0, userIDGroupPairs: [{}] },
    ];
    await kube.converge(['a', 'b', 'c'].map((name) => securityGroup(name, { ingressRules })));
    await first.stop();

    proxy.fault({ shuffle: true });
    const kubeCalls = kubeTap.calls.length;
    const writes = await writesDuring(sandbox, async () => {
      await sandbox.startController();
      await writesOverSweeps(sandbox, 3);
    });
    expect(writes).toEqual([]);
    expect(kubeTap.calls.slice(kubeCalls).filter(({ method }) => method !== 'GET')).toEqual([]);
    expect((await kube.list('SecurityGroup')).map(({ metadata }) => metadata.generation)).toEqual([1, 1, 1, 1]);
  });

  test('a change under heavy throttling never removes a wanted rule', async ({ sandbox }) => {
    const { kube, proxy, ec2 } = sandbox;
    await sandbox.startController();
    const web = (office: string) => securityGroup('web', { ingressRules: [tcp(443, cidrs('10.9.0.0/16', office))] });
    const [, { status }] = await kube.converge(vpc(), web('10.1.0.0/24'));

    const seen: string[][] = [];
    proxy.after(async ({ write }) => write && seen.push(await rulesOf(ec2, status.id)));
    const additions = proxy.fault({ on: 'AuthorizeSecurityGroupIngress', error: 'throttle', times: 3 });
    proxy.fault({ on: 'RevokeSecurityGroupIngress', error: 'throttle', times: 2 });
    proxy.fault({ on: 'DescribeSecurityGroups', error: 'throttle', times: 2 });
    await kube.converge(web('10.1.0.0/16'));

    expect(additions.hits).toHaveLength(3);
    for (const rules of seen) {
      expect(rules).toContain('in tcp 443 10.9.0.0/16');
      expect(rules).toContainEqual(expect.stringContaining('in tcp 443 10.1.0.0/'));
    }
    expect(seen.at(-1)).toEqual(['in tcp 443 10.1.0.0/16', 'in tcp 443 10.9.0.0/16']);
  });
});

describe('silent quota', () => {
  test('a prefix list that overruns the quota gives the arithmetic, and no rule is touched', async ({ sandbox }) => {
    const { kube, ec2, proxy } = sandbox;
    await sandbox.startController();
    const Filters = [{ Name: 'prefix-list-name', Values: ['com.amazonaws.global.cloudfront.origin-facing'] }];
    const prefixListID = (await ec2.describeManagedPrefixLists({ Filters })).PrefixLists[0].PrefixListId;
    const balancer = (...ports: number[]) =>
      securityGroup('balancer', {
        ingressRules: [
          tcp(22, cidrs('10.0.0.0/8')),
          ...ports.map((port) => tcp(port, { prefixListIDs: [{ prefixListID }] })),
        ],
      });
    const [, { status }] = await kube.converge(vpc(), balancer(443));
    const before = await rulesOf(ec2, status.id);
    const start = proxy.calls.length;

    await kube.apply(balancer(443, 80));
    const { reason, message } = await kube.stalled('SecurityGroup/balancer');
    expect(reason).toBe('QuotaExceeded');
    for (const part of ['quota is 60', 'holds 56', 'adds 55', 'makes 111', 'counts as 55', 'raise the quota']) {
      expect(message).toContain(part);
    }
    const event = await eventAbout(sandbox, 'SecurityGroup/balancer', (each) => each.reason === 'QuotaExceeded');
    expect(event).toMatchObject({ type: 'Warning', message: expect.stringContaining('makes 111') });
    await writesOverSweeps(sandbox);
    expect(proxy.writes(start)).toEqual([]);
    expect(await rulesOf(ec2, status.id)).toEqual(before);
  });
});

describe('mutual references', () => {
  test.for([
    ['two groups that name each other', { a: 'b', b: 'a' }],
    ['a group that names itself', { a: 'a' }],
    ['a ring of three groups', { a: 'b', b: 'c', c: 'a' }],
  ])('%s: one wave converges, and deleting it ends', async ([, peerOf], { sandbox }) => {
    const { kube, ec2 } = sandbox;
    await sandbox.startController();
    const ring = Object.entries(peerOf).map(([name, peer]) =>
      securityGroup(name, { ingressRules: [tcp(80, groups(peer))], egressRules: [tcp(81, groups(peer))] }),
    );
    await kube.converge(vpc(), ring);
    const idOf = async (name: string) => (await kube.get(`SecurityGroup/${name}`)).status.id;
    for (const [name, peer] of Object.entries(peerOf)) {
      const peerId = await idOf(peer);
      expect(await rulesOf(ec2, await idOf(name))).toEqual([`in tcp 80 ${peerId}`, `out tcp 81 ${peerId}`]);
    }

    await kube.delete(...ring);
    await kube.gone(...ring);
    expect(await groupIds(ec2, (await kube.get('VPC/main')).status.vpcID)).toEqual([]);
  });
});

describe('lost subnet', () => {
  const subnetIds = async (ec2, vpcId: string) =>
    (await ec2.describeSubnets({ Filters: [{ Name: 'vpc-id', Values: [vpcId] }] })).Subnets.map(
      (each) => each.SubnetId,
    );

  test('an object finds its own subnet after a lost reply, and again after a lost status', async ({ sandbox }) => {
    const { kube, ec2, proxy } = sandbox;
    const controller = await sandbox.startController();
    const lost = proxy.fault({ on: 'CreateSubnet', nth: 1, loseReply: true, stale: { reads: 2 } });
    const [network, created] = await kube.converge(vpc(), subnet('a'));
    expect(created.status.subnetID).toBe(lost.hits[0].output.Subnet.SubnetId);

    await controller.kill();
    await kube.patch('Subnet/a', { status: null }, 'status');
    const writes = await writesDuring(sandbox, async () => {
      await sandbox.startController();
      expect((await kube.synced('Subnet/a')).status.subnetID).toBe(created.status.subnetID);
    });
    expect(writes).toEqual([]);
    expect(await subnetIds(ec2, network.status.vpcID)).toEqual([created.status.subnetID]);
  });

  test("a stranger's subnet on the CIDR is named, and left alone even on delete", async ({ sandbox }) => {
    const { kube, ec2 } = sandbox;
    await sandbox.startController();
    const [{ status }] = await kube.converge(vpc());
    const { SubnetId } = (await ec2.createSubnet({ VpcId: status.vpcID, CidrBlock: '10.0.1.0/24' })).Subnet;

    await kube.apply(subnet('a', { mapPublicIPOnLaunch: true }));
    const { reason, message } = await kube.stalled('Subnet/a');
    expect(reason).toBe('NameConflict');
    expect(message).toContain(SubnetId);
    expect(message).toContain('adoption-policy');

    await kube.delete('Subnet/a');
    await kube.gone('Subnet/a');
    expect(await subnetIds(ec2, status.vpcID)).toEqual([SubnetId]);
    expect(await tagsOf(ec2, SubnetId)).toEqual({});
  });
});
