import { ANNOTATION } from '../../core/directives.ts';
import type { Live } from '../../core/kind.ts';
import type { Decision, Keeping } from '../../core/lifecycle/decide.ts';
import { isBlock, type Block } from '../../core/plan/plan.ts';
import { phaseBlocks } from '../../core/plan/planner.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { AwsError } from '../../aws/errors.ts';
import { backoff } from '../../aws/clock.ts';
import { KubeError } from '../../kube/api.ts';
import { catchUpOnReleases, watchForRivals } from '../shards/other-shards.ts';
import { assess, assessUnread } from './assess.ts';
import { converge, STILL_CHANGING } from './converge.ts';
import { create } from './create.ts';
import { blockFor } from './failures.ts';
import { readById } from './locate.ts';
import { addFinalizer, writeStatus } from './object-writes.ts';
import { conditionOf, idOf, isDeleting, SYNCED } from './objects.ts';
import { blocked, remember, Superseded, type Outcome, type Pass, type PlacedPass } from './pass.ts';
import { remove } from './remove.ts';
import { statusFor, statusWithId } from './status.ts';

/** In retry bases. */
const LONGEST_WAIT = 15;

/** Runs one pass to its end, and returns how soon the next is due. With none, a change or the sweep brings it. */
export async function reconcile(pass: Pass): Promise<number | undefined> {
  const { clock, settings, signal } = pass.runtime;
  const later = (): number =>
    backoff(clock, pass.transient.waits++, settings.retryBaseMs / 2, LONGEST_WAIT * settings.retryBaseMs);
  try {
    const outcome = await (isDeleting(pass.object) ? remove(pass) : apply(pass)).catch((error: unknown) =>
      explain(pass, error),
    );
    if (outcome.type === 'released') return undefined;
    const block = outcome.type === 'blocked' ? outcome.block : undefined;
    await settle(pass, block);
    if (block && SEVERITY_OF[block.reason] === 'waiting') return later();
    pass.transient.waits = 0;
    return undefined;
  } catch (error) {
    if (!(error instanceof Superseded) && !signal.aborted) pass.log.warn({ error: String(error) }, 'pass failed');
    return later();
  }
}

async function apply(unplaced: Pass): Promise<Outcome> {
  const pass = await assessUnread(unplaced);
  if ('action' in pass) return blocked(blockOf(pass));
  if (!pass.readOnly) await addFinalizer(pass);
  const assessed = await assess(pass);
  const decision = assessed.action === 'create' ? await create(pass, assessed) : assessed;
  if (!('live' in decision) || decision.action === 'delete') return blocked(blockOf(decision));

  const live = await take(pass, decision);
  if (isBlock(live)) return blocked(live);
  adviseOnAdoption(pass, live);
  if (pass.desired && !pass.readOnly) return converge(pass, pass.desired, { ...decision, live });
  const [unready] = phaseBlocks(live);
  return unready ? blocked(unready) : { type: 'synced' };
}

function blockOf(decision: Decision): Block {
  return decision.action === 'blocked' ? decision.block : STILL_CHANGING;
}

/** Stores the id of a resource that was found, before any call is made on it. */
async function take(pass: PlacedPass, { action, live, persisted }: Keeping): Promise<Live | Block> {
  const { beingTaken, events } = pass.runtime;
  const isNew = live.id !== idOf(pass.kind, pass.object);
  // Two objects that reach for one resource at once would each find it free, so the second waits to see the first's claim.
  const claims = isNew && !pass.readOnly;
  if (claims && beingTaken.has(live.id))
    return { reason: 'ConcurrentChange', message: `Another object is asking for ${live.id} too.` };
  const hasRival = watchForRivals(pass, live);
  remember(pass, persisted);
  pass.live = live;
  if (!isNew) {
    // The pass that stored the id may have failed before it could look.
    if (pass.persisted.adopted && (await hasRival())) throw new Superseded('another object has the id too');
    return live;
  }
  pass.persisted.missingSince = undefined;
  await (claims ? claim(pass, live, hasRival) : writeStatus(pass, statusWithId(pass, live.id, live.arn)));
  const { reason, verb } =
    persisted.adopted && action !== 'move'
      ? { reason: 'Adopted', verb: pass.readOnly ? 'Reading' : 'Adopted' }
      : { reason: 'Found', verb: 'Found its own' };
  events.record(pass.object, { type: 'Normal', reason, message: `${verb} ${live.id}.` });
  // What a read covers depends on the ledger, which has only now come with the resource.
  return persisted.ledger ? ((await readById(pass, live.id)) ?? STILL_CHANGING) : live;
}

async function claim(pass: PlacedPass, { id, arn }: Live, hasRival: () => Promise<boolean>): Promise<void> {
  const { beingTaken, releases } = pass.runtime;
  const unclaimed = pass.object.status ?? {};
  beingTaken.add(id);
  try {
    await catchUpOnReleases(pass);
    await releases?.cancel(id);
    await writeStatus(pass, statusWithId(pass, id, arn));
    if (!(await hasRival())) return;
    await writeStatus(pass, unclaimed);
    throw new Superseded('an object of another shard has asked for the resource too');
  } finally {
    beingTaken.delete(id);
  }
}

export function adviseOnAdoption({ directives, kind, advisories }: Pass, live: Live): void {
  const named = directives.adoptionFields?.[kind.idField];
  if (directives.adoptionPolicy !== 'adopt' || !named || named === live.id) return;
  const message = `${ANNOTATION.adoptionFields} names ${named}, but the object already has ${live.id}, and keeps it.`;
  advisories.push({ reason: 'AdoptionIgnored', message });
}

function explain(pass: Pass, error: unknown): Outcome {
  if (error instanceof Superseded || pass.runtime.signal.aborted) throw error;
  if (error instanceof AwsError) return blocked(blockFor(error));
  if (!(error instanceof KubeError)) pass.log.error({ err: error }, 'unexpected error');
  const message = `${error instanceof KubeError ? 'Kubernetes refused a call' : 'The controller failed'}: ${(error as Error).message}`;
  return blocked({ reason: 'InternalError', message: `${message}. It will try again; see its log.` });
}

/** The one place where a pass's result is written, with an Event when that is news. */
async function settle(pass: Pass, block: Block | undefined): Promise<void> {
  const { transient, found } = pass;
  const status = statusFor(pass, block);
  const before = conditionOf(found, SYNCED);
  const { reason = '', message = 'AWS matches the spec.' } = conditionOf({ ...found, status }, SYNCED) ?? {};
  transient.owesEvent ||= reason !== before?.reason || (block !== undefined && message !== before.message);
  await writeStatus(pass, status);
  transient.unsavedHistory = undefined;
  if (!transient.owesEvent) return;
  transient.owesEvent = false;
  const isTrouble =
    conditionOf(pass.object, 'Stalled') !== undefined ||
    ['Throttled', 'AwsUnavailable', 'InternalError'].includes(reason);
  pass.runtime.events.record(pass.object, { type: isTrouble ? 'Warning' : 'Normal', reason, message });
  pass.log[isTrouble ? 'warn' : 'info']({ reason, message }, block ? 'not synced' : 'synced');
}
