import { createHash } from 'node:crypto';
import type { Context } from '../model.ts';

const awsWeights = {
  'global.cloudfront.origin-facing': 55,
  'global.ipv6.cloudfront.origin-facing': 55,
  'global.groundstation': 5,
  'REGION.route53-healthchecks': 25,
  'REGION.ipv6.route53-healthchecks': 25,
  'REGION.vpc-lattice': 10,
  'REGION.ipv6.vpc-lattice': 10,
  'REGION.s3express': 6,
  'REGION.ec2-instance-connect': 2,
  'REGION.ipv6.ec2-instance-connect': 2,
  'REGION.s3': 1,
  'REGION.dynamodb': 1,
};

function awsList(region: string, suffix: string, weight: number) {
  const PrefixListName = `com.amazonaws.${suffix.replace('REGION', region)}`;
  const PrefixListId = `pl-${createHash('sha256')
    .update(region + suffix)
    .digest('hex')
    .slice(0, 8)}`;
  const ipv6 = suffix.includes('ipv6');
  // The entries are made up. Their number differs from the weight, as in AWS, so that counting them shows as a bug.
  const entries = Array.from({ length: weight === 55 ? 46 : weight + 2 }, (_, index) => ({
    Cidr: ipv6 ? `2001:db8:${weight}:${index + 1}::/64` : `198.18.${weight}.${index * 4}/30`,
  }));
  return {
    PrefixListId,
    PrefixListName,
    PrefixListArn: `arn:aws:ec2:${region}:aws:prefix-list/${PrefixListId}`,
    AddressFamily: ipv6 ? 'IPv6' : 'IPv4',
    State: 'create-complete',
    OwnerId: 'AWS',
    Tags: [],
    versions: [entries],
    weight,
  };
}

const listStore = () => new Map<string, any>();

/** Every prefix list of the region, by id. Each holds `versions`, its entries from the first version on. */
export function allLists(context: Context) {
  const lists = context.state(listStore);
  if (lists.size > 0) return lists;
  for (const [suffix, weight] of Object.entries(awsWeights)) {
    const list = awsList(context.region, suffix, weight);
    lists.set(list.PrefixListId, list);
  }
  return lists;
}

/** Use of the four counters that the rule quota caps: two directions times two families. */
function usage(rules: any[], listOf: (id: string) => any) {
  const counters = [0, 0, 0, 0];
  for (const rule of rules) {
    const list = rule.PrefixListId && listOf(rule.PrefixListId);
    const cost = list ? (list.weight ?? list.MaxEntries) : 1;
    const ipv6 = list ? list.AddressFamily === 'IPv6' : rule.CidrIpv6 !== undefined;
    const direction = rule.IsEgress ? 2 : 0;
    if (!ipv6) counters[direction] += cost;
    if (ipv6 || rule.ReferencedGroupInfo) counters[direction + 1] += cost;
  }
  return counters;
}

/** Whether going from `before` to `after`, perhaps with one list resized, raises a counter past the quota. */
export function exceedsQuota(context: Context, before: any[], after: any[], resized?: any) {
  const lists = allLists(context);
  const used = usage(before, (id) => lists.get(id));
  const needed = usage(after, (id) => (id === resized?.PrefixListId ? resized : lists.get(id)));
  return needed.some((count, index) => count > context.settings.rulesPerGroup && count > used[index]);
}
