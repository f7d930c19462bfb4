import type { Block } from '../../core/plan/plan.ts';
import { writeStatus } from './object-writes.ts';
import type { PlacedPass } from './pass.ts';
import { statusFor } from './status.ts';

const PATIENCE_MS = 2000;

const LOOKING_UP: Block = {
  reason: 'Provisioning',
  message: 'Waiting for AWS to say whether the change fits its quotas. If AWS does not say, the change is sent anyway.',
};

/** Awaits an adapter's facts. They can take minutes while AWS is failing, so an edit gets a condition meanwhile. */
export async function awaitLookup<Result>(
  pass: PlacedPass,
  lookup: Promise<Result> | undefined,
): Promise<Result | undefined> {
  const { status, metadata } = pass.object;
  // A dry run writes no status.
  if (!lookup || pass.aws.options.readOnly || status?.observedGeneration === metadata.generation) return lookup;
  const answered = new AbortController();
  const stopWaiting = (): void => answered.abort();
  lookup.then(stopWaiting, stopWaiting);
  await pass.runtime.clock.sleep(PATIENCE_MS, answered.signal);
  if (!answered.signal.aborted) await writeStatus(pass, statusFor(pass, LOOKING_UP));
  return lookup;
}
