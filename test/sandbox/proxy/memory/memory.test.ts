import { describe, expect, test } from 'vitest';
import { addFirewallManager, addShieldRules } from '../wafv2/actors.ts';
import { createMemoryAws } from './memory.ts';

const Scope = 'REGIONAL';
const VisibilityConfig = { SampledRequestsEnabled: false, CloudWatchMetricsEnabled: false, MetricName: 'm' };
const rule = (Priority, Statement) => ({
  Name: `r${Priority}`,
  Priority,
  Statement,
  Action: { Block: {} },
  VisibilityConfig,
});
const header = (Name) => ({
  ByteMatchStatement: {
    SearchString: 'bot',
    FieldToMatch: { SingleHeader: { Name } },
    PositionalConstraint: 'CONTAINS',
    TextTransformations: [{ Priority: 0, Type: 'LOWERCASE' }],
  },
});
const rate = { RateBasedStatement: { Limit: 100, AggregateKeyType: 'IP' } };
const codeOf = (call) =>
  call.then(
    () => 'ok',
    (error) => error.name,
  );

function open(options = {}) {
  const clock = { time: 0, now: () => clock.time, sleep: async (ms) => (clock.time += ms) };
  const aws = createMemoryAws({ clock, ...options });
  const waf = (operation, input, place?) => aws.send('wafv2', operation, { Scope, ...input }, place);
  const base = { Name: 'acl', DefaultAction: { Allow: {} }, VisibilityConfig };
  const acl = async (input = {}, place?) => ({
    ...base,
    ...(await waf('CreateWebACL', { ...base, ...input }, place)).Summary,
    Description: undefined,
  });
  const ipSet = async (Addresses = [], IPAddressVersion = 'IPV4') =>
    (await waf('CreateIPSet', { Name: 'set', Addresses, IPAddressVersion })).Summary;
  return { aws, clock, waf, acl, ipSet, ec2: (operation, input?) => aws.send('ec2', operation, input) };
}

describe('without moto', () => {
  async function network(seed) {
    const { aws, ec2 } = open({ seed });
    aws.fault({ shuffle: true });
    const { VpcId } = (await ec2('CreateVpc', { CidrBlock: '10.0.0.0/16', AmazonProvidedIpv6CidrBlock: true })).Vpc;
    const { SubnetId } = (await ec2('CreateSubnet', { VpcId, CidrBlock: '10.0.1.0/24' })).Subnet;
    const { GroupId } = await ec2('CreateSecurityGroup', { VpcId, GroupName: 'web', Description: 'web' });
    return { ec2, VpcId, SubnetId, GroupId, rules: (await ec2('DescribeSecurityGroupRules')).SecurityGroupRules };
  }

  test('a seed decides every id and order', async () => {
    const [first, again, other] = await Promise.all([1, 1, 2].map(network));
    expect(first.rules).toHaveLength(5);
    expect(again.rules).toEqual(first.rules);
    expect(other.rules).not.toEqual(first.rules);
  });

  test('subnets conflict, and a VPC goes only when empty', async () => {
    const { ec2, VpcId, SubnetId, GroupId } = await network(1);
    expect(await codeOf(ec2('CreateSubnet', { VpcId, CidrBlock: '10.0.1.128/25' }))).toBe('InvalidSubnet.Conflict');
    await ec2('DeleteSubnet', { SubnetId });
    expect(await codeOf(ec2('DeleteVpc', { VpcId }))).toBe('DependencyViolation');
    await ec2('DeleteSecurityGroup', { GroupId });
    await ec2('DeleteVpc', { VpcId });
    expect((await ec2('DescribeSecurityGroups')).SecurityGroups).toEqual([]);
  });

  test('buckets empty, and refill by the given clock', async () => {
    const { aws, clock, ec2 } = open({ settings: { rateLimits: true } });
    const burst = (length) => Promise.all(Array.from({ length }, () => codeOf(ec2('DescribeVpcs'))));
    await burst(101);
    clock.time += 1000;
    await burst(21);
    expect(aws.calls.flatMap(({ outcome }, index) => (outcome === 'throttled' ? index : []))).toEqual([100, 121]);
  });

  test('a hung call ends unperformed when its fault is removed', async () => {
    const { aws, ec2 } = open();
    const fault = aws.fault({ on: 'CreateVpc', hang: true });
    const hung = ec2('CreateVpc', { CidrBlock: '10.0.0.0/16' });
    await ec2('DescribeVpcs');
    fault.remove();
    await expect(hung).rejects.toMatchObject({ code: 'ECONNRESET' });
    expect((await ec2('DescribeVpcs')).Vpcs).toEqual([]);
  });
});

describe('WAF', () => {
  test('an ACL reads back normalized, and an update replaces it under its lock token', async () => {
    const { waf, acl } = open();
    const made = await acl({ Rules: [rule(2, rate), rule(1, header('User-Agent'))], TokenDomains: ['example.com'] });
    expect((await waf('GetWebACL', made)).WebACL).toMatchObject({
      Capacity: 22,
      Description: '',
      OnSourceDDoSProtectionConfig: { ALBLowReputationMode: 'ACTIVE_UNDER_DDOS' },
      Rules: [
        { Statement: { ByteMatchStatement: { FieldToMatch: { SingleHeader: { Name: 'user-agent' } } } } },
        { Statement: { RateBasedStatement: { EvaluationWindowSec: 300 } } },
      ],
    });
    const { NextLockToken } = await waf('UpdateWebACL', made);
    expect(await codeOf(waf('UpdateWebACL', made))).toBe('WAFOptimisticLockException');
    const { WebACL, LockToken } = await waf('GetWebACL', made);
    expect([WebACL.Rules, WebACL.TokenDomains, LockToken]).toEqual([[], undefined, NextLockToken]);
  });

  test.each([
    ['an empty description', { Description: '' }, 'ValidationException'],
    ['an empty tag list', { Tags: [] }, 'ValidationException'],
    [
      'a repeated priority',
      { Rules: [rule(1, rate), { ...rule(1, rate), Name: 'b' }] },
      'WAFInvalidParameterException',
    ],
    [
      'a nested rate statement',
      { Rules: [rule(1, { NotStatement: { Statement: rate } })] },
      'WAFInvalidParameterException',
    ],
    ['CloudFront outside us-east-1', { Scope: 'CLOUDFRONT' }, 'WAFInvalidParameterException'],
  ])('%s is refused', async (_name, input, code) => {
    const { acl } = open();
    expect(await codeOf(acl(input, { region: 'eu-west-1' }))).toBe(code);
    expect(await codeOf(acl({}, { region: 'eu-west-1' }))).toBe('ok');
  });

  test('addresses are checked and expanded, names are unique, and lists end with a marker', async () => {
    const { waf, ipSet } = open();
    expect(await codeOf(ipSet(['198.51.100.77/24']))).toBe('WAFInvalidParameterException');
    const set = await ipSet(['2001:db8::/32'], 'IPV6');
    expect((await waf('GetIPSet', set)).IPSet.Addresses).toEqual(['2001:0db8:0000:0000:0000:0000:0000:0000/32']);
    expect(await codeOf(ipSet())).toBe('WAFDuplicateItemException');
    const { IPSets, NextMarker } = await waf('ListIPSets', {});
    expect([IPSets, NextMarker]).toEqual([[set], 'set']);
    expect((await waf('ListIPSets', { NextMarker })).IPSets).toEqual([]);
  });

  test('what is in use stays, and what is referred to must exist', async () => {
    const { waf, acl, ipSet } = open();
    const set = await ipSet();
    const Rules = [rule(1, { NotStatement: { Statement: { IPSetReferenceStatement: { ARN: set.ARN } } } })];
    const made = await acl({ Rules });
    const ResourceArn = 'arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app/web/1';
    await waf('AssociateWebACL', { WebACLArn: made.ARN, ResourceArn });
    expect((await waf('ListResourcesForWebACL', { WebACLArn: made.ARN })).ResourceArns).toEqual([ResourceArn]);
    const deleteBoth = async () => [await codeOf(waf('DeleteWebACL', made)), await codeOf(waf('DeleteIPSet', set))];
    expect(await deleteBoth()).toEqual(Array(2).fill('WAFAssociatedItemException'));
    await waf('DisassociateWebACL', { ResourceArn });
    expect(await deleteBoth()).toEqual(['ok', 'ok']);
    expect(await codeOf(acl({ Rules }))).toBe('WAFNonexistentItemException');
  });

  test("a rule group's rules must fit its capacity", async () => {
    const { waf } = open();
    const group = { Name: 'group', VisibilityConfig, Rules: [rule(1, header('a'))] };
    const { Capacity } = await waf('CheckCapacity', group);
    expect(await codeOf(waf('CreateRuleGroup', { ...group, Capacity: Capacity - 1 }))).toBe(
      'WAFInvalidParameterException',
    );
    expect(await codeOf(waf('CreateRuleGroup', { ...group, Capacity }))).toBe('ok');
  });

  test("an update drops Shield's rules unless it repeats them, and keeps Firewall Manager's", async () => {
    const { aws, waf, acl } = open();
    const made = await acl();
    addShieldRules(aws, made.ARN, { antiDDoS: true });
    addFirewallManager(aws, made.ARN);
    const { WebACL, LockToken } = await waf('GetWebACL', made);
    expect(WebACL.Capacity).toBe(200);
    await waf('UpdateWebACL', { ...made, LockToken, Rules: WebACL.Rules.slice(1) });
    expect((await waf('GetWebACL', made)).WebACL).toEqual({ ...WebACL, Rules: WebACL.Rules.slice(1), Capacity: 150 });
  });

  test('logging gets its defaults, and can lag', async () => {
    const { aws, clock, waf, acl } = open();
    const { ARN: ResourceArn } = await acl();
    aws.fault({ stale: { ms: 1000 } });
    const LogDestinationConfigs = ['arn:aws:s3:::aws-waf-logs-web'];
    await waf('PutLoggingConfiguration', { LoggingConfiguration: { ResourceArn, LogDestinationConfigs } });
    expect(await codeOf(waf('GetLoggingConfiguration', { ResourceArn }))).toBe('WAFNonexistentItemException');
    clock.time += 1000;
    expect((await waf('GetLoggingConfiguration', { ResourceArn })).LoggingConfiguration.LogScope).toBe('CUSTOMER');
  });
});
