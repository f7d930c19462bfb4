/**
 * A network, as Git asks for it or as AWS holds it, in terms that owe nothing to the product. Each thing has a name
 * that starts with its sort, and slots. AWS can set or clear any one slot in one call.
 *
 *     group-a     { 'in 443 172.16.0.0/12': 'yes', 'out 22 list-a': 'yes' }
 *     list-a      { '192.0.2.0/24': 'yes' }                           and so an IP set
 *     table-a     { '0.0.0.0/0': 'nat-a', 'list-a': 'vpn' }
 *     subnet-a    { table: 'table-a', acl: 'acl-a' }
 *     vpc         { dhcp: 'dhcp-a' }
 *     acl-a       { 100: 'allow 443 172.16.0.0/12' }
 *     s3          { 'table-a': 'yes' }                                a gateway endpoint
 *     service     { 'group-a': 'yes' }                                an interface endpoint
 *     webacl-a    { rules: 'block ipset-a,use rulegroup-a,allow all' }  and so a rule group
 *     balancer-a  { webacl: 'webacl-a' }                              no object, but a web ACL lists it
 *
 * In AWS, a gateway or an endpoint that cannot carry traffic yet has the slot `pending`.
 */
export type Layout = Record<string, Slots>;
export type Slots = Record<string, string>;

export const YES = 'yes';

export const KINDS = {
  vpc: 'VPC',
  dhcp: 'DHCPOptions',
  subnet: 'Subnet',
  table: 'RouteTable',
  gateway: 'InternetGateway',
  address: 'ElasticIPAddress',
  nat: 'NATGateway',
  s3: 'VPCEndpoint',
  service: 'VPCEndpoint',
  acl: 'NetworkACL',
  list: 'ManagedPrefixList',
  group: 'SecurityGroup',
  ipset: 'IPSet',
  rulegroup: 'RuleGroup',
  webacl: 'WebACL',
} as const;

export type Sort = keyof typeof KINDS;

/** The entries that a prefix list has room for. */
export const LIST_SIZE = 4;
/** A route's target that no object manages. */
export const VPN_GATEWAY = 'vgw-0123456789abcdef0';

export const sortOf = (name: string) => name.split('-')[0]!;
export const isObject = (word: string) => sortOf(word) in KINDS;
export const namesOf = (layout: Layout, ...sorts: string[]) =>
  Object.keys(layout).filter((name) => sorts.includes(sortOf(name)));
export const wordsOf = (text: string) => text.split(/[ ,]/);
export const cidrIn = (text: string) => wordsOf(text).find((word) => word.includes('/'));
export const rulesOf = (slots: Slots | undefined) => slots?.rules?.split(',').filter(Boolean) ?? [];

/** The things whose slot `key` names `target`. */
export const usersOf = (layout: Layout, key: string, target: string) =>
  Object.keys(layout).filter((name) => layout[name]![key] === target);

/** A slot that differs between two layouts. */
export interface Edit {
  name: string;
  key: string;
  from?: string;
  to?: string;
}

/** For the things that both layouts have. */
export function editsBetween(before: Layout, after: Layout): Edit[] {
  return Object.keys(after)
    .filter((name) => before[name])
    .flatMap((name) =>
      Object.keys({ ...before[name], ...after[name] })
        .map((key) => ({ name, key, from: before[name]![key], to: after[name]![key] }))
        .filter(({ from, to }) => from !== to),
    );
}

export function differences(before: Layout, after: Layout): string[] {
  const onlyIn = (one: Layout, other: Layout) => Object.keys(one).filter((name) => !other[name]);
  return [
    ...onlyIn(after, before).map((name) => `+ ${name} ${JSON.stringify(after[name])}`),
    ...onlyIn(before, after).map((name) => `- ${name}`),
    ...editsBetween(before, after).map(describeEdit),
  ];
}

export const describeEdit = ({ name, key, from = 'none', to = 'none' }: Edit) => `${name} [${key}] ${from} -> ${to}`;
