import { managedPrefixList } from '../core/ec2/prefix-list/kind.ts';
import { vpc } from '../core/ec2/vpc/kind.ts';
import type { Kind, TaggedSpec } from '../core/kind.ts';
import type { Facts } from '../core/plan/context.ts';
import { valueAt, withValueAt } from '../core/values.ts';
import { isStandIn, Resolver, standInOf, type Knowledge, type Observation } from './knowledge.ts';
import { intendedAction, type Pair } from './pairs.ts';
import type { Action } from './report.ts';

export type Time = 'before' | 'after';

/** A pair with its references resolved. */
export interface Subject<Spec = TaggedSpec> extends Pair {
  action: Action;
  /** The AWS id, or a stand-in. */
  id: string;
  observed?: Observation;
  sighting?: Observation;
  /** What the base asks for, or what an adopted resource is. */
  before?: Spec;
  /** What the head asks for. */
  wanted?: Spec;
  /** What AWS will hold once the guards have had their say. The very object `before` if nothing differs. */
  after?: Spec;
}

/** The resources of one cluster, before and after the change. */
export class ChangeSet {
  readonly subjects: Subject[];
  readonly resolver: Resolver;
  readonly knowledge: Knowledge;
  readonly facts: Record<Time, Facts>;
  readonly #byId: Map<string, Subject>;

  constructor(pairs: readonly Pair[], knowledge: Knowledge) {
    this.knowledge = knowledge;
    this.resolver = new Resolver(pairs, knowledge.values);
    this.subjects = pairs.map((pair) => subjectOf(pair, knowledge.sightings.get(pair), this.resolver));
    this.#byId = new Map(
      this.subjects.flatMap((subject) =>
        [subject.id, standInOf(subject), subject.observed?.live?.arn ?? subject.id].map((id) => [id, subject] as const),
      ),
    );
    this.facts = { before: this.#factsAt('before'), after: this.#factsAt('after') };
  }

  ofKind<Spec extends TaggedSpec, Raw>(kind: Kind<Spec, Raw>): Subject<Spec>[] {
    return this.subjects.filter((subject) => subject.kind.name === kind.name) as Subject<Spec>[];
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
    const subject = this.#byId.get(id);
    const known = subject ? standInOf(subject) : id;
    return isStandIn(known) ? known.slice(1, -1) : known;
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

function subjectOf(pair: Pair, observed: Observation | undefined, resolver: Resolver): Subject {
  const action = actionOf(pair, observed);
  const [declared, wanted] = [resolver.resolve(pair.base), resolver.resolve(pair.head)];
  const existed = action === 'adopt' || action === 'observe';
  const before = existed ? (observed?.live?.spec ?? declared ?? wanted) : declared;
  const id = observed?.live?.id ?? resolver.idOf(pair);
  const subject = { ...pair, action, id, observed, sighting: observed, before, wanted };
  const after = outcomeOf(subject);
  return { ...subject, after: JSON.stringify(after) === JSON.stringify(before) ? before : after };
}

function actionOf(pair: Pair, observed: Observation | undefined): Action {
  const intended = intendedAction(pair);
  if (!observed) return intended;
  if (observed.live) {
    if (intended !== 'create') return intended;
    return pair.latest.directives.movedFrom ? 'move' : 'adopt';
  }
  const { adoptionPolicy } = pair.latest.directives;
  return ['update', 'move', 'adopt'].includes(intended) && adoptionPolicy !== 'adopt' ? 'create' : intended;
}

function outcomeOf({ action, before, wanted, latest: { directives } }: Subject): TaggedSpec | undefined {
  if (action === 'retain' || action === 'observe' || directives.paused) return before;
  if (!before || !wanted) return wanted;
  return directives.ignoredFields.reduce((spec, field) => withValueAt(spec, field, valueAt(before, field)), wanted);
}
