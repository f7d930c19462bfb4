import { displayName } from '../core/identity.ts';
import type { Live, TaggedSpec } from '../core/kind.ts';
import { behind, NOTHING } from '../core/lifecycle/plan-of.ts';
import { listedBy } from '../core/order/attachments.ts';
import { isFallback, type Circumstances, type Usage } from '../core/order/claims.ts';
import { consentOf } from '../core/order/consent.ts';
import { rehearse } from '../core/order/rehearse.ts';
import { outcomeOf, relatedKinds } from '../core/order/restrain.ts';
import type { Course, Participant } from '../core/order/snapshot.ts';
import { TAGS_LANE } from '../core/plan/lanes.ts';
import { isEmpty, type Block, type Plan, type Step } from '../core/plan/plan.ts';
import { planFromNothing, planUpdate } from '../core/plan/planner.ts';
import { listed, sameValue } from '../core/values.ts';
import type { ChangeSet, Subject } from './change-set.ts';
import { finding } from './findings.ts';
import { keyOfTarget } from './pairs.ts';
import { contextFor, type Planned } from './plans.ts';
import type { Finding } from './report.ts';

/** Offline, a subnet may hold anything, and nothing is known to belong to a stranger. */
const UNREAD: Usage = { customAttachmentOf: () => undefined, isEmpty: () => false };

export interface Ordered extends Planned {
  /** A call is sent after those of earlier rounds that it depends on. Prunes have none. */
  rounds: ReadonlyMap<Step, number>;
}

/** Cuts each plan into the rounds that the controller will keep, and reports the gaps that no order avoids. */
export function inOrder(
  planned: readonly Planned[],
  changeSet: ChangeSet,
): { ordered: Ordered[]; findings: Finding[] } {
  const participants = new Map(planned.map((one) => [one, participantOf(one, changeSet)]));
  const courses = rehearse([...participants.values()].filter((participant) => participant !== undefined));
  const findings: Finding[] = [];
  const ordered = planned.map((one): Ordered => {
    const participant = participants.get(one);
    const course = participant?.isPending ? courses.get(participant) : undefined;
    if (!participant || !course) return { ...one, rounds: new Map() };
    findings.push(...gapsIn(one.subject, course));
    return { ...one, ...staged(one, participant, course, changeSet) };
  });
  return { ordered, findings };
}

function liveOf({ decision }: Subject): Live | undefined {
  return 'live' in decision ? decision.live : undefined;
}

function participantOf(planned: Planned, changeSet: ChangeSet): Participant | undefined {
  const { subject, plan, drift } = planned;
  const { kind, base, head, latest, decision } = subject;
  if (subject.action === 'observe') return undefined;
  // A web ACL that stops listing resources sends no call, but lets others take them.
  const letsGoOfAll =
    head && listedBy(kind.name, subject.before).length > 0 && listedBy(kind.name, subject.wanted).length === 0;
  const isPending = plan !== drift && (!isEmpty(plan) || letsGoOfAll === true);
  const present = decision.action === 'create' ? undefined : (liveOf(subject)?.spec ?? subject.before);
  return {
    name: subject.named,
    id: peerIdOf(subject),
    live: present,
    wanted: isPending ? goalOf(planned, changeSet) : present,
    isPending,
    letsGo: !head,
    // Of two objects that list one subnet, the older has it.
    createdAt: base ? '' : 'new',
    wave: latest.object.wave,
    targets: isPending ? newTargetsOf(subject, changeSet) : [],
    isStuck: plan.blocks.length > 0,
    circumstances: circumstancesOf(subject),
  };
}

function peerIdOf({ kind, observed, id }: Subject): string {
  return (kind.service === 'wafv2' && observed?.live?.arn) || id;
}

function goalOf({ subject, kept }: Planned, changeSet: ChangeSet): TaggedSpec | undefined {
  const { kind } = subject;
  const wanted = kept?.spec ?? subject.wanted;
  const live = relatedKinds(kind.name).length > 0 ? liveOf(subject) : undefined;
  return live && wanted ? outcomeOf(kind, wanted, live, contextFor(subject, 'head', changeSet)) : wanted;
}

function circumstancesOf(subject: Subject): Circumstances {
  const { observed, latest, head, decision } = subject;
  return {
    usage: observed?.usage ?? UNREAD,
    consent: consentOf(latest.directives.allowedDisruption, latest.spec, !head),
    isDrift: false,
    isNewlyAdopted: decision.action === 'adopt',
    isFallback: isFallback(liveOf(subject)),
  };
}

function newTargetsOf({ base, head }: Subject, { resolver }: ChangeSet): string[] {
  const used = new Set(base?.references.map(keyOfTarget));
  const references = head?.references.filter((one) => one.needs === 'synced' && !used.has(keyOfTarget(one))) ?? [];
  return references.map((reference) => resolver.valueOf(reference));
}

type Staged = Pick<Ordered, 'plan' | 'rounds'>;

function staged(planned: Planned, { wanted: goal }: Participant, course: Course, changeSet: ChangeSet): Staged {
  const { subject, plan } = planned;
  const { stages, blocks } = course;
  const [first] = stages;
  if (!goal)
    return { plan: behind(holdOnDeletion(subject, blocks), afterTakeovers(plan, subject, course)), rounds: new Map() };
  const isAsPlanned = stages.length === 1 && first?.to === goal && first.from === liveOf(subject)?.spec;
  if (!isAsPlanned && plan.blocks.length === 0) return planStages(planned, goal, course, changeSet);
  const rounds = new Map(plan.steps.map((step) => [step, first?.round ?? 1]));
  return { plan: { ...plan, blocks: [...plan.blocks, ...blocks] }, rounds };
}

function planStages(
  { subject, kept }: Planned,
  goal: object,
  { stages, blocks }: Course,
  changeSet: ChangeSet,
): Staged {
  const { kind, id } = subject;
  const wanted = kept?.spec ?? subject.wanted;
  const live = liveOf(subject);
  const context = contextFor(subject, 'head', changeSet);
  const between = (from: object | undefined, to: object | undefined): Plan => {
    const spec = (to === goal ? wanted : to) as TaggedSpec;
    if (!from) return planFromNothing(kind, spec, id, context);
    // A read describes the resource only until its first call.
    const raw = sameValue(from, live?.spec) ? live?.raw : undefined;
    return planUpdate(kind, spec, { id, arn: id, phase: 'ready', tags: {}, ...live, spec: from, raw }, context);
  };
  const parts = stages.map(({ from, to }, index) => withTags(between(from, to), index === 0));
  const rounds = new Map(parts.flatMap(({ steps }, index) => steps.map((step) => [step, stages[index]?.round ?? 1])));
  const rest = withTags(between(stages.at(-1)?.to ?? live?.spec, goal), stages.length === 0);
  // Only the last stage's blocks count: what is kept for another object fills a quota only for a while.
  const { blocks: own, held } = parts.at(-1) ?? NOTHING;
  const later = blocks.length > 0 ? [...rest.steps, ...rest.held] : [];
  return { plan: { steps: [...rounds.keys()], held: [...held, ...later], blocks: [...own, ...blocks] }, rounds };
}

/** The first round sets the tags. */
function withTags(plan: Plan, isFirst: boolean): Plan {
  return isFirst ? plan : { ...plan, steps: plan.steps.filter(({ lane }) => lane !== TAGS_LANE) };
}

/** `InUse` ends with the deletion of the subnet or VPC, which an offline preview takes to succeed. */
function holdOnDeletion({ observed }: Subject, blocks: readonly Block[]): Block | undefined {
  return blocks.find(({ reason }) => observed !== undefined || reason !== 'InUse');
}

/** A deletion does not let go of what another object has taken over by then. */
function afterTakeovers(plan: Plan, { kind, before }: Subject, { stages: [stage] }: Course): Plan {
  const left = listedBy(kind.name, stage?.from);
  const taken: unknown[] = stage ? listedBy(kind.name, before).filter((id) => !left.includes(id)) : [];
  return { ...plan, steps: plan.steps.filter(({ changes }) => !changes.some(({ actual }) => taken.includes(actual))) };
}

function gapsIn(subject: Subject, { isDeadlocked, blocks, tooLate }: Course): Finding[] {
  const names = listed([...new Set(tooLate.map(displayName))]);
  const byWaves = `changes before ${names}, which must come first but is in a later wave, so traffic may be interrupted. Give them one wave, or none.`;
  const byCycle = `cannot change in any order that keeps all traffic. ${blocks.map(({ message }) => message).join(' ')}`;
  return [
    ...(tooLate.length > 0 ? [finding('gap-unavoidable', subject, byWaves)] : []),
    ...(isDeadlocked ? [finding('gap-unavoidable', subject, byCycle)] : []),
  ];
}
