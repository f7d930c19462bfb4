import { subnet } from '../../core/ec2/subnet/kind.ts';
import type { Live } from '../../core/kind.ts';
import { valueAt } from '../../core/values.ts';
import type { ChangeSet, Subject } from '../change-set.ts';
import { finding, titleOf } from '../findings.ts';
import type { Finding } from '../report.ts';

/** New resources that AWS will refuse because of another. */
export function checkCollisions(changeSet: ChangeSet): Finding[] {
  return changeSet.subjects.flatMap((subject) => {
    const { kind, rival, wanted, decision } = subject;
    if (!rival || decision.action !== 'blocked') return [];
    const owner = changeSet.find(kind, rival.id);
    const other = owner ? describeOwner(owner) : `${rival.id}. ${decision.block.message.replace(/\.$/, '')}`;
    if (kind.name !== subnet.name)
      return finding('wave-stalls', subject, `cannot be created: it collides with ${other}.`);
    return finding(
      'subnets-overlap',
      subject,
      `cannot be created: ${blocksOf(wanted)} overlaps ${blocksOf(rival.spec)} of ${other}.`,
    );
  });
}

function describeOwner({ named, action }: Subject): string {
  if (action === 'delete') return `${titleOf(named)}, which is pruned only after this wave is healthy`;
  return action === 'retain' ? `${titleOf(named)}, whose resource stays` : titleOf(named);
}

function blocksOf(spec: Live['spec'] | undefined): string {
  return ['cidrBlock', 'ipv6CIDRBlock']
    .flatMap((field) => (valueAt(spec, field) as string | undefined) ?? [])
    .join(' and ');
}
