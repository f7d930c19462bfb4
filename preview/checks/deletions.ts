import { ANNOTATION } from '../../core/directives.ts';
import { blockersOf } from '../../core/order/dependents.ts';
import { formatPath, groupedBy, listed, stableJson } from '../../core/values.ts';
import { hasSyncOption } from '../declared.ts';
import { finding, titleOf } from '../findings.ts';
import { isStandIn } from '../knowledge.ts';
import { keyOfTarget } from '../pairs.ts';
import type { Finding } from '../report.ts';
import type { ChangeSet, Subject } from '../change-set.ts';

export function checkDeletions(changeSet: ChangeSet): Finding[] {
  const created = changeSet.subjects.filter(({ action }) => action === 'create');
  const lookOf = ({ kind }: Subject, spec: object | undefined): string =>
    stableJson([kind.name, { ...spec, tags: undefined, name: undefined, description: undefined }]);
  const lookalikes = groupedBy(created.toReversed(), (subject) => lookOf(subject, subject.wanted));
  const wantedNames = new Map(created.map((subject) => [subject.rival?.id, subject]));
  const deleted = changeSet.subjects.filter(({ decision, pause }) => decision.action === 'delete' && !pause);
  const users = deleted.length > 0 ? usersById(changeSet.subjects) : new Map<string, Use[]>();
  return deleted.flatMap((subject) => {
    const successor = wantedNames.get(subject.id) ?? lookalikes.get(lookOf(subject, subject.before))?.pop();
    const uses = (users.get(subject.id) ?? []).filter(({ user }) => user !== subject);
    return [describeDeletion(subject, successor), ...holdUps(subject, uses, changeSet)];
  });
}

/** `written`: the head gives the id itself. `dropped`: the change takes a use away. */
interface Use {
  id: string;
  user: Subject;
  how: 'written' | 'dropped';
}

function usersById(subjects: readonly Subject[]): Map<string, Use[]> {
  const uses = subjects.flatMap((user): Use[] => {
    const { head, before, after } = user;
    const kept = textsIn(after === before ? undefined : after);
    const dropped = after && after !== before ? [...textsIn(before)].filter((text) => !kept.has(text)) : [];
    return [
      ...Array.from(textsIn(head?.spec), (id) => ({ id, user, how: 'written' as const })),
      ...Array.from(dropped, (id) => ({ id, user, how: 'dropped' as const })),
    ];
  });
  return groupedBy(uses, ({ id }) => id);
}

function textsIn(value: unknown, texts = new Set<string>()): Set<string> {
  if (typeof value === 'string') texts.add(value);
  else if (typeof value === 'object' && value) for (const inner of Object.values(value)) textsIn(inner, texts);
  return texts;
}

function describeDeletion(subject: Subject, successor: Subject | undefined): Finding {
  const { id, named } = subject;
  const resource = isStandIn(id) ? 'its AWS resource' : id;
  if (!successor) return finding('resource-deleted', subject, `is removed, which deletes ${resource}.`);
  const remedy =
    successor.named.namespace === named.namespace
      ? `To keep it, annotate the new object with ${ANNOTATION.movedFrom}: ${named.name}`
      : `To keep it, take three commits: give this object ${ANNOTATION.deletionPolicy}: retain, remove it, and add the new one with ${ANNOTATION.movedFrom}: ${named.namespace}/${named.name}`;
  const effect = `which deletes ${resource} and creates another`;
  return finding('resource-renamed', subject, `looks renamed to ${titleOf(successor.named)}, ${effect}. ${remedy}`);
}

/** What keeps the prune from ending. */
function holdUps(subject: Subject, uses: Use[], changeSet: ChangeSet): Finding[] {
  const { latest, observed } = subject;
  const users = (how: Use['how']): Subject[] => uses.filter((use) => use.how === how).map(({ user }) => user);
  const byId = users('written');
  const { blockers } = blockersOf(observed?.dependents ?? [], (id) => changeSet.deletes(id));
  const strangers = blockers.filter((dependent) => !changeSet.standInFor(dependent.id));
  const freeing = hasSyncOption(latest, 'PruneLast=true') ? [] : users('dropped');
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
