import { entriesOf, type Entry } from '../ec2/security-group/entries.ts';
import type { Rule } from '../ec2/security-group/schema.ts';
import { groupedBy, sameValue, sortedBy, type Fields } from '../values.ts';
import { albIngressesIn, type AlbIngress } from './ingress.ts';

/** One load balancer, and the security group that the AWS Load Balancer Controller manages in front of it. */
export interface LoadBalancer {
  /** Its `group.name`, or `namespace/name` of its only Ingress: the value of the tag `ingress.k8s.aws/stack`. */
  name: string;
  members: AlbIngress[];
  internetFacing: boolean;
  /** The ingress rules that the group needs. Undefined when the Ingresses bring their own groups. */
  entries: Entry[] | undefined;
  /** Why the controller would fail to build it, which leaves it as it was. */
  problems: string[];
}

/** The load balancers that some Ingresses, IngressClasses and IngressClassParams ask for. */
export function loadBalancersOf(objects: readonly Fields[]): LoadBalancer[] {
  const ingresses = sortedBy(albIngressesIn(objects), titleOf);
  return Array.from(
    groupedBy(ingresses, (ingress) => ingress.groupName ?? titleOf(ingress)),
    ([name, members]) => build(name, members),
  );
}

function titleOf({ namespace, name }: AlbIngress): string {
  return `${namespace}/${name}`;
}

function build(name: string, members: AlbIngress[]): LoadBalancer {
  const problems = members.flatMap((member) => member.problems.map((problem) => `${titleOf(member)}: ${problem}`));
  const ports = new Set(members.flatMap(({ listeners }) => listeners.map(({ port }) => port)));
  const ingressRules = [...ports].sort((a, b) => a - b).map((port) => ruleFor(port, members, problems));
  const entries = entriesOf({ name, description: name, ingressRules }, 'ingress', () => '');
  return {
    name,
    members,
    internetFacing: members.some((member) => member.internetFacing),
    entries: members.some((member) => member.groups.length > 0) ? undefined : entries,
    problems,
  };
}

function ruleFor(port: number, members: AlbIngress[], problems: string[]): Rule {
  const protocolsOf = ({ listeners }: AlbIngress): string[] =>
    listeners.filter((listener) => listener.port === port).map(({ protocol }) => protocol);
  const agreed = (what: string, valuesOf: (member: AlbIngress) => string[]): string[] => {
    const [first, ...others] = members.filter((one) => protocolsOf(one).length > 0 && valuesOf(one).length > 0);
    if (!first) return [];
    const rival = others.find((other) => !sameValue(valuesOf(other), valuesOf(first)));
    if (rival) problems.push(`${titleOf(first)} and ${titleOf(rival)} set different ${what} for port ${port}`);
    return valuesOf(first);
  };
  agreed('protocols', (member) => protocolsOf(member).slice(-1));
  const written = agreed('inbound-cidrs', (member) => member.cidrs);
  const lists = agreed('security-group-prefix-lists', (member) => member.prefixLists);
  const cidrs = written.length + lists.length > 0 ? written : ['0.0.0.0/0', '::/0'];
  const dualStack = members.some((member) => member.dualStack);
  return {
    ipProtocol: 'tcp',
    fromPort: port,
    toPort: port,
    ipRanges: cidrs.filter((cidr) => !cidr.includes(':')).map((cidrIP) => ({ cidrIP })),
    ipv6Ranges: cidrs.filter((cidr) => dualStack && cidr.includes(':')).map((cidrIPv6) => ({ cidrIPv6 })),
    prefixListIDs: lists.map((prefixListID) => ({ prefixListID })),
  };
}
