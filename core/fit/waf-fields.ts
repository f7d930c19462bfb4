import type { Reporter } from '../problems.ts';
import { mapValues } from '../schema/map-values.ts';
import type { Schema } from '../schema/schema.ts';
import { isFields, show } from '../values.ts';
import { addressIn } from '../wafv2/fields.ts';
import type { RulesSpec } from '../wafv2/rules.ts';

const TAG = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

/** Refuses a spec, in its written order, that WAF would refuse. */
export function checkWafFields(schema: Schema, spec: RulesSpec, report: Reporter): void {
  for (const [index, tag] of (spec.tags ?? []).entries()) {
    for (const part of (['key', 'value'] as const).filter((name) => !TAG.test(tag[name] ?? ''))) {
      const fix = 'use letters, digits, spaces and _ . : / = + - @';
      report.error(['spec', 'tags', index, part], `${show(tag[part])} is not a tag ${part} that WAF accepts`, fix);
    }
  }
  for (const [index, rule] of (spec.rules ?? []).entries()) {
    const path = ['spec', 'rules', index, 'statement'];
    const rate = rule.statement.rateBasedStatement;
    if (isFields(rate) && rate.customKeys && rate.aggregateKeyType !== 'CUSTOM_KEYS') {
      report.warn([...path, 'rateBasedStatement', 'customKeys'], 'applies only with aggregateKeyType CUSTOM_KEYS');
    }
    for (const arn of arnsOfOtherScope(schema, { ...spec, rules: [rule] })) {
      const message = `${arn} has the scope ${addressIn(arn)?.Scope}, and this object has ${spec.scope}`;
      report.error(path, message, `name one with the scope ${spec.scope}`);
    }
  }
}

function arnsOfOtherScope(schema: Schema, { scope, rules }: RulesSpec): string[] {
  // Most rules hold none, and need not have their nested statements parsed again.
  if (!JSON.stringify(rules).includes(scope === 'REGIONAL' ? ':global/' : ':regional/')) return [];
  const found: string[] = [];
  mapValues(schema, { rules }, ({ awsName }, value) => {
    if (awsName === 'ARN' && (addressIn(String(value))?.Scope ?? scope) !== scope) found.push(String(value));
    return value;
  });
  return found;
}
