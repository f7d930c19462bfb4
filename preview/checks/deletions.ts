import { ANNOTATION } from '../../core/directives.ts';
import { formatPath, groupedBy, listed, stableJson } from '../../core/values.ts';
import { finding, titleOf } from '../findings.ts';
import { isStandIn } from '../knowledge.ts';
import { hasSyncOption, keyOfTarget } from '../pairs.ts';
import type { Finding } from '../report.ts';
import type { ChangeSet, Subject } from '../change-set.ts';
import { collide } from './collisions.ts';

export function checkDeletions(changeSet: ChangeSet): Finding[] {
  const created = changeSet.subjects.filter(({ action }) => action === 'create');
  const lookOf = ({ kind }: Subject, spec: object | undefined): string =>
    stableJson([kind.name, { ...spec, tags: undefined, name: undefined, description: undefined }]);
  const lookalikes = groupedBy(created, (subject) => lookOf(subject, subject.wanted));
  const deleted = changeSet.subjects.filter(({ action, before, after }) => action === 'delete' && before !== after);
  return deleted.flatMap((subject) => {
    const successor =
      created.find((other) => collide(other, subject, subject.before)) ??
      lookalikes.get(lookOf(subject, subject.before))?.shift();
    return [describeDeletion(subject, successor), ...holdUps(subject, changeSet)];
  });
}

function describeDeletion(subject: Subject, successor: Subject | undefined): Finding {
  const { id, named } = subject;
  const resource = isStandIn(id) ? 'its AWS resource' : id;
  if (!successor) return finding('resource-deleted', subject, `is removed, which deletes ${resource}.`);
  const former = successor.named.namespace === named.namespace ? named.name : `${named.namespace}/${named.name}`;
  const remedy = `To keep it, annotate the new object with ${ANNOTATION.movedFrom}: ${former}`;
  const effect = `which deletes ${resource} and creates another`;
  return finding('resource-renamed', subject, `looks renamed to ${titleOf(successor.named)}, ${effect}. ${remedy}`);
}

/** What keeps the prune from ending. */
function holdUps(subject: Subject, changeSet: ChangeSet): Finding[] {
  const { id, latest, observed } = subject;
  const mentions = (spec: object | undefined): boolean => JSON.stringify(spec ?? {}).includes(`"${id}"`);
  const others = changeSet.subjects.filter((other) => other !== subject);
  const byId = isStandIn(id) ? [] : others.filter(({ head }) => mentions(head?.spec));
  const strangers =
    observed?.dependents?.filter((dependent) => !others.some((other) => other.id === dependent.id)) ?? [];
  const prunedEarly = !hasSyncOption(latest, 'PruneLast=true');
  const freeing = prunedEarly
    ? others.filter(({ before, after }) => after && mentions(before) && !mentions(after))
    : [];
  const titles = (subjects: Subject[]): string => listed(subjects.map(({ named }) => titleOf(named)));
  return [
    byId.length > 0 && finding('deleted-but-referenced', subject, `is deleted, but ${titles(byId)} names its id.`),
    strangers.length > 0 &&
      finding(
        'wave-stalls',
        subject,
        `cannot be deleted while it is in use by ${listed(strangers.map(({ description }) => description))}.`,
        'warning',
      ),
    freeing.length > 0 &&
      finding(
        'wave-stalls',
        subject,
        `lacks PruneLast=true, so its prune may wait for ever in front of the update of ${titles(freeing)} that frees it.`,
        'warning',
      ),
  ].filter((found) => found !== false);
}

/** References that will find nothing. One that the base has too is taken to work. */
export function checkReferences(changeSet: ChangeSet): Finding[] {
  const { resolver, subjects, knowledge } = changeSet;
  const proven = new Set(subjects.flatMap(({ base }) => base?.references.map(keyOfTarget) ?? []));
  return subjects.flatMap((subject) => {
    const distinct = new Map(subject.head?.references.map((reference) => [keyOfTarget(reference), reference]));
    return [...distinct].flatMap(([key, reference]) => {
      const dangles = resolver.dangles(reference);
      const isFound = proven.has(key) || resolver.targetOf(reference) || !isStandIn(resolver.valueOf(reference));
      if (isFound && !dangles) return [];
      const at = { named: subject.named, origin: subject.latest.object.originOf(reference.path) };
      const use = `refers to ${titleOf({ ...reference, kind: reference.target.kind })} in ${formatPath(reference.path)}`;
      if (dangles) return finding('deleted-but-referenced', at, `still ${use}, which this change removes.`);
      const where = knowledge.mode === 'live' ? 'is neither in this render nor found live' : 'is not in this render';
      return finding('reference-not-found', at, `${use}, which ${where}. Its wave stalls unless that exists by then.`);
    });
  });
}
