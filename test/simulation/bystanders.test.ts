// An object that is no part of a commit must not hold it up.
import { expect, onTestFinished, test } from 'vitest';
import { renderFiles } from '../../plugin/render.ts';
import { condition, holds, type KubeObject } from '../sandbox/kube.ts';
import { cidrs, prefixList, securityGroup, subnet, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { inIpSet, ipSet, rule, webAcl } from '../sandbox/waf.ts';
import { pluralOf } from './commits/delivery.ts';
import { Rig } from './rig.ts';

const MINUTE = 60_000;
const PAUSED = { 'ackord/paused': 'true' };
const ssh = (name: string, blocks: string[], annotations?: Record<string, string>) =>
  securityGroup(name, { ingressRules: blocks.map((block) => tcp(22, cidrs(block))) }, annotations);

function cluster() {
  const rig = new Rig(1, ['VPC', 'Subnet', 'SecurityGroup', 'ManagedPrefixList', 'IPSet', 'WebACL']);
  const { kube, clock } = rig;
  rig.start();
  onTestFinished(() => rig.crash());
  const find = (object: KubeObject) => kube.find(pluralOf(object), object.metadata)!;
  return {
    aws: rig.aws,
    clock,
    find,
    /** Applies what the plugin renders for the Application, and lets some time pass. */
    sync: async (name: string, objects: KubeObject[], ms = MINUTE) => {
      const files = [{ name: 'all.yaml', text: toYaml(...objects), role: 'given' as const }];
      const render = renderFiles(files, { app: { name, namespace: 'default' } }) as any;
      for (const one of [...render.members, ...render.objects.map(({ manifest }) => manifest)])
        kube.apply(pluralOf(one), one);
      await clock.run(ms);
    },
    stateOf: (object: KubeObject) =>
      holds(find(object), 'ACK.ResourceSynced') ? 'Synced' : condition(find(object), 'Ready').reason,
  };
}

test('a paused group whose rule was revoked by hand holds no revocation in another', async () => {
  const { aws, find, sync, stateOf } = cluster();
  await sync('network', [vpc(), ssh('web', ['0.0.0.0/0']), ssh('bastion', ['0.0.0.0/0'])]);
  const bastion = ssh('bastion', ['0.0.0.0/0'], PAUSED);
  await sync('network', [vpc(), ssh('web', ['0.0.0.0/0']), bastion]);
  await aws.sendDirect('ec2', 'RevokeSecurityGroupIngress', {
    GroupId: find(bastion).status.id,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
  });
  await sync('network', [vpc(), ssh('web', []), bastion], 5000);
  expect(stateOf(ssh('web', []))).toBe('Synced');
});

test('a subnet can be added to a paused VPC', async () => {
  const { sync, stateOf } = cluster();
  await sync('network', [vpc()]);
  await sync('network', [vpc({}, PAUSED)]);
  await sync('network', [vpc({}, PAUSED), subnet('new')]);
  expect(stateOf(subnet('new'))).toBe('Synced');
});

test('a web ACL that has no edit and cannot be read holds no edit to an IP set', async () => {
  const { aws, clock, find, sync, stateOf } = cluster();
  const shop = (...addresses: string[]) => [
    ipSet('blocked', { addresses }),
    webAcl('shop', { rules: [rule('blocked', 1, inIpSet('blocked'))] }),
  ];
  await sync('shop', shop('192.0.2.0/24'));
  await sync('blog', [webAcl('blog')]);
  aws.fault({ on: ({ operation, input }) => operation === 'GetWebACL' && input.Name === 'blog', error: 'denied' });
  await clock.run(30 * MINUTE, () => !holds(find(webAcl('blog')), 'ACK.ResourceSynced'));
  expect(stateOf(webAcl('blog'))).toBe('AccessDenied');
  await sync('shop', shop('192.0.2.0/24', '198.51.100.0/24'), 5000);
  expect(stateOf(ipSet('blocked'))).toBe('Synced');
});

test('a list that no group uses is not read for a revocation', async () => {
  const { aws, sync, stateOf } = cluster();
  await sync('network', [vpc(), ssh('web', ['0.0.0.0/0'])]);
  await sync('partners', [prefixList('partners')]);
  aws.fault({ on: /ManagedPrefixList/, error: 'denied' });
  await sync('partners', [prefixList('partners', { entries: [{ cidr: '192.0.2.0/24' }] })]);
  await sync('network', [vpc(), ssh('web', [])], 5000);
  expect(stateOf(ssh('web', []))).toBe('Synced');
});

test('a hold on an edited object that cannot be read names it, and consent ends it', async () => {
  const { aws, find, sync, stateOf } = cluster();
  const blocked = (annotations?) => ipSet('blocked', { addresses: ['198.51.100.0/24'] }, annotations);
  await sync('shop', [ipSet('blocked')]);
  await sync('blog', [webAcl('blog')]);
  aws.fault({ on: 'GetWebACL', error: 'denied' });
  await sync('blog', [webAcl('blog', { description: 'edited' })]);
  await sync('shop', [blocked()]);
  const { message } = condition(find(blocked()), 'Stalled');
  expect(message).toContain('WebACL default/blog');
  await sync('shop', [blocked({ 'ackord/allow-disruption': /allow-disruption: "(.+?)"/.exec(message)![1] })]);
  expect(stateOf(blocked())).toBe('Synced');
});

test.for([
  ['since long before holds no revocation', 11 * MINUTE, 'Synced'],
  ['just now, perhaps by the same commit, holds one to the end', 3 * MINUTE, 'ProgressDeadlineExceeded'],
] as const)("another Application's group that is stuck %s", async ([, stuckFor, state]) => {
  const { aws, sync, stateOf } = cluster();
  await sync('network', [vpc(), ssh('web', ['0.0.0.0/0'])]);
  await sync('shop', [ssh('shop', [])]);
  aws.fault({ on: 'AuthorizeSecurityGroupIngress', error: 'denied' });
  await sync('shop', [ssh('shop', ['10.0.0.0/8'])], stuckFor);
  await sync('network', [vpc(), ssh('web', [])], state === 'Synced' ? 5000 : 12 * MINUTE);
  expect(stateOf(ssh('web', []))).toBe(state);
});
