import { ANNOTATION } from '../directives.ts';
import { asSet, digest, isFields } from '../values.ts';
import type { PlanContext } from './context.ts';
import type { Block, Step } from './plan.ts';

type Consenting = Pick<PlanContext, 'allowedDisruption' | 'objectNameOf'>;

/** An EC2 id, or an ARN. */
const RESOURCE = /\barn:[^\s,]+|\b(?:[a-z]+-)+[\da-f]{8,17}\b/g;

/**
 * A step's hashes, of which any gives consent. The first rests only on what an offline preview knows too: resources go
 * by their objects, and a value that is replaced is left out, since AWS may have chosen it. The second has the ids
 * themselves, for a spec that gives by id what an object manages. The third is of the changes as they are.
 */
function hashesOf({ operation, changes }: Step, { objectNameOf }: Consenting): string[] {
  const spelt = (value: unknown, nameOf: Consenting['objectNameOf']): unknown => {
    // Sets are sorted by their ids, which is not the order of the names.
    if (Array.isArray(value)) return asSet(value.map((item) => spelt(item, nameOf)));
    if (isFields(value))
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, spelt(inner, nameOf)]));
    return typeof value === 'string' ? value.replace(RESOURCE, (id) => nameOf?.(id) ?? id) : value;
  };
  const goals = changes.map(({ field, wanted, actual }) =>
    wanted === undefined ? { field, actual } : { field, wanted },
  );
  return [spelt(goals, objectNameOf), spelt(goals, undefined), changes].map((form) =>
    digest([operation, form]).slice(0, 8),
  );
}

/** What holds back those of the steps that interrupt traffic, unless `ackord/allow-disruption` names them all. */
export function missingConsent(steps: readonly Step[], context: Consenting): Block | undefined {
  const disruptive = steps.filter((step) => step.disruption !== undefined);
  const hashes = disruptive.map((step) => hashesOf(step, context));
  // One part for each step, so that consent still holds for the rest when a pass ends between two of them.
  const allowed = new Set(context.allowedDisruption?.trim().split('-'));
  if (hashes.every((forms) => forms.some((hash) => allowed.has(hash)))) return undefined;
  const value = hashes.map(([first]) => first).join('-');
  const consent = `To accept that, set the annotation ${ANNOTATION.allowDisruption}: "${value}".`;
  return { reason: 'DisruptionNotAllowed', message: [...disruptive.map((step) => step.disruption), consent].join(' ') };
}
