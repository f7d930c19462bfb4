import type { Rule } from '@aws-sdk/client-wafv2';

const ANTI_DDOS = 'AWSManagedRulesAntiDDoSRuleSet';

/** The capacity units of a rule that Shield Advanced added, and undefined for any other rule. */
export function shieldCapacity({ Name = '', Priority, Statement }: Rule): number | undefined {
  if (/^ShieldMitigationRuleGroup_\d{12}_/.test(Name)) return 150;
  const group = Statement?.ManagedRuleGroupStatement;
  // At another priority the same group is one that the user chose.
  const isAntiDdos = Name === ANTI_DDOS && group?.Name === ANTI_DDOS && group.VendorName === 'AWS';
  return isAntiDdos && Priority === 9_999_999 ? 50 : undefined;
}

export function isShieldRule(rule: Rule): boolean {
  return shieldCapacity(rule) !== undefined;
}
