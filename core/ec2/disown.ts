import { HOLDER_TAG, OWNER_TAG } from '../identity.ts';
import type { Live } from '../kind.ts';
import type { Step } from '../plan/plan.ts';
import { retagEc2 } from './calls.ts';

/**
 * In place of a delete, for a dead resource that AWS refuses to delete and lists for days. With our tags on it, an
 * object of the same name would find it again and never make a new one.
 */
export function disown(live: Live): Step[] {
  return retagEc2(
    live,
    {},
    [HOLDER_TAG, OWNER_TAG].filter((key) => key in live.tags),
  );
}
