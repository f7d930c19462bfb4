import type { Scope } from '../../aws/transport.ts';
import type { Tenancy } from '../../controller/engine/environment.ts';

/** One account and set of credentials for every object. */
export function singleTenancy(own: Scope): Tenancy {
  return {
    place: (_kind, _object, { region = own.region }) => ({ scope: { ...own, region } }),
    deletionPolicy: () => undefined,
    defaultTags: () => ({}),
  };
}
