import { namespacePolicyOf, placeOf, type PlaceFlags, type Scope } from '../../core/lifecycle/place.ts';
import type { Tenancy } from '../engine/environment.ts';
import type { ControllerFlags } from '../flags.ts';
import { expandTags } from './default-tags.ts';
import type { Sources } from './sources.ts';

export type TenancyFlags = PlaceFlags & Pick<ControllerFlags, 'resourceTags'>;

/** Places objects by ACK's namespace annotations, role maps and role selectors. */
export function clusterTenancy(own: Scope, sources: Sources, flags: TenancyFlags): Tenancy {
  return {
    place(kind, { metadata: object }, { region }, history) {
      const namespace = sources.namespace(object.namespace ?? '');
      // An object's watch can be ahead of its namespace's, whose annotations may point elsewhere.
      if (!namespace) return { reason: 'ReferenceNotReady', message: `Waiting to see Namespace ${object.namespace}.` };
      const hasUsedRole = history && (history.usedRole || [...history.accounts].some((one) => one !== own.account));
      return placeOf({ kind, object, namespace, region, hasUsedRole }, own, sources, flags);
    },
    deletionPolicy: (kind, { metadata }) => namespacePolicyOf(kind, sources.namespace(metadata.namespace ?? '')),
    defaultTags: (kind, object) => expandTags(flags.resourceTags, kind, object),
  };
}
