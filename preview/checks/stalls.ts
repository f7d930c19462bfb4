import { ANNOTATION } from '../../core/directives.ts';
import type { Block } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { sameValue, show, valueAt } from '../../core/values.ts';
import { finding } from '../findings.ts';
import { formerKeyOf } from '../pairs.ts';
import { unknowableFields, type Planned } from '../plans.ts';
import type { Finding } from '../report.ts';
import type { ChangeSet, Subject } from '../change-set.ts';

/** What would keep an object from becoming healthy, and so hold up every later wave. */
export function checkStalls({ subject, plan, drift }: Planned, changeSet: ChangeSet): Finding[] {
  const blocks = plan.blocks.filter((block) => !drift.blocks.some((other) => sameValue(block, other)));
  return [
    ...blocks.flatMap((block) => blockFindings(subject, block)),
    ...unsureEdits(subject, changeSet),
    ...relocation(subject, changeSet),
    ...contestedMove(subject, changeSet),
  ];
}

function blockFindings(subject: Subject, { reason, message }: Block): Finding[] {
  // The reference check and the quota arithmetic say more about these two.
  if (reason === 'ReferenceNotFound' || (reason === 'QuotaExceeded' && subject.kind.name === 'SecurityGroup'))
    return [];
  if (reason === 'QuotaExceeded') return [finding('quota-exceeded', subject, `would pass a quota. ${message}`)];
  if (reason === 'FixedFieldChanged') return [finding('fixed-field-changed', subject, `would be refused: ${message}`)];
  const severity = SEVERITY_OF[reason] === 'waiting' || reason === 'Paused' ? 'warning' : 'error';
  return [finding('wave-stalls', subject, `would hold up the sync (${reason}). ${message}`, severity)];
}

function unsureEdits(subject: Subject, changeSet: ChangeSet): Finding[] {
  if (subject.before === subject.after) return [];
  return unknowableFields(subject, changeSet).map((field) => {
    const edit = `sets the fixed field spec.${field} to ${show(valueAt(subject.wanted, field))}`;
    const outcome = 'That is refused unless AWS already has this value; --live tells.';
    return finding('fixed-field-changed', subject, `${edit}. ${outcome}`, 'warning');
  });
}

function relocation(subject: Subject, { knowledge: { defaultRegion } }: ChangeSet): Finding[] {
  const { base, head } = subject;
  if (!base || !head) return [];
  const findings: Finding[] = [];
  for (const [what, from, to] of [
    ['region', base.region ?? defaultRegion, head.region ?? defaultRegion],
    ['account', base.account, head.account],
  ]) {
    if (from === to) continue;
    const move = `changes its ${what} from ${from ?? "the controller's"} to ${to ?? "the controller's"}`;
    const outcome = from && to ? 'so the object stalls' : 'so the object stalls unless the two are the same';
    findings.push(
      finding('wave-stalls', subject, `${move}. A resource cannot move, ${outcome}.`, from && to ? 'error' : 'warning'),
    );
  }
  if (base.object.app !== head.object.app) {
    const move = `moves from the Application ${base.object.app} to ${head.object.app}`;
    const risk = `If the first prunes it before the second takes it, its resource is deleted; set ${ANNOTATION.deletionProtection} in an earlier commit.`;
    if (!base.directives.deletionProtection) findings.push(finding('moved-between-apps', subject, `${move}. ${risk}`));
  }
  return findings;
}

function contestedMove(subject: Subject, { subjects }: ChangeSet): Finding[] {
  const former = !subject.base && subject.head && formerKeyOf(subject.head);
  if (!former || !subjects.some((other) => other !== subject && other.head?.key === former)) return [];
  return [
    finding(
      'wave-stalls',
      subject,
      `has ${ANNOTATION.movedFrom}, but the object that it names is still in Git. Remove that one.`,
    ),
  ];
}
