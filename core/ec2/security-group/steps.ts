import { KNOWN_LATER, type PlanItem, type Step } from '../../plan/plan.ts';
import { listed } from '../../values.ts';
import { ec2Step } from '../calls.ts';
import { keyOfRule, toPermissions, toRuleRequest, type Direction, type Entry } from './entries.ts';
import type { LiveGroup } from './observe.ts';

const OPERATIONS = {
  ingress: {
    authorize: 'AuthorizeSecurityGroupIngress',
    revoke: 'RevokeSecurityGroupIngress',
    describe: 'UpdateSecurityGroupRuleDescriptionsIngress',
  },
  egress: {
    authorize: 'AuthorizeSecurityGroupEgress',
    revoke: 'RevokeSecurityGroupEgress',
    describe: 'UpdateSecurityGroupRuleDescriptionsEgress',
  },
} as const;

export function keysOf(entries: readonly Entry[]): string[] {
  return entries.map((entry) => entry.key);
}

function ruleIdsOf(live: LiveGroup, entries: readonly Entry[]): string[] | undefined {
  const ids = new Map(live.raw?.rules?.map((rule) => [keyOfRule(rule), rule.SecurityGroupRuleId]));
  const found = entries.flatMap((entry) => ids.get(entry.key) ?? []);
  return found.length === entries.length ? found : undefined;
}

export function authorizeStep(live: LiveGroup, direction: Direction, entries: Entry[]): Step {
  const wanted = keysOf(entries);
  return ec2Step(
    OPERATIONS[direction].authorize,
    { GroupId: live.id, IpPermissions: toPermissions(entries) },
    { description: `allow ${listed(wanted)}`, changes: [{ field: `${direction}Rules`, wanted }], lane: direction },
  );
}

export function revokeStep(live: LiveGroup, direction: Direction, entries: Entry[]): Step {
  const actual = keysOf(entries);
  const ids = ruleIdsOf(live, entries);
  const rules = ids ? { SecurityGroupRuleIds: ids } : { IpPermissions: toPermissions(entries) };
  return ec2Step(
    OPERATIONS[direction].revoke,
    { GroupId: live.id, ...rules },
    { description: `revoke ${listed(actual)}`, changes: [{ field: `${direction}Rules`, actual }], lane: direction },
  );
}

export function modifyStep(live: LiveGroup, direction: Direction, pairs: { from: Entry; to: Entry }[]): PlanItem {
  const ids = ruleIdsOf(
    live,
    pairs.map(({ from }) => from),
  );
  if (live.raw && !ids) {
    return {
      reason: 'AwaitingConsistency',
      message: `AWS does not list every rule of ${live.id} yet.`,
      lane: direction,
    };
  }
  const SecurityGroupRules = pairs.map(({ to }, index) => ({
    SecurityGroupRuleId: ids?.[index] ?? KNOWN_LATER,
    SecurityGroupRule: toRuleRequest(to),
  }));
  return ec2Step(
    'ModifySecurityGroupRules',
    { GroupId: live.id, SecurityGroupRules },
    {
      description: `change ${listed(pairs.map(({ from, to }) => `${from.key} into ${to.key}`))}`,
      changes: pairs.map(({ from, to }) => ({ field: `${direction}Rules`, wanted: to.key, actual: from.key })),
      lane: direction,
    },
  );
}

export function describeStep(live: LiveGroup, direction: Direction, pairs: { from: Entry; to: Entry }[]): Step {
  const entries = pairs.map(({ to }) => to);
  return ec2Step(
    OPERATIONS[direction].describe,
    { GroupId: live.id, IpPermissions: toPermissions(entries) },
    {
      description: `change the description of ${listed(keysOf(entries))}`,
      changes: pairs.map(({ from, to }) => ({
        field: `${direction}Rules[${to.key}].description`,
        wanted: to.description,
        actual: from.description,
      })),
      lane: `${direction} descriptions`,
    },
  );
}
