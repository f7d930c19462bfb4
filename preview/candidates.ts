import { ownerOf } from '../core/identity.ts';
import type { Live, TaggedSpec } from '../core/kind.ts';
import type { Claimant, Cluster } from '../core/lifecycle/claimant.ts';
import { find, soughtBy, storedId, type Found } from '../core/lifecycle/find.ts';

/** The resources that a preview knows of, read or assumed. */
export interface Resources {
  withId(id: string): Live | undefined;
  taggedFor(owner: string): Live[];
  inTheWayOf?(spec: TaggedSpec): Live | undefined;
}

/** Asks of the known resources what the controller asks of AWS, and chooses as the controller does. */
export function findAmong(
  resources: Resources,
  object: Claimant,
  desired: TaggedSpec | undefined,
  cluster: Cluster,
): Found {
  const id = storedId(object, cluster);
  const stored = id ? resources.withId(id) : undefined;
  const { ids, owners } = soughtBy(object, cluster, stored !== undefined);
  const candidates = [
    stored,
    ...ids.map((other) => resources.withId(other)),
    ...owners.flatMap((owner) => resources.taggedFor(ownerOf(cluster.policy.cluster.id, owner))),
    desired && !stored ? resources.inTheWayOf?.(desired) : undefined,
  ];
  return find(
    object,
    desired,
    candidates.filter((live) => live !== undefined),
    cluster,
  );
}
