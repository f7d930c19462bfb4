import type { Dice } from './dice.ts';

/** What a user means by an object, in terms that owe nothing to the product. */
export interface Design {
  name: string;
  /** The one switch of a VPC or subnet. */
  flag?: boolean;
  /** As `direction protocol from to peer`. A peer is a CIDR or an object's name. */
  rules?: string[];
  cidrs?: string[];
  size?: number;
  team?: string;
}

const KINDS = {
  vpc: ['ec2', 'VPC', 'vpcs', 'vpcID'],
  subnet: ['ec2', 'Subnet', 'subnets', 'subnetID'],
  list: ['ec2', 'ManagedPrefixList', 'managedprefixlists', 'id'],
  group: ['ec2', 'SecurityGroup', 'securitygroups', 'id'],
  ipset: ['wafv2', 'IPSet', 'ipsets', 'id'],
} as const;

export const GROUPS = ['group-a', 'group-b', 'group-c'];
export const NAMES = ['vpc', 'subnet', 'list', 'ipset', ...GROUPS];
export const CIDRS = ['10.0.0.0/8', '10.1.0.0/16', '10.1.1.0/24', '10.2.0.0/16', '192.0.2.0/24'];
const PORTS = ['tcp 22 22', 'tcp 80 443', 'tcp 443 443', 'udp 53 53', '-1 -1 -1'];

export const sortOf = (name: string) => name.split('-')[0] as keyof typeof KINDS;

export function kindOf(name: string) {
  const [service, kind, plural, idField] = KINDS[sortOf(name)];
  return { apiVersion: `${service}.services.k8s.aws/v1alpha1`, kind, plural, idField };
}

export const peerOf = (rule: string) => rule.split(' ')[4]!;

function randomRule(dice: Dice) {
  const peer = dice.chance(0.7) ? dice.pick(CIDRS) : dice.pick([...GROUPS, 'list']);
  return `${dice.chance(0.75) ? 'in' : 'out'} ${dice.pick(PORTS)} ${peer}`;
}

/** A new design, or an edit that keeps part of an earlier one. */
export function randomDesign(dice: Dice, name: string, earlier?: Design): Design {
  const common = { name, team: dice.pick([undefined, 'red', 'blue']) };
  switch (sortOf(name)) {
    case 'group': {
      const kept = earlier?.rules?.filter(() => dice.chance(0.6)) ?? [];
      const added = Array.from({ length: dice.below(4) }, () => randomRule(dice));
      return { ...common, rules: [...new Set([...kept, ...added])] };
    }
    case 'list': {
      const size = 2 + dice.below(2);
      return { ...common, size, cidrs: dice.some(CIDRS, size) };
    }
    case 'ipset':
      return { ...common, cidrs: dice.some(CIDRS, 3) };
    default:
      return { ...common, flag: dice.chance(0.5) };
  }
}

const ref = (name: string) => ({ from: { name } });

function ruleManifest(dice: Dice, rule: string) {
  const [, protocol, from, to, peer] = rule.split(' ') as [string, string, string, string, string];
  const spellings = { tcp: ['tcp', 'TCP', '6'], udp: ['udp', '17'], '-1': ['-1', 'all'] };
  const ports = protocol === '-1' && dice.chance(0.5) ? {} : { fromPort: Number(from), toPort: Number(to) };
  const peers = {
    group: { userIDGroupPairs: [{ groupRef: ref(peer) }] },
    list: { prefixListIDs: [{ prefixListRef: ref(peer) }] },
  }[sortOf(peer)] ?? { ipRanges: [{ cidrIP: dice.chance(0.3) ? peer.replace('.0/', '.7/') : peer }] };
  return { ipProtocol: dice.pick(spellings[protocol]), ...ports, ...peers };
}

/** One of the many ways to write a design. */
export function manifestOf(dice: Dice, { name, flag, rules = [], cidrs = [], size, team }: Design) {
  const { apiVersion, kind } = kindOf(name);
  const rulesFor = (direction: string) =>
    dice.shuffle(rules.filter((rule) => rule.startsWith(direction))).map((rule) => ruleManifest(dice, rule));
  const specs = {
    vpc: () => ({ cidrBlocks: ['10.0.0.0/16'], enableDNSHostnames: flag }),
    subnet: () => ({ vpcRef: ref('vpc'), cidrBlock: '10.0.1.0/24', mapPublicIPOnLaunch: flag }),
    list: () => ({
      name,
      addressFamily: 'IPv4',
      maxEntries: size,
      entries: dice.shuffle(cidrs).map((cidr) => ({ cidr })),
    }),
    ipset: () => ({ name, scope: 'REGIONAL', ipAddressVersion: 'IPV4', addresses: dice.shuffle(cidrs) }),
    group: () => ({
      name,
      description: name,
      vpcRef: ref('vpc'),
      ingressRules: rulesFor('in'),
      egressRules: rulesFor('out'),
    }),
  };
  // The `object` tag lets the checks tell whose a resource is without trusting the owner tag.
  const tags = [{ key: 'object', value: name }, ...(team ? [{ key: 'team', value: team }] : [])];
  return { apiVersion, kind, metadata: { name }, spec: { ...specs[sortOf(name)](), tags: dice.shuffle(tags) } };
}
