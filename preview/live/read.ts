import { collides } from '../../core/lifecycle/occupancy.ts';
import { AwsError, LiveReader } from './reader.ts';
import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import { OWNER_TAG, ownerOf } from '../../core/identity.ts';
import type { Live, TaggedSpec } from '../../core/kind.ts';
import { planContext, type Facts } from '../../core/plan/context.ts';
import { assumeLive } from '../../core/plan/planner.ts';
import { standInFor } from '../../core/references.ts';
import { asSet, compact, sameValue } from '../../core/values.ts';
import { Refusal } from '../../plugin/problems.ts';
import { loadBalancersIn } from '../explain/load-balancers.ts';
import { finding, generalFinding } from '../findings.ts';
import { idKeyOf, Resolver, valueKeyOf, type Knowledge, type Observation } from '../knowledge.ts';
import { intendedAction, type Pair, type Sides } from '../pairs.ts';
import type { PreviewOptions } from '../options.ts';
import type { AwsReading, Finding } from '../report.ts';
import { Finder, namesOf, readFor, valueIn, type Location } from './finder.ts';

interface Reading {
  reader: LiveReader;
  resolver: Resolver;
  /** A prefix list changes, and with it the cost of groups that do not. */
  listsChange: boolean;
}

/** Reads from AWS what an offline preview assumes. */
export async function readLive(
  sides: Sides,
  pairs: readonly Pair[],
  options: PreviewOptions,
): Promise<{ knowledge: Knowledge; aws: AwsReading }> {
  const region = options.awsRegion ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION);
  if (!region) throw new Refusal('--live needs a region', { fix: 'set AWS_REGION or pass --aws-region' });
  // The SDK's notice about Node's version is for those who build ackord.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const weights = Object.entries(options.prefixListWeight ?? {}).map(([id, { cost = 1 }]) => [id, cost] as const);
  try {
    const reader = await LiveReader.open(region, {
      ruleQuota: options.sgRuleQuota,
      prefixListWeights: Object.fromEntries(weights),
    });
    const finder = new Finder(reader, region, options.clusterId);
    const locations = await finder.locate(pairs);
    const knowledge = await gather({ sides, pairs, locations }, reader, finder, region);
    const regions = asSet([region, ...locations.map((location) => location.region)]);
    return {
      knowledge,
      aws: compact({ account: reader.account, regions, clusterId: finder.clusterId, calls: reader.calls }),
    };
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    const fix = error.failure === 'denied' ? 'use credentials that may read EC2 and WAFv2, or drop --live' : undefined;
    throw new Refusal(`cannot read AWS: ${error.operation}: ${error.code}: ${error.message}`, { fix });
  }
}

async function gather(
  { sides, pairs, locations }: { sides: Sides; pairs: readonly Pair[]; locations: Location[] },
  reader: LiveReader,
  finder: Finder,
  region: string,
): Promise<Knowledge> {
  const values = new Map<string, string>();
  const resolver = new Resolver(pairs, values);
  await findValues(locations, { values, resolver }, finder);
  const blind = new Map(
    locations.flatMap(({ pair }) =>
      unknownValueIn(pair, locations, { values, resolver }).map((name) => [pair, name] as const),
    ),
  );
  const listsChange = pairs.some(
    ({ kind, base, head }) => kind.name === managedPrefixList.name && !sameValue(base?.spec, head?.spec),
  );
  const seen = locations.filter(({ pair }) => !blind.has(pair));
  const [sighted, balancerFacts] = await Promise.all([
    Promise.all(
      seen.map(async (location) => [location.pair, await sight(location, { reader, resolver, listsChange })] as const),
    ),
    loadBalancerFacts(sides, reader, region, listsChange),
  ]);
  const allFacts = [balancerFacts, ...sighted.map(([, { facts = {} }]) => facts)];
  const prefixLists = Object.fromEntries(allFacts.flatMap((facts) => Object.entries(facts.prefixLists ?? {})));
  const findings = [
    ...finder.findings,
    ...Array.from(blind, ([pair, name]) =>
      finding('assumed', pair, `is assumed to match the base, because the value of ${name} was not found.`),
    ),
    ...sighted.flatMap(([pair, { live }]) => foreignOwner(pair, live, finder.clusterId)),
    ...caveats(sighted, allFacts),
  ];
  const facts = { ruleQuota: balancerFacts.ruleQuota, prefixLists };
  return {
    mode: 'live',
    clusterId: finder.clusterId,
    defaultRegion: region,
    sightings: new Map(sighted),
    values,
    facts,
    findings,
  };
}

interface Values {
  values: Map<string, string>;
  resolver: Resolver;
}

async function findValues(locations: Location[], { values, resolver }: Values, finder: Finder): Promise<void> {
  const found = new Map(locations.map(({ pair, listed }) => [pair, listed]));
  for (const [pair, live] of found) if (live) values.set(idKeyOf(pair), live.id);
  const uses = locations.flatMap(({ pair: { base, head }, region }) =>
    [...(base?.references ?? []), ...(head?.references ?? [])].map(
      (reference) => [valueKeyOf(reference), { reference, region }] as const,
    ),
  );
  const lookUps = Array.from(new Map(uses), async ([key, { reference, region }]) => {
    const target = resolver.targetOf(reference);
    const live = target && found.get(target);
    const value = target
      ? live && valueIn(target.kind, live, reference.target)
      : await finder.valueOf(reference, region);
    if (value) values.set(key, value);
  });
  await Promise.all(lookUps);
}

/** A stand-in for something that exists would differ from AWS's value, and pass for drift. */
function unknownValueIn({ base }: Pair, locations: Location[], { values, resolver }: Values): string[] {
  const unknown = base?.references.find((reference) => {
    if (values.has(valueKeyOf(reference))) return false;
    const target = resolver.targetOf(reference);
    return !locations.some(({ pair }) => pair === target);
  });
  return unknown ? [standInFor(unknown).slice(1, -1)] : [];
}

async function sight(location: Location, { reader, resolver, listsChange }: Reading): Promise<Observation> {
  const { pair, region } = location;
  const { kind, base, head } = pair;
  const [before, wanted] = [resolver.resolve(base), resolver.resolve(head)];
  const differs = JSON.stringify([before, base?.directives]) !== JSON.stringify([wanted, head?.directives]);
  const { own, rival } = claim(location, wanted);
  const read = async (spec: TaggedSpec | undefined, depth: 'sweep' | 'full'): Promise<Live | undefined> =>
    own && reader.complete(kind, region, own, { ...readFor(kind, spec, before), depth });
  const [baseline, fresh] = await Promise.all([
    base && read(before, 'sweep'),
    differs ? read(wanted, 'full') : undefined,
  ]);
  const live = differs ? fresh : baseline;

  const needsFacts = differs || (listsChange && kind.name === securityGroup.name);
  const facts = wanted && needsFacts ? await factsFor(location, wanted, live, reader) : {};
  const dependents =
    live && intendedAction(pair) === 'delete' ? await reader.dependents(kind, region, live) : undefined;
  return { live, baseline, dependents, rival, facts };
}

/** What has the name or range of an object without a resource is in its way, unless the object may take it. */
function claim(
  { pair: { kind, latest }, listed, neighbours }: Location,
  wanted: TaggedSpec | undefined,
): { own?: Live; rival?: Live } {
  if (listed || !wanted) return { own: listed };
  const rival = neighbours.all.find((other) => collides(kind, wanted, other));
  return latest.directives.adoptionPolicy || latest.directives.readOnly ? { own: rival } : { rival };
}

/** As in the controller, facts are asked for before a create, and again for the calls that follow it. */
async function factsFor(
  { pair, region }: Location,
  wanted: TaggedSpec,
  live: Live | undefined,
  reader: LiveReader,
): Promise<Facts> {
  const ask = (state: Live | undefined): Promise<Facts> => reader.facts(pair.kind, region, wanted, state);
  if (live) return ask(live);
  const [forCreate, forRest] = await Promise.all([ask(undefined), ask(assumeLive(wanted, '', planContext()))]);
  return { ...forCreate, ...forRest };
}

async function loadBalancerFacts(
  sides: Sides,
  reader: LiveReader,
  region: string,
  listsChange: boolean,
): Promise<Facts> {
  const [before, after] = [loadBalancersIn(sides.base), loadBalancersIn(sides.head)];
  if (after.length === 0 || (sameValue(before, after) && !listsChange)) return {};
  const ids = [...before, ...after].flatMap(({ members }) => members.flatMap(({ prefixLists }) => prefixLists));
  return reader.ruleFacts(region, ids);
}

function foreignOwner(pair: Pair, live: Live | undefined, clusterId: string | undefined): Finding[] {
  const owner = live?.tags[OWNER_TAG];
  if (!owner || intendedAction(pair) === 'observe' || pair.base) return [];
  if (clusterId && namesOf(pair).some((name) => ownerOf(clusterId, name) === owner)) return [];
  const refusal = `cannot adopt ${live.id} while its owner, ${owner}, exists or another cluster holds it.`;
  return [finding('wave-stalls', pair, refusal, 'warning')];
}

function caveats(sighted: (readonly [Pair, Observation])[], facts: Facts[]): Finding[] {
  const expected = sighted.filter(([{ base }]) => base);
  const findings: Finding[] = [];
  if (expected.length > 1 && expected.every(([, { live }]) => !live)) {
    const advice =
      'Check the account, the region and --cluster-id. Resources that have no owner tag need a kubeconfig.';
    findings.push(generalFinding('drift', `None of the ${expected.length} resources of the base was found. ${advice}`));
  }
  const assumed = facts.find(({ ruleQuota }) => ruleQuota?.assumed)?.ruleQuota;
  if (assumed) {
    const advice = 'Allow servicequotas:GetServiceQuota, or pass --sg-rule-quota.';
    findings.push(
      generalFinding('assumed', `The rule quota could not be looked up, and is taken as ${assumed.value}. ${advice}`),
    );
  }
  return findings;
}
