import { ipSet } from '../../core/wafv2/ip-set.ts';
import { regexPatternSet } from '../../core/wafv2/regex-pattern-set.ts';
import { ruleGroup, type RawRuleGroup, type RuleGroupSpec } from '../../core/wafv2/rule-group.ts';
import type { Adapter } from '../adapter.ts';
import { capacityFacts, capacityOf } from './capacity.ts';
import { wafAdapter } from './resource.ts';
import { webAclAdapter } from './web-acl.ts';

const ruleGroupAdapter: Adapter<RuleGroupSpec, RawRuleGroup> = {
  ...wafAdapter(ruleGroup, async (aws, raw, { spec }) => ({
    UsedCapacity: spec && (raw.UsedCapacity ?? (await capacityOf(aws, ruleGroup.observe(raw).spec))),
  })),
  facts: capacityFacts,
};

export const wafAdapters: Adapter[] = [wafAdapter(ipSet), wafAdapter(regexPatternSet), ruleGroupAdapter, webAclAdapter];
