import { displayName } from '../../core/identity.ts';
import type { Block, Step } from '../../core/plan/plan.ts';
import { isDeleting, nameOf } from './objects.ts';
import type { Pass } from './pass.ts';

/** Holds back a release while another object of the kind is about to take the same thing, which it does in one call. */
export function handoverBlock(
  { runtime: { catalog }, store, object: own }: Pass,
  { releases }: Step,
): Block | undefined {
  if (!releases) return undefined;
  const referrers = catalog.withId(releases).flatMap((target) => catalog.referrersOf(nameOf(target)));
  const taker = [...store.values()]
    .filter((other) => other.metadata.uid !== own.metadata.uid && !isDeleting(other))
    .find((other) => referrers.includes(other) || JSON.stringify(other.spec ?? {}).includes(`"${releases}"`));
  if (!taker) return undefined;
  const message = `Keeping ${releases} until ${displayName(nameOf(taker))} has taken it over. See its conditions.`;
  return { reason: 'AwaitingTakeover', message };
}
