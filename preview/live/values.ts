import { ownerOf } from '../../core/identity.ts';
import { API_VERSION, type Kind, type Live } from '../../core/kind.ts';
import { findKind } from '../../core/kinds.ts';
import type { Claimant } from '../../core/lifecycle/claimant.ts';
import type { Found } from '../../core/lifecycle/find.ts';
import { standInFor, type ObjectReference } from '../../core/references.ts';
import { fromAws } from '../../core/schema/from-aws.ts';
import { valueAt } from '../../core/values.ts';
import { findAmong } from '../candidates.ts';
import { claimantsAfter, clusterOf } from '../claimants.ts';
import { finding } from '../findings.ts';
import { idKeyOf, type Knowledge, type Resolver } from '../knowledge.ts';
import { sideOf, type Pair } from '../pairs.ts';
import { KindReader } from './reader.ts';
import type { Access, Site } from './survey.ts';

interface Search {
  pairs: readonly Pair[];
  knowledge: Knowledge;
  resolver: Resolver;
  access: Access;
}

/** Finds each site's resource, and with it the values of references. A site whose base cannot be resolved is left out. */
export async function findAll(sites: Site[], search: Search): Promise<Map<Site, Found>> {
  const { pairs, knowledge, resolver } = search;
  const { policy, others, states, values } = knowledge;
  const cluster = clusterOf(policy, [
    ...others,
    ...claimantsAfter(sideOf(pairs, 'base'), sideOf(pairs, 'head'), states),
  ]);
  const uses = usesIn(sites, resolver);
  await Promise.all(uses.filter(({ target }) => !target).map((use) => lookUp(use, search)));

  const found = new Map<Site, Found>();
  const lives = new Map<Pair | undefined, Live>();
  // What is adopted by its name or range can be found only once the references in its spec have values.
  for (let known = -1; known < lives.size;) {
    known = lives.size;
    for (const site of sites.filter(({ pair }) => !lives.has(pair))) {
      const { pair, listing } = site;
      const one = findAmong(
        listing,
        cluster.get(pair.latest.name) as Claimant,
        resolver.resolve(pair, 'head'),
        cluster,
      );
      found.set(site, one);
      const live = resourceOf(one);
      if (live) lives.set(pair, live);
    }
    for (const [pair, { id }] of lives) values.set(idKeyOf(pair as Pair), id);
    for (const { key, target, reference } of uses) {
      const live = lives.get(target);
      const value = target && live && valueIn(target.kind, live, reference);
      if (value) values.set(key, value);
    }
  }
  return withoutUnresolved(found, search);
}

export function resourceOf(found: Found): Live | undefined {
  if (found.type === 'occupied') return found.own;
  return 'live' in found && found.type !== 'rival' ? found.live : undefined;
}

interface Use {
  key: string;
  reference: ObjectReference;
  target?: Pair;
  site: Site;
}

function usesIn(sites: Site[], resolver: Resolver): Use[] {
  const uses = new Map<string, Use>();
  for (const site of sites)
    for (const side of ['base', 'head'] as const)
      for (const reference of site.pair[side]?.references ?? []) {
        const key = resolver.keyOf(reference, side);
        uses.set(key, { key, reference, target: resolver.targetOf(reference, side), site });
      }
  return [...uses.values()];
}

/** The value of a reference to an object that neither side declares. */
async function lookUp(
  { key, reference, site }: Use,
  { knowledge: { clusterId, values }, access }: Search,
): Promise<void> {
  const { target, namespace, name } = reference;
  const kind = findKind(`${target.group}/${API_VERSION}`, target.kind);
  let value = valueAt((await access.cluster.objects(target, namespace))?.get(name), target.field) as string | undefined;
  if (!value && kind && clusterId) {
    const [live] = await new KindReader(kind, site.aws).search(
      ownerOf(clusterId, { kind: target.kind, namespace, name }),
    );
    value = live && valueIn(kind, live, reference);
  }
  if (value) values.set(key, value);
}

function valueIn(kind: Kind, live: Live, { target }: ObjectReference): string | undefined {
  const status = {
    ...(fromAws(kind.status, live.raw) as object),
    [kind.idField]: live.id,
    ackResourceMetadata: { arn: live.arn },
  };
  return valueAt({ status, spec: live.spec }, target.field) as string | undefined;
}

/** A stand-in for something that exists would differ from AWS's value, and pass for drift. */
function withoutUnresolved(found: Map<Site, Found>, { knowledge, resolver }: Search): Map<Site, Found> {
  const surveyed = new Set<Pair | undefined>(Array.from(found.keys(), ({ pair }) => pair));
  const isUnknown = (reference: ObjectReference): boolean =>
    !knowledge.values.has(resolver.keyOf(reference, 'base')) && !surveyed.has(resolver.targetOf(reference, 'base'));
  for (const site of found.keys()) {
    const unknown = site.pair.base?.references.find(isUnknown);
    if (!unknown) continue;
    found.delete(site);
    const name = standInFor(unknown).slice(1, -1);
    knowledge.findings.push(
      finding('assumed', site.pair, `is assumed to match the base, because the value of ${name} was not found.`),
    );
  }
  return found;
}
