import { createPatch, type Operation } from 'rfc6902';
import { isEmpty, type Plan, type Step } from '../core/plan/plan.ts';
import { compact, digest, listed, sameValue, stableJson, valueAt, withValueAt } from '../core/values.ts';
import { finding } from './findings.ts';
import { isStandIn, Resolver } from './knowledge.ts';
import type { Ordered } from './order.ts';
import type { Pair } from './pairs.ts';
import type { Planned } from './plans.ts';
import type { Call, Calls, Change, Effects } from './report.ts';

/** The library compares every item of one list with every item of the other, and recurses as deep as they are long. */
const MOST_COMPARISONS = 2500;

/** The calls that the change causes, in the order of the sync, and those that were due anyway. */
export function listChanges(planned: readonly Ordered[]): Partial<Effects> {
  const drifting = planned.filter(({ drift }) => !isEmpty(drift));
  return {
    changes: inSyncOrder(
      planned.filter(isChange),
      new Resolver(
        planned.map(({ subject }) => subject),
        new Map(),
      ),
    ).map(changeOf),
    drift: drifting.map(({ subject, drift }) => ({ ...subject.named, ...callsOf(drift) })),
    findings: drifting.map(({ subject, drift }) => {
      const repairs = [...drift.steps, ...drift.held].map(({ description }) => description);
      const detail = repairs.length > 0 ? `Matching it takes: ${listed(repairs, 3)}.` : drift.blocks[0]?.message;
      const state = subject.observed?.live ? 'in AWS differs from the base' : 'is in the base, but not in AWS';
      return finding('drift', subject, `${state}, apart from this change. ${detail}`);
    }),
  };
}

export function isChange({ subject: { base, head }, plan, drift }: Planned): boolean {
  if (!base || !head || base.key !== head.key) return true;
  const outline = ({ steps, held }: Plan): unknown => [steps.map(essenceOf), held.map(essenceOf)];
  return plan !== drift && !(sameValue(outline(plan), outline(drift)) && sameValue(plan.blocks, drift.blocks));
}

/** What a step does, whichever ids and tokens it is sent with. */
function essenceOf({ operation, changes }: Step): string {
  return stableJson([operation, changes]);
}

/** Prunes follow every wave. Within one, a resource is made after those that it refers to, and goes before them. */
function inSyncOrder(changes: Ordered[], resolver: Resolver): Ordered[] {
  const depths = new Map<Pair, number>();
  const depthOf = (pair: Pair): number => {
    if (!depths.has(pair)) {
      // References from several sources may form a cycle.
      depths.set(pair, 0);
      const targets = pair.latest.references
        .filter(({ needs }) => needs === 'synced')
        .flatMap((reference) => resolver.targetOf(reference) ?? []);
      depths.set(
        pair,
        targets.reduce((deepest, target) => Math.max(deepest, depthOf(target) + 1), 0),
      );
    }
    return depths.get(pair) ?? 0;
  };
  const firstRound = ({ rounds: [first] }: Ordered): number => first?.[1] ?? 1;
  return changes.sort((one, other) => {
    const [a, b] = [one.subject, other.subject];
    if (!a.head !== !b.head) return a.head ? -1 : 1;
    const byWave = a.latest.object.wave - b.latest.object.wave;
    return (byWave || firstRound(one) - firstRound(other) || depthOf(a) - depthOf(b)) * (a.head ? 1 : -1);
  });
}

function changeOf({ subject: { named, action, base, head, id }, plan, drift, rounds }: Ordered): Change {
  return compact({
    ...named,
    action,
    wave: head ? head.object.wave : null,
    id: isStandIn(id) ? undefined : id,
    ...callsOf(plan, new Set(drift.steps.map(essenceOf)), rounds),
    patch: patchBetween(withoutUserData(base?.spec), withoutUserData(head?.spec)),
  });
}

/** User data often holds secrets, and a report is posted and archived. A digest still shows that it changed. */
function withoutUserData(spec: object = {}): object {
  return ['userData', 'data.userData'].reduce((shown, field) => {
    const text = valueAt(shown, field);
    return text === undefined ? shown : withValueAt(shown, field, `sha256:${digest(text)}`);
  }, spec);
}

function callsOf({ steps, held, blocks }: Plan, dueAnyway = new Set<string>(), rounds?: Ordered['rounds']): Calls {
  const call = (step: Step): Call => {
    const { service, operation, description } = step;
    return {
      service,
      operation,
      description,
      ...(rounds?.has(step) && { round: rounds.get(step) }),
      ...(dueAnyway.size > 0 && dueAnyway.has(essenceOf(step)) && { drift: true }),
    };
  };
  return {
    calls: steps.map(call),
    held: held.map(call),
    blocks: blocks.map(({ reason, message }) => ({ reason, message })),
  };
}

export function patchBetween(before: object, after: object): Operation[] {
  return createPatch(before, after, (from: unknown, to: unknown, pointer) => {
    const areLong = Array.isArray(from) && Array.isArray(to) && (from.length + 1) * (to.length + 1) > MOST_COMPARISONS;
    return areLong ? patchLongList(from, to, pointer.toString()) : undefined;
  });
}

/** One pass over both, which is the shortest patch when the shared items keep their order, as in a canonical list. */
function patchLongList(from: unknown[], to: unknown[], path: string): Operation[] {
  const [oldKeys, newKeys] = [from.map(stableJson), to.map(stableJson)];
  const wanted = new Set(newKeys);
  const operations: Operation[] = [];
  let old = 0;
  const removeUntil = (index: number, stop: (key: string) => boolean): void => {
    for (; old < from.length && !stop(oldKeys[old] ?? ''); old++) {
      operations.push({ op: 'remove', path: `${path}/${index}` });
    }
  };
  for (const [index, key] of newKeys.entries()) {
    removeUntil(index, (other) => wanted.has(other));
    if (oldKeys[old] === key) old++;
    else operations.push({ op: 'add', path: `${path}/${index}`, value: to[index] });
  }
  removeUntil(to.length, () => false);
  return operations;
}
