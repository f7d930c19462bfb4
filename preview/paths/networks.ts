import { Inventory, type Resource } from '../../core/analysis/inventory.ts';
import { networkOf, type Network } from '../../core/network/network.ts';
import { sameValue } from '../../core/values.ts';
import { ingressObjectsIn } from '../../plugin/tests/inventory.ts';
import type { ChangeSet, Subject, Time } from '../change-set.ts';
import type { Sides } from '../pairs.ts';

export type Networks = Record<Time, Network>;

/** The network as AWS holds it before and after the change: with what is retained, and without edits that are paused. */
export function networksOf({ base, head }: Sides, { subjects }: ChangeSet): Networks {
  const objects = { before: base, after: [...base.filter(({ orphaned }) => orphaned), ...head] };
  const at = (time: Time): Network => {
    const resources = subjects.flatMap((subject) => resourceAt(subject, time));
    return networkOf(new Inventory(resources, { ingressObjects: ingressObjectsIn(objects[time]) }));
  };
  return { before: at('before'), after: at('after') };
}

function resourceAt(subject: Subject, time: Time): Resource[] {
  const { named, id, latest, head, action, [time]: spec } = subject;
  if (!spec && action !== 'observe') return [];
  const { kind, namespace, name } = named;
  const { writtenName, originOf } = latest.object;
  return [{ kind, namespace, name, writtenName, id, spec, region: latest.region, origin: head && (() => originOf()) }];
}

/** The ids of the objects of which more changes than their tags. */
export function changedIds({ subjects }: ChangeSet): Set<string> {
  const untagged = (spec: object | undefined): unknown => spec && { ...spec, tags: undefined };
  const changed = subjects.filter(
    ({ before, after, kind }) =>
      kind.service === 'ec2' && before !== after && !sameValue(untagged(before), untagged(after)),
  );
  return new Set(changed.map(({ id }) => id));
}
