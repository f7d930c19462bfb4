import { isBlock, type Block } from '../core/plan/plan.ts';
import { locationOf, placeOf, type Location, type Scope } from '../core/lifecycle/place.ts';
import type { PolicyFlags } from '../core/lifecycle/policy.ts';
import { OWNER_ACCOUNT, type Grants, type Labelled } from '../core/lifecycle/roles.ts';
import type { State } from './claimants.ts';
import type { Declared } from './declared.ts';

/** Offline, where nothing tells the controller's own account, and perhaps not its region. */
export const UNKNOWN_SCOPE: Scope = { account: "the controller's", region: 'no-region-0', partition: 'aws' };

const ASSUMED_ROLE = 'role/not-looked-up';

/** What places objects, besides the two renders. */
export interface Tenancy {
  flags: PolicyFlags;
  own: Scope;
  /** From the cluster, where it could be read. */
  namespaces?: ReadonlyMap<string, Labelled>;
  grants?: Grants;
  /** The namespaces in which some object has reached its resource through a role. */
  usedRoles: Set<string>;
}

export interface Placed {
  location: Location;
  /** Absent for the controller's own credentials, and for a role that was not looked up. */
  roleArn?: string;
}

/** Where the controller will look for an object's resource. `base` is the same resource's object before the change. */
export function locate(declared: Declared, base: Declared | undefined, state: State, tenancy: Tenancy): Placed | Block {
  // A Namespace that leaves the render is taken to stay as it was.
  const scope = scopeOf({ ...declared, namespace: declared.namespace ?? sameNamespace(base, declared) }, tenancy);
  if (isBlock(scope)) return scope;
  const earlier = base && scopeOf(base, tenancy);
  const assumed = base && earlier && !isBlock(earlier) ? whereItWas(base, earlier, scope) : undefined;
  const spec = declared.spec ?? declared.directives.adoptionFields;
  const location = locationOf(declared.kind, spec, scope, state.recorded ?? assumed);
  if (isBlock(location)) return location;
  return { location, roleArn: scope.roleArn?.endsWith(ASSUMED_ROLE) ? undefined : scope.roleArn };
}

function sameNamespace(base: Declared | undefined, { name }: Declared): Labelled | undefined {
  return base?.name.namespace === name.namespace ? base.namespace : undefined;
}

/** What is unknown on either side may be the same on both. A finding says so, and the object is not blocked. */
function whereItWas({ kind, spec = {} }: Declared, earlier: Scope, now: Scope): State['recorded'] {
  const pick = (part: 'account' | 'region'): string =>
    [earlier[part], now[part]].includes(UNKNOWN_SCOPE[part]) ? now[part] : earlier[part];
  return { account: pick('account'), region: kind.regionOf?.(spec) ?? pick('region') };
}

function scopeOf({ kind, name, object, directives, namespace: inGit }: Declared, tenancy: Tenancy): Scope | Block {
  const { own, flags } = tenancy;
  const known = inGit ?? tenancy.namespaces?.get(name.namespace);
  const namespace = known ?? { name: name.namespace };
  const asked = namespace.annotations?.[OWNER_ACCOUNT];
  const grants = tenancy.grants ?? {
    roleMap: () => (asked ? { [asked]: `arn:${own.partition}:iam::${asked}:${ASSUMED_ROLE}` } : {}),
    roleSelectors: () => [],
  };
  // A grant that could not be looked up is no fault of the change.
  const seesGrants = known && (tenancy.grants !== undefined || (flags.enableCarm && !flags.featureGates.TeamLevelCARM));
  const blind = { requireRole: false, featureGates: { ...flags.featureGates, TeamLevelCARM: false } };
  const hasUsedRole = seesGrants && tenancy.usedRoles.has(name.namespace);
  const applicant = {
    kind,
    object: object.manifest.metadata as Labelled,
    namespace,
    region: directives.region,
    hasUsedRole,
  };
  // The preview sends nothing to a namespace's own endpoint, so whether that is allowed is left to the controller.
  const allowedEndpointUrls = [namespace.annotations?.['services.k8s.aws/endpoint-url'] ?? ''];
  const placement = placeOf(applicant, own, grants, { ...flags, ...(!seesGrants && blind), allowedEndpointUrls });
  return isBlock(placement) ? placement : placement.scope;
}

/** The namespaces that the base gives a role. */
export function namespacesWithRoles(base: readonly Declared[], { enableCarm }: PolicyFlags): Set<string> {
  return new Set(base.filter(({ account }) => enableCarm && account).map(({ name }) => name.namespace));
}
