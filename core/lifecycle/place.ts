import { ANNOTATION, deletionPolicyOf, isRegion, type DeletionPolicy } from '../directives.ts';
import { groupOf, type Kind, type TaggedSpec } from '../kind.ts';
import { isBlock, type Block } from '../plan/plan.ts';
import type { Condition } from '../status.ts';
import { show } from '../values.ts';
import { roleFor, type Applicant, type Grants, type Labelled, type RoleFlags } from './roles.ts';

export const DEFAULT_REGION = 'services.k8s.aws/default-region';
const ENDPOINT_URL = 'services.k8s.aws/endpoint-url';

/** Where calls go, and as whom. */
export interface Scope {
  account: string;
  region: string;
  partition: string;
  roleArn?: string;
  endpoint?: string;
}

export interface Placement {
  scope: Scope;
  /** Shown on the object, such as which role was selected. */
  conditions?: Condition[];
}

export type PlaceFlags = RoleFlags & { allowedEndpointUrls: readonly string[] };

/** Where configuration puts an object: by its annotations, its namespace's, and the roles that operators have granted. */
export function placeOf(applicant: Applicant, own: Scope, grants: Grants, flags: PlaceFlags): Placement | Block {
  const { name, annotations = {} } = applicant.namespace;
  const region = applicant.region ?? (annotations[DEFAULT_REGION] || own.region);
  if (!isRegion(region)) {
    const message = `Namespace ${name} has ${DEFAULT_REGION}: ${show(region)}, which is not a region. Write it like eu-west-1.`;
    return { reason: 'InvalidNamespace', message };
  }
  const asked = annotations[ENDPOINT_URL];
  // Whoever serves the endpoint receives calls signed with the controller's credentials.
  const isAsked = (allowed: string): boolean => URL.parse(allowed)?.href === URL.parse(asked ?? '')?.href;
  const endpoint = asked ? flags.allowedEndpointUrls.find(isAsked) : own.endpoint;
  if (asked && !endpoint) {
    const message = `The ${ENDPOINT_URL} of namespace ${name} is not among --allowed-endpoint-urls. Remove it, or have an operator allow it.`;
    return { reason: 'EndpointNotAllowed', message };
  }
  const role = roleFor(applicant, grants, flags);
  if (role && isBlock(role)) return role;
  const { conditions, ...identity } = role ?? {};
  return { scope: { ...own, region, endpoint, ...identity }, conditions };
}

/** A namespace's deletion policy for a kind. Whoever uses the key of an object there must not lose the resources. */
export function namespacePolicyOf(kind: Kind, namespace: Labelled | undefined): DeletionPolicy | undefined {
  const { [`${groupOf(kind)}/deletion-policy`]: policy, [ANNOTATION.deletionPolicy]: misspelt } =
    namespace?.annotations ?? {};
  if (policy) return deletionPolicyOf(policy);
  return misspelt && deletionPolicyOf(misspelt) === 'retain' ? 'retain' : undefined;
}

/** Where an object's resource is looked for. */
export interface Location {
  account: string;
  region: string;
  /** The region that configuration asks for, which may not be where the resource is. */
  configuredRegion: string;
}

type Whereabouts = Pick<Scope, 'account' | 'region'>;

/** A resource stays where it was `recorded`. `spec` serves only to choose the region, and may be partial. */
export function locationOf(
  kind: Kind,
  spec: TaggedSpec | undefined,
  configured: Whereabouts,
  recorded?: Whereabouts,
): Location | Block {
  const { account } = configured;
  if (recorded && recorded.account !== account) return cannotMove('account', recorded.account, account);
  const region = recorded?.region ?? (spec && kind.regionOf?.(spec)) ?? configured.region;
  return { account, region, configuredRegion: configured.region };
}

/** Set when the resource is, or would be made, in another region than configuration now asks for. */
export function misplaced(kind: Kind, spec: TaggedSpec | undefined, location: Location): Block | undefined {
  if (!spec && kind.regionOf) return undefined;
  const expected = (spec && kind.regionOf?.(spec)) ?? location.configuredRegion;
  return expected === location.region ? undefined : cannotMove('region', location.region, expected);
}

function cannotMove(what: 'account' | 'region', recorded: string, configured: string): Block {
  const remedy = `Restore the ${what}, and add a new object for the new one if that is needed.`;
  const message = `The resource is in ${what} ${recorded}, but the object is now configured for ${configured}. A resource cannot move. ${remedy}`;
  return { reason: 'LocationChanged', message };
}
