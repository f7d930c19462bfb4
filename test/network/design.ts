import { ec2Object, ref } from '../sandbox/manifests.ts';

/** A small network as plain data. The simulator reads this, and the model reads the manifests made from it. */
export interface Design {
  vpcs: { gateway: boolean; attachedIn: string[]; attachmentIpv6: boolean; privateNat: boolean }[];
  subnets: Subnet[];
  groups: { name: string; vpc: number; ingress: Rule[]; egress: Rule[] }[];
  peerings: [number, number][];
  list: string[];
  hosts: Host[];
}

export interface Subnet {
  name: string;
  vpc: number;
  zone: string;
  cidrs: [string, string];
  routes: { to: string; via: string }[];
  acl?: (Rule & { egress: boolean; allow: boolean })[];
}

/** `peer` is a CIDR, `list`, or the name of a group. */
export interface Rule {
  protocol: string;
  ports: [number, number];
  peer: string;
}

export interface Host {
  name: string;
  subnet: string;
  groups: string[];
  isPublic: boolean;
}

export const EXTERNAL = ['198.51.100.0/24', '203.0.113.0/24'];
const PORTS: [number, number][] = [
  [0, 65_535],
  [0, 65_535],
  [443, 443],
  [22, 443],
  [1024, 65_535],
  [32_768, 65_535],
  [32_768, 49_151],
];

/** A stream of numbers from 0 to 1, with ways to choose by it. */
export function diceOf(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  const next = () => {
    for (const shift of [13, -17, 5]) state ^= shift > 0 ? state << shift : state >>> -shift;
    return (state >>> 0) / 2 ** 32;
  };
  const pick = <T>(items: readonly T[]): T => items[Math.floor(next() * items.length)]!;
  const chance = (share: number) => next() < share;
  const some = <T>(most: number, make: () => T): T[] => Array.from({ length: Math.floor(next() * (most + 1)) }, make);
  return { pick, chance, some };
}

export function randomDesign(seed: number): Design {
  const { pick, chance, some } = diceOf(seed);
  const three = [0, 1, 2];
  const cidr = () => {
    const [v, s] = [pick(three), pick(three)];
    const own = [`10.${v}.0.0/16`, `10.${v}.${s}.0/24`, `10.${v}.${s}.128/25`, `2001:db8:${v}:${s}::/64`];
    return pick(['0.0.0.0/0', '0.0.0.0/0', '::/0', '10.0.0.0/8', pick(EXTERNAL), ...own]);
  };
  const rule = (peer: string): Rule => ({
    protocol: pick(['-1', 'tcp', 'tcp', 'udp', 'icmp']),
    ports: pick(PORTS),
    peer,
  });
  const open = (share: number): Rule[] =>
    ['0.0.0.0/0', '::/0'].filter(() => chance(share)).map((peer) => ({ protocol: '-1', ports: [0, 65_535], peer }));

  const peerings = (
    [
      [0, 1],
      [1, 2],
      [0, 2],
    ] as [number, number][]
  ).filter((_, index) => chance(index < 2 ? 0.8 : 0.2));
  const vpcs = three.map((v) => ({
    gateway: chance(0.8),
    attachedIn: chance(0.7) ? pick([[0, 1], [2, 1], [2, 1], [0]]).map((s) => `s${v}${s}`) : [],
    attachmentIpv6: chance(0.7),
    privateNat: chance(0.15),
  }));
  const subnets = three.flatMap((vpc) => {
    const links = [
      ...peerings.filter((pair) => pair.includes(vpc)).map((pair) => `pcx${pair.join('')}`),
      ...(vpcs[vpc]!.attachedIn.length > 0 ? ['tgw', 'tgw'] : []),
    ];
    const link = links.length > 0 ? pick(links) : undefined;
    const gateway = vpcs[vpc]!.gateway ? ['igw'] : [];
    return three.map((s): Subnet => {
      const other = pick(three.filter((v) => v !== vpc));
      const wanted = {
        '0.0.0.0/0': s === 0 ? gateway[0] : pick([...gateway, 'nat', 'nat', undefined]),
        '::/0': pick([...gateway, 'eigw', undefined]),
        '10.0.0.0/8': chance(0.85) ? link : undefined,
        '2001:db8::/32': chance(0.5) ? link : undefined,
        [pick([`10.${other}.0.0/16`, `10.${other}.1.128/25`])]: chance(0.5)
          ? pick([...links, ...(s > 0 ? ['nat', 'nat'] : [undefined])])
          : undefined,
        list: chance(0.15) ? pick([...gateway, ...links, undefined]) : undefined,
      };
      const acl = [false, true].flatMap((egress) => [
        ...some(3, () => ({ ...rule(cidr()), egress, allow: chance(0.6) })),
        ...open(0.7).map((one) => ({ ...one, egress, allow: true })),
      ]);
      // The usual mistake in a NAT gateway's subnet: replies are let in only for the ports of Linux.
      if (s === 0 && chance(0.3))
        acl.unshift({ protocol: 'tcp', ports: [1024, 32_767], peer: '0.0.0.0/0', egress: false, allow: false });
      return {
        name: `s${vpc}${s}`,
        vpc,
        zone: s === 1 ? 'b' : 'a',
        cidrs: [`10.${vpc}.${s}.0/24`, `2001:db8:${vpc}:${s}::/64`],
        routes: Object.entries(wanted).flatMap(([to, via]) => (via ? { to, via } : [])),
        acl: chance(0.5) ? acl : undefined,
      };
    });
  });
  const names = three.flatMap((v) => [`g${v}0`, `g${v}1`]);
  const rules = (share: number) => [
    ...some(4, () => rule(pick([cidr(), pick(names), pick(names), pick(names), 'list']))),
    ...open(share),
  ];
  const groups = names.map((name) => ({ name, vpc: Number(name[1]), ingress: rules(0.45), egress: rules(0.8) }));
  const hosts = Array.from({ length: 5 }, (_, index): Host => {
    const { name, vpc } = pick(subnets);
    return {
      name: `h${index}`,
      subnet: name,
      groups: pick([[0], [1], [0, 1]]).map((g) => `g${vpc}${g}`),
      isPublic: chance(0.35),
    };
  });
  const list = [...new Set([pick(EXTERNAL), `10.${pick(three)}.${pick(three)}.0/24`])];
  return { vpcs, subnets, groups, peerings, list, hosts };
}

export function manifestsOf({ vpcs, subnets, groups, peerings, list }: Design) {
  const inVpc = (kind: string, name: string, vpc: number, spec = {}) =>
    ec2Object(kind, name, { vpcRef: ref(`v${vpc}`), ...spec });
  const ofVpcs = vpcs.flatMap(({ gateway, attachedIn, attachmentIpv6, privateNat }, v) => [
    ec2Object('VPC', `v${v}`, {
      cidrBlocks: [`10.${v}.0.0/16`],
      ipv6CIDRBlock: `2001:db8:${v}::/56`,
      ipv6Pool: 'ipv6pool-ec2-1',
    }),
    inVpc('EgressOnlyInternetGateway', `eigw${v}`, v),
    ec2Object('NATGateway', `nat${v}`, {
      subnetRef: ref(`s${v}0`),
      ...(privateNat ? { connectivityType: 'private' } : { allocationID: `eipalloc-${v}` }),
    }),
    ...(gateway ? [inVpc('InternetGateway', `igw${v}`, v)] : []),
    ...(attachedIn.length === 0
      ? []
      : [
          inVpc('TransitGatewayVPCAttachment', `attachment${v}`, v, {
            transitGatewayRef: ref('tgw'),
            subnetRefs: attachedIn.map((name) => ref(name)),
            options: { ipv6Support: attachmentIpv6 ? 'enable' : 'disable' },
          }),
        ]),
  ]);
  const ofSubnets = subnets.flatMap(({ name, vpc, zone, cidrs, routes, acl }) => [
    inVpc('Subnet', name, vpc, {
      cidrBlock: cidrs[0],
      ipv6CIDRBlock: cidrs[1],
      availabilityZone: `us-east-1${zone}`,
      routeTableRefs: [ref(name)],
    }),
    inVpc('RouteTable', name, vpc, { routes: routes.map((route) => routeOf(route, vpc)) }),
    ...(acl
      ? [inVpc('NetworkACL', name, vpc, { associations: [{ subnetRef: ref(name) }], entries: acl.map(entryOf) })]
      : []),
  ]);
  return [
    ...ofVpcs,
    ...ofSubnets,
    ...groups.map(({ name, vpc, ingress, egress }) =>
      inVpc('SecurityGroup', name, vpc, {
        name,
        description: name,
        ingressRules: ingress.map(ruleOf),
        egressRules: egress.map(ruleOf),
      }),
    ),
    ...peerings.map(([a, b]) =>
      inVpc('VPCPeeringConnection', `pcx${a}${b}`, a, { peerVPCRef: ref(`v${b}`), acceptRequest: true }),
    ),
    ec2Object('TransitGateway', 'tgw', {}),
    ec2Object('ManagedPrefixList', 'list', {
      name: 'list',
      addressFamily: 'IPv4',
      maxEntries: 2,
      entries: list.map((cidr) => ({ cidr })),
    }),
  ];
}

function routeOf({ to, via }: Subnet['routes'][number], vpc: number) {
  const field = { igw: 'gatewayRef', eigw: 'egressOnlyInternetGatewayRef', nat: 'natGatewayRef' }[via];
  const target = field
    ? { [field]: ref(via + vpc) }
    : { [via === 'tgw' ? 'transitGatewayRef' : 'vpcPeeringConnectionRef']: ref(via) };
  if (to === 'list') return { destinationPrefixListRef: ref(to), ...target };
  return { [to.includes(':') ? 'destinationIPv6CIDRBlock' : 'destinationCIDRBlock']: to, ...target };
}

function entryOf(
  { protocol, ports: [from, to], peer, egress, allow }: NonNullable<Subnet['acl']>[number],
  index: number,
) {
  return {
    ruleNumber: index + 1,
    egress,
    ruleAction: allow ? 'allow' : 'deny',
    protocol,
    ...(['tcp', 'udp'].includes(protocol) && { portRange: { from, to } }),
    [peer.includes(':') ? 'ipv6CIDRBlock' : 'cidrBlock']: peer,
  };
}

function ruleOf({ protocol, ports, peer }: Rule) {
  const [fromPort, toPort] = ['tcp', 'udp'].includes(protocol) ? ports : [-1, -1];
  const rule = { ipProtocol: protocol, fromPort, toPort };
  if (peer === 'list') return { ...rule, prefixListIDs: [{ prefixListRef: ref(peer) }] };
  if (!peer.includes('/')) return { ...rule, userIDGroupPairs: [{ groupRef: ref(peer) }] };
  return { ...rule, ...(peer.includes(':') ? { ipv6Ranges: [{ cidrIPv6: peer }] } : { ipRanges: [{ cidrIP: peer }] }) };
}
