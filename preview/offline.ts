import { DEFAULT_RULE_QUOTA } from '../core/ec2/security-group/quota.ts';
import { compare } from './compare.ts';
import { assumptionsOf, type Knowledge } from './knowledge.ts';
import type { PreviewOptions } from './options.ts';
import { pairUp, type Pair, type Sides } from './pairs.ts';
import type { Effects } from './report.ts';

/** What a change does to one cluster, if AWS matches the base. */
export function previewOffline(sides: Sides, options: PreviewOptions): Effects {
  const pairs = pairUp(sides, options.deletionPolicy);
  return compare(sides, pairs, offlineKnowledge(pairs, options));
}

export function offlineKnowledge(pairs: readonly Pair[], options: PreviewOptions): Knowledge {
  const ruleQuota = { value: options.sgRuleQuota ?? DEFAULT_RULE_QUOTA, assumed: false };
  return { ...assumptionsOf(pairs, options), facts: { ruleQuota, prefixLists: options.prefixListWeight } };
}
