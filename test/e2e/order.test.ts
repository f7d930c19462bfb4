// With no list of members, as under kubectl, the order holds among the objects that are in the cluster.
import { expect } from 'vitest';
import { test } from '../sandbox/fixture.ts';
import { cidrs, prefixList, ref, securityGroup, subnet, tcp, vpc } from '../sandbox/manifests.ts';
import { operations, rulesOf, writesOverSweeps } from '../sandbox/observe.ts';
import { internetGateway, natGateway, route, routeTable } from '../sandbox/routing.ts';
import { until } from '../sandbox/wait.ts';

const OFFICE = '203.0.113.0/24';
const group = (name: string, ...ports: number[]) =>
  securityGroup(name, { ingressRules: ports.map((port) => tcp(port, cidrs(OFFICE))) });

test('a removal waits for an addition that is refused, through a restart, until consent', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  const controller = await sandbox.startController();
  const [, giver] = await kube.converge(vpc(), group('giver', 22, 23), group('taker'));
  proxy.fault({ on: 'AuthorizeSecurityGroupIngress', error: 'denied' });
  await kube.apply(group('taker', 22), group('giver'));

  const { reason, message } = await kube.stalled('SecurityGroup/giver');
  expect([reason, message]).toEqual([
    'AwaitingTakeover',
    expect.stringMatching(/tcp 22 from 203.* SecurityGroup \S+\/taker/),
  ]);
  expect(await rulesOf(ec2, giver.status.id)).toEqual([`in tcp 22 ${OFFICE}`]);

  await controller.stop();
  await sandbox.startController({ 'progress-deadline': '1s' });
  expect((await kube.unready('SecurityGroup/giver', 'ProgressDeadlineExceeded')).message).toContain('AwaitingTakeover');
  expect(await rulesOf(ec2, giver.status.id)).toEqual([`in tcp 22 ${OFFICE}`]);

  await kube.annotate('SecurityGroup/giver', {
    'ackord/allow-disruption': /allow-disruption: "(.+?)"/.exec(message)[1],
  });
  await kube.synced('SecurityGroup/giver');
  expect(await rulesOf(ec2, giver.status.id)).toEqual([]);
});

test('a list keeps a CIDR for as long as the group that takes it is over quota', async ({ sandbox }) => {
  const { kube, ec2, proxy } = sandbox;
  proxy.settings.rulesPerGroup = 5;
  await sandbox.startController();
  const list = (...blocks: string[]) => prefixList('offices', { entries: blocks.map((cidr) => ({ cidr })) });
  const web = (more = {}) =>
    securityGroup('web', { ingressRules: [tcp(443, { prefixListIDs: [{ prefixListRef: ref('offices') }], ...more })] });
  const [, offices] = await kube.converge(vpc(), list(OFFICE, '192.0.2.0/24'), web());
  await kube.apply(web(cidrs(OFFICE)), list());

  await kube.unready('SecurityGroup/web', 'QuotaExceeded');
  expect((await kube.stalled('ManagedPrefixList/offices')).reason).toBe('AwaitingTakeover');
  await writesOverSweeps(sandbox);
  const { Entries } = await ec2.getManagedPrefixListEntries({ PrefixListId: offices.status.id });
  expect(Entries.map(({ Cidr }) => Cidr)).toEqual([OFFICE]);
});

test('a NAT gateway waits for an internet gateway that comes later, and its table for as long as it takes', async ({
  sandbox,
}) => {
  const { kube, proxy } = sandbox;
  await sandbox.startController();
  await kube.converge(vpc(), subnet('public'));
  await kube.apply(natGateway('nat'));
  expect((await kube.unready('NATGateway/nat', 'DependencyNotFound')).message).toContain('needs an internet gateway');

  const slow = proxy.fault({ on: 'AttachInternetGateway', error: 'throttle' });
  const table = routeTable('private', route('0.0.0.0/0', { natGatewayRef: ref('nat') }));
  await kube.apply(internetGateway(), {
    ...table,
    metadata: { name: 'private', annotations: { 'ackord/progress-deadline': '1s' } },
  });
  expect((await kube.unready('NATGateway/nat', 'ReferenceNotReady')).message).toContain('InternetGateway');
  await kube.unready('RouteTable/private', 'ReferenceNotReady');
  const { waitingSince } = (await kube.get('RouteTable/private')).status.ackord;
  await until('its own deadline to pass', () => Date.now() > Date.parse(waitingSince) + 3000);
  await writesOverSweeps(sandbox);
  expect((await kube.events('RouteTable/private')).map(({ reason }) => reason)).not.toContain(
    'ProgressDeadlineExceeded',
  );

  slow.remove();
  await kube.synced('RouteTable/private');
  const sent = operations(proxy.writes().filter(({ outcome }) => outcome === 'ok'));
  expect(sent.slice(-3)).toEqual(['AttachInternetGateway', 'CreateNatGateway', 'CreateRoute']);
});
