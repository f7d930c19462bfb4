import type { RouteTableSpec } from '../ec2/routing/route-table/schema.ts';
import { DIRECTIONS } from '../ec2/security-group/entries.ts';
import type { LiveGroup } from '../ec2/security-group/observe.ts';
import type { GroupSpec } from '../ec2/security-group/schema.ts';
import { compareRules } from '../ec2/security-group/update.ts';
import { displayName } from '../identity.ts';
import type { Kind, Live, TaggedSpec } from '../kind.ts';
import type { PlanContext } from '../plan/context.ts';
import type { Block } from '../plan/plan.ts';
import { withDefaults } from '../plan/planner.ts';
import { listed, valueAt, withValueAt } from '../values.ts';
import { aclsGuard } from './acls.ts';
import { settleClaims, type Circumstances, type Restraint } from './claims.ts';
import type { Consent } from './consent.ts';
import { GROUP_KINDS, groupsGuard } from './groups.ts';
import { editsOf, interimOf } from './interim.ts';
import { ruleOf } from './parts.ts';
import type { Guard, Peer, Peers } from './peers.ts';
import { divertsOnCreation, ROUTING_KINDS, routesGuard, withoutAwaitedLists, type Table } from './routes.ts';
import { WAF_KINDS, wafGuard } from './waf.ts';

/** The kinds whose objects can take traffic over from each other, and what keeps them from doing it in a bad order. */
const FAMILIES: { kinds: readonly string[]; guardOf?: (self: Peer, peers: Peers) => Guard }[] = [
  { kinds: GROUP_KINDS, guardOf: groupsGuard },
  { kinds: ROUTING_KINDS, guardOf: routesGuard },
  { kinds: ['NetworkACL'], guardOf: aclsGuard },
  { kinds: ['DHCPOptions'] },
  { kinds: WAF_KINDS, guardOf: wafGuard },
];

export function relatedKinds(kind: string): string[] {
  return FAMILIES.flatMap(({ kinds }) => (kinds.includes(kind) ? kinds : []));
}

export function guardOf(self: Peer, peers: Peers): Guard {
  const guards = FAMILIES.flatMap((family) =>
    family.kinds.includes(self.name.kind) ? (family.guardOf?.(self, peers) ?? []) : [],
  );
  return (next) => [...new Set(guards.flatMap((guard) => guard(next)))];
}

/** Whether the order of the object's change can matter. A group that only gains rules takes nothing from anyone. */
export function isOrdered(self: Peer, peers: Peers): boolean {
  const { edits, to } = editsOf(self, self.wanted, peers);
  return self.name.kind === 'SecurityGroup' ? edits.some((name) => !to.has(name)) : edits.length > 0;
}

/** What AWS will hold once a resolved spec has converged, with all that the spec leaves alone. */
export function outcomeOf(kind: Kind, desired: TaggedSpec, live: Live, context: PlanContext): TaggedSpec {
  const spec = withDefaults(kind, desired, context);
  const isUnset = (field: string): boolean => {
    const value = valueAt(spec, field);
    return value === undefined || (Array.isArray(value) && value.length === 0);
  };
  const leftAlone = [...context.ignoredFields, ...['securityGroupIDs', 'privateDNSEnabled'].filter(isUnset)];
  const outcome = leftAlone.reduce((all, field) => withValueAt(all, field, valueAt(live.spec, field)), spec);
  if (kind.name !== 'SecurityGroup') return outcome;
  return DIRECTIONS.reduce((group, direction) => {
    const { kept } = compareRules(group, live as LiveGroup, direction, context);
    const field = `${direction}Rules` as const;
    return kept.length > 0 ? { ...group, [field]: [...(group[field] ?? []), ...kept.map(ruleOf)] } : group;
  }, outcome as GroupSpec);
}

/**
 * Makes before it breaks, across objects: gives the spec that an object may reach now, which keeps what others have yet
 * to take over, and says what it waits for. The object's own planner then orders the calls to that spec.
 */
export function restrain(self: Peer, peers: Peers, circumstances: Circumstances): Restraint {
  const claimed = settleClaims(self, peers, circumstances);
  const { consent, isDrift, isStuckTable } = circumstances;
  // Undoing a change by hand is no part of a commit, and a rule that was opened by hand must not wait for one.
  if (isDrift || consent.isGiven('gap')) return claimed;
  if (!self.live) {
    const awaited = divertsOnCreation(self) ? routesGuard(self, peers)(self.wanted) : [];
    return awaited.length > 0 ? { spec: undefined, blocks: [holding('the create', awaited, consent)] } : claimed;
  }
  const goal = isStuckTable ? withoutAwaitedLists(self as Table, claimed.spec as RouteTableSpec, peers) : claimed.spec;
  const guard = guardOf(self, peers);
  const awaited = guard(goal);
  if (awaited.length === 0) return { ...claimed, spec: goal };
  const { spec, held } = goal ? interimOf(self, goal, guard, peers) : { spec: self.live, held: [] };
  const others = awaited.filter((peer) => peer !== self);
  // A claim that is held back may keep other parts with it, and its block says why.
  if (others.length === 0 && claimed.blocks.length > 0) return { spec, blocks: claimed.blocks };
  const what = held.length > 0 ? `the change to ${listed(held)}` : 'the deletion';
  return { spec, blocks: [...claimed.blocks, holding(what, others, consent)] };
}

function holding(what: string, awaited: readonly Peer[], consent: Consent): Block {
  const waitsFor = awaited.map(({ name }) => name);
  const until =
    waitsFor.length > 0
      ? `for ${listed(waitsFor.map(displayName).sort())}, whose change must come first; see the conditions there`
      : 'until the rest of this edit is in force';
  const message = `Holding back ${what} ${until}. Going ahead now may interrupt traffic. ${consent.howToGive('gap')}`;
  return { reason: 'AwaitingTakeover', message, ...(waitsFor.length > 0 && { waitsFor }) };
}
