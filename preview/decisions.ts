import { identityTags, keyOf, ownerOf } from '../core/identity.ts';
import type { Kind, Live, TaggedSpec } from '../core/kind.ts';
import { namedId, type Claimant, type Cluster } from '../core/lifecycle/claimant.ts';
import { blockedBy, decide, decideUnread, retentionOf, type Decision } from '../core/lifecycle/decide.ts';
import type { Found } from '../core/lifecycle/find.ts';
import { Occupancy } from '../core/lifecycle/occupancy.ts';
import { planContext } from '../core/plan/context.ts';
import { isBlock, type Block } from '../core/plan/plan.ts';
import { assumeLive } from '../core/plan/planner.ts';
import { valueAt, withValueAt } from '../core/values.ts';
import { findAmong, type Resources } from './candidates.ts';
import { claimantFrom, claimantsAfter, clusterOf, convergedState, NO_STATE, type State } from './claimants.ts';
import { hasSyncOption, onlyObserves, whyNotPruned, type Declared } from './declared.ts';
import { isStandIn, type Knowledge, type Observation } from './knowledge.ts';
import { sideOf, type Pair } from './pairs.ts';
import { locate } from './placing.ts';

/** A pair with its references resolved. */
export interface Resolved<Spec = TaggedSpec> extends Pair {
  /** The AWS id, or a stand-in. */
  id: string;
  observed?: Observation;
  /** What the base asks for, or what an adopted resource is. */
  before?: Spec;
  /** What the head asks for. */
  wanted?: Spec;
}

export interface Decided {
  /** What the controller will do once the change is merged. */
  decision: Decision;
  /** What it would do without the change. Only for what was read from AWS. */
  baseDecision?: Decision;
  /** Holds back all of the decision's calls. */
  pause?: Block;
  /** What has the name or range that a new resource needs. */
  rival?: Live;
  /** Fixed fields whose edit may be none: AWS may have chosen that value, or an id and a reference may name one thing. */
  unknowableFields: string[];
}

/** Puts each pair to the controller's own decision, with AWS as it was read or as the base describes it. */
export class Decider {
  readonly #knowledge: Knowledge;
  readonly #pairs: readonly Resolved[];
  readonly #states: Map<string, State>;
  readonly #before: Cluster;
  readonly #after: Cluster;
  readonly #pruned = new Map<string, Declared>();
  readonly #newIds: Set<string>;
  readonly #byId = new Map<string, Resolved>();
  readonly #byOwner = new Map<string, Resolved>();
  readonly #occupancies = new Map<string, Occupancy<Live>>();

  constructor(pairs: readonly Resolved[], knowledge: Knowledge) {
    const { policy, others } = knowledge;
    const [base, head] = [sideOf(pairs, 'base'), sideOf(pairs, 'head')];
    this.#knowledge = knowledge;
    this.#pairs = pairs;
    this.#states = new Map(knowledge.states);
    this.#newIds = new Set(pairs.filter(({ base, id }) => !base && isStandIn(id)).map(({ id }) => id));
    for (const pair of pairs) this.#assume(pair);
    const unchanged = base.map((declared) => claimantFrom(declared, this.#states.get(declared.key) ?? NO_STATE));
    this.#before = clusterOf(policy, [...others, ...unchanged]);
    this.#after = clusterOf(policy, [...others, ...claimantsAfter(base, head, this.#states)]);
  }

  #assume(pair: Resolved): void {
    const { base, latest, id, observed } = pair;
    if (base) this.#pruned.set(keyOf(base.name), base);
    if (observed) return;
    // What is to be read or adopted is taken to exist.
    const holder = base ?? (onlyObserves(latest) ? latest : undefined);
    if (holder) this.#states.set(holder.key, convergedState(holder, id));
    if (base && !onlyObserves(base)) {
      this.#byId.set(id, pair);
      this.#byOwner.set(ownerOf(this.#knowledge.policy.cluster.id, base.name), pair);
    } else if (!this.#byId.has(id) && (holder || id === namedId(claimantFrom(latest, NO_STATE))))
      this.#byId.set(id, pair);
  }

  /** Call it in the order of the sync: each create takes its name or range from those that follow. */
  decide(pair: Resolved): Decided {
    const object = this.#after.get(pair.latest.name) as Claimant;
    const unread = decideUnread(object, this.#after);
    const baseDecision = this.#decideBase(pair);
    const common = { baseDecision, unknowableFields: this.#unknowableFields(pair) };
    const because = pair.head ? undefined : whyNotPruned(pair.latest);
    if (because) return { ...common, decision: { action: 'retain', because } };
    const pause = unread?.action === 'blocked' && unread.block.reason === 'Paused' ? unread.block : undefined;
    if (unread && !pause) return { ...common, decision: unread };
    const retention = pause && !pair.head ? retentionOf(object, this.#after) : undefined;
    if (retention) return { ...common, decision: { action: 'retain', because: retention } };
    return { ...common, pause, ...this.#decideHead(pair, object) };
  }

  #decideHead(pair: Resolved, object: Claimant): Pick<Decided, 'decision' | 'rival'> {
    const { kind, latest, base, wanted: desired, id } = pair;
    const placed = locate(latest, base, this.#states.get((base ?? latest).key) ?? NO_STATE, this.#knowledge.tenancy);
    if (isBlock(placed)) return { decision: blockedBy(placed) };
    const resources = this.#resourcesFor(pair);
    let found: Found | undefined = pair.observed?.found;
    // What is absent from AWS may still meet a resource that the same change creates.
    if (!found || (found.type === 'absent' && !found.lostId && !namedId(object) && desired))
      found = findAmong(resources, object, desired, this.#after);
    const decision = decide(object, { found, desired, location: placed.location }, this.#seenBy(latest));
    if (decision.action === 'create' && desired && kind.occupies)
      this.#occupancyFor(pair).add(kind, desired, this.#liveOf(latest, desired, id));
    return { decision, rival: found.type === 'rival' ? found.live : undefined };
  }

  #decideBase({ base, before: desired, observed }: Resolved): Decision | undefined {
    if (!base || !observed || onlyObserves(base)) return undefined;
    const object = this.#before.get(base.name) as Claimant;
    const { baseline: live, found, location } = observed;
    const absence: Found = found.type === 'duplicates' ? found : { type: 'absent', lostId: object.id };
    const evidence = { found: live ? { type: 'own' as const, live } : absence, desired };
    return decide(object, { ...evidence, location: { ...location, configuredRegion: location.region } }, this.#before);
  }

  /** A retained resource is free once its object is pruned, unless that prune waits for the asking object's health. */
  #seenBy(asker: Declared): Cluster {
    const after = this.#after;
    const isGone = (other: Claimant): boolean => {
      const declared = this.#pruned.get(keyOf(other.name));
      if (!declared || !other.isDeleting || declared.key === asker.key || declared.deletionPolicy !== 'retain')
        return false;
      const isGiver = other.name.namespace === asker.name.namespace && asker.directives.movedFrom !== undefined;
      return !isGiver && (declared.object.app !== asker.object.app || !hasSyncOption(declared, 'PruneLast=true'));
    };
    const present = (other: Claimant | undefined): Claimant | undefined =>
      other && !isGone(other) ? other : undefined;
    return { ...after, get: (name) => present(after.get(name)), withId: (id) => after.withId(id).filter(present) };
  }

  #resourcesFor(pair: Resolved): Resources {
    const assumed = (other: Resolved | undefined): Live | undefined =>
      other?.kind === pair.kind ? this.#assumedLive(other) : undefined;
    return {
      withId: (id) => assumed(this.#byId.get(id)),
      taggedFor: (owner) => [assumed(this.#byOwner.get(owner)) ?? []].flat(),
      inTheWayOf: (spec) => pair.kind.occupies && this.#occupancyFor(pair).inTheWayOf(pair.kind, spec),
    };
  }

  /** What is pruned is still there while the waves run, so all of the base occupies. */
  #occupancyFor({ kind, latest }: Resolved): Occupancy<Live> {
    const placeOf = (one: Kind, { account, region }: Declared): string => `${one.name} ${account} ${region}`;
    const key = placeOf(kind, latest);
    let occupancy = this.#occupancies.get(key);
    if (occupancy) return occupancy;
    this.#occupancies.set(key, (occupancy = new Occupancy<Live>()));
    for (const other of this.#pairs)
      if (other.before && this.#byId.get(other.id) === other && placeOf(other.kind, other.base ?? other.latest) === key)
        occupancy.add(kind, other.before, this.#assumedLive(other));
    return occupancy;
  }

  /** The resource as the base describes it. One that is only now adopted does not bear our tags yet. */
  #assumedLive(pair: Resolved): Live {
    const { base, wanted, before = wanted ?? {}, id } = pair;
    const spec = this.#unknowableFields(pair).reduce(
      (held, field) => withValueAt(held, field, valueAt(wanted, field)),
      before,
    );
    return base && !onlyObserves(base) ? this.#liveOf(base, spec, id) : assumeLive(spec, id, planContext());
  }

  #liveOf({ name }: Declared, spec: TaggedSpec, id: string): Live {
    return assumeLive(spec, id, planContext({ identityTags: identityTags(this.#knowledge.policy.cluster, name) }));
  }

  #unknowableFields({ kind, before, wanted, observed }: Resolved): string[] {
    if (observed || !before || !wanted) return [];
    const held: TaggedSpec = { ...kind.defaults?.(before), ...before };
    const isReference = (value: unknown): boolean => typeof value === 'string' && isStandIn(value);
    return kind.fixed.filter((field) => {
      const [old, next] = [valueAt(held, field), valueAt(wanted, field)];
      if (next === undefined || this.#newIds.has(next as string)) return false;
      return old === undefined || isReference(old) !== isReference(next);
    });
  }
}
