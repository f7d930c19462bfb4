import type { RoleSelectorSpec } from '../common-kinds.ts';
import { API_VERSION, groupOf, type Kind } from '../kind.ts';
import type { Block } from '../plan/plan.ts';
import type { Condition } from '../status.ts';
import { listed, show } from '../values.ts';
import type { PolicyFlags } from './policy.ts';

export const ACCOUNT_MAP = 'ack-role-account-map';
export const TEAM_MAP = 'ack-role-team-map';
export const OWNER_ACCOUNT = 'services.k8s.aws/owner-account-id';
const TEAM = 'services.k8s.aws/team-id';

export interface Role {
  roleArn: string;
  account: string;
  partition: string;
  conditions?: Condition[];
}

/** The metadata of a Kubernetes object. */
export interface Labelled {
  name: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export interface Applicant {
  kind: Kind;
  object: Labelled;
  namespace: Labelled;
  /** From the object's annotation. */
  region?: string;
  /** Some object of the namespace has reached its resource through a role. */
  hasUsedRole?: boolean;
}

/** What operators have granted. */
export interface Grants {
  roleMap(name: string): Readonly<Record<string, string>>;
  roleSelectors(): { metadata: Labelled; spec?: RoleSelectorSpec }[];
}

export type RoleFlags = Pick<
  PolicyFlags,
  'enableCarm' | 'featureGates' | 'requireRole' | 'systemNamespace' | 'ownCredentialsNamespaces'
>;

function unavailable(message: string): Block {
  return { reason: 'RoleNotAvailable', message: `${message} No other credentials are used in its place.` };
}

/**
 * The role that operators have granted, or undefined for the controller's own credentials. Unlike in ACK, an account
 * in the object's status selects nothing: whoever could write a status could then reach every role.
 */
export function roleFor(applicant: Applicant, grants: Grants, flags: RoleFlags): Role | Block | undefined {
  const mapped = flags.enableCarm ? mappedRole(applicant, grants, flags) : undefined;
  const role = flags.featureGates.IAMRoleSelector ? selectedRole(applicant, grants) : mapped;
  if (role) return role;
  const remedy = flags.enableCarm ? `Annotate its namespace with ${OWNER_ACCOUNT}.` : 'Add an IAMRoleSelector for it.';
  if (flags.requireRole) return unavailable(`No role is granted to this object, and --require-role is set. ${remedy}`);
  const { name } = applicant.namespace;
  if (!usesRoles(applicant, grants) || flags.ownCredentialsNamespaces.includes(name)) return undefined;
  const consent = `To use the controller's own credentials, an operator can add ${name} to --own-credentials-namespaces.`;
  return unavailable(
    `No role is granted to this object, but namespace ${name} uses or has used one. ${remedy} ${consent}`,
  );
}

/** Such a namespace's objects are meant for another account, so a grant that is missing is taken for a mistake. */
function usesRoles({ namespace, hasUsedRole }: Applicant, grants: Grants): boolean {
  const singlesOut = ({ namespaceSelector: selector }: RoleSelectorSpec): boolean =>
    Boolean(selector?.names?.length || selector?.labelSelector) && selectsNamespace(selector, namespace);
  return hasUsedRole || grants.roleSelectors().some(({ spec }) => spec && singlesOut(spec));
}

function parseRole(roleArn: string, origin: string): Role | Block {
  const [, partition, account] = /^arn:(aws[a-z-]*):iam::(\d{12}):role\/[!-~]+$/.exec(roleArn) ?? [];
  if (partition && account) return { roleArn, account, partition };
  return unavailable(`${origin} gives ${show(roleArn)}, which is not the ARN of a role.`);
}

function mappedRole(
  { kind, namespace }: Applicant,
  grants: Grants,
  { featureGates, systemNamespace }: RoleFlags,
): Role | Block | undefined {
  const team = featureGates.TeamLevelCARM ? namespace.annotations?.[TEAM] : undefined;
  const id = team || namespace.annotations?.[OWNER_ACCOUNT];
  if (!id) return undefined;
  const name = team ? TEAM_MAP : ACCOUNT_MAP;
  const origin = `ConfigMap ${systemNamespace}/${name}`;
  const roles = grants.roleMap(name);
  const key = [...(featureGates.ServiceLevelCARM ? [`${kind.service}.${id}`] : []), id].find((one) =>
    Object.hasOwn(roles, one),
  );
  if (!key)
    return unavailable(`${origin} has no role for ${show(id)}, which namespace ${namespace.name} asks for. Add one.`);
  const role = parseRole(roles[key]?.trim() ?? '', origin);
  if (team || !('account' in role) || role.account === id) return role;
  return unavailable(`${origin} gives account ${id} a role in account ${role.account}. Correct it.`);
}

function selectedRole(applicant: Applicant, grants: Grants): Role | Block | undefined {
  const matching = grants.roleSelectors().filter(({ spec }) => spec && selects(spec, applicant));
  const names = listed(matching.map(({ metadata }) => metadata.name).sort());
  if (matching.length > 1) return unavailable(`The IAMRoleSelectors ${names} all match. Narrow them until one does.`);
  if (!matching[0]?.spec) return undefined;
  const role = parseRole(matching[0].spec.arn, `IAMRoleSelector ${names}`);
  if (!('account' in role)) return role;
  const message = `IAMRoleSelector ${names} selects ${role.roleArn}.`;
  return { ...role, conditions: [{ type: 'ACK.IAMRoleSelected', status: 'True', reason: 'Selected', message }] };
}

function hasLabels({ labels }: Labelled, wanted: Record<string, string> = {}): boolean {
  return Object.entries(wanted).every(([key, value]) => labels?.[key] === value);
}

function selectsNamespace(selector: RoleSelectorSpec['namespaceSelector'], namespace: Labelled): boolean {
  const { names = [], labelSelector } = selector ?? {};
  return (names.length === 0 || names.includes(namespace.name)) && hasLabels(namespace, labelSelector?.matchLabels);
}

function selects(spec: RoleSelectorSpec, { kind, object, namespace }: Applicant): boolean {
  const { namespaceSelector, resourceLabelSelector, resourceTypeSelector: types = [] } = spec;
  const isType = (type: (typeof types)[number]): boolean =>
    ['', groupOf(kind)].includes(type.group) &&
    ['', API_VERSION].includes(type.version) &&
    ['', kind.name].includes(type.kind);
  return (
    selectsNamespace(namespaceSelector, namespace) &&
    hasLabels(object, resourceLabelSelector?.matchLabels) &&
    (types.length === 0 || types.some(isType))
  );
}
