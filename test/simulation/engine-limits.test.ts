import { expect, test } from 'vitest';
import { securityGroupAdapter } from '../../aws/ec2/security-group.ts';
import { vpcAdapter } from '../../aws/ec2/vpc.ts';
import { condition, holds } from '../sandbox/kube.ts';
import { cidrs, securityGroup, tcp, vpc } from '../sandbox/manifests.ts';
import { ipSet, webAcl } from '../sandbox/waf.ts';
import { MINUTE, wafAccount } from './waf-account.ts';

const ACK = 'services.k8s.aws';
const network = () => wafAccount('us-east-1', [vpcAdapter, securityGroupAdapter]);

test('a change of more than a hundred calls converges, and is never taken for one that does not', async () => {
  const { aws, clock, kube, apply, find } = wafAccount();
  const balancers = 'arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/app';
  const acl = webAcl('shop', { resourceARNs: Array.from({ length: 103 }, (_, n) => `${balancers}/shop/${n}`) });
  apply(acl);
  await clock.run(30 * MINUTE, () => holds(find(acl), 'ACK.ResourceSynced'));
  expect(condition(find(acl), 'Ready').reason).toBe('Synced');
  expect(aws.writes()).toHaveLength(104);
  expect(kube.events.map(({ reason }) => reason)).not.toContain('NotConverging');
}, 60_000);

test('ignored rules are set on a new group, and then left to others', async () => {
  const { aws, clock, converge, writesDuring } = network();
  const ignoring = { [`${ACK}/ignore-field-drift`]: 'spec.ingressRules,spec.egressRules' };
  const web = securityGroup('web', { ingressRules: [tcp(443, cidrs('10.0.0.0/8'))] }, ignoring);
  const [, { status }] = await converge(vpc(), web);
  const { SecurityGroups } = await aws.sendDirect('ec2', 'DescribeSecurityGroups', { GroupIds: [status.id] });
  expect(SecurityGroups).toMatchObject([{ IpPermissions: [{ FromPort: 443 }], IpPermissionsEgress: [] }]);

  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '10.0.0.0/8' }] }];
  await aws.sendDirect('ec2', 'AuthorizeSecurityGroupIngress', { GroupId: status.id, IpPermissions });
  expect(await writesDuring(() => clock.run(3 * MINUTE))).toEqual([]);
});

test('an ignored path that leads nowhere is refused, since it would protect nothing', async () => {
  const { aws, apply, unready } = wafAccount();
  const set = ipSet('office', {}, { [`${ACK}/ignore-field-drift`]: 'spec.tags.team' });
  apply(set);
  expect(await unready(set, 'InvalidSpec')).toContain('"spec.tags.team" is not a field of spec');
  expect(aws.writes()).toEqual([]);
});

test('an object with a very long name converges, is found by its owner tag, and fails no neighbour', async () => {
  const { aws, kube, converge, restart } = network();
  const long = { ...vpc(), metadata: { name: 'n'.repeat(250) } };
  await converge(long, vpc());
  kube.setStatus('vpcs', long.metadata, undefined);
  restart();
  await converge(long);
  expect(aws.writes().map(({ operation }) => operation)).toEqual(['CreateVpc', 'CreateVpc']);
  expect(aws.calls.filter(({ error }) => error)).toEqual([]);
});

test('a create intent that names no real region is not followed', async () => {
  const { aws, clock, apply, converge, find } = network();
  apply(vpc({}, { 'ackord/paused': 'true' }));
  const intent = { uid: find(vpc()).metadata.uid, account: '123456789012', region: 'elsewhere', sentAt: clock.now() };
  await converge(vpc({}, { 'ackord/paused': 'false', 'ackord/create-intent': JSON.stringify(intent) }));
  expect(new Set(aws.calls.map(({ region }) => region))).toEqual(new Set(['us-east-1']));
});
