import { ANNOTATION } from '../../core/directives.ts';
import type { Live } from '../../core/kind.ts';
import { isBlock, type Block } from '../../core/plan/plan.ts';
import { phaseBlocks } from '../../core/plan/planner.ts';
import { SEVERITY_OF } from '../../core/reasons.ts';
import { AwsError } from '../../aws/errors.ts';
import { backoff } from '../../aws/clock.ts';
import { KubeError } from '../../kube/api.ts';
import { converge } from './converge.ts';
import { create, refusedCreate } from './create.ts';
import { blockFor } from './failures.ts';
import { locate, type Sighting } from './locate.ts';
import { addFinalizer, writeStatus } from './object-writes.ts';
import { conditionOf, idOf, isDeleting, SYNCED } from './objects.ts';
import { movedAway, refusedClaim } from './ownership.ts';
import { blocked, Superseded, type Outcome, type Pass, type PlacedPass } from './pass.ts';
import { misplacedBlock, pausedBlock, prepare } from './prepare.ts';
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
  const pass = pausedBlock(unplaced) ?? movedAway(unplaced) ?? (await prepare(unplaced));
  if (isBlock(pass)) return blocked(pass);
  if (!pass.readOnly) await addFinalizer(pass);
  const location = await locateOrCreate(pass);
  if (location.type !== 'found') return blocked(location.block);

  const { live, adopting } = location;
  const refusal = await inTurn(pass, live, () => claim(pass, live, adopting));
  if (refusal) return blocked(refusal);
  adviseOnAdoption(pass, live);
  if (pass.desired && !pass.readOnly) return converge(pass, pass.desired, live);
  const [unready] = phaseBlocks(live);
  return unready ? blocked(unready) : { type: 'synced' };
}

async function locateOrCreate(pass: PlacedPass): Promise<Sighting> {
  const location = await locate(pass);
  if (location.type !== 'absent') return location;
  const block = misplacedBlock(pass) ?? refusedCreate(pass, location);
  return block ? { type: 'blocked', block } : create(pass, pass.desired as object, location.lostId);
}

/** Two objects that reach for one resource at once would each find it free, so the second waits to see the first's claim. */
async function inTurn(pass: Pass, { id }: Live, work: () => Promise<Block | undefined>): Promise<Block | undefined> {
  const { beingTaken } = pass.runtime;
  if (pass.readOnly || id === idOf(pass.kind, pass.object)) return work();
  if (beingTaken.has(id)) return { reason: 'ConcurrentChange', message: `Another object is asking for ${id} too.` };
  beingTaken.add(id);
  return work().finally(() => beingTaken.delete(id));
}

async function claim(pass: PlacedPass, live: Live, adopting: boolean): Promise<Block | undefined> {
  const refusal = await refusedClaim(pass, live, adopting);
  if (refusal) return refusal;
  pass.live = live;
  const misplaced = misplacedBlock(pass);
  if (!misplaced && live.id !== idOf(pass.kind, pass.object)) await take(pass, live, adopting);
  return misplaced;
}

/** Stores the id of a resource that was found, before any call is made on it. */
async function take(pass: PlacedPass, live: Live, adopting: boolean): Promise<void> {
  Object.assign(pass.persisted, { adopted: adopting || undefined, missingSince: undefined });
  if (adopting) {
    // What was noted for a create that AWS refused says nothing of this resource.
    pass.persisted.ledger = undefined;
    pass.context = { ...pass.context, ledger: {} };
  }
  await writeStatus(pass, statusWithId(pass, live.id, live.arn));
  const how = adopting
    ? { reason: 'Adopted', verb: pass.readOnly ? 'Reading' : 'Adopted' }
    : { reason: 'Found', verb: 'Found its own' };
  pass.runtime.events.record(pass.object, { type: 'Normal', reason: how.reason, message: `${how.verb} ${live.id}.` });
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
  if (!transient.owesEvent) return;
  transient.owesEvent = false;
  const isTrouble =
    conditionOf(pass.object, 'Stalled') !== undefined ||
    ['Throttled', 'AwsUnavailable', 'InternalError'].includes(reason);
  pass.runtime.events.record(pass.object, { type: isTrouble ? 'Warning' : 'Normal', reason, message });
  pass.log[isTrouble ? 'warn' : 'info']({ reason, message }, block ? 'not synced' : 'synced');
}
