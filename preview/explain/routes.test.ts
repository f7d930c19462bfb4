import { describe, expect, test } from 'vitest';
import { ec2Object, ref, subnet, vpc } from '../../test/sandbox/manifests.ts';
import { messageOf, previewOf, risksOf, trafficOf } from '../../test/sandbox/previewing.ts';

const inVpc = (kind, name, spec) => ec2Object(kind, name, { vpcRef: ref('main'), ...spec });

describe('routes', () => {
  const viaNat = { destinationCIDRBlock: '0.0.0.0/0', natGatewayID: 'nat-1' };
  const viaGateway = { destinationCIDRBlock: '0.0.0.0/0', gatewayRef: ref('out') };
  const toPeer = { destinationCIDRBlock: '10.9.0.0/16', vpcPeeringConnectionID: 'pcx-1' };
  const network = (routes, table = 'private') => [
    vpc(),
    inVpc('InternetGateway', 'out', {}),
    inVpc('RouteTable', 'public', { routes: [viaGateway] }),
    inVpc('RouteTable', 'private', { routes }),
    subnet('db', { routeTableRefs: table ? [ref(table)] : undefined }),
  ];
  const rowsOf = ({ routes }) =>
    routes.map(({ name, destination, before, after }) => `${name} ${destination}: ${before} > ${after}`);

  test('a subnet becomes public when its default route does', async () => {
    const report = await previewOf(network([viaNat]), network([viaGateway]));
    expect(rowsOf(report)).toEqual(['private 0.0.0.0/0: nat-1 > InternetGateway default/out']);
    expect(risksOf(report)).toEqual(['warning subnet-made-public']);
    expect(messageOf(report, 'subnet-made-public')).toContain('Subnet default/db becomes public');
  });

  test('a subnet becomes public when it changes its table', async () => {
    const report = await previewOf(network([viaNat]), network([viaNat], 'public'));
    expect(rowsOf(report)).toEqual(['db 0.0.0.0/0: nat-1 > InternetGateway default/out']);
    expect(risksOf(report)).toEqual(['warning subnet-made-public']);
  });

  test('a lost default route names the subnets that it cuts off', async () => {
    const report = await previewOf(network([viaNat, toPeer]), network([toPeer]));
    expect(risksOf(report)).toEqual(['warning default-route-lost']);
    expect(messageOf(report, 'default-route-lost')).toContain(
      '(0.0.0.0/0 through nat-1), which cuts off Subnet default/db',
    );
  });

  test('a removed route falls back on a wider one, or is lost', async () => {
    expect(rowsOf(await previewOf(network([viaNat, toPeer]), network([viaNat])))).toEqual([
      'private 10.9.0.0/16: pcx-1 > nat-1 by 0.0.0.0/0',
    ]);
    expect(risksOf(await previewOf(network([toPeer]), network([])))).toEqual(['warning traffic-lost']);
  });

  test('the main table is said to be unknown', async () => {
    const report = await previewOf(network([viaNat]), network([viaNat], ''));
    expect(messageOf(report, 'default-route-lost')).toContain("unless the VPC's main route table has one");
  });
});

describe('network ACLs', () => {
  const entry = (ruleNumber, ruleAction, cidrBlock, port) => ({
    ruleNumber,
    ruleAction,
    cidrBlock,
    protocol: port ? 'tcp' : '-1',
    portRange: port && { from: port, to: port },
  });
  const guarded = (...entries) => [
    vpc(),
    subnet('db'),
    inVpc('NetworkACL', 'acl', { entries, associations: [{ subnetRef: ref('db') }] }),
  ];
  const allow = entry(100, 'allow', '10.1.0.0/16', 443);

  test('a deny in front of an allow shadows it', async () => {
    const report = await previewOf(guarded(allow), guarded(allow, entry(90, 'deny', '10.0.0.0/8')));
    expect(trafficOf(report)).toEqual(['acl closes ingress tcp 443: 10.1.0.0/16']);
    expect(messageOf(report, 'acl-rule-shadowed')).toContain(
      '"ingress 90: deny all traffic from 10.0.0.0/8" comes first',
    );
  });

  test('a deny behind it, or a new number, changes no traffic', async () => {
    const report = await previewOf(
      guarded(allow),
      guarded({ ...allow, ruleNumber: 50 }, entry(90, 'deny', '10.0.0.0/8')),
    );
    expect(report).toMatchObject({ traffic: [], findings: [] });
  });

  test('lifting a deny opens only what it held back', async () => {
    const everyone = entry(100, 'allow', '0.0.0.0/0');
    const report = await previewOf(guarded(everyone, entry(90, 'deny', '0.0.0.0/0', 22)), guarded(everyone));
    expect(trafficOf(report)).toEqual(['acl opens ingress tcp 22: 0.0.0.0/0']);
    expect(risksOf(report)).toEqual(['warning opened-to-internet']);
  });

  test('a dual-stack subnet that comes under an ACL for IPv4 alone loses all IPv6', async () => {
    const dual = subnet('db', { ipv6CIDRBlock: '2001:db8::/64' });
    const everyone = entry(100, 'allow', '0.0.0.0/0');
    const acl = guarded(everyone, { ...everyone, egress: true })[2];
    const main = vpc({ amazonProvidedIPv6CIDRBlock: true });
    const report = await previewOf([main, dual], [main, dual, acl]);
    expect(messageOf(report, 'traffic-lost')).toContain('all traffic from ::/0, all traffic to ::/0');
  });

  test('a subnet that leaves the default ACL loses what the new one does not allow', async () => {
    const report = await previewOf([vpc(), subnet('db')], guarded(entry(100, 'allow', '0.0.0.0/0')));
    expect(messageOf(report, 'traffic-lost')).toBe('Subnet default/db no longer allows all traffic to 0.0.0.0/0.');
  });
});
