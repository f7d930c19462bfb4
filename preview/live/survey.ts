import { HOLDER_TAG, OWNER_TAG, ownerOf } from '../../core/identity.ts';
import { groupOf, type Live, type TaggedSpec } from '../../core/kind.ts';
import { claimantOf, namedId } from '../../core/lifecycle/claimant.ts';
import { formerName } from '../../core/lifecycle/moves.ts';
import { Occupancy } from '../../core/lifecycle/occupancy.ts';
import type { Location, Scope } from '../../core/lifecycle/place.ts';
import { OWNER_ACCOUNT } from '../../core/lifecycle/roles.ts';
import { ledgerOf } from '../../core/plan/ledger.ts';
import { isBlock, KNOWN_LATER } from '../../core/plan/plan.ts';
import { asSet, groupedBy, listed } from '../../core/values.ts';
import type { Gateway } from '../../aws/gateway.ts';
import type { Gateways } from '../../aws/gateways.ts';
import { Refusal } from '../../plugin/problems.ts';
import { claimantFrom, convergedState, NO_STATE } from '../claimants.ts';
import type { Declared } from '../declared.ts';
import { finding } from '../findings.ts';
import { Resolver, standInOf, type Knowledge } from '../knowledge.ts';
import { sideOf, type Pair } from '../pairs.ts';
import { locate } from '../placing.ts';
import type { ClusterReader } from './cluster.ts';
import { clusterIdOf, Listing } from './listing.ts';
import { KindReader } from './reader.ts';

/** The ways to one cluster and to its accounts. */
export interface Access {
  own: Scope;
  /** By account: the role to read it with, in place of the controller's. */
  roles: Readonly<Record<string, string>>;
  gateways: Gateways;
  cluster: ClusterReader;
}

/** Where a pair's resource is, or would be. */
export interface Site {
  pair: Pair;
  location: Location;
  aws: Gateway;
  listing: Listing;
}

/** Lists what AWS has where each pair is, and fills in what `knowledge` says of the cluster. Unreachable pairs get no site. */
export async function survey(pairs: readonly Pair[], knowledge: Knowledge, access: Access): Promise<Site[]> {
  await Promise.all([readStates(pairs, knowledge, access), readTenancy(pairs, knowledge, access)]);
  const reachable = pairs.flatMap((pair) => reach(pair, knowledge, access) ?? []);
  const byListing = groupedBy(reachable, ({ pair, aws }) => JSON.stringify([pair.kind.name, aws.scope]));
  const sites = (await Promise.all(Array.from(byListing.values(), list))).flat();
  knowledge.clusterId ??= inferClusterId(sites, knowledge);
  const id = knowledge.clusterId ?? KNOWN_LATER;
  knowledge.policy = {
    ...knowledge.policy,
    cluster: { id, holder: knowledge.tenancy.flags.holderId ?? inferHolder(sites, id) },
  };
  for (const site of sites) inferState(site, knowledge);
  return sites;
}

async function readStates(pairs: readonly Pair[], knowledge: Knowledge, access: Access): Promise<void> {
  const groups = groupedBy(
    [...sideOf(pairs, 'base'), ...sideOf(pairs, 'head')],
    ({ name }) => `${name.kind} ${name.namespace}`,
  );
  const read = async (same: Declared[]): Promise<void> => {
    const [{ kind, name }] = same as [Declared];
    const objects = await access.cluster.objects({ group: groupOf(kind), plural: kind.plural }, name.namespace);
    if (!objects) return;
    for (const object of objects.values()) {
      knowledge.others.push(claimantOf(kind, object));
      if (object.status?.ackord?.usedRole) knowledge.tenancy.usedRoles.add(name.namespace);
    }
    for (const declared of same) {
      const object = objects.get(declared.name.name);
      const { id, persisted } = object ? claimantOf(kind, object) : NO_STATE;
      const metadata = id ? object?.status?.ackResourceMetadata : undefined;
      const recorded = metadata && { account: metadata.ownerAccountID, region: metadata.region };
      knowledge.states.set(declared.key, { id, persisted, recorded });
    }
  };
  await Promise.all(Array.from(groups.values(), read));
}

async function readTenancy(pairs: readonly Pair[], { tenancy }: Knowledge, { cluster }: Access): Promise<void> {
  const declared = [...sideOf(pairs, 'base'), ...sideOf(pairs, 'head')];
  const unseen = asSet(declared.filter(({ namespace }) => !namespace).map(({ name }) => name.namespace));
  const namespaces = (await Promise.all(unseen.map((name) => cluster.namespace(name)))).flatMap(
    (one) => one?.metadata ?? [],
  );
  tenancy.namespaces = new Map(namespaces.map((metadata) => [metadata.name, metadata]));
  const { IAMRoleSelector, TeamLevelCARM } = tenancy.flags.featureGates;
  const asksForRole =
    declared.some(({ account }) => account) || namespaces.some((one) => one.annotations?.[OWNER_ACCOUNT]);
  if (asksForRole || IAMRoleSelector || TeamLevelCARM) tenancy.grants = await cluster.grants(tenancy.flags);
}

function reach(pair: Pair, knowledge: Knowledge, { own, roles, gateways }: Access): Omit<Site, 'listing'> | undefined {
  const { base, latest } = pair;
  const placed = locate(latest, base, knowledge.states.get((base ?? latest).key) ?? NO_STATE, knowledge.tenancy);
  if (isBlock(placed)) return undefined;
  const { location } = placed;
  const { account, region } = location;
  const roleArn = roles[account] ?? (account === own.account ? own.roleArn : placed.roleArn);
  if (roleArn || account === own.account)
    return { pair, location, aws: gateways({ ...own, account, region, roleArn }) };
  knowledge.findings.push(
    finding('assumed', pair, `is in account ${account}, for which no role is known, and is assumed to match the base.`),
  );
  return undefined;
}

/** Some listings have no tags, so a resource that has the name of one of these pairs is read in full. */
async function list(same: Omit<Site, 'listing'>[]): Promise<Site[]> {
  const [
    {
      pair: { kind },
      aws,
    },
  ] = same as [Site];
  const reader = new KindReader(kind, aws);
  const resolver = new Resolver([], new Map());
  const names = new Occupancy<TaggedSpec>();
  for (const side of ['base', 'head'] as const)
    for (const { pair } of same) {
      const spec = resolver.resolve(pair, side);
      if (spec) names.add(kind, spec, spec);
    }
  const withTags = async (live: Live): Promise<Live> => {
    const spec = live.tags[OWNER_TAG] ? undefined : names.inTheWayOf(kind, live.spec);
    return (spec && (await reader.complete(live, { spec, ledger: ledgerOf(kind, spec), depth: 'sweep' }))) ?? live;
  };
  const listing = new Listing(kind, await Promise.all((await reader.list()).map(withTags)));
  return same.map((site) => ({ ...site, listing }));
}

function inferClusterId(sites: Site[], { states }: Knowledge): string | undefined {
  const stored = sites.map(({ pair, listing }) =>
    clusterIdOf(listing.withId(states.get((pair.base ?? pair.latest).key)?.id ?? '')),
  );
  const named = sites.flatMap(({ pair: { base, latest }, listing }) =>
    [latest.name, base?.name, formerName(claimantFrom(latest, NO_STATE))].flatMap((name) =>
      name ? listing.named(name) : [],
    ),
  );
  const ids = asSet(named.flatMap((live) => clusterIdOf(live) ?? []));
  const id = stored.find(Boolean) ?? (ids.length < 2 ? ids[0] : undefined);
  if (id || ids.length === 0) return id;
  throw new Refusal(`the owner tags name more than one cluster: ${listed(ids)}`, {
    fix: 'choose one with --cluster-id',
  });
}

/** Without --holder-id, the cluster is taken to be the one that holds most of what bears its name. */
function inferHolder(sites: Site[], clusterId: string): string {
  const ours = [...new Set(sites.map(({ listing }) => listing))].flatMap(({ all }) =>
    all.filter((live) => clusterIdOf(live) === clusterId),
  );
  const byHolder = groupedBy(
    ours.flatMap(({ tags }) => tags[HOLDER_TAG] ?? []),
    String,
  );
  return [...byHolder.values()].sort((a, b) => b.length - a.length)[0]?.[0] ?? KNOWN_LATER;
}

/** Where the cluster gives no id, the base's object is taken to have what bears its tag, or to have lost its resource. */
function inferState({ pair, listing }: Site, { states, policy }: Knowledge): void {
  const { base } = pair;
  const known = base && states.get(base.key);
  if (!base || known?.id) return;
  const [own, twin] = listing.taggedFor(ownerOf(policy.cluster.id, base.name));
  const lost = known || own ? undefined : (namedId(claimantFrom(base, NO_STATE)) ?? standInOf(pair));
  const id = own && !twin ? own.id : lost;
  if (id) states.set(base.key, convergedState(base, id));
}
