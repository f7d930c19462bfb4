import type { Reporter } from '../../problems.ts';
import type { Reference } from '../../schema/schema.ts';
import { compact, compareText, type Path } from '../../values.ts';
import { canonicalPorts, describePorts, hasPorts, isIcmp, type Ports } from './protocol.ts';
import type { GroupSpec, Rule } from './schema.ts';

export const PEER_LISTS = ['ipRanges', 'ipv6Ranges', 'prefixListIDs', 'userIDGroupPairs'] as const;

type PeerList = (typeof PEER_LISTS)[number];

interface WrittenPeer {
  cidrIP?: string;
  cidrIPv6?: string;
  prefixListID?: string;
  prefixListRef?: Reference;
  groupID?: string;
  groupRef?: Reference;
  groupName?: string;
  description?: string;
}

interface Merged {
  ports: Ports;
  peers: Partial<Record<PeerList, Map<string, WrittenPeer>>>;
}

export function canonicalGroup(spec: GroupSpec, report: Reporter): GroupSpec {
  if (/^sg-/i.test(spec.name)) report.error(['spec', 'name'], 'must not start with sg-');
  return compact({
    ...spec,
    ingressRules: canonicalRules(spec.ingressRules, ['spec', 'ingressRules'], report),
    egressRules: canonicalRules(spec.egressRules, ['spec', 'egressRules'], report),
  });
}

/** One rule for each protocol and port range, as AWS folds them, with rules and peers in order. */
export function canonicalRules(rules: Rule[] | undefined, path: Path, report: Reporter): Rule[] | undefined {
  const byPorts = new Map<string, Merged>();
  rules?.forEach((rule, index) => {
    if (!rule?.ipProtocol) return;
    const rulePath = [...path, index];
    checkPorts(rule, rulePath, report);
    const lists = PEER_LISTS.filter((list) => rule[list]);
    if (lists.length === 0) {
      report.warn(rulePath, 'names no peer, so it allows nothing', `add one of ${PEER_LISTS.join(', ')}`);
      return;
    }
    const ports = canonicalPorts(rule.ipProtocol, rule.fromPort, rule.toPort);
    const key = describePorts(ports);
    const merged = byPorts.get(key) ?? { ports, peers: {} };
    byPorts.set(key, merged);
    for (const list of lists) mergePeers(merged, list, rule[list], { path: rulePath, report });
  });
  if (byPorts.size === 0) return undefined;
  return [...byPorts.values()].sort((a, b) => comparePorts(a.ports, b.ports)).map(toRule);
}

function mergePeers(
  merged: Merged,
  list: PeerList,
  peers: WrittenPeer[] | undefined,
  { path, report }: { path: Path; report: Reporter },
): void {
  peers?.forEach((written, index) => {
    if (!written) return;
    const peer = written.description === '' ? compact({ ...written, description: undefined }) : written;
    const known = (merged.peers[list] ??= new Map());
    const identity = identityOf(peer);
    const earlier = known.get(identity);
    if (earlier && earlier.description !== peer.description) {
      const message = `${identity} is already allowed on ${describePorts(merged.ports)} with another description`;
      report.error([...path, list, index], message, 'AWS holds one rule for both, so keep one');
    }
    // Of two spellings of one group, keep the same one whatever their order.
    if (!earlier || JSON.stringify(peer) < JSON.stringify(earlier)) known.set(identity, peer);
  });
}

function identityOf(peer: WrittenPeer): string {
  const from = (peer.groupRef ?? peer.prefixListRef)?.from;
  if (from) return from.namespace ? `${from.namespace}/${from.name}` : `./${from.name}`;
  const name = peer.groupName && `the group named ${peer.groupName}`;
  return peer.cidrIP ?? peer.cidrIPv6 ?? peer.prefixListID ?? peer.groupID ?? (name || 'the group itself');
}

function toRule({ ports, peers }: Merged): Rule {
  // Adding fields to a copy made by spreading is several times slower in V8.
  const rule: Ports & Partial<Record<PeerList, unknown[]>> = Object.assign({}, ports);
  for (const list of PEER_LISTS) {
    const known = peers[list];
    if (known) rule[list] = [...known.keys()].sort(compareText).map((identity) => known.get(identity));
  }
  return rule as Rule;
}

function comparePorts(a: Ports, b: Ports): number {
  return (
    compareText(a.ipProtocol, b.ipProtocol) ||
    (a.fromPort ?? 0) - (b.fromPort ?? 0) ||
    (a.toPort ?? 0) - (b.toPort ?? 0)
  );
}

function checkPorts(rule: Rule, path: Path, report: Reporter): void {
  const { ipProtocol, fromPort, toPort } = rule;
  if (hasPorts(ipProtocol)) {
    checkPortRange(rule, path, report);
  } else if (isIcmp(ipProtocol)) {
    checkIcmp(rule, path, report);
  } else if ((fromPort ?? 0) > 0 || ((toPort ?? 0) > 0 && toPort !== 65_535)) {
    const message = `AWS ignores ports with protocol ${ipProtocol}, so this rule opens every port`;
    report.warn([...path, 'fromPort'], message, 'use tcp or udp, or remove the ports');
  }
}

function checkPortRange({ ipProtocol, fromPort = -1, toPort = -1 }: Rule, path: Path, report: Reporter): void {
  const fix = 'for every port write 0 and 65535';
  if (fromPort < 0) report.error([...path, 'fromPort'], `must be a port from 0 to 65535 with ${ipProtocol}`, fix);
  if (toPort < 0) report.error([...path, 'toPort'], `must be a port from 0 to 65535 with ${ipProtocol}`, fix);
  else if (toPort < fromPort) report.error([...path, 'toPort'], `${toPort} is below fromPort ${fromPort}`, 'swap them');
}

function checkIcmp(rule: Rule, path: Path, report: Reporter): void {
  for (const [field, meaning] of [
    ['fromPort', 'type'],
    ['toPort', 'code'],
  ] as const) {
    const value = rule[field];
    if ((value === undefined && rule.ipProtocol === 'icmp') || (value ?? 0) > 255) {
      report.error([...path, field], `must be the ICMP ${meaning}, from 0 to 255`, 'write -1 for all');
    }
  }
  if ((rule.fromPort ?? -1) === -1 && (rule.toPort ?? -1) !== -1) {
    report.error([...path, 'toPort'], 'must be -1 (all codes) when fromPort is -1 (all types)');
  }
}
