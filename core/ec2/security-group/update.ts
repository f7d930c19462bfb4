import type { Facts, PlanContext } from '../../plan/context.ts';
import type { Block, PlanItem } from '../../plan/plan.ts';
import { listed } from '../../values.ts';
import { DIRECTIONS, type Direction, type Entry } from './entries.ts';
import { isAnothersRule } from './marked.ts';
import { entriesOn, isUnfoundName, type LiveGroup } from './observe.ts';
import { DEFAULT_RULE_QUOTA, explainQuota } from './quota.ts';
import { Schedule, type Move } from './schedule.ts';
import type { GroupSpec } from './schema.ts';
import { authorizeStep, describeStep, keysOf, modifyStep, revokeStep } from './steps.ts';

export interface RuleDifference {
  present: Entry[];
  missing: Entry[];
  unwanted: Entry[];
  /** Undeclared, but another controller's. */
  kept: Entry[];
  redescribed: { from: Entry; to: Entry }[];
}

export function compareRules(
  spec: GroupSpec,
  live: LiveGroup,
  direction: Direction,
  context: PlanContext,
): RuleDifference {
  const present = entriesOn(live, live.spec, direction);
  const wanted = new Map(entriesOn(live, spec, direction).map((entry) => [entry.key, entry]));
  const presentKeys = new Set(keysOf(present));
  const undeclared = present.filter((entry) => !wanted.has(entry.key));
  const isKept = (entry: Entry): boolean => isAnothersRule(entry, context);
  return {
    present,
    missing: [...wanted.values()].filter((entry) => !presentKeys.has(entry.key)),
    unwanted: undeclared.filter((entry) => !isKept(entry)),
    kept: undeclared.filter(isKept),
    redescribed: present.flatMap((from) => {
      const to = wanted.get(from.key);
      return to && to.description !== from.description ? [{ from, to }] : [];
    }),
  };
}

export function updateGroup(spec: GroupSpec, live: LiveGroup, context: PlanContext): PlanItem[] {
  const directions = DIRECTIONS.map((direction) => {
    const difference = compareRules(spec, live, direction, context);
    const { redescribed } = difference;
    const early = new Schedule(difference, context.facts);
    return {
      first: early.moves.flatMap((move) => toItems(move, live, direction)),
      rest: [
        ...(early.missing.size > 0 ? planAdditions(early, live, direction, context) : []),
        ...(redescribed.length > 0 ? [describeStep(live, direction, redescribed)] : []),
      ],
    };
  });
  // Revocations of both directions lead, so that none waits for another call's turn under the rate limit.
  return [...directions.flatMap(({ first }) => first), ...directions.flatMap(({ rest }) => rest)];
}

function planAdditions(early: Schedule, live: LiveGroup, direction: Direction, context: PlanContext): PlanItem[] {
  const { facts } = context;
  const { value: quota, assumed } = facts.ruleQuota ?? { value: DEFAULT_RULE_QUOTA, assumed: true };
  const change = { present: [...early.present], missing: [...early.missing], unwanted: early.unwanted };
  const quotaNote = explainQuota({ current: change.present, added: change.missing, removed: change.unwanted }, facts);
  const within = (limit: number): PlanItem[] | undefined => {
    const schedule = new Schedule(change, facts);
    if (!schedule.complete(limit)) return undefined;
    return schedule.moves.flatMap((move) => toItems(move, live, direction, quotaNote));
  };
  const endsWithinQuota = early.fits(quota, change.missing, change.unwanted);
  const gapless = endsWithinQuota ? within(quota) : undefined;
  if (gapless) return gapless;
  // A quota that is only assumed may well be higher, so AWS decides.
  if (assumed) return within(Infinity) ?? [];
  if (!endsWithinQuota) {
    return [{ reason: 'QuotaExceeded', message: quotaNote, lane: direction }, ...(within(Infinity) ?? [])];
  }
  return planDisruption(change, live, direction, context);
}

/** Revokes first, which needs consent. */
function planDisruption(
  { missing, unwanted }: Pick<RuleDifference, 'missing' | 'unwanted'>,
  live: LiveGroup,
  direction: Direction,
  context: PlanContext,
): PlanItem[] {
  const additions = new Schedule({ present: [], missing, unwanted: [] }, context.facts);
  additions.complete(Infinity);
  const field = `${direction}Rules`;
  const revoke = {
    ...revokeStep(live, direction, unwanted),
    changes: [{ field, actual: keysOf(unwanted), wanted: keysOf(missing) }],
    disruption: describeDisruption(missing, unwanted, context.facts),
  };
  // The gap must not open while what closes it cannot be sent.
  const unusable = missing.map(({ peer }) => context.unresolved.get(peer) ?? context.unready.get(peer)).find(Boolean);
  return [
    ...(unusable ? [{ ...unusable, lane: direction }] : unfoundNames(missing, live, direction)),
    revoke,
    ...additions.moves.flatMap((move) => toItems(move, live, direction)),
  ];
}

function describeDisruption(missing: Entry[], unwanted: Entry[], { ruleQuota }: Facts): string {
  return (
    `The quota of ${ruleQuota?.value} rules leaves no room to allow ${listed(keysOf(missing))} before revoking ` +
    `${listed(keysOf(unwanted))}, and AWS cannot change one into the other. Raise the quota or free some rules; ` +
    'otherwise the traffic that they share is interrupted for a moment.'
  );
}

function toItems(move: Move, live: LiveGroup, direction: Direction, quotaNote?: string): PlanItem[] {
  if (move.type === 'modify') {
    const targets = move.pairs.map(({ to }) => to);
    return [...unfoundNames(targets, live, direction), modifyStep(live, direction, move.pairs)];
  }
  if (move.type === 'revoke') return [revokeStep(live, direction, move.entries)];
  return [
    ...unfoundNames(move.entries, live, direction),
    { ...authorizeStep(live, direction, move.entries), quotaNote },
  ];
}

function unfoundNames(entries: Entry[], live: LiveGroup, lane: Direction): Block[] {
  const names = live.raw ? entries.map(({ peer }) => peer).filter(isUnfoundName) : [];
  const message = `AWS has no ${listed(names)} in the VPC. Create it, or use groupRef or groupID in place of groupName.`;
  return names.length > 0 ? [{ reason: 'DependencyNotFound', message, lane }] : [];
}
