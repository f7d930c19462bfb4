import type { Rule } from '../wafv2/rules.ts';

interface Sides {
  declared: readonly Rule[];
  /** Whether the rule's place is for Git to say, because Git has added or moved it. */
  isPlacedByGit: (rule: Rule) => boolean;
}

/**
 * Gives merged WAF rules distinct priorities. AWS's console renumbers every rule, so Git's numbers alone could put a new
 * rule ahead of one that it follows in Git. A rule made by hand stays ahead of a rule from Git with the same priority.
 */
export function inMergedOrder(merged: readonly Rule[], { declared, isPlacedByGit }: Sides): Rule[] {
  const inGit = new Map(declared.map(({ name, priority }) => [name, priority]));
  const sorted = merged.toSorted((a, b) => a.priority - b.priority);
  const rules = sorted.filter((rule) => !isPlacedByGit(rule));
  for (const rule of sorted.filter(isPlacedByGit)) {
    const earliest = rules.findLastIndex(({ name }) => (inGit.get(name) ?? Infinity) < rule.priority) + 1;
    const next = rules.findIndex(
      ({ name, priority }, index) => index >= earliest && (inGit.has(name) || priority > rule.priority),
    );
    rules.splice(next < 0 ? rules.length : next, 0, rule);
  }
  let last = -1;
  return rules.map((rule) => ({ ...rule, priority: (last = Math.max(rule.priority, last + 1)) }));
}
