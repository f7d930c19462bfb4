import { ANNOTATION } from '../../core/directives.ts';
import { listed, sameValue, valueAt } from '../../core/values.ts';
import { finding, titleOf } from '../findings.ts';
import { onlyObserves, whyNotPruned, type Declared } from '../declared.ts';
import type { Planned } from '../plans.ts';
import type { Finding } from '../report.ts';
import type { Subject } from '../change-set.ts';

const GUARDS: [string, (declared: Declared) => boolean][] = [
  [ANNOTATION.deletionProtection, ({ directives }) => directives.deletionProtection],
  ['the deletion policy retain', ({ deletionPolicy }) => deletionPolicy === 'retain'],
  [ANNOTATION.readOnly, ({ directives }) => directives.readOnly],
  [ANNOTATION.paused, ({ directives }) => directives.paused],
  [ANNOTATION.keepDriftUntil, ({ directives }) => directives.keepDriftUntil !== undefined],
];

/** Each guard that the change sets, lifts or runs into. */
export function checkGuards({ subject, plan, drift, kept }: Planned): Finding[] {
  const allowed = plan === drift ? [] : plan.steps.flatMap(({ disruption }) => disruption ?? []);
  return [
    ...ownership(subject),
    ...switches(subject),
    ...ignoredEdits(subject),
    ...(kept?.changes.length
      ? [finding('guard', subject, `keeps changes made by hand until ${kept.until}: ${listed(kept.changes)}.`)]
      : []),
    ...allowed.map((disruption) =>
      finding('disruption-allowed', subject, `has ${ANNOTATION.allowDisruption} for this plan. ${disruption}`),
    ),
  ];
}

function ownership(subject: Subject): Finding[] {
  const { action, base, latest, id, observed } = subject;
  switch (action) {
    case 'retain':
      return retention(subject);
    case 'move': {
      const former = base ? titleOf(base.object) : latest.directives.movedFrom?.name;
      const how = latest.directives.movedFrom ? `by ${ANNOTATION.movedFrom}` : 'which had it from this name';
      return [finding('guard', subject, `takes over the resource of ${former ?? 'another object'}, ${how}.`)];
    }
    case 'adopt': {
      const caveat = observed ? '' : ' Whatever differs from the spec is changed too; --live shows what.';
      const fate = latest.deletionPolicy === 'retain' ? '' : ' Removing the object later deletes the resource.';
      return [finding('adoption', subject, `takes over the existing ${id}.${caveat}${fate}`)];
    }
    case 'observe': {
      const isNews = !base || !sameValue(base.spec, latest.spec);
      return isNews ? [finding('guard', subject, 'only observes its resource, so nothing is sent for it.')] : [];
    }
    default:
      return action === 'create' && !observed ? mayExist(subject) : [];
  }
}

function retention(subject: Subject): Finding[] {
  const { decision, latest } = subject;
  if (decision.action !== 'retain' || !decision.because) return [];
  const where = whyNotPruned(latest) ? 'in the cluster and in AWS' : 'in AWS';
  return [finding('guard', subject, `is removed from Git, but stays ${where}: ${decision.because}.`)];
}

function mayExist(subject: Subject): Finding[] {
  const { adoptionPolicy, movedFrom } = subject.latest.directives;
  if (!adoptionPolicy && !movedFrom) return [];
  const source = movedFrom ? `${movedFrom.name}, which the change does not remove,` : 'AWS';
  return [finding('adoption', subject, `is shown as created. If ${source} has its resource, that is taken over.`)];
}

function switches(subject: Subject): Finding[] {
  const { base, head } = subject;
  if (!head) return [];
  return GUARDS.flatMap(([name, isOn]) => {
    const wasOn = base !== undefined && isOn(base);
    if (wasOn === isOn(head)) return [];
    return wasOn ? finding('guard-removed', subject, `loses ${name}.`) : finding('guard', subject, `gets ${name}.`);
  });
}

function ignoredEdits(subject: Subject): Finding[] {
  const { base, head, before, wanted } = subject;
  if (!base || !head || onlyObserves(head)) return [];
  const [earlier, later] = [base.directives.ignoredFields, head.directives.ignoredFields];
  const edited = later.filter((field) => !sameValue(valueAt(before, field), valueAt(wanted, field)));
  const added = later.filter((field) => !earlier.includes(field) && !edited.includes(field));
  const lifted = earlier.filter((field) => !later.includes(field));
  const say = (code: 'guard' | 'guard-removed', fields: string[], predicate: string): Finding[] =>
    fields.length > 0 ? [finding(code, subject, predicate.replace('%', listed(fields.map((f) => `spec.${f}`))))] : [];
  return [
    ...say('guard', edited, `edits %, which is not sent: ${ANNOTATION.ignoreFieldDrift} names it.`),
    ...say('guard', added, `stops reconciling %, by ${ANNOTATION.ignoreFieldDrift}.`),
    ...say('guard-removed', lifted, 'reconciles % again, which undoes what others have set there.'),
  ];
}
