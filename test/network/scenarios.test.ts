import { describe, expect, test } from 'vitest';
import type { KubeObject } from '../sandbox/kube.ts';
import { cidrs, ec2Object, groups, ref, tcp } from '../sandbox/manifests.ts';
import {
  aclOf,
  attachmentOf,
  everything,
  groupOf,
  instanceOf,
  inVpc,
  natOf,
  peeringOf,
  subnetOf,
  to,
  vpcOf,
} from './builders.ts';
import { judge, networkTestOf } from './judging.ts';

/**
 * Each row is `from`, `to`, a port, the answer, and words of the reason. The answer is `yes` if a client connects, `no`
 * if nothing gets through, `partly` if some packets do, and otherwise `unknown`.
 */
type Row = [from: string, to: string, port: string, answer: string, reason?: string];

function scenario(title: string, objects: KubeObject[], rows: Row[], hosts?: KubeObject) {
  test(title, () => {
    const expectations = rows.flatMap(([from, server, port]) =>
      [true, false].map((reachable) => ({ from, to: server, ports: [port], reachable })),
    );
    const { results, problems } = judge([...objects, networkTestOf(expectations, hosts)]);
    expect(problems).toEqual([]);
    const ANSWERS = { 'pass fail': 'yes', 'fail pass': 'no', 'fail fail': 'partly' };
    const found = rows.map(([from, server, port, , reason], index) => {
      const [connects, isKeptOut] = [results[2 * index]!, results[2 * index + 1]!];
      const answer = ANSWERS[`${connects.result} ${isKeptOut.result}`] ?? 'unknown';
      const details = `${connects.detail} / ${isKeptOut.detail}`;
      return [from, server, port, answer, ...(reason ? [details.includes(reason) ? reason : details] : [])];
    });
    expect(found).toEqual(rows);
  });
}

const main = [vpcOf('main', '10.0.0.0/16'), inVpc('main', 'InternetGateway', 'out')];
const outward = to('0.0.0.0/0', { gatewayRef: ref('out') });
const front = subnetOf('main/front', '10.0.0.0/24', [outward], { mapPublicIPOnLaunch: true });

// The networks of Batfish's AWS tests (github.com/batfish/batfish, AwsConfiguration*Test), as manifests. Batfish follows
// one packet, and in most of those tests it ends at the receiver's group. Here a subnet is the end in such a case.
describe("Batfish's scenarios", () => {
  const closed = groupOf('main', 'closed', []);

  scenario(
    'a public subnet',
    [...main, ...front, closed, instanceOf('web', 'front', ['closed'])],
    [
      ['internet', 'Instance/web', 'tcp/80', 'no', 'no ingress rule of SecurityGroup default/closed'],
      ['internet', 'Subnet/front', 'tcp/80', 'yes'],
      ['Instance/web', '8.8.8.8/32', 'tcp/80', 'yes', 'goes to InternetGateway default/out'],
      ['bare', '8.8.8.8/32', 'tcp/80', 'no', 'the sender has no public address'],
      ['internet', 'bare', 'all', 'no', 'the receiver has no public address'],
    ],
    { bare: { subnets: ['front'], publicAddress: false } },
  );

  // Batfish also reads the VPN and the router behind it, and so finds no route to 8.8.8.8. No manifest tells of those.
  scenario(
    'a public and a private subnet, with a VPN',
    [
      ...main,
      ...front,
      closed,
      ...subnetOf('main/back', '10.0.1.0/24', [to('0.0.0.0/0', { gatewayID: 'vgw-1' })]),
      instanceOf('web', 'front', ['closed']),
      instanceOf('db', 'back', ['closed']),
    ],
    [
      ['Instance/web', 'Instance/db', 'tcp/80', 'no', 'no ingress rule'],
      ['Instance/web', 'Subnet/back', 'tcp/80', 'yes'],
      ['Instance/db', 'Subnet/front', 'tcp/80', 'yes'],
      ['Instance/web', '19.168.0.0/16', 'tcp/80', 'yes', 'goes to InternetGateway'],
      ['Instance/db', '19.168.0.0/16', 'tcp/80', 'yes', 'goes to vgw-1'],
      ['192.168.0.0/16', 'Subnet/back', 'tcp/80', 'yes'],
      ['192.168.0.0/16', 'Instance/db', 'tcp/80', 'no', 'no ingress rule'],
      ['Instance/db', 'internet', 'tcp/80', 'unknown', 'the network behind it is not in Git'],
    ],
  );

  scenario(
    'a NAT gateway',
    [
      ...main,
      ...front,
      natOf('nat', 'front'),
      ...subnetOf('main/back', '10.0.1.0/24', [to('0.0.0.0/0', { natGatewayRef: ref('nat') })]),
    ],
    [
      ['app', '8.8.8.8/32', 'tcp/80', 'yes'],
      ['app', '8.8.8.8/32', 'all', 'partly', 'carries tcp, udp and icmp'],
      ['internet', 'app', 'all', 'no'],
      ['internet', 'Subnet/back', 'tcp/80', 'no', 'only IPv4 connections that start behind it'],
    ],
    { app: { subnets: ['back'] } },
  );

  const back = (name: string) => [to('10.10.0.0/16', { vpcPeeringConnectionRef: ref(name) })];
  scenario(
    'peerings with two VPCs that have one range',
    [
      vpcOf('a', '10.10.0.0/16'),
      vpcOf('b', '192.168.0.0/16'),
      vpcOf('c', '192.168.0.0/16'),
      peeringOf('ab', 'a', 'b'),
      peeringOf('ac', 'a', 'c'),
      ...subnetOf('a/a', '10.10.10.0/24', [
        to('192.168.1.0/24', { vpcPeeringConnectionRef: ref('ab') }),
        to('192.168.2.0/24', { vpcPeeringConnectionRef: ref('ac') }),
      ]),
      ...subnetOf('b/b', '192.168.1.0/24', back('ab')),
      ...subnetOf('c/c', '192.168.2.0/24', back('ac')),
      ...subnetOf('b/unused', '192.168.100.0/24', back('ab')),
      ...subnetOf('c/twin', '192.168.1.0/24', back('ac')),
    ],
    [
      ['Subnet/a', 'Subnet/b', 'tcp/80', 'yes'],
      ['Subnet/b', 'Subnet/a', 'tcp/80', 'yes'],
      ['Subnet/a', 'Subnet/c', 'tcp/80', 'yes'],
      ['Subnet/a', 'Subnet/unused', 'all', 'no', 'RouteTable default/a has no route'],
      ['Subnet/b', 'Subnet/c', 'all', 'no', 'stays in the VPC'],
      [
        'Subnet/twin',
        'Subnet/a',
        'tcp/80',
        'no',
        'for the reply, RouteTable default/a: 192.168.1.0/24 goes to VPCPeeringConnection default/ab',
      ],
    ],
  );

  const viaHub = (block: string) => [to(block, { transitGatewayRef: ref('hub') })];
  scenario(
    'a transit gateway',
    [
      vpcOf('a', '10.10.0.0/16'),
      vpcOf('b', '192.168.0.0/16'),
      ec2Object('TransitGateway', 'hub', {}),
      attachmentOf('a', 'a', 'a2'),
      attachmentOf('b', 'b'),
      ...subnetOf('a/a', '10.10.10.0/24', viaHub('192.168.0.0/16')),
      ...subnetOf('a/a2', '10.10.20.0/24', [], { availabilityZone: 'us-east-1b' }),
      ...subnetOf('b/b', '192.168.1.0/24', viaHub('10.10.0.0/16')),
    ],
    [
      ['Subnet/a', 'Subnet/b', 'tcp/80', 'yes'],
      ['Subnet/b', 'Subnet/a', 'tcp/80', 'yes'],
      ['Subnet/a2', 'Subnet/b', 'all', 'no', 'RouteTable default/a2 has no route to the destination'],
      ['Subnet/b', 'Subnet/a2', 'udp/53', 'partly', 'RouteTable default/a2 has no route to the client'],
      ['Subnet/b', 'Subnet/a2', 'tcp/80', 'no'],
    ],
  );

  const service = (name: string) => ({ serviceName: `com.amazonaws.us-east-1.${name}` });
  scenario(
    'endpoints',
    [
      ...main,
      ...front,
      ...subnetOf('main/back', '10.0.1.0/24', []),
      ...subnetOf('main/apart', '10.0.2.0/24', []),
      groupOf('main', 'https', [tcp(443, cidrs('10.0.0.0/16'))]),
      inVpc('main', 'VPCEndpoint', 's3', { ...service('s3'), routeTableRefs: [ref('front'), ref('back')] }),
      inVpc('main', 'VPCEndpoint', 'sts', {
        ...service('sts'),
        vpcEndpointType: 'Interface',
        subnetRefs: [ref('back')],
        securityGroupRefs: [ref('https')],
      }),
    ],
    [
      ['Subnet/back', 'VPCEndpoint/s3', 'tcp/443', 'yes'],
      ['Subnet/front', 'VPCEndpoint/s3', 'tcp/443', 'yes'],
      ['Subnet/apart', 'VPCEndpoint/s3', 'tcp/443', 'no', 'has no route in RouteTable default/apart'],
      ['Subnet/back', 'VPCEndpoint/s3', 'udp/443', 'no'],
      ['Subnet/back', '54.222.57.1/32', 'tcp/443', 'no'],
      ['Subnet/front', '54.222.57.1/32', 'tcp/443', 'yes'],
      ['Subnet/back', 'VPCEndpoint/sts', 'tcp/443', 'yes'],
      ['Subnet/front', 'VPCEndpoint/sts', 'tcp/443', 'yes'],
      ['VPCEndpoint/sts', 'Subnet/front', 'all', 'no', 'opens no connections'],
    ],
  );
});

describe('what the manifests do not say', () => {
  const db = groupOf('main', 'db', [tcp(5432, groups('app')), tcp(22, { prefixListIDs: [{ prefixListID: 'pl-1' }] })]);
  const hosts = {
    app: { subnets: ['plain'], securityGroups: ['app'] },
    db: { subnets: ['plain'], securityGroups: ['db'], publicAddress: true },
  };
  scenario(
    'is unknown only where it could change the answer',
    [...main, ...subnetOf('main/plain', '10.0.1.0/24'), db, groupOf('main', 'app', [])],
    [
      ['app', 'db', 'tcp/5432', 'yes'],
      ['app', 'internet', 'tcp/443', 'unknown', "uses its VPC's main route table"],
      ['internet', 'db', 'tcp/5432', 'no'],
      ['app', 'db', 'tcp/22', 'unknown', 'pl-1, a list that is not in Git'],
      ['app', 'db', 'tcp/23', 'no'],
    ],
    hosts,
  );

  const inspected = subnetOf(
    'main/back',
    '10.0.1.0/24',
    ['0.0.0.0/0', '10.0.0.0/24'].map((block) => to(block, { vpcEndpointID: 'vpce-1' })),
  );
  scenario(
    'includes what an appliance does',
    [...main, ...front, ...inspected, groupOf('main', 'ssh', [tcp(22, cidrs('10.0.9.0/24'))])],
    [
      ['Subnet/back', 'internet', 'tcp/443', 'unknown', 'appliance'],
      ['Subnet/back', 'box', 'tcp/22', 'unknown', 'appliance'],
      ['Subnet/back', 'box', 'tcp/23', 'no'],
    ],
    { box: { subnets: ['front'], securityGroups: ['ssh'], publicAddress: false } },
  );

  scenario(
    "includes a gateway's own route table",
    [
      vpcOf('main', '10.0.0.0/16'),
      inVpc('main', 'InternetGateway', 'out', { routeTableRefs: [ref('edge')] }),
      ...front,
      inVpc('main', 'RouteTable', 'edge', { routes: [to('10.0.0.0/24', { vpcEndpointID: 'vpce-1' })] }),
      ...subnetOf('main/direct', '10.0.1.0/24', [outward], { mapPublicIPOnLaunch: true }),
    ],
    [
      ['internet', 'Subnet/front', 'tcp/443', 'unknown', 'to an appliance'],
      ['Subnet/front', 'internet', 'tcp/443', 'unknown', 'to an appliance'],
      ['internet', 'Subnet/direct', 'tcp/443', 'yes'],
    ],
  );

  const linked = (target: KubeObject) => [
    vpcOf('a', '10.1.0.0/16'),
    vpcOf('b', '10.2.0.0/16'),
    ...subnetOf('a/a', '10.1.0.0/24', [to('10.0.0.0/8', target)]),
    ...subnetOf('b/b', '10.2.0.0/24', [to('10.0.0.0/8', target)]),
  ];
  scenario(
    'includes whether a peering is accepted',
    [...linked({ vpcPeeringConnectionRef: ref('ab') }), peeringOf('ab', 'a', 'b', {})],
    [
      ['Subnet/a', 'Subnet/b', 'tcp/80', 'unknown', 'which nothing in Git accepts'],
      ['Subnet/a', 'internet', 'all', 'no'],
    ],
  );

  scenario(
    'does not include the side of a peering that is given by id, when a VPC has a route to it',
    [
      ...linked({ vpcPeeringConnectionRef: ref('ab') }),
      inVpc('a', 'VPCPeeringConnection', 'ab', { peerVPCID: 'vpc-2', acceptRequest: true }),
      vpcOf('c', '10.3.0.0/16'),
      ...subnetOf('c/c', '10.3.0.0/24', []),
    ],
    [
      ['Subnet/a', 'Subnet/b', 'tcp/80', 'yes'],
      ['Subnet/b', 'Subnet/a', 'tcp/80', 'yes'],
      ['Subnet/a', 'Subnet/c', 'all', 'no'],
    ],
  );

  const observing = { 'services.k8s.aws/read-only': 'true', 'services.k8s.aws/adoption-policy': 'adopt' };
  scenario(
    'includes the other subnets of a VPC that is given by id, and the settings of one that is only observed',
    [
      ec2Object('RouteTable', 'back', { vpcID: 'vpc-1' }),
      ec2Object('Subnet', 'back', { vpcID: 'vpc-1', cidrBlock: '10.0.1.0/24', routeTableRefs: [ref('back')] }),
      ec2Object(
        'Subnet',
        'theirs',
        {},
        { ...observing, 'services.k8s.aws/adoption-fields': '{"subnetID":"subnet-1"}' },
      ),
      ec2Object('SecurityGroup', 'ssh', {
        ...groupOf('', 'ssh', [tcp(22, cidrs('0.0.0.0/0'))]).spec,
        vpcRef: undefined,
        vpcID: 'vpc-1',
      }),
    ],
    [
      [
        'internet',
        'SecurityGroup/ssh',
        'tcp/22',
        'unknown',
        'may reach SecurityGroup default/ssh in a subnet of vpc-1',
      ],
      ['internet', 'SecurityGroup/ssh', 'tcp/23', 'no'],
      ['internet', 'box', 'tcp/22', 'unknown', 'the receiver may have a public address'],
      ['Subnet/theirs', 'internet', 'tcp/443', 'unknown'],
    ],
    { box: { subnets: ['theirs'], securityGroups: ['ssh'] } },
  );

  const hub = ec2Object('TransitGateway', 'hub', { options: { defaultRouteTablePropagation: 'disable' } });
  scenario(
    "includes a transit gateway's other tables",
    [...linked({ transitGatewayRef: ref('hub') }), hub, attachmentOf('a', 'a'), attachmentOf('b', 'b')],
    [
      ['Subnet/a', 'Subnet/b', 'tcp/80', 'unknown', 'routes by tables that are not in Git'],
      ['Subnet/a', '10.9.0.0/16', 'tcp/80', 'unknown', 'static routes'],
    ],
  );

  scenario(
    "includes an instance's Elastic IP and a subnet that is given by id",
    [
      ...main,
      ...subnetOf('main/front', '10.0.0.0/24', [outward]),
      groupOf('main', 'ssh', [tcp(22, cidrs('0.0.0.0/0'))]),
      instanceOf('near', 'front', ['ssh']),
      instanceOf('far', '', ['ssh'], { subnetRef: undefined, subnetID: 'subnet-1' }),
    ],
    [
      ['internet', 'Instance/near', 'tcp/22', 'unknown', 'may have a public address'],
      ['internet', 'Instance/far', 'tcp/22', 'unknown', 'subnet-1 is not in Git'],
      ['internet', 'Instance/far', 'tcp/23', 'no'],
    ],
  );
});

describe('ends', () => {
  const peered = { vpcPeeringConnectionRef: ref('far') };
  scenario(
    'behind a NAT gateway a rule sees its address, and no group',
    [
      ...main,
      vpcOf('far', '10.1.0.0/16'),
      peeringOf('far', 'main', 'far'),
      natOf('nat', 'front'),
      groupOf('main', 'app', []),
      ...subnetOf('main/front', '10.0.0.0/24', [to('10.1.0.0/16', peered)]),
      ...subnetOf('main/back', '10.0.1.0/24', [to('0.0.0.0/0', { natGatewayRef: ref('nat') })]),
      ...subnetOf('far/far', '10.1.0.0/24', [to('10.0.0.0/16', peered)]),
      groupOf('far', 'db', [
        tcp(1, groups('app')),
        tcp(2, cidrs('10.0.1.0/24')),
        tcp(3, cidrs('10.0.0.0/24')),
        tcp(4, cidrs('10.0.0.9/32')),
      ]),
    ],
    [
      ['app', 'SecurityGroup/db', 'tcp/1-2', 'no'],
      ['app', 'SecurityGroup/db', 'tcp/3', 'yes'],
      ['app', 'SecurityGroup/db', 'tcp/4', 'unknown', 'the address of NATGateway default/nat is not known'],
    ],
    { app: { subnets: ['back'], securityGroups: ['app'] } },
  );

  const adopted = { 'services.k8s.aws/adoption-policy': 'adopt', 'services.k8s.aws/adoption-fields': '{"id":"sg-1"}' };
  const app = ec2Object('SecurityGroup', 'app', { ...groupOf('main', 'app', []).spec }, adopted);
  scenario(
    'an id joins the object that adopts it, and a subnet holds the members that are known in it',
    [
      ...main,
      ...front,
      ...subnetOf('main/back', '10.0.1.0/24', []),
      app,
      groupOf('main', 'db', [tcp(5432, { userIDGroupPairs: [{ groupID: 'sg-1' }] })]),
      instanceOf('app', 'front', ['app']),
      instanceOf('plain', 'back'),
      instanceOf('other', 'front'),
    ],
    [
      ['Instance/app', 'db', 'tcp/5432', 'yes'],
      ['SecurityGroup/app', 'SecurityGroup/db', 'tcp/5432', 'yes'],
      ['Subnet/front', 'db', 'tcp/5432', 'partly', 'allows tcp 5432 from SecurityGroup default/app'],
      ['Subnet/back', 'db', 'tcp/5432', 'no'],
      ['Instance/plain', 'Instance/other', 'tcp/80', 'yes'],
      ['Instance/app', 'Instance/plain', 'all', 'no', 'the group default of VPC default/main'],
    ],
    { db: { subnets: ['back'], securityGroups: ['db'] } },
  );

  const settings = { scheme: 'internet-facing', 'listen-ports': '[{"HTTPS":443}]', 'inbound-cidrs': '198.51.100.0/24' };
  const annotations = Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [`alb.ingress.kubernetes.io/${key}`, value]),
  );
  const tagged = { tags: [{ key: 'kubernetes.io/role/elb', value: '1' }] };
  scenario(
    'a load balancer sits in the tagged subnets, and its replies need the ports from 1024',
    [
      ...main,
      ...subnetOf('main/front', '10.0.0.0/24', [outward], tagged),
      ...subnetOf('main/back', '10.0.1.0/24', []),
      ...subnetOf('main/strict', '10.0.2.0/24', []),
      aclOf('main', 'strict', 'in allow all 10.0.0.0/16', 'out allow 32768-65535 10.0.0.0/16'),
      groupOf('main', 'pods', []),
      groupOf('main', 'open', [everything]),
      { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name: 'shop', annotations } },
    ],
    [
      ['198.51.100.0/24', 'Ingress/shop', 'tcp/443', 'yes'],
      ['203.0.113.0/24', 'Ingress/shop', 'all', 'no'],
      ['Ingress/shop', 'Subnet/back', 'tcp/8080', 'yes'],
      ['Ingress/shop', 'Subnet/strict', 'tcp/8080', 'partly', 'no egress entry allows tcp 1024-32767'],
      ['Subnet/back', 'Subnet/strict', 'tcp/8080', 'yes'],
      ['Ingress/shop', 'pods', 'tcp/8080', 'unknown', 'the Load Balancer Controller may add a rule'],
    ],
    { pods: { subnets: ['back'], securityGroups: ['pods'] } },
  );
});
