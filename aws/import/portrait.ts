import type { Kind, Live, TaggedSpec } from '../../core/kind.ts';
import { planContext, type PlanContext } from '../../core/plan/context.ts';
import { planUpdate } from '../../core/plan/planner.ts';
import { describeProblem } from '../../core/problems.ts';
import { readSpec } from '../../core/spec.ts';
import { compact, listed, sameValue, valueAt, withValueAt } from '../../core/values.ts';
import { isAutomaticTag } from './others.ts';

/** The canonical spec that keeps a resource as it is, with ids in it, or why there is none. */
export function portray(
  kind: Kind,
  live: Live,
  overrides: object | undefined,
  context: Pick<PlanContext, 'keptRuleMarkers'>,
): { spec: TaggedSpec } | { fault: string } {
  const tags = Object.entries(live.tags)
    .filter(([key]) => !isAutomaticTag(key, live))
    .map(([key, value]) => ({ key, value }));
  const whole = compact({ ...live.spec, ...overrides, tags: tags.length > 0 ? tags : undefined });
  const brief = withoutDefaults(kind, whole);
  // An object that adopts with an empty spec only observes.
  const { spec, problems } = readSpec(kind, Object.keys(brief).length > 0 ? brief : whole);
  if (!spec) {
    const errors = problems.filter(({ severity }) => severity === 'error').map(describeProblem);
    return { fault: `no valid spec describes it: ${listed(errors)}` };
  }
  const { steps, held, blocks } = planUpdate(kind, spec, live, planContext(context));
  const changes = [...steps, ...held].map(({ description }) => description);
  if (changes.length > 0) return { fault: `applying its spec would ${listed(changes)}` };
  return blocks[0] ? { fault: blocks[0].message } : { spec };
}

function withoutDefaults(kind: Kind, spec: TaggedSpec): TaggedSpec {
  const defaults = Object.entries({ ...kind.resets, ...kind.defaults?.(spec) });
  return defaults
    .filter(([field, value]) => sameValue(valueAt(spec, field), value))
    .reduce((rest, [field]) => without(rest, field), spec);
}

function without(spec: TaggedSpec, field: string): TaggedSpec {
  const rest = withValueAt(spec, field, undefined);
  const parent = field.split('.').slice(0, -1).join('.');
  return parent && sameValue(valueAt(rest, parent), {}) ? without(rest, parent) : rest;
}
