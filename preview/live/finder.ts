import { collides } from '../../core/lifecycle/occupancy.ts';
import type { KubeObject, LiveReader } from './reader.ts';
import { OWNER_TAG, ownerOf, type ObjectName } from '../../core/identity.ts';
import { API_VERSION, groupOf, type Kind, type Live, type TaggedSpec } from '../../core/kind.ts';
import { findKind } from '../../core/kinds.ts';
import { planContext } from '../../core/plan/context.ts';
import { ledgerOf } from '../../core/plan/ledger.ts';
import { withDefaults } from '../../core/plan/planner.ts';
import type { ObjectReference } from '../../core/references.ts';
import { fromAws } from '../../core/schema/from-aws.ts';
import type { Target } from '../../core/schema/schema.ts';
import { asSet, groupedBy, listed, valueAt } from '../../core/values.ts';
import { Refusal } from '../../plugin/problems.ts';
import { finding, generalFinding } from '../findings.ts';
import { Resolver } from '../knowledge.ts';
import { givenIdOf, type Pair } from '../pairs.ts';
import type { Finding } from '../report.ts';

/** Where a pair's resource is, or would be. */
export interface Location {
  pair: Pair;
  region: string;
  /** All of its kind in the region. */
  neighbours: Listing;
  listed?: Live;
}

class Listing {
  readonly all: Live[];
  /** By the owner tag without its cluster id. */
  readonly #byObject: Map<string, Live[]>;

  constructor(all: Live[]) {
    this.all = all;
    this.#byObject = groupedBy(all, ({ tags }) => tags[OWNER_TAG]?.split('/').slice(-3).join('/') ?? '');
  }

  withId(id: unknown): Live | undefined {
    return this.all.find((live) => live.id === id);
  }

  clustersOwning({ namespace, kind, name }: ObjectName): string[] {
    return this.#byObject.get(`${namespace}/${kind}/${name}`)?.flatMap((live) => clusterIdOf(live) ?? []) ?? [];
  }

  ownedBy(owner: string): Live[] {
    return this.all.filter(({ tags }) => tags[OWNER_TAG] === owner);
  }
}

function clusterIdOf(live: Live | undefined): string | undefined {
  return live?.tags[OWNER_TAG]?.split('/').slice(0, -3).join('/') || undefined;
}

/** What a read must cover for a plan from `earlier` to `spec`. */
export function readFor(
  kind: Kind,
  spec: TaggedSpec | undefined,
  earlier: TaggedSpec | undefined,
): { spec?: TaggedSpec; ledger: object } {
  const ledger = earlier ? ledgerOf(kind, earlier) : {};
  return { ledger, spec: spec && withDefaults(kind, spec, planContext({ ledger })) };
}

/** The value that a reference to this resource gets. */
export function valueIn(kind: Kind, live: Live, { field }: Pick<Target, 'field'>): string | undefined {
  const status = {
    ...(fromAws(kind.status, live.raw) as object),
    [kind.idField]: live.id,
    ackResourceMetadata: { arn: live.arn },
  };
  return valueAt({ status, spec: live.spec }, field) as string | undefined;
}

/** Finds the resources of objects: by owner tag, by the id to adopt, or by the id in the cluster's object. */
export class Finder {
  readonly findings: Finding[] = [];
  clusterId: string | undefined;
  readonly #reader: LiveReader;
  readonly #region: string;

  constructor(reader: LiveReader, region: string, clusterId: string | undefined) {
    this.#reader = reader;
    this.#region = region;
    this.clusterId = clusterId;
  }

  /** Leaves out the pairs that are in another account. */
  async locate(pairs: readonly Pair[]): Promise<Location[]> {
    const here = pairs.filter((pair) => this.#isInAccount(pair, (pair.base ?? pair.latest).account));
    const resolver = new Resolver(pairs, new Map());
    const byListing = groupedBy(here, (pair) => `${pair.kind.name} ${this.#regionOf(pair)}`);
    const locations = (
      await Promise.all(Array.from(byListing.values(), (same) => this.#survey(same, resolver)))
    ).flat();
    this.clusterId ??= await this.#inferClusterId(locations);
    for (const location of locations) location.listed = this.#pick(location);
    const kept = await Promise.all(locations.map((location) => this.#askCluster(location)));
    this.clusterId ??= locations.map((location) => location.pair.base && clusterIdOf(location.listed)).find(Boolean);
    return locations.filter((_, index) => kept[index]);
  }

  /** The value of a reference to an object that neither side declares. */
  async valueOf(reference: ObjectReference, region: string): Promise<string | undefined> {
    const { target, namespace, name } = reference;
    const kind = findKind(`${target.group}/${API_VERSION}`, target.kind);
    const owner = this.clusterId && ownerOf(this.clusterId, { kind: target.kind, namespace, name });
    const [live] = kind && owner ? await this.#reader.search(kind, region, owner) : [];
    if (kind && live) return valueIn(kind, live, target);
    return valueAt(await this.#stored(target, reference), target.field) as string | undefined;
  }

  #regionOf({ kind, base, latest }: Pair): string {
    const { spec, region, directives } = base ?? latest;
    return kind.regionOf?.(spec ?? directives.adoptionFields ?? {}) ?? region ?? this.#region;
  }

  #isInAccount(pair: Pair, account = this.#reader.account): boolean {
    if (account === this.#reader.account) return true;
    this.findings.push(finding('assumed', pair, `is in account ${account}, and is assumed to match the base.`));
    return false;
  }

  /** Some listings have no tags, so a resource that has the name of one of these pairs is read in full. */
  async #survey(pairs: Pair[], resolver: Resolver): Promise<Location[]> {
    const [first] = pairs as [Pair];
    const [kind, region] = [first.kind, this.#regionOf(first)];
    const all = await this.#reader.list(kind, region);
    const withTags = async (live: Live): Promise<Live> => {
      const isNamesake = ({ base, latest }: Pair): boolean => {
        const { spec } = base ?? latest;
        return Boolean(spec && collides(kind, spec, live));
      };
      const pair = live.tags[OWNER_TAG] ? undefined : pairs.find(isNamesake);
      if (!pair) return live;
      const spec = resolver.resolve(pair.base ?? pair.latest);
      return (
        (await this.#reader.complete(kind, region, live, { ...readFor(kind, spec, spec), depth: 'sweep' })) ?? live
      );
    };
    const neighbours = new Listing(await Promise.all(all.map(withTags)));
    return pairs.map((pair) => ({ pair, region, neighbours }));
  }

  async #inferClusterId(locations: Location[]): Promise<string | undefined> {
    const clustersOf = ({ pair, neighbours }: Location): string[] =>
      namesOf(pair).flatMap((name) => neighbours.clustersOwning(name));
    const ids = asSet(locations.flatMap(clustersOf));
    if (ids.length < 2) return ids[0];
    for (const { pair, neighbours } of locations) {
      const id = clusterIdOf(neighbours.withId((await this.#storedPair(pair))?.status?.[pair.kind.idField]));
      if (id) return id;
    }
    throw new Refusal(`the owner tags name more than one cluster: ${listed(ids)}`, {
      fix: 'choose one with --cluster-id',
    });
  }

  #pick({ pair, neighbours }: Location): Live | undefined {
    const { clusterId } = this;
    const owned = clusterId ? namesOf(pair).map((name) => neighbours.ownedBy(ownerOf(clusterId, name))) : [];
    const [own, ...twins] = owned.find((lives) => lives.length > 0) ?? [];
    if (own && twins.length > 0) {
      const ids = listed([own, ...twins].map(({ id }) => id));
      this.findings.push(
        finding('assumed', pair, `has its owner tag on ${ids}, and is compared with the first.`, 'warning'),
      );
    }
    return own ?? neighbours.withId(givenIdOf(pair));
  }

  /** Looks in the cluster for what the base has and the tags did not find. False if that is in another account. */
  async #askCluster(location: Location): Promise<boolean> {
    const { pair } = location;
    const status = pair.base && !location.listed ? (await this.#storedPair(pair))?.status : undefined;
    const { ownerAccountID, region = location.region } = status?.ackResourceMetadata ?? {};
    if (!status) return true;
    if (!this.#isInAccount(pair, ownerAccountID)) return false;
    const all = await this.#reader.list(pair.kind, region);
    Object.assign(location, { region, listed: all.find(({ id }) => id === status[pair.kind.idField]) });
    return true;
  }

  #storedPair({ kind, base, latest }: Pair): Promise<KubeObject | undefined> {
    return this.#stored({ group: groupOf(kind), plural: kind.plural }, (base ?? latest).object);
  }

  async #stored(
    type: Pick<Target, 'group' | 'plural'>,
    { namespace, name }: Omit<ObjectName, 'kind'>,
  ): Promise<KubeObject | undefined> {
    try {
      return await this.#reader.stored(type, namespace, name);
    } catch (error) {
      const message = `The cluster could not be asked for ${type.plural} that owner tags do not find: ${(error as Error).message}`;
      if (!this.findings.some((found) => found.message === message))
        this.findings.push(generalFinding('assumed', message));
      return undefined;
    }
  }
}

/** The names that the owner tag may bear, newest first. */
export function namesOf({ named, latest }: Pair): ObjectName[] {
  const { movedFrom } = latest.directives;
  return [
    named,
    ...(movedFrom ? [{ ...named, name: movedFrom.name, namespace: movedFrom.namespace ?? named.namespace }] : []),
  ];
}
