import type { Family } from '../../cidr.ts';
import type { Facts } from '../../plan/context.ts';
import { groupedBy } from '../../values.ts';
import type { Entry } from './entries.ts';

export { FAMILIES } from '../../cidr.ts';

export const DEFAULT_RULE_QUOTA = 60;
export const RULE_QUOTA_CODE = 'L-0EA8095F';

/** Rules counted against the quota in one direction. */
export type Usage = Record<Family, number>;

/** What AWS publishes as each managed list's weight, by the last part of its name. No API returns these. */
const WEIGHTS: Record<string, number> = {
  'cloudfront.origin-facing': 55,
  'route53-healthchecks': 25,
  'vpc-lattice': 10,
  s3express: 6,
  groundstation: 5,
  'ec2-instance-connect': 2,
  s3: 1,
  dynamodb: 1,
};

export function weightOfAwsList(name: string): number | undefined {
  return Object.entries(WEIGHTS).find(([suffix]) => name.endsWith(`.${suffix}`))?.[1];
}

/** A list of unknown cost counts as one rule, the least that it can be. */
export function usageOf(entries: Iterable<Entry>, { prefixLists }: Facts): Usage {
  const usage = { IPv4: 0, IPv6: 0 };
  for (const { peerType, peer } of entries) {
    if (peerType === 'prefixList') {
      const { family = 'IPv4', cost = 1 } = prefixLists?.[peer] ?? {};
      usage[family] += cost;
      continue;
    }
    // A group counts in both families.
    if (peerType !== 'ipv6') usage.IPv4 += 1;
    if (peerType !== 'ipv4') usage.IPv6 += 1;
  }
  return usage;
}

export interface RuleChange {
  /** What the group holds once the revocations that wait for nothing are done. */
  current: Entry[];
  added: Entry[];
  removed: Entry[];
}

/** The sums behind a quota message, for the family that is fullest afterwards. */
export function explainQuota({ current, added, removed }: RuleChange, facts: Facts): string {
  const { value, assumed } = facts.ruleQuota ?? { value: DEFAULT_RULE_QUOTA, assumed: true };
  const [now, adding, removing] = [usageOf(current, facts), usageOf(added, facts), usageOf(removed, facts)];
  const total = (family: Family): number => now[family] + adding[family] - removing[family];
  const family = adding.IPv6 > 0 && (adding.IPv4 === 0 || total('IPv6') > total('IPv4')) ? 'IPv6' : 'IPv4';
  const removal = removing[family] > 0 ? ` and removes ${removing[family]}` : '';
  const lists = [...current, ...added].filter((entry) => entry.peerType === 'prefixList');
  return [
    `The quota is ${value} ${added[0]?.direction} ${family} rules per group${assumed ? ' (assumed, as it could not be looked up)' : ''}.`,
    `The group holds ${now[family]}; the change adds ${adding[family]}${removal}, which makes ${total(family)}.`,
    ...[...groupedBy(lists, (entry) => entry.peer)].map(([id, uses]) => explainList(id, uses.length, facts)),
    `Remove rules, ${lists.length > 0 ? "lower a list's maxEntries, " : ''}move rules to another group, or raise the quota (Service Quotas, vpc ${RULE_QUOTA_CODE}).`,
  ].join(' ');
}

function explainList(id: string, uses: number, { prefixLists }: Facts): string {
  const { name, cost } = prefixLists?.[id] ?? {};
  const list = `Prefix list ${id}${name ? ` (${name})` : ''}`;
  if (cost === undefined) return `${list} has an unknown cost, and is counted as 1.`;
  return `${list} counts as ${cost} in each rule, whatever it holds, and is in ${uses}: ${cost * uses}.`;
}
