import { FAMILIES, type Family } from '../../core/cidr.ts';
import type { Direction, Entry } from '../../core/ec2/security-group/entries.ts';
import { DEFAULT_RULE_QUOTA, RULE_QUOTA_CODE } from '../../core/ec2/security-group/quota.ts';
import { tally } from '../../core/ec2/security-group/tally.ts';
import { listed } from '../../core/values.ts';
import { finding, type Topic } from '../findings.ts';
import { mergeEffects, type Effects, type Finding } from '../report.ts';
import type { ChangeSet, Time } from '../change-set.ts';

/** One direction of a security group. */
export interface Counted extends Record<Time, Entry[]> {
  direction: Direction;
  /** As looked up in the group's own region. */
  quota?: number;
}

export function explainQuotas(
  topic: Topic,
  counted: Counted,
  changeSet: ChangeSet,
): Pick<Effects, 'quotas' | 'findings'> {
  const { quotas, findings } = mergeEffects(FAMILIES.map((family) => explainFamily(topic, counted, family, changeSet)));
  return { quotas, findings };
}

function explainFamily(topic: Topic, counted: Counted, family: Family, changeSet: ChangeSet): Partial<Effects> {
  const { direction } = counted;
  const { facts } = changeSet;
  const before = tally(counted.before, family, facts.before);
  const after = tally(counted.after, family, facts.after);
  const limit = counted.quota ?? facts.after.ruleQuota?.value ?? DEFAULT_RULE_QUOTA;
  const present = new Set(counted.before.map(({ key }) => key));
  const added = tally(
    counted.after.filter(({ key }) => !present.has(key)),
    family,
    facts.after,
  );
  const grows = added.total > 0 || after.total > before.total;
  if (after.total === before.total && !grows) return {};

  const rules = `${direction} ${family} rules`;
  const findings: Finding[] = [];
  if (after.total > limit && grows) {
    const sum = `needs ${after.total} ${rules}, and the quota is ${limit}: ${after.arithmetic}. It has ${before.total} now.`;
    findings.push(finding('quota-exceeded', topic, `${sum} ${remedyFor(counted.after, changeSet)}`));
  } else if (after.unknown.length > 0 && grows) {
    const gap = `needs at least ${after.total} of ${limit} ${rules}, and may not fit: the cost of ${listed(after.unknown)} is unknown.`;
    const hint =
      "A list costs its maxEntries or its weight (55 for CloudFront's) in each rule. Pass --prefix-list-weight ID=N";
    findings.push(
      finding(
        'quota-cost-unknown',
        topic,
        `${gap} ${hint}${changeSet.knowledge.mode === 'live' ? '' : ', or use --live'}.`,
      ),
    );
  }
  const { total, arithmetic, unknown } = after;
  const row = { direction, family, before: before.total, after: total, limit, arithmetic, exact: unknown.length === 0 };
  return { findings, quotas: [{ ...topic.named, ...row }] };
}

function remedyFor(entries: readonly Entry[], { knowledge }: ChangeSet): string {
  const hasLists = entries.some(({ peerType }) => peerType === 'prefixList');
  const cost = hasLists ? 'A prefix list costs its maxEntries or its weight in each rule, whatever it holds. ' : '';
  const override = knowledge.mode === 'offline' ? ' and pass --sg-rule-quota' : '';
  return `${cost}Use fewer rules, or raise the quota (Service Quotas, vpc ${RULE_QUOTA_CODE})${override}.`;
}
