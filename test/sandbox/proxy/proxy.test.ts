import { GetServiceQuotaCommand, ServiceQuotas } from '@aws-sdk/client-service-quotas';
import { WAFDuplicateItemException } from '@aws-sdk/client-wafv2';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { awsClients, newAccount, startMoto } from '../moto.ts';
import { startProxy } from './proxy.ts';

let moto, account;
beforeAll(async () => {
  moto = await startMoto();
  account = newAccount();
});
afterAll(() => moto.stop());

async function open(options = {}) {
  const proxy = await startProxy({ upstream: moto.url, ...options });
  onTestFinished(proxy.close);
  const { ec2, sts } = awsClients(proxy.url, account.credentials);
  const direct = awsClients(proxy.directUrl, account.credentials).ec2;
  const { VpcId } = (await direct.createVpc({ CidrBlock: '10.0.0.7/16' })).Vpc;
  const group = async (GroupName) => (await ec2.createSecurityGroup({ GroupName, Description: 'd', VpcId })).GroupId;
  const rulesOf = async (id) =>
    (await ec2.describeSecurityGroupRules({ Filters: [{ Name: 'group-id', Values: [id] }] })).SecurityGroupRules;
  const allow = (GroupId, ...IpPermissions) => ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
  const list = async (input = {}) =>
    (await ec2.createManagedPrefixList({ PrefixListName: 'l', AddressFamily: 'IPv4', MaxEntries: 5, ...input }))
      .PrefixList;
  return { proxy, ec2, sts, direct, VpcId, group, rulesOf, allow, list };
}

const codeOf = (call) =>
  call.then(
    () => 'ok',
    (error) => error.code ?? error.name,
  );
const tcp = (port, peers) => ({ IpProtocol: 'tcp', FromPort: port, ToPort: port, ...peers });
const from = (...cidrs) => ({ IpRanges: cidrs.map((CidrIp) => ({ CidrIp })) });
const fromList = (PrefixListId) => ({ PrefixListIds: [{ PrefixListId }] });
const tagged = (ResourceType, Value) => [{ ResourceType, Tags: [{ Key: 'owner', Value }] }];

describe('recording and faults', () => {
  test.each([false, true])("records the program's calls and not the test's (plain: %s)", async (plain) => {
    const { proxy, ec2, VpcId } = await open({ plain });
    const input = { Resources: [VpcId], Tags: [{ Key: 'a', Value: ' <&> é' }] };
    const { $metadata } = await ec2.createTags(input);
    const [vpc] = (await ec2.describeVpcs({ VpcIds: [VpcId] })).Vpcs;
    expect(vpc).toMatchObject({ CidrBlock: plain ? '10.0.0.7/16' : '10.0.0.0/16', Tags: input.Tags });
    expect(proxy.calls).toHaveLength(2);
    expect(proxy.writes()).toMatchObject([
      { operation: 'CreateTags', input, account: account.id, outcome: 'ok', requestId: $metadata.requestId },
    ]);
  });

  test('each fault has its own effect on the reply and on the state', async () => {
    const { proxy, direct, group, VpcId } = await open();
    const effects = [{ error: 'throttle' }, { error: 'denied' }, { drop: true }, { loseReply: true }, { ignore: true }];
    effects.forEach((effect, index) => proxy.fault({ on: 'CreateSecurityGroup', nth: index + 1, ...effect }));
    const codes = [];
    for (const name of 'abcdef') codes.push(await codeOf(group(name)));
    expect(codes).toEqual(['RequestLimitExceeded', 'UnauthorizedOperation', 'ECONNRESET', 'ECONNRESET', 'ok', 'ok']);
    expect(proxy.calls.map(({ outcome }) => outcome)).toEqual([
      'throttled',
      'error',
      'dropped',
      'lost',
      'ignored',
      'ok',
    ]);
    const { SecurityGroups } = await direct.describeSecurityGroups({ Filters: [{ Name: 'vpc-id', Values: [VpcId] }] });
    expect(SecurityGroups.map(({ GroupName }) => GroupName)).toEqual(['default', 'd', 'f']);
  });

  test('stale reads hide a new resource, and then an update', async () => {
    const { proxy, ec2, direct, group, allow, rulesOf } = await open();
    proxy.fault({ stale: { reads: 1 } });
    const GroupIds = [await group('web')];
    expect(await codeOf(direct.describeSecurityGroups({ GroupIds }))).toBe('ok');
    expect(await codeOf(ec2.describeSecurityGroups({ GroupIds }))).toBe('InvalidGroup.NotFound');
    await allow(GroupIds[0], tcp(22, from('10.0.0.0/8')));
    expect(await rulesOf(GroupIds[0])).toHaveLength(1);
    expect(await rulesOf(GroupIds[0])).toHaveLength(2);
  });

  test('closing throws what a hook threw', async () => {
    const proxy = await startProxy({ upstream: moto.url });
    proxy.after((call) => expect(call.operation).toBe('something else'));
    await awsClients(proxy.url).sts.getCallerIdentity({});
    await expect(proxy.close()).rejects.toThrow('something else');
  });

  test('an assumed role has its own account and state', async () => {
    const { proxy, sts, group } = await open();
    const GroupIds = [await group('web')];
    const { Credentials: keys } = await sts.assumeRole({
      RoleArn: 'arn:aws:iam::111122223333:role/r',
      RoleSessionName: 'test',
    });
    const other = awsClients(proxy.url, { accessKeyId: keys.AccessKeyId, secretAccessKey: keys.SecretAccessKey });
    expect(await codeOf(other.ec2.describeSecurityGroups({ GroupIds }))).toBe('InvalidGroup.NotFound');
    expect(proxy.calls.at(-1).account).toBe('111122223333');
  });
});

describe('security groups', () => {
  test('rules read back as AWS spells them, and change in place', async () => {
    const { ec2, group, allow, rulesOf } = await open();
    const GroupId = await group('web');
    await allow(
      GroupId,
      { IpProtocol: '58', Ipv6Ranges: [{ CidrIpv6: '2001:DB8:0:0::1/64', Description: 'old' }] },
      { IpProtocol: '50', FromPort: 1, ToPort: 2, UserIdGroupPairs: [{ GroupId }] },
    );
    const [, ping, esp] = await rulesOf(GroupId);
    expect(ping).toMatchObject({ IpProtocol: 'icmpv6', FromPort: -1, CidrIpv6: '2001:db8::/64' });
    expect(esp).toMatchObject({ FromPort: -1, ReferencedGroupInfo: { GroupId, UserId: account.id } });
    const { SecurityGroupRuleId } = ping;
    const modify = (peer) =>
      ec2.modifySecurityGroupRules({
        GroupId,
        SecurityGroupRules: [{ SecurityGroupRuleId, SecurityGroupRule: tcp(22, peer) }],
      });
    expect(await codeOf(modify({ CidrIpv4: '10.0.0.0/8' }))).toBe('InvalidParameterValue');
    await modify({ CidrIpv6: '::/0' });
    expect((await rulesOf(GroupId))[1]).toEqual({ ...ping, ...tcp(22), CidrIpv6: '::/0', Description: undefined });
  });

  test('a refused authorize or revoke changes nothing', async () => {
    const { ec2, group, allow, rulesOf } = await open();
    const GroupId = await group('web');
    await allow(GroupId, tcp(22, from('10.0.0.0/8')));
    const before = await rulesOf(GroupId);
    const IpPermissions = [tcp(22, from('192.0.2.0/24', '10.1.1.1/8'))];
    expect(await codeOf(allow(GroupId, ...IpPermissions))).toBe('InvalidPermission.Duplicate');
    expect(await codeOf(ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions }))).toBe('InvalidPermission.NotFound');
    expect(await rulesOf(GroupId)).toEqual(before);
  });

  test('the quota counts each family, and lists by weight', async () => {
    const { proxy, ec2, group, allow } = await open({ settings: { rulesPerGroup: 56 } });
    const GroupId = await group('web');
    const Filters = [{ Name: 'prefix-list-name', Values: ['*.global.cloudfront.*'] }];
    const [{ PrefixListId }] = (await ec2.describeManagedPrefixLists({ Filters })).PrefixLists;
    await allow(GroupId, tcp(443, { ...fromList(PrefixListId), UserIdGroupPairs: [{ GroupId }] }));
    expect(await codeOf(allow(GroupId, tcp(22, from('10.0.0.0/8'))))).toBe('RulesPerSecurityGroupLimitExceeded');
    expect(await codeOf(allow(GroupId, tcp(22, { Ipv6Ranges: [{ CidrIpv6: '::/0' }] })))).toBe('ok');
    const quotas = new ServiceQuotas({ endpoint: proxy.url, region: 'us-east-1', credentials: account.credentials });
    const { Quota } = await quotas.send(new GetServiceQuotaCommand({ ServiceCode: 'vpc', QuotaCode: 'L-0EA8095F' }));
    expect(Quota.Value).toBe(56);
  });

  test('filters take wildcards and limits, and listings page', async () => {
    const { ec2, group } = await open();
    for (const name of ['a*', 'a1', 'a2', 'a3', 'a4', 'a5', 'b']) await group(name);
    const named = (Values, more = {}) =>
      ec2.describeSecurityGroups({ Filters: [{ Name: 'group-name', Values }], ...more });
    expect((await named(['a\\*'])).SecurityGroups).toHaveLength(1);
    const { NextToken } = await named(['a*'], { MaxResults: 5 });
    expect((await named(['a*'], { MaxResults: 5, NextToken })).SecurityGroups).toMatchObject([{ GroupName: 'a5' }]);
    expect(await codeOf(named(Array(201).fill('a')))).toBe('FilterLimitExceeded');
  });

  test("moto's instances can use a group, and hold it and their subnet until they end", async () => {
    const { ec2, group, VpcId } = await open();
    const GroupId = await group('web');
    const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: '10.0.1.0/24' })).Subnet;
    const launch = { ImageId: 'ami-12345678', MinCount: 1, MaxCount: 1, SubnetId, SecurityGroupIds: [GroupId] };
    const [instance] = (await ec2.runInstances(launch)).Instances;
    expect(instance.SecurityGroups).toEqual([{ GroupId, GroupName: 'web' }]);
    const deleteAll = async () => [
      await codeOf(ec2.deleteSecurityGroup({ GroupId })),
      await codeOf(ec2.deleteSubnet({ SubnetId })),
      await codeOf(ec2.deleteVpc({ VpcId })),
    ];
    expect(await deleteAll()).toEqual(Array(3).fill('DependencyViolation'));
    await ec2.terminateInstances({ InstanceIds: [instance.InstanceId] });
    expect(await deleteAll()).toEqual(['ok', 'ok', 'ok']);
  });
});

describe('prefix lists and subnets', () => {
  test('a client token makes one list', async () => {
    const { ec2, list } = await open();
    const input = { ClientToken: 'once', TagSpecifications: tagged('prefix-list', 'me') };
    const { PrefixListId } = await list(input);
    expect(await list(input)).toMatchObject({ PrefixListId });
    expect(await codeOf(list({ ...input, MaxEntries: 6 }))).toBe('IdempotentParameterMismatch');
    const { Tags } = await ec2.describeTags({ Filters: [{ Name: 'tag:owner', Values: ['me'] }] });
    expect(Tags).toMatchObject([{ ResourceId: PrefixListId, ResourceType: 'prefix-list' }]);
  });

  test('a list has versions and passing states, and its users limit its size and keep it', async () => {
    const { ec2, group, allow, list } = await open({ settings: { provisioning: { 'prefix-list': { reads: 1 } } } });
    const { PrefixListId } = await list();
    const state = async () =>
      (await ec2.describeManagedPrefixLists({ PrefixListIds: [PrefixListId] })).PrefixLists[0].State;
    const modify = (input) => codeOf(ec2.modifyManagedPrefixList({ PrefixListId, ...input }));
    const AddEntries = [{ Cidr: '10.0.0.0/8' }];
    expect(await modify({ AddEntries, CurrentVersion: 1 })).toBe('IncorrectState');
    expect([await state(), await state()]).toEqual(['create-in-progress', 'create-complete']);
    expect(await modify({ AddEntries, CurrentVersion: 2 })).toBe('PrefixListVersionMismatch');
    const GroupId = await group('web');
    await allow(GroupId, tcp(443, fromList(PrefixListId)));
    expect(await modify({ MaxEntries: 61 })).toBe('ok');
    expect([await state(), await state()]).toEqual(['modify-in-progress', 'modify-failed']);
    expect(await codeOf(ec2.deleteManagedPrefixList({ PrefixListId }))).toBe('DependencyViolation');
    const { PrefixListAssociations } = await ec2.getManagedPrefixListAssociations({ PrefixListId });
    expect(PrefixListAssociations).toMatchObject([{ ResourceId: GroupId }]);
  });

  test('subnet attributes read back, also on an IPv6-only subnet', async () => {
    const { ec2, VpcId } = await open();
    const block = (await ec2.associateVpcCidrBlock({ VpcId, AmazonProvidedIpv6CidrBlock: true }))
      .Ipv6CidrBlockAssociation;
    const Ipv6CidrBlock = block.Ipv6CidrBlock.replace('/56', '/64');
    const { SubnetId } = (await ec2.createSubnet({ VpcId, Ipv6CidrBlock, Ipv6Native: true })).Subnet;
    await ec2.modifySubnetAttribute({ SubnetId, EnableDns64: { Value: true } });
    await ec2.modifySubnetAttribute({ SubnetId, AssignIpv6AddressOnCreation: { Value: false } });
    const [subnet] = (await ec2.describeSubnets({ SubnetIds: [SubnetId] })).Subnets;
    expect(subnet).toMatchObject({ Ipv6Native: true, EnableDns64: true, AssignIpv6AddressOnCreation: false });
    const { AssociationId } = block;
    expect(await codeOf(ec2.disassociateVpcCidrBlock({ AssociationId }))).toBe('InvalidCidrBlock.InUse');
  });
});

test("WAF's bytes, error classes and rates come through the SDK", async () => {
  const { proxy } = await open({ clock: { now: () => 0 } });
  const { wafv2 } = awsClients(proxy.url, account.credentials);
  const VisibilityConfig = { SampledRequestsEnabled: false, CloudWatchMetricsEnabled: false, MetricName: 'm' };
  const ByteMatchStatement = {
    SearchString: new Uint8Array([0, 255]),
    FieldToMatch: { UriPath: {} },
    PositionalConstraint: 'EXACTLY',
    TextTransformations: [{ Priority: 0, Type: 'NONE' }],
  };
  const Rules = [
    { Name: 'r', Priority: 0, Statement: { ByteMatchStatement }, Action: { Block: {} }, VisibilityConfig },
  ];
  const create = () => wafv2.createRuleGroup({ Name: 'g', Scope: 'REGIONAL', Capacity: 2, Rules, VisibilityConfig });
  const { ARN } = (await create()).Summary;
  expect((await wafv2.getRuleGroup({ ARN })).RuleGroup.Rules).toEqual(Rules);
  proxy.settings.rateLimits = true;
  await expect(create()).rejects.toBeInstanceOf(WAFDuplicateItemException);
  expect(await codeOf(create())).toBe('ThrottlingException');
});
