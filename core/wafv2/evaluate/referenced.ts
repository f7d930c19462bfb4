import type { Inventory, Resource } from '../../analysis/inventory.ts';
import type { Kind } from '../../kind.ts';
import { isFields } from '../../values.ts';
import { addressIn } from '../fields.ts';
import { ipSet } from '../ip-set.ts';
import { regexPatternSet } from '../regex-pattern-set.ts';
import type { WafSpec } from '../resource.ts';
import type { BodyLimits } from './conditions.ts';

/** The fields that say which requests a resource matches. */
export const MATCHING_FIELDS = ['addresses', 'regularExpressionList', 'rules'];

/** Undefined if the entries or rules are left to others, as those of a set that a program feeds are. */
export function bindingSpec<Spec>(resource: Resource<Spec> | undefined): Spec | undefined {
  return resource?.ignoredFields?.some((field) => MATCHING_FIELDS.includes(field)) ? undefined : resource?.spec;
}

/** The spec behind a resolved reference. ACK's manifests can only give an ARN, which holds the resource's name. */
export function specAt<Spec extends WafSpec, Raw>(
  kind: Kind<Spec, Raw>,
  arn: string,
  inventory: Inventory,
): Spec | undefined {
  const { Name, Scope } = addressIn(arn) ?? {};
  const named = inventory.ofKind(kind).filter(({ spec }) => spec && spec.name === Name && spec.scope === Scope);
  return bindingSpec(inventory.find(kind, arn) ?? (named.length === 1 ? named[0] : undefined));
}

export function nameAt(arn: string, inventory: Inventory): string {
  return addressIn(arn)?.Name ?? inventory.label(arn);
}

export type SetKind = 'IPSet' | 'RegexPatternSet';

/** The sets that rules or statements in the SDK's form refer to, at any depth. */
export function setsIn(value: unknown): { kind: SetKind; arn: string }[] {
  if (Array.isArray(value)) return value.flatMap(setsIn);
  if (!isFields(value) || value instanceof Uint8Array) return [];
  const kind = value.IPSetReferenceStatement ? 'IPSet' : 'RegexPatternSet';
  const reference = value[`${kind}ReferenceStatement`];
  return isFields(reference) ? [{ kind, arn: String(reference.ARN) }] : setsIn(Object.values(value));
}

export function entriesOf(
  kind: SetKind,
  arn: string,
  inventory: Inventory,
): { name: string; entries?: readonly string[] } {
  const name = nameAt(arn, inventory);
  if (kind === 'IPSet') return { name, entries: specAt(ipSet, arn, inventory)?.addresses };
  const patterns = specAt(regexPatternSet, arn, inventory)?.regularExpressionList as
    { regexString: string }[] | undefined;
  return { name, entries: patterns?.map(({ regexString }) => regexString) };
}

const FIXED_LIMIT = ['APPLICATION_LOAD_BALANCER', 'APPSYNC'];
const ADJUSTABLE_LIMIT = ['API_GATEWAY', 'COGNITO_USER_POOL', 'APP_RUNNER_SERVICE', 'VERIFIED_ACCESS_INSTANCE'];

export const REGIONAL_RESOURCE_TYPES = [...FIXED_LIMIT, ...ADJUSTABLE_LIMIT];

export function bodyLimitsOf({ scope, associationConfig }: WafSpec): BodyLimits {
  const { requestBody = {} } = (associationConfig ?? {}) as {
    requestBody?: Record<string, { defaultSizeInspectionLimit?: string }>;
  };
  const limitOf = (type: string): number =>
    FIXED_LIMIT.includes(type) ? 8192 : 1024 * Number(requestBody[type]?.defaultSizeInspectionLimit?.slice(3) ?? 16);
  const types = scope === 'CLOUDFRONT' ? ['CLOUDFRONT'] : REGIONAL_RESOURCE_TYPES;
  return Object.fromEntries(types.map((type) => [type, limitOf(type)]));
}
