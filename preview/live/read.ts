import { managedPrefixList } from '../../core/ec2/prefix-list/kind.ts';
import { securityGroup } from '../../core/ec2/security-group/kind.ts';
import { OWNER_TAG } from '../../core/identity.ts';
import { groupOf, type Live, type TaggedSpec } from '../../core/kind.ts';
import { claimantOf } from '../../core/lifecycle/claimant.ts';
import type { Found } from '../../core/lifecycle/find.ts';
import { ownerNamedBy } from '../../core/lifecycle/ownership.ts';
import { planContext, type Facts } from '../../core/plan/context.ts';
import { assumeLive, withDefaults } from '../../core/plan/planner.ts';
import { sameValue } from '../../core/values.ts';
import { loadBalancersIn } from '../explain/load-balancers.ts';
import { finding, generalFinding } from '../findings.ts';
import { assumptionsOf, ledgerBefore, Resolver, type Knowledge, type Observation } from '../knowledge.ts';
import type { PreviewOptions } from '../options.ts';
import type { Pair, Sides } from '../pairs.ts';
import type { Finding } from '../report.ts';
import { KindReader, ruleFacts } from './reader.ts';
import { survey, type Access, type Site } from './survey.ts';
import { findAll, resourceOf } from './values.ts';

interface Reading {
  knowledge: Knowledge;
  resolver: Resolver;
  /** A prefix list changes, and with it the cost of groups that do not. */
  listsChange: boolean;
}

/** Reads from AWS and the cluster what an offline preview assumes. */
export async function readLive(
  sides: Sides,
  pairs: readonly Pair[],
  options: PreviewOptions,
  access: Access,
): Promise<Knowledge> {
  const knowledge: Knowledge = { ...assumptionsOf(pairs, options), mode: 'live' };
  knowledge.tenancy.own = { ...access.own, roleArn: undefined };
  const resolver = new Resolver(pairs, knowledge.values);
  const found = await findAll(await survey(pairs, knowledge, access), { pairs, knowledge, resolver, access });
  const listsChange = pairs.some(
    ({ kind, base, head }) => kind.name === managedPrefixList.name && !sameValue(base?.spec, head?.spec),
  );
  const reading = { knowledge, resolver, listsChange };
  const [observed, balancerFacts] = await Promise.all([
    Promise.all(Array.from(found, async ([site, one]) => [site.pair, await observe(site, one, reading)] as const)),
    loadBalancerFacts(sides, access, listsChange),
  ]);
  const allFacts = [balancerFacts, ...observed.map(([, { facts = {} }]) => facts)];
  const prefixLists = Object.fromEntries(allFacts.flatMap((facts) => Object.entries(facts.prefixLists ?? {})));
  const unsure = await Promise.all(observed.map(([pair, { found }]) => lookUpOwner(pair, found, knowledge, access)));
  return {
    ...knowledge,
    observations: new Map(observed),
    facts: { ruleQuota: balancerFacts.ruleQuota, prefixLists },
    findings: [...access.cluster.findings, ...knowledge.findings, ...unsure.flat(), ...caveats(observed, allFacts)],
  };
}

async function observe(
  { pair, aws, location }: Site,
  found: Found,
  { knowledge, resolver, listsChange }: Reading,
): Promise<Observation> {
  const { kind, base, head } = pair;
  const reader = new KindReader(kind, aws);
  const [before, wanted] = [resolver.resolve(pair, 'base'), resolver.resolve(pair, 'head')];
  const differs = JSON.stringify([before, base?.directives]) !== JSON.stringify([wanted, head?.directives]);
  const own = resourceOf(found);
  const ledger = ledgerBefore(pair, before, knowledge);
  const read = async (spec: TaggedSpec | undefined, depth: 'sweep' | 'full'): Promise<Live | undefined> =>
    own && reader.complete(own, { ledger, spec: spec && withDefaults(kind, spec, planContext({ ledger })), depth });
  const [baseline, fresh] = await Promise.all([
    base && read(before, 'sweep'),
    differs ? read(wanted, 'full') : undefined,
  ]);
  const live = differs ? fresh : baseline;
  const needsFacts = differs || (listsChange && kind.name === securityGroup.name);
  const facts = wanted && needsFacts ? await factsFor(reader, wanted, live) : {};
  const dependents = live && !head ? await reader.dependents(live) : undefined;
  const usage = await reader.usage(live, wanted);
  return { found: withWhole(found, live), location, live, baseline, dependents, facts, usage };
}

/** Puts the full read in the place of the listed one. */
function withWhole(found: Found, live: Live | undefined): Found {
  if (!('live' in found) || found.type === 'rival') return found;
  return live ? { ...found, live } : { type: 'absent', lostId: found.live.id };
}

/** As in the controller, facts are asked for before a create, and again for the calls that follow it. */
async function factsFor(reader: KindReader, wanted: TaggedSpec, live: Live | undefined): Promise<Facts> {
  if (live) return reader.facts(wanted, live);
  const [forCreate, forRest] = await Promise.all([
    reader.facts(wanted, undefined),
    reader.facts(wanted, assumeLive(wanted, '', planContext())),
  ]);
  return { ...forCreate, ...forRest };
}

async function loadBalancerFacts(sides: Sides, { own, gateways }: Access, listsChange: boolean): Promise<Facts> {
  const [before, after] = [loadBalancersIn(sides.base), loadBalancersIn(sides.head)];
  if (after.length === 0 || (sameValue(before, after) && !listsChange)) return {};
  const ids = [...before, ...after].flatMap(({ members }) => members.flatMap(({ prefixLists }) => prefixLists));
  return ruleFacts(gateways(own), ids);
}

/** Whether a resource may be taken depends on whether the object that its tag names still exists. */
async function lookUpOwner(pair: Pair, found: Found, knowledge: Knowledge, { cluster }: Access): Promise<Finding[]> {
  const { kind, base } = pair;
  const owner = !base && 'live' in found && found.type !== 'own' ? ownerNamedBy(found.live) : undefined;
  if (!owner || !('live' in found)) return [];
  const objects = await cluster.objects({ group: groupOf(kind), plural: kind.plural }, owner.namespace);
  const object = objects?.get(owner.name);
  if (object) knowledge.others.push(claimantOf(kind, object));
  if (objects || found.type !== 'adoptable' || pair.latest.directives.readOnly || !pair.latest.spec) return [];
  const doubt = `cannot adopt ${found.live.id} if its owner, ${found.live.tags[OWNER_TAG]}, still exists. A kubeconfig would tell.`;
  return [finding('wave-stalls', pair, doubt, 'warning')];
}

function caveats(observed: (readonly [Pair, Observation])[], facts: Facts[]): Finding[] {
  const expected = observed.filter(([{ base }]) => base);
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
