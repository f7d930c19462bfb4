import { ANNOTATION } from '../directives.ts';
import type { PrefixListSpec } from '../ec2/prefix-list/schema.ts';
import { DIRECTIONS } from '../ec2/security-group/entries.ts';
import type { LiveGroup } from '../ec2/security-group/observe.ts';
import type { GroupSpec } from '../ec2/security-group/schema.ts';
import { compareRules } from '../ec2/security-group/update.ts';
import type { Kind, Live, TaggedSpec } from '../kind.ts';
import type { PlanContext } from '../plan/context.ts';
import type { Block } from '../plan/plan.ts';
import { planUpdate } from '../plan/planner.ts';
import { asSet, groupedBy, listed, sameValue, stableJson, valueAt, withValueAt } from '../values.ts';
import type { Rule as WafRule } from '../wafv2/rules.ts';
import { outOfGitsWay } from './acl-numbers.ts';
import { absentFrom, editedSince, type Applied } from './applied.ts';
import { isSamePart, partsOf, withParts, type Part, type Parts } from './parts.ts';
import { inMergedOrder } from './rule-order.ts';

/** Each costs a plan. Past this many, a part that AWS only spells differently may be reported, though never written. */
const MOST_PARTS_TRIED = 20;

export interface Merge {
  /** Git's spec with the changes made by hand. */
  spec: TaggedSpec;
  /** The dotted paths in which that differs from Git's. */
  fields: string[];
  /** Each change made by hand, in words. */
  changes: string[];
  /** Nothing says what Git last applied, so some of the changes may be Git's, still to be sent. */
  isGuess?: boolean;
}

export interface Sides {
  /** With none, every difference is taken for one made by hand. */
  applied: Applied | undefined;
  /** Git's spec, with its references resolved. */
  desired: TaggedSpec;
  live: Live;
}

/** A three-way merge: each part is as AWS has it, unless Git has changed that part since it was last applied. */
export function mergeDrift(kind: Kind, { applied, desired, live }: Sides, context: PlanContext): Merge {
  const [declared, inAws] = [partsOf(kind, desired, live), actualParts(kind, desired, live, context)];
  const actual = applied && kind.name === 'NetworkACL' ? outOfGitsWay(inAws, declared, absentFrom(applied)) : inAws;
  const names = [...new Set([...declared.keys(), ...actual.keys()])];
  const fieldOf = (name: string): string => ((declared.get(name) ?? actual.get(name)) as Part).field;
  const specWith = (fromAws: ReadonlySet<string>): TaggedSpec => {
    const parts = names.flatMap((name) => (fromAws.has(name) ? actual : declared).get(name) ?? []);
    return withParts(kind, desired, new Set(Array.from(fromAws, fieldOf)), parts);
  };
  const differing = names.filter((name) => !isSamePart(declared.get(name), actual.get(name)));
  const isEdited = applied === undefined ? (): boolean => false : editedSince(applied, declared);
  if (differing.every(isEdited)) return { spec: desired, fields: [], changes: [] };

  // Only the planner knows what AWS merely filled in, spells otherwise or does not read back. So start from the spec
  // that describes AWS as it is, and give back to Git every part for which no call would follow.
  let fromAws = new Set(differing);
  const calls = callsTo(kind, specWith(fromAws), live, context);
  const giveBack = (some: string[]): boolean => {
    const rest = new Set(fromAws);
    for (const name of some) rest.delete(name);
    const isFree = callsTo(kind, specWith(rest), live, context) === calls;
    if (isFree) fromAws = rest;
    return isFree;
  };
  // What a list held while Git left it alone, such as an endpoint's default group, was never a change made by hand.
  const wasLeftAlone = (field: string): boolean => {
    const ledger = { ...context.ledger, fields: context.ledger.fields?.filter((other) => other !== field) };
    const unset = withValueAt(specWith(fromAws), field, undefined);
    return isEdited(field) && callsTo(kind, unset, live, { ...context, ledger }) === calls;
  };
  const kept = [...groupedBy(differing, fieldOf)].flatMap(([field, inField]) => {
    const byHand = inField.filter((name) => !isEdited(name));
    if (byHand.length === 0 || giveBack(inField) || wasLeftAlone(field)) return [];
    const respellable = byHand.filter(
      (name) => actual.get(name)?.key !== '' && declared.get(name)?.content !== undefined,
    );
    for (const name of respellable.slice(0, MOST_PARTS_TRIED)) giveBack([name]);
    return byHand.filter((name) => fromAws.has(name));
  });
  if (kept.length === 0) return { spec: desired, fields: [], changes: [] };
  const isPlacedByGit = ({ name }: WafRule): boolean =>
    declared.has(`rules ${name}`) && (isEdited(`rules ${name} priority`) || !actual.has(`rules ${name}`));
  const spec = withRoom(kind, withRuleOrder(specWith(new Set(kept)), desired, isPlacedByGit));
  const resized = sameValue(valueAt(spec, 'maxEntries'), valueAt(desired, 'maxEntries')) ? [] : ['maxEntries'];
  return {
    spec,
    fields: asSet([...kept.map(fieldOf), ...resized]),
    changes: kept.map((name) => `${verbFor(declared.get(name), actual.get(name))} ${name}`).sort(),
    isGuess: applied === undefined,
  };
}

/** An object that may be holding back a change from Git must not pass for synced. */
export function unknownOrigin({ isGuess, changes }: Merge, until: string): Block | undefined {
  if (!isGuess) return undefined;
  const remedy = `To keep it, commit status.ackord.keptDrift.yaml. To apply the spec as it is, remove ${ANNOTATION.keepDriftUntil}.`;
  const message = `No record tells whether Git or a person made this difference, so AWS stays as it is until ${until}: ${listed(changes)}. ${remedy}`;
  return { reason: 'DriftDetected', message };
}

function verbFor(declared: Part | undefined, actual: Part | undefined): string {
  if (!actual) return 'removed';
  return declared || !actual.key ? 'changed' : 'added';
}

/** Others' tags and another controller's rules stay in any case, and do not belong in Git. */
export function actualParts(kind: Kind, desired: TaggedSpec, live: Live, context: PlanContext): Parts {
  const tags = desired.tags?.flatMap(({ key }) =>
    Object.hasOwn(live.tags, key) ? { key, value: live.tags[key] } : [],
  );
  const parts = partsOf(kind, { ...kind.defaults?.(live.spec), ...live.spec, tags }, live);
  for (const direction of kind.name === 'SecurityGroup' ? DIRECTIONS : [])
    for (const { key } of compareRules(desired as GroupSpec, live as LiveGroup, direction, context).kept)
      parts.delete(`${direction}Rules ${key}`);
  return parts;
}

/** All that a plan to the spec would send or refuse, once its references were ready. */
function callsTo(kind: Kind, spec: TaggedSpec, live: Live, context: PlanContext): string {
  const { steps, held, blocks } = planUpdate(kind, spec, live, {
    ...context,
    unresolved: new Map(),
    unready: new Map(),
  });
  return stableJson([[...steps, ...held].map(({ operation, input }) => [operation, input]), blocks]);
}

function withRuleOrder(
  spec: TaggedSpec & { rules?: WafRule[] },
  { rules: declared = [] }: typeof spec,
  isPlacedByGit: (rule: WafRule) => boolean,
): typeof spec {
  return spec.rules ? { ...spec, rules: inMergedOrder(spec.rules, { declared, isPlacedByGit }) } : spec;
}

/** Entries added by hand must not take the room of those that Git adds to a prefix list. */
function withRoom(kind: Kind, spec: TaggedSpec): TaggedSpec {
  if (kind.name !== 'ManagedPrefixList') return spec;
  const list = spec as PrefixListSpec;
  return { ...list, maxEntries: Math.max(list.maxEntries, list.entries?.length ?? 0) } as PrefixListSpec;
}
