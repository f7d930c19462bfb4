import { keyOf, OWNER_TAG, type ObjectName } from '../../core/identity.ts';
import type { Kind, Live, TaggedSpec } from '../../core/kind.ts';
import { occupancyOf, type Occupancy } from '../../core/lifecycle/occupancy.ts';
import { ownerNamedBy } from '../../core/lifecycle/ownership.ts';
import { groupedBy } from '../../core/values.ts';
import type { Resources } from '../candidates.ts';

/** All of one kind in one account and region. */
export class Listing implements Resources {
  readonly all: Live[];
  readonly #kind: Kind;
  readonly #byId: Map<string, Live>;
  readonly #byOwner: Map<string, Live[]>;
  readonly #byObject: Map<string, Live[]>;
  #occupancy: Occupancy<Live> | undefined;

  constructor(kind: Kind, all: Live[]) {
    this.all = all;
    this.#kind = kind;
    this.#byId = new Map(all.map((live) => [live.id, live]));
    this.#byOwner = groupedBy(all, ({ tags }) => tags[OWNER_TAG] ?? '');
    this.#byObject = groupedBy(all, (live) => keyOf(ownerNamedBy(live) ?? { kind: '', namespace: '', name: '' }));
  }

  withId(id: string): Live | undefined {
    return this.#byId.get(id);
  }

  taggedFor(owner: string): Live[] {
    return this.#byOwner.get(owner) ?? [];
  }

  inTheWayOf(spec: TaggedSpec): Live | undefined {
    this.#occupancy ??= occupancyOf(this.#kind, this.all);
    return this.#occupancy.inTheWayOf(this.#kind, spec);
  }

  /** Those whose owner tag names this object, in whichever cluster. */
  named(name: ObjectName): Live[] {
    return this.#byObject.get(keyOf(name)) ?? [];
  }
}

export function clusterIdOf(live: Live | undefined): string | undefined {
  return live?.tags[OWNER_TAG]?.split('/')[0];
}
