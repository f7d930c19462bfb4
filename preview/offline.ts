import { DEFAULT_RULE_QUOTA } from '../core/ec2/security-group/quota.ts';
import { compare } from './compare.ts';
import type { Knowledge } from './knowledge.ts';
import type { PreviewOptions } from './options.ts';
import { pairUp, type Sides } from './pairs.ts';
import type { Effects } from './report.ts';

/** What a change does to one cluster, if AWS matches the base. */
export function previewOffline(sides: Sides, options: PreviewOptions): Effects {
  const knowledge: Knowledge = {
    mode: 'offline',
    clusterId: options.clusterId,
    defaultRegion: options.awsRegion,
    sightings: new Map(),
    values: new Map(),
    facts: {
      ruleQuota: { value: options.sgRuleQuota ?? DEFAULT_RULE_QUOTA, assumed: false },
      prefixLists: options.prefixListWeight,
    },
    findings: [],
  };
  return compare(sides, pairUp(sides, options.deletionPolicy ?? 'delete'), knowledge);
}
