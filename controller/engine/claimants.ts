import { keyOf } from '../../core/identity.ts';
import type { Kind } from '../../core/kind.ts';
import { claimantOf, type Claimant, type Cluster } from '../../core/lifecycle/claimant.ts';
import { formerNames } from '../../core/lifecycle/moves.ts';
import type { KubeObject } from '../../kube/api.ts';
import { idOf, isDeleting, nameOf } from './objects.ts';
import type { Pass, Runtime } from './pass.ts';

export function claimantIn(runtime: Runtime, kind: Kind, object: KubeObject): Claimant {
  return { ...claimantOf(kind, object), ...surroundingsOf(runtime, kind, object) };
}

/** The pass's own object, with what the pass has learned so far. */
export function claimantFor({ runtime, kind, name, directives, readOnly, object, persisted }: Pass): Claimant {
  const stored = { isDeleting: isDeleting(object), id: idOf(kind, object), persisted };
  return { kind, name, directives, readOnly, ...stored, ...surroundingsOf(runtime, kind, object) };
}

function surroundingsOf({ tenancy, commits }: Runtime, kind: Kind, object: KubeObject): Partial<Claimant> {
  return { namespacePolicy: tenancy.deletionPolicy(kind, object), isInGit: commits.isInGit(object) };
}

/** The objects of one kind, as the lifecycle decision sees them. `unwatched` is one that the catalog lacks. */
export function clusterOf(runtime: Runtime, kind: Kind, unwatched?: KubeObject): Cluster {
  const { catalog, settings } = runtime;
  const claimants = (objects: KubeObject[]): Claimant[] =>
    objects.filter((object) => object.kind === kind.name).map((object) => claimantIn(runtime, kind, object));
  return {
    policy: settings,
    get(name) {
      const object = unwatched && keyOf(nameOf(unwatched)) === keyOf(name) ? unwatched : catalog.get(name);
      return object && claimantIn(runtime, kind, object);
    },
    withId: (id) => claimants(catalog.withId(id)),
    movedFrom(name) {
      // An address that awaits its release can still go back to a former name.
      const gone = claimants(runtime.releases?.entries().map(([, { object }]) => object) ?? []);
      const cameFrom = (other: Claimant): boolean => formerNames(other).some((former) => keyOf(former) === keyOf(name));
      return [
        ...claimants(catalog.movedFrom(name)),
        ...gone.filter((other) => cameFrom(other) && !catalog.get(other.name)),
      ];
    },
  };
}
