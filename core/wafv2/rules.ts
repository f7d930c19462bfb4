import type { Rule as AwsRule } from '@aws-sdk/client-wafv2';
import type { Kind, Live } from '../kind.ts';
import type { PlanContext } from '../plan/context.ts';
import type { Block, PlanItem, Step } from '../plan/plan.ts';
import type { Reporter } from '../problems.ts';
import * as s from '../schema/schema.ts';
import { compact, show, type Fields } from '../values.ts';
import { identityFields } from './fields.ts';
import { modelOf, type Structures } from './model/model.ts';
import { structureOf, transform } from './model/walk.ts';
import type { WafSpec } from './resource.ts';

/** In its stored form: nested statements are canonical strings. */
export interface Rule {
  name: string;
  priority: number;
  statement: Fields;
  [field: string]: unknown;
}

/** What a web ACL and a rule group have in common. */
export interface RulesSpec extends WafSpec {
  rules?: Rule[];
  customResponseBodies?: Fields;
}

const rulesModel = modelOf((structures) => s.object({ rules: s.list(structures('Rule')) }));

/** The rules of a canonical spec as the SDK takes them, by priority. References must be resolved, if only to stand-ins. */
export function rulesToAws(spec: Pick<RulesSpec, 'rules'>): AwsRule[] {
  return rulesModel.toAws<{ Rules?: AwsRule[] }>(spec).Rules ?? [];
}

export function sameRules(a: RulesSpec, b: RulesSpec): boolean {
  return rulesModel.differences(a, b).length === 0;
}

/** The fields of a Create call as a spec has them. ACK's CRDs demand those that the SDK does. */
export function settingsOf(structures: Structures, request: string): s.ObjectSchema {
  const fields = Object.entries(structures(request).fields)
    .filter(([name]) => name !== 'tags')
    .map(([name, field]) => [name, field.required ? s.required(field) : field] as const);
  return s.object({ ...Object.fromEntries(fields), ...identityFields });
}

export function checkResponseBodies(root: s.Schema, spec: RulesSpec, report: Reporter): void {
  transform(root, spec, ['spec'], (schema, value, path) => {
    const key = structureOf(schema) === 'CustomResponse' && (value as Fields).customResponseBodyKey;
    if (typeof key === 'string' && !Object.hasOwn(spec.customResponseBodies ?? {}, key)) {
      report.error([...path, 'customResponseBodyKey'], `${show(key)} is not a key of spec.customResponseBodies`);
    }
    return value;
  });
}

/** An Update call replaces every setting, so those that no spec has set are sent as AWS has them. */
export function withOthersSettings<Spec extends RulesSpec>(
  spec: Spec,
  live: Live<Spec>,
  resets: Kind<Spec>['resets'],
  { ledger }: PlanContext,
): Spec {
  const others = Object.keys(resets ?? {}).filter((field) => !ledger.fields?.includes(field));
  return { ...Object.fromEntries(others.map((field) => [field, live.spec[field]])), ...compact(spec) };
}

/** The update with all its rules stated, even none, and behind a block when they do not fit. */
export function withRules(updates: Step[], kept: readonly AwsRule[], overCapacity: Block | undefined): PlanItem[] {
  return updates.flatMap((step) => {
    const { Rules = [] } = step.input as { Rules?: AwsRule[] };
    const whole = { ...step, input: { ...step.input, Rules: [...Rules, ...kept] } };
    return overCapacity ? [overCapacity, whole] : [whole];
  });
}
