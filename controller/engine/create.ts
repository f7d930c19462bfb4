import { blockedBy, type Decision } from '../../core/lifecycle/decide.ts';
import { ledgerOf } from '../../core/plan/ledger.ts';
import type { Block, Step } from '../../core/plan/plan.ts';
import { planCreate } from '../../core/plan/planner.ts';
import { digest, sameValue } from '../../core/values.ts';
import { UnsuccessfulItem, type AwsError } from '../../aws/errors.ts';
import { holdOnCreation } from '../order/restrained.ts';
import { assess } from './assess.ts';
import { blockFor } from './failures.ts';
import { notePending } from './history.ts';
import { intentOf, isOutcomeUnknown, type Intent } from './intent.ts';
import { notListedYet, readById } from './locate.ts';
import { recordIntent, saveLedger, writeStatus } from './object-writes.ts';
import { idOf } from './objects.ts';
import { remember, Superseded, type PlacedPass } from './pass.ts';
import { assertStillWanted, driftBlock, send } from './perform.ts';
import { awaitLookup } from './slow-lookup.ts';
import { statusFor, statusWithId } from './status.ts';

type ToCreate = Extract<Decision, { action: 'create' }>;

const LONG_WAIT_MS = 5000;
const AWAITING_TURN: Block = {
  reason: 'Provisioning',
  message: "The create is waiting for its turn under AWS's rate limit.",
};

export const UNKNOWN_OUTCOME: Block = {
  reason: 'AwaitingCreateOutcome',
  message:
    'A create was sent and its outcome is unknown. Watching for the resource by its owner tag, so as not to make or leave a second one.',
};

/** Makes the resource, in such a way that no failure at any point can lead to a second. */
export async function create(pass: PlacedPass, decision: ToCreate): Promise<Decision> {
  const { kind, adapter, aws, desired = {} } = pass;
  const replaces = idOf(kind, pass.object);
  const { step, block: waiting } = planCreate(kind, desired, pass.context, '');
  notePending(pass, [step]);
  if (waiting) return blockedBy(waiting);
  const context = { ...pass.context, facts: (await awaitLookup(pass, adapter.facts?.(aws, desired, undefined))) ?? {} };
  const draft = planCreate(kind, desired, context, '');
  const hold = draft.block ?? driftBlock(pass, [draft.step]) ?? (await holdOnCreation(pass, desired));
  if (hold) return blockedBy(hold);

  const intent = nextIntent(pass, digest([draft.step.input, replaces]), replaces);
  const wasUnknown = isOutcomeUnknown(pass);
  if (wasUnknown && !(draft.repeatable && intent.token === intentOf(pass)?.token)) return blockedBy(UNKNOWN_OUTCOME);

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
  if (isLongSilent(pass, creation.step)) await writeStatus(pass, statusFor(pass, AWAITING_TURN));
  const reply = await send(pass, creation.step, { key: intent.request, beforeSend });
  if ('output' in reply) return storeCreated(pass, creation.identify(reply.output), decision);

  if (reply.sent) await recordRefusal(pass, intent, reply.error, wasUnknown);
  return explainRefusal(pass, reply.error, creation.step);
}

function isLongSilent({ aws, object }: PlacedPass, step: Step): boolean {
  return aws.expectedWaitMs(step) > LONG_WAIT_MS && object.status?.observedGeneration !== object.metadata.generation;
}

async function recordRefusal(pass: PlacedPass, intent: Intent, error: AwsError, wasUnknown: boolean): Promise<void> {
  if (error instanceof UnsuccessfulItem) await recordIntent(pass, { ...intent, token: newToken(pass) });
  // Any other refusal says nothing of an earlier attempt whose outcome is unknown.
  else if (!error.outcomeUnknown && !wasUnknown) await recordIntent(pass, intent);
}

async function explainRefusal(pass: PlacedPass, error: AwsError, step: Step): Promise<Decision> {
  const second = error.failure === 'duplicate' ? await assess(pass, { expectsRival: true }) : undefined;
  return second && second.action !== 'create' ? second : blockedBy(blockFor(error, step));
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
  { lostId, persisted }: ToCreate,
): Promise<Decision> {
  notePending(pass, []);
  if (!id) return blockedBy(UNKNOWN_OUTCOME);
  remember(pass, { ...persisted, ledger: pass.persisted.ledger, missingSince: undefined, attempts: undefined });
  if (lostId) {
    const message = `${lostId} was deleted from outside, and has been made again as ${id}.`;
    pass.runtime.events.record(pass.object, { type: 'Warning', reason: 'Recreated', message });
  }
  await writeStatus(pass, statusWithId(pass, id, arn), true);
  const live = await readById(pass, id);
  if (live) return { action: 'update', live, persisted: {} };
  return blockedBy(notListedYet(id));
}
