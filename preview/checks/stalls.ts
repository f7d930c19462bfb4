import { ANNOTATION } from '../../core/directives.ts';
import type { Block } from '../../core/plan/plan.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { sameValue, show, valueAt } from '../../core/values.ts';
import { onlyObserves, whyNotPruned } from '../declared.ts';
import { finding } from '../findings.ts';
import type { Planned } from '../plans.ts';
import type { Finding } from '../report.ts';
import type { ChangeSet, Subject } from '../change-set.ts';

/** What would keep an object from becoming healthy, and so hold up every later wave. */
export function checkStalls({ subject, plan, drift }: Planned, changeSet: ChangeSet): Finding[] {
  const blocks = plan.blocks.filter((block) => !drift.blocks.some((other) => sameValue(block, other)));
  return [
    ...blocks.flatMap((block) => blockFindings(subject, block)),
    ...unsureEdits(subject),
    ...relocation(subject, changeSet),
    ...moveBetweenApplications(subject),
  ];
}

function blockFindings(subject: Subject, { reason, message }: Block): Finding[] {
  // The reference check and the quota arithmetic say more about these two.
  if (reason === 'ReferenceNotFound' || (reason === 'QuotaExceeded' && subject.kind.name === 'SecurityGroup'))
    return [];
  if (subject.rival) return [];
  if (reason === 'QuotaExceeded') return [finding('quota-exceeded', subject, `would pass a quota. ${message}`)];
  if (reason === 'FixedFieldChanged') return [finding('fixed-field-changed', subject, `would be refused: ${message}`)];
  const severity =
    (SEVERITY_OF[reason] === 'waiting' && subject.decision.action !== 'blocked') || reason === 'Paused'
      ? 'warning'
      : 'error';
  return [finding('wave-stalls', subject, `would hold up the sync (${reason}). ${message}`, severity)];
}

function unsureEdits(subject: Subject): Finding[] {
  if (subject.before === subject.after) return [];
  return subject.unknowableFields.map((field) => {
    const edit = `sets the fixed field spec.${field} to ${show(valueAt(subject.wanted, field))}`;
    const outcome = 'That is refused unless AWS already has this value; --live tells.';
    return finding('fixed-field-changed', subject, `${edit}. ${outcome}`, 'warning');
  });
}

/** A change of place that is certain blocks the object. Offline, the controller's own place may be the one named. */
function relocation(subject: Subject, { knowledge: { defaultRegion } }: ChangeSet): Finding[] {
  const { base, head, decision, observed } = subject;
  if (!base || !head || observed || decision.action === 'blocked') return [];
  const places = [
    ['region', base.region ?? defaultRegion, head.region ?? defaultRegion],
    ['account', base.account, head.account],
  ];
  return places.flatMap(([what, from, to]) => {
    const move = `changes its ${what} from ${from ?? "the controller's"} to ${to ?? "the controller's"}`;
    const outcome = 'A resource cannot move, so the object stalls unless the two are the same.';
    return from === to ? [] : finding('wave-stalls', subject, `${move}. ${outcome}`, 'warning');
  });
}

/** Only the base's own annotations count: they are what the object has if the first Application prunes it. */
function moveBetweenApplications(subject: Subject): Finding[] {
  const { base, head } = subject;
  if (!base || !head || base.object.app === head.object.app) return [];
  if (whyNotPruned(base) || onlyObserves(base) || base.deletionPolicy === 'retain') return [];
  const move = `moves from the Application ${base.object.app} to ${head.object.app}`;
  const risk = 'If the first prunes it before the second applies it, its resource is deleted.';
  const remedy = `Set ${ANNOTATION.deletionPolicy}: retain in an earlier commit, and let that sync.`;
  return [finding('moved-between-apps', subject, `${move}. ${risk} ${remedy}`, 'error')];
}
