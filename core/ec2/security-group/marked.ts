import type { PlanContext } from '../../plan/context.ts';
import { DIRECTIONS, entriesOf, type Entry } from './entries.ts';
import { entriesOn, type LiveGroup } from './observe.ts';
import type { GroupSpec } from './schema.ts';

type Markers = Pick<PlanContext, 'keptRuleMarkers'>;

function isMarked({ description }: Entry, { keptRuleMarkers }: Markers): boolean {
  return keptRuleMarkers.some((marker) => description?.startsWith(marker));
}

/** The spec's own rules that look like another controller's. The ledger keeps them, so that they can be revoked. */
export function markedRules(spec: GroupSpec, context: Markers, live?: LiveGroup): string[] {
  return DIRECTIONS.flatMap((direction) =>
    live ? entriesOn(live, spec, direction) : entriesOf(spec, direction, () => ''),
  )
    .filter((entry) => isMarked(entry, context))
    .map(({ key }) => key);
}

/** Whether a rule that the spec lacks is another controller's: it bears a marker, and no spec declared it. */
export function isAnothersRule(entry: Entry, context: Markers & Pick<PlanContext, 'ledger'>): boolean {
  return isMarked(entry, context) && !context.ledger.attachments?.includes(entry.key);
}
