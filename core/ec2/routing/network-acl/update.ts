import type { NetworkAcl } from '@aws-sdk/client-ec2';
import type { Live } from '../../../kind.ts';
import type { PlanContext } from '../../../plan/context.ts';
import { KNOWN_LATER, type PlanItem, type Step } from '../../../plan/plan.ts';
import { ec2Step } from '../../calls.ts';
import { difference } from '../../difference.ts';
import { untilResolved } from '../waiting.ts';
import { scheduleEntries, type EntryEdit } from './schedule.ts';
import type { NetworkAclSpec } from './schema.ts';
import { describeEntry, describeMatch } from './traffic.ts';

export interface RawNetworkAcl extends NetworkAcl {
  /** Every ACL of the VPC. Read only when a subnet may have to move. */
  vpcAcls?: NetworkAcl[];
}

type LiveAcl = Live<NetworkAclSpec, RawNetworkAcl>;

export function subnetsOf({ associations = [] }: NetworkAclSpec): string[] {
  return associations.map(({ subnetID = '' }) => subnetID);
}

/** All in one lane, so that no subnet comes under entries that are half changed. */
export function updateNetworkAcl(spec: NetworkAclSpec, live: LiveAcl, context: PlanContext): PlanItem[] {
  const { added = [], removed = [] } = difference('associations', subnetsOf(spec), subnetsOf(live.spec));
  const guardsTraffic = subnetsOf(live.spec).length > 0;
  return [
    ...scheduleEntries(spec.entries ?? [], live.spec.entries ?? []).map((edit) => ({
      ...entryStep(live.id, edit),
      disruption: guardsTraffic ? disruptionOf(edit) : undefined,
    })),
    ...added.filter((subnet) => !context.unresolved.has(subnet)).map((subnet) => take(live, subnet)),
    ...untilResolved(added, context),
    // The default ACL has every subnet that no other one has.
    ...(live.raw?.IsDefault ? [] : removed.map((subnet) => release(live, subnet))),
  ];
}

function entryStep(NetworkAclId: string, { entry, from, to }: EntryEdit): Step {
  const slot = { NetworkAclId, Egress: entry.egress, RuleNumber: entry.ruleNumber };
  const [wanted, actual] = [to, from].map((side) => side && describeEntry(side));
  const changes = [{ field: 'entries', wanted, actual }];
  if (!to) return ec2Step('DeleteNetworkAclEntry', slot, { description: `remove ${actual}`, changes });
  const input = {
    ...slot,
    RuleAction: to.ruleAction,
    Protocol: to.protocol,
    PortRange: to.portRange && { From: to.portRange.from, To: to.portRange.to },
    IcmpTypeCode: to.icmpTypeCode && { Type: to.icmpTypeCode.type_, Code: to.icmpTypeCode.code },
    CidrBlock: to.cidrBlock,
    Ipv6CidrBlock: to.ipv6CIDRBlock,
  };
  if (from) {
    const description = `set ${wanted}, in place of ${from.ruleAction} ${describeMatch(from)}`;
    return ec2Step('ReplaceNetworkAclEntry', input, { description, changes });
  }
  const quotaNote =
    'An entry is removed only once others carry the traffic that is to stay. Raise the quota, or keep the rule numbers.';
  return ec2Step('CreateNetworkAclEntry', input, { description: `add ${wanted}`, changes, quotaNote });
}

function disruptionOf({ entry, upsets }: EntryEdit): string | undefined {
  if (!upsets) return undefined;
  const [was, becomes] =
    upsets !== 'final deny' && upsets.ruleAction === 'allow' ? ['allowed', 'deny'] : ['denied', 'allow'];
  const decider = upsets === 'final deny' ? 'the final deny' : `"${describeEntry(upsets)}"`;
  return `Changing rule ${entry.ruleNumber} would for a moment ${becomes} traffic that is ${was} both now, by ${decider}, and afterwards. Giving the changed entries unused rule numbers avoids that.`;
}

function associationOf({ raw }: LiveAcl, subnet: string): string | undefined {
  if (!raw) return KNOWN_LATER;
  const associations = [raw, ...(raw.vpcAcls ?? [])].flatMap((acl) => acl.Associations ?? []);
  return associations.find(({ SubnetId }) => SubnetId === subnet)?.NetworkAclAssociationId;
}

function take(live: LiveAcl, subnet: string): PlanItem {
  const AssociationId = associationOf(live, subnet);
  if (!AssociationId) {
    const message = `AWS lists no subnet ${subnet} in ${live.spec.vpcID}. Check spec.associations.`;
    return { reason: 'DependencyNotFound', message };
  }
  const purpose = { description: `guard subnet ${subnet}`, changes: [{ field: 'associations', wanted: subnet }] };
  return ec2Step('ReplaceNetworkAclAssociation', { AssociationId, NetworkAclId: live.id }, purpose);
}

export function release(live: LiveAcl, subnet: string): Step {
  const NetworkAclId = live.raw?.vpcAcls?.find((acl) => acl.IsDefault)?.NetworkAclId ?? KNOWN_LATER;
  return ec2Step(
    'ReplaceNetworkAclAssociation',
    { AssociationId: associationOf(live, subnet), NetworkAclId },
    {
      description: `return subnet ${subnet} to the VPC's default ACL`,
      changes: [{ field: 'associations', actual: subnet }],
    },
  );
}
