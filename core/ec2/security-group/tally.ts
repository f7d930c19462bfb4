import type { Family } from '../../cidr.ts';
import type { Facts } from '../../plan/context.ts';
import { groupedBy } from '../../values.ts';
import type { Entry } from './entries.ts';
import { usageOf } from './quota.ts';

/** What one direction of a group counts against the quota in one family. */
export interface Tally {
  total: number;
  /** The sum written out, such as `2 rules × 55 for pl-3b927c52 + 3 CIDRs`. */
  arithmetic: string;
  /** The prefix lists whose cost is not known. Each counts as 1, so the total is a lower bound. */
  unknown: string[];
}

export function tally(entries: readonly Entry[], family: Family, facts: Facts): Tally {
  const counted = entries.filter((entry) => usageOf([entry], facts)[family] > 0);
  const lists = groupedBy(
    counted.filter(({ peerType }) => peerType === 'prefixList'),
    ({ peer }) => peer,
  );
  const groups = counted.filter(({ peerType }) => peerType === 'group').length;
  const cidrs = counted.filter(({ peerType }) => peerType === 'ipv4' || peerType === 'ipv6').length;
  const terms = [
    ...Array.from(lists, ([id, uses]) => {
      const { name, cost } = facts.prefixLists?.[id] ?? {};
      return `${count(uses.length, 'rule')} × ${cost ?? 'an unknown cost'} for ${id}${name ? ` (${name})` : ''}`;
    }),
    cidrs > 0 && count(cidrs, 'CIDR'),
    groups > 0 && count(groups, 'group'),
  ];
  return {
    total: usageOf(counted, facts)[family],
    arithmetic: terms.filter(Boolean).join(' + ') || 'no rules',
    unknown: [...lists.keys()].filter((id) => facts.prefixLists?.[id]?.cost === undefined),
  };
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
