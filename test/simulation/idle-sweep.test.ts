import { expect, test, vi } from 'vitest';
import { securityGroupAdapter } from '../../aws/ec2/security-group.ts';
import { timestamp } from '../../core/timestamp.ts';
import { condition } from '../sandbox/kube.ts';
import { cidrs, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { MINUTE, wafAccount } from './waf-account.ts';

const REVOKE = ['RevokeSecurityGroupIngress'];

/** A group that sweeps have stopped comparing. Its VPC is not watched, so only a sweep can notice any change below. */
async function idleGroup() {
  const observe = vi.fn((raw) => securityGroupAdapter.kind.observe(raw));
  const account = wafAccount('us-east-1', [
    { ...securityGroupAdapter, kind: { ...securityGroupAdapter.kind, observe } },
  ]);
  const { aws, clock, kube, apply, converge, find, writesDuring } = account;
  const moveVpc = async () => {
    const { Vpc } = await aws.sendDirect('ec2', 'CreateVpc', { CidrBlock: '10.0.0.0/16' });
    const conditions = [{ type: 'ACK.ResourceSynced', status: 'True' }];
    kube.setStatus('vpcs', vpc().metadata, { vpcID: Vpc.VpcId, conditions });
  };
  apply(vpc());
  await moveVpc();
  const web = securityGroup('web', { ingressRules: [tcp(443, cidrs('10.0.0.0/8'))] });
  const [{ status }] = await converge(web);
  const sweep = () => writesDuring(() => clock.run(1.1 * MINUTE));
  const rest = async () => {
    await clock.run(2 * MINUTE);
    observe.mockClear();
    const calls = aws.calls.length;
    expect(await sweep()).toEqual([]);
    expect(aws.calls.length, 'AWS is still asked').toBeGreaterThan(calls);
    expect(observe).not.toHaveBeenCalled();
  };
  const openByHand = (Description?: string) =>
    aws.sendDirect('ec2', 'AuthorizeSecurityGroupIngress', {
      GroupId: status.id,
      IpPermissions: [
        { IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0', Description }] },
      ],
    });
  await rest();
  return { ...account, web, id: status.id, now: () => find(web), observe, moveVpc, sweep, rest, openByHand };
}

test('an idle sweep sees drift each time, and the end of the advice on it', async () => {
  const { clock, now, sweep, rest, openByHand } = await idleGroup();
  for (let round = 0; round < 2; round++) {
    await openByHand();
    expect(await sweep()).toEqual(REVOKE);
    await rest();
  }
  expect(condition(now(), 'ACK.Advisory').reason).toBe('Contested');
  await clock.run(10 * MINUTE);
  expect(condition(now(), 'ACK.Advisory')).toBeUndefined();
});

test('an idle sweep sees a reference change its value', async () => {
  const { now, moveVpc, sweep } = await idleGroup();
  await moveVpc();
  await sweep();
  expect(condition(now(), 'Ready').reason).toBe('FixedFieldChanged');
});

test('an idle sweep sees a setting change', async () => {
  const { settings, now, sweep, rest, openByHand } = await idleGroup();
  await openByHand('elbv2.k8s.aws/targetGroupBinding=shared');
  await rest();
  settings.keptRuleMarkers = [];
  expect(await sweep()).toEqual(REVOKE);
  await rest();
  settings.mode = 'report-drift';
  await sweep();
  expect(now().status.ackord.guards).toEqual(['mode report-drift']);
});

test('an idle sweep sees default tags, the role and the region change', async () => {
  const { tenancy, now, observe, sweep, rest } = await idleGroup();
  tenancy.defaultTags = () => ({ team: 'shop' });
  await sweep();
  expect(observe).toHaveBeenCalled();
  await rest();

  const scope = { account: '123456789012', region: 'us-east-1', partition: 'aws' };
  tenancy.place = () => ({ scope: { ...scope, roleArn: 'arn:aws:iam::123456789012:role/shop' } });
  await sweep();
  expect(now().status.ackord.usedRole).toBe(true);
  await rest();

  tenancy.place = () => ({ scope: { ...scope, region: 'eu-west-1' } });
  await sweep();
  expect(condition(now(), 'Ready').reason).toBe('LocationChanged');
});

test('an idle sweep sees each change that is kept, and the end of the time for that', async () => {
  const { clock, converge, web, now, sweep, rest, openByHand, writesDuring } = await idleGroup();
  const until = timestamp(clock.now() + 10 * MINUTE);
  await converge({ ...web, metadata: { ...web.metadata, annotations: { 'ackord/keep-drift-until': until } } });
  await clock.run(3 * MINUTE);
  await openByHand();
  expect(await sweep()).toEqual([]);
  expect(now().status.ackord.keptDrift).toMatchObject({ until, changes: [expect.stringContaining('22')] });
  expect(await writesDuring(() => clock.run(Date.parse(until) - clock.now() - 1000))).toEqual([]);
  expect(await sweep()).toEqual(REVOKE);
  await rest();
});

test('an idle sweep sees the group deleted by hand', async () => {
  const { aws, clock, id, writesDuring } = await idleGroup();
  await aws.sendDirect('ec2', 'DeleteSecurityGroup', { GroupId: id });
  expect(await writesDuring(() => clock.run(3 * MINUTE))).toContain('CreateSecurityGroup');
});

test('while nothing changes in the cluster, a sweep looks only at the listing', async () => {
  const { aws, clock, tenancy, apply, converge, find, writesDuring } = wafAccount('us-east-1', [securityGroupAdapter]);
  const { Vpc } = await aws.sendDirect('ec2', 'CreateVpc', { CidrBlock: '10.0.0.0/16' });
  const group = (name: string) => securityGroup(name, { vpcRef: undefined, vpcID: Vpc.VpcId });
  const [{ status }] = await converge(group('web'));
  await clock.run(2 * MINUTE);
  const place = vi.spyOn(tenancy, 'place');
  await clock.run(2 * MINUTE);
  expect(place).not.toHaveBeenCalled();

  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }];
  await aws.sendDirect('ec2', 'AuthorizeSecurityGroupIngress', { GroupId: status.id, IpPermissions });
  expect(await writesDuring(() => clock.run(1.1 * MINUTE))).toEqual(REVOKE);

  await clock.run(2 * MINUTE);
  place.mockReturnValue({ scope: { account: '123456789012', region: 'eu-west-1', partition: 'aws' } });
  apply(group('other'));
  await clock.run(1.1 * MINUTE);
  expect(condition(find(group('web')), 'Ready').reason).toBe('LocationChanged');
});
