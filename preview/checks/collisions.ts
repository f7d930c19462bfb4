import { collides } from '../../core/lifecycle/occupancy.ts';
import { ANNOTATION } from '../../core/directives.ts';
import { subnet } from '../../core/ec2/subnet/kind.ts';
import type { TaggedSpec } from '../../core/kind.ts';
import { planContext } from '../../core/plan/context.ts';
import { assumeLive } from '../../core/plan/planner.ts';
import { valueAt } from '../../core/values.ts';
import { finding, titleOf } from '../findings.ts';
import type { Finding } from '../report.ts';
import type { ChangeSet, Subject } from '../change-set.ts';

const NO_CONTEXT = planContext();

/** Whether another resource, in the given state, holds the name or range that the subject wants. */
export function collide({ kind, wanted, latest }: Subject, other: Subject, held: TaggedSpec | undefined): boolean {
  const samePlace = latest.region === other.latest.region && latest.account === other.latest.account;
  if (kind !== other.kind || !samePlace || !wanted || !held) return false;
  return collides(kind, wanted, assumeLive(held, other.id, NO_CONTEXT));
}

/** New resources that AWS will refuse because of another. */
export function checkCollisions({ subjects }: ChangeSet): Finding[] {
  const isNew = ({ action, base }: Subject): boolean => action === 'create' && !base;
  return subjects.flatMap((subject, index) => {
    if (!isNew(subject)) return [];
    const stranger = subject.observed?.rival;
    const rival = subjects.find((other, at) => {
      if (isNew(other)) return at < index && collide(subject, other, other.wanted);
      // What is pruned is still there while the waves run.
      return collide(subject, other, other.before);
    });
    if (rival) return report(subject, describeRival(rival), rival.before ?? rival.wanted);
    if (!stranger) return [];
    const adoption = `${ANNOTATION.adoptionFields}: {"${subject.kind.idField}":"${stranger.id}"}`;
    return report(
      subject,
      `${stranger.id}, which is not ours. To adopt that, set the policy adopt and ${adoption}`,
      stranger.spec,
    );
  });
}

function describeRival({ named, action }: Subject): string {
  if (action === 'delete') return `${titleOf(named)}, which is pruned only after this wave is healthy`;
  return action === 'retain' ? `${titleOf(named)}, whose resource stays` : titleOf(named);
}

function report(subject: Subject, rival: string, held: TaggedSpec | undefined): Finding {
  if (subject.kind.name !== subnet.name)
    return finding('wave-stalls', subject, `cannot be created: it collides with ${rival}.`);
  const blocksOf = (spec: unknown): string =>
    ['cidrBlock', 'ipv6CIDRBlock'].flatMap((field) => (valueAt(spec, field) as string | undefined) ?? []).join(' and ');
  return finding(
    'subnets-overlap',
    subject,
    `cannot be created: ${blocksOf(subject.wanted)} overlaps ${blocksOf(held)} of ${rival}.`,
  );
}
