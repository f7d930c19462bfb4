import { ANNOTATION } from '../../core/directives.ts';
import type { TaggedSpec } from '../../core/kind.ts';
import { ledgerOf } from '../../core/plan/ledger.ts';
import type { Block, Step } from '../../core/plan/plan.ts';
import { planCreate } from '../../core/plan/planner.ts';
import { digest, sameValue } from '../../core/values.ts';
import { UnsuccessfulItem, type AwsError } from '../../aws/errors.ts';
import { blockFor } from './failures.ts';
import { intentOf, isOutcomeUnknown, type Intent } from './intent.ts';
import { findRival, notListedYet, readById, type Absence, type Sighting } from './locate.ts';
import { recordIntent, saveLedger, writeStatus } from './object-writes.ts';
import { Superseded, type PlacedPass } from './pass.ts';
import { assertStillWanted, driftBlock, send } from './perform.ts';
import { statusWithId } from './status.ts';

export const UNKNOWN_OUTCOME: Block = {
  reason: 'AwaitingCreateOutcome',
  message:
    'A create was sent and its outcome is unknown. Watching for the resource by its owner tag, so as not to make or leave a second one.',
};

/** Why an object that has no resource must not get a new one, if it must not. */
export function refusedCreate(pass: PlacedPass, { lostId, notice }: Absence): Block | undefined {
  const { kind, directives, persisted, aws } = pass;
  if (persisted.failure) return { reason: 'ResourceFailed', message: persisted.failure };
  const where = `in account ${aws.scope.account}, ${aws.scope.region}`;
  if (
    lostId &&
    (kind.irreplaceable ||
      persisted.adopted ||
      directives.adopted ||
      pass.readOnly ||
      directives.adoptionPolicy === 'adopt')
  ) {
    const remedy = `Name another in ${ANNOTATION.adoptionFields}, or delete the object and apply it again.`;
    return {
      reason: 'ResourceNotFound',
      message: `${lostId} no longer exists ${where}${notice ? ` (${notice})` : ''}, and is never replaced on its own. ${remedy}`,
    };
  }
  if (!pass.readOnly && directives.adoptionPolicy !== 'adopt') return undefined;
  const wanted = directives.adoptionFields?.[kind.idField] ?? 'such resource';
  return {
    reason: 'ResourceNotFound',
    message: `There is no ${wanted} ${where}. Check ${ANNOTATION.adoptionFields} and the region.`,
  };
}

/** Makes the resource, in such a way that no failure at any point can lead to a second. */
export async function create(pass: PlacedPass, desired: TaggedSpec, lostId: string | undefined): Promise<Sighting> {
  const { kind, adapter, aws } = pass;
  const waiting = planCreate(kind, desired, pass.context, '').block;
  if (waiting) return { type: 'blocked', block: waiting };
  const context = { ...pass.context, facts: (await adapter.facts?.(aws, desired, undefined)) ?? {} };
  const draft = planCreate(kind, desired, context, '');
  const hold = draft.block ?? driftBlock(pass, [draft.step]);
  if (hold) return { type: 'blocked', block: hold };

  const intent = nextIntent(pass, digest([draft.step.input, lostId]), lostId);
  const wasUnknown = isOutcomeUnknown(pass);
  if (wasUnknown && !(draft.repeatable && intent.token === intentOf(pass)?.token))
    return { type: 'blocked', block: UNKNOWN_OUTCOME };

  const creation = planCreate(kind, desired, context, intent.token);
  const beforeSend = async (): Promise<void> => {
    pass.persisted.ledger = ledgerOf(kind, desired, context);
    const known = intentOf(pass);
    await saveLedger(pass);
    // That write may have fetched a newer copy, on which the next would succeed whatever had been done to it.
    assertStillWanted(pass);
    if (!sameValue(intentOf(pass), known)) throw new Superseded('another controller has begun a create');
    await recordIntent(pass, { ...intent, sentAt: pass.runtime.clock.now() });
  };
  const reply = await send(pass, creation.step, { key: intent.request, beforeSend });
  if ('output' in reply) return storeCreated(pass, creation.identify(reply.output), lostId);

  if (reply.sent) await recordRefusal(pass, intent, reply.error, wasUnknown);
  return explainRefusal(pass, reply.error, creation.step);
}

async function recordRefusal(pass: PlacedPass, intent: Intent, error: AwsError, wasUnknown: boolean): Promise<void> {
  if (error instanceof UnsuccessfulItem) await recordIntent(pass, { ...intent, token: newToken(pass) });
  // Any other refusal says nothing of an earlier attempt whose outcome is unknown.
  else if (!error.outcomeUnknown && !wasUnknown) await recordIntent(pass, intent);
}

async function explainRefusal(pass: PlacedPass, error: AwsError, step: Step): Promise<Sighting> {
  const rival = error.failure === 'duplicate' ? await findRival(pass) : undefined;
  return rival ?? { type: 'blocked', block: blockFor(error, step) };
}

function nextIntent(pass: PlacedPass, request: string, replaces: string | undefined): Intent {
  const { uid } = pass.object.metadata;
  const { account, region } = pass.aws.scope;
  const earlier = intentOf(pass);
  const token = earlier?.request === request ? earlier.token : newToken(pass);
  return { uid, account, region, token, request, replaces };
}

function newToken({ object, runtime: { clock } }: PlacedPass): string {
  return `${object.metadata.uid}-${digest([clock.now(), clock.random()])}`;
}

async function storeCreated(
  pass: PlacedPass,
  { id, arn }: { id: string | undefined; arn?: string },
  lostId: string | undefined,
): Promise<Sighting> {
  if (!id) return { type: 'blocked', block: UNKNOWN_OUTCOME };
  Object.assign(pass.persisted, { missingSince: undefined, attempts: undefined });
  pass.context = { ...pass.context, ledger: pass.persisted.ledger ?? {} };
  if (lostId) {
    const message = `${lostId} was deleted from outside, and has been made again as ${id}.`;
    pass.runtime.events.record(pass.object, { type: 'Warning', reason: 'Recreated', message });
  }
  await writeStatus(pass, statusWithId(pass, id, arn), true);
  const live = await readById(pass, id);
  if (live) return { type: 'found', live, adopting: false };
  return { type: 'blocked', block: notListedYet(id) };
}
