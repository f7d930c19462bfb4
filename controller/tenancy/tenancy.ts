import { deletionPolicyOf, isRegion } from '../../core/directives.ts';
import { groupOf } from '../../core/kind.ts';
import { isBlock, type Block } from '../../core/plan/plan.ts';
import { show } from '../../core/values.ts';
import type { Scope } from '../../aws/transport.ts';
import type { Tenancy } from '../engine/environment.ts';
import type { ControllerFlags } from '../flags.ts';
import type { Metadata } from '../../kube/api.ts';
import { expandTags } from './default-tags.ts';
import { roleFor, type RoleFlags } from './roles.ts';
import type { Sources } from './sources.ts';

const DEFAULT_REGION = 'services.k8s.aws/default-region';
const ENDPOINT_URL = 'services.k8s.aws/endpoint-url';

export type TenancyFlags = RoleFlags & Pick<ControllerFlags, 'allowedEndpointUrls' | 'resourceTags'>;

/** Places objects by ACK's namespace annotations, role maps and role selectors. */
export function clusterTenancy(own: Scope, sources: Sources, flags: TenancyFlags): Tenancy {
  return {
    place(kind, { metadata: object }, directives) {
      const namespace = sources.namespace(object.namespace ?? '');
      // An object's watch can be ahead of its namespace's, whose annotations may point elsewhere.
      if (!namespace) return { reason: 'ReferenceNotReady', message: `Waiting to see Namespace ${object.namespace}.` };
      const location = locationOf(namespace, directives.region, own, flags.allowedEndpointUrls);
      if (isBlock(location)) return location;
      const role = roleFor({ kind, object, namespace }, sources, flags);
      if (role && isBlock(role)) return role;
      const { conditions, ...identity } = role ?? {};
      return { scope: { ...own, ...location, ...identity }, conditions };
    },
    deletionPolicy(kind, { metadata }) {
      const policy = sources.namespace(metadata.namespace ?? '')?.annotations?.[`${groupOf(kind)}/deletion-policy`];
      return policy ? deletionPolicyOf(policy) : undefined;
    },
    defaultTags: (kind, object) => expandTags(flags.resourceTags, kind, object),
  };
}

function locationOf(
  { name, annotations = {} }: Metadata,
  objectRegion: string | undefined,
  own: Scope,
  allowedEndpoints: readonly string[],
): Pick<Scope, 'region' | 'endpoint'> | Block {
  const region = objectRegion ?? (annotations[DEFAULT_REGION] || own.region);
  if (!isRegion(region)) {
    const message = `Namespace ${name} has ${DEFAULT_REGION}: ${show(region)}, which is not a region. Write it like eu-west-1.`;
    return { reason: 'InvalidNamespace', message };
  }
  const asked = annotations[ENDPOINT_URL];
  if (!asked) return { region, endpoint: own.endpoint };
  // Whoever serves the endpoint receives calls signed with the controller's credentials.
  const endpoint = allowedEndpoints.find((allowed) => URL.parse(allowed)?.href === URL.parse(asked)?.href);
  if (endpoint) return { region, endpoint };
  const message = `The ${ENDPOINT_URL} of namespace ${name} is not among --allowed-endpoint-urls. Remove it, or have an operator allow it.`;
  return { reason: 'EndpointNotAllowed', message };
}
