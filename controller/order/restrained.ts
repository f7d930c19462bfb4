import { displayName } from '../../core/identity.ts';
import type { GroupSpec } from '../../core/ec2/security-group/schema.ts';
import type { Live, TaggedSpec } from '../../core/kind.ts';
import { behind } from '../../core/lifecycle/plan-of.ts';
import { attachingOf } from '../../core/order/attachments.ts';
import { isFallback, type Restraint } from '../../core/order/claims.ts';
import { consentOf, type Consent } from '../../core/order/consent.ts';
import type { Group } from '../../core/order/group-traffic.ts';
import { withoutUnneeded } from '../../core/order/groups.ts';
import type { Peer } from '../../core/order/peers.ts';
import { divertsOnCreation } from '../../core/order/routes.ts';
import { isOrdered, outcomeOf, relatedKinds, restrain } from '../../core/order/restrain.ts';
import type { Block, Plan } from '../../core/plan/plan.ts';
import { AwsUsage } from '../../aws/usage.ts';
import { isCreateRecent } from '../engine/intent.ts';
import { isDeleting } from '../engine/objects.ts';
import { isDrift, type PlacedPass } from '../engine/pass.ts';
import { assertStillWanted } from '../engine/perform.ts';
import { readingOf } from '../engine/spec-reading.ts';
import { awaitWatches } from '../shards/other-shards.ts';
import { ClusterPeers } from './cluster-peers.ts';
import { awaitingCommit } from './commits.ts';
import { readPeer } from './read-peer.ts';

/** How long edits must pause before a removal is judged. A longer retry base must not slow revocations. */
const QUIET_MS = 1000;
/** In pauses: the longest that a removal waits for one. */
const LONGEST_WAIT_FOR_QUIET = 3;

/** The plan for as much of the spec as the rest of the commit allows now. `planTo` plans the calls to a spec. */
export async function planInOrder(
  pass: PlacedPass,
  desired: TaggedSpec,
  live: Live,
  planTo: (spec: TaggedSpec) => Promise<Plan>,
): Promise<Plan> {
  const { kind, context, runtime } = pass;
  if (live.phase !== 'ready' || relatedKinds(kind.name).length === 0) return planTo(desired);
  const self = selfOf(pass, live, outcomeOf(kind, desired, live, context));
  // Nothing depends yet on a resource that has just been made, but what it lists is in use already.
  const isNew = isJustMade(pass);
  if ((isNew && !attachingOf(kind.name)) || !isOrdered(self, new ClusterPeers(runtime, self))) return planTo(desired);
  const early = isDrift(pass) ? undefined : await awaitCommit(pass, isNew);
  return early ? behind(early, await planTo(desired)) : planRestrained(pass, { self, live, desired }, planTo);
}

async function planRestrained(
  pass: PlacedPass,
  { self, live, desired }: { self: Peer; live: Live; desired: TaggedSpec },
  planTo: (spec: TaggedSpec) => Promise<Plan>,
): Promise<Plan> {
  const { spec, blocks, unsettled } = await restraintOf(pass, self, { live });
  // AWS may have refused an addition only because of what was kept.
  if (blocks.length === 0 && !unsettled && wasKeeping(pass)) pass.transient.refusals.clear();
  const isWhole = unsettled !== undefined || spec === self.wanted;
  const plan = behind(unsettled, await planTo(isWhole ? desired : (spec as TaggedSpec)));
  const shed = isStuck(plan) ? await shedding(pass, self, live, { spec, unsettled }) : undefined;
  const { steps } = shed ? await planTo(shed) : plan;
  return { ...plan, steps, blocks: unsettled ? plan.blocks : [...blocks, ...plan.blocks] };
}

function isStuck({ steps, held, blocks }: Plan): boolean {
  // Consent names a plan, which must stay as the preview showed it.
  return steps.length === 0 && held.length > 0 && !blocks.some(({ reason }) => reason === 'DisruptionNotAllowed');
}

/** The spec by which an object whose plan is stuck still gets rid of what nothing can take over. */
async function shedding(
  pass: PlacedPass,
  self: Peer,
  live: Live,
  { spec, unsettled }: Omit<Judgement, 'blocks'>,
): Promise<TaggedSpec | undefined> {
  // A peer that is unsettled counts as having nothing in force, which can only keep more of a group's CIDRs.
  if (pass.kind.name === 'SecurityGroup')
    return withoutUnneeded(self as Group, spec as GroupSpec, new ClusterPeers(pass.runtime, self));
  if (pass.kind.name !== 'RouteTable' || unsettled) return undefined;
  const second = await restraintOf(pass, self, { live, isStuckTable: true });
  return second.unsettled ? undefined : second.spec;
}

/** What holds back a create that would take traffic from where it goes now. */
export async function holdOnCreation(pass: PlacedPass, wanted: TaggedSpec): Promise<Block | undefined> {
  const { name } = pass;
  const self = { name, id: `<${displayName(name)}>`, live: undefined, wanted, isPending: true };
  if (!divertsOnCreation(self) || isDrift(pass)) return undefined;
  const early = await awaitCommit(pass, false);
  if (early) return early;
  const { blocks, unsettled } = await restraintOf(pass, self, {});
  return unsettled ?? blocks[0];
}

function isJustMade(pass: PlacedPass): boolean {
  return pass.found.metadata.generation === 1 && !pass.persisted.adopted && !isDrift(pass) && isCreateRecent(pass);
}

function wasKeeping({ found }: PlacedPass): boolean {
  return found.status?.conditions?.some(({ reason }) => reason === 'AwaitingTakeover') ?? false;
}

/** What holds back a deletion for the sake of traffic that AWS would not stop it for. */
export async function holdsOnDeletion(pass: PlacedPass, live: Live): Promise<Block[]> {
  if (!attachingOf(pass.kind.name) && pass.kind.name !== 'VPCEndpoint') return [];
  const self = selfOf(pass, live, undefined);
  if (!isOrdered(self, new ClusterPeers(pass.runtime, self))) return [];
  await awaitQuiet(pass);
  const lag = await awaitWatches(pass, relatedKinds(pass.kind.name));
  if (lag) return [lag];
  const { blocks, unsettled } = await restraintOf(pass, self, { live });
  return unsettled ? [unsettled] : blocks;
}

function selfOf({ kind, name, found }: PlacedPass, live: Live, wanted: TaggedSpec | undefined): Peer {
  const id = (kind.service === 'wafv2' && live.arn) || live.id;
  return { name, id, live: live.spec, wanted, isPending: true, createdAt: found.metadata.creationTimestamp };
}

function consentIn(pass: PlacedPass): Consent {
  return consentOf(pass.directives.allowedDisruption, readingOf(pass.kind, pass.found).spec, isDeleting(pass.found));
}

/** Set while an object that could take traffic over from this one, or give it some, has yet to arrive. */
async function awaitCommit(pass: PlacedPass, isNew: boolean): Promise<Block | undefined> {
  const { runtime, kind } = pass;
  await runtime.commits.catchUp(pass, true);
  pass.orderedBy = runtime.commits.versionFor(pass.found);
  if (!runtime.commits.knows(pass) && !isNew) await awaitQuiet(pass);
  const lag = await awaitWatches(pass, relatedKinds(kind.name));
  if (lag) return lag;
  const missing = await runtime.commits.missing(pass, relatedKinds(kind.name));
  const consent = consentIn(pass);
  if (!missing || consent.isGiven('gap')) return undefined;
  const block = awaitingCommit(missing);
  return { ...block, message: `${block.message} Going ahead now may interrupt traffic. ${consent.howToGive('gap')}` };
}

/** With no list of members, as under kubectl, a pause in the edits is the only sign that all of them have arrived. */
export async function awaitQuiet(pass: PlacedPass): Promise<void> {
  const { runtime } = pass;
  const { clock, settings, signal } = runtime;
  const quiet = Math.min(QUIET_MS, settings.retryBaseMs);
  const latest = clock.now() + LONGEST_WAIT_FOR_QUIET * quiet;
  const left = (): number => Math.min(runtime.lastEditAt + quiet, latest) - clock.now();
  while (left() > 0 && !signal.aborted) {
    await clock.sleep(left(), signal);
    assertStillWanted(pass);
  }
}

interface Judgement extends Restraint {
  /** Set when a read cannot tell yet what a peer has in force. The restraint is then not to be relied on. */
  unsettled?: Block;
}

async function restraintOf(
  pass: PlacedPass,
  self: Peer,
  { live, isStuckTable }: { live?: Live; isStuckTable?: boolean },
): Promise<Judgement> {
  const { runtime, persisted } = pass;
  const peers = new ClusterPeers(runtime, self);
  const usage = new AwsUsage(pass.aws);
  const circumstances = {
    usage,
    consent: consentIn(pass),
    isDrift: isDrift(pass) && self.wanted !== undefined,
    isNewlyAdopted: persisted.adopted === true && persisted.syncedGeneration === undefined,
    isFallback: isFallback(live),
    isStuckTable,
  };
  for (;;) {
    const restraint = restrain(self, peers, circumstances);
    const hasLearned = (
      await Promise.all([peers.readAsked((object) => readPeer(runtime, object)), usage.readAsked()])
    ).includes(true);
    if (hasLearned) continue;
    const [unsettled] = peers.unsettled;
    if (!unsettled) return restraint;
    const message = `Waiting for AWS to show the last change to ${displayName(unsettled)}; see its conditions. Going ahead now may interrupt traffic. ${circumstances.consent.howToGive('gap')}`;
    return { ...restraint, unsettled: { reason: 'AwaitingConsistency', message, waitsFor: [unsettled] } };
  }
}
