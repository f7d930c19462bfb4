import type { RoleSelectorSpec } from '../../core/common-kinds.ts';
import { API_VERSION, groupOf, type Kind } from '../../core/kind.ts';
import type { Block } from '../../core/plan/plan.ts';
import type { Condition } from '../../core/status.ts';
import { listed, show } from '../../core/values.ts';
import type { ControllerFlags } from '../flags.ts';
import type { Metadata } from '../../kube/api.ts';
import { ACCOUNT_MAP, TEAM_MAP, type Sources } from './sources.ts';

const OWNER_ACCOUNT = 'services.k8s.aws/owner-account-id';
const TEAM = 'services.k8s.aws/team-id';

export interface Role {
  roleArn: string;
  account: string;
  partition: string;
  conditions?: Condition[];
}

export interface Applicant {
  kind: Kind;
  object: Metadata;
  namespace: Metadata;
}

export type RoleFlags = Pick<ControllerFlags, 'enableCarm' | 'featureGates' | 'requireRole' | 'systemNamespace'>;

function unavailable(message: string): Block {
  return { reason: 'RoleNotAvailable', message: `${message} No other credentials are used in its place.` };
}

/**
 * The role that operators have granted, or undefined for the controller's own credentials. Unlike in ACK, an account
 * in the object's status selects nothing: whoever could write a status could then reach every role.
 */
export function roleFor(applicant: Applicant, sources: Sources, flags: RoleFlags): Role | Block | undefined {
  const mapped = flags.enableCarm ? mappedRole(applicant, sources, flags) : undefined;
  const role = flags.featureGates.IAMRoleSelector ? selectedRole(applicant, sources) : mapped;
  if (role || !flags.requireRole) return role;
  const remedy = flags.enableCarm ? `Annotate its namespace with ${OWNER_ACCOUNT}.` : 'Add an IAMRoleSelector for it.';
  return unavailable(`No role is granted to this object, and --require-role is set. ${remedy}`);
}

function parseRole(roleArn: string, origin: string): Role | Block {
  const [, partition, account] = /^arn:(aws[a-z-]*):iam::(\d{12}):role\/[!-~]+$/.exec(roleArn) ?? [];
  if (partition && account) return { roleArn, account, partition };
  return unavailable(`${origin} gives ${show(roleArn)}, which is not the ARN of a role.`);
}

function mappedRole(
  { kind, namespace }: Applicant,
  sources: Sources,
  { featureGates, systemNamespace }: RoleFlags,
): Role | Block | undefined {
  const team = featureGates.TeamLevelCARM ? namespace.annotations?.[TEAM] : undefined;
  const id = team || namespace.annotations?.[OWNER_ACCOUNT];
  if (!id) return undefined;
  const name = team ? TEAM_MAP : ACCOUNT_MAP;
  const origin = `ConfigMap ${systemNamespace}/${name}`;
  const roles = sources.roleMap(name);
  const key = [...(featureGates.ServiceLevelCARM ? [`${kind.service}.${id}`] : []), id].find((one) =>
    Object.hasOwn(roles, one),
  );
  if (!key)
    return unavailable(`${origin} has no role for ${show(id)}, which namespace ${namespace.name} asks for. Add one.`);
  const role = parseRole(roles[key]?.trim() ?? '', origin);
  if (team || !('account' in role) || role.account === id) return role;
  return unavailable(`${origin} gives account ${id} a role in account ${role.account}. Correct it.`);
}

function selectedRole(applicant: Applicant, sources: Sources): Role | Block | undefined {
  const matching = sources.roleSelectors().filter(({ spec }) => spec && selects(spec, applicant));
  const names = listed(matching.map(({ metadata }) => metadata.name).sort());
  if (matching.length > 1) return unavailable(`The IAMRoleSelectors ${names} all match. Narrow them until one does.`);
  if (!matching[0]?.spec) return undefined;
  const role = parseRole(matching[0].spec.arn, `IAMRoleSelector ${names}`);
  if (!('account' in role)) return role;
  const message = `IAMRoleSelector ${names} selects ${role.roleArn}.`;
  return { ...role, conditions: [{ type: 'ACK.IAMRoleSelected', status: 'True', reason: 'Selected', message }] };
}

function selects(spec: RoleSelectorSpec, { kind, object, namespace }: Applicant): boolean {
  const { namespaceSelector, resourceLabelSelector, resourceTypeSelector: types = [] } = spec;
  const names = namespaceSelector?.names ?? [];
  const hasLabels = ({ labels }: Metadata, wanted: Record<string, string> = {}): boolean =>
    Object.entries(wanted).every(([key, value]) => labels?.[key] === value);
  const isType = (type: (typeof types)[number]): boolean =>
    ['', groupOf(kind)].includes(type.group) &&
    ['', API_VERSION].includes(type.version) &&
    ['', kind.name].includes(type.kind);
  return (
    (names.length === 0 || names.includes(namespace.name)) &&
    hasLabels(namespace, namespaceSelector?.labelSelector?.matchLabels) &&
    hasLabels(object, resourceLabelSelector?.matchLabels) &&
    (types.length === 0 || types.some(isType))
  );
}
