import { managedPrefixList } from '../core/ec2/prefix-list/kind.ts';
import { vpc } from '../core/ec2/vpc/kind.ts';
import type { Kind, TaggedSpec } from '../core/kind.ts';
import type { Facts } from '../core/plan/context.ts';
import { groupedBy, valueAt, withValueAt } from '../core/values.ts';
import { Decider, type Decided, type Resolved } from './decisions.ts';
import { onlyObserves } from './declared.ts';
import { isStandIn, Resolver, standInOf, type Knowledge, type Observation } from './knowledge.ts';
import { givenIdOf, type Pair } from './pairs.ts';
import type { Action } from './report.ts';

export type Time = 'before' | 'after';

/** One resource, and what the change does to it. */
export interface Subject<Spec = TaggedSpec> extends Resolved<Spec>, Decided {
  /** The decision as the report names it. One that is blocked goes by what Git asks for. */
  action: Action;
  /** What AWS will hold once the guards have had their say. The very object `before` if nothing differs. */
  after?: Spec;
}

/** The resources of one cluster, before and after the change. */
export class ChangeSet {
  readonly subjects: Subject[];
  readonly resolver: Resolver;
  readonly knowledge: Knowledge;
  readonly facts: Record<Time, Facts>;
  readonly #byKind: Map<string, Subject[]>;
  readonly #byId: Map<string, Subject>;

  constructor(pairs: readonly Pair[], knowledge: Knowledge) {
    this.knowledge = knowledge;
    this.resolver = new Resolver(pairs, knowledge.values);
    const resolved = pairs.map((pair) => resolve(pair, knowledge.observations.get(pair), this.resolver));
    const decider = new Decider(resolved, knowledge);
    this.subjects = resolved.map((pair) => subjectOf(pair, decider.decide(pair)));
    this.#byKind = groupedBy(this.subjects, ({ kind }) => kind.name);
    this.#byId = new Map(
      this.subjects.flatMap((subject) =>
        [subject.id, standInOf(subject), subject.observed?.live?.arn ?? subject.id].map((id) => [id, subject] as const),
      ),
    );
    this.facts = { before: this.#factsAt('before'), after: this.#factsAt('after') };
  }

  ofKind<Spec extends TaggedSpec, Raw>(kind: Kind<Spec, Raw>): Subject<Spec>[] {
    return [...(this.#byKind.get(kind.name) ?? [])] as Subject<Spec>[];
  }

  changed<Spec extends TaggedSpec, Raw>(kind: Kind<Spec, Raw>): Subject<Spec>[] {
    return this.ofKind(kind).filter(({ before, after }) => before !== after);
  }

  find<Spec extends TaggedSpec, Raw>(kind: Kind<Spec, Raw>, id = ''): Subject<Spec> | undefined {
    const subject = this.#byId.get(id);
    return subject?.kind.name === kind.name ? (subject as Subject<Spec>) : undefined;
  }

  /** An id, an ARN or a stand-in as a reviewer knows it: by the name of its object. */
  label(id: string): string {
    const known = this.standInFor(id) ?? id;
    return isStandIn(known) ? known.slice(1, -1) : known;
  }

  deletes(id: string): boolean {
    return this.#byId.get(id)?.action === 'delete';
  }

  standInFor(id: string): string | undefined {
    const subject = this.#byId.get(id);
    return subject && standInOf(subject);
  }

  hasIpv6(vpcId: string | undefined): boolean {
    const spec = this.find(vpc, vpcId)?.after;
    return Boolean(spec?.amazonProvidedIPv6CIDRBlock || spec?.ipv6CIDRBlock || spec?.ipv6IPAMPoolID || spec?.ipv6Pool);
  }

  #factsAt(time: Time): Facts {
    const prefixLists = { ...this.knowledge.facts.prefixLists };
    for (const { id, [time]: spec } of this.ofKind(managedPrefixList)) {
      if (spec) prefixLists[id] = { family: spec.addressFamily, cost: spec.maxEntries };
    }
    return { ...this.knowledge.facts, prefixLists };
  }
}

function resolve(pair: Pair, observed: Observation | undefined, resolver: Resolver): Resolved {
  const { base, head } = pair;
  const before = resolver.resolve(pair, 'base');
  // The two sides share the spec of a file that has not changed.
  const isSame =
    base &&
    base.spec === head?.spec &&
    base.name.namespace === head?.name.namespace &&
    base.references.every((use) => resolver.valueOf(use, 'base') === resolver.valueOf(use, 'head'));
  const wanted = isSame ? before : resolver.resolve(pair, 'head');
  return { ...pair, id: observed?.live?.id ?? resolver.idOf(pair), observed, before, wanted };
}

function subjectOf(pair: Resolved, decided: Decided): Subject {
  const { observed, wanted } = pair;
  const action = actionOf(pair, decided);
  const live = 'live' in decided.decision ? decided.decision.live : undefined;
  const existed = action === 'adopt' || action === 'observe' || (action === 'move' && !pair.base);
  const before = existed ? ((observed && live?.spec) ?? pair.before ?? wanted) : pair.before;
  const subject = { ...pair, ...decided, action, before };
  const after = outcomeOf(subject);
  return { ...subject, after: after === before || JSON.stringify(after) === JSON.stringify(before) ? before : after };
}

function actionOf(pair: Pair, { decision: { action } }: Decided): Action {
  const { base, head } = pair;
  if (action !== 'blocked' && action !== 'update') return action;
  if (!head) return 'delete';
  if (onlyObserves(head)) return 'observe';
  if (base && !onlyObserves(base)) return base.key === head.key ? 'update' : 'move';
  return action === 'update' || base || givenIdOf(pair) ? 'adopt' : 'create';
}

function outcomeOf({ action, before, wanted, latest: { directives } }: Subject): TaggedSpec | undefined {
  if (action === 'retain' || action === 'observe' || directives.paused) return before;
  if (!before || !wanted) return wanted;
  return directives.ignoredFields.reduce((spec, field) => withValueAt(spec, field, valueAt(before, field)), wanted);
}
