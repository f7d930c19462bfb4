import type { GroupIdentifier } from '@aws-sdk/client-ec2';
import type { Block } from '../plan/plan.ts';
import { listed } from '../values.ts';

/** AWS gives a network interface the default group only when it is made, and never lets it be without a group. */
export function lastGroupRemoved(actual: readonly string[] = [], groups: readonly GroupIdentifier[] = []): Block[] {
  const kept = actual.filter((id) => groups.find((group) => group.GroupId === id)?.GroupName !== 'default');
  if (kept.length === 0) return [];
  const message =
    `spec.securityGroupIDs cannot become empty: AWS needs at least one group, so ${listed(kept)} stays attached. ` +
    "Name the groups to use, which may be the VPC's default group.";
  return [{ reason: 'InvalidSpec', message, lane: 'groups' }];
}
