import { groupOf } from '../../core/kind.ts';
import { fromAws } from '../../core/schema/from-aws.ts';
import type { Target } from '../../core/schema/schema.ts';
import { groupedBy, valueAt, type Fields } from '../../core/values.ts';
import type { FindReference } from '../../core/with-references.ts';
import type { Found } from './select.ts';

export function referenceFinder(resources: readonly Found[], names: ReadonlyMap<string, string>): FindReference {
  const byKind = groupedBy(resources, ({ kind }) => `${groupOf(kind)}/${kind.name}`);
  const indexes = new Map<Target, Map<unknown, string | undefined>>();
  const indexOf = ({ group, kind, field }: Target): Map<unknown, string | undefined> =>
    new Map(byKind.get(`${group}/${kind}`)?.map((one) => [valueAt(asObject(one), field), names.get(one.live.id)]));
  return (target, value) => {
    if (!indexes.has(target)) indexes.set(target, indexOf(target));
    const name = indexes.get(target)?.get(value);
    return name === undefined ? undefined : { from: { name } };
  };
}

/** As much of the object that will adopt a resource as a reference can read. */
function asObject({ kind, live }: Found): Fields {
  const described = fromAws(kind.status, live.raw) as Fields;
  return { spec: live.spec, status: { ...described, [kind.idField]: live.id, ackResourceMetadata: { arn: live.arn } } };
}
