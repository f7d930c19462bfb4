import { parseCidr } from '../cidr.ts';
import { fail } from '../errors.ts';

// A rule here has the shape that DescribeSecurityGroupRules returns: one peer, and -1 for ports that do not apply.

const protocolNames = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmpv6', all: '-1' };
const withPorts = new Set(['tcp', 'udp', 'icmp', 'icmpv6']);
const invalid = (message: string) => fail('InvalidParameterValue', message);

export const isValidText = (text: string) => /^[a-zA-Z0-9 ._\-:/()#,@[\]+=&;{}!$*]{0,255}$/.test(text);

function protocolOf(given = '') {
  const protocol = protocolNames[given.toLowerCase()] ?? given.toLowerCase();
  const numbered = /^\d{1,3}$/.test(protocol) && Number(protocol) <= 255;
  if (!numbered && protocol !== '-1' && !withPorts.has(protocol)) {
    invalid(`Invalid value '${given}' for IP protocol. Unknown protocol.`);
  }
  return protocol;
}

function checkPorts(protocol: string, from: number, to: number) {
  if (from === undefined || to === undefined) invalid(`Must specify both from and to ports with ${protocol}.`);
  if (protocol.startsWith('icmp')) {
    if (Math.min(from, to) < -1 || Math.max(from, to) > 255)
      invalid(`ICMP type (${from}) or code (${to}) out of range`);
    if (from === -1 && to !== -1) invalid('The ICMP code must be -1 when the type is -1');
  } else if (from < 0 || to > 65535 || from > to) invalid(`Invalid TCP/UDP port range (${from}:${to})`);
}

function traffic({ IpProtocol: given, FromPort, ToPort }: any) {
  const IpProtocol = protocolOf(given);
  const everyIcmpv6 = IpProtocol === 'icmpv6' && FromPort === undefined && ToPort === undefined;
  if (everyIcmpv6 || !withPorts.has(IpProtocol)) return { IpProtocol, FromPort: -1, ToPort: -1 };
  checkPorts(IpProtocol, FromPort, ToPort);
  return { IpProtocol, FromPort, ToPort };
}

function network(text: string, family: number) {
  const cidr = parseCidr(text);
  return cidr?.family === family ? cidr.network : invalid(`CIDR block ${text} is malformed`);
}

export function checkedDescription(description: string | undefined, rule: any) {
  if (description && (!isValidText(description) || (rule.ReferencedGroupInfo && description.includes('&')))) {
    invalid('Invalid rule description. Valid descriptions are strings less than 256 characters from a limited set');
  }
  return description || undefined;
}

export const peerTypes = ['CidrIpv4', 'CidrIpv6', 'PrefixListId', 'ReferencedGroupInfo'];
export const peerTypeOf = (rule) => peerTypes.find((type) => rule[type] !== undefined);

/** Validates one rule, and spells it as AWS reads it back. */
export function canonicalRule(given: any) {
  if (peerTypes.filter((type) => given[type] !== undefined).length !== 1) invalid('A rule needs exactly one peer');
  const type = peerTypeOf(given);
  const family = { CidrIpv4: 4, CidrIpv6: 6 }[type];
  const peer = family ? network(given[type], family) : given[type];
  return { ...traffic(given), [type]: peer, Description: checkedDescription(given.Description, given) };
}

/** One rule for each peer of each permission. */
export const rulesOf = (permissions: any[]) =>
  permissions.flatMap(({ IpRanges = [], Ipv6Ranges = [], PrefixListIds = [], UserIdGroupPairs = [], ...ports }) =>
    [
      ...IpRanges.map(({ CidrIp, Description }) => ({ CidrIpv4: CidrIp, Description })),
      ...Ipv6Ranges,
      ...PrefixListIds,
      ...UserIdGroupPairs.map(({ Description, ...pair }) => ({ ReferencedGroupInfo: pair, Description })),
    ].map((peer) => canonicalRule({ ...ports, ...peer })),
  );

export const peerOf = (rule) => rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo.GroupId;
export const identityOf = (rule) => [rule.IsEgress, rule.IpProtocol, rule.FromPort, rule.ToPort, peerOf(rule)].join();

/** Folds rules of equal protocol and ports, as DescribeSecurityGroups does. */
export function permissionsOf(rules: any[]) {
  const folded = new Map<string, any>();
  for (const { IpProtocol, FromPort, ToPort, Description, ...rule } of rules) {
    const key = `${IpProtocol} ${FromPort} ${ToPort}`;
    if (!folded.has(key)) {
      const ports = withPorts.has(IpProtocol) && { FromPort, ToPort };
      folded.set(key, { IpProtocol, ...ports, IpRanges: [], Ipv6Ranges: [], PrefixListIds: [], UserIdGroupPairs: [] });
    }
    const permission = folded.get(key);
    if (rule.CidrIpv4) permission.IpRanges.push({ CidrIp: rule.CidrIpv4, Description });
    else if (rule.CidrIpv6) permission.Ipv6Ranges.push({ CidrIpv6: rule.CidrIpv6, Description });
    else if (rule.PrefixListId) permission.PrefixListIds.push({ PrefixListId: rule.PrefixListId, Description });
    else permission.UserIdGroupPairs.push({ ...rule.ReferencedGroupInfo, Description });
  }
  return [...folded.values()];
}
